//! Keys in a run's record.
//!
//! A run works on its data as it is. Keys are hidden where that data leaves it: for a model, a client, a chat and
//! the store. The store also gets a sealed copy of each event that held a key, from which a process that has the
//! same keys gets the exact event back.

use serde_json::Value;
use skillwire_plumbing::keys::{Redactor, holds_mark};
use skillwire_protocol::{RunEvent, RunRecord, StepStatus};

use super::{Opening, Past};
use crate::{Engine, EngineError};

/// An event that holds a key, in the two forms that may leave the run.
pub(super) struct Hidden {
    pub shown: RunRecord,
    /// The JSON of `shown`, with one more field, `sealed`, which whatever reads it as a record passes over.
    pub stored: String,
}

pub(super) fn hide(redactor: &Redactor, record: &RunRecord) -> Result<Hidden, serde_json::Error> {
    let mut masked = serde_json::to_value(&record.event)?;
    let mut sealed = masked.clone();
    redactor.value(&mut masked);
    Redactor::each_string(&mut sealed, &mut |text| *text = redactor.seal(text, &record.run));
    let RunRecord { run, n, at, .. } = record;
    let shown = RunRecord { run: run.clone(), n: *n, at: *at, event: serde_json::from_value(masked)? };
    let mut stored = serde_json::to_value(&shown)?;
    stored["sealed"] = sealed;
    Ok(Hidden { shown, stored: stored.to_string() })
}

/// The exact form of the events of a stored run that held keys.
#[derive(Default)]
pub(crate) struct Revealed {
    events: Vec<(u32, RunEvent)>,
    /// One of the keys has changed since, and its place keeps the mark.
    pub lacks_keys: bool,
}

impl Revealed {
    pub fn is_empty(&self) -> bool {
        self.events.is_empty()
    }

    pub fn put_into(self, records: &mut [RunRecord]) {
        for (n, event) in self.events {
            if let Some(record) = records.get_mut(n as usize) {
                record.event = event;
            }
        }
    }
}

impl Engine {
    pub(crate) async fn reveal(&self, run: &str) -> Result<Revealed, skillwire_store::StoreError> {
        let world = self.world();
        let mut revealed = Revealed::default();
        for (n, mut event) in self.store.sealed_events(run).await? {
            Redactor::each_string(&mut event, &mut |text| {
                let unsealed = world.redactor.unseal(text, run);
                revealed.lacks_keys |= !unsealed.is_whole;
                *text = unsealed.text;
            });
            revealed.events.push((n, serde_json::from_value(event)?));
        }
        Ok(revealed)
    }

    /// A run's events with their keys, for another run to build on. No client may be given them.
    pub(crate) async fn exact_events(&self, run: &str) -> Result<Vec<RunRecord>, EngineError> {
        let mut events = self.follow(run, None).await?.events;
        self.reveal(run).await?.put_into(&mut events);
        Ok(events)
    }

    /// A retry or an edit sends the message back as it was shown. Whoever wrote it gets its keys in it again.
    pub(crate) async fn with_keys_of(
        &self,
        run: &str,
        asker: &str,
        message: String,
    ) -> Result<String, EngineError> {
        if !holds_mark(&message) || self.starter(run).await? != asker {
            return Ok(message);
        }
        let events = self.exact_events(run).await?;
        Ok(self.world().redactor.carry_over(Opening::of(events.first()).message, message))
    }
}

impl crate::World {
    /// The JSON without the keys in its strings, or `None` if it holds none.
    pub fn json_without_keys(&self, json: &[u8]) -> Option<String> {
        if !self.redactor.finds(json) {
            return None;
        }
        let mut value: Value = serde_json::from_slice(json).unwrap_or_default();
        self.redactor.value(&mut value);
        Some(value.to_string())
    }
}

/// What a run has to know to tell a mark that stands for a key from one that is only text.
#[derive(Default)]
pub(super) struct Marks {
    /// A key has been hidden in one of its events or prompts.
    pub hides_keys: bool,
    /// Its own data has a mark in the place of a key that it cannot get back.
    pub lacks_keys: bool,
    /// The next event is sealed even if it holds no key, so that `hides_keys` outlasts a restart.
    pub needs_seal: bool,
}

impl Marks {
    /// Whether a call that holds the mark might put it where a key belongs. A model only ever sees marks. A tool
    /// stage has exact data, unless a model or a person has handed it on.
    pub fn may_stand_for_key(&self, past: &Past, by_model: bool) -> bool {
        let events = || past.records.iter().map(|record| &record.event);
        let asked_model = |step: &str| {
            past.step(step)
                .iter()
                .any(|record| matches!(record.event, RunEvent::StepStarted { call: Some(_), .. }))
        };
        let is_handed_on = events().any(|event| match event {
            RunEvent::StepFinished { step, status, output, .. } => {
                holds_mark(output) && (*status == StepStatus::Reused || asked_model(step))
            }
            RunEvent::ApprovalResolved { decision, .. } => decision.text.as_deref().is_some_and(holds_mark),
            _ => false,
        });
        let was_read_as_text = !self.hides_keys
            && events()
                .any(|event| matches!(event, RunEvent::ToolFinished { output, .. } if holds_mark(output)));
        // Runs from before starters were recorded have no sealed events either.
        let is_unsealed = past.opening().started_by.is_none();
        self.lacks_keys || is_unsealed || ((by_model || is_handed_on) && !was_read_as_text)
    }
}
