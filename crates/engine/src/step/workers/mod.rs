//! `run_workers`: a task split among child steps that run side by side, none with more than its parent's grant.

mod pick;

use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;
use skillwire_protocol::{PickedBy, RunEvent, StepSetup, ToolCall, ToolSpec, Worker};
use skillwire_tools::{Grant, HostTool, Reach, ToolOutput};

use super::calls::{Dispatcher, failure};
use super::{Step, handed_on};
use crate::run::{ERROR_PORT, Halt, Output, Width, fan_out};

pub const RUN_WORKERS: &str = "run_workers";

const NO_SKILL: &str = "You are one of several workers who share a larger task. Do your own part completely, and \
    nothing beyond it. Reply with what you did and found: the reply is all that is passed on.";

/// What makes a step a worker.
pub(crate) struct Assignment<'a> {
    pub worker: Worker,
    /// The parent's grant.
    pub ceiling: &'a Grant,
}

#[derive(Deserialize)]
pub struct Split {
    tasks: Vec<Task>,
}

/// Models often give bare strings.
#[derive(Deserialize)]
#[serde(untagged, expecting = "each task is an object with `task` and, if wanted, `role`")]
enum Task {
    Plain(String),
    Full { task: String, role: Option<String> },
}

impl Task {
    fn parts(&self) -> (&str, Option<&str>) {
        match self {
            Self::Plain(task) => (task, None),
            Self::Full { task, role } => {
                (task, role.as_deref().map(str::trim).filter(|role| !role.is_empty()))
            }
        }
    }
}

pub fn tool() -> HostTool {
    let task = json!({
        "type": "object",
        "properties": {
            "task": { "type": "string", "description": "All that the worker needs. \"Use NAME\" gives it that skill." },
            "role": { "type": "string", "description": "Such as coding, research or planning" },
        },
        "required": ["task"],
    });
    let spec = ToolSpec {
        name: RUN_WORKERS.into(),
        description: "Split a complex task into independent parts that workers do in parallel, and get all their results.".into(),
        parameters: json!({ "type": "object", "properties": { "tasks": { "type": "array", "items": task } }, "required": ["tasks"] }),
    };
    HostTool { spec, effects: false, reach: Reach::Listed }
}

impl Dispatcher<'_> {
    pub(super) async fn run_workers(
        &self,
        call: &ToolCall,
        Split { tasks }: Split,
    ) -> Result<ToolOutput, Halt> {
        let run = self.caller.run;
        let config = &run.snapshot.settings().workers;
        if !(1..=config.tasks.get() as usize).contains(&tasks.len()) {
            return Ok(failure(format!("Give from 1 to {} tasks, not {}.", config.tasks, tasks.len())));
        }
        if tasks.iter().any(|task| task.parts().0.trim().is_empty()) {
            return Ok(failure("A task is empty. Say what each worker is to do."));
        }
        let width = Width { running: config.parallel.get() as usize, open: tasks.len() };
        let reports = fan_out(run, tasks.len(), width, |index| self.work(call, &tasks, index)).await?;
        let text = reports.iter().map(|report| report.text.as_str()).collect::<Vec<_>>().join("\n\n");
        Ok(ToolOutput { text, ok: reports.iter().any(|report| report.ok) })
    }

    async fn work(&self, call: &ToolCall, tasks: &[Task], index: usize) -> Result<ToolOutput, Halt> {
        let (run, (task, role), number) = (self.caller.run, tasks[index].parts(), index as u32 + 1);
        let key = format!("{}/{}.{number}", self.step.key, call.id);
        let (skill, picked_by) = self.skill_for(&key, task, role).await;
        let attempt = async {
            let entry = skill.as_deref().map(|id| run.skill(id)).transpose()?;
            let worker = Worker {
                call: call.id.clone(),
                number,
                of: tasks.len() as u32,
                role: role.map(str::to_owned),
                picked_by,
            };
            let assignment = Assignment { worker, ceiling: &self.grant };
            let step = Step {
                key: &key,
                skill: entry,
                input: task,
                instructions: entry.is_none().then_some(NO_SKILL),
                // Work that began on a local model must not move to the default one, which may be hosted.
                model: entry.is_none_or(|entry| entry.skill.model.is_none()).then(|| self.setup.model.name()),
                assignment: Some(&assignment),
                ..Step::default()
            };
            super::answer(run, &step).await
        };
        // A failure is a result, so that it is not tried again each time that another worker is answered.
        let settled = async {
            match attempt.await {
                Err(Halt::Failed(text)) => {
                    Ok(Output { text, port: Some(ERROR_PORT.into()), ..Output::default() })
                }
                other => other,
            }
        };
        let output = run.once(&key, settled).await?;
        let (failed, text) = (output.port.is_some(), handed_on(output));
        let (skill, verdict) = (skill.as_deref().unwrap_or("no skill"), if failed { " failed" } else { "" });
        Ok(ToolOutput { text: format!("## Worker {number} ({skill}){verdict}\n\n{text}"), ok: !failed })
    }

    /// A worker that has begun keeps its skill, whatever has been added since.
    async fn skill_for(&self, key: &str, task: &str, role: Option<&str>) -> (Option<String>, PickedBy) {
        let run = self.caller.run;
        let recorded = run.log.history(|history| match &history.step(key).first()?.event {
            RunEvent::StepStarted { skill, call: Some(StepSetup { worker: Some(worker), .. }), .. } => {
                Some((skill.clone(), worker.picked_by))
            }
            _ => None,
        });
        if let Some(recorded) = recorded {
            return recorded;
        }
        let (snapshot, agent) = (Arc::clone(&run.snapshot), run.info.agent.clone());
        let (task, role) = (task.to_owned(), role.map(str::to_owned));
        skillwire_common::threads::blocking(move || pick::pick(&snapshot, &agent, &task, role.as_deref()))
            .await
    }
}
