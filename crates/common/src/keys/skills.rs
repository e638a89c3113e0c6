//! How the configuration names a skill that has keys, and what such a key may be called.
//!
//! Keys belong to a place on disk and not to a name, so a skill of the same name elsewhere never has them.

use std::path::{Path, PathBuf};

use crate::paths::{expand_tilde, real_path};

/// The key of `config.yaml` that holds them.
pub const SECTION: &str = "skill_keys";

const LONGEST_NAME: usize = 128;
/// Variables that decide which program runs, what it loads, or where it connects.
const STEERING: &[&str] = &[
    "BASHOPTS",
    "CDPATH",
    "CLASSPATH",
    "CLAUDE_SKILL_DIR",
    "CURL_CA_BUNDLE",
    "CURL_HOME",
    "EDITOR",
    "ENV",
    "GCONV_PATH",
    "GLIBC_TUNABLES",
    "HOME",
    "HOSTALIASES",
    "IFS",
    "JAVA_TOOL_OPTIONS",
    "LANG",
    "LOCPATH",
    "LOGNAME",
    "PAGER",
    "PATH",
    "PROMPT_COMMAND",
    "PS4",
    "PWD",
    "REQUESTS_CA_BUNDLE",
    "SHELL",
    "SHELLOPTS",
    "SKILL_DIR",
    "SSH_AUTH_SOCK",
    "TEMP",
    "TERM",
    "TMP",
    "TMPDIR",
    "TZ",
    "USER",
    "VIRTUAL_ENV",
    "ALL_PROXY",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
];
/// How whole families of such variables begin.
const STEERING_FAMILIES: &[&str] = &[
    "BASH_",
    "CARGO_",
    "DYLD_",
    "GIT_",
    "LC_",
    "LD_",
    "NODE_",
    "NPM_CONFIG_",
    "PERL",
    "PIP_",
    "PYENV_",
    "PYTHON",
    "RUBY",
    "RUSTUP_",
    "SKILLWIRE_",
    "SSL_",
    "UV_",
    "XDG_",
];
/// Within those families, these still name a key, as `NODE_AUTH_TOKEN` does.
const KEY_ENDINGS: &[&str] = &["_KEY", "_PASSWORD", "_SECRET", "_TOKEN"];

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum BadKeyName {
    /// It does not quote the name, which may be a value in the wrong place.
    #[error(
        "a key's name is a variable's: up to {LONGEST_NAME} letters, digits and `_`, with no digit first"
    )]
    Malformed,
    #[error(
        "{0} changes how programs run, so it cannot be a key. Set it under `sandbox.env` if you mean that"
    )]
    Steers(String),
}

pub fn check_name(name: &str) -> Result<(), BadKeyName> {
    let is_variable = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if !is_variable || name.len() > LONGEST_NAME {
        return Err(BadKeyName::Malformed);
    }
    let upper = name.to_ascii_uppercase();
    let is_in_family = STEERING_FAMILIES.iter().any(|start| upper.starts_with(start))
        && !KEY_ENDINGS.iter().any(|end| upper.ends_with(end));
    if is_in_family || STEERING.contains(&upper.as_str()) {
        return Err(BadKeyName::Steers(name.into()));
    }
    Ok(())
}

/// What the keys of the skill in this file belong to: a `SKILL.md`'s folder, or else the file.
pub fn place_of(file: &Path) -> &Path {
    let is_manifest = file.file_name().is_some_and(|name| name.eq_ignore_ascii_case("SKILL.md"));
    file.parent().filter(|_| is_manifest).unwrap_or(file)
}

/// From the home if it is in there, so that it holds in a home that was moved or restored.
pub fn written(home: &Path, place: &Path) -> String {
    place.strip_prefix(home).unwrap_or(place).display().to_string()
}

/// The place that an entry of the configuration means.
pub fn located(home: &Path, written: &str) -> PathBuf {
    place_of(&real_path(&home.join(expand_tilde(written.as_ref())))).to_owned()
}
