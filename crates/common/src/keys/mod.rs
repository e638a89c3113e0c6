//! Telling keys from ordinary settings, and hiding them in text.

mod recognise;
mod redactor;

pub use recognise::{hide_likely, in_header, in_setting, in_url, is_secret};
pub use redactor::{Redactor, Unsealed, holds_mark};

/// What is shown in the place of a key.
pub const MARK: &str = "[redacted key]";

/// 256 random bits in hexadecimal.
pub fn random_secret() -> String {
    hex::encode(rand::random::<[u8; 32]>())
}
