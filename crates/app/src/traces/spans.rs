//! A run's activity as spans, named by OpenTelemetry's conventions for generative AI.
//!
//! They hold names, times and counts. No message, prompt, result or error text is ever in one.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, UNIX_EPOCH};

use opentelemetry::trace::{SpanContext, SpanId, SpanKind, Status, TraceFlags, TraceId, TraceState};
use opentelemetry::{InstrumentationScope, KeyValue};
use opentelemetry_sdk::trace::SpanData;
use skillwire_engine::{Activity, Operation, OperationKind};
use skillwire_protocol::RunStatus;

/// The trace's id is the run's, so a run that is resumed, even by another server, stays in one trace.
pub fn of<'a>(activity: &'a Activity<'_>) -> impl Iterator<Item = SpanData> + 'a {
    let operations = activity.operations.iter().filter_map(|operation| operation_span(activity, operation));
    std::iter::once(run_span(activity)).chain(operations)
}

struct Span {
    name: String,
    kind: SpanKind,
    attributes: Vec<KeyValue>,
}

impl Span {
    /// Named `{operation} {subject}`, with the subject also under its own key.
    fn new(operation: &str, key: &'static str, subject: &str) -> Self {
        Self::named(format!("{operation} {subject}"))
            .with("gen_ai.operation.name", operation)
            .with(key, subject)
    }

    fn named(name: String) -> Self {
        Self { name, kind: SpanKind::Internal, attributes: Vec::new() }
    }

    fn with(mut self, key: &'static str, value: &str) -> Self {
        self.attributes.push(KeyValue::new(key, value.to_owned()));
        self
    }

    fn counting(mut self, key: &'static str, count: u64) -> Self {
        self.attributes.push(KeyValue::new(key, i64::try_from(count).unwrap_or(i64::MAX)));
        self
    }

    fn finish(
        self,
        activity: &Activity<'_>,
        [id, parent]: [SpanId; 2],
        times: [u64; 2],
        failed: bool,
    ) -> SpanData {
        let mut span = self.with("gen_ai.conversation.id", &activity.run.conversation);
        if failed {
            span = span.with("error.type", "_OTHER");
        }
        let trace = TraceId::from_hex(&activity.run.id).unwrap_or(TraceId::INVALID);
        let [start_time, end_time] = times.map(|millis| UNIX_EPOCH + Duration::from_millis(millis));
        SpanData {
            span_context: SpanContext::new(trace, id, TraceFlags::SAMPLED, false, TraceState::NONE),
            parent_span_id: parent,
            parent_span_is_remote: false,
            span_kind: span.kind,
            name: span.name.into(),
            start_time,
            end_time,
            attributes: span.attributes,
            dropped_attributes_count: 0,
            events: Default::default(),
            links: Default::default(),
            status: if failed { Status::error("") } else { Status::Unset },
            instrumentation_scope: InstrumentationScope::builder("skillwire")
                .with_version(env!("CARGO_PKG_VERSION"))
                .build(),
        }
    }
}

fn run_span(activity: &Activity<'_>) -> SpanData {
    let Activity { run, first, began, .. } = *activity;
    let span = match &run.pipeline {
        Some(pipeline) => Span::new("invoke_workflow", "gen_ai.workflow.name", pipeline),
        None => Span::new("invoke_agent", "gen_ai.agent.name", &run.agent),
    };
    let parent = if first == 0 { SpanId::INVALID } else { span_id(&run.id, 0, None) };
    let failed = matches!(run.status, RunStatus::Failed | RunStatus::Interrupted);
    span.with("skillwire.run.status", &format!("{:?}", run.status).to_lowercase())
        .with("skillwire.channel", run.channel.as_str())
        .finish(activity, [span_id(&run.id, first, None), parent], [began, run.updated_at], failed)
}

fn operation_span(activity: &Activity<'_>, operation: &Operation<'_>) -> Option<SpanData> {
    let span = match operation.kind {
        OperationKind::Step { path, skill } => match skill {
            Some(skill) => Span::new("invoke_agent", "gen_ai.agent.name", skill),
            None => Span::named("step".into()),
        }
        .with("skillwire.step", path),
        OperationKind::Chat { model, usage } => {
            let (provider, model) = model.split_once(':').unwrap_or(("", model));
            Span { kind: SpanKind::Client, ..Span::new("chat", "gen_ai.request.model", model) }
                .with("gen_ai.provider.name", if provider == "gemini" { "gcp.gemini" } else { provider })
                .counting("gen_ai.usage.input_tokens", usage.input_tokens)
                .counting("gen_ai.usage.output_tokens", usage.output_tokens)
                .counting("gen_ai.usage.cache_read.input_tokens", usage.cached_input_tokens)
                .counting("gen_ai.usage.cache_creation.input_tokens", usage.cache_write_tokens)
        }
        OperationKind::Tool { name, call } => {
            Span::new("execute_tool", "gen_ai.tool.name", name).with("gen_ai.tool.call.id", call)
        }
        OperationKind::Refusal => return None,
    };
    let ids = [Some(operation.number), operation.parent]
        .map(|number| span_id(&activity.run.id, activity.first, number));
    Some(span.finish(activity, ids, [operation.began, operation.ended], operation.failed))
}

fn span_id(run: &str, first_event: u32, operation: Option<usize>) -> SpanId {
    let mut hasher = DefaultHasher::new();
    (run, first_event, operation).hash(&mut hasher);
    hasher.finish().into()
}
