//! A run's activity as spans, named by OpenTelemetry's conventions for generative AI.
//!
//! They hold names, times and counts. No message, prompt, result or error text is ever in one.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};
use skillwire_engine::{Activity, Operation, OperationKind};
use skillwire_protocol::{RunStatus, Usage};

const INTERNAL: u8 = 1;
const CLIENT: u8 = 3;
const STATUS_ERROR: u8 = 2;

type Attributes<'a> = Vec<(&'a str, Value)>;

pub fn request(service: &str, spans: &[Value]) -> Value {
    let version = env!("CARGO_PKG_VERSION");
    let resource = encode(vec![("service.name", service.into()), ("service.version", version.into())]);
    let scope = json!({ "scope": { "name": "skillwire", "version": version }, "spans": spans });
    json!({ "resourceSpans": [{ "resource": { "attributes": resource }, "scopeSpans": [scope] }] })
}

/// The trace's id is the run's, so a run that is resumed, even by another server, stays in one trace.
pub fn of<'a>(activity: &'a Activity<'_>) -> impl Iterator<Item = Value> + 'a {
    let operations = activity.operations.iter().filter_map(|operation| operation_span(activity, operation));
    std::iter::once(run_span(activity)).chain(operations)
}

struct Span<'a> {
    name: String,
    kind: u8,
    attributes: Attributes<'a>,
}

impl<'a> Span<'a> {
    /// Named `{operation} {subject}`, with the subject also under its own key.
    fn new(operation: &str, key: &'a str, subject: &str) -> Self {
        let attributes = vec![("gen_ai.operation.name", operation.into()), (key, subject.into())];
        Self { name: format!("{operation} {subject}"), kind: INTERNAL, attributes }
    }

    fn with(mut self, key: &'a str, value: impl Into<Value>) -> Self {
        self.attributes.push((key, value.into()));
        self
    }

    fn finish(self, activity: &Activity<'_>, ids: [String; 2], times: [u64; 2], failed: bool) -> Value {
        let mut span = self.with("gen_ai.conversation.id", activity.run.conversation.as_str());
        if failed {
            span = span.with("error.type", "_OTHER");
        }
        let [id, parent] = ids;
        let [began, ended] = times.map(|millis| format!("{millis}000000"));
        json!({
            "traceId": activity.run.id,
            "spanId": id,
            "parentSpanId": parent,
            "name": span.name,
            "kind": span.kind,
            "startTimeUnixNano": began,
            "endTimeUnixNano": ended,
            "attributes": encode(span.attributes),
            "status": { "code": if failed { STATUS_ERROR } else { 0 } },
        })
    }
}

fn run_span(activity: &Activity<'_>) -> Value {
    let Activity { run, first, began, .. } = *activity;
    let span = match &run.pipeline {
        Some(pipeline) => Span::new("invoke_workflow", "gen_ai.workflow.name", pipeline),
        None => Span::new("invoke_agent", "gen_ai.agent.name", &run.agent),
    };
    let parent = if first == 0 { String::new() } else { span_id(&run.id, 0, None) };
    let failed = matches!(run.status, RunStatus::Failed | RunStatus::Interrupted);
    span.with("skillwire.run.status", json!(run.status))
        .with("skillwire.channel", run.channel.as_str())
        .finish(activity, [span_id(&run.id, first, None), parent], [began, run.updated_at], failed)
}

fn operation_span(activity: &Activity<'_>, operation: &Operation<'_>) -> Option<Value> {
    let span = match operation.kind {
        OperationKind::Step { path, skill } => match skill {
            Some(skill) => Span::new("invoke_agent", "gen_ai.agent.name", skill),
            None => Span { name: "step".into(), kind: INTERNAL, attributes: Vec::new() },
        }
        .with("skillwire.step", path),
        OperationKind::Chat {
            model,
            usage: Usage { input_tokens, output_tokens, cached_input_tokens, cache_write_tokens },
        } => {
            let (provider, model) = model.split_once(':').unwrap_or(("", model));
            Span { kind: CLIENT, ..Span::new("chat", "gen_ai.request.model", model) }
                .with("gen_ai.provider.name", if provider == "gemini" { "gcp.gemini" } else { provider })
                .with("gen_ai.usage.input_tokens", input_tokens)
                .with("gen_ai.usage.output_tokens", output_tokens)
                .with("gen_ai.usage.cache_read.input_tokens", cached_input_tokens)
                .with("gen_ai.usage.cache_creation.input_tokens", cache_write_tokens)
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

fn span_id(run: &str, first_event: u32, operation: Option<usize>) -> String {
    let mut hasher = DefaultHasher::new();
    (run, first_event, operation).hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

/// OTLP's JSON writes 64-bit integers as strings.
fn encode(attributes: Attributes<'_>) -> Vec<Value> {
    let attribute = |(key, value): (&str, Value)| match value {
        Value::Number(number) => json!({ "key": key, "value": { "intValue": number.to_string() } }),
        text => json!({ "key": key, "value": { "stringValue": text } }),
    };
    attributes.into_iter().map(attribute).collect()
}
