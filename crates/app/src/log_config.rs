//! The `log` part of the configuration.

use std::num::NonZeroU32;

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LogConfig {
    pub format: LogFormat,
    /// The size at which `server.log` becomes `server.log.1`, in MiB.
    pub file_mb: NonZeroU32,
    /// How many older files are kept.
    pub old_files: u16,
}

impl Default for LogConfig {
    fn default() -> Self {
        Self { format: LogFormat::Text, file_mb: const { NonZeroU32::new(10).unwrap() }, old_files: 4 }
    }
}

/// Either way a message stays on its line, whatever it holds.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LogFormat {
    /// `TIME LEVEL [target] message`.
    Text,
    /// An object with `timestamp`, `level`, `target` and `message`.
    Json,
}
