//! A sentence encoder of the BERT family that runs on the CPU.

mod bert;

use std::{
    fs, io,
    path::{Path, PathBuf},
    time::UNIX_EPOCH,
};

use rayon::{ThreadPool, ThreadPoolBuilder, prelude::*};
use serde_json::Value;
use tokenizers::{Tokenizer, TruncationParams};

use self::bert::{Bert, Config};
use crate::{
    files::{Unreadable, json, unreadable},
    hub::{Hub, HubError, ProgressSink},
    threads::low_priority_pool,
};

const CONFIG: &str = "config.json";
const POOLING: &str = "1_Pooling/config.json";
const TOKENIZER: &str = "tokenizer.json";
const WEIGHTS: &str = "model.safetensors";

/// Sentence encoders are trained on texts of about this length, and the cost grows faster than the length.
const MOST_TOKENS: usize = 128;
/// Enough to make the matrix products efficient, and little enough to stay in the processor's cache.
const TOKENS_AT_ONCE: usize = 160;

#[derive(Debug, thiserror::Error)]
pub enum EncoderError {
    #[error(transparent)]
    Hub(#[from] HubError),
    #[error(transparent)]
    File(#[from] Unreadable),
    #[error(
        "{0}. Choose a BERT, DistilBERT, MPNet, RoBERTa or XLM-RoBERTa model, or serve this one \
         behind an embeddings endpoint."
    )]
    Unsupported(String),
    #[error("the encoder failed: {0}. Check that its weights and tokenizer belong to its config.json.")]
    Compute(String),
}

fn compute(cause: impl ToString) -> EncoderError {
    EncoderError::Compute(cause.to_string())
}

/// How the tokens' vectors become the text's.
#[derive(Clone, Copy, PartialEq)]
enum Pooling {
    Mean,
    First,
    Last,
    Max,
}

impl Pooling {
    /// From sentence-transformers' settings, in their older or newer form. Its default is the mean.
    fn of(settings: &Value) -> Self {
        [
            ("cls", "cls_token", Self::First),
            ("lasttoken", "lasttoken", Self::Last),
            ("max", "max_tokens", Self::Max),
        ]
        .into_iter()
        .find(|(mode, flag, _)| {
            settings["pooling_mode"] == *mode || settings[format!("pooling_mode_{flag}")] == true
        })
        .map_or(Self::Mean, |(_, _, pooling)| pooling)
    }

    fn pool(self, tokens: &[Vec<f32>]) -> Vec<f32> {
        let combine = |join: fn(f32, f32) -> f32| {
            tokens
                .iter()
                .cloned()
                .reduce(|all, token| all.into_iter().zip(token).map(|(a, b)| join(a, b)).collect())
        };
        let mean = |sum: Vec<f32>| sum.into_iter().map(|value| value / tokens.len() as f32).collect();
        match self {
            Self::Mean => combine(|a, b| a + b).map(mean),
            Self::Max => combine(f32::max),
            Self::First => tokens.first().cloned(),
            Self::Last => tokens.last().cloned(),
        }
        .unwrap_or_default()
    }
}

/// A model whose files are on disk.
pub struct EncoderFiles(PathBuf);

impl EncoderFiles {
    /// The configuration comes first, so that a model that cannot run is refused before its weights are downloaded.
    pub async fn fetch(hub: &Hub, model: &str, progress: &ProgressSink) -> Result<Self, EncoderError> {
        let folder = hub.fetch(model, &[CONFIG], &[POOLING], progress).await?;
        let path = folder.join(CONFIG);
        Config::read(&json(&path, tokio::fs::read(&path).await)?)?;
        Ok(Self(hub.fetch(model, &[CONFIG, TOKENIZER, WEIGHTS], &[POOLING], progress).await?))
    }

