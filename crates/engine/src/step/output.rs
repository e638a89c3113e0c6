//! Whether a reply is an answer. Chats, stages, branches, delegates and workers all go by this.

use serde_json::Value;
use skillwire_catalog::{Json, OutputFormat, OutputSchema, ValueError};
use skillwire_models::{Model, Reply, ReplyFormat};
use skillwire_protocol::Cut;

use super::{Labels, Step};
use crate::run::Output;

/// What a step's last reply must look like.
pub enum Contract<'a> {
    Text,
    Json,
    Schema(&'a Value, &'a OutputSchema),
    Label(&'a Labels<'a>),
}

/// Why a reply is no answer.
pub enum Fault {
    /// Asking again would end the same way. This is the cause for the user.
    Final(String),
    /// The model is told `complaint`, which follows the words "Your reply", and asked once more.
    Mendable { complaint: String, request: String },
}

const OUT_OF_ROUNDS: &str = "The model reached its limit of rounds of tool calls before it finished. Resume the run to \
    give it as many again, or raise `limits.tool_rounds` and the skill's `max_tool_rounds`.";
const REPEATING: &str =
    "The model kept repeating one tool call, and did not finish. Resume the run to let it try again.";

impl<'a> Contract<'a> {
    pub fn of(step: &Step<'a>) -> Self {
        match (step.labels, step.schema, step.skill) {
            (Some(labels), ..) => Self::Label(labels),
            (_, Some((source, compiled)), _) => Self::Schema(source, compiled),
            (.., Some(entry)) if entry.skill.output_format == OutputFormat::Json => Self::Json,
            _ => Self::Text,
        }
    }

    pub fn format(&self) -> ReplyFormat<'a> {
        match self {
            Self::Text => ReplyFormat::Text,
            Self::Json => ReplyFormat::Json,
            Self::Schema(source, _) => ReplyFormat::Schema(source),
            Self::Label(labels) => ReplyFormat::Schema(&labels.schema),
        }
    }

    /// The step's output. `cut` is the limit that the model ran into, and `is_last_try` says that it was
    /// asked again already.
    pub fn judge(
        &self,
        reply: &Reply,
        cut: Option<Cut>,
        step: &Step<'_>,
        model: &Model,
        is_last_try: bool,
    ) -> Result<String, Fault> {
        let answer = self.answer(reply, is_last_try);
        let usable = answer.is_ok() && !step.must_be_whole;
        let cause = match cut {
            None => return answer,
            Some(Cut::Rounds | Cut::Repeats) if usable => return answer,
            Some(Cut::Rounds) => OUT_OF_ROUNDS,
            Some(Cut::Repeats) => REPEATING,
            Some(Cut::Tokens) if reply.text.trim().is_empty() || reply.unmade_call.is_some() => {
                "The model used up its tokens before it gave an answer. Raise `max_tokens`."
            }
            Some(Cut::Tokens) => match self {
                // A whole value inside it could pass for the answer.
                Self::Json | Self::Schema(..) => {
                    "The model used up its tokens before the end of its JSON. Raise `max_tokens`."
                }
                // The starter model often runs on, and is there only to show how things work.
                _ if !step.must_be_whole || model.is_starter() => return answer,
                _ => {
                    "The reply stops short, at the model's limit of tokens. Raise the skill's `max_tokens`, or give \
                     the stage `allow_truncated: true`."
                }
            },
        };
        Err(Fault::Final(cause.into()))
    }

    fn answer(&self, reply: &Reply, is_last_try: bool) -> Result<String, Fault> {
        let mendable = |complaint: &str, request: &str| Fault::Mendable {
            complaint: complaint.into(),
            request: request.into(),
        };
        if reply.unmade_call.is_some() {
            return Err(mendable(
                "is a tool call written as text, which was not made",
                "If you were given tools, call them in the usual way. If not, answer without them.",
            ));
        }
        if reply.text.trim().is_empty() {
            return Err(mendable("holds no answer: it is empty, or only reasoning", "Give your answer now."));
        }
        let Self::Label(labels) = self else {
            return self
                .check(&reply.text)
                .map_err(|fault| mendable(&fault, "Reply again with only the JSON."));
        };
        let label = labels.named_by(&reply.text).or(labels.fallback.filter(|_| is_last_try));
        label.map(str::to_owned).ok_or_else(|| {
            let start: String = reply.text.trim().chars().take(200).collect();
            mendable(
                &format!("is {start:?}, and not one of {}", labels.listed()),
                "Reply again with only the label.",
            )
        })
    }

    /// The text as an output, or what is wrong with it, worded to follow its subject.
    pub fn check(&self, text: &str) -> Result<String, String> {
        if matches!(self, Self::Text | Self::Label(_)) {
            return Ok(text.to_owned());
        }
        let not_json = |error| match error {
            // The error's own advice is for whoever reads a stage's output.
            ValueError::NotJson(cause) => format!("is not valid JSON: {cause}"),
            other => format!("is not one JSON value: {other}"),
        };
        let json = Json::find(text).map_err(not_json)?;
        if let Self::Schema(_, schema) = self {
            let value = json.rounded().map_err(not_json)?;
            schema.check(&value).map_err(|error| format!("does not satisfy the schema: {error}"))?;
        }
        Ok(if Json::parse(text).is_ok() { text.trim().to_owned() } else { json.compact() })
    }
}

/// What the model is told when its tools are taken away.
pub fn last_call_notice(cut: Cut) -> String {
    let cause = match cut {
        Cut::Repeats => "You have made the same tool call several times, so your tools were taken away.",
        Cut::Rounds | Cut::Tokens => "You have used all the rounds of tool calls that this step allows.",
    };
    format!(
        "# No more tool calls\n\n{cause} This is your last reply, so announce no further action. Say what you have \
         done and found so far, and plainly what is still left to do."
    )
}

/// A step's output for the model that goes on from it, which must not take a cut one for whole.
pub fn handed_on(Output { content, cut, files, .. }: Output) -> String {
    const MOST_LISTED: usize = 50;
    let mut text = content.into_text();
    let paths: Vec<&str> = files.iter().filter_map(|file| file.path.as_deref()).collect();
    if !paths.is_empty() {
        let (listed, others) = paths.split_at(paths.len().min(MOST_LISTED));
        let others = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
        text += &format!("\n\n[It made or changed these files: {}{others}.]", Value::from(listed));
    }
    match cut {
        Some(cut) => format!("{text}\n\n[This stops short, at {cut}.]"),
        None => text,
    }
}
