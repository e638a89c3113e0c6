//! Picks a run's answer out of its events as it streams, for clients that show nothing else.

use skillwire_protocol::{RunEvent, StepPath};

#[derive(Default)]
pub struct AnswerStream {
    /// The step whose reply is the run's output, if that is known before it ends.
    last_step: Option<StepPath>,
    /// That step's current reply, as far as it has gone out.
    sent: String,
    /// What goes before the next text: a break after words that came with a tool call.
    separator: &'static str,
    truncated: bool,
}

impl AnswerStream {
    /// The last step to finish stopped at the model's limit of tokens.
    pub fn is_truncated(&self) -> bool {
        self.truncated
    }

    /// The text that this event adds to the answer.
    pub fn take(&mut self, event: &RunEvent) -> Option<String> {
        let is_last = |step: &StepPath| self.last_step.as_ref() == Some(step);
        let text = match event {
            RunEvent::Token { step, text } if is_last(step) => {
                self.sent.push_str(text);
                text
            }
            RunEvent::Finished { output: Some(output), .. } => {
                output.strip_prefix(&self.sent).unwrap_or_default()
            }
            RunEvent::Replied { step, .. } if is_last(step) && !self.sent.is_empty() => {
                self.sent.clear();
                self.separator = "\n\n";
                return None;
            }
            RunEvent::StepStarted { step, call: Some(setup), .. } if setup.streams_output => {
                self.last_step = Some(step.clone());
                return None;
            }
            RunEvent::StepFinished { truncated, .. } => {
                self.truncated = *truncated;
                return None;
            }
            _ => return None,
        };
        (!text.is_empty()).then(|| format!("{}{text}", std::mem::take(&mut self.separator)))
    }
}
