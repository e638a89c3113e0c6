//! A chat completion request, and the run that it stands for.

use serde::Deserialize;
use skillwire_engine::EngineError;
use skillwire_protocol::{ClientContext, Exchange, RunRequest};
use utoipa::ToSchema;

use super::content::{Content, Said};
use crate::inline_files::{self, GivenFile};
use crate::{Caller, Server};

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

fn invalid(cause: &str) -> EngineError {
    EngineError::Invalid(cause.into())
}

fn append(to: &mut String, text: &str) {
    to.extend([if to.is_empty() || text.is_empty() { "" } else { "\n\n" }, text]);
}

impl CompletionRequest {
    pub fn wants_usage(&self) -> bool {
        self.stream_options.as_ref().is_some_and(|options| options.include_usage == Some(true))
    }

    /// Stores the files of its messages.
    pub async fn into_run(self, server: &Server, caller: &Caller) -> Result<RunRequest, EngineError> {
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
        let (mut message, mut files) = (String::new(), Vec::new());
        let mut earlier_files: Vec<Vec<GivenFile>> = Vec::new();
        for ChatMessage { role, content } in self.messages {
            let Said { text, files: attached } = content.map(Content::read).transpose()?.unwrap_or_default();
            if role != "user" && !attached.is_empty() {
                return Err(invalid("only a message from the user can have images and files"));
            }
            files.extend(attached);
            match role.as_str() {
                "system" | "developer" => append(&mut context.instructions, &text),
                "user" => append(&mut message, &text),
                "assistant" if !message.is_empty() || !files.is_empty() => {
                    context.history.push(Exchange {
                        message: std::mem::take(&mut message),
                        answer: text,
                        files: Vec::new(),
                    });
                    earlier_files.push(std::mem::take(&mut files));
                }
                "assistant" => {
                    context.history.last_mut().into_iter().for_each(|last| append(&mut last.answer, &text))
                }
                // The client's own tools are never offered, so their results mean nothing here.
                "tool" | "function" => {}
                _ => return Err(invalid("a message's role is system, developer, user, assistant or tool")),
            }
        }
        if message.is_empty() && files.is_empty() {
            return Err(invalid("`messages` must end with one from the user"));
        }
        inline_files::check_count(files.len() + earlier_files.iter().map(Vec::len).sum::<usize>())?;
        for (exchange, files) in context.history.iter_mut().zip(earlier_files) {
            exchange.files = inline_files::store(server, caller, files).await?;
        }
        let files = Some(inline_files::store(server, caller, files).await?);
        let context = (context != ClientContext::default()).then_some(context);
        Ok(RunRequest {
            message,
            files,
            skill,
            pipeline,
            agent: self.agent,
            context,
            ..RunRequest::default()
        })
    }
}
