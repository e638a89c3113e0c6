//! Chat models that run in this process.

use skillwire_inference::{
    chat::{ChatError, ChatModel, Prompt, Turn},
    hub::Hub,
};
use skillwire_protocol::Usage;

use crate::{ChatRequest, ModelError, Reply, chat::OnText, models::Sources};

pub(crate) struct Builtin {
    pub name: String,
    model: ChatModel,
}

impl Builtin {
    pub fn new(name: &str, id: &str, context_window: u32, sources: &Sources) -> Self {
        let model = ChatModel::new(
            id,
            context_window as usize,
            Hub::from_env(sources.offline),
            sources.progress.clone(),
        );
        Self { name: name.to_owned(), model }
    }

    pub fn context_window(&self) -> u32 {
        self.model.window() as u32
    }

    pub async fn chat(&self, request: &ChatRequest<'_>, on_text: OnText<'_>) -> Result<Reply, ModelError> {
        let model = self.name.clone();
        if !request.tools.is_empty() {
            return Err(ModelError::ToolsUnsupported {
                model,
                message: "built-in models only write text".into(),
            });
        }
        if request.messages.iter().any(|message| message.files().next().is_some()) {
            return Err(ModelError::FilesUnsupported {
                model,
                message: "built-in models only read text".into(),
            });
        }
        let turns = request.messages.iter().map(|message| {
            let (role, content) = message.as_prose();
            Turn { role, content: content.into_owned() }
        });
        let prompt = Prompt {
            system: request.instructions().into_owned(),
            turns: turns.collect(),
            temperature: request.temperature,
            max_tokens: request.max_tokens.map(|tokens| tokens as usize),
        };
        let mut text = String::new();
        let mut collect = |piece: &str| {
            text.push_str(piece);
            on_text(piece);
        };
        let outcome = self.model.chat(prompt, &mut collect).await.map_err(|error| match error {
            ChatError::Overflow { window } => ModelError::ContextOverflow {
                model,
                message: error.to_string(),
                window: window.try_into().ok(),
            },
            error => ModelError::Builtin(error.to_string()),
        })?;
        let usage = Usage {
            input_tokens: outcome.input_tokens as u64,
            output_tokens: outcome.output_tokens as u64,
            ..Usage::default()
        };
        Ok(Reply { text, usage, truncated: outcome.truncated, ..Reply::default() })
    }
}
