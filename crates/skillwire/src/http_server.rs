//! The HTTP server in front of an [`App`].

use std::net::SocketAddr;
use std::sync::Arc;

use skillwire_app::App;
use skillwire_conversations::Conversations;
use skillwire_server::{Auth, Metrics, Server, ServerAddress};
use tokio::net::TcpListener;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use crate::config_editor::ConfigEditor;

pub struct HttpServer {
    pub app: Arc<App>,
    pub server: Arc<Server>,
    serving: Option<JoinHandle<()>>,
}

impl HttpServer {
    /// With no listener it answers only requests from this process.
    pub fn start(
        app: Arc<App>,
        listener: Option<TcpListener>,
        public: Option<url::Url>,
    ) -> std::io::Result<Self> {
        let bound =
            listener.as_ref().map_or(Ok(SocketAddr::from(([127, 0, 0, 1], 0))), TcpListener::local_addr)?;
        skillwire_gateway::set_own_port(bound.port());
        let server = Arc::new(Server {
            engine: Arc::clone(&app.engine),
            state: Arc::clone(&app.state),
            store: app.store.clone(),
            conversations: Conversations {
                store: app.store.clone(),
                state: Arc::clone(&app.state),
                engine: Arc::clone(&app.engine),
            },
            authoring: Arc::clone(&app.authoring),
            channels: Arc::clone(&app.channels),
            configuration: Arc::new(ConfigEditor::new(Arc::clone(&app))),
            sockets: Default::default(),
            metrics: Metrics::observing(&app.engine),
            auth: Auth::new(&app.token),
            address: ServerAddress { bound, public },
            stop: CancellationToken::new(),
        });
        let serving = listener.map(|listener| tokio::spawn(Arc::clone(&server).serve(listener)));
        Ok(Self { app, server, serving })
    }

    /// Lets runs finish, answers the requests that wait for them, and closes everything.
    pub async fn stop(self) {
        let answering = async {
            self.server.stop.cancel();
            if let Some(serving) = self.serving {
                let _ = serving.await;
            }
        };
        self.app.stop(answering).await;
    }
}
