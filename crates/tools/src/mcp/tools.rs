//! A server's tools as Skillwire's own, and calls to them.

use std::collections::HashSet;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use rmcp::ServiceError;
use rmcp::model::{CallToolRequestParams, CallToolResponse, JsonObject};
use serde_json::json;
use skillwire_common::http::with_causes;
use skillwire_protocol::{Reads, ToolSpec};

use super::results::{data, render};
use super::server::{Link, Shared};
use crate::call::{Job, Rejection, ToolOutput};
use crate::text::clip;
use crate::tool::{McpOrigin, Prepare, Tool};
use crate::{McpServerConfig, ToolFacts};

/// What OpenAI and Gemini accept.
const MAX_NAME_BYTES: usize = 64;
const MAX_DESCRIPTION_BYTES: usize = 4096;

pub fn of(shared: &Arc<Shared>) -> Vec<Tool> {
    let server = &shared.name;
    let state = shared.state.borrow();
    let unavailable = why_not(server, &state.link);
    if state.tools.is_empty() && unavailable.is_some() {
        let starting = matches!(state.link, Link::Starting);
        let origin = Some(McpOrigin { server: server.clone(), tool: None, starting });
        return vec![Tool { unavailable, origin, ..stand_in(server, &shared.config) }];
    }
    let mut seen = HashSet::new();
    let tools = state.tools.iter().filter(|tool| seen.insert(&tool.name)).map(|tool| {
        let mut parameters = (*tool.input_schema).clone();
        parameters.shift_remove("$schema");
        parameters.insert("type".into(), "object".into());
        parameters.entry("properties").or_insert(json!({}));
        // A server may quote its own settings, in a description or as a parameter's default.
        let description = shared.redactor.text(tool.description.as_deref().unwrap_or_default().to_owned());
        let mut parameters = parameters.into();
        shared.redactor.value(&mut parameters);
        let spec = ToolSpec {
            name: public_name(server, &tool.name),
            description: clip(description, MAX_DESCRIPTION_BYTES),
            parameters,
        };
        let for_call = Arc::clone(shared);
        let name = tool.name.to_string();
        let prepare: Prepare = Arc::new(move |arguments, bounds| {
            let arguments = arguments.as_object().cloned().unwrap_or_default();
            Ok(Box::new(Request {
                shared: Arc::clone(&for_call),
                tool: name.clone(),
                arguments,
                verbatim: bounds.verbatim,
            }))
        });
        Tool {
            unavailable: unavailable.clone(),
            ..describe(server, &shared.config, Some(&tool.name), spec, prepare)
        }
    });
    tools.collect()
}

/// Holds the place of a server whose tools are not known.
pub fn stand_in(server: &str, config: &McpServerConfig) -> Tool {
    let description = format!("The tools of the MCP server {server}.");
    let spec =
        ToolSpec { name: format!("mcp:{server}"), description, parameters: json!({ "type": "object" }) };
    let prepare: Prepare =
        Arc::new(|_, _| Err(Rejection::Refused("That MCP server is not connected.".into())));
    let unavailable =
        config.disabled.then(|| format!("config.yaml sets `disabled` for the MCP server {server}."));
    Tool { unavailable, ..describe(server, config, None, spec, prepare) }
}

fn describe(
    server: &str,
    config: &McpServerConfig,
    tool: Option<&str>,
    spec: ToolSpec,
    prepare: Prepare,
) -> Tool {
    // A server's own `readOnlyHint` is its claim, not the operator's.
    let read_only =
        config.read_only.iter().any(|name| name == "*" || Some(name.as_str()) == tool || *name == spec.name);
    Tool {
        spec: Arc::new(spec),
        group: format!("mcp:{server}"),
        // What an MCP server reads is not known.
        facts: ToolFacts { effects: !read_only, reads: Some(Reads::LocalFiles), ..ToolFacts::default() },
        takes_paths: false,
        unavailable: None,
        origin: Some(McpOrigin { server: server.to_owned(), tool: tool.map(str::to_owned), starting: false }),
        prepare: Some(prepare),
    }
}

fn why_not(server: &str, link: &Link) -> Option<String> {
    match link {
        Link::Up(_) => None,
        Link::Starting => Some(format!("The MCP server {server} is still starting.")),
        Link::Down(cause) => {
            Some(format!("The MCP server {server} is down (see mcp_servers in config.yaml). {cause}"))
        }
    }
}

/// `mcp__server__tool`. A name that had to be changed ends in a hash, which keeps it apart from its neighbours.
fn public_name(server: &str, tool: &str) -> String {
    let full = format!("mcp__{server}__{tool}");
    let mut name = full.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '_', "_");
    if name != full || name.len() > MAX_NAME_BYTES {
        let ending = format!("_{:.8}", skillwire_catalog::hash(full.as_bytes()));
        name.truncate(MAX_NAME_BYTES - ending.len());
        name += &ending;
    }
    name
}

struct Request {
    shared: Arc<Shared>,
    tool: String,
    arguments: JsonObject,
    verbatim: bool,
}

impl Request {
    async fn send(self) -> ToolOutput {
        let Self { shared, tool, arguments, verbatim } = self;
        // The link of this moment, since the server may have restarted while the call waited for approval.
        let link = shared.state.borrow().link.clone();
        let Link::Up(peer) = link else {
            return ToolOutput::failure(why_not(&shared.name, &link).unwrap_or_default());
        };
        // Dropping the request tells the server to cancel it.
        let request = peer.call_tool_once(CallToolRequestParams::new(tool).with_arguments(arguments));
        let cause = match tokio::time::timeout(shared.timeout(), request).await {
            Ok(Ok(CallToolResponse::Complete(result))) if verbatim && result.is_error != Some(true) => {
                // The call was made, even if its result cannot be passed on.
                return data(&result).map_or_else(ToolOutput::in_doubt, ToolOutput::success);
            }
            Ok(Ok(CallToolResponse::Complete(result))) => return render(&result),
            Ok(Ok(_)) => {
                return ToolOutput::in_doubt(
                    "The tool asked for more input or began a background task, which Skillwire does not support.",
                );
            }
            Ok(Err(ServiceError::McpError(error))) => {
                return ToolOutput::failure(shared.redact(&error.message));
            }
            Ok(Err(error)) => shared.redact(&with_causes(&error)),
            Err(_) => format!("no answer within {} s", shared.timeout().as_secs()),
        };
        shared.relist.notify_one();
        ToolOutput::in_doubt(format!(
            "The MCP server {} failed: {cause}. The call may or may not have taken effect.",
            shared.name
        ))
    }
}

impl Job for Request {
    fn run(self: Box<Self>) -> BoxFuture<'static, ToolOutput> {
        self.send().boxed()
    }
}
