//! A person's changes to skills, and checks on drafts.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use skillwire_catalog::{claimed_id, diagnostic, parse_skill, slug};
use skillwire_engine::{DEFAULT_AGENT, describe};
use skillwire_protocol::{
    FileContent, JournalKind, JournalSource, Severity, SkillDetail, SkillDraft, SkillPatch, SkillReport,
};
use skillwire_registry::{own_id, set_enabled};

use crate::desk::{Desk, parse};
use crate::journal::Planned;
use crate::syntax::may_be_skill;
use crate::{Authoring, AuthoringError, Result, check_version, encoding, read, text_of};

/// A skill as one agent sees it. Under a named agent, a change reaches only that agent's own folder.
pub struct SkillRef {
    pub agent: String,
    pub id: String,
}

impl Authoring {
    pub fn skill(&self, SkillRef { agent, id }: &SkillRef) -> Result<SkillDetail> {
        self.desk_for(agent)?.detail(id)
    }

    /// Replaces the skill's file, or creates one in the home.
    pub async fn save_skill(self: &Arc<Self>, skill: SkillRef, file: FileContent) -> Result<SkillDetail> {
        self.in_turn(move |this| {
            let (SkillRef { agent, .. }, id) = (&skill, slug(&skill.id));
            let is_new = match agent.as_str() {
                DEFAULT_AGENT => !this.desk().world.catalog().views().any(|skills| skills.contains_key(&id)),
                _ => this.desk_for(agent)?.own_entry(&id).is_err(),
            };
            this.commit(JournalSource::Api.into(), || this.desk_for(agent)?.save(&skill.id, &file))?;
            // A deleted skill stays listed as switched off, for a revert. That is not meant for this one.
            if is_new && !this.desk_for(agent)?.entry(&id)?.enabled {
                this.switch(agent, &id, true)?;
            }
            this.skill(&skill)
        })
        .await
    }

    pub async fn patch_skill(self: &Arc<Self>, skill: SkillRef, patch: SkillPatch) -> Result<SkillDetail> {
        self.change_skill(skill, move |desk, id| desk.patch(id, &patch)).await
    }

    /// Teaches the router that this message belongs to the skill.
    pub async fn add_example(self: &Arc<Self>, skill: SkillRef, message: String) -> Result<SkillDetail> {
        let add = move |path: &Path, bytes: &[u8]| {
            Ok(skillwire_catalog::add_example(&parse(path, bytes)?, &message)?)
        };
        self.change_skill(skill, move |desk, id| desk.edit(id, add)).await
    }

    pub async fn rename_skill(self: &Arc<Self>, skill: SkillRef, name: String) -> Result<SkillDetail> {
        let SkillRef { agent, id } = skill;
        self.in_turn(move |this| {
            this.commit(JournalSource::Api.into(), || {
                let desk = this.desk_for(&agent)?;
                let planned = desk.rename(&id, &name)?;
                // Skills are switched off by id. The old one stays listed, for a revert.
                this.switch(&agent, &planned.target, desk.entry(&id)?.enabled)?;
                Ok(planned)
            })?;
            this.desk_for(&agent)?.detail(&name)
        })
        .await
    }

    pub async fn delete_skill(self: &Arc<Self>, SkillRef { agent, id }: SkillRef) -> Result<()> {
        self.in_turn(move |this| {
            let id = slug(&id);
            this.commit(JournalSource::Api.into(), || this.desk_for(&agent)?.delete_even_if_broken(&id))?;
            Ok(())
        })
        .await
    }

    pub async fn set_enabled(self: &Arc<Self>, skill: SkillRef, enabled: bool) -> Result<SkillDetail> {
        self.look(move |this| {
            let desk = this.desk_for(&skill.agent)?;
            let id = &desk.own_entry(&skill.id)?.skill.id;
            this.switch(&skill.agent, id, enabled)?;
            if enabled && !this.desk_for(&skill.agent)?.entry(id)?.enabled {
                // The id is switched off for every agent. Lifting that must not switch on another's skill.
                let namesakes = desk.world.catalog().views().filter(|skills| skills.contains_key(id));
                if namesakes.count() > 1 {
                    return Err(AuthoringError::Refused(format!(
                        "{id} is switched off for every agent. Run `skillwire skills enable {id}`"
                    )));
                }
                this.switch(DEFAULT_AGENT, id, true)?;
            }
            this.skill(&skill)
        })
        .await
    }

