//! `skillwire tokens`.

use std::process::ExitCode;

use anyhow::Result;
use reqwest::Method;
use serde_json::json;
use skillwire_protocol::{CreatedToken, TokenList};

use crate::client::Client;
use crate::terminal;
use skillwire_app::Environment;

#[derive(clap::Subcommand)]
pub enum Action {
    /// Make a token and print it, this once
    Create {
        name: String,
        /// What it may do, separated by commas
        #[arg(long, required = true, value_delimiter = ',', value_parser = ["read", "chat", "manage", "approve"])]
        scopes: Vec<String>,
    },
    /// Show the tokens' names and scopes
    List,
    /// End a token, and close its connections
    Revoke { name: String },
}

pub async fn execute(environment: Environment, action: Action) -> Result<ExitCode> {
    let client = Client::connect(environment).await?;
    let printed = perform(&client, action).await;
    client.close().await;
    terminal::print(&printed?);
    Ok(ExitCode::SUCCESS)
}

async fn perform(client: &Client, action: Action) -> Result<String> {
    Ok(match action {
        Action::Create { name, scopes } => {
            let created: CreatedToken =
                client.post("/api/tokens", &json!({ "name": name, "scopes": scopes })).await?;
            format!("{}\n", created.token)
        }
        Action::List => {
            let line = |token: skillwire_protocol::TokenInfo| {
                let scopes: Vec<String> = token.scopes.iter().map(super::render::word).collect();
                format!("{}\t{}\n", token.name, scopes.join(","))
            };
            client.get::<TokenList>("/api/tokens").await?.tokens.into_iter().map(line).collect()
        }
        Action::Revoke { name } => {
            let escaped: String = url::form_urlencoded::byte_serialize(name.as_bytes()).collect();
            client.send(client.request(Method::DELETE, &format!("/api/tokens/{escaped}"))).await?;
            format!("Revoked {name}\n")
        }
    })
}
