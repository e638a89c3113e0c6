//! One place in a file that names a skill or a pipeline, and the edit that makes it name another.
//!
//! The journal stores such an edit, and not the file. So undoing it keeps whatever else was edited since, and the
//! configuration's keys never enter the history.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use skillwire_catalog::{edit_yaml, from_yaml, parse_command, set_delegates, set_handler};
use skillwire_common::HomeLayout;
use skillwire_protocol::{DependentKind, JournalKind};

use crate::planner::parse;
use crate::{AuthoringError, Result, decode, encoding, read};

/// Entries are found by name and not by position, which other edits change.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Link {
    /// `key` is `skill` or `pipeline`.
    Stage {
        pipeline: String,
        path: PathBuf,
        stage: String,
        key: String,
    },
    Schedule {
        name: String,
        key: String,
    },
    Webhook {
        name: String,
    },
    Role {
        name: String,
    },
    Delegate {
        skill: String,
        path: PathBuf,
    },
    Command {
        name: String,
        path: PathBuf,
    },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Relink {
    pub link: Link,
    /// As it is written.
    pub before: String,
    pub after: String,
}

pub(super) fn noun(kind: DependentKind) -> &'static str {
    match kind {
        DependentKind::Pipeline => "pipeline",
        DependentKind::Schedule => "schedule",
        DependentKind::Webhook => "webhook",
        DependentKind::Skill => "skill",
        DependentKind::Command => "command",
        DependentKind::Role => "role",
    }
}

pub(super) fn config_path(home: &Path) -> PathBuf {
    home.join(HomeLayout::CONFIG)
}

pub(super) fn yaml_in(path: &Path, text: &str) -> Result<Value> {
    from_yaml(path, text).map_err(|problem| AuthoringError::Unlinkable {
        path: path.to_owned(),
        cause: format!("it does not load ({})", problem.message),
    })
}

/// A name such as `404` is a number to YAML.
pub(super) fn name_in(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

impl Link {
    pub(super) fn owner(&self) -> (DependentKind, &str) {
        match self {
            Self::Stage { pipeline, .. } => (DependentKind::Pipeline, pipeline),
            Self::Schedule { name, .. } => (DependentKind::Schedule, name),
            Self::Webhook { name } => (DependentKind::Webhook, name),
            Self::Role { name } => (DependentKind::Role, name),
            Self::Delegate { skill, .. } => (DependentKind::Skill, skill),
            Self::Command { name, .. } => (DependentKind::Command, name),
        }
    }

    pub(super) fn is_in_pipeline(&self, id: &str) -> bool {
        self.owner() == (DependentKind::Pipeline, id)
    }

    /// The kind and id under which its file has a history of its own, if it has.
    pub fn history(&self) -> Option<(JournalKind, &str)> {
        match self.owner() {
            (DependentKind::Pipeline, id) => Some((JournalKind::Pipeline, id)),
            (DependentKind::Skill, id) => Some((JournalKind::Skill, id)),
            _ => None,
        }
    }

    pub fn file(&self, home: &Path) -> PathBuf {
        match self {
            Self::Stage { path, .. } | Self::Delegate { path, .. } | Self::Command { path, .. } => {
                path.clone()
            }
            Self::Schedule { .. } | Self::Webhook { .. } | Self::Role { .. } => config_path(home),
        }
    }

    /// Its value in a file that is plain YAML.
    fn value<'v>(&self, document: &'v mut Value) -> Option<&'v mut Value> {
        let named = |list: &'v mut Value, key: &str, name: &str| {
            list.as_array_mut()?.iter_mut().find(|item| name_in(&item[key]).as_deref() == Some(name))
        };
        match self {
            Self::Stage { stage, key, .. } => named(document.get_mut("stages")?, "id", stage)?.get_mut(key),
            Self::Schedule { name, key } => named(document.get_mut("schedules")?, "name", name)?.get_mut(key),
            Self::Webhook { name } => document.get_mut("webhooks")?.get_mut(name)?.get_mut("pipeline"),
            Self::Role { name } => document.pointer_mut("/workers/roles")?.get_mut(name),
            Self::Delegate { .. } | Self::Command { .. } => None,
        }
    }
}

impl Relink {
    pub fn reversed(&self) -> Self {
        Self { link: self.link.clone(), before: self.after.clone(), after: self.before.clone() }
    }

    pub fn describe(&self) -> String {
        let (kind, name) = self.link.owner();
        let part = match &self.link {
            Link::Stage { stage, .. } => format!("the stage {stage} of "),
            _ => String::new(),
        };
        format!("{part}the {} {name}, from {} to {}", noun(kind), self.before, self.after)
    }

    /// The file's new bytes. `None` if the place is gone, or names something else by now.
    pub fn edited(&self, home: &Path) -> Result<Option<Vec<u8>>> {
        let path = self.link.file(home);
        let Some(bytes) = read(&path)? else { return Ok(None) };
        let text = self.edited_text(&path, &bytes).map_err(|error| match error {
            AuthoringError::Refused(cause) => AuthoringError::Unlinkable { path, cause },
            AuthoringError::Invalid(_) => {
                AuthoringError::Unlinkable { path, cause: "it does not load".into() }
            }
            other => other,
        })?;
        Ok(text.map(|text| encoding::like(&bytes, &text)))
    }

    fn edited_text(&self, path: &Path, bytes: &[u8]) -> Result<Option<String>> {
        let edited = match &self.link {
            Link::Delegate { .. } => {
                let skill = parse(path, bytes)?;
                let mut delegates = skill.delegates.clone();
                let Some(name) = delegates.iter_mut().find(|name| **name == self.before) else {
                    return Ok(None);
                };
                name.clone_from(&self.after);
                set_delegates(&skill, &delegates)
            }
            Link::Command { .. } => {
                let parsed = parse_command(path, bytes);
                let command = parsed.value.ok_or(AuthoringError::Invalid(parsed.diagnostics))?;
                if command.agent.as_ref() != Some(&self.before) {
                    return Ok(None);
                }
                set_handler(&command, &decode(bytes)?, &self.after)
            }
            link => {
                let text = decode(bytes)?;
                let mut document = yaml_in(path, &text)?;
                match link.value(&mut document) {
                    Some(value) if name_in(value).as_ref() == Some(&self.before) => {
                        *value = self.after.as_str().into();
                    }
                    _ => return Ok(None),
                }
                edit_yaml(&text, &document)
            }
        };
        Ok(Some(edited?))
    }
}
