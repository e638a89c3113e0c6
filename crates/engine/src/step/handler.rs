//! What every tool is to the engine: a handler, which is made from a call's arguments and then run.

use std::borrow::Cow;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use skillwire_protocol::{FailureCode, Preview, StageVersion, StepPath};
use skillwire_tools::{Call, Grant, ToolOutput};

use super::{Setup, Step};
use crate::run::{Halt, RunContext, changes};

pub(super) type Running<'a> = BoxFuture<'a, Result<ToolOutput, Halt>>;

pub(super) trait Handler: Send + Sync {
    /// What a person is asked to approve. An error is the call's result, and then nobody is asked.
    fn preview<'a>(&'a self, _: &'a Invocation<'_>) -> BoxFuture<'a, Result<Preview, String>> {
        async { Err("This tool has nothing that could be approved.".into()) }.boxed()
    }

    fn run<'a>(self: Box<Self>, call: &'a mut Invocation<'_>) -> Running<'a>;
}

/// Who makes a call.
#[derive(Clone, Copy)]
pub(crate) enum CallSource<'a> {
    Model(&'a Step<'a>, &'a Setup<'a>),
    /// A pipeline's `tool:` stage. Its results are data, and are never cut.
    Stage(&'a StageVersion),
    /// An MCP client.
    Client,
    /// A person has asked to set this skill up.
    Setup(&'a str),
}

/// The step in which calls are made.
#[derive(Clone, Copy)]
pub(crate) struct CallSite<'a> {
    pub run: &'a RunContext,
    pub path: &'a StepPath,
    pub source: CallSource<'a>,
    /// The bytes of one result that the model has room for. None when no model of this run reads it.
    pub share: Option<usize>,
}

/// One call, as its handler sees it.
pub(super) struct Invocation<'a> {
    pub site: CallSite<'a>,
    pub id: &'a str,
    /// A handler that narrows it does so for the rest of the step.
    pub grant: Cow<'a, Grant>,
    /// What a person has approved, if one was asked.
    pub approved: Option<Preview>,
}

impl<'a> CallSite<'a> {
    pub(super) fn skill(self) -> Option<&'a str> {
        if let CallSource::Setup(skill) = self.source {
            return Some(skill);
        }
        self.model_step().ok()?.0.skill.map(|entry| entry.skill.id.as_str())
    }

    pub(super) fn stage(self) -> Option<&'a StageVersion> {
        if let CallSource::Stage(stage) = self.source { Some(stage) } else { None }
    }

    /// For the tools that only a model is offered.
    pub(super) fn model_step(self) -> Result<(&'a Step<'a>, &'a Setup<'a>), Halt> {
        match self.source {
            CallSource::Model(step, setup) => Ok((step, setup)),
            CallSource::Stage(_) | CallSource::Client | CallSource::Setup(_) => {
                Err(Halt::failed(FailureCode::Internal, "Only a model can use this tool."))
            }
        }
    }
}

/// A built-in tool or an MCP server's.
impl Handler for Call {
    fn preview<'a>(&'a self, _: &'a Invocation<'_>) -> BoxFuture<'a, Result<Preview, String>> {
        Call::preview(self).map(Ok).boxed()
    }

    fn run<'a>(mut self: Box<Self>, invocation: &'a mut Invocation<'_>) -> Running<'a> {
        let Invocation { site, id, .. } = *invocation;
        if let Some(launch) = self.launch() {
            return site.run_command(id, launch).boxed();
        }
        async move {
            let Some(place) = self.observer() else { return Ok(Call::run(*self).await) };
            let (observer, recording) = changes::begin(site.run, site.path).await?;
            *place = Some(observer);
            let output = Call::run(*self).await;
            Ok(changes::with_refusal(output, recording.finish().await))
        }
        .boxed()
    }
}
