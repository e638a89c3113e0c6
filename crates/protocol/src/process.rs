//! Commands that are running.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use utoipa::ToSchema;

use crate::StepPath;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
#[serde(rename_all = "snake_case")]
pub enum ProcessState {
    Running,
    /// It waits for a person to allow a host.
    Paused,
    Ended,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
pub struct ProcessInfo {
    pub id: String,
    pub conversation: String,
    /// The call that started it.
    pub run: String,
    pub step: StepPath,
    pub call: String,
    pub skill: Option<String>,
    pub command: String,
    /// It outlasts that call.
    pub background: bool,
    pub state: ProcessState,
    pub started_at: u64,
    /// Where a browser on the server's machine reaches the ports that it listens on, as `ADDRESS:PORT`.
    pub addresses: Vec<String>,
    /// The end of what it has printed.
    pub output: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
pub struct ProcessList {
    /// Oldest first.
    pub processes: Vec<ProcessInfo>,
}
