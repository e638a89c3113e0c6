//! Takes the place of the built-in models in a build without the `local-models` feature.

use crate::{ChatRequest, ModelError, Reply, chat::OnText, models::Sources};

pub(crate) struct Builtin {
    pub name: String,
    context_window: u32,
}

impl Builtin {
    pub fn new(name: &str, _id: &str, context_window: u32, _sources: &Sources) -> Self {
        Self { name: name.to_owned(), context_window }
    }

    pub fn context_window(&self) -> u32 {
        self.context_window
    }

    pub async fn chat(&self, _request: &ChatRequest<'_>, _on_text: OnText<'_>) -> Result<Reply, ModelError> {
        Err(ModelError::Builtin(format!(
            "`{}` needs a build with the `local-models` feature. Name another provider as `model` in config.yaml.",
            self.name
        )))
    }
}
