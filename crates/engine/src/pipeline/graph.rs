//! The scheduler. A stage starts once every edge into it is settled, and is skipped if none was taken.

use std::collections::{HashMap, VecDeque};

use futures_util::StreamExt;
use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use skillwire_catalog::{Edge, template_names};
use skillwire_protocol::{Port, StepPath, StepStatus};

use super::inputs::{self, Inputs, Payload};
use super::{Frame, stage};
use crate::run::{Halt, Output};

const PARALLEL_STAGES: usize = 32;

enum Outcome {
    Pending,
    Skipped,
    Gave { payload: Payload, port: Option<Port> },
}

struct Schedule<'a> {
    frame: &'a Frame<'a>,
    by_id: HashMap<&'a str, usize>,
    outcomes: Vec<Outcome>,
    /// For each stage, how many edges into it are not settled.
    unsettled: Vec<usize>,
    /// A later stage went on from this one's output.
    consumed: Vec<bool>,
    ready: VecDeque<usize>,
}

/// Boxed because a stage can be a pipeline.
pub(super) fn run<'a>(frame: &'a Frame<'a>) -> BoxFuture<'a, Result<Output, Halt>> {
    Box::pin(async move {
        let mut schedule = Schedule::new(frame);
        let mut answers = frame.run.log.answer_signal();
        let mut running = FuturesUnordered::new();
        let mut waiting = Vec::new();
        let mut stop = None;
        loop {
            // After a failure nothing new starts, but what is running finishes, so that its work is kept.
            while stop.is_none()
                && running.len() < PARALLEL_STAGES
                && let Some(index) = schedule.ready.pop_front()
            {
                if let Some(inputs) = schedule.prepare(index) {
                    running.push(async move { (index, stage::run(frame, index, inputs).await) });
                }
            }
            tokio::select! {
                biased;
                finished = running.next() => match finished {
                    None => break,
                    Some((index, Ok(output))) => schedule.settle(index, Outcome::from(output)),
                    Some((index, Err(Halt::Waiting))) => waiting.push(index),
                    Some((index, Err(failure @ Halt::Failed(_)))) => {
                        let id = &frame.pipeline.file.stages[index].id;
                        stop.get_or_insert(failure.at(format_args!("Stage {id}")));
                    }
                    Some((_, Err(halt))) => stop = Some(halt),
                },
                // An answered branch need not wait for the others to finish.
                Ok(()) = answers.changed(), if !waiting.is_empty() => schedule.ready.extend(waiting.drain(..)),
            }
        }
        match stop {
            Some(halt) => Err(halt),
            None if !waiting.is_empty() => Err(Halt::Waiting),
            None => schedule.result(),
        }
    })
}

impl From<Output> for Outcome {
    fn from(output: Output) -> Self {
        Self::Gave { payload: Payload::new(&output.content.text(), output.files), port: output.port }
    }
}

impl<'a> Schedule<'a> {
    fn new(frame: &'a Frame<'a>) -> Self {
        let nodes = &frame.pipeline.nodes;
        let stages = &frame.pipeline.file.stages;
        Self {
            frame,
            by_id: stages.iter().map(|stage| stage.id.as_str()).zip(0..).collect(),
            outcomes: nodes.iter().map(|_| Outcome::Pending).collect(),
            unsettled: nodes.iter().map(|node| node.incoming.len()).collect(),
            consumed: vec![false; nodes.len()],
            ready: (0..nodes.len()).filter(|index| nodes[*index].incoming.is_empty()).collect(),
        }
    }

    fn settle(&mut self, index: usize, outcome: Outcome) {
        self.outcomes[index] = outcome;
        for &follower in &self.frame.pipeline.nodes[index].followers {
            self.unsettled[follower] -= 1;
            if self.unsettled[follower] == 0 {
                self.ready.push_back(follower);
            }
        }
    }

    /// What an edge carries, if it was taken.
    fn carried(&self, edge: &Edge) -> Option<&Payload> {
        let Outcome::Gave { payload, port } = &self.outcomes[edge.from] else { return None };
        (edge.port == *port).then_some(payload)
    }

