//! `logs/server.log`, and warnings on the terminal.

use std::fs::OpenOptions;
use std::path::Path;

use anyhow::{Context as _, Result};
use tracing::{Event, Subscriber};
use tracing_subscriber::filter::{EnvFilter, LevelFilter};
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::time::{FormatTime, SystemTime};
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry::LookupSpan;

/// The libraries' own chatter is left out unless `RUST_LOG` asks for it.
const DEFAULT_FILTER: &str = "info,sqlx=warn,rmcp=error,hf_hub=warn,html5ever=off";

pub fn start(home: &Path) -> Result<()> {
    let path = home.join("logs/server.log");
    let file = OpenOptions::new().create(true).append(true).open(&path);
    let file = file.with_context(|| format!("cannot write {}", path.display()))?;
    let asked = EnvFilter::try_from_default_env().ok();
    let on_terminal = if asked.is_some() { LevelFilter::TRACE } else { LevelFilter::WARN };
    tracing_subscriber::registry()
        .with(asked.unwrap_or_else(|| EnvFilter::new(DEFAULT_FILTER)))
        .with(tracing_subscriber::fmt::layer().event_format(OneLine).with_ansi(false).with_writer(file))
        .with(
            tracing_subscriber::fmt::layer()
                .event_format(OneLine)
                .with_ansi(false)
                .with_writer(std::io::stderr)
                .with_filter(on_terminal),
        )
        .init();
    Ok(())
}

/// `TIME LEVEL [target] message`. Whatever the message holds, it stays on its line.
struct OneLine;

impl<S: Subscriber + for<'a> LookupSpan<'a>, N: for<'a> FormatFields<'a> + 'static> FormatEvent<S, N>
    for OneLine
{
    fn format_event(
        &self,
        context: &FmtContext<'_, S, N>,
        mut writer: Writer<'_>,
        event: &Event<'_>,
    ) -> std::fmt::Result {
        let mut message = String::new();
        context.format_fields(Writer::new(&mut message), event)?;
        SystemTime.format_time(&mut writer)?;
        let (level, target) = (event.metadata().level(), event.metadata().target());
        writeln!(writer, " {level:5} [{target}] {}", crate::terminal::harmless(&message).replace('\n', "\\n"))
    }
}
