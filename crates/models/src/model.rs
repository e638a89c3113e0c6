//! One chat model, wherever it runs.

use std::{fmt, sync::Arc};

use crate::{ChatRequest, ModelError, Reply, builtin::Builtin, remote::Remote};

/// Cheap to clone.
#[derive(Clone)]
pub struct Model(Backend);

#[derive(Clone)]
enum Backend {
    Remote(Arc<Remote>),
    Builtin(Arc<Builtin>),
}

impl Model {
    /// `provider:model`.
    pub fn name(&self) -> &str {
        match &self.0 {
            Backend::Remote(model) => &model.name,
            Backend::Builtin(model) => &model.name,
        }
    }

    /// In tokens. It can shrink after [`ModelError::ContextOverflow`].
    pub fn context_window(&self) -> u32 {
        match &self.0 {
            Backend::Remote(model) => model.context_window(),
            Backend::Builtin(model) => model.context_window(),
        }
    }

    /// False after [`ModelError::ToolsUnsupported`].
    pub fn calls_tools(&self) -> bool {
        matches!(&self.0, Backend::Remote(model) if model.calls_tools())
    }

    /// Streams the reply's text to `on_text`. Dropping the future cancels the request.
    /// A request is only repeated while no text was handed out.
    pub async fn chat(
        &self,
        request: &ChatRequest<'_>,
        on_text: &mut (dyn FnMut(&str) + Send),
    ) -> Result<Reply, ModelError> {
        match &self.0 {
            Backend::Remote(model) => model.chat(request, on_text).await,
            Backend::Builtin(model) => Box::pin(model.chat(request, on_text)).await,
        }
    }
}

impl From<Remote> for Model {
    fn from(model: Remote) -> Self {
        Self(Backend::Remote(Arc::new(model)))
    }
}

impl From<Builtin> for Model {
    fn from(model: Builtin) -> Self {
        Self(Backend::Builtin(Arc::new(model)))
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Model").field(&self.name()).finish()
    }
}
