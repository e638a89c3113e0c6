//! Why an exchange failed, before it is known whose it was.

use std::{error::Error, time::Duration};

use skillwire_protocol::Usage;

use super::Refusal;
use crate::{ModelError, provider::Provider};

const LONGEST_QUOTE: usize = 500;

#[derive(Debug)]
pub(crate) enum Fault {
    Unreachable(String),
    Refused(Box<Refusal>),
    NotAnApi(String),
    NoModels,
    NoVision,
    /// The setting that ran out, and its value.
    Timeout(&'static str, Duration),
    Cut(String),
    Malformed(String),
    TooLong(String),
    Declined(String, Usage),
}

impl Fault {
    pub fn too_many_bytes(limit: usize) -> Self {
        Self::TooLong(format!("{} MiB", limit >> 20))
    }

    pub fn explain(self, server: &Provider, model: &str) -> ModelError {
        let provider = server.name.clone();
        let url = server.shown_url();
        let model = model.to_owned();
        match self {
            Self::Unreachable(cause) => ModelError::Unreachable { provider, url, cause },
            Self::Refused(refusal) => refusal.explain(server, model),
            Self::NotAnApi(cause) => ModelError::WrongAddress { provider, url, cause: quote(server, &cause) },
            Self::NoModels => {
                let problem =
                    "it lists no chat model. Load one (with Ollama: `ollama pull NAME`), or set `model`.";
                ModelError::Config { provider, problem: problem.into() }
            }
            Self::NoVision => {
                ModelError::FilesUnsupported { model, message: "the server lists it without vision".into() }
            }
            Self::Timeout(limit, waited) => ModelError::Timeout { model, limit, waited },
            Self::Cut(cause) => ModelError::Cut { model, cause },
            Self::Malformed(cause) => ModelError::Malformed { model, cause: quote(server, &cause) },
            Self::TooLong(limit) => ModelError::TooLong { model, limit },
            Self::Declined(reason, usage) => {
                ModelError::Declined { model, reason: quote(server, &reason), usage }
            }
        }
    }
}

impl From<reqwest::Error> for Fault {
    fn from(error: reqwest::Error) -> Self {
        let connected = !(error.is_connect() || error.is_builder());
        let timed_out = error.is_timeout();
        let cause = root_cause(&error.without_url());
        match (connected, timed_out) {
            (true, _) => Self::Cut(cause),
            (false, true) => Self::Unreachable("the connection timed out".into()),
            (false, false) => Self::Unreachable(cause),
        }
    }
}

impl From<serde_json::Error> for Fault {
    fn from(error: serde_json::Error) -> Self {
        Self::Malformed(error.to_string())
    }
}

impl From<Refusal> for Fault {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(Box::new(refusal))
    }
}

fn root_cause(error: &(dyn Error + 'static)) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

/// A server's words, fit for a message: one short line, without the key.
pub(super) fn quote(provider: &Provider, text: &str) -> String {
    let text = match provider.secret() {
        Some(key) => text.replace(key, "[key]"),
        None => text.to_owned(),
    };
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    let line: String = words.collect::<Vec<_>>().join(" ").chars().take(LONGEST_QUOTE).collect();
    line.trim_end_matches('.').to_owned()
}
