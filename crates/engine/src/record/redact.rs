//! Keys in a run's record.
//!
//! A run works on its data as it is. Keys are hidden where that data leaves it: for a model, a client, a chat and
//! the store. The store also gets a sealed copy of each event that held a key, from which a process that has the
//! same keys gets the exact event back.

use skillwire_common::keys::{Redactor, holds_mark};
use skillwire_protocol::{RunEvent, RunRecord, StepPath, StepStatus};
use skillwire_store::{Store, StoreError};

use super::RunHistory;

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
    pub async fn read(store: &Store, redactor: &Redactor, run: &str) -> Result<Self, StoreError> {
        let mut revealed = Self::default();
        for (n, mut event) in store.sealed_events(run).await? {
            Redactor::each_string(&mut event, &mut |text| {
                let unsealed = redactor.unseal(text, run);
                revealed.lacks_keys |= !unsealed.is_whole;
                *text = unsealed.text;
            });
            revealed.events.push((n, serde_json::from_value(event)?));
        }
        Ok(revealed)
    }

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
    pub fn may_stand_for_key(&self, history: &RunHistory, by_model: bool) -> bool {
        let events = || history.records.iter().map(|record| &record.event);
        let asked_model = |step: &StepPath| {
            history
                .step(step)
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
        let is_unsealed = history.opening().started_by.is_none();
        self.lacks_keys || is_unsealed || ((by_model || is_handed_on) && !was_read_as_text)
    }
}
