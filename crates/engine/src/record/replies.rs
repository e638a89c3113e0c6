//! The text that each step has streamed of the reply that it is on.

use std::collections::BTreeMap;

use skillwire_protocol::{RunEvent, StepPath, StepStatus};

#[derive(Default)]
pub(super) struct Replies(BTreeMap<StepPath, String>);

impl Replies {
    pub fn apply(&mut self, event: &RunEvent) {
        match event {
            RunEvent::Token { step, text } => match self.0.get_mut(step) {
                Some(reply) => reply.push_str(text),
                None => drop(self.0.insert(step.clone(), text.clone())),
            },
            RunEvent::StepStarted { step, .. }
            | RunEvent::Replied { step, .. }
            | RunEvent::ReplyStopped { step, .. }
            | RunEvent::StepFinished { step, .. } => drop(self.0.remove(step)),
            RunEvent::Finished { .. } => self.0.clear(),
            _ => {}
        }
    }

    /// Each streaming step, with its text so far.
    pub fn iter(&self) -> impl Iterator<Item = (&StepPath, &String)> {
        self.0.iter()
    }

    /// The events that keep the replies which this event ends before they are whole.
    pub fn stopped_by(&self, event: &RunEvent) -> Vec<RunEvent> {
        let stopped = |(step, text): (&StepPath, &String)| RunEvent::ReplyStopped {
            step: step.clone(),
            text: text.clone(),
        };
        match event {
            RunEvent::StepFinished { step, status: StepStatus::Failed, .. } => {
                self.0.get_key_value(step).map(stopped).into_iter().collect()
            }
            RunEvent::Finished { .. } => self.iter().map(stopped).collect(),
            _ => Vec::new(),
        }
    }
}
