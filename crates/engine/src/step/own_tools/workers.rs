//! `run_workers`: a task split among child steps that run side by side, none with more than its parent's grant.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;
use skillwire_protocol::{PickedBy, Port, RunEvent, StepPath, StepSetup, Worker};
use skillwire_tools::{Grant, HostTool, Reach, ToolOutput};

use super::{describe, worker_skill};
use crate::run::{Halt, Output, RunContext, Width, fan_out};
use crate::step::handler::{Handler, Invocation, Running};
use crate::step::{Step, answer, handed_on};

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
    let description =
        "Split a complex task into independent parts that workers do in parallel, and get all their results.";
    describe(
        RUN_WORKERS,
        Reach::Listed,
        description,
        json!({ "tasks": { "type": "array", "items": task } }),
        &["tasks"],
    )
}

impl Handler for Split {
    fn run<'a>(self: Box<Self>, call: &'a mut Invocation<'_>) -> Running<'a> {
        Box::pin(run_workers(call, self.tasks))
    }
}

async fn run_workers(call: &Invocation<'_>, tasks: Vec<Task>) -> Result<ToolOutput, Halt> {
    let run = call.site.run;
    let config = &run.snapshot.settings().workers;
    if !(1..=config.tasks.get() as usize).contains(&tasks.len()) {
        return Ok(ToolOutput::failure(format!(
            "Give from 1 to {} tasks, not {}.",
            config.tasks,
            tasks.len()
        )));
    }
    if tasks.iter().any(|task| task.parts().0.trim().is_empty()) {
        return Ok(ToolOutput::failure("A task is empty. Say what each worker is to do."));
    }
    let width = Width { running: config.parallel.get() as usize, open: tasks.len() };
    let reports = fan_out(run, tasks.len(), width, |index| work(call, &tasks, index)).await?;
    let text = reports.iter().map(|report| report.content.text()).collect::<Vec<_>>().join("\n\n");
    Ok(ToolOutput { ok: reports.iter().any(|report| report.ok), ..ToolOutput::success(text) })
}

async fn work(call: &Invocation<'_>, tasks: &[Task], index: usize) -> Result<ToolOutput, Halt> {
    let run = call.site.run;
    let (parent, setup) = call.site.model_step()?;
    let (task, role) = tasks[index].parts();
    let number = index as u32 + 1;
    let path = parent.path.child(format_args!("{}.{number}", call.id));
    let (skill, picked_by) = skill_for(run, &path, task, role).await;
    let attempt = async {
        let entry = skill.as_deref().map(|id| run.skill(id)).transpose()?;
        let worker = Worker {
            call: call.id.to_owned(),
            number,
            of: tasks.len() as u32,
            role: role.map(str::to_owned),
            picked_by,
        };
        let assignment = Assignment { worker, ceiling: &call.grant };
        let step = Step {
            path: path.clone(),
            skill: entry,
            input: task,
            instructions: entry.is_none().then_some(NO_SKILL),
            model: setup.model_for_child(entry),
            assignment: Some(&assignment),
            ..Step::default()
        };
        answer(run, &step).await
    };
    // A failure is a result, so that it is not tried again each time that another worker is answered.
    let settled = async {
        match attempt.await {
            Err(Halt::Failed(failure)) => Ok(Output::through(Port::Error, failure.message)),
            other => other,
        }
    };
    let output = run.once(&path, settled).await?;
    let ok = output.port.is_none();
    let skill = skill.as_deref().unwrap_or("no skill");
    let verdict = if ok { "" } else { " failed" };
    Ok(ToolOutput {
        ok,
        ..ToolOutput::success(format!("## Worker {number} ({skill}){verdict}\n\n{}", handed_on(output)))
    })
}

/// A worker that has begun keeps its skill, whatever has been added since.
async fn skill_for(
    run: &RunContext,
    path: &StepPath,
    task: &str,
    role: Option<&str>,
) -> (Option<String>, PickedBy) {
    let recorded = run.log.history(|history| match &history.step(path).first()?.event {
        RunEvent::StepStarted { skill, call: Some(StepSetup { worker: Some(worker), .. }), .. } => {
            Some((skill.clone(), worker.picked_by))
        }
        _ => None,
    });
    if let Some(recorded) = recorded {
        return recorded;
    }
    let (snapshot, agent) = (Arc::clone(&run.snapshot), run.info.agent.clone());
    let task = task.to_owned();
    let role = role.map(str::to_owned);
    skillwire_common::threads::blocking(move || worker_skill::pick(&snapshot, &agent, &task, role.as_deref()))
        .await
}
