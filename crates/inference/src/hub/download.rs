//! Downloads a job's files into the cache, with progress and a limit on silence.

use std::{
    error::Error,
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use hf_hub::{
    Cache,
    api::tokio::{ApiBuilder, ApiError, ApiRepo},
};
use hf_hub_reqwest::StatusCode;
use parking_lot::Mutex;
use skillwire_protocol::Progress;

use super::{HubError, Job, ProgressSink};

const REPORT_EVERY: Duration = Duration::from_millis(100);

pub(super) fn run(
    job: &Job,
    cache: &Cache,
    cancelled: impl Future<Output = ()>,
) -> Result<PathBuf, HubError> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|error| failed(job, error))?;
    let meter = Meter::new(job);
    let result = runtime.block_on(async {
        tokio::select! {
            result = all_files(job, cache, &meter) => result,
            () = meter.silence(job.hub.stall) => Err(failed(job, format!("nothing arrived for {:?}", job.hub.stall))),
            () = cancelled => Err(failed(job, "it was cancelled")),
        }
    });
    // A name lookup that hangs must not hold up the answer.
    runtime.shutdown_background();
    meter.finish();
    result
}

async fn all_files(job: &Job, cache: &Cache, meter: &Meter) -> Result<PathBuf, HubError> {
    let api = ApiBuilder::from_cache(cache.clone())
        .with_endpoint(job.hub.endpoint.trim_end_matches('/').to_owned())
        .with_token(None)
        .build()
        .map_err(|error| failed(job, error))?;
    let repo = api.model(job.model.clone());
    // When the model has a newer revision than the cache, the first download moves the cache to it, and a
    // second pass fetches what only the old one had.
    for _ in 0..2 {
        // Optional files go first, so that having the required ones means having tried them all.
        for file in &job.optional {
            match one_file(job, cache, &repo, file, meter).await {
                Ok(()) | Err(HubError::Missing { .. } | HubError::Denied(_)) => {}
                Err(error) => return Err(error),
            }
        }
        for file in &job.required {
            one_file(job, cache, &repo, file, meter).await?;
        }
        if let Some(folder) = job.snapshot(cache) {
            return Ok(folder);
        }
    }
    Err(failed(job, "its files keep changing"))
}

async fn one_file(
    job: &Job,
    cache: &Cache,
    repo: &ApiRepo,
    file: &str,
    meter: &Meter,
) -> Result<(), HubError> {
    while cache.model(job.model.clone()).get(file).is_none() {
        meter.update(|_| {});
        match repo.download_with_progress(file, meter.clone()).await {
            Ok(_) => break,
            // Another process is downloading this file. The client has waited a few seconds for it.
            Err(ApiError::LockAcquisition(_)) => {}
            Err(ApiError::RequestError(error)) => {
                return Err(match error.status() {
                    Some(StatusCode::NOT_FOUND) => job.missing(file),
                    Some(StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) => {
                        HubError::Denied(job.model.clone())
                    }
                    _ => failed(job, root_cause(&error.without_url())),
                });
            }
            Err(error) => return Err(failed(job, error)),
        }
    }
    Ok(())
}

fn root_cause(error: &(dyn Error + 'static)) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

fn failed(job: &Job, cause: impl ToString) -> HubError {
    HubError::Download { model: job.model.clone(), cause: cause.to_string() }
}

/// Counts the bytes of all of a job's files as one download.
#[derive(Clone)]
struct Meter {
    sink: ProgressSink,
    state: Arc<Mutex<Reading>>,
}

struct Reading {
    progress: Progress,
    heard: Instant,
    reported: Option<Instant>,
}

impl Meter {
    fn new(job: &Job) -> Self {
        let label = format!("Downloading {}", job.model);
        let progress = Progress { label, done: 0, total: 0, bytes: true, finished: false };
        let reading = Reading { progress, heard: Instant::now(), reported: None };
        Self { sink: job.progress.clone(), state: Arc::new(Mutex::new(reading)) }
    }

    fn update(&self, change: impl FnOnce(&mut Progress)) {
        let mut state = self.state.lock();
        change(&mut state.progress);
        state.heard = Instant::now();
        if state.progress.total > 0 && state.reported.is_none_or(|at| at.elapsed() >= REPORT_EVERY) {
            state.reported = Some(state.heard);
            (self.sink)(state.progress.clone());
        }
    }

    /// Also after a failure, so that no bar is left standing.
    fn finish(&self) {
        let state = self.state.lock();
        if state.reported.is_some() {
            (self.sink)(Progress { finished: true, ..state.progress.clone() });
        }
    }

    /// Returns once nothing has happened for this long.
    async fn silence(&self, limit: Duration) {
        loop {
            let quiet = self.state.lock().heard.elapsed();
            let Some(left) = limit.checked_sub(quiet) else { return };
            tokio::time::sleep(left).await;
        }
    }
}

impl hf_hub::api::tokio::Progress for Meter {
    async fn init(&mut self, size: usize, _file: &str) {
        Meter::update(self, |progress| progress.total += size as u64);
    }

    async fn update(&mut self, size: usize) {
        Meter::update(self, |progress| progress.done += size as u64);
    }

    async fn finish(&mut self) {}
}
