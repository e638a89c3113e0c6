//! One run of a program: what a person is shown of it, and starting it.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use skillwire_protocol::{Preview, PreviewFormat};
use skillwire_sandbox::{Ending, Observer, Report};

use super::interpreters::Language;
use super::output::{self, Finished, Printed};
use super::process::{Attending, Process, Shared};
use super::{Sandbox, git};
use crate::call::{Caution, Job, ToolOutput, blocking};
use crate::files::Found;
use crate::grant::{Access, Bounds, PlainCommand};

/// For a program that shares its loopback with no other of Skillwire's.
const UNATTENDED_LOOPBACK: Ipv4Addr = Ipv4Addr::new(127, 1, 0, 1);
const STOP_PATIENCE: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct Launch {
    pub(super) sandbox: Arc<Sandbox>,
    pub(super) bounds: Bounds,
    pub(super) text: String,
    /// What a tool stage hands over as data.
    pub(super) env: BTreeMap<String, String>,
    pub(super) form: Form,
    pub(super) confined: bool,
    pub(super) background: bool,
    /// It may change the git repository, and so needs a person's approval.
    pub(super) commits: bool,
    pub(super) loopback: Ipv4Addr,
    /// A person can be asked about hosts.
    pub(crate) may_ask: bool,
}

#[derive(Clone)]
pub(super) enum Form {
    Code(Language),
    Shell,
    Words(PlainCommand),
}

impl Launch {
    pub(super) fn new(
        sandbox: &Arc<Sandbox>,
        bounds: &Bounds,
        text: String,
        env: BTreeMap<String, String>,
        form: Form,
    ) -> Self {
        let confined = sandbox.why_absent.is_none();
        let is_shell = !matches!(form, Form::Code(Language::Python | Language::JavaScript));
        let commits = confined
            && is_shell
            && bounds.disk == Access::Write
            && git::changes_repository(&text)
            && sandbox.has_closed_repository();
        let (sandbox, bounds) = (Arc::clone(sandbox), bounds.clone());
        Self {
            sandbox,
            bounds,
            text,
            env,
            form,
            confined,
            background: false,
            commits,
            loopback: UNATTENDED_LOOPBACK,
            may_ask: false,
        }
    }

    /// The command or the code.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn is_background(&self) -> bool {
        self.background
    }

    /// How long it may be left alone, in the background or waiting for a person.
    pub fn idle_limit(&self) -> Duration {
        Duration::from_secs(self.sandbox.config.idle_seconds.unwrap_or(1800).min(u32::MAX.into()))
    }

    /// Programs with the same `loopback` can reach each other.
    pub fn start(self, loopback: Ipv4Addr, observer: Option<Arc<dyn Observer>>) -> Process {
        let process = Process::new(Printed::new(self.bounds.verbatim, self.background), observer);
        let shared = Arc::clone(&process.shared);
        tokio::spawn(async move {
            // A bug must not leave the call waiting for ever.
            let running =
                std::panic::AssertUnwindSafe(Self { loopback, ..self }.execute(&shared)).catch_unwind();
            shared.end(running.await.unwrap_or_else(|_| Err("The command hit a bug in Skillwire.".into())));
        });
        process
    }

    async fn execute(self, shared: &Arc<Shared>) -> Result<Finished, String> {
        let (sandbox, may_ask) = (Arc::clone(&self.sandbox), self.may_ask);
        let (program, mut policy) = blocking(move || self.prepare().map_err(output::not_started)).await?;
        let (attending, gone) = Attending::new(shared, sandbox, may_ask);
        policy.observer = Some(attending.clone());
        let (executable, limits) = (program.executable.clone(), policy.limits);
        let report =
            match shared.stop.run_until_cancelled(skillwire_sandbox::run(program, policy, attending)).await {
                Some(report) => report.map_err(|error| output::explain(error, &executable))?,
                None => {
                    // Its files must not change after they have been looked at.
                    let _ = tokio::time::timeout(STOP_PATIENCE, gone).await;
                    Report { ending: Ending::Killed, reached_process_limit: false, refused: Vec::new() }
                }
            };
        Ok(Finished { report, limits })
    }
}

impl Sandbox {
    /// Whether code could meet a repository that the operator has not opened to it.
    fn has_closed_repository(&self) -> bool {
        let is_opened = self.config.write.iter().any(|path| path.ends_with(".git"));
        !is_opened
            && self.jail.survey(Access::Write).1.iter().any(|found| matches!(found, Found::WorkTree(_)))
    }
}

impl Job for Launch {
    fn run(self: Box<Self>) -> BoxFuture<'static, ToolOutput> {
        async move { self.start(UNATTENDED_LOOPBACK, None).unattended().await }.boxed()
    }

    fn preview(&self) -> BoxFuture<'_, Option<Preview>> {
        let what = match &self.form {
            Form::Code(language) => format!("{} code", language.name()),
            _ if self.background => "a background process".into(),
            _ => "a command".into(),
        };
        let terms = match (self.confined, self.commits) {
            _ if self.sandbox.why_absent.is_some() => {
                "with all of your rights, since this system has no sandbox"
            }
            (false, _) => "outside the sandbox, with all of your rights",
            (true, true) => "in the sandbox, and let it change the git repository",
            (true, false) => "in the sandbox",
        };
        let mut text = self.text.clone();
        for (name, value) in &self.env {
            let _ = write!(text, "\n# The variable {name} holds {value:?}");
        }
        let preview = Preview { title: format!("Run {what} {terms}"), format: PreviewFormat::Command, text };
        std::future::ready(Some(preview)).boxed()
    }

    fn caution(&self) -> Caution<'_> {
        if self.confined && !self.commits { Caution::None } else { Caution::Always }
    }

    fn launch(&self) -> Option<&Launch> {
        Some(self)
    }
}
