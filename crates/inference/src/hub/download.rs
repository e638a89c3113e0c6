//! Downloads a model's files into the cache. Downloads resume, are verified, and time out when they stall.
//!
//! The `hf-hub` crate is not used because it reads a file's identity from a ranged GET, which mirrors answer
//! without one. Hugging Face's own client asks with HEAD, as this does.

use std::{
    error::Error,
    fs::{self, File, TryLockError},
    io::{self, BufRead, BufReader, Write},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use reqwest::{Client, StatusCode, header::RANGE, redirect::Policy};
use sha2::{Digest, Sha256};
use skillwire_protocol::Progress;

use super::{HubError, Job, cache::Cached};

const REPORT_EVERY: Duration = Duration::from_millis(100);
/// Smaller downloads show no progress bar.
const SMALLEST_REPORTED: u64 = 64 << 10;
const LOCK_POLL: Duration = Duration::from_millis(200);
const MAX_REDIRECTS: usize = 10;

type Failure = Box<dyn Error>;

/// Blocks until the files are there, or `cancelled` is ready.
pub(super) fn run(
    job: &Job,
    cached: &Cached,
    cancelled: impl Future<Output = ()>,
) -> Result<PathBuf, HubError> {
    let mut download = Download::new(job, cached).map_err(|error| failed(job, &*error))?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|error| failed(job, &error))?;
    let result = runtime.block_on(async {
        tokio::select! {
            result = download.all() => result,
            () = cancelled => Err("it was cancelled".into()),
        }
    });
    // A name lookup that hangs must not hold up the answer.
    runtime.shutdown_background();
    // Also after a failure, so that no bar is left standing.
    if download.reported.is_some() {
        (job.progress)(Progress { finished: true, ..download.progress });
    }
    result.map_err(|error| error.downcast().map_or_else(|error| failed(job, &*error), |error| *error))
}

struct Download<'a> {
    job: &'a Job,
    cached: &'a Cached,
    /// Stays on the hub, whose redirect to a file server carries the file's identity.
    hub: Client,
    content: Client,
    progress: Progress,
    reported: Option<Instant>,
}

/// A file as the hub describes it.
struct Listed<'a> {
    name: &'a str,
    url: String,
    commit: String,
    /// For large files, the SHA-256 of the content.
    etag: String,
    size: u64,
}

impl<'a> Download<'a> {
    fn new(job: &'a Job, cached: &'a Cached) -> Result<Self, Failure> {
        let client = |policy| {
            skillwire_common::http::client()
                .redirect(policy)
                .no_gzip()
                .connect_timeout(job.hub.stall)
                .read_timeout(job.hub.stall)
                .build()
        };
        let same_origin = Policy::custom(|attempt| match attempt.previous() {
            all @ [first, ..] if all.len() < MAX_REDIRECTS && first.origin() == attempt.url().origin() => {
                attempt.follow()
            }
            _ => attempt.stop(),
        });
        let hub = client(same_origin)?;
        let content = client(Policy::limited(MAX_REDIRECTS))?;
        let label = format!("Downloading {}", job.model);
        let progress = Progress { label, done: 0, total: 0, bytes: true, finished: false };
        Ok(Self { job, cached, hub, content, progress, reported: None })
    }

    async fn all(&mut self) -> Result<PathBuf, Failure> {
        let job = self.job;
        let mut required = Vec::new();
        for name in &job.required {
            required.push(self.look_up(name).await??);
        }
        // Optional files go first, so that having the required ones means having tried them all.
        let mut files = Vec::new();
        for name in &job.optional {
            files.extend(self.look_up(name).await?.ok());
        }
        files.append(&mut required);

        let lacking: Vec<_> = files.iter().filter(|file| !self.cached.blob(&file.etag).is_file()).collect();
        self.progress.total = lacking.iter().map(|file| file.size).fold(0, u64::saturating_add);
        for file in lacking {
            self.fetch(file).await?;
        }
        for file in &files {
            self.cached.publish(&file.commit, file.name, &file.etag)?;
        }
        Ok(self.cached.snapshot(&job.required).ok_or("the model changed during the download")?)
    }

