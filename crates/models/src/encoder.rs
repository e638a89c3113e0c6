//! Sentence encoders: a model that runs in this process, or a provider's embeddings endpoint.

use std::{sync::Arc, time::Duration};

use serde::Deserialize;
use serde_json::json;
#[cfg(feature = "local-models")]
use skillwire_inference::{
    encoder::{EncoderFiles, SentenceEncoder},
    hub::Hub,
};
use tokio::runtime::Handle;

use crate::{
    ModelError, Models, ProviderKind,
    http::{self, Fault},
    models::{Source, find},
    provider::Provider,
};

const TEXTS_A_REQUEST: usize = 64;
const LONGEST_ANSWER: usize = 64 << 20;
/// Someone waits for a message's vector, and words alone can rank it.
const MESSAGE_WAIT: Duration = Duration::from_secs(10);

/// Its methods block, so call them off the runtime's own threads.
pub struct TextEncoder(Kind);

enum Kind {
    #[cfg(feature = "local-models")]
    Local(Box<SentenceEncoder>),
    Remote(Endpoint),
}

struct Endpoint {
    provider: Arc<Provider>,
    model: String,
    identity: String,
    runtime: Handle,
}

impl Models {
    /// `name` is `PROVIDER:MODEL` for a configured provider, or a Hugging Face name or folder, which is
    /// downloaded if need be. It blocks, and `runtime` does its networking.
    pub fn encoder(&self, name: &str, runtime: &Handle) -> Result<TextEncoder, ModelError> {
        let Some((prefix, model)) = name.split_once(':').filter(|(prefix, _)| names_a_provider(prefix))
        else {
            return self.local_encoder(name, runtime);
        };
        match find(&self.sources.providers, prefix) {
            Some((_, Source::Http(provider))) if provider.kind == ProviderKind::Anthropic => {
                Err(ModelError::Config {
                    provider: provider.name.clone(),
                    problem: "it has no embeddings endpoint. Name another as `routing.encoder`.".into(),
                })
            }
            Some((_, Source::Http(provider))) => Ok(TextEncoder(Kind::Remote(Endpoint {
                provider: provider.clone(),
                model: model.trim().to_owned(),
                identity: format!("{} {model}", provider.shown_url()),
                runtime: runtime.clone(),
            }))),
            Some((_, Source::Builtin { .. })) => self.local_encoder(model, runtime),
            None if prefix == "builtin" => self.local_encoder(model, runtime),
            None => Err(ModelError::UnknownProvider { model: name.to_owned(), provider: prefix.to_owned() }),
        }
    }

    /// Whether the texts that this encoder is given leave the machine and its private network.
    pub fn is_hosted_encoder(&self, name: &str) -> bool {
        let source = name.split_once(':').and_then(|(prefix, _)| find(&self.sources.providers, prefix));
        matches!(source, Some((_, Source::Http(provider))) if !provider.is_local())
    }

    #[cfg(feature = "local-models")]
    fn local_encoder(&self, name: &str, runtime: &Handle) -> Result<TextEncoder, ModelError> {
        let hub = Hub::from_env(self.sources.offline);
        let files =
            runtime.block_on(EncoderFiles::fetch(&hub, name, &self.sources.progress)).map_err(local)?;
        Ok(TextEncoder(Kind::Local(Box::new(files.load().map_err(local)?))))
    }

    #[cfg(not(feature = "local-models"))]
    fn local_encoder(&self, name: &str, _runtime: &Handle) -> Result<TextEncoder, ModelError> {
        Err(ModelError::Builtin(format!(
            "`{name}` needs a build with the `local-models` feature. Set `routing.encoder` to PROVIDER:MODEL or `off`."
        )))
    }
}

/// A path may hold a colon too, as in `C:\models`.
fn names_a_provider(prefix: &str) -> bool {
    prefix.len() > 1 && !prefix.contains(['/', '\\'])
}

#[cfg(feature = "local-models")]
fn local(error: impl ToString) -> ModelError {
    ModelError::Builtin(error.to_string())
}

impl TextEncoder {
    /// Differs for another model, so that vectors can be cached under it.
    pub fn identity(&self) -> &str {
        match &self.0 {
            #[cfg(feature = "local-models")]
            Kind::Local(encoder) => encoder.identity(),
            Kind::Remote(endpoint) => &endpoint.identity,
        }
    }

    /// One vector for each text, in order.
    pub fn documents(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, ModelError> {
        match &self.0 {
            #[cfg(feature = "local-models")]
            Kind::Local(encoder) => encoder.documents(texts).map_err(local),
            Kind::Remote(endpoint) => {
                let wait = endpoint.provider.limits.first_byte;
                let answers = texts.chunks(TEXTS_A_REQUEST).map(|texts| endpoint.embed(texts, wait));
                Ok(answers.collect::<Result<Vec<_>, _>>()?.concat())
            }
        }
    }

    /// The text's vector and, where the encoder gives them, those of its word pieces.
    pub fn message(&self, text: &str) -> Result<(Vec<f32>, Vec<Vec<f32>>), ModelError> {
        match &self.0 {
            #[cfg(feature = "local-models")]
            Kind::Local(encoder) => encoder.message(text).map_err(local),
            Kind::Remote(endpoint) => {
                let wait = MESSAGE_WAIT.min(endpoint.provider.limits.first_byte);
                Ok((endpoint.embed(&[text], wait)?.concat(), Vec::new()))
            }
        }
    }
}

impl Endpoint {
    fn embed(&self, texts: &[&str], wait: Duration) -> Result<Vec<Vec<f32>>, ModelError> {
        self.provider.require_key()?;
        let provider = self.provider.clone();
        let count = texts.len();
        let request = json!({ "model": self.model, "input": texts });
        // As a task it ends cleanly when the runtime shuts down, where a timer polled from here would panic.
        let task = self.runtime.spawn(async move {
            let fetch = async {
                let client = &provider.clients().await?.openai;
                http::body(http::response(client.embeddings().create_byot(request).await)?, LONGEST_ANSWER)
                    .await
            };
            tokio::time::timeout(wait, fetch).await.map_err(|_| Fault::Timeout("first_byte", wait))?
        });
        let body =
            self.runtime.block_on(task).unwrap_or_else(|_| Err(Fault::Cut("Skillwire is stopping".into())));
        let name = format!("{}:{}", self.provider.name, self.model);
        body.and_then(|body| vectors(&body, count)).map_err(|fault| fault.explain(&self.provider, &name))
    }
}

fn vectors(body: &[u8], count: usize) -> Result<Vec<Vec<f32>>, Fault> {
    #[derive(Deserialize)]
    struct Answer {
        data: Vec<Item>,
    }
    #[derive(Deserialize)]
    struct Item {
        /// Some servers leave it out, and keep the order.
        #[serde(default)]
        index: usize,
        embedding: Vec<f32>,
    }

    let mut items = serde_json::from_slice::<Answer>(body)?.data;
    if items.len() != count {
        return Err(Fault::Malformed(format!("{} vectors for {count} texts", items.len())));
    }
    items.sort_by_key(|item| item.index);
    Ok(items.into_iter().map(|item| item.embedding).collect())
}
