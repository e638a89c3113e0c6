//! Telling keys from ordinary settings, and hiding them in text.

mod recognise;
mod redactor;
pub mod skills;

pub use recognise::{SHORTEST_SECRET, hide_likely, in_header, in_setting, in_url, is_secret};
pub use redactor::{Redactor, Unsealed, holds_mark};

/// What is shown in the place of a key.
pub const MARK: &str = "[redacted key]";

/// 256 random bits in hexadecimal.
pub fn random_secret() -> String {
    hex::encode(rand::random::<[u8; 32]>())
}

/// The place at or before `at` where a text can be cut without splitting a key, since half of one would not be
/// recognised. A stretch of such characters that is longer than any key is cut at `at`.
pub fn cut_between_keys(text: &str, at: usize) -> usize {
    const LONGEST_KEY: usize = 256;
    let at = text.floor_char_boundary(at);
    let in_key = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_.+/=~!@#$%^*".contains(byte);
    let (before, after) = text.as_bytes().split_at(at);
    let back = before.iter().rev().take(LONGEST_KEY).take_while(|byte| in_key(byte)).count();
    if back < LONGEST_KEY.min(at) && after.first().is_some_and(in_key) { at - back } else { at }
}
