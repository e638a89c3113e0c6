//! The `routing:` section of the configuration.

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RoutingConfig {
    /// The sentence encoder: a Hugging Face model, a folder, or `PROVIDER:MODEL` for an embeddings endpoint.
    /// `off` ranks by words alone.
    pub encoder: String,
    /// The most skills that the model is shown at once.
    pub shortlist_count: usize,
    /// The most bytes that their names and descriptions take in the prompt.
    pub shortlist_bytes: usize,
}

impl Default for RoutingConfig {
    fn default() -> Self {
        Self {
            encoder: "sentence-transformers/all-MiniLM-L6-v2".into(),
            shortlist_count: 20,
            shortlist_bytes: 6000,
        }
    }
}

impl RoutingConfig {
    /// `None` when the encoder is off.
    pub fn encoder_name(&self) -> Option<&str> {
        let name = self.encoder.trim();
        (!matches!(name.to_lowercase().as_str(), "" | "off" | "none" | "false" | "no" | "null"))
            .then_some(name)
    }
}
