//! Validates a skill's text and plans its save. The page, REST, models and MCP all save through here.

use std::path::{Path, PathBuf};

use skillwire_catalog::{Skill, SkillFile, claimed_id, has_frontmatter, parse_skill};
use skillwire_protocol::{FileContent, JournalAction, JournalKind};
use skillwire_registry::install::Lock;
use skillwire_registry::is_clutter;

use crate::journal::{LockEdit, Planned, Tree};
use crate::planner::{Plan, SkillEditPlanner, id_for, loaded_from, parse};
use crate::syntax::{is_yaml, loads_as_yaml, spellings};
use crate::{AuthoringError, Result, check_version, decode, encoding, read};

const NO_TOOLS: &str = "In frontmatter, no tools are written as `tool_policy: {allowed: []}`";

impl SkillEditPlanner<'_> {
    /// Never replaces a file, even a broken one. A named agent may create a skill that stands in for a shared one.
    pub fn create(&self, name: &str, text: &str) -> Plan {
        let id = id_for(name)?;
        if let Some(path) = self.file_of(&id) {
            return Err(AuthoringError::NameTaken { id, path });
        }
        let path = self.new_path(&id, text);
        if path.symlink_metadata().is_ok() {
            return Err(AuthoringError::Exists(path));
        }
        if SkillFile::of(&path).is_none() || is_clutter(id.as_ref()) {
            return Err(AuthoringError::Refused(format!("a file named after {id:?} would not be loaded")));
        }
        // Beside a `SKILL.md`, the flat skills in that folder would become its resources.
        let folder = path.parent().filter(|folder| *folder != self.folder() && folder.exists());
        if let Some(folder) = folder.filter(|folder| self.has_flat_skills_in(folder)) {
            return Err(AuthoringError::Exists(folder.to_owned()));
        }
        self.write(&path, None, text.into(), Some(&id))
    }

    /// Creates or replaces. An edit of what was read, which its hash shows, keeps the file's encoding.
    pub fn save(&self, name: &str, file: &FileContent) -> Plan {
        let id = id_for(name)?;
        let path = self.path_for(&id, &file.content);
        let current = read(&path)?;
        check_version(&path, current.as_deref(), file.hash.as_deref())?;
        match current {
            None if self.own_entry(&id).is_err() => self.create(&id, &file.content),
            Some(bytes) if self.own_entry(&id).is_err() && claimed_id(&path, &bytes) != id => {
                Err(AuthoringError::Exists(path))
            }
            Some(bytes) if file.hash.is_some() => {
                self.write(&path, Some(&bytes), encoding::like(&bytes, &file.content), Some(&id))
            }
            _ => self.write(&path, current.as_deref(), file.content.clone().into(), Some(&id)),
        }
    }

    /// Replaces a file with a text that may give the skill another name.
    pub fn save_file(&self, path: &Path, file: &FileContent) -> Plan {
        let current = read(path)?;
        let bytes = current.as_deref().unwrap_or_default();
        check_version(path, Some(bytes), file.hash.as_deref())?;
        self.write(path, current.as_deref(), encoding::like(bytes, &file.content), None)
    }

    /// Makes every check of a save. `current` is what the file holds, and `id` the id that the text must give.
    pub fn write(&self, path: &Path, current: Option<&[u8]>, bytes: Vec<u8>, id: Option<&str>) -> Plan {
        let new_path = file_for(path, current, &decode(&bytes)?)?;
        let named = parse(&new_path, &bytes)?.id;
        if let Some(id) = id.filter(|id| *id != named) {
            return Err(AuthoringError::Refused(format!("the text names the skill {named:?}, not {id:?}")));
        }
        let earlier = current.map(|current| self.check_name(path, current, &named)).transpose()?;
        let mut planned = Planned::write(JournalKind::Skill, &named, &new_path, bytes)?;
        if new_path != path {
            planned.action = JournalAction::Update;
            planned.change.from = path.to_owned();
            planned.replace(path, Tree::default())?;
        }
        match earlier.filter(|earlier| *earlier != named) {
            Some(earlier) => self.as_rename(planned, earlier),
            None => Ok(planned),
        }
    }

    /// Refuses an id that would make this file displace another skill, or be hidden by one. Gives the id it has now.
    pub fn check_name(&self, path: &Path, current: &[u8], id: &str) -> Result<String> {
        let loaded = self.skills().get(id).filter(|entry| entry.skill.path == path);
        let loaded = loaded.or_else(|| loaded_from(self.snapshot.catalog(), path));
        let valid_id = match loaded {
            Some(entry) => Some(entry.skill.id.clone()),
            None => parse_skill(path, current).value.map(|skill| skill.id),
        };
        let has_loaded = valid_id.is_some();
        let earlier = valid_id.unwrap_or_else(|| claimed_id(path, current));
        let holder = self.skills().get(id);
        let rival = if earlier != id {
            holder
                .map(|entry| entry.skill.path.clone())
                .or_else(|| Some(self.unloaded(id)?.skill.path.clone()))
        } else {
            // Once it is mended, a broken file competes with the sound ones in its root.
            let neighbour =
                holder.filter(|entry| !has_loaded && !entry.bundled && path.starts_with(&*entry.root));
            neighbour.map(|entry| entry.skill.path.clone())
        };
        match rival.filter(|rival| rival != path) {
            Some(path) => Err(AuthoringError::NameTaken { id: id.to_owned(), path }),
            None => Ok(earlier),
        }
    }

    /// An installed skill is the user's own from now on, and no update may bring the old name back.
    pub fn as_rename(&self, mut planned: Planned<'static>, earlier: String) -> Plan {
        let lock = Lock::of_home(self.home)?;
        if lock.owner(&planned.change.from) == Some(earlier.as_str()) {
            let before = lock.entry(&earlier).cloned();
            planned.change.locks.push(LockEdit { id: earlier.clone(), before, after: None });
        }
        Ok(Planned { action: JournalAction::Rename, renamed_from: Some(earlier), ..planned })
    }

    /// The skill's file, or the one that it would get.
    pub fn path_for(&self, id: &str, text: &str) -> PathBuf {
        self.file_of(id).unwrap_or_else(|| self.new_path(id, text))
    }

    /// The file that has this id, claims it and is broken, or is named after it.
    fn file_of(&self, id: &str) -> Option<PathBuf> {
        let entry = self.own_entry(id).ok().cloned().or_else(|| self.unloaded(id));
        let named = || spellings(&self.folder(), id).into_iter().find(|path| path.is_file());
        entry.map(|entry| entry.skill.path.clone()).or_else(named)
    }

    fn new_path(&self, id: &str, text: &str) -> PathBuf {
        let [yaml, .., directory] = spellings(&self.folder(), id);
        if is_yaml(text) { yaml } else { directory }
    }

    fn has_flat_skills_in(&self, folder: &Path) -> bool {
        self.skills().values().any(|entry| entry.skill.dir.is_none() && entry.skill.path.starts_with(folder))
    }
}

