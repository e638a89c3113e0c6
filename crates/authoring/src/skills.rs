//! Creating, changing and deleting skills.

use std::path::PathBuf;

use skillwire_catalog::{Entry, parse_skill, slug};
use skillwire_engine::describe;
use skillwire_protocol::{FileContent, SkillDetail};

use crate::{Authoring, AuthoringError, check_version, read};

impl Authoring {
    pub fn skill(&self, id: &str) -> Result<SkillDetail, AuthoringError> {
        Ok(describe::skill_detail(&self.engine.world(), &self.entry(id)?))
    }

    /// Replaces the skill's file, or creates one in the home.
    pub async fn save_skill(&self, id: &str, file: FileContent) -> Result<SkillDetail, AuthoringError> {
        let _alone = self.writing.lock().await;
        let id = slug(id);
        let existing = self.entry(&id).ok();
        let path = existing
            .as_ref()
            .map_or_else(|| self.new_path(&id, &file.content), |entry| entry.skill.path.clone());
        let parsed = parse_skill(&path, file.content.as_bytes());
        let skill = parsed.value.ok_or(AuthoringError::Invalid(parsed.diagnostics))?;
        if skill.id != id {
            return Err(AuthoringError::Refused(format!(
                "the text names the skill {:?}, not {id:?}",
                skill.id
            )));
        }
        let current = read(&path).await?;
        if existing.is_none()
            && current.as_ref().is_some_and(|bytes| skillwire_catalog::claimed_id(&path, bytes) != id)
        {
            return Err(AuthoringError::Exists(path));
        }
        check_version(&path, current.as_deref(), file.hash.as_deref())?;
        self.write(path, file.content).await?;
        self.skill(&id)
    }

    pub async fn delete_skill(&self, id: &str) -> Result<(), AuthoringError> {
        let _alone = self.writing.lock().await;
        let (entry, home) = (self.entry(id)?, self.home.clone());
        self.apply(move || Ok(skillwire_registry::remove_skill(&home, &entry)?)).await
    }

    pub async fn set_enabled(&self, id: &str, enabled: bool) -> Result<SkillDetail, AuthoringError> {
        let _alone = self.writing.lock().await;
        let (skill, home) = (self.entry(id)?.skill, self.home.clone());
        self.apply(move || Ok(skillwire_registry::set_enabled(&home, &skill.id, enabled)?)).await?;
        self.skill(id)
    }

    /// Teaches the router that this message belongs to the skill.
    pub async fn add_example(&self, id: &str, message: &str) -> Result<SkillDetail, AuthoringError> {
        let skill = self.entry(id)?.skill;
        let content = skillwire_catalog::add_example(&skill, message.trim())?;
        self.save_skill(id, FileContent { content, hash: Some(skill.hash.clone()) }).await
    }

    fn entry(&self, id: &str) -> Result<Entry, AuthoringError> {
        self.engine
            .world()
            .skill(id)
            .cloned()
            .ok_or_else(|| AuthoringError::NotFound { kind: "skill", id: id.into() })
    }

    /// The text's syntax decides the kind of file: frontmatter or prose is a `SKILL.md`, and keys alone are YAML.
    fn new_path(&self, id: &str, text: &str) -> PathBuf {
        let folder = self.home.join("skills");
        let mut lines =
            text.trim_start_matches('\u{feff}').lines().map(str::trim_end).filter(|line| !line.is_empty());
        let is_key = |line: &str| line.split_once(':').is_some_and(|(key, _)| !key.contains(' '));
        let is_yaml = match lines.next() {
            Some("---") => {
                !lines.any(|line| line == "---")
                    && parse_skill(&folder.join("x.yaml"), text.as_bytes()).value.is_some()
            }
            Some(first) => {
                std::iter::once(first).chain(lines).find(|line| !line.starts_with('#')).is_some_and(is_key)
            }
            None => true,
        };
        if is_yaml { folder.join(format!("{id}.yaml")) } else { folder.join(id).join("SKILL.md") }
    }
}