    /// What the stage runs on, or `None` if it was settled without running.
    fn prepare(&mut self, index: usize) -> Option<Inputs<'a>> {
        let Frame { run, pipeline, .. } = self.frame;
        let stage = &pipeline.file.stages[index];
        let incoming = &pipeline.nodes[index].incoming;
        let path = self.frame.path(index);
        let taken: Vec<(usize, Payload)> =
            incoming.iter().filter_map(|edge| Some((edge.from, self.carried(edge)?.clone()))).collect();
        let other_channel = stage.from.as_ref().is_some_and(|from| !self.frame.came_from(from));
        let unreached = stage.unwired == Some(true) || (taken.is_empty() && !incoming.is_empty());
        let pin = self.frame.pins.as_ref().and_then(|pins| pins.get(&stage.id));

        let outcome = match run.log.history(|history| history.settled(&path)) {
            Some(settled) if settled.status == StepStatus::Skipped => Outcome::Skipped,
            Some(settled) => {
                Outcome::Gave { payload: Payload::new(&settled.output, settled.files), port: settled.port }
            }
            None if other_channel || unreached => {
                run.finish(&path, StepStatus::Skipped, &Output::default());
                Outcome::Skipped
            }
            None => pin.map_or(Outcome::Pending, |text| {
                let output = Output::from(text.clone());
                run.finish(&path, StepStatus::Reused, &output);
                output.into()
            }),
        };
        if !matches!(outcome, Outcome::Skipped) {
            taken.iter().for_each(|(from, _)| self.consumed[*from] = true);
        }
        if !matches!(outcome, Outcome::Pending) {
            self.settle(index, outcome);
            return None;
        }
        let output_of = |name: String| {
            let payload = match &self.outcomes[*self.by_id.get(name.as_str())?] {
                Outcome::Gave { payload, .. } => Some(payload.clone()),
                Outcome::Pending | Outcome::Skipped => None,
            };
            Some((name, payload))
        };
        Some(Inputs {
            edges: taken
                .into_iter()
                .map(|(from, payload)| (pipeline.file.stages[from].id.as_str(), payload))
                .collect(),
            named: template_names(stage).into_iter().filter_map(output_of).collect(),
        })
    }

    /// The outputs that no later stage went on from.
    fn result(&self) -> Result<Output, Halt> {
        let stages = self.frame.pipeline.file.stages.iter().zip(&self.outcomes).zip(&self.consumed);
        let ends: Vec<(&str, Payload)> = stages
            .filter_map(|((stage, outcome), consumed)| match outcome {
                Outcome::Gave { payload, .. } if !consumed => Some((stage.id.as_str(), payload.clone())),
                _ => None,
            })
            .collect();
        if ends.is_empty() {
            let id = &self.frame.pipeline.id;
            let channel = &self.frame.run.info.channel;
            let has_input = self.frame.pipeline.file.stages.iter().any(|stage| stage.from.is_some());
            return Err(Halt::unavailable(match has_input {
                true => format!("No input of the pipeline {id} takes messages from {channel}."),
                false => format!("No stage of the pipeline {id} is wired from its input."),
            }));
        }
        Ok(Output { files: inputs::all_files(&ends), ..inputs::joined(&ends).into() })
    }
}

impl Frame<'_> {
    pub fn path(&self, index: usize) -> StepPath {
        StepPath::within(self.parent, &self.pipeline.file.stages[index].id)
    }

    /// Every input is open to the editor, and to an enclosing pipeline.
    fn came_from(&self, channel: &str) -> bool {
        channel == "any" || channel == self.run.info.channel.as_str() || self.pins.is_some() || self.depth > 0
    }

    /// Whether any edge leaves the stage through this way out.
    pub fn is_wired(&self, index: usize, port: &Port) -> bool {
        let nodes = &self.pipeline.nodes;
        let mut edges = nodes[index].followers.iter().flat_map(|follower| &nodes[*follower].incoming);
        edges.any(|edge| edge.from == index && edge.port.as_ref() == Some(port))
    }
}
