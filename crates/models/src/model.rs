//! One chat model, wherever it runs.

use std::{
    fmt,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use crate::{
    ChatRequest, ModelError, Reply, STARTER, builtin::Builtin, markup::Separator, remote::Remote,
    sight::Medium,
};

/// Cheap to clone.
#[derive(Clone)]
pub struct Model(Arc<Shared>);

struct Shared {
    backend: Backend,
    /// Its last reply began with reasoning that had no opening tag, so the next is held back until the closing one.
    omits_opening_tag: AtomicBool,
}

enum Backend {
    Remote(Remote),
    Builtin(Box<Builtin>),
}

impl Model {
    fn new(backend: Backend) -> Self {
        Self(Arc::new(Shared { backend, omits_opening_tag: AtomicBool::new(false) }))
    }

    /// `provider:model`.
    pub fn name(&self) -> &str {
        match &self.0.backend {
            Backend::Remote(model) => &model.name,
            Backend::Builtin(model) => &model.name,
        }
    }

    /// The tiny model that answers until another is chosen.
    pub fn is_starter(&self) -> bool {
        matches!(&self.0.backend, Backend::Builtin(model) if model.name.ends_with(STARTER))
    }

    /// In tokens. It can shrink after [`ModelError::ContextOverflow`].
    pub fn context_window(&self) -> u32 {
        match &self.0.backend {
            Backend::Remote(model) => model.context_window(),
            Backend::Builtin(model) => model.context_window(),
        }
    }

    /// False while the window is a guess, and the model may take more.
    pub fn is_window_firm(&self) -> bool {
        !matches!(&self.0.backend, Backend::Remote(model) if !model.is_window_firm())
    }

    /// Whether its replies will come with their cost.
    pub fn has_price(&self) -> bool {
        !matches!(&self.0.backend, Backend::Remote(model) if !model.has_price())
    }

    /// False after [`ModelError::ToolsUnsupported`].
    pub fn calls_tools(&self) -> bool {
        matches!(&self.0.backend, Backend::Remote(model) if model.calls_tools())
    }

    /// False after a [`ModelError::FilesUnsupported`] that was about images.
    pub fn sees_images(&self) -> bool {
        matches!(&self.0.backend, Backend::Remote(model) if model.takes(Medium::Images))
    }

    /// Whether it takes a PDF as it is. False after a [`ModelError::FilesUnsupported`] that was about PDFs.
    pub fn reads_pdfs(&self) -> bool {
        matches!(&self.0.backend, Backend::Remote(model) if model.takes(Medium::Pdfs))
    }

    /// Streams the reply's text to `on_text`. Dropping the future cancels the request.
    /// A request is only repeated while no text was handed out.
    pub async fn chat(
        &self,
        request: &ChatRequest<'_>,
        on_text: &mut (dyn FnMut(&str) + Send),
    ) -> Result<Reply, ModelError> {
        let Shared { backend, omits_opening_tag } = &*self.0;
        let mut separator = Separator::new(on_text, omits_opening_tag.load(Ordering::Relaxed));
        let mut on_piece = |piece: &str| separator.push(piece);
        let mut reply = match backend {
            Backend::Remote(model) => {
                let mut result = model.chat(request, &mut on_piece).await;
                if let Ok(Reply { usage, .. }) | Err(ModelError::Declined { usage, .. }) = &mut result {
                    model.price(usage);
                }
                result
            }
            Backend::Builtin(model) => Box::pin(model.chat(request, &mut on_piece)).await,
        }?;
        omits_opening_tag.store(separator.finish(&mut reply, request), Ordering::Relaxed);
        Ok(reply)
    }
}

impl From<Remote> for Model {
    fn from(model: Remote) -> Self {
        Self::new(Backend::Remote(model))
    }
}

impl From<Builtin> for Model {
    fn from(model: Builtin) -> Self {
        Self::new(Backend::Builtin(Box::new(model)))
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Model").field(&self.name()).finish()
    }
}
