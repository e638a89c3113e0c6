//! `logs/server.log`, and warnings on the terminal.

mod file;

use std::path::Path;

use serde_json::json;
use skillwire_app::log_config::{LogConfig, LogFormat};
use skillwire_common::HomeLayout;
use tracing::{Event, Subscriber};
use tracing_subscriber::filter::{EnvFilter, LevelFilter};
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::time::{FormatTime, SystemTime};
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields, FormattedFields};
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry::LookupSpan;

/// The libraries' own chatter is left out unless `RUST_LOG` asks for it.
const DEFAULT_FILTER: &str = "info,sqlx=warn,rmcp=off,hf_hub=warn,html5ever=off";
const LONGEST_MESSAGE: usize = 16 << 10;

pub fn start(home: &Path, config: &LogConfig) {
    let file = std::sync::Arc::new(file::LogFile::new(home.join(HomeLayout::SERVER_LOG), config));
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
) -> tracing_subscriber::fmt::Layer<S, tracing_subscriber::fmt::format::DefaultFields, Lines> {
    // The library reports a failed write with `eprintln`, which panics if that fails too.
    tracing_subscriber::fmt::layer().with_ansi(false).log_internal_errors(false).event_format(Lines(format))
}

struct Lines(LogFormat);

impl<S: Subscriber + for<'a> LookupSpan<'a>, N: for<'a> FormatFields<'a> + 'static> FormatEvent<S, N>
    for Lines
{
    fn format_event(
        &self,
        context: &FmtContext<'_, S, N>,
        mut writer: Writer<'_>,
        event: &Event<'_>,
    ) -> std::fmt::Result {
        let mut time = String::new();
        let mut message = String::new();
        SystemTime.format_time(&mut Writer::new(&mut time))?;
        context.format_fields(Writer::new(&mut message), event)?;
        for span in context.event_scope().into_iter().flat_map(|scope| scope.from_root()) {
            if let Some(fields) =
                span.extensions().get::<FormattedFields<N>>().filter(|fields| !fields.is_empty())
            {
                message = format!("{message} {fields}");
            }
        }
        let mut message = skillwire_app::secrets::hide(message);
        if message.len() > LONGEST_MESSAGE {
            message.replace_range(message.floor_char_boundary(LONGEST_MESSAGE).., "…");
        }
        let message = crate::terminal::harmless(&message);
        let level = event.metadata().level();
        let target = event.metadata().target();
        match self.0 {
            LogFormat::Text => {
                writeln!(writer, "{time} {level:5} [{target}] {}", message.replace('\n', "\\n"))
            }
            LogFormat::Json => {
                let line = json!({ "timestamp": time, "level": level.as_str(), "target": target, "message": message });
                writeln!(writer, "{line}")
            }
        }
    }
}
