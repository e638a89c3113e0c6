//! What the router needs of a sentence encoder.

use std::sync::Arc;

pub type EncoderError = Box<dyn std::error::Error + Send + Sync>;

/// Gets an encoder ready, which may mean a download. It is called in the background, and only when needed.
pub trait EncoderSource: Send + Sync {
    fn load(&self) -> Result<Arc<dyn Encoder>, EncoderError>;
}

/// Turns text into vectors. The calls block.
pub trait Encoder: Send + Sync {
    /// Names the model and its version. Vectors are cached under it.
    fn identity(&self) -> &str;

    /// One vector for each text, in order.
    fn documents(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, EncoderError>;

    fn message(&self, text: &str) -> Result<MessageVectors, EncoderError>;
}

#[derive(Debug, Clone, Default)]
pub struct MessageVectors {
    pub whole: Vec<f32>,
    /// One for each word piece, from an encoder whose `whole` is their mean. Otherwise none.
    pub tokens: Vec<Vec<f32>>,
}
