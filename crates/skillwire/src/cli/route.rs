//! `skillwire route`.

use std::fmt::Write;
use std::process::ExitCode;

use anyhow::Result;
use skillwire_protocol::{IndexState, PromptPreview, RouteAnswer, RouteRequest, RoutedBy};

use crate::client::Client;
use crate::terminal;
use skillwire_app::Environment;

#[derive(clap::Args)]
pub struct Args {
    message: String,
    /// How many candidates to show
    #[arg(long, default_value_t = 10)]
    limit: u32,
    /// Also show the exact prompt and grant of the first model call
    #[arg(long)]
    prompt: bool,
    /// Route for this agent
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Print the answer as JSON
    #[arg(long)]
    pub json: bool,
}

pub async fn execute(environment: Environment, args: Args) -> Result<ExitCode> {
    let Args { message, limit, prompt, agent, json } = args;
    let request =
        RouteRequest { message, limit: Some(limit), agent, prompt: Some(prompt), ..RouteRequest::default() };
    let client = Client::connect(environment).await?;
    let answer = ask(&client, &request).await;
    client.close().await;
    if json {
        terminal::print_json(&answer?)?
    } else {
        terminal::print(&describe(&answer?)?)
    }
    Ok(ExitCode::SUCCESS)
}

/// A server of this command's own finishes its index first, so that the ranking is the one that a run would get.
async fn ask(client: &Client, request: &RouteRequest) -> Result<RouteAnswer> {
    let progress = client.own.as_ref().map(|own| own.app.state.feed.progress());
    let answer: RouteAnswer = client.post("/api/route", request).await?;

    let Some((own, progress)) = client.own.as_ref().zip(progress).filter(|_| ranking_decides(&answer)) else {
        return Ok(answer);
    };
    if answer.index == IndexState::Building {
        tokio::spawn(super::serve::show_progress(progress));
        let router = own.app.state.snapshot().services.router.clone();
        tokio::task::spawn_blocking(move || router.wait_until_indexed()).await?;
    }
    client.post("/api/route", request).await
}

fn ranking_decides(answer: &RouteAnswer) -> bool {
    matches!(answer.routing.by, RoutedBy::Fallback | RoutedBy::Ranker)
}

fn describe(answer: &RouteAnswer) -> Result<String> {
    let mut text = format!("{}\n", answer.routing.reason);
    let width = answer.candidates.iter().map(|candidate| candidate.id.chars().count()).max().unwrap_or(0);
    for (place, candidate) in (1..).zip(&answer.candidates) {
        let reason = if candidate.reason == answer.routing.reason { "chosen" } else { &candidate.reason };
        write!(text, "\n{place:>3}. {:width$}  {:6.2}  {reason}", candidate.id, candidate.score)?;
    }
    if ranking_decides(answer) && answer.index != IndexState::Ready && !answer.candidates.is_empty() {
        text.push_str("\n\nRanked by words alone: the sentence encoder is off, missing or still indexing.");
    }
    if let Some(PromptPreview { model, system, preface, message, tools, withheld, loaded }) = &answer.prompt {
        let names: Vec<&str> = tools.iter().map(|tool| tool.name.as_str()).collect();
        write!(
            text,
            "\n\nModel: {model}\nTools: {}",
            if names.is_empty() { "none".into() } else { names.join(", ") }
        )?;
        for group in withheld {
            write!(text, "\nWithheld: {} ({})", group.tools.join(", "), group.reason)?;
        }
        for part in loaded.iter().flatten() {
            write!(text, "\nLoaded: {} (about {} tokens)", part.strategy, part.tokens)?;
            part.withheld.iter().chain(&part.note).try_for_each(|remark| write!(text, " {remark}"))?;
        }
        write!(text, "\n\n--- system ---\n{system}\n\n--- user ---\n{preface}{message}")?;
    }
    Ok(format!("{}\n", text.trim_end()))
}
