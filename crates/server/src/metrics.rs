//! `/metrics`, for Prometheus. Each server counts the runs that it executes itself.

use std::collections::HashSet;
use std::sync::Arc;

use axum::http::header;
use axum::response::IntoResponse;
use parking_lot::Mutex;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use skillwire_engine::{Activity, Engine, OperationKind};
use skillwire_protocol::RunStatus;

use crate::State;
use crate::routes::{Routes, routes};

const FORMAT: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
/// Skill files and MCP servers choose the names of models and tools, so there is no end to them.
const MOST_NAMES: usize = 500;

type Labels = Vec<(&'static str, String)>;
type Durations = Family<Labels, Histogram, fn() -> Histogram>;

pub struct Metrics {
    runs: Family<Labels, Counter>,
    run_seconds: Histogram,
    model_seconds: Durations,
    tokens: Family<Labels, Counter>,
    tool_seconds: Durations,
    refusals: Counter,
    names: Mutex<HashSet<String>>,
}

/// From 5 ms to 11 minutes.
fn durations() -> Histogram {
    Histogram::new(exponential_buckets(0.005, 2.0, 18))
}

fn seconds(began: u64, ended: u64) -> f64 {
    ended.saturating_sub(began) as f64 / 1000.0
}

impl Metrics {
    pub fn observing(engine: &Engine) -> Arc<Self> {
        let metrics = Arc::new(Self {
            runs: Family::default(),
            run_seconds: durations(),
            model_seconds: Durations::new_with_constructor(durations),
            tokens: Family::default(),
            tool_seconds: Durations::new_with_constructor(durations),
            refusals: Counter::default(),
            names: Mutex::default(),
        });
        let counter = Arc::clone(&metrics);
        engine.observe(Box::new(move |activity| counter.count(activity)));
        metrics
    }

    fn label(&self, name: &str) -> String {
        let mut names = self.names.lock();
        let has_place = names.contains(name) || (names.len() < MOST_NAMES && names.insert(name.to_owned()));
        if has_place { name } else { "other" }.to_owned()
    }

    fn count(&self, activity: &Activity<'_>) {
        // One that still runs was taken over by another server.
        if activity.run.status != RunStatus::Running {
            let status = format!("{:?}", activity.run.status).to_lowercase();
            self.runs.get_or_create(&vec![("status", status)]).inc();
            self.run_seconds.observe(seconds(activity.began, activity.run.updated_at));
        }
        for operation in &activity.operations {
            let took = seconds(operation.began, operation.ended);
            match operation.kind {
                OperationKind::Chat { model, usage } => {
                    let model = vec![("model", self.label(model))];
                    if !operation.failed {
                        self.model_seconds.get_or_create(&model).observe(took);
                    }
                    for (kind, count) in [
                        ("input", usage.input_tokens),
                        ("output", usage.output_tokens),
                        ("cached_input", usage.cached_input_tokens),
                        ("cache_write", usage.cache_write_tokens),
                    ] {
                        self.tokens
                            .get_or_create(&vec![model[0].clone(), ("type", kind.into())])
                            .inc_by(count);
                    }
                }
                OperationKind::Tool { name, .. } => {
                    let outcome = if operation.failed { "failed" } else { "ok" };
                    let labels = vec![("tool", self.label(name)), ("outcome", outcome.into())];
                    self.tool_seconds.get_or_create(&labels).observe(took);
                }
                OperationKind::Refusal => drop(self.refusals.inc()),
                OperationKind::Step { .. } => {}
            }
        }
    }
}

pub fn routes() -> Routes {
    routes![metrics: Read]
}

/// Counters and gauges, in the OpenMetrics text format.
#[utoipa::path(get, path = "/metrics", responses((status = OK, body = String, content_type = "application/openmetrics-text")))]
async fn metrics(server: State) -> impl IntoResponse {
    let counted = &server.metrics;
    let mut all = Registry::with_prefix("skillwire");
    all.register("runs", "Runs that ended or began to wait", counted.runs.clone());
    all.register(
        "run_seconds",
        "From a run's start or resumption until it ends or waits",
        counted.run_seconds.clone(),
    );
    all.register("model_call_seconds", "Model calls that were answered", counted.model_seconds.clone());
    all.register("tokens", "Tokens of those calls", counted.tokens.clone());
    all.register("tool_call_seconds", "Tool calls that ran", counted.tool_seconds.clone());
    all.register("tool_refusals", "Tool calls that were refused or denied", counted.refusals.clone());
    let mut gauge =
        |name: &str, help: &str, value: usize| all.register(name, help, ConstGauge::new(value as i64));
    gauge("runs_in_progress", "Runs that this server is executing", server.engine.runs_in_progress());
    gauge("skills", "Skills that are loaded", server.state.snapshot().catalog().skills.len());
    gauge("sockets", "Open WebSockets", server.sockets.taken() as usize);
    gauge("database_up", "0 while writes to the database fail", server.store.outage().is_none().into());
    let mut text = String::new();
    let _a_string_takes_all = prometheus_client::encoding::text::encode(&mut text, &all);
    ([(header::CONTENT_TYPE, FORMAT)], text)
}
