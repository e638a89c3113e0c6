//! `skillwire skills setup`.

use std::process::ExitCode;

use anyhow::Result;
use reqwest::Method;
use skillwire_app::Environment;
use skillwire_protocol::{Run, SkillNeeds};

use super::Named;
use crate::cli::{needs, run};
use crate::client::Client;
use crate::terminal;

pub(super) async fn execute(environment: Environment, skill: Named, json: bool) -> Result<ExitCode> {
    let client = Client::connect(environment).await?;
    let code = async {
        let start = async {
            let started: Run = client.post(&skill.route("setup"), &()).await?;
            Ok(client.request(Method::GET, &format!("/api/runs/{}/events?from=0", started.id)))
        };
        let code = run::attend(&client, start, json).await?;
        if code == ExitCode::SUCCESS && !json {
            let left: SkillNeeds = client.get(&skill.route("needs")).await?;
            needs::missing(&left).iter().for_each(|line| terminal::print(&format!("{line}\n")));
        }
        Ok(code)
    }
    .await;
    client.close().await;
    code
}
