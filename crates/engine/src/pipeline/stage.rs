//! What any stage can be wrapped in: a for-each, a loop, retries, a timeout and an error edge.

use std::time::Duration;

use serde_json::Value;
use skillwire_catalog::{MAX_ITEMS, ValueError, as_member, fill_call, fill_template, holds, items};
use skillwire_protocol::{
    FailureCode, FileInfo, ForEach, Loop, Port, Reads, RunEvent, Stage, StepPath, StepStatus,
};
use skillwire_tools::Grant;

use super::inputs::{Inputs, NamedFiles, all_files, joined};
use super::{Frame, actions};
use crate::run::{Halt, Output, RunFailure, Width, fan_out, merge_files};

const DEFAULT_CONCURRENCY: u32 = 4;
const FIRST_BACKOFF: Duration = Duration::from_millis(100);
const LONGEST_BACKOFF: Duration = Duration::from_secs(10);
/// Joins and templates can double a text at every stage.
const LONGEST_INPUT: usize = 16 << 20;

/// One execution of a stage's action: the whole stage, one item, or one round.
pub(super) struct Unit<'a> {
    pub frame: &'a Frame<'a>,
    pub index: usize,
    pub stage: &'a Stage,
    pub inputs: &'a Inputs<'a>,
    pub path: StepPath,
    /// `{{input}}`: what the edges bring, or the last round's output.
    pub input: &'a str,
    /// The files that come with that, or the item's own.
    brought: &'a [FileInfo],
    named_files: &'a NamedFiles,
    /// `{{item}}` and `{{index}}`.
    item: Option<(&'a str, String)>,
}

pub(super) async fn run<'a>(frame: &'a Frame<'a>, index: usize, inputs: Inputs<'a>) -> Result<Output, Halt> {
    let stage = &frame.pipeline.file.stages[index];
    let input = if inputs.edges.is_empty() { frame.message.to_owned() } else { joined(&inputs.edges) };
    let brought = if inputs.edges.is_empty() { frame.files.to_vec() } else { all_files(&inputs.edges) };
    let path = frame.path(index);
    let work = async {
        let named_files = &inputs.named_files(frame, stage, &brought).await?;
        let whole = Unit {
            frame,
            index,
            stage,
            inputs: &inputs,
            path: path.clone(),
            input: &input,
            brought: &brought,
            named_files,
            item: None,
        };
        let result = match (&stage.for_each, &stage.r#loop) {
            (Some(for_each), _) => whole.for_each(for_each).await,
            (None, Some(repeat)) => whole.repeat(repeat).await,
            (None, None) => whole.attempts().await,
        };
        match result {
            Err(Halt::Failed(failure)) if frame.is_wired(index, &Port::Error) => {
                Ok(Output::through(Port::Error, failure.message))
            }
            other => other,
        }
    };
    frame.run.once(&path, work).await
}

impl<'a> Unit<'a> {
    fn lookup(&self, name: &str) -> Option<&str> {
        match (name, &self.item) {
            ("message", _) => Some(self.frame.message),
            ("input", _) => Some(self.input),
            ("item", Some((item, _))) => Some(item),
            ("index", Some((_, index))) => Some(index),
            _ => match self.inputs.named.get(name) {
                Some(output) => Some(output.as_ref().map_or("", |output| &output.text)),
                None => self.named_files.paths.get(name).map(String::as_str),
            },
        }
    }

    fn is_for_each_file(&self) -> bool {
        self.stage.for_each.as_ref().is_some_and(|for_each| for_each.files == Some(true))
    }

    /// The files that the action works on.
    pub fn files(&self) -> Vec<FileInfo> {
        merge_files(self.brought.iter().chain(&self.named_files.further))
    }

