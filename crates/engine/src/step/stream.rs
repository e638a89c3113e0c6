//! One model call, with its text passed on as token events.

use std::future::poll_fn;
use std::pin::pin;
use std::time::Duration;

use parking_lot::Mutex;
use skillwire_models::{ChatRequest, Model, ModelError, Reply};
use skillwire_protocol::{RunEvent, StepPath, Usage};
use tokio::time::{Instant, Sleep, sleep_until};
use tracing::Instrument;

use super::transcript::{Transcript, estimate};
use crate::run::RunContext;

/// The first text goes out at once, and the rest at most this often: about once a screen refresh.
const TOKEN_INTERVAL: Duration = Duration::from_millis(16);
const MOST_RESERVED_FOR_REPLY: u32 = 4096;

/// Asks the model, with as much of the transcript as its context holds.
pub async fn ask(
    run: &RunContext,
    step: &StepPath,
    model: &Model,
    request: ChatRequest<'_>,
    transcript: &mut Transcript,
) -> Result<Reply, ModelError> {
    // Before anything is cut, since half a key would not be recognised.
    transcript.hide_keys(&run.snapshot.redactor);
    transcript.fit(room(model, &request));
    loop {
        let began = Instant::now();
        let result =
            stream(run, step, model, &ChatRequest { messages: transcript.messages(), ..request }).await;
        let usage = match result {
            // A refusal is billed like any other reply.
            Ok(Reply { usage, .. }) | Err(ModelError::Declined { usage, .. }) => usage,
            Err(_) => Usage::default(),
        };
        run.resources.daily_tokens.add(usage);
        run.log.record(RunEvent::ModelCalled {
            step: step.clone(),
            model: model.name().to_owned(),
            duration_ms: began.elapsed().as_millis() as u64,
            usage,
            ok: result.is_ok(),
        });
        // Sizes here are estimates, and the provider knows better.
        if !(matches!(result, Err(ModelError::ContextOverflow { .. }))
            && transcript.fit(transcript.size() / 2))
        {
            return result;
        }
    }
}

/// The tokens that are left for messages, beside the prompt, the tools and the reply.
pub fn room(model: &Model, request: &ChatRequest<'_>) -> usize {
    let window = model.context_window();
    let reply_room = request.max_tokens.unwrap_or(MOST_RESERVED_FOR_REPLY.min(window / 4)).min(window / 2);
    let tools: usize =
        request.tools.iter().map(|tool| estimate(&tool.description) + schema_size(&tool.parameters)).sum();
    ((window - reply_room) as usize).saturating_sub(estimate(request.system) + tools)
}

fn schema_size(schema: &serde_json::Value) -> usize {
    match schema {
        serde_json::Value::Object(fields) => {
            fields.iter().map(|(key, value)| estimate(key) + schema_size(value)).sum()
        }
        serde_json::Value::Array(items) => items.iter().map(schema_size).sum(),
        other => other.as_str().map_or(1, estimate),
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
