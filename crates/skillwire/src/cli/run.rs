//! `skillwire run`.

use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::process::ExitCode;

use anyhow::{Context as _, Result};
use futures_util::StreamExt;
use reqwest::{Method, RequestBuilder};
use skillwire_protocol::{
    ApprovalList, Cut, Event, Origin, Run, RunDetail, RunEvent, RunRecord, RunRequest, RunStatus, StateEvent,
    Status, StepPath,
};

use super::approve;
use super::attachment::Attachment;
use super::serve::stop_signal;
use crate::client::Client;
use crate::terminal::{self, ProgressDisplay, harmless};
use skillwire_app::Environment;

/// The run waits for a person, and there is no terminal to ask at.
const EXIT_WAITING: u8 = 3;

#[derive(clap::Args)]
pub struct Args {
    /// The message, or - to read it from standard input
    #[arg(required_unless_present = "files")]
    message: Option<String>,
    /// Attach this file. Repeat it for more
    #[arg(long = "file", value_name = "PATH")]
    files: Vec<PathBuf>,
    /// Run this pipeline on the message
    #[arg(long, value_name = "NAME", conflicts_with = "skill")]
    pipeline: Option<String>,
    /// Give the message to this skill
    #[arg(long, value_name = "ID")]
    skill: Option<String>,
    /// Continue this conversation, or start one with this id
    #[arg(long, value_name = "ID")]
    conversation: Option<String>,
    /// The agent that answers
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Print the whole run as JSON
    #[arg(long)]
    pub json: bool,
}

pub async fn execute(environment: Environment, args: Args) -> Result<ExitCode> {
    let Args { message, files, pipeline, skill, conversation, agent, json } = args;
    let limit = environment.config.limits.file_bytes;
    let files: Vec<_> =
        files.into_iter().map(|path| Attachment::check(path, limit)).collect::<Result<_>>()?;
    let message = message.unwrap_or_default();
    let message = if message == "-" { piped_text().context("cannot read the message")? } else { message };
    let channel = Some(Origin::Cli);
    let mut request = RunRequest {
        message,
        pipeline,
        skill,
        conversation,
        agent,
        channel,
        stream: Some(true),
        ..Default::default()
    };
    let client = Client::connect(environment).await?;
    let start = async {
        for file in &files {
            let id = file.upload(&client).await?;
            request.files.get_or_insert_default().push(id);
        }
        Ok(client.request(Method::POST, "/api/runs").json(&request))
    };
    let code = attend(&client, start, json).await;
    client.close().await;
    code
}

/// Follows a run and prints its result. `start` gives the request that answers with the run's events.
pub async fn attend(
    client: &Client,
    start: impl Future<Output = Result<RequestBuilder>>,
    json: bool,
) -> Result<ExitCode> {
    let mut view = View { live: !json && std::io::stdout().is_terminal(), ..View::default() };
    tokio::select! {
        followed = async { converse(client, start.await?, &mut view).await } => followed?,
        () = stop_signal()? => drop(client.post::<Run>(&format!("{}/cancel", view.path()?), &()).await?),
    }
    let detail: RunDetail = client.get(&view.path()?).await?;
    let written = written_paths(client, &detail.run).await?;
    if json {
        terminal::print_json(&detail)?;
    }
    let code = view.conclude(&detail.run, json);
    skillwire_engine::notices(&detail.events).iter().for_each(|text| eprintln!("note: {}", harmless(text)));
    written.iter().for_each(|path| eprintln!("wrote {}", harmless(&path.to_string_lossy())));
    Ok(code)
}

/// Where the files are that the run made or changed. The workspace is seldom the folder that the command runs in.
async fn written_paths(client: &Client, run: &Run) -> Result<Vec<PathBuf>> {
    if run.files.is_empty() {
        return Ok(Vec::new());
    }
    let Status { workspace, .. } = client.get("/api/status").await?;
    Ok(run.files.iter().filter_map(|file| Some(Path::new(&workspace).join(file.path.as_ref()?))).collect())
}

fn piped_text() -> Result<String> {
    let mut bytes = Vec::new();
    std::io::stdin().read_to_end(&mut bytes)?;
    Ok(skillwire_catalog::decode(&bytes)?)
}