    /// The text that the action works on.
    pub fn text(&self) -> Result<String, Halt> {
        let text = match (&self.stage.input, &self.item) {
            (Some(template), _) => {
                fill_template(template, &|name| self.lookup(name)).map_err(Halt::invalid_data)?
            }
            (None, Some((item, _))) if !self.is_for_each_file() => (*item).to_owned(),
            (None, _) => self.input.to_owned(),
        };
        if text.len() > LONGEST_INPUT {
            return Err(Halt::failed(
                FailureCode::Limit,
                format!("Its input is over the limit of {} MiB.", LONGEST_INPUT >> 20),
            ));
        }
        Ok(text)
    }

    pub fn arguments(&self, tool: &str, grant: &Grant) -> Result<Value, Halt> {
        let Some(args) = &self.stage.args else { return Ok(Value::Object(serde_json::Map::new())) };
        if let Some(template) = self.only_of_skipped(args).filter(|_| grant.has_effects()) {
            return Err(Halt::invalid_data(format!(
                "`{template}` has no text, because its stage was skipped. The call was not made, since it could empty something."
            )));
        }
        let tool = self.frame.run.snapshot.tools.resolve(tool).unwrap_or(tool);
        let schema =
            grant.specs().iter().find(|spec| spec.name == tool).map_or(&Value::Null, |spec| &spec.parameters);
        fill_call(tool, schema, args, &|name| self.lookup(name)).map_err(Halt::invalid_data)
    }

