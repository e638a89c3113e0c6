use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use skillwire_catalog::Catalog;
use skillwire_registry::{Registry, Sources, real_path};
use tempfile::TempDir;

/// Shorter than the time to the first full scan, which would hide a missed event.
pub const PATIENCE: Duration = Duration::from_secs(25);

pub fn markdown(name: &str, description: &str) -> String {
    format!("---\nname: {name}\ndescription: {description}\n---\nDo it.\n")
}

pub fn yaml(name: &str, description: &str) -> String {
    format!("name: {name}\ndescription: {description}\npersonality: Do it.\n")
}

pub fn broken(name: &str) -> String {
    format!("---\nname: {name}\ndescription: The fence is never closed\n")
}

/// A temporary folder, with paths given relative to it.
pub struct Disk {
    pub top: PathBuf,
    _folder: TempDir,
}

impl Disk {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { top: real_path(folder.path()), _folder: folder }
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.top.join(path)
    }

    fn with_parents(&self, path: &str) -> PathBuf {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::write(self.with_parents(path), content).unwrap();
        self
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn link(&self, path: &str, target: impl AsRef<Path>) -> &Self {
        std::os::unix::fs::symlink(target, self.with_parents(path)).unwrap();
        self
    }

    pub fn rename(&self, from: &str, to: &str) {
        fs::rename(self.path(from), self.with_parents(to)).unwrap();
    }

    pub fn remove(&self, path: &str) {
        let path = self.path(path);
        fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)).unwrap();
    }

    pub fn git(&self, folder: &str, arguments: &[&str]) -> String {
        let mut git = Command::new("git");
        git.current_dir(self.path(folder)).env("GIT_CONFIG_GLOBAL", "/dev/null");
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]);
        let output = git.args(arguments).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    /// Commits all that the folder holds, and gives the commit's hash.
    pub fn commit(&self, folder: &str) -> String {
        self.git(folder, &["init", "--quiet", "--initial-branch=main"]);
        self.git(folder, &["add", "--all"]);
        self.git(folder, &["commit", "--quiet", "--message=Change"]);
        self.git(folder, &["rev-parse", "HEAD"])
    }

    pub fn roots(&self, roots: &[&str]) -> Sources {
        Sources { skills: roots.iter().map(|root| self.path(root)).collect(), ..Sources::default() }
    }

    /// A home in `home` and a workspace in `work`.
    pub fn everything(&self) -> Sources {
        Sources {
            home: Some(self.path("home")),
            workspace: Some(self.path("work")),
            commands: vec![self.path("work/commands"), self.path("home/commands")],
            pipelines: vec![self.path("work/pipelines"), self.path("home/pipelines")],
            ..self.roots(&["work/skills", "home/skills", "system"])
        }
    }

    /// Each diagnostic as `path: code`.
    pub fn problems(&self, catalog: &Catalog) -> Vec<String> {
        let all = catalog.diagnostics.values().flatten();
        let relative = |path: &str| Path::new(path).strip_prefix(&self.top).unwrap().display().to_string();
        all.map(|diagnostic| format!("{}: {}", relative(&diagnostic.path), diagnostic.code)).collect()
    }
}

pub fn ids(catalog: &Catalog) -> Vec<&str> {
    catalog.skills.keys().map(String::as_str).collect()
}

pub fn description<'a>(catalog: &'a Catalog, id: &str) -> Option<&'a str> {
    catalog.skills.get(id).map(|entry| entry.skill.description.as_str())
}

/// A running registry, and every catalog that it has published.
pub struct Live {
    pub registry: Registry,
    pub seen: Vec<Arc<Catalog>>,
    catalogs: Receiver<Arc<Catalog>>,
}

impl Live {
    pub fn start(sources: Sources) -> Self {
        let (sender, catalogs) = mpsc::channel();
        let registry = Registry::start(sources, move |catalog| drop(sender.send(catalog))).unwrap();
        Self { registry, seen: vec![catalogs.try_recv().unwrap()], catalogs }
    }

    /// The first catalog, from the last one seen on, of which this holds.
    #[track_caller]
    pub fn until(&mut self, holds: impl Fn(&Catalog) -> bool) -> Arc<Catalog> {
        loop {
            let last = self.seen.last().unwrap();
            if holds(last) {
                return Arc::clone(last);
            }
            let Ok(next) = self.catalogs.recv_timeout(PATIENCE) else {
                panic!("no further change after {:?} with {:#?}", ids(last), last.diagnostics);
            };
            assert!(next != *last, "an equal catalog was published");
            self.seen.push(next);
        }
    }

    #[track_caller]
    pub fn until_described(&mut self, id: &str, wanted: &str) -> Arc<Catalog> {
        self.until(|catalog| description(catalog, id) == Some(wanted))
    }

    #[track_caller]
    pub fn until_ids(&mut self, wanted: &[&str]) -> Arc<Catalog> {
        self.until(|catalog| ids(catalog) == wanted)
    }

    /// Fails if the skill was ever missing, or any file had a diagnostic.
    #[track_caller]
    pub fn assert_no_flicker(&self, id: &str) {
        for catalog in &self.seen {
            assert!(catalog.skills.contains_key(id), "{id} was removed for a moment");
            assert!(catalog.diagnostics.is_empty(), "{:#?}", catalog.diagnostics);
        }
    }
}
