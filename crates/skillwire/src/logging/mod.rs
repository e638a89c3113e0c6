//! `logs/server.log`, and warnings on the terminal.

mod file;

use std::num::NonZeroU32;
use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tracing::{Event, Subscriber};
use tracing_subscriber::filter::{EnvFilter, LevelFilter};
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::time::{FormatTime, SystemTime};
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry::LookupSpan;

/// The libraries' own chatter is left out unless `RUST_LOG` asks for it.
const DEFAULT_FILTER: &str = "info,sqlx=warn,rmcp=off,hf_hub=warn,html5ever=off";
const LONGEST_MESSAGE: usize = 16 << 10;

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

pub fn start(home: &Path, config: &LogConfig) {
    let file = std::sync::Arc::new(file::LogFile::new(home.join("logs/server.log"), config));
    let asked = EnvFilter::try_from_default_env().ok();
    let on_terminal = if asked.is_some() { LevelFilter::TRACE } else { LevelFilter::WARN };
    tracing_subscriber::registry()
        .with(asked.unwrap_or_else(|| EnvFilter::new(DEFAULT_FILTER)))
        .with(layer(config.format).with_writer(file))
        .with(layer(config.format).with_writer(std::io::stderr).with_filter(on_terminal))
        .init();
}

fn layer<S: Subscriber + for<'a> LookupSpan<'a>>(
    format: LogFormat,
) -> tracing_subscriber::fmt::Layer<S, tracing_subscriber::fmt::format::DefaultFields, LogFormat> {
    // The library reports a failed write with `eprintln`, which panics if that fails too.
    tracing_subscriber::fmt::layer().with_ansi(false).log_internal_errors(false).event_format(format)
}

impl<S: Subscriber + for<'a> LookupSpan<'a>, N: for<'a> FormatFields<'a> + 'static> FormatEvent<S, N>
    for LogFormat
{
    fn format_event(
        &self,
        context: &FmtContext<'_, S, N>,
        mut writer: Writer<'_>,
        event: &Event<'_>,
    ) -> std::fmt::Result {
        let (mut time, mut message) = (String::new(), String::new());
        SystemTime.format_time(&mut Writer::new(&mut time))?;
        context.format_fields(Writer::new(&mut message), event)?;
        let mut message = crate::secrets::hide(message);
        if message.len() > LONGEST_MESSAGE {
            message.replace_range(message.floor_char_boundary(LONGEST_MESSAGE).., "…");
        }
        let message = crate::terminal::harmless(&message);
        let (level, target) = (event.metadata().level(), event.metadata().target());
        match self {
            Self::Text => writeln!(writer, "{time} {level:5} [{target}] {}", message.replace('\n', "\\n")),
            Self::Json => {
                let line = json!({ "timestamp": time, "level": level.as_str(), "target": target, "message": message });
                writeln!(writer, "{line}")
            }
        }
    }
}
