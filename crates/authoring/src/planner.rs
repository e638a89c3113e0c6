//! Works out which files an edit, rename or deletion of a skill changes, and checks the result. The journal writes it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use skillwire_catalog::{
    Catalog, Entry, Skill, SkillFile, Skills, claimed_id, parse_skill, rename_skill, slug,
};
use skillwire_common::HomeLayout;
use skillwire_protocol::{JournalAction, JournalKind, Severity, SkillDetail, SkillPatch};
use skillwire_registry::install::removal_extent;
use skillwire_registry::real_path;
use skillwire_state::{DEFAULT_AGENT, StateSnapshot, describe};

use crate::folders::plan_removal;
use crate::journal::{Planned, Tree};
use crate::syntax::may_be_skill;
use crate::{AuthoringError, Result, decode, encoding, owner_of, read};

/// Plans changes to the skills that one agent sees.
pub(crate) struct SkillEditPlanner<'a> {
    pub snapshot: Arc<StateSnapshot>,
    pub home: &'a Path,
    pub agent: &'a str,
}

pub(crate) type Plan = Result<Planned<'static>>;

impl SkillEditPlanner<'_> {
    pub fn skills(&self) -> &Skills {
        self.snapshot.catalog().skills_of(self.agent)
    }

    pub fn entry(&self, name: &str) -> Result<&Entry> {
        self.snapshot.skill(self.agent, name).ok_or_else(|| AuthoringError::not_found("skill", name))
    }

    /// A named agent keeps to its own folder. Otherwise it could instruct an agent that may do more.
    pub fn owns(&self, path: &Path) -> bool {
        match self.agent {
            DEFAULT_AGENT => owner_of(path, self.home, self.snapshot.catalog()).is_none(),
            _ => path.starts_with(self.folder()),
        }
    }

    /// The skill, unless a change that was meant for one agent would reach the others.
    pub fn own_entry(&self, name: &str) -> Result<&Entry> {
        let entry = self.entry(name)?;
        // Another product may keep a folder for the agent too.
        let is_in_own_root = entry.root.ends_with(HomeLayout::agent_skills(self.agent));
        if self.agent == DEFAULT_AGENT || is_in_own_root || self.owns(&entry.skill.path) {
            return Ok(entry);
        }
        Err(AuthoringError::Refused(format!(
            "{} is shared with other agents, and not {}'s own",
            entry.skill.id, self.agent
        )))
    }

    pub fn detail(&self, name: &str) -> Result<SkillDetail> {
        Ok(describe::skill_detail(&self.snapshot, self.agent, self.entry(name)?))
    }

    /// Where the agent's new skills go.
    pub fn folder(&self) -> PathBuf {
        real_path(&match self.agent {
            DEFAULT_AGENT => self.home.join(HomeLayout::SKILLS),
            agent => self.home.join(HomeLayout::agent_skills(agent)),
        })
    }

    /// Replaces the text on disk with what `edit` makes of it.
    pub fn edit(&self, name: &str, edit: impl FnOnce(&Path, &[u8]) -> Result<String>) -> Plan {
        let skill = &self.own_entry(name)?.skill;
        let bytes = on_disk(skill)?;
        let edited = encoding::like(&bytes, &edit(&skill.path, &bytes)?);
        self.write(&skill.path, Some(&bytes), edited, Some(&skill.id))
    }

    pub fn patch(&self, name: &str, SkillPatch { old_text, new_text, all }: &SkillPatch) -> Plan {
        self.edit(name, |_, bytes| {
            let text = decode(bytes)?;
            let [old, new] = [old_text, new_text].map(|part| encoding::line_ends_like(&text, part));
            let refusal = match text.matches(&old).count() {
                _ if old.is_empty() => "old_text is empty".to_owned(),
                0 => "the file does not hold old_text. Read it, and copy the text exactly".to_owned(),
                count @ 2.. if *all != Some(true) => {
                    format!(
                        "the file holds old_text {count} times. Give more of the text around it, or set `all`"
                    )
                }
                count if count.saturating_mul(new.len()) as u64 > skillwire_catalog::MAX_FILE_BYTES => {
                    return Err(AuthoringError::TooLarge);
                }
                _ => return Ok(text.replace(&old, &new)),
            };
            Err(AuthoringError::Refused(refusal))
        })
    }

    /// The file or folder moves too, if it is named after the skill.
    pub fn rename(&self, name: &str, new_name: &str) -> Plan {
        let entry = self.own_entry(name)?;
        let id = id_for(new_name)?;
        let skill = &entry.skill;
        let current = on_disk(skill)?;
        let bytes = encoding::like(&current, &rename_skill(&parse(&skill.path, &current)?, new_name)?);
        let in_place = self.write(&skill.path, Some(&current), bytes.clone(), Some(&id))?;
        match self.moved(entry, &id, &bytes)? {
            Some(moved) => self.as_rename(moved, skill.id.clone()),
            None => Ok(Planned { action: JournalAction::Rename, ..in_place }),
        }
    }

    fn moved(&self, entry: &Entry, id: &str, bytes: &[u8]) -> Result<Option<Planned<'static>>> {
        let skill = &entry.skill;
        let top = removal_extent(self.home, entry)?;
        let is_folder = top != skill.path;
        let (stem, new_top) = match top.extension().filter(|_| !is_folder) {
            Some(extension) => (top.file_stem(), top.with_file_name(format!("{id}.{}", extension.display()))),
            None => (top.file_name(), top.with_file_name(id)),
        };
        let inside = skill.path.file_name().and_then(|name| name.to_str()).filter(|_| is_folder);
        let file = inside.map_or_else(|| new_top.clone(), |name| new_top.join(name));
        let is_named_so = stem.is_some_and(|stem| slug(&stem.to_string_lossy()) == skill.id);
        let stays_a_skill = SkillFile::of(&file) == SkillFile::of(&skill.path);
        if id == skill.id
            || top == *entry.root
            || !is_named_so
            || !stays_a_skill
            || skill.dir.is_some() != is_folder
        {
            return Ok(None);
        }
        if new_top.symlink_metadata().is_ok() {
            return Err(AuthoringError::Exists(new_top));
        }
        let mut planned = Planned::new(JournalKind::Skill, JournalAction::Rename, id, &file);
        planned.change.from.clone_from(&skill.path);
        let tree = Tree::read(&top, &mut planned.blobs)?;
        let Some(tree) = tree.with_file(inside.unwrap_or_default(), bytes.to_vec(), &mut planned.blobs)
        else {
            return Ok(None);
        };
        planned.replace(&new_top, tree)?;
        planned.replace(&top, Tree::default())?;
        Ok(Some(planned))
    }

    pub fn delete(&self, name: &str) -> Plan {
        plan_removal(self.home, self.own_entry(name)?)
    }

    /// Also deletes a file that claims the name and has never loaded.
    pub fn delete_even_if_broken(&self, name: &str) -> Plan {
        match self.own_entry(name).err().and_then(|_| self.unloaded(&slug(name))) {
            Some(entry) => plan_removal(self.home, &entry),
            None => self.delete(name),
        }
    }

    /// A file that claims the id and has never loaded.
    pub fn unloaded(&self, id: &str) -> Option<Entry> {
        let all = self.snapshot.catalog().diagnostics.iter();
        let broken = all.filter(|(_, found)| found.iter().any(|it| it.severity == Severity::Error));
        let claims =
            |path: &Path| read(path).is_ok_and(|bytes| bytes.is_some_and(|it| claimed_id(path, &it) == id));
        // The directives and the workspace's instructions are Markdown too.
        let is_other = |path: &Path| path.parent() == Some(self.home) || path.ends_with("AGENTS.md");
        let path = broken.map(|(path, _)| path).find(|path| {
            may_be_skill(path) && !is_other(path) && self.owns(path) && claims(path) && !self.is_loaded(path)
        })?;
        let dir = path.parent().filter(|_| SkillFile::of(path) == Some(SkillFile::Directory));
        // Elsewhere the root is not known, so only the file goes and not its folder.
        let root = if path.starts_with(self.folder()) { self.folder() } else { path.clone() };
        let skill =
            Skill { id: id.to_owned(), path: path.clone(), dir: dir.map(Into::into), ..Skill::default() };
        Some(Entry { root: root.into(), ..Entry::new(skill) })
    }

    /// Whether any agent has a skill from this file.
    pub fn is_loaded(&self, path: &Path) -> bool {
        loaded_from(self.snapshot.catalog(), path).is_some()
    }
}

/// The skill that some agent has from this file.
pub(crate) fn loaded_from<'c>(catalog: &'c Catalog, path: &Path) -> Option<&'c Entry> {
    catalog.views().flat_map(Skills::values).find(|entry| entry.skill.path == path)
}

pub(crate) fn id_for(name: &str) -> Result<String> {
    Some(slug(name))
        .filter(|id| !id.is_empty())
        .ok_or_else(|| AuthoringError::Refused("a skill's name needs a letter or a digit".into()))
}

fn on_disk(skill: &Skill) -> Result<Vec<u8>> {
    read(&skill.path)?.ok_or_else(|| AuthoringError::Changed(skill.path.clone()))
}

pub(crate) fn parse(path: &Path, bytes: &[u8]) -> Result<Skill> {
    let parsed = parse_skill(path, bytes);
    parsed.value.ok_or(AuthoringError::Invalid(parsed.diagnostics))
}