    fn switch(&self, agent: &str, id: &str, enabled: bool) -> Result<()> {
        let id = if agent == DEFAULT_AGENT { id.to_owned() } else { own_id(agent, id) };
        self.registry.refresh(&[set_enabled(&self.journal.home, &id, enabled)?]);
        Ok(())
    }

    /// Answers with the version that this change made, even if another follows at once.
    async fn change_skill(
        self: &Arc<Self>,
        skill: SkillRef,
        plan: impl FnOnce(&Desk<'_>, &str) -> Result<Planned<'static>> + Send + 'static,
    ) -> Result<SkillDetail> {
        self.in_turn(move |this| {
            this.commit(JournalSource::Api.into(), || plan(&this.desk_for(&skill.agent)?, &skill.id))?;
            this.skill(&skill)
        })
        .await
    }

    /// The text on disk of a skill's file, whether or not it loads.
    pub async fn skill_file(self: &Arc<Self>, path: String) -> Result<FileContent> {
        self.look(move |this| text_of(&this.known_file(&path)?)).await
    }

    /// Replaces a skill's file with a text that loads, under whatever name.
    pub async fn save_skill_file(self: &Arc<Self>, path: String, file: FileContent) -> Result<FileContent> {
        self.in_turn(move |this| {
            let path = this.known_file(&path)?;
            this.commit(JournalSource::Api.into(), || {
                let current = read(&path)?.unwrap_or_default();
                check_version(&path, Some(&current), file.hash.as_deref())?;
                let bytes = encoding::like(&current, &file.content);
                let planned = Planned::write(JournalKind::Skill, &parse(&path, &bytes)?.id, &path, bytes)?;
                Ok(Planned { renamed_from: Some(claimed_id(&path, &current)), ..planned })
            })?;
            text_of(&path)
        })
        .await
    }

    /// What saving the draft would report.
    pub async fn check_skill(self: &Arc<Self>, draft: SkillDraft) -> Result<SkillReport> {
        self.look(move |this| {
            let (desk, id) = (this.desk(), draft.id.as_deref().map(slug).filter(|id| !id.is_empty()));
            let path = match &draft.path {
                Some(path) => this.known_file(path)?,
                None => desk.path_for(id.as_deref().unwrap_or("new-skill"), &draft.content),
            };
            let parsed = parse_skill(&path, draft.content.as_bytes());
            let mut diagnostics = parsed.diagnostics;
            let has_error = diagnostics.iter().any(|found| found.severity == Severity::Error);
            let mut report = |severity, code, message: String| {
                diagnostics.push(diagnostic(severity, code, &path, message))
            };
            match &parsed.value {
                Some(skill) => {
                    if let Some(id) = id.filter(|id| draft.path.is_none() && *id != skill.id) {
                        let message = format!("the text names the skill {:?}, not {id:?}", skill.id);
                        report(Severity::Error, "other-name", message);
                    }

                    for tool in desk.world.tools.missing(&describe::listed_tools(skill)) {
                        report(Severity::Warning, "missing-tool", format!("{}: {}", tool.name, tool.reason));
                    }
                }
                None if has_error => {}
                None => report(Severity::Error, "not-a-skill", "the text is not a skill".into()),
            }
            Ok(SkillReport {
                id: parsed.value.map(|skill| skill.id),
                path: path.display().to_string(),
                diagnostics,
            })
        })
        .await
    }

    /// A path from a client, if the registry has read a skill there or tried to.
    fn known_file(&self, written: &str) -> Result<PathBuf> {
        let (desk, path) = (self.desk(), PathBuf::from(written));
        let is_reported = desk.world.catalog().diagnostics.contains_key(&path) && may_be_skill(&path);
        if is_reported || desk.is_loaded(&path) {
            Ok(path)
        } else {
            Err(AuthoringError::not_found("skill file", written))
        }
    }
}
