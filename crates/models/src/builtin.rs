//! Models that run in this process.

use crate::{ChatRequest, ModelError, Reply, chat::OnText, models::Sources};

pub(crate) struct Builtin {
    pub name: String,
    window: u32,
}

impl Builtin {
    pub fn new(name: &str, _id: &str, context_window: Option<u32>, sources: &Sources) -> Self {
        let _ = (sources.offline, &sources.progress);
        Self { name: name.to_owned(), window: context_window.unwrap_or(2048) }
    }

    pub fn context_window(&self) -> u32 {
        self.window
    }

    pub async fn chat(&self, _request: &ChatRequest<'_>, _on_text: OnText<'_>) -> Result<Reply, ModelError> {
        Err(ModelError::Builtin("this build cannot run a model in process. Configure a provider.".into()))
    }
}