/// Follows the run to its end, asking at the terminal whenever it waits.
async fn converse(client: &Client, first: RequestBuilder, view: &mut View) -> Result<()> {
    view.follow(client, first).await?;
    while view.waiting && std::io::stdin().is_terminal() {
        let waiting: ApprovalList = client.get("/api/approvals").await?;
        if let Some(approval) =
            waiting.approvals.into_iter().find(|approval| Some(&approval.run) == view.run.as_ref())
        {
            let path = format!("/api/approvals/{}", approval.id);
            let Some(decision) = tokio::task::spawn_blocking(move || approve::ask(&approval)).await?? else {
                break;
            };
            // It may have been answered in the page meanwhile, and then the run has gone on all the same.
            if let Err(error) = client.post::<Run>(&path, &decision).await {
                eprintln!("{}", harmless(&error.to_string()));
            }
        }
        view.follow(
            client,
            client.request(Method::GET, &format!("{}/events?from={}", view.path()?, view.seen)),
        )
        .await?;
    }
    Ok(())
}

/// What the terminal has been shown. The answer goes to standard output, and all else to standard error.
#[derive(Default)]
struct View {
    /// A person is watching, so text is shown as it streams.
    live: bool,
    run: Option<String>,
    seen: u32,
    waiting: bool,
    /// The step whose text is being shown. Steps that run beside it would garble it.
    speaking: Option<StepPath>,
    /// The latest reply, as far as it was shown.
    shown: String,
    /// A step whose reply stopped short, and at which limit.
    cut_short: Option<(StepPath, Cut)>,
    progress: ProgressDisplay,
}

impl View {
    fn path(&self) -> Result<String> {
        Ok(format!("/api/runs/{}", self.run.as_ref().context("the run did not start")?))
    }

    async fn follow(&mut self, client: &Client, request: RequestBuilder) -> Result<()> {
        let mut events = pin!(client.events(request).await?);
        while let Some(event) = events.next().await {
            match event? {
                Event::Run(record) => self.show(record),
                Event::State(StateEvent::Progress { progress }) => self.progress.show(&progress),
                Event::State(_) => {}
            }
        }
        Ok(())
    }

    fn show(&mut self, RunRecord { run, n, event, .. }: RunRecord) {
        self.run = Some(run);
        self.seen = n + u32::from(!matches!(event, RunEvent::Token { .. }));
        self.waiting = event == RunEvent::Waiting;
        if let RunEvent::StepFinished { step, cut: Some(cut), .. } = &event {
            self.cut_short = Some((step.clone(), *cut));
        }
        match event {
            _ if !self.live => {}
            RunEvent::Token { step, text }
                if self.speaking.as_ref().is_none_or(|speaking| *speaking == step) =>
            {
                if self.speaking.replace(step).is_none() {
                    self.shown.clear();
                }
                terminal::print(&text);
                self.shown.push_str(&text);
            }
            RunEvent::Replied { step, .. } | RunEvent::StepFinished { step, .. }
                if self.speaking.as_ref() == Some(&step) =>
            {
                self.speaking = None;
                terminal::print("\n");
            }
            RunEvent::StepStarted { skill: Some(skill), .. } => self.note(&format!("[{skill}]")),
            RunEvent::ToolCalled { tool, .. } => self.note(&format!("  calls {tool}")),
            RunEvent::ToolRefused { tool, reason, .. } => self.note(&format!("  refused {tool}: {reason}")),
            _ => {}
        }
    }

    fn note(&self, line: &str) {
        if self.speaking.is_none() {
            eprintln!("{}", harmless(line));
        }
    }

    fn conclude(&self, run: &Run, json: bool) -> ExitCode {
        let id = &run.id;
        match (run.status, &run.output) {
            (RunStatus::Done, Some(output)) => {
                if !json && output.trim() != self.shown.trim() {
                    terminal::print(&format!("{}\n", output.trim_end()));
                }
                if let Some((step, cut)) = &self.cut_short {
                    eprintln!("warning: the reply of step {} stops short, at {cut}", harmless(step.as_str()));
                }
                return ExitCode::SUCCESS;
            }
            (RunStatus::Waiting, _) => {
                eprintln!(
                    "Run {id} waits for an approval. Answer it in the page, or run this at a terminal."
                );
                return ExitCode::from(EXIT_WAITING);
            }
            _ => eprintln!("error: {}", harmless(run.error.as_deref().unwrap_or("the run was cancelled"))),
        }
        ExitCode::FAILURE
    }
}