    /// Blocks while it reads the weights.
    pub fn load(&self) -> Result<SentenceEncoder, EncoderError> {
        let read = |file: &str| {
            let path = self.0.join(file);
            json(&path, fs::read(&path))
        };
        let config = Config::read(&read(CONFIG)?)?;
        let pooling = read(POOLING)?;
        let path = self.0.join(TOKENIZER);
        let mut tokenizer = Tokenizer::from_file(&path).map_err(|error| unreadable(&path, error))?;
        let truncation = TruncationParams {
            max_length: MOST_TOKENS.min(config.most_tokens()),
            ..TruncationParams::default()
        };
        tokenizer.with_padding(None).with_truncation(Some(truncation)).map_err(compute)?;
        let path = self.0.join(WEIGHTS);
        let tensors = candle_core::safetensors::load(&path, &candle_core::Device::Cpu)
            .map_err(|error| unreadable(&path, error))?;
        Ok(SentenceEncoder {
            identity: format!("{} {pooling}", version(&path).map_err(|error| unreadable(&path, error))?),
            bert: Bert::load(config, tensors).map_err(compute)?,
            tokenizer,
            pooling: Pooling::of(&pooling),
            background: low_priority_pool("indexer").map_err(compute)?,
            foreground: ThreadPoolBuilder::new()
                .thread_name(|index| format!("encoder-{index}"))
                .build()
                .map_err(compute)?,
        })
    }
}

/// Changes when the file is replaced, without reading hundreds of megabytes to find out.
fn version(path: &Path) -> io::Result<String> {
    let metadata = fs::metadata(path)?;
    let modified = metadata.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default();
    Ok(format!("{} {} {}", fs::canonicalize(path)?.display(), metadata.len(), modified.as_secs()))
}

pub struct SentenceEncoder {
    identity: String,
    bert: Bert,
    tokenizer: Tokenizer,
    pooling: Pooling,
    background: ThreadPool,
    /// Messages have their own threads, so that a waiting user does not queue behind indexing.
    foreground: ThreadPool,
}

impl SentenceEncoder {
    /// Differs for other weights or pooling.
    pub fn identity(&self) -> &str {
        &self.identity
    }

    /// One vector for each text, computed at low priority.
    pub fn documents(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, EncoderError> {
        self.background.install(|| {
            let mut sequences = texts
                .iter()
                .map(|text| self.tokens(text))
                .enumerate()
                .map(|(at, ids)| Ok((at, ids?)))
                .collect::<Result<Vec<_>, EncoderError>>()?;
            sequences.sort_by_key(|(_, ids)| ids.len());
            // Texts of one length go through together, with no padding to compute or mask.
            let batches: Vec<_> = (sequences.chunk_by(|a, b| a.1.len() == b.1.len()))
                .flat_map(|same| same.chunks((TOKENS_AT_ONCE / same[0].1.len()).max(1)))
                .collect();
            let pooled = batches.par_iter().map(|batch| {
                let states =
                    self.bert.forward(batch.iter().map(|(_, ids)| ids.clone()).collect()).map_err(compute)?;
                Ok(batch
                    .iter()
                    .zip(states)
                    .map(|((at, _), tokens)| (*at, self.pooling.pool(&tokens)))
                    .collect())
            });
            let mut vectors = pooled.collect::<Result<Vec<Vec<_>>, EncoderError>>()?.concat();
            vectors.sort_by_key(|(at, _)| *at);
            Ok(vectors.into_iter().map(|(_, vector)| vector).collect())
        })
    }

    /// The text's vector and, if that is their mean, those of its word pieces.
    pub fn message(&self, text: &str) -> Result<(Vec<f32>, Vec<Vec<f32>>), EncoderError> {
        let ids = self.tokens(text)?;
        let tokens = self.foreground.install(|| self.bert.forward(vec![ids])).map_err(compute)?.concat();
        // The first and the last only mark the text's ends.
        let pieces = tokens.get(1..tokens.len().saturating_sub(1)).filter(|_| self.pooling == Pooling::Mean);
        Ok((self.pooling.pool(&tokens), pieces.unwrap_or_default().to_vec()))
    }

    fn tokens(&self, text: &str) -> Result<Vec<u32>, EncoderError> {
        let ids = self.tokenizer.encode_fast(text, true).map_err(compute)?.get_ids().to_vec();
        if ids.is_empty() { Err(compute("the tokenizer gave no tokens")) } else { Ok(ids) }
    }
}
