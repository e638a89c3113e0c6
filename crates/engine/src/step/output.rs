//! What a step's last reply must look like.

use serde_json::Value;
use skillwire_catalog::{OutputFormat, OutputSchema, ValueError, json_in};
use skillwire_models::ReplyFormat;

use super::Step;
use crate::run::Halt;

pub enum Contract<'a> {
    Text,
    Json,
    Schema(&'a Value, &'a OutputSchema),
}

impl<'a> Contract<'a> {
    pub fn of(step: &Step<'a>) -> Self {
        match (step.schema, step.skill) {
            (Some((source, compiled)), _) => Self::Schema(source, compiled),
            (None, Some(entry)) if entry.skill.output_format == OutputFormat::Json => Self::Json,
            _ => Self::Text,
        }
    }

    pub fn format(&self) -> ReplyFormat<'a> {
        match self {
            Self::Text => ReplyFormat::Text,
            Self::Json => ReplyFormat::Json,
            Self::Schema(source, _) => ReplyFormat::Schema(source),
        }
    }

    /// The output, or what is wrong with the reply, worded to follow its subject.
    pub fn check(&self, reply: &str) -> Result<String, String> {
        if matches!(self, Self::Text) {
            return Ok(reply.to_owned());
        }
        let value = json_in(reply).map_err(|error| match error {
            // The error's own advice is for whoever reads a stage's output.
            ValueError::NotJson(cause) => format!("is not valid JSON: {cause}"),
            other => other.to_string(),
        })?;
        if let Self::Schema(_, schema) = self {
            schema.check(&value).map_err(|error| format!("does not satisfy the schema: {error}"))?;
        }
        let bare = serde_json::from_str::<serde::de::IgnoredAny>(reply).is_ok();
        Ok(if bare { reply.trim().to_owned() } else { value.to_string() })
    }

    /// The output of a model that asked for tools even in its last call.
    pub fn last_words(&self, reply: &str) -> Result<String, Halt> {
        let usable = self.check(reply).ok().filter(|text| !text.trim().is_empty());
        usable.ok_or_else(|| {
            Halt::failed("The model kept calling tools past its limit of rounds, and gave no answer.")
        })
    }
}
