//! What every part of a run works with: its context, its result, and the ways in which it can stop short.

mod approvals;
mod context;
pub(crate) mod delivery;
mod fan_out;
mod resources;

use skillwire_protocol::{Cut, Usage};
use skillwire_store::StoreError;

pub(crate) use self::approvals::Question;
pub(crate) use self::context::{HISTORY_TURNS, RunContext, expose};
pub(crate) use self::fan_out::{Width, fan_out};
pub(crate) use self::resources::Resources;
use crate::record::Superseded;

/// The way out of a stage that failed.
pub(crate) const ERROR_PORT: &str = "error";

/// Why work stopped short of a result.
#[derive(Debug, Clone)]
pub(crate) enum Halt {
    /// It needs a person's answer.
    Waiting,
    Failed(String),
    Interrupted(String),
    Cancelled,
    Superseded,
}

impl Halt {
    pub fn failed(cause: impl ToString) -> Self {
        Self::Failed(cause.to_string())
    }
}

impl From<Superseded> for Halt {
    fn from(_: Superseded) -> Self {
        Self::Superseded
    }
}

impl From<StoreError> for Halt {
    fn from(error: StoreError) -> Self {
        Self::failed(error)
    }
}

/// What a step gives.
#[derive(Debug, Default)]
pub(crate) struct Output {
    pub text: String,
    /// The way out, when it is not the usual one.
    pub port: Option<String>,
    pub usage: Usage,
    /// The limit at which the reply stopped short.
    pub cut: Option<Cut>,
}

impl From<String> for Output {
    fn from(text: String) -> Self {
        Self { text, ..Self::default() }
    }
}
