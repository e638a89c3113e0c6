//! `skillwire serve`.

use std::convert::Infallible;
use std::io::ErrorKind;
use std::path::Path;
use std::pin::pin;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use tokio::net::{TcpListener, TcpSocket};
use tokio::task::JoinSet;

use crate::http_server::HttpServer;
use crate::terminal::{self, ProgressDisplay};
use crate::{logging, memory};
use skillwire_app::App;
use skillwire_app::Environment;
use skillwire_app::home::{Advert, Published, STOP_PATIENCE};

/// Connections that may wait to be accepted. The usual 128 is too few for a burst of runs.
const BACKLOG: u32 = 4096;
/// A process that was just killed, or a child that it was starting, holds its port for a moment longer.
const PORT_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Default, clap::Args)]
pub struct Args {
    /// The port to listen on, or 0 for any free one [default: 7455]
    #[arg(long)]
    port: Option<u16>,
    /// The address to listen on [default: 127.0.0.1]
    #[arg(long)]
    host: Option<String>,
    /// Do not open a browser
    #[arg(long)]
    no_open: bool,
}

impl Args {
    /// These flags, and for the rest those given before the word `serve`.
    pub fn or(self, before: Self) -> Self {
        Self {
            port: self.port.or(before.port),
            host: self.host.or(before.host),
            no_open: self.no_open || before.no_open,
        }
    }
}

pub async fn execute(environment: Environment, args: Args) -> Result<ExitCode> {
    let starting = memory::Starting::begin();
    let mut stop = pin!(stop_signal()?);
    let config = environment.config.server.clone();
    let host = args.host.as_ref().unwrap_or(&config.host);
    let listener = tokio::select! {
        listener = listen(&environment.home, host, args.port.unwrap_or(config.port)) => listener?,
        () = &mut stop => return Ok(ExitCode::SUCCESS),
    };
    // Each run in flight holds two connections, and the usual soft limit is 1,024 files.
    let _ = rlimit::increase_nofile_limit(65_536);
    logging::start(&environment.home, &environment.config.log);
    let home = environment.home.clone();
    let overrides = environment.overrides();
    let app = App::start(environment).await?;
    let http = HttpServer::start(Arc::clone(&app), Some(listener), config.public_url)?;
    let advert = Advert { url: http.server.address.local_url(), overrides };
    let mut published = advert.publish(&home)?;
    app.engine.follow_peers().await?;
    app.watch_config();
    let restore = app.watch_for_restore();
    let program = std::env::current_exe();
    let mut background = JoinSet::new();
    background.spawn(skillwire_conversations::expire_runs(
        app.store.clone(),
        app.engine.files().clone(),
        Arc::clone(&app.state),
    ));
    background.spawn(recover(Arc::clone(&app)));
    tokio::spawn(show_progress(app.state.feed.progress()));

    let status = app.state.snapshot().status();
    tracing::info!(target: "server", "Listening on {}", http.server.address.bound);
    terminal::print(&format!(
        "Skillwire {} has {} skills. Add yours to {}\nOpen this link, which works once:\n\n  {}\n\n",
        status.version,
        status.skills,
        status.skills_dir,
        http.server.login_link()
    ));
    if !args.no_open {
        // A link of its own, so that the printed one stays good for another browser.
        let _ = open::that_detached(http.server.login_link());
    }
    let restoring = tokio::select! {
        () = restore.cancelled() => true,
        () = stop => false,
        never = starting.then_give_back() => match never {},
        never = publish_when_free(&advert, &home, &mut published) => match never {},
    };
    tracing::info!(target: "server", "Shutting down");
    published.iter().for_each(Published::withdraw);
    // Left going, these would start bots and runs, or use the database, while it is being closed.
    background.shutdown().await;
    tokio::select! {
        () = http.stop() => {}
        // A second signal does not wait. Runs in progress resume at the next start.
        () = stop_signal()? => return Ok(ExitCode::SUCCESS),
    }
    if restoring {
        tracing::warn!(target: "server", "The home is being restored from a backup. Starting again after that");
        start_again(program?, &args)?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Lets commands find this server once the one that was on the home before it has gone.
async fn publish_when_free(advert: &Advert, home: &Path, published: &mut Option<Published>) -> Infallible {
    while published.is_none() {
        tokio::time::sleep(Duration::from_millis(200)).await;
        *published = advert.publish(home).unwrap_or(None);
    }
    std::future::pending().await
}

/// Becomes a new server in the same process, so that a terminal, a service manager or a container keeps it.
#[cfg(unix)]
fn start_again(program: std::path::PathBuf, args: &Args) -> Result<()> {
    use std::os::unix::process::CommandExt;
    let mut command = std::process::Command::new(program);
    Err(command.args(std::env::args_os().skip(1)).args((!args.no_open).then_some("--no-open")).exec().into())
}

#[cfg(not(unix))]
fn start_again(_: std::path::PathBuf, _: &Args) -> Result<()> {
    anyhow::bail!("the server has stopped for a restore. Start it again")
}

/// A restart often begins before the old server has let go of the port, so a port in use is waited for.
async fn listen(home: &Path, host: &str, port: u16) -> Result<TcpListener> {
    let bind = async || {
        let address =
            tokio::net::lookup_host((host, port)).await?.next().ok_or(ErrorKind::AddrNotAvailable)?;
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(address)?;
        socket.listen(BACKLOG)
    };
    let began = Instant::now();
    let mut patience = PORT_PATIENCE;
    let bound: std::io::Result<TcpListener> = loop {
        match bind().await {
            Err(error) if error.kind() == ErrorKind::AddrInUse && began.elapsed() < patience => {
                if patience < STOP_PATIENCE && Advert::is_withdrawn(home) {
                    eprintln!("Waiting for the server that is stopping to free port {port}");
                    patience = STOP_PATIENCE;
                }
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
            other => break other,
        }
    };
    bound.map_err(|error| match error.kind() {
        ErrorKind::AddrInUse => anyhow!(
            "port {port} is in use. If Skillwire is running already, `skillwire login` prints a link to it. \
             Otherwise choose another port with --port"
        ),
        _ => anyhow!("cannot listen on {host}:{port}: {error}. Choose another address with --host or --port"),
    })
}

/// Resumed runs may need MCP tools, so those get to connect first.
async fn recover(app: Arc<App>) {
    app.wait_for_tools().await;
    app.channels.start();
    Arc::clone(&app.engine).attend().await;
}

pub async fn show_progress(mut updates: tokio::sync::broadcast::Receiver<skillwire_protocol::Progress>) {
    let mut display = ProgressDisplay::default();
    loop {
        match updates.recv().await {
            Ok(progress) => display.show(&progress),
            Err(tokio::sync::broadcast::error::RecvError::Lagged(_)) => {}
            Err(tokio::sync::broadcast::error::RecvError::Closed) => return,
        }
    }
}

/// Listens from now on for Ctrl+C or a request to terminate.
#[cfg(unix)]
pub fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(not(unix))]
pub fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}
