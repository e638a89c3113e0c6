//! The package managers' mirror and certificate settings. Only listed keys are copied, and addresses lose their
//! logins, so that no credential comes along.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use skillwire_common::paths::{expand_tilde, real_path};
use toml_edit::{DocumentMut, Item, Table, Value};
use url::Url;

use super::{cargo_home, certificates, in_user_folder, place};

const PIP_KEYS: &[&str] = &[
    "index-url",
    "extra-index-url",
    "find-links",
    "no-index",
    "trusted-host",
    "cert",
    "timeout",
    "default-timeout",
];
const NPM_KEYS: &[&str] =
    &["registry", "cafile", "strict-ssl", "omit-lockfile-registry-resolved", "audit", "fund"];
/// Paths through tables and lists of tables. `*` is any name.
const UV_KEYS: &[&str] = &[
    "index-url",
    "extra-index-url",
    "find-links",
    "no-index",
    "native-tls",
    "system-certs",
    "allow-insecure-host",
    "python-install-mirror",
    "index.name",
    "index.url",
    "index.default",
    "index.explicit",
    "pip.index-url",
    "pip.extra-index-url",
];
const CARGO_KEYS: &[&str] = &[
    "source.*.replace-with",
    "source.*.registry",
    "registries.*.index",
    "registries.*.protocol",
    "http.cainfo",
];
const UV_VARIABLES: &[&str] = &[
    "UV_INDEX",
    "UV_DEFAULT_INDEX",
    "UV_INDEX_URL",
    "UV_EXTRA_INDEX_URL",
    "UV_FIND_LINKS",
    "UV_NATIVE_TLS",
    "UV_SYSTEM_CERTS",
    "UV_INSECURE_HOST",
    "UV_PYTHON_INSTALL_MIRROR",
];
const PROXY_VARIABLES: &[&str] = &["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Ecosystem {
    Python,
    Node,
    Rust,
    Go,
}

#[derive(Default)]
pub struct Settings {
    /// The variables for each purpose.
    pub certificates: BTreeMap<String, String>,
    pub mirrors: BTreeMap<String, String>,
    pub proxies: BTreeMap<String, String>,
    pub files: Vec<SettingsFile>,
    /// The certificates and folders of wheels that the settings name.
    pub readable: Vec<PathBuf>,
    /// The mirrors' hosts, for each language that has some.
    pub hosts: Vec<Vec<String>>,
    pub pip_certificates: Option<PathBuf>,
    pub npm_prefix: Option<PathBuf>,
    hosts_by_ecosystem: BTreeMap<Ecosystem, Vec<String>>,
}

/// One tool's settings, for an environment's `support` folder.
pub struct SettingsFile {
    pub name: &'static str,
    pub text: String,
    /// The files that it is made from. A tool that finds one of them by itself reads this in its place.
    pub originals: Vec<PathBuf>,
}

impl Settings {
    pub fn read() -> Self {
        let mut settings = Self::default();
        let config = |path: &str| Some(place("XDG_CONFIG_HOME", || in_user_folder(".config"))?.join(path));
        let system = |path: &str| Some(PathBuf::from(path));
        // In each list, a later file overrides an earlier one.
        settings.read_pip(existing([
            system("/etc/xdg/pip/pip.conf"),
            system("/etc/pip.conf"),
            in_user_folder(".pip/pip.conf"),
            config("pip/pip.conf"),
            place("PIP_CONFIG_FILE", || None),
        ]));
        let user_npmrc = place("NPM_CONFIG_USERCONFIG", || in_user_folder(".npmrc"));
        settings.read_npm(existing([
            system("/etc/npmrc"),
            system("/usr/etc/npmrc"),
            system("/usr/local/etc/npmrc"),
            user_npmrc,
        ]));
        let uv =
            existing([system("/etc/uv/uv.toml"), config("uv/uv.toml"), place("UV_CONFIG_FILE", || None)]);
        settings.read_toml("uv/uv.toml", Ecosystem::Python, UV_KEYS, uv);
        let cargo = ["config.toml", "config"].map(|name| Some(cargo_home()?.join(name)));
        settings.read_toml("cargo.toml", Ecosystem::Rust, CARGO_KEYS, existing(cargo));
        settings.read_variables();
        settings.hosts = std::mem::take(&mut settings.hosts_by_ecosystem).into_values().collect();
        settings
    }

