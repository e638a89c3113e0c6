//! `skillwire mcp`: a relay between stdio and `/mcp`, of the server that runs on the home or of its own.

use std::collections::HashSet;
use std::pin::pin;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, bail};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use rmcp::model::{ErrorData, JsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{RoleClient, RoleServer};

use super::serve::stop_signal;
use crate::client::Client;
use skillwire_app::Environment;

/// How long requests that were sent before the input ended may take to be answered.
const LAST_ANSWERS: Duration = Duration::from_secs(10);

pub async fn execute(environment: Environment) -> Result<ExitCode> {
    let stop = stop_signal()?;
    let client = Client::connect_over_http(environment).await?;
    if let Some(own) = &client.own {
        own.app.watch_config();
    }
    let stdio = AsyncRwTransport::new_server(tokio::io::stdin(), tokio::io::stdout())
        .with_max_line_length(skillwire_server::MAX_BODY_WITH_FILES);
    let result = tokio::select! {
        result = relay(stdio, client.mcp()) => result,
        () = stop => Ok(()),
    };
    client.close().await;
    result.map(|()| ExitCode::SUCCESS)
}

async fn relay(mut stdio: impl Transport<RoleServer>, mut server: impl Transport<RoleClient>) -> Result<()> {
    let mut sending = FuturesUnordered::new();
    let mut unanswered = HashSet::new();
    let mut has_input = true;
    let mut deadline = pin!(tokio::time::sleep(Duration::ZERO));
    while has_input || !unanswered.is_empty() {
        let answer = tokio::select! {
            message = stdio.receive(), if has_input => {
                let Some(message) = message else {
                    has_input = false;
                    deadline.set(tokio::time::sleep(LAST_ANSWERS));
                    continue;
                };
                let id = if let JsonRpcMessage::Request(request) = &message { Some(request.id.clone()) } else { None };
                unanswered.extend(id.clone());
                let sent = server.send(message);
                sending.push(async move { (id, sent.await) });
                continue;
            }
            Some(sent) = sending.next() => match sent {
                (Some(id), Err(error)) => {
                    let cause = format!("Cannot reach the Skillwire server. If it has stopped, start it or reconnect: {error}");
                    JsonRpcMessage::error(ErrorData::internal_error(cause, None), Some(id))
                }
                _ => continue,
            },
            message = server.receive() => match message {
                Some(message) => message,
                None => bail!("lost the connection to the Skillwire server"),
            },
            () = &mut deadline, if !has_input => break,
        };
        match &answer {
            JsonRpcMessage::Response(response) => _ = unanswered.remove(&response.id),
            JsonRpcMessage::Error(error) => error.id.iter().for_each(|id| _ = unanswered.remove(id)),
            _ => {}
        }
        stdio.send(answer).await?;
    }
    let _ = server.close().await;
    Ok(())
}
