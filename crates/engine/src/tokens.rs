//! How many tokens a text has, without the model's tokenizer.

/// English has about four, and code and Chinese about three.
pub const BYTES_PER_TOKEN: usize = 3;

/// Tokens, on the high side.
pub fn estimate(text: &str) -> usize {
    text.len().div_ceil(BYTES_PER_TOKEN)
}