    fn read_variables(&mut self) {
        let all = std::env::vars_os()
            .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        for (name, value) in all {
            let upper = name.to_ascii_uppercase();
            if certificates::VARIABLES.contains(&name.as_str()) {
                self.readable
                    .extend(std::env::split_paths(&value).flat_map(|path| certificates::readable(&path)));
                self.pip_certificates =
                    (name == "PIP_CERT").then(|| value.clone().into()).or(self.pip_certificates.take());
                self.certificates.insert(name, value);
            } else if PROXY_VARIABLES.contains(&upper.as_str()) {
                // A proxy may be written with no scheme.
                let (scheme, rest) = value.split_at(value.find("://").map_or(0, |at| at + 3));
                self.proxies.insert(name, format!("{scheme}{}", rest.rsplit('@').next().unwrap_or_default()));
            } else if let Some(ecosystem) = ecosystem_of(&upper) {
                let value = self.clean(ecosystem, &key_of(&upper), &value);
                self.mirrors.insert(name, value);
            } else if upper == "NPM_CONFIG_PREFIX" {
                self.npm_prefix = Some(value.into());
            }
        }
    }

    fn read_pip(&mut self, originals: Vec<PathBuf>) {
        let mut sections = BTreeMap::<String, BTreeMap<String, String>>::new();
        for (section, key, value) in originals.iter().flat_map(|file| pip_entries(&text_of(file))) {
            if PIP_KEYS.contains(&key.as_str()) {
                let value = self.clean(Ecosystem::Python, &key, &value);
                self.pip_certificates =
                    (key == "cert").then(|| value.clone().into()).or(self.pip_certificates.take());
                sections.entry(section).or_default().insert(key, value);
            }
        }
        let text = sections.iter().map(|(name, entries)| format!("[{name}]\n{}", lines(entries))).collect();
        self.files.push(SettingsFile { name: "pip/pip.conf", text, originals });
    }

    fn read_npm(&mut self, originals: Vec<PathBuf>) {
        let mut entries = BTreeMap::new();
        for text in originals.iter().map(|file| text_of(file)) {
            for (key, value) in text.lines().filter_map(|line| line.split_once('=')) {
                let (key, value) = (key.trim(), value.trim().trim_matches(['"', '\'']));
                if NPM_KEYS.contains(&key) || (key.starts_with('@') && key.ends_with(":registry")) {
                    entries.insert(key.to_owned(), self.clean(Ecosystem::Node, key, value));
                } else if key == "prefix" {
                    self.npm_prefix = Some(expand_tilde(value.as_ref())).filter(|path| path.is_absolute());
                }
            }
        }
        self.files.push(SettingsFile { name: "npmrc", text: lines(&entries), originals });
    }

    fn read_toml(
        &mut self,
        name: &'static str,
        ecosystem: Ecosystem,
        keys: &[&str],
        originals: Vec<PathBuf>,
    ) {
        let mut kept = DocumentMut::new();
        for file in &originals {
            match text_of(file).parse::<DocumentMut>() {
                Ok(document) => kept.extend(self.keep(ecosystem, document.as_table(), keys)),
                // The parser's message would quote the line, which may hold a key.
                Err(_) => {
                    tracing::warn!("Sandboxed code gets no settings from {}: it is not TOML", file.display())
                }
            }
        }
        self.files.push(SettingsFile { name, text: kept.to_string(), originals });
    }

    /// A new table, with none of the comments of the old.
    fn keep(&mut self, ecosystem: Ecosystem, table: &Table, keys: &[&str]) -> Table {
        let mut kept = Table::new();
        for (name, item) in table {
            let below = keys.iter().filter_map(|key| key.split_once('.'));
            let below: Vec<&str> =
                below.filter(|(first, _)| [name, "*"].contains(first)).map(|(_, rest)| rest).collect();
            let copy = match item.as_value() {
                Some(value) if keys.contains(&name) => {
                    self.clean_value(ecosystem, name, value).map(Item::Value)
                }
                _ if below.is_empty() => None,
                _ => match item.clone().into_table().map_err(Item::into_array_of_tables) {
                    Ok(inner) => Some(Item::Table(self.keep(ecosystem, &inner, &below))),
                    Err(list) => list.ok().map(|list| {
                        Item::ArrayOfTables(
                            list.iter().map(|inner| self.keep(ecosystem, inner, &below)).collect(),
                        )
                    }),
                },
            };
            kept.extend(copy.map(|copy| (name, copy)));
        }
        kept
    }

    fn clean_value(&mut self, ecosystem: Ecosystem, key: &str, value: &Value) -> Option<Value> {
        match value {
            Value::String(text) => Some(self.clean(ecosystem, key, text.value()).into()),
            Value::Boolean(flag) => Some((*flag.value()).into()),
            Value::Array(list) => {
                Some(list.iter().filter_map(|item| self.clean_value(ecosystem, key, item)).collect())
            }
            _ => None,
        }
    }

