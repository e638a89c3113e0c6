//! A call that passed its grant and has not run yet.

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde_json::Value;
use skillwire_protocol::{ApprovalKind, Content, Preview, PreviewFormat, Tier, ToolSpec};
use skillwire_sandbox::Observer;
use url::Url;

use crate::text::one_line;
use crate::tool::{Reach, ToolFacts};
use crate::{Exposure, Launch};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Rejection {
    /// The tool, command or path is unknown or outside the grant.
    #[error("{0}")]
    Refused(String),
    /// The arguments are wrong.
    #[error("{0}")]
    Invalid(String),
}

impl Rejection {
    /// On one line, so that echoed arguments cannot pass for a search result.
    pub(crate) fn invalid(message: impl AsRef<str>) -> Self {
        Self::Invalid(one_line(message.as_ref()))
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ToolOutput {
    pub content: Content,
    pub ok: bool,
    /// The call was cut off or its result was lost, so it may or may not have had its effects.
    pub in_doubt: bool,
}

impl ToolOutput {
    pub fn success(content: impl Into<Content>) -> Self {
        Self { content: content.into(), ok: true, in_doubt: false }
    }

    pub fn failure(content: impl Into<Content>) -> Self {
        Self { ok: false, ..Self::success(content) }
    }

    pub fn in_doubt(content: impl Into<Content>) -> Self {
        Self { in_doubt: true, ..Self::failure(content) }
    }

    pub fn into_result(self) -> Result<String, String> {
        let text = self.content.into_text();
        if self.ok { Ok(text) } else { Err(text) }
    }
}

impl From<Outcome> for ToolOutput {
    fn from(outcome: Outcome) -> Self {
        outcome.map_or_else(Self::failure, Self::success)
    }
}

/// What the model is told: the result, or why there is none.
pub(crate) type Outcome = Result<String, String>;

pub(crate) trait Job: Send + Sync {
    fn run(self: Box<Self>) -> BoxFuture<'static, ToolOutput>;

    /// None shows the arguments.
    fn preview(&self) -> BoxFuture<'_, Option<Preview>> {
        std::future::ready(None).boxed()
    }

    fn caution(&self) -> Caution<'_> {
        Caution::None
    }

    /// Some for a job that runs a program.
    fn launch(&self) -> Option<&Launch> {
        None
    }

    /// Where a job that changes files keeps the observer that it tells first.
    fn observer(&mut self) -> Option<&mut Option<Arc<dyn Observer>>> {
        None
    }
}

/// What, beyond its tool's effects, makes a call wait for a person.
pub(crate) enum Caution<'a> {
    None,
    /// It waits in every tier, each time.
    Always,
    /// The URL could carry away what the run has read.
    Fetches(&'a Url),
}

pub struct Call {
    pub(crate) tool: Arc<ToolSpec>,
    pub(crate) facts: ToolFacts,
    pub(crate) tier: Tier,
    pub(crate) arguments: Value,
    /// None for a tool that the engine runs.
    pub(crate) job: Option<Box<dyn Job>>,
}

impl Call {
    /// The tool's own name, however the call spelt it.
    pub fn tool(&self) -> &str {
        &self.tool.name
    }

    pub fn facts(&self) -> ToolFacts {
        self.facts
    }

    /// The approval that must come before [`Call::run`], in a run that has seen this much.
    pub fn approval(&self, exposure: &Exposure) -> Option<ApprovalKind> {
        let needed = match self.job.as_ref().map_or(Caution::None, |job| job.caution()) {
            Caution::Always => return Some(ApprovalKind::SingleCall),
            Caution::Fetches(url) => exposure.could_leak_to(url),
            Caution::None => self.facts.effects,
        };
        // What is approved of a change to a skill is its diff, so no approval stands for later ones.
        let kind =
            if self.facts.reach == Reach::Management { ApprovalKind::SingleCall } else { ApprovalKind::Call };
        (needed && self.tier == Tier::Supervised).then_some(kind)
    }

    pub async fn preview(&self) -> Preview {
        if let Some(job) = &self.job
            && let Some(preview) = job.preview().await
        {
            return preview;
        }
        let text = format!("{:#}", self.arguments);
        Preview { title: format!("Call {}", self.tool()), format: PreviewFormat::Json, text }
    }

    /// Some for a host tool, which the engine then runs.
    pub fn host_arguments(&self) -> Option<&Value> {
        self.job.is_none().then_some(&self.arguments)
    }

    /// Some for a call that runs a program. A caller that can ask a person starts it, in the place of [`Call::run`].
    pub fn launch(&self) -> Option<Launch> {
        let mut launch = self.job.as_ref()?.launch()?.clone();
        launch.may_ask = self.tier == Tier::Supervised;
        Some(launch)
    }

    /// Some for a call that can change files. An observer that is put there hears of each change before it is made.
    pub fn observer(&mut self) -> Option<&mut Option<Arc<dyn Observer>>> {
        self.job.as_mut()?.observer()
    }

    /// Bounded in time and size. Dropping the future ends every process that the call started.
    pub async fn run(self) -> ToolOutput {
        match self.job {
            Some(job) => job.run().await,
            None => ToolOutput::failure(format!("{} cannot be called from here.", self.tool.name)),
        }
    }
}

impl std::fmt::Debug for Call {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}({})", self.tool(), self.arguments)
    }
}

/// Runs disk or processor work off the async runtime.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, String> + Send + 'static,
) -> Result<T, String> {
    tokio::task::spawn_blocking(work).await.map_err(|error| format!("The tool failed: {error}"))?
}
