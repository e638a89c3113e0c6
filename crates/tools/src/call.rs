//! A call that passed its grant and has not run yet.

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde_json::Value;
use skillwire_protocol::{ApprovalKind, Preview, PreviewFormat, Tier};
use url::Url;

use crate::Exposure;
use crate::text::one_line;
use crate::tool::Tool;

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
    pub text: String,
    pub ok: bool,
}

/// What the model is told: the result, or why there is none.
pub(crate) type Outcome = Result<String, String>;

pub(crate) trait Job: Send + Sync {
    fn run(self: Box<Self>) -> BoxFuture<'static, Outcome>;

    /// None shows the arguments.
    fn preview(&self) -> BoxFuture<'_, Option<Preview>> {
        std::future::ready(None).boxed()
    }

    fn caution(&self) -> Caution<'_> {
        Caution::None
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
    tool: String,
    effects: bool,
    approval: Option<ApprovalKind>,
    arguments: Value,
    job: Option<Box<dyn Job>>,
}

impl Call {
    pub(crate) fn new(
        tool: &Tool,
        arguments: Value,
        job: Option<Box<dyn Job>>,
        tier: Tier,
        exposure: &Exposure,
    ) -> Self {
        let waits = |needed: bool| (needed && tier == Tier::Supervised).then_some(ApprovalKind::Call);
        let approval = match job.as_ref().map_or(Caution::None, |job| job.caution()) {
            Caution::Always => Some(ApprovalKind::SingleCall),
            Caution::Fetches(url) => waits(exposure.could_leak_to(url)),
            Caution::None => waits(tool.effects),
        };
        Self { tool: tool.name().to_owned(), effects: tool.effects, approval, arguments, job }
    }

    pub fn tool(&self) -> &str {
        &self.tool
    }

    pub fn effects(&self) -> bool {
        self.effects
    }

    /// The approval that must come before [`Call::run`].
    pub fn approval(&self) -> Option<ApprovalKind> {
        self.approval
    }

    pub async fn preview(&self) -> Preview {
        if let Some(job) = &self.job
            && let Some(preview) = job.preview().await
        {
            return preview;
        }
        let text = format!("{:#}", self.arguments);
        Preview { title: format!("Call {}", self.tool), format: PreviewFormat::Json, text }
    }

    /// Some for a host tool, which the engine then runs.
    pub fn host_arguments(&self) -> Option<&Value> {
        self.job.is_none().then_some(&self.arguments)
    }

    /// Bounded in time and size. Dropping the future ends every process that the call started.
    pub async fn run(self) -> ToolOutput {
        let outcome = match self.job {
            Some(job) => job.run().await,
            None => Err(format!("{} cannot be called from here.", self.tool)),
        };
        ToolOutput { ok: outcome.is_ok(), text: outcome.unwrap_or_else(|problem| problem) }
    }
}

impl std::fmt::Debug for Call {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}({})", self.tool, self.arguments)
    }
}

/// Runs disk or processor work off the async runtime.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, String> + Send + 'static,
) -> Result<T, String> {
    tokio::task::spawn_blocking(work).await.map_err(|error| format!("The tool failed: {error}"))?
}
