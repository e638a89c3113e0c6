//! Wraps an encoder, validates its vectors, and caches them by the hash of their text.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::io;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;

use super::Vector;
use super::file::VectorFile;
use crate::{Encoder, EncoderError};

pub(super) const MAX_DIMENSIONS: usize = 16_384;
const RECENT_MESSAGES: usize = 16;

/// Unrelated sentences, used to measure the cosine that this encoder gives to unrelated texts.
const UNRELATED: [&str; 6] = [
    "The bridge was painted green last spring.",
    "How do I reverse a linked list?",
    "Quarterly tax returns",
    "Simmer the lentils until they are soft.",
    "Who scored in the second half?",
    "A lullaby for cello and piano",
];

#[derive(Debug, thiserror::Error)]
pub enum VectorError {
    #[error("{0}")]
    Encoder(EncoderError),
    #[error("the encoder gave {0}. Check that `routing.encoder` names an embedding model.")]
    Malformed(&'static str),
    #[error(
        "the encoder gave {given} dimensions where it gave {known} before. \
         If the model changed under its name, delete the home's cache/vectors folder and start again."
    )]
    Changed { given: usize, known: usize },
}

/// A message's embeddings.
#[derive(Debug, Clone)]
pub struct Meaning {
    pub whole: Vector,
    /// Each two word pieces in a row, read in context. Only `whole`, if the encoder gives no more.
    pub spans: Vec<Vector>,
    /// The cosine of unrelated texts: near 0 for some encoders, and 0.7 or more for others.
    pub baseline: f32,
}

pub struct CachedEncoder {
    encoder: Arc<dyn Encoder>,
    file: Mutex<Option<VectorFile>>,
    /// A message is often ranked again at once: for a preview and then its run, or for a longer list.
    recent: Mutex<VecDeque<(String, Meaning)>>,
    /// 0 until it is known.
    dimensions: usize,
    baseline: f32,
}

impl CachedEncoder {
    /// A cache folder that cannot be used is reported in the log and done without.
    pub fn new(encoder: Arc<dyn Encoder>, folder: Option<&Path>) -> Result<Self, VectorError> {
        let file =
            folder.and_then(|folder| VectorFile::open(folder, encoder.identity()).inspect_err(warn).ok());
        let mut cached =
            Self { encoder, file: Mutex::new(file), recent: Mutex::default(), dimensions: 0, baseline: 0.0 };
        let probes = cached.documents(&UNRELATED)?;
        let pairs = (1..probes.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
        let cosines: Vec<f32> = pairs.map(|(a, b)| probes[a].cosine(&probes[b])).collect();
        cached.baseline = (cosines.iter().sum::<f32>() / cosines.len() as f32).clamp(0.0, 0.9);
        cached.dimensions = probes[0].dimensions();
        Ok(cached)
    }

    /// One vector for each text. Only texts that the cache lacks reach the encoder, each once.
    pub fn documents(&self, texts: &[&str]) -> Result<Vec<Vector>, VectorError> {
        let distinct: Vec<&str> = texts.iter().copied().collect::<BTreeSet<_>>().into_iter().collect();
        let stored = distinct.iter().zip(self.with_file(|file| file.get(&distinct)));
        let mut known: HashMap<&str, Vector> =
            stored.filter_map(|(text, vector)| Some((*text, vector?))).collect();
        let missing: Vec<&str> = distinct.into_iter().filter(|text| !known.contains_key(text)).collect();
        if !missing.is_empty() {
            let answers = self.encoder.documents(&missing).map_err(VectorError::Encoder)?;
            if answers.len() != missing.len() || answers.iter().any(|answer| answer.len() != answers[0].len())
            {
                return Err(VectorError::Malformed("too many, too few or uneven vectors"));
            }
            let vectors = answers.iter().map(|answer| self.checked(answer)).collect::<Result<Vec<_>, _>>()?;
            self.with_file(|file| file.put(&missing, &vectors));
            known.extend(missing.into_iter().zip(vectors));
        }
        Ok(texts.iter().map(|text| known[text].clone()).collect())
    }

    /// Messages are never written to the cache.
    pub fn message(&self, text: &str) -> Result<Meaning, VectorError> {
        if let Some((_, meaning)) = self.recent.lock().iter().find(|(known, _)| known == text) {
            return Ok(meaning.clone());
        }
        let meaning = self.encode(text)?;
        let mut recent = self.recent.lock();
        recent.truncate(RECENT_MESSAGES - 1);
        recent.push_front((text.to_owned(), meaning.clone()));
        Ok(meaning)
    }

    /// Whether the encoder answers now.
    pub(crate) fn check(&self) -> Result<(), VectorError> {
        self.encode(UNRELATED[0]).map(drop)
    }

    fn encode(&self, text: &str) -> Result<Meaning, VectorError> {
        let vectors = self.encoder.message(text).map_err(VectorError::Encoder)?;
        let whole = self.checked(&vectors.whole)?;
        let pair = |two: &[Vec<f32>]| {
            self.checked(&two[0].iter().zip(&two[1]).map(|(a, b)| a + b).collect::<Vec<_>>())
        };
        let mut spans = vectors.tokens.windows(2).map(pair).collect::<Result<Vec<_>, _>>()?;
        if spans.is_empty() {
            spans.push(whole.clone());
        }
        Ok(Meaning { whole, spans, baseline: self.baseline })
    }

    fn checked(&self, values: &[f32]) -> Result<Vector, VectorError> {
        if !(1..=MAX_DIMENSIONS).contains(&values.len()) || values.iter().any(|value| !value.is_finite()) {
            return Err(VectorError::Malformed("a vector that is empty, too long or not made of numbers"));
        }
        if self.dimensions != 0 && values.len() != self.dimensions {
            return Err(VectorError::Changed { given: values.len(), known: self.dimensions });
        }
        Ok(Vector::new(values))
    }

    fn with_file<T: Default>(&self, work: impl FnOnce(&mut VectorFile) -> io::Result<T>) -> T {
        let mut file = self.file.lock();
        file.as_mut().map_or(Ok(T::default()), work).unwrap_or_else(|error| {
            warn(&error);
            *file = None;
            T::default()
        })
    }
}

fn warn(error: &io::Error) {
    tracing::warn!(target: "routing", "cannot use the vector cache, so each start indexes anew: {error}");
}
