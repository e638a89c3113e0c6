//! The line in which the runs of one conversation wait for their turn, and from which a turn takes the messages that
//! were sent during it.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use skillwire_protocol::{Run, RunEvent, StepPath};
use tokio::sync::watch;

use super::{Halt, RunContext};
use crate::record::RunHistory;
use crate::tokens::estimate;

/// For each conversation with a run in this process. The first in a line has the turn.
#[derive(Default)]
pub(crate) struct Lines(Mutex<HashMap<String, Vec<Place>>>);

struct Place {
    run: String,
    message: Offer,
    call: watch::Sender<Call>,
}

enum Offer {
    /// It needs a turn of its own.
    None,
    /// The run, with its exact message.
    Open(Box<Run>),
    Taken,
}

#[derive(Clone, PartialEq)]
enum Call {
    Wait,
    Go,
    Joined(String),
}

/// A run's place in its line, which it leaves when this is dropped.
pub(crate) struct Ticket {
    lines: Arc<Lines>,
    conversation: String,
    run: String,
    call: watch::Receiver<Call>,
}

impl Lines {
    pub fn enter(self: &Arc<Self>, conversation: String, run: String) -> Ticket {
        let (sender, call) = watch::channel(Call::Wait);
        self.change(&conversation, |line| {
            line.push(Place { run: run.clone(), message: Offer::None, call: sender })
        });
        Ticket { lines: Arc::clone(self), conversation, run, call }
    }

    /// Whoever is first afterwards is called.
    fn change<T>(&self, conversation: &str, change: impl FnOnce(&mut Vec<Place>) -> T) -> T {
        let mut lines = self.0.lock();
        let line = lines.entry(conversation.to_owned()).or_default();
        let result = change(line);
        match line.first() {
            Some(first) => drop(first.call.send_if_modified(|call| {
                let waits = *call == Call::Wait;
                if waits {
                    *call = Call::Go;
                }
                waits
            })),
            None => drop(lines.remove(conversation)),
        }
        result
    }
}

impl Ticket {
    /// Lets the turn in progress take the run's message.
    pub fn offer(&self, run: &Run) {
        self.lines.change(&self.conversation, |line| {
            let own = line.iter_mut().filter(|place| place.run == self.run);
            own.for_each(|place| place.message = Offer::Open(run.clone().into()));
        });
    }

    /// Waits for the run's own turn, or gives the turn that has taken its message.
    pub async fn called(&mut self) -> Option<String> {
        match &*self.call.wait_for(|call| *call != Call::Wait).await.ok()? {
            Call::Joined(host) => Some(host.clone()),
            _ => None,
        }
    }

    /// Goes behind an older run that is about to go on. False if there is none.
    pub fn let_older_pass(&self) -> bool {
        self.lines.change(&self.conversation, |line| {
            let Some(older) = line.iter().position(|place| place.run < self.run) else { return false };
            line[0].call.send_replace(Call::Wait);
            line[..=older].rotate_right(1);
            true
        })
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        // A run that goes on can enter again before its old task has left.
        self.lines.change(&self.conversation, |line| {
            line.retain(|place| !place.call.subscribe().same_channel(&self.call));
        });
    }
}

impl RunContext {
    /// Adds the messages that its own sender has written meanwhile to the step. False if there are none.
    pub async fn take_messages(&self, step: &StepPath, window: u32) -> Result<bool, Halt> {
        if !self.continues_conversation() || self.client_context.is_some() {
            return Ok(false);
        }
        let mut room = self.log.history(|history| room_for_messages(history, window));
        let mut taken = Vec::new();
        self.resources.lines.change(&self.info.conversation, |line| {
            for place in line.iter_mut().skip(1) {
                match &place.message {
                    Offer::Taken => {}
                    Offer::Open(run)
                        if run.started_by == self.info.started_by
                            && run.agent == self.info.agent
                            && estimate(&run.message) <= room =>
                    {
                        room -= estimate(&run.message);
                        taken.push((run.clone(), place.call.clone()));
                        place.message = Offer::Taken;
                    }
                    // What follows another turn belongs to that one.
                    _ => break,
                }
            }
        });
        if taken.is_empty() {
            return Ok(false);
        }
        for (run, _) in &taken {
            self.exposure.user_said(skillwire_state::quotes::split(&run.message).0);
            self.log.record(steered(step.clone(), run));
        }
        // This log is then the proof. Should the server die, the other run finds its message here.
        self.log.settle().await?;
        taken.iter().for_each(|(_, call)| drop(call.send_replace(Call::Joined(self.info.id.clone()))));
        Ok(true)
    }
}

/// The tokens that messages which join the turn may still have. No compaction takes them away, so a long one could
/// make the whole turn fail.
pub(crate) fn room_for_messages(turn: &RunHistory, window: u32) -> usize {
    let joined = turn.lasting.iter().map(|record| match &record.event {
        RunEvent::Steered { message, .. } => estimate(message),
        _ => 0,
    });
    (window as usize / 4).saturating_sub(joined.sum())
}

pub(crate) fn steered(step: StepPath, from: &Run) -> RunEvent {
    RunEvent::Steered {
        step,
        from: from.id.clone(),
        message: from.message.clone(),
        files: from.attachments.clone(),
    }
}
