//! The MCP server. It is mounted behind the guard, and each request is checked against its caller's scopes.

mod files;
mod prompts;
mod skills;
mod tools;

use std::sync::Arc;

use axum::http::request::Parts;
use parking_lot::Mutex;
use rmcp::model::*;
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{RoleServer, ServerHandler};
use skillwire_state::StateSnapshot;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::caller::Need;
use crate::{Caller, MAX_BODY_WITH_FILES, Server};

const INSTRUCTIONS: &str = "Skillwire holds the user's skills: instructions for particular kinds of task. Before \
    you start on a task, call find_skills with it. If a skill fits, call activate_skill and follow what it says.";

type Answer<T> = Result<T, ErrorData>;
type Request = RequestContext<RoleServer>;

pub fn service(server: &Arc<Server>) -> StreamableHttpService<Session, LocalSessionManager> {
    // The guard has checked Host and Origin, against the address that the server really has.
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .with_sse_retry(None)
        .with_max_request_body_bytes(MAX_BODY_WITH_FILES)
        .with_cancellation_token(server.stop.child_token());
    let mut sessions = LocalSessionManager::default();
    sessions.session_config.sse_retry = None;
    let server = Arc::clone(server);
    let session = move || {
        Ok(Session { server: Arc::clone(&server), active: Mutex::default(), ended: CancellationToken::new() })
    };
    StreamableHttpService::new(session, Arc::new(sessions), config)
}

/// One client's connection, or one request of a client that has no session.
pub struct Session {
    server: Arc<Server>,
    /// The skill that was activated last.
    active: Mutex<Option<String>>,
    ended: CancellationToken,
}

impl Drop for Session {
    fn drop(&mut self) {
        self.ended.cancel();
    }
}

fn caller(extensions: &Extensions) -> Answer<&Caller> {
    let caller = extensions.get::<Parts>().and_then(|parts| parts.extensions.get());
    caller.ok_or_else(|| ErrorData::internal_error("the request did not pass the guard", None))
}

impl Session {
    /// The skills of this moment, for a caller who may read them.
    fn snapshot(&self, request: &Request) -> Answer<Arc<StateSnapshot>> {
        match caller(&request.extensions)?.lacks(Need::Read) {
            Some(cause) => Err(ErrorData::invalid_request(cause, None)),
            None => Ok(self.server.state.snapshot()),
        }
    }

    async fn read_files<T: Send + 'static>(
        &self,
        request: &Request,
        read: impl FnOnce(&StateSnapshot) -> Answer<T> + Send + 'static,
    ) -> Answer<T> {
        let snapshot = self.snapshot(request)?;
        let answer = tokio::task::spawn_blocking(move || read(&snapshot)).await;
        answer.map_err(|error| ErrorData::internal_error(error.to_string(), None))?
    }
}

/// Follows the lists that a client was given.
struct Lists {
    server: Arc<Server>,
    changes: watch::Receiver<()>,
    snapshot: Arc<StateSnapshot>,
}

impl Lists {
    fn new(server: &Arc<Server>) -> Self {
        Self {
            changes: server.state.changes(),
            snapshot: server.state.snapshot(),
            server: Arc::clone(server),
        }
    }

    /// Waits, and tells whether the skills and whether the tools have changed.
    async fn changed(&mut self) -> Option<(bool, bool)> {
        self.changes.changed().await.ok()?;
        let before = std::mem::replace(&mut self.snapshot, self.server.state.snapshot());
        let skills = before.catalog().skills.diff(&self.snapshot.catalog().skills).next().is_some();
        let rules = !Arc::ptr_eq(&before.tools, &self.snapshot.tools)
            || !Arc::ptr_eq(&before.services, &self.snapshot.services);
        Some((skills || rules, rules && before.management_tools() != self.snapshot.management_tools()))
    }
}

fn cursor(page: Option<PaginatedRequestParams>) -> Option<String> {
    page.and_then(|page| page.cursor)
}

