//! Reading stored events. This is the one place that knows the formats of earlier versions.
//!
//! An upgrade may add events, so a run that has an old batch is numbered anew. It gives the same result every time,
//! and so the events that are appended later, under those numbers, still follow on.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::{Value, json};
use skillwire_protocol::RunRecord;

use crate::{Store, StoreError};

/// The format in which events are written.
pub const VERSION: i64 = 2;

/// The events from number `first` on, which is 0 or a count of events that was read before.
pub async fn read(
    database: impl sqlx::AnyExecutor<'_>,
    run: &str,
    first: u32,
) -> Result<Vec<RunRecord>, StoreError> {
    decode(batches(database, run, first).await?)
}

async fn batches(
    database: impl sqlx::AnyExecutor<'_>,
    run: &str,
    first: u32,
) -> Result<Vec<(i64, String)>, StoreError> {
    let select = sqlx::query_as(
        "SELECT version, events FROM run_events WHERE run = $1 AND first >= $2 ORDER BY first",
    );
    Ok(select.bind(run).bind(i64::from(first)).fetch_all(database).await?)
}

/// Takes batches of one run in order, each with its version.
pub fn decode(batches: Vec<(i64, String)>) -> Result<Vec<RunRecord>, StoreError> {
    let mut records: Vec<RunRecord> = Vec::new();
    let mut upgrade = FromVersion1::default();
    for (version, batch) in batches {
        if version >= VERSION {
            records.extend(serde_json::from_str::<Vec<RunRecord>>(&batch)?);
            continue;
        }
        for event in
            serde_json::from_str::<Vec<Value>>(&batch)?.into_iter().flat_map(|old| upgrade.event(old))
        {
            records.push(RunRecord { n: records.len() as u32, ..serde_json::from_value(event)? });
        }
    }
    Ok(records)
}

impl Store {
    /// All of a run's events, and the bytes that they take here.
    pub async fn sized_events(&self, run: &str) -> Result<(Vec<RunRecord>, usize), StoreError> {
        let batches = batches(&self.pool, run, 0).await?;
        let bytes = batches.iter().map(|(_, batch)| batch.len()).sum();
        Ok((decode(batches)?, bytes))
    }

    /// The field `sealed` of each event that was stored with its keys hidden, and the event's number. Version 1 had
    /// no such field. An upgrade from a later one has to treat it as it does the event around it.
    pub async fn sealed_events(&self, run: &str) -> Result<Vec<(u32, Value)>, StoreError> {
        #[derive(Deserialize)]
        struct Stored {
            n: u32,
            sealed: Option<Value>,
        }
        let select = sqlx::query_scalar(
            r#"SELECT events FROM run_events WHERE run = $1 AND events LIKE '%"sealed":%'"#,
        );
        let batches: Vec<String> = select.bind(run).fetch_all(&self.pool).await?;
        let mut sealed = Vec::new();
        for batch in batches {
            let events: Vec<Stored> = serde_json::from_str(&batch)?;
            sealed.extend(events.into_iter().filter_map(|event| Some((event.n, event.sealed?))));
        }
        Ok(sealed)
    }
}

/// What is known of each step from the events so far.
#[derive(Default)]
struct FromVersion1 {
    models: HashMap<String, Value>,
    last_event_at: HashMap<String, u64>,
}

impl FromVersion1 {
    fn event(&mut self, mut event: Value) -> Vec<Value> {
        let Some(step) = event["step"].as_str().map(str::to_owned) else { return vec![event] };
        let at = event["at"].as_u64().unwrap_or_default();
        let began = self.last_event_at.insert(step.clone(), at).unwrap_or(at);
        match event["type"].as_str().unwrap_or_default() {
            "step.started" => drop(self.models.insert(step.clone(), event["call"]["model"].clone())),
            // An MCP client's call was stored as a model's reply.
            "step.replied" if step == "$call" => {
                event["type"] = "tool.requested".into();
                event["call"] = event["calls"][0].take();
            }
            "tool.finished" => event["reads"] = reads(event["tool"].as_str().unwrap_or_default()).into(),
            "step.finished" if event["truncated"] == true => event["cut"] = "tokens".into(),
            _ => {}
        }
        // A model call's tokens were stored with the reply or the result that it led to.
        if !["input_tokens", "output_tokens"].iter().any(|kind| event["usage"][kind].as_u64() > Some(0)) {
            return vec![event];
        }
        let model = self.models.get(&step).and_then(Value::as_str).unwrap_or_default();
        let called = json!({
            "run": event["run"], "n": 0, "at": at, "type": "model.called", "step": step, "model": model,
            "duration_ms": at.saturating_sub(began), "usage": event["usage"], "ok": true,
        });
        vec![called, event]
    }
}

/// For the tools of version 1.
fn reads(tool: &str) -> Option<&'static str> {
    match tool {
        "web_search" => Some("search_results"),
        "read_file" | "edit_file" | "list_directory" | "search_files" | "file_info" | "read_skill_file"
        | "execute_code" | "run_command" => Some("local_files"),
        _ => tool.starts_with("mcp__").then_some("local_files"),
    }
}
