//! The operations on skills that a person uses, through the page, the CLI or REST.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use skillwire_catalog::{Entry, slug};
use skillwire_protocol::{FileContent, JournalKind, JournalSource, SkillDetail, SkillPatch, SkillRename};
use skillwire_state::DEFAULT_AGENT;

use crate::journal::Planned;
use crate::planner::{SkillEditPlanner, parse};
use crate::syntax::{is_yaml, may_be_skill};
use crate::{Authoring, AuthoringError, Result, owner_of, switches, text_of};

/// A skill as one agent sees it. Under a named agent, a change reaches only that agent's own folder.
pub struct SkillRef {
    pub agent: String,
    pub id: String,
}

impl Authoring {
    pub fn skill(&self, SkillRef { agent, id }: &SkillRef) -> Result<SkillDetail> {
        self.planner_for(agent)?.detail(id)
    }

    pub fn entry(&self, SkillRef { agent, id }: &SkillRef) -> Result<Entry> {
        self.planner_for(agent)?.entry(id).cloned()
    }

    /// Makes a new skill under the name that the text gives it, and never replaces a file.
    pub async fn create_skill(self: &Arc<Self>, agent: String, content: String) -> Result<SkillDetail> {
        let unnamed = Path::new(if is_yaml(&content) { "new-skill.yaml" } else { "new-skill/SKILL.md" });
        let id = parse(unnamed, content.as_bytes())?.id;
        self.change_skill(SkillRef { agent, id }, move |planner, id| planner.create(id, &content)).await
    }

    /// Replaces the skill's file, or creates one in the home.
    pub async fn save_skill(self: &Arc<Self>, skill: SkillRef, file: FileContent) -> Result<SkillDetail> {
        self.change_skill(skill, move |planner, id| planner.save(id, &file)).await
    }

    pub async fn patch_skill(self: &Arc<Self>, skill: SkillRef, patch: SkillPatch) -> Result<SkillDetail> {
        self.change_skill(skill, move |planner, id| planner.patch(id, &patch)).await
    }

    /// Teaches the router that this message belongs to the skill.
    pub async fn add_example(self: &Arc<Self>, skill: SkillRef, message: String) -> Result<SkillDetail> {
        let add = move |path: &Path, bytes: &[u8]| {
            Ok(skillwire_catalog::add_example(&parse(path, bytes)?, &message)?)
        };
        self.change_skill(skill, move |planner, id| planner.edit(id, add)).await
    }

    pub async fn rename_skill(self: &Arc<Self>, skill: SkillRef, rename: SkillRename) -> Result<SkillDetail> {
        let SkillRef { agent, id } = skill;
        self.in_turn(move |this| {
            this.commit(JournalSource::Api.into(), || {
                let planner = this.planner_for(&agent)?;
                planner
                    .subject(JournalKind::Skill, &id)
                    .take_along(planner.rename(&id, &rename.name)?, rename.relink)
            })?;
            this.planner_for(&agent)?.detail(&rename.name)
        })
        .await
    }

    /// What uses the skill is pointed to the `successor`, if there is one.
    pub async fn delete_skill(
        self: &Arc<Self>,
        SkillRef { agent, id }: SkillRef,
        successor: Option<String>,
    ) -> Result<()> {
        self.in_turn(move |this| {
            let id = slug(&id);
            this.commit(JournalSource::Api.into(), || {
                let planner = this.planner_for(&agent)?;
                planner
                    .subject(JournalKind::Skill, &id)
                    .hand_over(planner.delete_even_if_broken(&id)?, successor.as_deref())
            })?;
            Ok(())
        })
        .await
    }

    pub async fn set_enabled(self: &Arc<Self>, skill: SkillRef, enabled: bool) -> Result<SkillDetail> {
        self.change_skill(skill, move |planner, id| {
            switches::plan(
                planner.home,
                planner.snapshot.catalog(),
                planner.agent,
                planner.own_entry(id)?,
                enabled,
            )
        })
        .await
    }

    /// Answers with the version that this change made, even if another follows at once.
    async fn change_skill(
        self: &Arc<Self>,
        skill: SkillRef,
        plan: impl FnOnce(&SkillEditPlanner<'_>, &str) -> Result<Planned<'static>> + Send + 'static,
    ) -> Result<SkillDetail> {
        self.in_turn(move |this| {
            this.commit(JournalSource::Api.into(), || plan(&this.planner_for(&skill.agent)?, &skill.id))?;
            this.skill(&skill)
        })
        .await
    }

    /// The text on disk of a skill's file, whether or not it loads.
    pub async fn skill_file(self: &Arc<Self>, path: String) -> Result<FileContent> {
        self.look(move |this| text_of(&this.known_file(&path)?)).await
    }

    /// Replaces a skill's file with a text that loads, under any name that is free.
    pub async fn save_skill_file(self: &Arc<Self>, path: String, file: FileContent) -> Result<FileContent> {
        self.in_turn(move |this| {
            let path = this.known_file(&path)?;
            let agent = this.agent_of(&path);
            let entry = this.commit(JournalSource::Api.into(), || {
                SkillEditPlanner { agent: &agent, ..this.planner() }.save_file(&path, &file)
            })?;
            // A change of syntax changes the file's ending.
            text_of(&entry.map_or(path, |entry| entry.path.into()))
        })
        .await
    }

    /// The agent among whose skills the file competes for its name.
    pub(crate) fn agent_of(&self, file: &Path) -> String {
        let owner = owner_of(file, &self.journal.home, self.state.snapshot().catalog());
        owner.unwrap_or_else(|| DEFAULT_AGENT.into())
    }

    /// A path from a client, if the registry has read a skill there or tried to.
    pub(crate) fn known_file(&self, written: &str) -> Result<PathBuf> {
        let planner = self.planner();
        let path = PathBuf::from(written);
        let is_reported = planner.snapshot.catalog().diagnostics.contains_key(&path) && may_be_skill(&path);
        if is_reported || planner.is_loaded(&path) {
            Ok(path)
        } else {
            Err(AuthoringError::not_found("skill file", written))
        }
    }
}
