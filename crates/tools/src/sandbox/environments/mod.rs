//! A lasting folder for each skill, in which its code installs packages.
//!
//! `environments/ID` in the home holds three things:
//! - `skill.json` says whose it is, and its time is that of the last use.
//! - `support` has the shims and settings that the server writes and code reads.
//! - `files` belongs to code. Once that has run, the server only lists and deletes it, and follows no link out of it.

mod contents;
mod launch;
mod shims;

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};
use skillwire_catalog::Skill;
use skillwire_common::HomeLayout;
use skillwire_common::paths::real_path;
use skillwire_protocol::EnvironmentInfo;

pub(super) use self::launch::Entered;
use super::interpreters::Interpreters;
use super::machine::Machine;
use crate::Places;

const RECORD: &str = "skill.json";
const FILES: &str = "files";
const SUPPORT: &str = "support";
const WITHOUT_SKILL: &str = "no-skill";
/// How the name of a folder begins while it is being deleted.
const DISCARDED: &str = ".deleted-";

/// All environments of one home. Its methods look at the disk, so call them off the async runtime.
pub struct Environments {
    folder: PathBuf,
    workspace: PathBuf,
    pub(super) interpreters: Arc<Interpreters>,
    machine: OnceLock<Machine>,
}

/// One skill's environment, whether or not it has been made yet.
pub struct SkillEnvironment<'a> {
    all: &'a Environments,
    skill: Option<&'a Skill>,
    top: PathBuf,
}

#[derive(Default, Serialize, Deserialize)]
struct Record {
    skill: Option<String>,
    path: Option<PathBuf>,
}

impl Environments {
    pub fn new(places: &Places) -> Self {
        Self {
            folder: real_path(&places.home.join(HomeLayout::ENVIRONMENTS)),
            workspace: places.workspace.clone(),
            interpreters: Arc::new(Interpreters::find()),
            machine: OnceLock::new(),
        }
    }

    /// An environment goes with a skill's file, so two skills of one name never share one.
    pub fn of<'a>(&'a self, skill: Option<&'a Skill>) -> SkillEnvironment<'a> {
        let id = skill.map_or(WITHOUT_SKILL.into(), |skill| {
            let name: String = skill.id.chars().filter(is_plain).take(40).collect();
            let hash = skillwire_catalog::hash(format!("{}\0{}", skill.id, skill.path.display()).as_bytes());
            format!("{name}-{hash:.12}").trim_start_matches('-').to_owned()
        });
        SkillEnvironment { all: self, skill, top: self.folder.join(id) }
    }

    /// For each package manager with a mirror on this machine, the hosts that one install may need.
    pub fn mirror_hosts(&self) -> &[Vec<String>] {
        &self.machine().settings.hosts
    }

    pub fn list(&self) -> io::Result<Vec<EnvironmentInfo>> {
        let describe = |id: String| {
            let top = self.folder.join(&id);
            let Record { skill, path } = Record::read(&top);
            let used = top.join(RECORD).metadata().and_then(|metadata| metadata.modified()).ok();
            let used = used.and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default();
            let files = top.join(FILES);
            EnvironmentInfo {
                id,
                skill,
                skill_path: path.map(|path| path.display().to_string()),
                bytes: contents::bytes(&files),
                packages: contents::packages(&files),
                path: files.display().to_string(),
                used_at: used.as_millis() as u64,
            }
        };
        let mut all: Vec<_> = self.names()?.into_iter().filter(|name| is_id(name)).map(describe).collect();
        all.sort_by_key(|info| std::cmp::Reverse(info.used_at));
        Ok(all)
    }

    /// False if there is none with this id. The skill's next command starts with an empty one.
    pub fn delete(&self, id: &str) -> io::Result<bool> {
        if !is_id(id) || !self.names()?.iter().any(|name| name == id) {
            return Ok(false);
        }
        remove(&self.discard(id)?).map(|()| true)
    }

    /// Deletes the environments of the skills in these files, which are about to be removed or replaced by others.
    pub fn delete_of(&self, is_leaving: impl Fn(&Path) -> bool) {
        free_space(self.discard_of(is_leaving));
    }

