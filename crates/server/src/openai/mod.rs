//! The OpenAI-compatible routes, so that any OpenAI client can talk to the Constellation, a skill or a pipeline.

mod content;
mod request;

use std::convert::Infallible;
use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, FromRequest, Request};
use axum::http::StatusCode;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use futures_util::StreamExt;
use serde_json::{Value, json};
use skillwire_engine::{AnswerStream, Engine, Started};
use skillwire_protocol::{ApiError, Run, RunRecord, RunStatus, Usage};
use tokio::sync::mpsc;

use crate::error::Failure;
use crate::routes::{Routes, routes};
use crate::{Caller, MAX_BODY_WITH_FILES, State};
use request::CompletionRequest;

pub fn routes() -> Routes {
    routes![list_models: AnyToken, complete: Chat]
}

/// A failure as OpenAI's clients expect it.
pub fn error_body(status: StatusCode, error: &ApiError) -> Value {
    let kind = if status.is_server_error() { "server_error" } else { "invalid_request_error" };
    json!({ "error": { "message": error.error, "type": kind, "code": error.code, "param": null } })
}

/// `constellation`, and each usable skill and pipeline.
#[utoipa::path(get, path = "/v1/models", responses((status = OK, body = Object)))]
async fn list_models(server: State) -> Json<Value> {
    let snapshot = server.state.snapshot();
    let ids = std::iter::once("constellation".to_owned())
        .chain(snapshot.pipelines.keys().map(|id| format!("pipeline/{id}")))
        .chain(snapshot.usable_skills(None).map(|entry| format!("skill/{}", entry.skill.id)));
    let models = ids.map(|id| json!({ "id": id, "object": "model", "created": 0, "owned_by": "skillwire" }));
    Json(json!({ "object": "list", "data": models.collect::<Value>() }))
}

#[utoipa::path(post, path = "/v1/chat/completions", request_body = CompletionRequest, responses(
    (status = OK, content((Object = "application/json"), (Object = "text/event-stream")))
))]
async fn complete(
    server: State,
    Extension(caller): Extension<Caller>,
    request: Request,
) -> Result<Response, Failure> {
    let request = read(request).await?;
    let model = request.model.clone();
    let streamed = request.stream == Some(true);
    let wants_usage = request.wants_usage();
    let (watcher, events) = mpsc::unbounded_channel();
    let request = caller.admit(&server, request.into_run(&server, &caller).await?).await?;
    let started = server.engine.start(request, Some(watcher)).await?;
    let completion = Completion {
        engine: Arc::clone(&server.engine),
        started,
        model,
        created: skillwire_store::now() / 1000,
        stopped: false,
        notices: Vec::new(),
    };
    if streamed {
        let chunks =
            completion.stream(events, wants_usage).take_until(async move { caller.dismissed(&server).await });
        return Ok(Sse::new(chunks).keep_alive(KeepAlive::default()).into_response());
    }
    Ok(completion.whole(events).await)
}

async fn read(mut request: Request) -> Result<CompletionRequest, Failure> {
    DefaultBodyLimit::max(MAX_BODY_WITH_FILES).apply(&mut request);
    match Json::from_request(request, &()).await {
        Ok(Json(request)) => Ok(request),
        Err(refusal) if refusal.status() == StatusCode::PAYLOAD_TOO_LARGE => {
            let cause = format!(
                "The request is larger than {} MiB. Upload large files to `/api/files`, and send their `file_id`.",
                MAX_BODY_WITH_FILES >> 20
            );
            Err(Failure::plain(refusal.status(), cause))
        }
        Err(refusal) => Err(Failure::plain(refusal.status(), refusal.body_text())),
    }
}

struct Completion {
    engine: Arc<Engine>,
    started: Started,
    model: String,
    created: u64,
    stopped: bool,
    /// The events so far that the client has to be told of.
    notices: Vec<Arc<RunRecord>>,
}

impl Drop for Completion {
    /// Hanging up is how these clients say "stop".
    fn drop(&mut self) {
        if !self.stopped && self.engine.is_accepting() {
            let (engine, id) = (Arc::clone(&self.engine), self.started.id().to_owned());
            tokio::spawn(async move { drop(engine.cancel(&id).await) });
        }
    }
}

