//! What a step's last reply must look like.

use serde_json::Value;
use skillwire_catalog::{OutputFormat, OutputSchema, ValueError, json_in};
use skillwire_models::{Model, ReplyFormat, STARTER};

use super::Step;
use crate::run::{Halt, Output};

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

    /// Why a reply that stopped at the limit of tokens cannot be the output, if it cannot.
    pub fn refuses_cut(&self, reply: &str, step: &Step<'_>, model: &Model) -> Option<&'static str> {
        if reply.trim().is_empty() {
            Some("The model used up its tokens before it said anything. Raise `max_tokens`.")
        } else if !matches!(self, Self::Text) {
            // A whole value inside it could pass for the answer.
            Some("The model used up its tokens before the end of its JSON. Raise `max_tokens`.")
        } else {
            // The starter model often runs on, and is there only to show how things work.
            (step.must_be_whole && !model.name().ends_with(STARTER)).then_some(
"The reply stops short, at the model's limit of tokens. Raise the skill's `max_tokens`, or give the \
                 stage `allow_truncated: true`.")
        }
    }

    /// The output of a model that asked for tools even in its last call.
    pub fn last_words(&self, reply: &str) -> Result<String, Halt> {
        let usable = self.check(reply).ok().filter(|text| !text.trim().is_empty());
        usable.ok_or_else(|| {
            Halt::failed("The model kept calling tools past its limit of rounds, and gave no answer.")
        })
    }
}

/// A step's output for the model that goes on from it, which must not take a cut one for whole.
pub fn handed_on(Output { text, truncated, .. }: Output) -> String {
    if truncated { text + "\n\n[This stops short, at the model's limit of tokens.]" } else { text }
}
