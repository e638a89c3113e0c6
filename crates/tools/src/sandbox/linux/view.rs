//! What sandboxed code sees of the disk.

use std::cell::OnceCell;
use std::io;
use std::path::{Path, PathBuf};

use crate::files::{Denial, Obeyed, Opened, Rules};
use crate::grant::Access;
use crate::sandbox::Launch;

const SYSTEM_PREFIXES: &[&str] = &["/", "/usr", "/usr/local"];
const SYSTEM_PARTS: &[&str] = &["bin", "sbin", "lib", "lib32", "lib64", "libexec", "share", "include"];
/// Starts of paths that programs read in order to start. The rest of /etc may hold keys.
const SETTINGS: &[&str] = &[
    "/etc/alternatives/",
    "/etc/ca-certificates",
    "/etc/crypto-policies/",
    "/etc/fonts/",
    "/etc/gai.conf",
    "/etc/gitconfig",
    "/etc/group",
    "/etc/host.conf",
    "/etc/hosts",
    "/etc/java",
    "/etc/ld.so.",
    "/etc/ld-musl",
    "/etc/locale.",
    "/etc/localtime",
    "/etc/magic",
    "/etc/mime.types",
    "/etc/nsswitch.conf",
    "/etc/os-release",
    "/etc/passwd",
    "/etc/perl/",
    "/etc/pki/ca-trust/",
    "/etc/pki/tls/openssl.cnf",
    "/etc/protocols",
    "/etc/python3",
    "/etc/resolv.conf",
    "/etc/services",
    "/etc/ssl/certs",
    "/etc/ssl/openssl.cnf",
    "/etc/terminfo/",
    "/etc/timezone",
    "/nix/store/",
    "/run/systemd/resolve/",
    "/sys/devices/system/cpu",
    "/sys/fs/cgroup/",
    "/sys/kernel/mm/transparent_hugepage/",
    "/usr/local/etc/gitconfig",
];
pub const DEVICES: &[&str] = &["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"];

pub struct View {
    /// Also the code's home folder. It is deleted after the call.
    pub scratch: PathBuf,
    rules: Rules,
    /// Found before the first write, which many commands never make.
    obeyed: OnceCell<Obeyed>,
    programs: Vec<PathBuf>,
}

impl View {
    pub fn new(launch: &Launch, scratch: &Path) -> io::Result<Self> {
        let (config, jail) = (&launch.sandbox.config, &launch.sandbox.jail);
        let scratch = scratch.canonicalize()?;
        let mut rules = jail.rules(launch.bounds.disk);
        for bundle in &launch.bounds.bundles {
            rules.open(bundle, Access::Read, Opened::ForWork);
        }
        let mut widened = Vec::new();
        for (paths, access) in [(&config.read, Access::Read), (&config.write, Access::Write)] {
            for path in paths.iter().map(|path| jail.places.locate(path)) {
                rules.open(&path, access, Opened::ByName);
                widened.push(path);
            }
        }
        link_into_home(widened, &scratch)?;

        let system = SYSTEM_PREFIXES
            .iter()
            .flat_map(|prefix| SYSTEM_PARTS.iter().map(move |part| Path::new(prefix).join(part)));
        let programs = system.chain(launch.sandbox.interpreters.installations()).chain(["/nix/store".into()]);
        let mut programs: Vec<PathBuf> = programs.filter_map(|path| path.canonicalize().ok()).collect();
        programs.sort();
        programs.dedup();
        Ok(Self { scratch, rules, obeyed: OnceCell::new(), programs })
    }

    /// The places whose programs can be run.
    pub fn runnable(&self) -> impl Iterator<Item = &PathBuf> {
        self.programs.iter().chain(self.rules.roots.iter().map(|root| &root.path)).chain([&self.scratch])
    }

    pub fn can_read(&self, path: &Path) -> bool {
        let bytes = path.as_os_str().as_encoded_bytes();
        path.starts_with(&self.scratch)
            || match self.rules.check(path, Access::Read) {
                Ok(_) => true,
                Err(Denial::Outside) => {
                    self.programs.iter().any(|folder| path.starts_with(folder))
                        || SETTINGS.iter().any(|start| bytes.starts_with(start.as_bytes()))
                }
                Err(_) => false,
            }
    }

    /// A link's own name counts too: `.env` stays denied when it links to a file of another name.
    pub fn can_follow(&self, link: &Path, writes: bool) -> bool {
        link.starts_with(&self.scratch)
            || (self.rules.check(link, Access::Read) != Err(Denial::Pattern)
                && !(writes && self.is_obeyed(link)))
    }

    pub fn can_write(&self, path: &Path) -> bool {
        path.starts_with(&self.scratch)
            || (self.rules.check(path, Access::Write).is_ok() && !self.is_obeyed(path))
    }

    /// Whether the name can be removed, or given to something else.
    pub fn can_replace(&self, path: &Path) -> bool {
        if path.starts_with(&self.scratch) {
            return path != self.scratch;
        }
        let leads_to_obeyed =
            || self.obeyed().lies_behind(path) && !self.obeyed().only_came_with_package(path);
        self.can_write(path) && !self.rules.leads_to_protected(path) && !leads_to_obeyed()
    }

    /// Such a file changes only with a person's approval of the new text, which code cannot ask for.
    fn is_obeyed(&self, path: &Path) -> bool {
        self.obeyed().covers(path) && !self.obeyed().only_came_with_package(path)
    }

    /// Whether a file tool could make the change that code may not.
    pub fn needs_approval(&self, path: &Path) -> bool {
        self.rules.check(path, Access::Write).is_ok() && self.is_obeyed(path)
    }

    fn obeyed(&self) -> &Obeyed {
        self.obeyed.get_or_init(|| Obeyed::find(&self.rules))
    }
}

/// Programs look for `~/.cargo` or `~/.gitconfig` in their home, so what the operator opened there appears in the scratch folder.
fn link_into_home(mut widened: Vec<PathBuf>, scratch: &Path) -> io::Result<()> {
    let Some(home) = std::env::home_dir() else { return Ok(()) };
    widened.sort();
    widened.dedup_by(|inner, outer| inner.starts_with(outer));
    for path in widened {
        let Ok(relative) = path.strip_prefix(&home) else { continue };
        let plain = relative.components().all(|part| matches!(part, std::path::Component::Normal(_)));
        if let Some(folder) = relative.parent().filter(|_| plain) {
            std::fs::create_dir_all(scratch.join(folder))?;
            std::os::unix::fs::symlink(&path, scratch.join(relative))?;
        }
    }
    Ok(())
}
