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
    "/etc/ImageMagick",
    "/etc/alternatives/",
    "/etc/ca-certificates",
    "/etc/chromium.d",
    "/etc/chromium/master_preferences",
    "/etc/crypto-policies/",
    "/etc/debian_version",
    "/etc/fonts/",
    "/etc/gai.conf",
    "/etc/ghostscript/",
    "/etc/gitconfig",
    "/etc/glvnd/",
    "/etc/gnutls/config",
    "/etc/groff/",
    "/etc/group",
    "/etc/host.conf",
    "/etc/hosts",
    "/etc/inputrc",
    "/etc/java",
    "/etc/ld.so.",
    "/etc/ld-musl",
    "/etc/libreoffice",
    "/etc/locale.",
    "/etc/localtime",
    "/etc/magic",
    "/etc/matplotlibrc",
    "/etc/mime.types",
    "/etc/nsswitch.conf",
    "/etc/os-release",
    "/etc/papersize",
    "/etc/paperspecs",
    "/etc/passwd",
    "/etc/perl/",
    "/etc/pki/ca-trust/",
    "/etc/pki/tls/cert.pem",
    "/etc/pki/tls/openssl.cnf",
    "/etc/protocols",
    "/etc/python3",
    "/etc/resolv.conf",
    "/etc/services",
    "/etc/shells",
    "/etc/ssl/cert.pem",
    "/etc/ssl/certs",
    "/etc/ssl/openssl.cnf",
    "/etc/terminfo/",
    "/etc/texmf/",
    "/etc/timezone",
    "/etc/vulkan/",
    "/etc/xml/",
    "/nix/store/",
    "/run/systemd/resolve/",
    "/sys/devices/system/cpu",
    "/sys/fs/cgroup/",
    "/sys/kernel/mm/transparent_hugepage/",
    "/usr/local/etc/gitconfig",
    "/var/cache/fontconfig",
    "/var/lib/ghostscript/",
    "/var/lib/libreoffice",
    "/var/lib/texmf/",
    "/var/spool/libreoffice",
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
        let roots = self.policy.paths.roots.iter().map(|root| &root.path);
        self.programs.iter().chain(roots).chain(self.own()).chain(self.support())
    }

    /// The folders in which the program may do anything.
    fn own(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.scratch].into_iter().chain(self.policy.lasting.as_ref().map(|lasting| &lasting.folder))
    }

    pub fn is_own(&self, path: &Path) -> bool {
        self.own().any(|folder| path.starts_with(folder))
    }

    fn support(&self) -> Option<&PathBuf> {
        self.policy.lasting.as_ref().map(|lasting| &lasting.support)
    }

    /// The lasting folder acts as a disk of its own. With a name inside and one outside, a file could be changed by
    /// a later program that has no right to the outer name.
    pub fn crosses_disks(&self, from: &Path, to: &Path) -> bool {
        let mut folder = self.policy.lasting.iter().map(|lasting| &lasting.folder);
        folder.any(|folder| from.starts_with(folder) != to.starts_with(folder))
    }

    /// The file to read in the place of a closed one.
    pub fn stand_in(&self, path: &Path) -> Option<&PathBuf> {
        let (_, copy) =
            self.policy.lasting.as_ref()?.stand_ins.iter().find(|(original, _)| original == path)?;
        (!self.can_read(path)).then_some(copy)
    }

    pub fn can_read(&self, path: &Path) -> bool {
        let bytes = path.as_os_str().as_encoded_bytes();
        self.is_own(path)
            || self.support().is_some_and(|support| path.starts_with(support))
            || match self.policy.paths.check(path, Access::Read) {
                Ok(_) => true,
                Err(Denial::Outside) => {
                    self.programs.iter().any(|folder| path.starts_with(folder))
                        || is_release_file(path)
                        || SETTINGS.iter().any(|start| bytes.starts_with(start.as_bytes()))
                }
                Err(_) => false,
            }
    }

    /// A link's own name counts too: `.env` stays denied when it links to a file of another name.
    pub fn can_follow(&self, link: &Path, writes: bool) -> bool {
        self.is_own(link)
            || (self.policy.paths.check(link, Access::Read) != Err(Denial::Pattern)
                && !(writes && self.is_guarded(link)))
    }

    pub fn can_write(&self, path: &Path) -> bool {
        self.is_own(path)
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
        self.policy.guarded.only_came_with_package(path)
            || self.worktrees.borrow().made.iter().any(|top| path.starts_with(top))
    }

    /// Whether the name can be removed, or given to something else.
    pub fn can_replace(&self, path: &Path) -> bool {
        if self.is_own(path) {
            return self.own().all(|folder| path != folder);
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

/// Such as /etc/lsb-release. pip reads whichever it finds, and fails on one that is closed.
fn is_release_file(path: &Path) -> bool {
    let name = path.strip_prefix("/etc").ok().and_then(Path::to_str).filter(|name| !name.contains('/'));
    name.is_some_and(|name| name.ends_with("-release"))
}
