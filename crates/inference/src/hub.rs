//! Finds a model's files: in a folder, in the Hugging Face cache, or by downloading them into that cache.

mod cache;
mod download;

use std::{
    env,
    path::{Component, Path, PathBuf},
    sync::Arc,
    thread,
    time::Duration,
};

use skillwire_common::paths::expand_tilde;
use skillwire_protocol::Progress;
use tokio::sync::oneshot;

use self::cache::Cached;

pub type ProgressSink = Arc<dyn Fn(Progress) + Send + Sync>;

#[derive(Debug, thiserror::Error)]
pub enum HubError {
    #[error("`{0}` is neither a folder nor a Hugging Face name such as `owner/model`. Check the spelling.")]
    Name(String),
    #[error("the model `{model}` has no file {file}. Check the name, and that its weights are safetensors.")]
    Missing { model: String, file: String },
    #[error(
        "the model `{0}` is not downloaded, and `offline` or HF_HUB_OFFLINE forbids downloads. \
         Allow them once, or name a folder that holds the model."
    )]
    Offline(String),
    #[error(
        "the model `{0}` does not exist or needs a login. Check the name; for a gated model, \
         run `hf download {0}` once."
    )]
    Denied(String),
    #[error(
        "could not download `{model}`: {cause}. Check the network and the disk, then try again; \
         HF_ENDPOINT names a mirror."
    )]
    Download { model: String, cause: String },
    #[error("there is no home folder for the model cache. Set HF_HOME.")]
    NoCache,
}

/// Where models come from and are kept. Downloads are anonymous: no token is ever sent.
#[derive(Debug, Clone)]
pub struct Hub {
    pub cache: Option<PathBuf>,
    pub endpoint: String,
    /// Never touch the network.
    pub offline: bool,
    /// How long a download may go without receiving a byte.
    pub stall: Duration,
}

impl Hub {
    /// Reads the variables that Hugging Face's own tools read.
    pub fn from_env(offline: bool) -> Self {
        let var = |name: &str| env::var(name).ok().filter(|value| !value.is_empty());
        let path = |name: &str| var(name).map(|value| expand_tilde(value.as_ref()));
        let caches = || path("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
        let home = || path("HF_HOME").or_else(|| Some(caches()?.join("huggingface")));
        let is_on = |value: String| matches!(value.to_lowercase().as_str(), "1" | "on" | "yes" | "true");
        let stall = var("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|seconds| seconds.parse::<u32>().ok());
        Self {
            cache: path("HF_HUB_CACHE").or_else(|| Some(home()?.join("hub"))),
            endpoint: var("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".to_owned()),
            offline: offline || var("HF_HUB_OFFLINE").is_some_and(is_on),
            stall: Duration::from_secs(stall.unwrap_or(30).into()),
        }
    }

    /// Gives the folder that holds every `required` file of a model, which is a name or a folder.
    ///
    /// `optional` files come along with a download but never cause one, so a cached model needs no network.
    /// Dropping the future stops the download, and the next one resumes it. It needs no particular runtime.
    pub async fn fetch(
        &self,
        model: &str,
        required: &[&str],
        optional: &[&str],
        progress: &ProgressSink,
    ) -> Result<PathBuf, HubError> {
        let owned = |files: &[&str]| files.iter().map(|&file| file.to_owned()).collect();
        let job = Job {
            hub: self.clone(),
            model: model.to_owned(),
            required: owned(required),
            optional: owned(optional),
            progress: progress.clone(),
        };
        let failed = |cause: String| HubError::Download { model: model.to_owned(), cause };
        let (mut sender, receiver) = oneshot::channel();
        // The job blocks on files, so it gets a thread of its own.
        let work = move || {
            let result = job.run(sender.closed());
            drop(sender.send(result));
        };
        thread::Builder::new()
            .name("download".into())
            .spawn(work)
            .map_err(|error| failed(error.to_string()))?;
        receiver.await.map_err(|_| failed("its thread stopped".into()))?
    }
}

struct Job {
    hub: Hub,
    model: String,
    required: Vec<String>,
    optional: Vec<String>,
    progress: ProgressSink,
}

impl Job {
    fn run(&self, cancelled: impl Future<Output = ()>) -> Result<PathBuf, HubError> {
        // Shard names come from a downloaded index.
        if let Some(file) = self.required.iter().find(|file| !stays_inside(file)) {
            return Err(self.missing(file));
        }
        let folder = expand_tilde(self.model.as_ref());
        if folder.is_dir() {
            return match self.required.iter().find(|file| !folder.join(file).is_file()) {
                Some(file) => Err(self.missing(file)),
                None => Ok(folder),
            };
        }
        if !is_hub_name(&self.model) {
            return Err(HubError::Name(self.model.clone()));
        }
        let cached = Cached::new(self.hub.cache.as_ref().ok_or(HubError::NoCache)?, &self.model);
        match cached.snapshot(&self.required) {
            Some(folder) => Ok(folder),
            None if self.hub.offline => Err(HubError::Offline(self.model.clone())),
            None => download::run(self, &cached, cancelled),
        }
    }

    fn missing(&self, file: &str) -> HubError {
        HubError::Missing { model: self.model.clone(), file: file.to_owned() }
    }
}

fn stays_inside(file: &str) -> bool {
    Path::new(file).components().all(|part| matches!(part, Component::Normal(_)))
}

fn is_hub_name(name: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|first: char| first.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    name.splitn(2, '/').all(is_part)
}
