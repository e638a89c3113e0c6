//! Builds the router from the configuration.

use std::sync::Arc;

use skillwire_common::HomeLayout;
use skillwire_models::{Models, TextEncoder};
use skillwire_router::{Encoder, EncoderError, EncoderSource, MessageVectors, Notice, Router};
use tokio::runtime::Handle;

use crate::environment::Environment;
use crate::secrets;

/// Call it inside the runtime, which then does the encoder's networking.
pub fn router(app: &Environment, models: &Arc<Models>, notify: Arc<dyn Fn(Notice) + Send + Sync>) -> Router {
    let config = app.config.routing.clone();
    let source = config.encoder_name().map(|name| -> Arc<dyn EncoderSource> {
        Arc::new(Source { models: Arc::clone(models), name: name.to_owned(), runtime: Handle::current() })
    });
    Router::new(config, source, Some(app.home.join(HomeLayout::VECTOR_CACHE)), notify)
}

struct Source {
    models: Arc<Models>,
    name: String,
    runtime: Handle,
}

impl EncoderSource for Source {
    fn load(&self) -> Result<Arc<dyn Encoder>, EncoderError> {
        Ok(Arc::new(Loaded(self.models.encoder(&self.name, &self.runtime)?)))
    }
}

struct Loaded(TextEncoder);

impl Encoder for Loaded {
    fn identity(&self) -> &str {
        self.0.identity()
    }

    fn documents(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, EncoderError> {
        let texts: Vec<String> = texts.iter().map(|text| secrets::hide((*text).to_owned())).collect();
        Ok(self.0.documents(&texts.iter().map(String::as_str).collect::<Vec<_>>())?)
    }

    fn message(&self, text: &str) -> Result<MessageVectors, EncoderError> {
        let (whole, tokens) = self.0.message(text)?;
        Ok(MessageVectors { whole, tokens })
    }
}