/// The file that a text goes into in place of `path`. The ending follows the text, because an empty list of tools
/// means none in YAML and no limit in frontmatter.
pub(crate) fn file_for(path: &Path, current: Option<&[u8]>, text: &str) -> Result<PathBuf> {
    let Some(current) = current else { return Ok(path.to_owned()) };
    let becomes_yaml =
        || loads_as_yaml(text) && !decode(current).is_ok_and(|current| loads_as_yaml(&current));
    let new = match SkillFile::of(path) {
        // YAML may stand between two `---` too.
        Some(SkillFile::Yaml)
            if has_frontmatter(text) && parse_skill(path, text.as_bytes()).value.is_none() =>
        {
            as_markdown(path, text)?
        }
        Some(SkillFile::FlatMarkdown) if becomes_yaml() => path.with_extension("yaml"),
        Some(SkillFile::Directory) if becomes_yaml() => {
            return Err(AuthoringError::Refused(format!(
                "the skill is a SKILL.md, and this text is YAML. Put its keys between `---` lines. {NO_TOOLS}"
            )));
        }
        _ => return Ok(path.to_owned()),
    };
    if new.symlink_metadata().is_ok() { Err(AuthoringError::Exists(new)) } else { Ok(new) }
}

fn as_markdown(yaml: &Path, text: &str) -> Result<PathBuf> {
    let path = yaml.with_extension("md");
    if SkillFile::of(&path) != Some(SkillFile::FlatMarkdown) {
        return Err(AuthoringError::Refused(
            "as Markdown, the file would be a SKILL.md. Rename it first".into(),
        ));
    }
    let lifts_the_limit = |skill: Skill| {
        skill.declared_tools.is_some() && skill.policy.allow.is_empty() && skill.policy.requires.is_empty()
    };
    if parse_skill(&path, text.as_bytes()).value.is_some_and(lifts_the_limit) {
        return Err(AuthoringError::Refused(format!(
            "the empty list of tools would now allow them all. {NO_TOOLS}"
        )));
    }
    Ok(path)
}
