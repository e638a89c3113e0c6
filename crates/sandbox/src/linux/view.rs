//! What sandboxed code sees of the disk: the policy's paths, its scratch folder, and what Linux programs need.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use crate::Policy;
use crate::git::{self, Pointer};
use crate::paths::{Access, Denial};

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
    pub policy: Policy,
    pub scratch: PathBuf,
    programs: Vec<PathBuf>,
    pub worktrees: RefCell<Worktrees>,
}

/// The linked work trees that the program makes.
#[derive(Default)]
pub struct Worktrees {
    /// The newest one's folder in `.git`, until it has a work tree.
    pub begun: Option<PathBuf>,
    pub made: Vec<PathBuf>,
    pub removed: Vec<PathBuf>,
}

impl View {
    pub fn new(policy: Policy, scratch: &Path) -> Self {
        let system = SYSTEM_PREFIXES
            .iter()
            .flat_map(|prefix| SYSTEM_PARTS.iter().map(move |part| Path::new(prefix).join(part)));
        let programs = system.chain(policy.software.clone()).chain(["/nix/store".into()]);
        let mut programs: Vec<PathBuf> = programs.filter_map(|path| path.canonicalize().ok()).collect();
        programs.sort();
        programs.dedup();
        Self { policy, scratch: scratch.to_owned(), worktrees: RefCell::default(), programs }
    }

    /// The places whose programs can be run.
    pub fn runnable(&self) -> impl Iterator<Item = &PathBuf> {
        self.programs.iter().chain(self.policy.paths.roots.iter().map(|root| &root.path)).chain([&self.scratch])
    }

    pub fn can_read(&self, path: &Path) -> bool {
        let bytes = path.as_os_str().as_encoded_bytes();
        path.starts_with(&self.scratch)
            || match self.policy.paths.check(path, Access::Read) {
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
            || (self.policy.paths.check(link, Access::Read) != Err(Denial::Pattern)
                && !(writes && self.is_guarded(link)))
    }

    pub fn can_write(&self, path: &Path) -> bool {
        path.starts_with(&self.scratch)
            || (self.policy.paths.check(path, Access::Write).is_ok() && !self.is_guarded(path))
            || self.is_git_data(path)
    }

    /// Whether it lies in a `.git` folder, and may be written only because the policy allows commits.
    pub fn is_git_data(&self, path: &Path) -> bool {
        self.is_closed_git(path) && git::is_data(&self.policy.paths, path)
    }

    pub fn git_pointer(&self, path: &Path) -> Option<Pointer> {
        self.is_closed_git(path).then(|| git::pointer(&self.policy.paths, path)).flatten()
    }

    fn is_closed_git(&self, path: &Path) -> bool {
        self.policy.git && self.policy.paths.check(path, Access::Write) == Err(Denial::Protected)
    }

    /// A new work tree gets the commit's files, whatever their names.
    fn is_exempt(&self, path: &Path) -> bool {
        self.policy.guarded.only_came_with_package(path) || self.worktrees.borrow().made.iter().any(|top| path.starts_with(top))
    }

    /// Whether the name can be removed, or given to something else.
    pub fn can_replace(&self, path: &Path) -> bool {
        if path.starts_with(&self.scratch) {
            return path != self.scratch;
        }
        self.can_write(path)
            && !self.policy.paths.leads_to_protected(path)
            && (!self.policy.guarded.lies_behind(path) || self.is_exempt(path))
    }

    fn is_guarded(&self, path: &Path) -> bool {
        self.policy.guarded.covers(path) && !self.is_exempt(path)
    }

    pub fn is_writable_but_guarded(&self, path: &Path) -> bool {
        self.policy.paths.check(path, Access::Write).is_ok() && self.is_guarded(path)
    }
}
