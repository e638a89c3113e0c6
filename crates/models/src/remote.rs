//! A model behind HTTP: one call, with its retries and what they teach.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use skillwire_protocol::Usage;
use tokio::sync::OnceCell;

use crate::{
    ChatRequest, ModelError, ProviderKind, Reply, anthropic,
    chat::OnText,
    draft::Draft,
    http::{self, Fault},
    ollama, openai,
    presets::{OLLAMA, OPENAI, OPENROUTER},
    prices::Tariff,
    provider::Provider,
    quirks::{Lasting, Quirks},
    sight::Medium,
};

/// As a model's id: the first chat model that the server lists.
pub(crate) const SERVERS_CHOICE: &str = "default";

const FIRST_BACKOFF: Duration = Duration::from_millis(250);
const LONGEST_BACKOFF: Duration = Duration::from_secs(8);
/// A provider that asks for a longer wait fails the call at once, with that wait in the message.
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(60);

pub(crate) struct Remote {
    pub name: String,
    /// The provider's name for the model.
    id: OnceCell<String>,
    provider: Arc<Provider>,
    learnt: Mutex<Learnt>,
}

struct Learnt {
    quirks: Lasting,
    tools: bool,
    /// None until the configuration or the server says.
    images: Option<bool>,
    pdfs: bool,
    context_window: u32,
    is_window_firm: bool,
}

/// One attempt, as a wire format needs it.
#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub provider: &'a Provider,
    pub name: &'a str,
    pub id: &'a str,
    pub request: &'a ChatRequest<'a>,
    pub quirks: Quirks,
    /// False for a model that knows no tool calls, and is told of earlier ones in words.
    pub calls_tools: bool,
}

impl Remote {
    pub fn new(name: &str, id: &str, provider: Arc<Provider>) -> Self {
        // OpenAI's reasoning models reject `max_tokens`, and Ollama ignores its successor.
        let quirks = Lasting { completion_tokens: provider.is(OPENAI), ..Lasting::default() };
        let learnt = Learnt {
            quirks,
            tools: provider.tools,
            images: provider.images,
            pdfs: provider.pdfs,
            context_window: provider.context_window,
            is_window_firm: provider.is_window_firm,
        };
        let id = OnceCell::new_with((id != SERVERS_CHOICE).then(|| id.to_owned()));
        Self { name: name.to_owned(), id, provider, learnt: Mutex::new(learnt) }
    }

    pub fn context_window(&self) -> u32 {
        self.learnt.lock().context_window
    }

    pub fn is_window_firm(&self) -> bool {
        self.learnt.lock().is_window_firm
    }

    fn tariff(&self) -> Option<Tariff> {
        self.provider.tariff(self.id.get().map_or(SERVERS_CHOICE, String::as_str))
    }

    /// OpenRouter gives the cost with each reply.
    pub fn has_price(&self) -> bool {
        self.tariff().is_some() || self.provider.is(OPENROUTER)
    }

    /// What the provider says that it cost comes first.
    pub fn price(&self, usage: &mut Usage) {
        usage.cost_usd = usage.cost_usd.or_else(|| Some(self.tariff()?.cost(*usage)));
    }

    pub fn calls_tools(&self) -> bool {
        self.learnt.lock().tools
    }

    pub fn takes(&self, medium: Medium) -> bool {
        let learnt = self.learnt.lock();
        match medium {
            Medium::Images => learnt.images != Some(false),
            Medium::Pdfs => learnt.pdfs,
        }
    }

    pub async fn chat(&self, request: &ChatRequest<'_>, on_text: OnText<'_>) -> Result<Reply, ModelError> {
        self.provider.require_key()?;
        let initial = self.learnt.lock().quirks;
        let mut quirks = Quirks { lasting: initial, ..Quirks::default() };
        let mut retries = 0;
        loop {
            let mut draft = Draft::new(&mut *on_text);
            let outcome = self.attempt(request, quirks, &mut draft).await;
            let spoke = draft.has_text();
            let error = match outcome.and_then(|()| draft.into_reply(&self.name, request)) {
                Ok(reply) => {
                    if quirks.lasting != initial {
                        self.learnt.lock().quirks = quirks.lasting;
                    }
                    return Ok(reply);
                }
                Err(fault) => self.explain(fault, request),
            };
            self.learn(&error);
            if spoke {
                return Err(error);
            }
            if matches!(&error, ModelError::Rejected { message, .. } if quirks.adapt(message, request)) {
                tracing::info!(%error, "asking again without the rejected setting");
                continue;
            }
            let wait = pause(&error, retries).filter(|_| retries < self.provider.retries);
            let Some(wait) = wait else { return Err(error) };
            tracing::warn!(%error, ?wait, "asking the model again");
            tokio::time::sleep(wait).await;
            retries += 1;
        }
    }

