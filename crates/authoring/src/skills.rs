//! A person's changes to skills, and checks on drafts.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use skillwire_catalog::{SkillFile, claimed_id, diagnostic, parse_skill, slug};
use skillwire_engine::describe;
use skillwire_protocol::{
    FileContent, JournalKind, JournalSource, Severity, SkillDetail, SkillDraft, SkillPatch, SkillReport,
};
use skillwire_registry::set_enabled;

use crate::desk::parse;
use crate::journal::Planned;
use crate::{Authoring, AuthoringError, Result, check_version, encoding, read, text_of};

impl Authoring {
    pub fn skill(&self, id: &str) -> Result<SkillDetail> {
        let desk = self.desk();
        Ok(describe::skill_detail(&desk.world, desk.entry(id)?))
    }

    /// Replaces the skill's file, or creates one in the home.
    pub async fn save_skill(self: &Arc<Self>, id: &str, file: FileContent) -> Result<SkillDetail> {
        self.change_skill(id, move |this, id| this.desk().save(id, &file)).await
    }

    pub async fn patch_skill(self: &Arc<Self>, id: &str, patch: SkillPatch) -> Result<SkillDetail> {
        self.change_skill(id, move |this, id| this.desk().patch(id, &patch)).await
    }

    /// Teaches the router that this message belongs to the skill.
    pub async fn add_example(self: &Arc<Self>, id: &str, message: &str) -> Result<SkillDetail> {
        let message = message.to_owned();
        let add = move |path: &Path, bytes: &[u8]| {
            Ok(skillwire_catalog::add_example(&parse(path, bytes)?, &message)?)
        };
        self.change_skill(id, move |this, id| this.desk().edit(id, add)).await
    }

    pub async fn rename_skill(self: &Arc<Self>, id: &str, name: String) -> Result<SkillDetail> {
        let id = id.to_owned();
        self.in_turn(move |this| {
            this.commit(JournalSource::Api.into(), || {
                let desk = this.desk();
                let planned = desk.rename(&id, &name)?;
                // Skills are switched off by id. The old one stays listed, for a revert.
                this.switch(&planned.target, desk.entry(&id)?.enabled)?;
                Ok(planned)
            })?;
            this.skill(&name)
        })
        .await
    }

    pub async fn delete_skill(self: &Arc<Self>, id: &str) -> Result<()> {
        let id = id.to_owned();
        self.change(move |this| this.desk().delete(&id)).await.map(drop)
    }

    pub async fn set_enabled(self: &Arc<Self>, id: &str, enabled: bool) -> Result<SkillDetail> {
        let id = self.desk().entry(id)?.skill.id.clone();
        self.look(move |this| this.switch(&id, enabled).and_then(|()| this.skill(&id))).await
    }

    fn switch(&self, id: &str, enabled: bool) -> Result<()> {
        self.registry.refresh(&[set_enabled(&self.journal.home, id, enabled)?]);
        Ok(())
    }

    /// Answers with the version that this change made, even if another follows at once.
    async fn change_skill(
        self: &Arc<Self>,
        id: &str,
        plan: impl FnOnce(&Self, &str) -> Result<Planned<'static>> + Send + 'static,
    ) -> Result<SkillDetail> {
        let id = id.to_owned();
        self.in_turn(move |this| {
            this.commit(JournalSource::Api.into(), || plan(this, &id))?;
            this.skill(&id)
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
                    let listed =
                        [skill.declared_tools.clone().unwrap_or_default(), skill.policy.requires.clone()];
                    let mut listed = listed.concat();
                    listed.sort();
                    listed.dedup();
                    for tool in desk.world.tools.missing(&listed) {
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
        let (world, path) = (self.engine.world(), PathBuf::from(written));
        let catalog = world.catalog();
        let is_loaded = || {
            let mut all = catalog.views().flat_map(|skills| skills.values());
            all.any(|entry| entry.skill.path == path)
        };
        // A link with a diagnostic may be one that the registry refused to follow.
        let is_reported = catalog.diagnostics.contains_key(&path)
            && SkillFile::of(&path).is_some()
            && !path.is_symlink()
            && !path
                .parent()
                .is_some_and(|folder| folder.ends_with("commands") || folder.ends_with("pipelines"));
        if is_reported || is_loaded() {
            Ok(path)
        } else {
            Err(AuthoringError::not_found("skill file", written))
        }
    }
}