    /// Takes away the environments of skills whose files are gone, so that a later skill of the same name does not
    /// run what an earlier one left. Their space is freed in the background.
    pub fn delete_abandoned(&self) {
        let discarded =
            self.discard_of(|file| file.is_absolute() && file.try_exists().is_ok_and(|exists| !exists));
        if !discarded.is_empty() {
            std::thread::spawn(|| free_space(discarded));
        }
    }

    /// It also gives the folders that an earlier process did not finish deleting.
    fn discard_of(&self, is_chosen: impl Fn(&Path) -> bool) -> Vec<io::Result<PathBuf>> {
        let discard = |name: String| {
            let top = self.folder.join(&name);
            if name.starts_with(DISCARDED) {
                return Some(Ok(top));
            }
            Record::read(&top).path.is_some_and(|file| is_chosen(&file)).then(|| self.discard(&name))
        };
        self.names().unwrap_or_default().into_iter().filter_map(discard).collect()
    }

    /// After the move, code that still runs can no longer write there.
    fn discard(&self, id: &str) -> io::Result<PathBuf> {
        let aside = self.folder.join(format!("{DISCARDED}{:.12}", skillwire_common::keys::random_secret()));
        fs::rename(self.folder.join(id), &aside).map(|()| aside)
    }

    fn names(&self) -> io::Result<Vec<String>> {
        match self.folder.read_dir() {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            entries => {
                Ok(entries?.flatten().filter_map(|entry| entry.file_name().into_string().ok()).collect())
            }
        }
    }

    /// It is first looked at when code runs, which keeps the server's start short.
    pub(super) fn machine(&self) -> &Machine {
        self.machine.get_or_init(|| Machine::find(&self.interpreters))
    }
}

impl SkillEnvironment<'_> {
    /// The name of its folder. It differs between skills of one name, and stays while the skill's file stays.
    pub fn id(&self) -> String {
        self.top.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    fn files(&self) -> PathBuf {
        self.top.join(FILES)
    }

    fn support(&self) -> PathBuf {
        self.top.join(SUPPORT)
    }

    /// Makes the folders if they are missing, and notes the use.
    fn create(&self) -> io::Result<()> {
        if !self.top.exists() {
            fs::create_dir_all(&self.all.folder)?;
            let draft = tempfile::Builder::new().prefix(".new-").tempdir_in(&self.all.folder)?;
            let record = Record {
                skill: self.skill.map(|skill| skill.id.clone()),
                path: self.skill.map(|skill| skill.path.clone()).filter(|path| path.to_str().is_some()),
            };
            fs::write(draft.path().join(RECORD), serde_json::to_vec(&record)?)?;
            launch::lay_out(&draft.path().join(FILES))?;
            // Another call may have been quicker.
            fs::rename(&draft, &self.top)
                .or_else(|error| if self.top.exists() { Ok(()) } else { Err(error) })?;
        }
        fs::File::options()
            .create(true)
            .append(true)
            .open(self.top.join(RECORD))?
            .set_modified(std::time::SystemTime::now())
    }
}

impl Record {
    fn read(top: &Path) -> Self {
        fs::read(top.join(RECORD))
            .ok()
            .and_then(|json| serde_json::from_slice(&json).ok())
            .unwrap_or_default()
    }
}

fn is_plain(character: &char) -> bool {
    character.is_ascii_alphanumeric() || *character == '-'
}

fn is_id(name: &str) -> bool {
    name.chars().all(|character| is_plain(&character))
}

/// It follows no link. Another process may be deleting the same folder.
fn remove(folder: &Path) -> io::Result<()> {
    fs::remove_dir_all(folder)
        .or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

fn free_space(discarded: Vec<io::Result<PathBuf>>) {
    for error in discarded.into_iter().filter_map(|folder| folder.and_then(|path| remove(&path)).err()) {
        tracing::warn!("The environment of a removed skill could not be deleted: {error}");
    }
}
