//! HTTP routes, authentication and the WebSocket. Each handler hands its request on, and holds no product logic.

mod auth;
mod caller;
mod configuration;
mod connections;
mod error;
mod guard;
mod in_process;
mod inline_files;
mod keys;
mod mcp;
mod metrics;
mod openai;
mod page;
mod reach;
mod routes;
mod socket;

use std::sync::Arc;

use axum::extract::DefaultBodyLimit;
use axum::{Router, middleware};
use futures_util::future::BoxFuture;
use skillwire_authoring::Authoring;
use skillwire_conversations::Conversations;
use skillwire_engine::Engine;
use skillwire_state::LiveState;
use skillwire_store::Store;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tower_http::catch_panic::CatchPanicLayer;

pub use auth::Auth;
pub use caller::Caller;
pub use configuration::{Configuration, ConfigurationError};
pub use connections::Places;
pub use guard::ServerAddress;
pub use in_process::InProcess;
pub use inline_files::MAX_BODY_WITH_FILES;
pub use metrics::Metrics;

/// Room for the largest skill file, escaped as JSON.
const MAX_BODY_BYTES: usize = 8 << 20;

pub struct Server {
    pub engine: Arc<Engine>,
    pub state: Arc<LiveState>,
    pub store: Store,
    pub conversations: Conversations,
    pub channels: Arc<skillwire_channels::Channels>,
    pub authoring: Arc<Authoring>,
    pub configuration: Arc<dyn Configuration>,
    /// The WebSockets that are open.
    pub sockets: Places,
    pub metrics: Arc<Metrics>,
    pub auth: Auth,
    pub address: ServerAddress,
    /// Ends the server and closes its sockets.
    pub stop: CancellationToken,
}

type State = axum::extract::State<Arc<Server>>;

impl Server {
    /// A link that logs one browser in.
    pub fn login_link(&self) -> String {
        format!("{}/login?code={}", self.address.public_url(), self.auth.new_code())
    }

    /// The future is boxed so that the HTTP server is compiled and optimised in this crate, not in its caller's.
    pub fn serve(self: Arc<Self>, listener: TcpListener) -> BoxFuture<'static, ()> {
        Box::pin(connections::accept(Arc::clone(&self), listener, self.router()))
    }

    fn router(self: Arc<Self>) -> Router {
        let (public, guarded) = routes::routers();
        guarded
            .route_service("/mcp", mcp::service(&self))
            .route_layer(middleware::from_fn_with_state(Arc::clone(&self), keys::hide_from_named_tokens))
            .route_layer(middleware::from_fn_with_state(Arc::clone(&self), guard::credentials))
            .merge(public)
            .fallback_service(page::service())
            .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
            .layer(CatchPanicLayer::new())
            .layer(middleware::from_fn_with_state(Arc::clone(&self), guard::every_request))
            .with_state(self)
    }
}