fn usage(usage: Usage) -> Value {
    json!({
        "prompt_tokens": usage.input_tokens,
        "completion_tokens": usage.output_tokens,
        "total_tokens": usage.total(),
        "prompt_tokens_details": { "cached_tokens": usage.cached_input_tokens },
    })
}

fn finish_reason(answer: &AnswerStream) -> &'static str {
    if answer.is_truncated() { "length" } else { "stop" }
}

fn waiting_note(run: &Run) -> String {
    format!("Run {} waits for a person's approval in Skillwire. It goes on there once that is given.", run.id)
}

impl Completion {
    fn object(&self, kind: &str, choices: Value) -> Value {
        let id = format!("chatcmpl-{}", self.started.id());
        json!({ "id": id, "object": kind, "created": self.created, "model": self.model, "choices": choices })
    }

    /// The text that the event adds to the answer.
    fn take(&mut self, answer: &mut AnswerStream, record: Arc<RunRecord>) -> Option<String> {
        let text = answer.take(&record.event);
        self.notices.extend(skillwire_engine::notice(&record.event).map(|_| record));
        text
    }

    /// Adds what OpenAI's format has no place for. In the text it would spoil an answer that is JSON.
    fn with_extras(&self, mut object: Value, run: &Run) -> Value {
        if !self.notices.is_empty() {
            object["notices"] = skillwire_engine::notices(&self.notices).into();
        }
        if !run.files.is_empty() {
            object["files"] = json!(run.files);
        }
        object
    }

    async fn outcome(&mut self) -> Result<Run, Failure> {
        let run = self.started.stopped().await?;
        self.stopped = true;
        if matches!(run.status, RunStatus::Done | RunStatus::Waiting) {
            return Ok(run);
        }
        Err(Failure::new(
            StatusCode::BAD_GATEWAY,
            "run-failed",
            run.error.as_deref().unwrap_or("The run was cancelled."),
        ))
    }

    async fn whole(mut self, mut events: mpsc::UnboundedReceiver<Arc<RunRecord>>) -> Response {
        let mut answer = AnswerStream::default();
        let run = match self.outcome().await {
            Ok(run) => run,
            // The official clients repeat a request after a 5xx, and the run may have had effects.
            Err(failure) => return ([("x-should-retry", "false")], failure).into_response(),
        };
        while let Ok(record) = events.try_recv() {
            self.take(&mut answer, record);
        }
        let message = json!({ "role": "assistant", "content": run.output.clone().unwrap_or_else(|| waiting_note(&run)) });
        let mut body = self.object(
            "chat.completion",
            json!([{ "index": 0, "message": message, "finish_reason": finish_reason(&answer) }]),
        );
        body["usage"] = usage(run.usage);
        Json(self.with_extras(body, &run)).into_response()
    }

    fn chunk(&self, delta: Value, finish_reason: Option<&str>) -> Value {
        self.object(
            "chat.completion.chunk",
            json!([{ "index": 0, "delta": delta, "finish_reason": finish_reason }]),
        )
    }

    fn stream(
        mut self,
        mut events: mpsc::UnboundedReceiver<Arc<RunRecord>>,
        wants_usage: bool,
    ) -> impl futures_util::Stream<Item = Result<Event, Infallible>> {
        let mut answer = AnswerStream::default();
        let chunks = async_stream::stream! {
            yield self.chunk(json!({ "role": "assistant", "content": "" }), None);
            while let Some(record) = events.recv().await {
                if let Some(text) = self.take(&mut answer, record) {
                    yield self.chunk(json!({ "content": text }), None);
                }
            }
            match self.outcome().await {
                Err(failure) => yield error_body(failure.status, &failure.body),
                Ok(run) => {
                    if run.status == RunStatus::Waiting {
                        yield self.chunk(json!({ "content": format!("\n\n{}", waiting_note(&run)) }), None);
                    }
                    yield self.with_extras(self.chunk(json!({}), Some(finish_reason(&answer))), &run);
                    if wants_usage {
                        let mut last = self.object("chat.completion.chunk", json!([]));
                        last["usage"] = usage(run.usage);
                        yield last;
                    }
                }
            }
        };
        let lines =
            chunks.map(|chunk| chunk.to_string()).chain(futures_util::stream::iter(["[DONE]".to_owned()]));
        lines.map(|line| Ok(Event::default().data(line)))
    }
}
