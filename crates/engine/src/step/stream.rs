//! One model call, with its text passed on as token events.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use skillwire_models::{ChatRequest, Model, ModelError, Reply};
use skillwire_protocol::{RequestFacts, RunEvent, StepPath, ToolSpec, Usage, to_json};
use skillwire_tools::READ_PROCESS;
use tokio::time::{Instant, Sleep, sleep_until};
use tracing::Instrument;

use crate::run::RunContext;

/// The first text goes out at once, and the rest at most this often: about once a screen refresh.
const TOKEN_INTERVAL: Duration = Duration::from_millis(16);

/// Asks the model, and records the call. A summary is not passed on while it is written.
pub async fn ask(
    run: &RunContext,
    step: &StepPath,
    model: &Model,
    request: &ChatRequest<'_>,
    facts: RequestFacts,
) -> Result<Reply, ModelError> {
    let began = Instant::now();
    let result = match facts.summarising {
        Some(_) => model.chat(request, &mut |_| {}).await,
        None => stream(run, step, model, request).await,
    };
    let usage = match result {
        // A refusal is billed like any other reply.
        Ok(Reply { usage, .. }) | Err(ModelError::Declined { usage, .. }) => usage,
        Err(_) => Usage::default(),
    };
    run.resources.daily_budget.add(usage);
    let ChatRequest { temperature, max_tokens, .. } = *request;
    run.log.record(RunEvent::ModelCalled {
        step: step.clone(),
        model: model.name().to_owned(),
        duration_ms: began.elapsed().as_millis() as u64,
        usage,
        ok: result.is_ok(),
        request: Some(RequestFacts { temperature, max_tokens, history_at: run.earlier.at, ..facts }.into()),
    });
    result
}

/// Keeps a text of a request with the conversation, and gives its hash.
pub fn keep_prompt(run: &RunContext, text: &str) -> String {
    let hash = skillwire_catalog::hash(text.as_bytes());
    run.log.keep_private_prompt(&hash, &text.into());
    hash
}

/// The tools that a step was last shown. Most of its requests have the same.
#[derive(Default)]
pub struct ToolsOnRecord {
    specs: Vec<Arc<ToolSpec>>,
    hash: Option<String>,
}

impl ToolsOnRecord {
    /// The hash under which these are kept.
    pub fn keep(&mut self, run: &RunContext, specs: &[Arc<ToolSpec>]) -> Option<String> {
        if !self.specs.iter().map(Arc::as_ptr).eq(specs.iter().map(Arc::as_ptr)) {
            let json = to_json(&specs.iter().map(Arc::as_ref).collect::<Vec<_>>());
            // The description of that tool lists the conversation's commands.
            let hash = if specs.iter().any(|spec| spec.name == READ_PROCESS) {
                keep_prompt(run, &run.snapshot.redactor.text(json))
            } else {
                let hash = skillwire_catalog::hash(json.as_bytes());
                run.log.keep_text(&hash, &json.into());
                hash
            };
            *self = Self { specs: specs.to_vec(), hash: Some(hash).filter(|_| !specs.is_empty()) };
        }
        self.hash.clone()
    }
}

async fn stream(
    run: &RunContext,
    step: &StepPath,
    model: &Model,
    request: &ChatRequest<'_>,
) -> Result<Reply, ModelError> {
    let unsent = Mutex::new(String::new());
    let mut on_text = |text: &str| unsent.lock().push_str(text);
    let span = tracing::debug_span!(target: "runs", "model", model = model.name());
    let mut chat = pin!(model.chat(request, &mut on_text).instrument(span));
    let mut next_due: Option<Instant> = None;
    let mut timer = pin!(None::<Sleep>);
    poll_fn(|context| {
        let poll = chat.as_mut().poll(context);
        let mut unsent = unsent.lock();
        if unsent.is_empty() {
            return poll;
        }
        if let Some(due) = next_due.filter(|due| poll.is_pending() && Instant::now() < *due) {
            if timer.as_ref().as_pin_ref().is_none_or(|timer| timer.deadline() != due) {
                timer.set(Some(sleep_until(due)));
            }
            if timer.as_mut().as_pin_mut().is_some_and(|timer| timer.poll(context).is_pending()) {
                return poll;
            }
        }
        let redactor = &run.snapshot.redactor;
        let mut text = redactor.text(std::mem::take(&mut unsent));
        if poll.is_pending() {
            *unsent = text.split_off(redactor.safe_length(&text));
        }
        if !text.is_empty() {
            run.log.record(RunEvent::Token { step: step.to_owned(), text });
            next_due = Some(Instant::now() + TOKEN_INTERVAL);
        }
        poll
    })
    .await
}
