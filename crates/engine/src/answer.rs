//! Picks a run's answer out of its events as it streams, for clients that show nothing else.

use std::sync::Arc;

use skillwire_catalog::{OutputFormat, Pipeline};
use skillwire_protocol::{RoutedBy, RunEvent};

use skillwire_state::StateSnapshot;

pub struct AnswerStream {
    snapshot: Arc<StateSnapshot>,
    agent: String,
    /// The step whose reply is the run's output, if that is known before it ends.
    last_step: Option<String>,
    /// That step's current reply, as far as it has gone out.
    sent: String,
    /// What goes before the next text: a break after words that came with a tool call.
    separator: &'static str,
    truncated: bool,
}

impl AnswerStream {
    pub fn new(snapshot: Arc<StateSnapshot>) -> Self {
        Self {
            snapshot,
            agent: String::new(),
            last_step: None,
            sent: String::new(),
            separator: "",
            truncated: false,
        }
    }

    /// The last step to finish stopped at the model's limit of tokens.
    pub fn is_truncated(&self) -> bool {
        self.truncated
    }

    /// The text that this event adds to the answer.
    pub fn take(&mut self, event: &RunEvent) -> Option<String> {
        let is_last = |step: &String| self.last_step.as_ref() == Some(step);
        let text = match event {
            RunEvent::Token { step, text } if is_last(step) => {
                self.sent.push_str(text);
                text
            }
            RunEvent::Finished { output: Some(output), .. } => {
                output.strip_prefix(&self.sent).unwrap_or_default()
            }
            RunEvent::Replied { step, .. } if is_last(step) && !self.sent.is_empty() => {
                (self.sent, self.separator) = (String::new(), "\n\n");
                return None;
            }
            // JSON is checked, and perhaps asked for again, before it counts.
            RunEvent::StepStarted { step, skill: Some(skill), .. } if is_last(step) => {
                let entry = self.snapshot.library.find(&self.agent, skill);
                self.last_step
                    .take_if(|_| entry.is_none_or(|entry| entry.skill.output_format == OutputFormat::Json));
                return None;
            }
            RunEvent::Routed { routing, .. } => {
                self.last_step = match &routing.pipeline {
                    Some(id) => {
                        self.snapshot.catalog().pipelines.get(id).and_then(|entry| sole_end(&entry.pipeline))
                    }
                    None if routing.by == RoutedBy::Fallback => Some(crate::plan::ROUTE_STEP.into()),
                    None => Some(routing.skills.len().to_string()),
                };
                return None;
            }
            RunEvent::StepFinished { truncated, .. } => {
                self.truncated = *truncated;
                return None;
            }
            RunEvent::Started { agent, .. } => {
                self.agent.clone_from(agent);
                return None;
            }
            _ => return None,
        };
        (!text.is_empty()).then(|| format!("{}{text}", std::mem::take(&mut self.separator)))
    }
}

/// The last stage of a pipeline that is a plain line, if its first reply is sure to be the output.
fn sole_end(pipeline: &Pipeline) -> Option<String> {
    let (stages, nodes) = (&pipeline.file.stages, &pipeline.nodes);
    let mut ends =
        stages.iter().zip(nodes).filter(|(_, node)| node.followers.is_empty()).map(|(stage, _)| stage);
    let end = ends.next().filter(|_| ends.next().is_none())?;
    let no_other_way = nodes.iter().flat_map(|node| &node.incoming).all(|edge| edge.port.is_none());
    (no_other_way && end.skill.is_some() && end.schema.is_none() && end.retries.is_none())
        .then(|| end.id.clone())
}
