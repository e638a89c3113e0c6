//! A Llama-architecture chat model that runs on the CPU.

mod files;
mod generate;
mod llama;
mod sampling;
mod template;

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use rayon::ThreadPool;
use tokio::sync::{Mutex, OnceCell, mpsc};

use self::generate::Generator;
use crate::{
    files::Unreadable,
    hub::{Hub, HubError, ProgressSink},
    threads::low_priority_pool,
};

#[derive(Debug, thiserror::Error)]
pub enum ChatError {
    #[error(transparent)]
    Hub(#[from] HubError),
    #[error(transparent)]
    File(#[from] Unreadable),
    #[error(
        "{0}. Choose an instruct model of the Llama architecture, or serve this one with Ollama or llama.cpp."
    )]
    Unsupported(String),
    #[error("the model's chat template failed: {0}. Choose another model.")]
    Template(#[from] minijinja::Error),
    #[error("it takes {window} tokens, and the prompt leaves no room for a reply")]
    Overflow { window: usize },
    #[error("the model failed: {0}. Check that its weights belong to its config.json.")]
    Compute(String),
}

impl ChatError {
    fn compute(cause: impl ToString) -> Self {
        Self::Compute(cause.to_string())
    }
}

impl From<candle_core::Error> for ChatError {
    fn from(error: candle_core::Error) -> Self {
        Self::compute(error)
    }
}

#[derive(Debug, Clone)]
pub struct Turn {
    /// `user` or `assistant`.
    pub role: &'static str,
    pub content: String,
}

#[derive(Debug, Clone, Default)]
pub struct Prompt {
    pub system: String,
    pub turns: Vec<Turn>,
    /// At 0 the likeliest token is always taken.
    pub temperature: Option<f64>,
    pub max_tokens: Option<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Outcome {
    pub input_tokens: usize,
    pub output_tokens: usize,
    /// The answer was cut off: the model ran out of tokens, or kept repeating itself.
    pub truncated: bool,
}

/// Fetched and loaded on first use. It writes one answer at a time, in the order asked.
pub struct ChatModel {
    name: String,
    hub: Hub,
    progress: ProgressSink,
    window: Arc<AtomicUsize>,
    threads: OnceCell<ThreadPool>,
    generator: Arc<Mutex<Option<Generator>>>,
}

enum Update {
    Text(String),
    End(Result<Outcome, ChatError>),
}

impl ChatModel {
    /// `name` is a Hugging Face name or a folder.
    pub fn new(name: &str, window: usize, hub: Hub, progress: ProgressSink) -> Self {
        let window = Arc::new(window.into());
        Self {
            name: name.to_owned(),
            hub,
            progress,
            window,
            threads: OnceCell::new(),
            generator: Arc::default(),
        }
    }

    /// The window that was asked for, or the model's own once that is known to be smaller.
    pub fn window(&self) -> usize {
        self.window.load(Ordering::Relaxed)
    }

    /// Streams whole characters. Dropping the future stops the work.
    pub async fn chat(
        &self,
        prompt: Prompt,
        on_text: &mut (dyn FnMut(&str) + Send),
    ) -> Result<Outcome, ChatError> {
        let mut slot = self.generator.clone().lock_owned().await;
        let threads = self.threads.get_or_try_init(async || low_priority_pool("chat-model")).await;
        let threads = threads.map_err(ChatError::compute)?;
        let files = match *slot {
            Some(_) => None,
            None => Some(files::fetch(&self.hub, &self.name, &self.progress).await?),
        };
        let (updates, mut received) = mpsc::unbounded_channel();
        let window = self.window.clone();
        threads.spawn(move || {
            let mut answer = || {
                if let Some(files) = &files {
                    let generator = slot.insert(Generator::load(files, window.load(Ordering::Relaxed))?);
                    window.store(generator.window(), Ordering::Relaxed);
                }
                let generator = slot.as_mut().ok_or_else(|| ChatError::compute("it is not loaded"))?;
                generator
                    .answer(&prompt, &|| updates.is_closed(), &|text| drop(updates.send(Update::Text(text))))
            };
            drop(updates.send(Update::End(answer())));
        });
        loop {
            match received.recv().await {
                Some(Update::Text(text)) => on_text(&text),
                Some(Update::End(outcome)) => return outcome,
                None => return Err(ChatError::compute("it stopped unexpectedly")),
            }
        }
    }
}
