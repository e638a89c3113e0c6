//! Starting, following, cancelling and resuming runs.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{Path, Query};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use serde::Deserialize;
use skillwire_engine::{EngineError, Explainer, Exporter};
use skillwire_protocol::{
    Explanation, Progress, ResumeRequest, Run, RunDetail, RunExport, RunList, RunRecord, RunRequest,
    RunStatus, SentRequest, SkillUsage, StateEvent,
};
use skillwire_store::RunFilter;
use tokio::sync::{broadcast, mpsc};
use utoipa::IntoParams;

use super::{Routes, optional_json, routes};
use crate::error::{Answer, Failure};
use crate::{Caller, State};

pub fn routes() -> Routes {
    routes![
        list_runs: Read,
        start_run: Chat,
        get_run: Read,
        follow_run: Read,
        export_run: Read,
        get_request: Read,
        why: Read,
        skill_usage: Read,
        cancel_run: Chat,
        resume_run: Chat,
    ]
}

/// Starts a run. It answers once the run is stored, or as `wait` and `stream` ask.
#[utoipa::path(post, path = "/api/runs", responses(
    (status = OK, content((Run = "application/json"), (RunRecord = "text/event-stream")))
))]
async fn start_run(
    server: State,
    Extension(caller): Extension<Caller>,
    Json(request): Json<RunRequest>,
) -> Result<Response, Failure> {
    if request.channel.as_ref().is_some_and(|channel| !channel.is_direct()) {
        return Err(EngineError::Invalid("`channel` is web, cli or api".into()).into());
    }
    let request = caller.admit(&server, request).await?;
    if request.stream == Some(true) {
        let progress = server.state.feed.progress();
        let (watcher, events) = mpsc::unbounded_channel();
        let started = server.engine.start(request, Some(watcher.clone())).await?;
        let so_far = if started.is_repeat() {
            server.engine.follow(started.id(), Some(watcher)).await?.events
        } else {
            Vec::new()
        };
        return Ok(stream(server, caller, so_far, events, progress));
    }
    let wait = request.wait == Some(true);
    Ok(Json(server.engine.start(request, None).await?.answer(wait).await?).into_response())
}

fn stream(
    server: State,
    caller: Caller,
    so_far: Vec<RunRecord>,
    mut events: mpsc::UnboundedReceiver<Arc<RunRecord>>,
    mut progress: broadcast::Receiver<Progress>,
) -> Response {
    let frames = async_stream::stream! {
        for record in so_far {
            yield Event::default().json_data(record);
        }
        let mut dismissed = std::pin::pin!(caller.dismissed(&server));
        loop {
            yield tokio::select! {
                biased;
                record = events.recv() => match record {
                    Some(record) => Event::default().json_data(record),
                    None => break,
                },
                Ok(progress) = progress.recv() => Event::default().json_data(StateEvent::Progress { progress }),
                () = &mut dismissed => break,
            };
        }
    };
    Sse::new(frames).keep_alive(KeepAlive::default()).into_response()
}

#[derive(Deserialize, IntoParams)]
struct Search {
    conversation: Option<String>,
    pipeline: Option<String>,
    skill: Option<String>,
    #[param(inline)]
    status: Option<RunStatus>,
    /// Text in the message or the output.
    q: Option<String>,
    /// The id of the last run of the page before.
    before: Option<String>,
    /// 50 by default, and 500 at most.
    limit: Option<u32>,
}

#[utoipa::path(get, path = "/api/runs", params(Search), responses((status = OK, body = RunList)))]
async fn list_runs(server: State, Query(search): Query<Search>) -> Answer<RunList> {
    let filter = RunFilter {
        conversation: search.conversation.as_deref(),
        pipeline: search.pipeline.as_deref(),
        skill: search.skill.as_deref(),
        status: search.status,
        containing: search.q.as_deref(),
        before: search.before.as_deref(),
        limit: search.limit.unwrap_or(50).min(500),
        ..RunFilter::default()
    };
    Ok(Json(RunList { runs: server.store.runs(&filter).await? }))
}

#[utoipa::path(get, path = "/api/runs/{id}", responses((status = OK, body = RunDetail)))]
async fn get_run(server: State, Path(id): Path<String>) -> Answer<RunDetail> {
    Ok(Json(server.engine.follow(&id, None).await?))
}

#[derive(Deserialize, IntoParams)]
struct Position {
    /// The `n` of the first event to send.
    from: Option<u32>,
}

/// The run's events as server-sent events, until it ends or waits.
#[utoipa::path(get, path = "/api/runs/{id}/events", params(Position), responses(
    (status = OK, body = RunRecord, content_type = "text/event-stream")
))]
async fn follow_run(
    server: State,
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
    Query(position): Query<Position>,
) -> Result<Response, Failure> {
    let (watcher, events) = mpsc::unbounded_channel();
    let mut so_far = server.engine.follow(&id, Some(watcher)).await?.events;
    so_far.retain(|record| Some(record.n) >= position.from);
    let progress = server.state.feed.progress();
    Ok(stream(server, caller, so_far, events, progress))
}

/// The run with the exact files that it used, and each request to a model.
#[utoipa::path(get, path = "/api/runs/{id}/export", responses((status = OK, body = RunExport)))]
async fn export_run(server: State, Path(id): Path<String>) -> Answer<RunExport> {
    Ok(Json(Exporter::new(&server.engine).export(&id).await?))
}

/// One request to a model, as it was sent. `n` is the number of its `model.called` event.
#[utoipa::path(get, path = "/api/runs/{id}/requests/{n}", responses((status = OK, body = SentRequest)))]
async fn get_request(server: State, Path((id, n)): Path<(String, u32)>) -> Answer<SentRequest> {
    Ok(Json(Exporter::new(&server.engine).request(&id, n).await?))
}

/// Why the run used this skill, or why not.
#[utoipa::path(get, path = "/api/runs/{id}/why/{skill}", responses((status = OK, body = Explanation)))]
async fn why(server: State, Path((id, skill)): Path<(String, String)>) -> Answer<Explanation> {
    Ok(Json(Explainer::new(&server.engine).why(&id, &skill).await?))
}

/// How much the skill has been used.
#[utoipa::path(get, path = "/api/skills/{id}/usage", responses((status = OK, body = SkillUsage)))]
async fn skill_usage(server: State, Path(id): Path<String>) -> Answer<SkillUsage> {
    Ok(Json(server.store.skill_usage(&id).await?))
}

/// Stops the run. One that has ended stays as it is.
#[utoipa::path(post, path = "/api/runs/{id}/cancel", responses((status = OK, body = Run)))]
async fn cancel_run(
    server: State,
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
) -> Answer<Run> {
    caller.reach_run(&server, &id).await?;
    Ok(Json(server.engine.cancel(&id).await?))
}

/// Continues a failed, interrupted or cancelled run. Finished steps are not repeated.
#[utoipa::path(post, path = "/api/runs/{id}/resume", request_body = Option<ResumeRequest>, responses((status = OK, body = Run)))]
async fn resume_run(
    server: State,
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
    body: Bytes,
) -> Answer<Run> {
    caller.reach_run(&server, &id).await?;
    let ResumeRequest { latest, wait } = optional_json(&body)?;
    Ok(Json(server.engine.resume(&id, latest == Some(true)).await?.answer(wait == Some(true)).await?))
}
