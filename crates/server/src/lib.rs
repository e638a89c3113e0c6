//! HTTP routes, authentication and the WebSocket. Each handler hands its request on, and holds no product logic.

mod auth;
mod error;
mod guard;
mod page;
mod routes;
mod socket;

use std::sync::Arc;

use axum::extract::DefaultBodyLimit;
use axum::serve::ListenerExt;
use axum::{Router, middleware};
use futures_util::future::BoxFuture;
use skillwire_authoring::Authoring;
use skillwire_engine::Engine;
use skillwire_protocol::{ProviderOffer, SetupChoice};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tower_http::catch_panic::CatchPanicLayer;

pub use auth::{Auth, random_secret};
pub use guard::Address;

/// Room for the largest skill file, escaped as JSON.
const MAX_BODY_BYTES: usize = 8 << 20;

/// Choosing a model on the first visit. The binary provides it, because it owns the configuration file.
pub trait ModelSetup: Send + Sync {
    fn offers(&self) -> BoxFuture<'_, Vec<ProviderOffer>>;
    /// Tests the choice and saves it, or gives the cause of its failure.
    fn choose(&self, choice: SetupChoice) -> BoxFuture<'_, Result<(), String>>;
}

pub struct Server {
    pub engine: Arc<Engine>,
    pub authoring: Arc<Authoring>,
    pub setup: Arc<dyn ModelSetup>,
    pub auth: Auth,
    pub address: Address,
    /// Ends the server and closes its sockets.
    pub stop: CancellationToken,
}

type State = axum::extract::State<Arc<Server>>;

impl Server {
    /// A link that logs one browser in.
    pub fn login_link(&self) -> String {
        format!("{}/login?code={}", self.address.public_url(), self.auth.new_code())
    }

    pub async fn serve(self: Arc<Self>, listener: TcpListener) -> std::io::Result<()> {
        // Tokens are small writes, which Nagle's algorithm would hold back.
        let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
        let stopped = self.stop.clone().cancelled_owned();
        axum::serve(listener, self.router().into_make_service()).with_graceful_shutdown(stopped).await
    }

    fn router(self: Arc<Self>) -> Router {
        routes::api()
            .route_layer(middleware::from_fn_with_state(Arc::clone(&self), guard::credentials))
            .merge(routes::public())
            .fallback_service(page::service())
            .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
            .layer(CatchPanicLayer::new())
            .layer(middleware::from_fn_with_state(Arc::clone(&self), guard::every_request))
            .with_state(self)
    }
}
