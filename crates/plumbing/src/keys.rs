//! Which keys are worth hiding.

const SHORTEST_SECRET: usize = 8;
/// The longer stand-ins for a key that local servers' manuals suggest.
const PLACEHOLDERS: &[&str] = &[
    "anything",
    "dummy-key",
    "lm-studio",
    "no-key-required",
    "not-needed",
    "placeholder",
    "sk-dummy",
    "sk-no-key-required",
];

/// False for a placeholder such as `ollama` or `x`, whose redaction would garble ordinary text.
pub fn is_secret(key: &str) -> bool {
    key.len() >= SHORTEST_SECRET && !PLACEHOLDERS.contains(&key)
}