    /// The value without credentials. It notes the hosts and files that the value names.
    fn clean(&mut self, ecosystem: Ecosystem, key: &str, value: &str) -> String {
        if matches!(key, "cert" | "cafile" | "cainfo") {
            let file = expand_tilde(value.as_ref());
            self.readable.extend(certificates::readable(&file));
            return file.display().to_string();
        }
        let is_separator =
            |c: char| c.is_whitespace() || (ecosystem == Ecosystem::Go && matches!(c, ',' | '|'));
        let clean_word = |piece: &str| {
            let word = piece.trim_end_matches(is_separator);
            // uv may put a name before an address, and Cargo a protocol.
            let Some((start, url)) =
                word.find("http").and_then(|at| Some((at, Url::parse(&word[at..]).ok()?)))
            else {
                let local = expand_tilde(word.trim_start_matches("file://").as_ref());
                if key == "find-links" && local.is_absolute() {
                    let is_package = |file: &PathBuf| {
                        [".whl", ".tar.gz", ".zip"].iter().any(|end| file.to_string_lossy().ends_with(end))
                    };
                    self.readable
                        .extend(super::children(&local).iter().all(is_package).then(|| local.clone()));
                }
                // An address that cannot be parsed may still have a login.
                return piece.rsplit('@').next().unwrap_or_default().to_owned();
            };
            let hosts = self.hosts_by_ecosystem.entry(ecosystem).or_default();
            hosts.extend(url.host_str().map(String::from).filter(|host| !hosts.contains(host)));
            format!("{}{}{}", &word[..start], without_credentials(url), &piece[word.len()..])
        };
        value.split_inclusive(is_separator).map(clean_word).collect()
    }
}

/// A key in the path is spoilt and the address kept. Without the address, an install would turn to the public
/// registry, and might take a stranger's package of the same name.
fn without_credentials(mut url: Url) -> String {
    let _has_no_login = (url.set_username(""), url.set_password(None));
    url.set_query(None);
    skillwire_common::keys::in_url(&url).iter().fold(url.to_string(), |text, key| text.replace(key, "hidden"))
}

fn ecosystem_of(variable: &str) -> Option<Ecosystem> {
    let is_among =
        |start: &str, keys: &[&str]| variable.starts_with(start) && keys.contains(&key_of(variable).as_str());
    if is_among("PIP_", PIP_KEYS) || UV_VARIABLES.contains(&variable) {
        Some(Ecosystem::Python)
    } else if is_among("NPM_CONFIG_", NPM_KEYS)
        || matches!(variable, "COREPACK_NPM_REGISTRY" | "PLAYWRIGHT_DOWNLOAD_HOST")
    {
        Some(Ecosystem::Node)
    } else if variable.starts_with("CARGO_REGISTRIES_") && variable.ends_with("_INDEX") {
        Some(Ecosystem::Rust)
    } else {
        (variable == "GOPROXY").then_some(Ecosystem::Go)
    }
}

/// `index-url` for `PIP_INDEX_URL`.
fn key_of(variable: &str) -> String {
    let key = ["PIP_", "UV_", "NPM_CONFIG_"].iter().find_map(|start| variable.strip_prefix(start));
    key.unwrap_or(variable).to_ascii_lowercase().replace('_', "-")
}

/// Each section, key and value, as Python's configparser reads them. An indented line continues a value.
fn pip_entries(text: &str) -> Vec<(String, String, String)> {
    let (mut section, mut entries) = ("global", Vec::<(String, String, String)>::new());
    let mut key_indent = usize::MAX;
    for line in text.lines() {
        let (trimmed, indent) = (line.trim(), line.len() - line.trim_start().len());
        if trimmed.is_empty() || trimmed.starts_with(['#', ';']) {
            continue;
        }
        if let Some((_, _, value)) = entries.last_mut().filter(|_| indent > key_indent) {
            *value = format!("{value} {trimmed}").trim().to_owned();
        } else if let Some(name) = trimmed.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            (section, key_indent) = (name, usize::MAX);
        } else if let Some((key, value)) = trimmed.split_once(['=', ':']) {
            entries.push((section.into(), key_of(key.trim()), value.trim().into()));
            key_indent = indent;
        }
    }
    entries
}

fn lines(entries: &BTreeMap<String, String>) -> String {
    entries.iter().map(|(key, value)| format!("{key} = {value}\n")).collect()
}

fn existing<const N: usize>(files: [Option<PathBuf>; N]) -> Vec<PathBuf> {
    files.iter().flatten().filter(|file| file.is_file()).map(|file| real_path(file)).collect()
}

fn text_of(file: &Path) -> String {
    std::fs::read_to_string(file).unwrap_or_default()
}