impl ServerHandler for Session {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder()
            .enable_skills()
            .enable_tools()
            .enable_tool_list_changed()
            .enable_prompts()
            .enable_prompts_list_changed()
            .enable_resources()
            .enable_resources_list_changed();
        ServerConfig::new(capabilities.build())
            .with_server_info(Implementation::new("skillwire", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        request: Request,
    ) -> Answer<ListToolsResult> {
        Ok(ListToolsResult::with_all_items(tools::list(
            &self.server.state.snapshot(),
            caller(&request.extensions)?,
        )))
    }

    async fn call_tool(&self, call: CallToolRequestParams, request: Request) -> Answer<CallToolResponse> {
        let arguments = call.arguments.unwrap_or_default().into();
        Ok(self.call(&call.name, arguments, &request).await?.into())
    }

    async fn list_prompts(
        &self,
        page: Option<PaginatedRequestParams>,
        request: Request,
    ) -> Answer<ListPromptsResult> {
        Ok(prompts::list(&*self.snapshot(&request)?, cursor(page)))
    }

    async fn get_prompt(
        &self,
        prompt: GetPromptRequestParams,
        request: Request,
    ) -> Answer<GetPromptResponse> {
        let result = prompts::get(&*self.snapshot(&request)?, &prompt)?;
        *self.active.lock() = Some(prompt.name);
        Ok(result.into())
    }

    async fn list_skills(
        &self,
        page: Option<PaginatedRequestParams>,
        request: Request,
    ) -> Answer<ListSkillsResult> {
        self.read_files(&request, |snapshot| Ok(skills::list(snapshot, cursor(page)))).await
    }

    async fn get_skill(&self, skill: GetSkillRequestParams, request: Request) -> Answer<GetSkillResult> {
        self.read_files(&request, move |snapshot| skills::get(snapshot, &skill.uri)).await
    }

    async fn list_resources(
        &self,
        page: Option<PaginatedRequestParams>,
        request: Request,
    ) -> Answer<ListResourcesResult> {
        Ok(skills::resources(&*self.snapshot(&request)?, cursor(page)))
    }

    async fn read_resource(
        &self,
        resource: ReadResourceRequestParams,
        request: Request,
    ) -> Answer<ReadResourceResponse> {
        if let Some(id) = files::id_in(&resource.uri) {
            return Ok(files::read(&self.server, caller(&request.extensions)?, id).await?.into());
        }
        Ok(self.read_files(&request, move |snapshot| skills::read(snapshot, &resource.uri)).await?.into())
    }

    /// Notices for a client with a session.
    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let mut lists = Lists::new(&self.server);
        let peer = context.peer;
        // A notice that cannot be sent is lost with its client.
        tokio::spawn(self.ended.clone().run_until_cancelled_owned(async move {
            while let Some((skills, tools)) = lists.changed().await {
                if skills {
                    let _ =
                        tokio::join!(peer.notify_prompt_list_changed(), peer.notify_resource_list_changed());
                }
                if tools {
                    let _ = peer.notify_tool_list_changed().await;
                }
            }
        }));
    }

    fn accepted_subscription_filter(&self, requested: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        Some(requested.clone())
    }

    /// Notices for a client that subscribes to them. The sink refuses the kinds that it did not ask for.
    async fn listen(&self, context: SubscriptionContext) -> Answer<()> {
        let mut lists = Lists::new(&self.server);
        let sink = context.sink();
        let caller = caller(&context.request_context().extensions)?;
        let notify = async {
            while let Some((skills, tools)) = lists.changed().await {
                if skills {
                    let _ =
                        tokio::join!(sink.notify_prompt_list_changed(), sink.notify_resource_list_changed());
                }
                if tools {
                    let _ = sink.notify_tool_list_changed().await;
                }
            }
        };
        tokio::select! {
            () = notify => {}
            () = context.cancelled() => {}
            () = caller.dismissed(&self.server) => {}
        }
        Ok(())
    }
}

/// Up to `size` usable skills, and the cursor of the next page if there is one.
fn page(
    snapshot: &StateSnapshot,
    cursor: Option<String>,
    size: usize,
) -> (Vec<&skillwire_catalog::Entry>, Option<String>) {
    let mut skills = snapshot.usable_skills(cursor);
    let page: Vec<_> = skills.by_ref().take(size).collect();
    let next = skills.next().and(page.last()).map(|last| last.skill.id.clone());
    (page, next)
}