    /// An argument that is nothing but the outputs of stages which did not run.
    fn only_of_skipped<'v>(&self, args: &'v Value) -> Option<&'v str> {
        let if_skipped = |name: &str| self.inputs.named.get(name)?.is_none().then_some("");
        match args {
            Value::String(text) if !text.trim().is_empty() => {
                fill_template(text, &if_skipped).is_ok_and(|filled| filled.trim().is_empty()).then_some(text)
            }
            Value::Array(items) => items.iter().find_map(|item| self.only_of_skipped(item)),
            Value::Object(fields) => fields.values().find_map(|field| self.only_of_skipped(field)),
            _ => None,
        }
    }

    fn part<'b>(&'b self, number: usize, input: &'b str, item: Option<(&'b str, String)>) -> Unit<'b> {
        Unit { path: self.path.child(number), input, item, ..*self }
    }

    async fn once(&self) -> Result<Output, Halt> {
        self.frame.run.once(&self.path, self.attempts()).await
    }

    async fn for_each(&self, for_each: &ForEach) -> Result<Output, Halt> {
        self.frame.run.begin(&self.path, self.stage.skill.as_deref(), self.input, self.brought, None).await?;
        let list = match self.is_for_each_file() {
            true => self.paths().await?,
            false => items(for_each, self.input).map_err(Halt::invalid_data)?,
        };
        let most = for_each.concurrency.unwrap_or(DEFAULT_CONCURRENCY).max(1) as usize;
        // An item that waits for a person keeps its place, so that a long list asks a few things at a time.
        let width = Width { running: most, open: most };
        let outputs =
            fan_out(self.frame.run, list.len(), width, |number| self.item(number, &list[number])).await?;
        let members: Vec<String> = outputs.iter().map(|output| as_member(&output.content.text())).collect();
        let files = merge_files(outputs.iter().flat_map(|output| &output.files));
        Ok(Output { files, ..format!("[{}]", members.join(",")).into() })
    }

    async fn paths(&self) -> Result<Vec<String>, Halt> {
        // An empty list would end as done, with nothing read.
        if self.brought.is_empty() && self.inputs.edges.is_empty() {
            return Err(Halt::invalid_data(
                "It runs once for each file, and the message has none. Attach the files.",
            ));
        }
        if self.brought.len() > MAX_ITEMS {
            return Err(ValueError::TooManyItems(self.brought.len()).into());
        }
        let mut paths = Vec::new();
        for file in self.brought {
            paths.push(self.frame.run.path_of(file).await?);
        }
        Ok(paths)
    }

    async fn item(&self, number: usize, item: &str) -> Result<Output, Halt> {
        let brought = if self.is_for_each_file() { &self.brought[number..=number] } else { self.brought };
        let unit = Unit { brought, ..self.part(number, self.input, Some((item, number.to_string()))) };
        unit.once().await.map_err(|halt| halt.at(format_args!("Item {number}")))
    }

    async fn repeat(&self, repeat: &Loop) -> Result<Output, Halt> {
        self.frame.run.begin(&self.path, self.stage.skill.as_deref(), self.input, self.brought, None).await?;
        let mut brought = self.brought.to_vec();
        let mut made = Vec::new();
        let mut text = self.input.to_owned();
        for round in 1..=repeat.max as usize {
            let output = Unit { brought: &brought, ..self.part(round, &text, None) }.once().await?;
            brought = merge_files(self.brought.iter().chain(&output.files));
            made = output.files;
            text = output.content.into_text();
            if repeat
                .until
                .as_ref()
                .map(|until| holds(until, &text))
                .transpose()
                .map_err(Halt::invalid_data)?
                == Some(true)
            {
                break;
            }
        }
        Ok(Output { files: made, ..text.into() })
    }

    /// A further attempt goes on from the step's record, so calls that have finished are not made again.
    /// What was refused, by a person or a grant, is not asked for again, and nor is an effect that may have happened.
    async fn attempts(&self) -> Result<Output, Halt> {
        loop {
            let result = self.within_timeout().await;
            let Err(Halt::Failed(RunFailure { code, message: cause })) = result else { return result };
            // Counted in the log, because a stage that waited for a person is entered anew.
            let (failures, refused) = self
                .frame
                .run
                .log
                .history(|history| (history.failures(&self.path), history.ends_refused(&self.path)));
            if failures >= self.stage.retries.unwrap_or(0)
                || (refused && self.stage.tool.is_some())
                || self.stage.approval.is_some()
            {
                return Err(Halt::failed(code, cause));
            }
            if self.frame.run.log.history(|history| history.ends_in_doubt(&self.path)) {
                return Err(Halt::failed(
                    code,
                    format!("{cause} It was not retried, since that could repeat an effect."),
                ));
            }
            self.frame.run.finish(&self.path, StepStatus::Failed, &cause.into());
            tokio::time::sleep((FIRST_BACKOFF * 2u32.pow(failures.min(16))).min(LONGEST_BACKOFF)).await;
        }
    }

    async fn within_timeout(&self) -> Result<Output, Halt> {
        let Some(limit) = self.stage.timeout.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        else {
            return actions::perform(self).await;
        };
        let result = tokio::time::timeout(limit, actions::perform(self)).await;
        let run = self.frame.run;
        run.resources.checkpoints.settle_abandoned(&run.info.id).await;
        result.unwrap_or_else(|_| {
            let cause = format!("It took longer than its timeout of {} s.", limit.as_secs_f64());
            self.close_what_was_cut(&cause);
            Err(Halt::failed(FailureCode::Timeout, cause))
        })
    }

    /// Gives the calls and steps that a timeout dropped an end, so that none looks as if a crash had cut it.
    fn close_what_was_cut(&self, cause: &str) {
        let run = self.frame.run;
        let inside = self.path.descendants();
        let (calls, steps) = run.log.history(|history| (history.cut_calls(), history.open_steps(&self.path)));
        for (step, call, tool) in
            calls.into_iter().filter(|(step, ..)| *step == self.path || inside.contains(step))
        {
            // What it had read by then is not known.
            let output =
                "The call was stopped by the stage's timeout, and may have partly taken effect.".into();
            run.log.record(RunEvent::ToolFinished {
                step,
                call,
                tool,
                output,
                ok: false,
                in_doubt: true,
                reads: Some(Reads::LocalFiles),
                shortened: false,
                files: Vec::new(),
            });
        }
        steps.iter().for_each(|step| run.finish(step, StepStatus::Failed, &cause.to_owned().into()));
    }
}