    /// The inner error means that the hub answered, and does not serve this file.
    async fn look_up(&self, name: &'a str) -> Result<Result<Listed<'a>, HubError>, Failure> {
        let Job { hub, model, .. } = self.job;
        let url = format!("{}/{model}/resolve/main/{name}", hub.endpoint.trim_end_matches('/'));
        let response = self.hub.head(&url).send().await?;
        let response = match response.status() {
            StatusCode::NOT_FOUND => return Ok(Err(self.job.missing(name))),
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
                return Ok(Err(HubError::Denied(model.clone())));
            }
            _ => response.error_for_status()?,
        };
        // These become file names, so only plain words are taken.
        let header = |names: &[&str]| {
            let value = names.iter().find_map(|name| response.headers().get(*name)?.to_str().ok());
            let value = value.map(|value| value.trim_start_matches("W/").trim_matches('"').to_owned());
            let is_plain = |value: &String| {
                !value.is_empty() && value.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
            };
            value
                .filter(is_plain)
                .ok_or_else(|| format!("the server does not answer as a model hub (no {})", names[0]))
        };
        let commit = header(&["x-repo-commit"])?;
        let etag = header(&["x-linked-etag", "etag"])?;
        let size = header(&["x-linked-size", "content-length"])?.parse()?;
        Ok(Ok(Listed { name, url, commit, etag, size }))
    }

    async fn fetch(&mut self, file: &Listed<'_>) -> Result<(), Failure> {
        let lock = self.cached.lock_file(&file.etag)?;
        while let Err(TryLockError::WouldBlock) = lock.try_lock() {
            self.advance(0);
            tokio::time::sleep(LOCK_POLL).await;
        }
        let blob = self.cached.blob(&file.etag);
        if blob.is_file() {
            self.advance(file.size);
            return Ok(());
        }
        let path = self.cached.partial(&file.etag)?;
        let mut partial = File::options().create(true).append(true).open(&path)?;
        let mut have = Some(partial.metadata()?.len()).filter(|have| *have < file.size).unwrap_or(0);
        let mut request = self.content.get(&file.url);
        if have > 0 {
            request = request.header(RANGE, format!("bytes={have}-"));
        }
        let mut response = request.send().await?.error_for_status()?;
        if response.status() != StatusCode::PARTIAL_CONTENT {
            have = 0;
            File::create(&path)?;
        }
        self.advance(have);
        while let Some(chunk) = response.chunk().await?.filter(|_| have <= file.size) {
            partial.write_all(&chunk)?;
            have += chunk.len() as u64;
            self.advance(chunk.len() as u64);
        }
        partial.sync_all()?;
        if have != file.size || (file.etag.len() == 64 && sha256(&path)? != file.etag) {
            fs::remove_file(path)?;
            return Err(format!("{} arrived damaged", file.name).into());
        }
        Ok(fs::rename(path, blob)?)
    }

    fn advance(&mut self, bytes: u64) {
        self.progress.done += bytes;
        let is_due = self.reported.is_none_or(|at| at.elapsed() >= REPORT_EVERY);
        if is_due && self.progress.total >= SMALLEST_REPORTED {
            self.reported = Some(Instant::now());
            (self.job.progress)(self.progress.clone());
        }
    }
}

fn sha256(path: &Path) -> io::Result<String> {
    let mut reader = BufReader::with_capacity(1 << 20, File::open(path)?);
    let mut hash = Sha256::new();
    while let block @ [_, ..] = reader.fill_buf()? {
        hash.update(block);
        let read = block.len();
        reader.consume(read);
    }
    Ok(hex::encode(hash.finalize()))
}

fn failed(job: &Job, error: &(dyn Error + 'static)) -> HubError {
    let cause = match (error.downcast_ref::<reqwest::Error>(), error.source()) {
        (Some(error), _) if error.is_timeout() => format!("nothing arrived for {:?}", job.hub.stall),
        (Some(error), _) if let Some(status) = error.status() => format!("the server answered {status}"),
        (_, Some(source)) => return failed(job, source),
        (_, None) => error.to_string(),
    };
    HubError::Download { model: job.model.clone(), cause }
}
