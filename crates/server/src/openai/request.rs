//! A chat completion request, and the run that it stands for.

use serde::Deserialize;
use skillwire_engine::EngineError;
use skillwire_protocol::{ClientContext, Exchange, RunRequest};
use utoipa::ToSchema;

/// Sampling settings and `tools` are accepted and ignored: each skill brings its own.
#[derive(Deserialize, ToSchema)]
pub struct CompletionRequest {
    /// `constellation`, `skill/ID` or `pipeline/NAME`.
    pub model: String,
    messages: Vec<ChatMessage>,
    pub stream: Option<bool>,
    stream_options: Option<StreamOptions>,
    n: Option<u32>,
    /// The Skillwire agent that answers.
    agent: Option<String>,
    /// Each has a memory of their own.
    user: Option<String>,
    /// OpenAI's newer name for `user`.
    safety_identifier: Option<String>,
}

#[derive(Deserialize, ToSchema)]
struct StreamOptions {
    include_usage: Option<bool>,
}

#[derive(Deserialize, ToSchema)]
struct ChatMessage {
    role: String,
    content: Option<Content>,
}

#[derive(Deserialize, ToSchema)]
#[serde(untagged)]
enum Content {
    Text(String),
    Parts(Vec<ContentPart>),
}

#[derive(Deserialize, ToSchema)]
struct ContentPart {
    text: Option<String>,
}

fn invalid(cause: &str) -> EngineError {
    EngineError::Invalid(cause.into())
}

impl ChatMessage {
    fn text(self) -> Result<String, EngineError> {
        match self.content {
            None => Ok(String::new()),
            Some(Content::Text(text)) => Ok(text),
            Some(Content::Parts(parts)) => {
                let texts: Option<Vec<String>> = parts.into_iter().map(|part| part.text).collect();
                Ok(texts
                    .ok_or_else(|| invalid("only text is supported, not images, audio or files"))?
                    .join("\n"))
            }
        }
    }
}

fn append(to: &mut String, text: &str) {
    to.extend([if to.is_empty() { "" } else { "\n\n" }, text]);
}

impl CompletionRequest {
    pub fn wants_usage(&self) -> bool {
        self.stream_options.as_ref().is_some_and(|options| options.include_usage == Some(true))
    }

    pub fn into_run(self) -> Result<RunRequest, EngineError> {
        let (skill, pipeline) = match self.model.split_once('/') {
            None if self.model == "constellation" => (None, None),
            Some(("skill", id)) => (Some(id.to_owned()), None),
            Some(("pipeline", name)) => (None, Some(name.to_owned())),
            _ => {
                return Err(EngineError::not_found(
                    "model (constellation, skill/ID or pipeline/NAME)",
                    &self.model,
                ));
            }
        };
        if self.n.is_some_and(|n| n != 1) {
            return Err(invalid("`n` can only be 1"));
        }
        let user = self.user.or(self.safety_identifier).filter(|user| !user.is_empty());
        let mut context = ClientContext { user, ..ClientContext::default() };
        let mut message = String::new();
        for entry in self.messages {
            match (entry.role.clone().as_str(), entry.text()?) {
                ("system" | "developer", text) => append(&mut context.instructions, &text),
                ("user", text) => append(&mut message, &text),
                ("assistant", answer) if !message.is_empty() => {
                    context.history.push(Exchange {
                        message: std::mem::take(&mut message),
                        answer,
                        files: Vec::new(),
                    });
                }
                ("assistant", more) => {
                    context.history.last_mut().into_iter().for_each(|last| append(&mut last.answer, &more))
                }
                // The client's own tools are never offered, so their results mean nothing here.
                ("tool" | "function", _) => {}
                _ => return Err(invalid("a message's role is system, developer, user, assistant or tool")),
            }
        }
        if message.is_empty() {
            return Err(invalid("`messages` must end with one from the user"));
        }
        let context = (context != ClientContext::default()).then_some(context);
        Ok(RunRequest { message, skill, pipeline, agent: self.agent, context, ..RunRequest::default() })
    }
}
