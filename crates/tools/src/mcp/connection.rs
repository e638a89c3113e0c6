//! One connection to a server, and the process behind it.

use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rmcp::model::{ClientCapabilities, ClientConfig, Implementation, ProtocolVersion};
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, ClientServiceExt, NotificationContext, RunningService,
};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::{ClientHandler, RoleClient};
use skillwire_common::http::with_causes;
use tokio::io::AsyncReadExt;
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::sync::Notify;
use tokio::task::JoinHandle;

use super::endpoint::Endpoint;
use crate::text::one_line;
use crate::web::LazyClient;

const KEPT_STDERR_BYTES: usize = 600;
/// How long a server gets to exit by itself once its input has closed.
const GRACE: Duration = Duration::from_millis(500);

pub type Service = RunningService<RoleClient, Handler>;

/// Offers the server nothing: no sampling, no roots and no questions to the user.
pub struct Handler {
    pub relist: Arc<Notify>,
}

impl ClientHandler for Handler {
    fn get_info(&self) -> ClientConfig {
        ClientConfig::new(
            ClientCapabilities::default(),
            Implementation::new("skillwire", env!("CARGO_PKG_VERSION")),
        )
        .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.relist.notify_one();
    }
}

pub struct Failure {
    pub cause: String,
    /// The server answered, and turned the handshake down.
    pub declined: bool,
}

impl From<String> for Failure {
    fn from(cause: String) -> Self {
        Self { cause, declined: false }
    }
}

/// The process goes into `process` before the handshake, so that its last words survive a failure.
pub async fn connect(
    endpoint: Endpoint,
    handler: Handler,
    mode: ClientLifecycleMode,
    process: &mut Option<Process>,
) -> Result<Service, Failure> {
    let connected = match endpoint {
        Endpoint::Stdio(command) => {
            let (started, pipes) = crate::call::blocking(move || Process::start(*command)).await?;
            *process = Some(started);
            handler.serve_with_lifecycle(pipes, mode).await
        }
        Endpoint::Http { url, headers } => {
            // A redirect would carry the configured headers to another host.
            let client = LazyClient::new(|builder| builder.redirect(reqwest::redirect::Policy::none()));
            let config = StreamableHttpClientTransportConfig::with_uri(url.as_str()).custom_headers(headers);
            let transport = StreamableHttpClientTransport::with_client(client.get().await?.clone(), config);
            handler.serve_with_lifecycle(transport, mode).await
        }
    };
    connected.map_err(|error| Failure {
        declined: matches!(error, ClientInitializeError::JsonRpcError(_)),
        cause: match error {
            _ if error.is_authorization_required() => "It wants credentials. Set them under `headers`".into(),
            ClientInitializeError::ConnectionClosed(_) => "It closed the connection".into(),
            ClientInitializeError::TransportError { error, .. } => with_causes(&*error.error),
            error => with_causes(&error),
        },
    })
}

pub struct Process {
    child: Child,
    #[cfg(unix)]
    group: Option<rustix::process::Pid>,
    stderr: Arc<Mutex<Vec<u8>>>,
    reader: JoinHandle<()>,
}

impl Process {
    fn start(mut command: Command) -> Result<(Self, (ChildStdout, ChildStdin)), String> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        // Launchers start the real server as a child, which must end with them.
        #[cfg(unix)]
        command.process_group(0);
        let mut child = command.spawn().map_err(|error| {
            let program = command.as_std().get_program().display();
            format!("{program} could not be started: {error}. Check `command`, `args` and `cwd`")
        })?;
        let (Some(output), Some(input), Some(errors)) =
            (child.stdout.take(), child.stdin.take(), child.stderr.take())
        else {
            return Err("Its pipes could not be opened".into());
        };
        let stderr = Arc::default();
        let process = Self {
            #[cfg(unix)]
            group: child.id().and_then(|id| rustix::process::Pid::from_raw(id as i32)),
            reader: tokio::spawn(keep_end(errors, Arc::clone(&stderr))),
            child,
            stderr,
        };
        Ok((process, (output, input)))
    }

    pub async fn exited(&mut self) {
        let _ = self.child.wait().await;
    }

    /// Ends the process, and gives what it said last.
    pub async fn finish(mut self) -> String {
        let ended = async {
            self.exited().await;
            let _ = (&mut self.reader).await;
        };
        let _ = tokio::time::timeout(GRACE, ended).await;
        let status = self.child.try_wait().ok().flatten().filter(|status| !status.success());
        let said = one_line(&String::from_utf8_lossy(&self.stderr.lock()));
        let status = status.map(|status| format!(" It ended with {status}.")).unwrap_or_default();
        if said.is_empty() { status } else { format!("{status} Its last output: {said}") }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.reader.abort();
        #[cfg(unix)]
        if let Some(group) = self.group {
            // It fails when the group is empty already.
            let _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
        }
    }
}

/// Reads all the time, since a full pipe would stall the server.
async fn keep_end(mut pipe: ChildStderr, kept: Arc<Mutex<Vec<u8>>>) {
    let mut buffer = vec![0; 8192];
    while let Ok(length @ 1..) = pipe.read(&mut buffer).await {
        let mut kept = kept.lock();
        kept.extend_from_slice(&buffer[..length]);
        if let Some(excess @ 1..) = kept.len().checked_sub(KEPT_STDERR_BYTES) {
            // A cut inside a word could leave part of a key, which redaction would not recognise.
            let cut = kept[excess..]
                .iter()
                .position(u8::is_ascii_whitespace)
                .map_or(kept.len(), |gap| excess + gap);
            kept.drain(..cut);
        }
    }
}