    async fn attempt(
        &self,
        request: &ChatRequest<'_>,
        quirks: Quirks,
        draft: &mut Draft<'_>,
    ) -> Result<(), Fault> {
        let provider = &*self.provider;
        let id = match self.id.get() {
            Some(id) => id,
            None => Box::pin(self.id.get_or_try_init(|| self.servers_choice())).await?,
        };
        if provider.is(OLLAMA) && self.learnt.lock().images.is_none() && Medium::Images.is_in(request) {
            let has_vision = Box::pin(ollama::has_vision(provider, id)).await;
            self.learnt.lock().images = has_vision;
            if has_vision == Some(false) {
                return Err(Fault::NoVision);
            }
        }
        let call = Call { provider, name: &self.name, id, request, quirks, calls_tools: self.calls_tools() };
        if provider.kind == ProviderKind::Anthropic {
            http::stream(provider, anthropic::send(call), anthropic::decode, draft).await
        } else {
            http::stream(provider, openai::send(call), openai::decode, draft).await
        }
    }

    /// A server with one model may have no list, and takes any name.
    async fn servers_choice(&self) -> Result<String, Fault> {
        match openai::chat_models(&self.provider, self.provider.limits.connect).await {
            Ok(models) => models.into_iter().next().ok_or(Fault::NoModels),
            Err(Fault::Refused(refusal)) if !refusal.may_pass() => Ok(SERVERS_CHOICE.to_owned()),
            Err(Fault::NotAnApi(_)) => Ok(SERVERS_CHOICE.to_owned()),
            Err(fault) => Err(fault),
        }
    }

    /// Servers refuse files with the statuses of a bad request, a missing model and a failure of their own.
    fn explain(&self, fault: Fault, request: &ChatRequest) -> ModelError {
        let error = fault.explain(&self.provider, &self.name);
        let (ModelError::Rejected { message, .. }
        | ModelError::Unavailable { message, .. }
        | ModelError::UnknownModel { message, .. }
        | ModelError::WrongAddress { cause: message, .. }) = &error
        else {
            return error;
        };
        match Medium::refused(message, request) {
            Some(Medium::Images) => self.learnt.lock().images = Some(false),
            Some(Medium::Pdfs) => self.learnt.lock().pdfs = false,
            None => return error,
        }
        ModelError::FilesUnsupported { model: self.name.clone(), message: message.clone() }
    }

    fn learn(&self, error: &ModelError) {
        match error {
            ModelError::ToolsUnsupported { .. } => self.learnt.lock().tools = false,
            ModelError::ContextOverflow { window: Some(window), .. } => {
                let mut learnt = self.learnt.lock();
                learnt.context_window = self.provider.context_window.min(*window);
                learnt.is_window_firm |= learnt.context_window == *window;
            }
            _ => {}
        }
    }
}

/// How long to wait before trying again, if the failure may pass.
/// A timeout is final: the provider may still be working, and billing, on the first request.
fn pause(error: &ModelError, retries: u8) -> Option<Duration> {
    let asked = match error {
        ModelError::RateLimited { retry_after, .. } | ModelError::Unavailable { retry_after, .. } => {
            *retry_after
        }
        ModelError::Unreachable { .. } | ModelError::Cut { .. } => None,
        _ => return None,
    };
    let backoff = FIRST_BACKOFF.saturating_mul(2u32.saturating_pow(retries.into())).min(LONGEST_BACKOFF);
    match asked {
        Some(wait) => (wait <= LONGEST_RETRY_AFTER).then_some(wait),
        // The jitter spreads out runs that failed together.
        None => Some(backoff.mul_f64(rand::random_range(0.75..1.25))),
    }
}
