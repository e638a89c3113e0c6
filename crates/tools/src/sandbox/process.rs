//! A program that has been started. It can outlast the call that started it, while it waits for a person or as a
//! background process.

use std::collections::VecDeque;
use std::io;
use std::net::{SocketAddrV4, TcpStream};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use indexmap::IndexSet;
use parking_lot::Mutex;
use skillwire_gateway::{Gateway, Message, group_of, is_browser_upkeep};
use skillwire_protocol::{Preview, PreviewFormat, ProcessState};
use skillwire_sandbox::{Attendant, Intent, NAME_SERVER, Observer, Stream};
use tokio::runtime::Handle;
use tokio::sync::{Semaphore, oneshot, watch};
use tokio_util::sync::CancellationToken;

use super::Sandbox;
use super::output::{self, Finished, Printed};
use crate::ToolOutput;

/// Each costs the server two descriptors.
const MOST_CONNECTIONS: usize = 512;
/// Of those that no call has taken yet.
const MOST_UNRECORDED: usize = 10_000;
/// For what a program sent just before it ended.
const LAST_BYTES_PATIENCE: Duration = Duration::from_secs(10);
const RECENT_WRITES: usize = 64;

/// Dropping it ends the program and all that it started.
pub struct Process {
    pub(super) shared: Arc<Shared>,
}

/// The program wants to reach a host.
#[derive(Clone, PartialEq)]
pub struct HostQuestion {
    /// With the others that the same install will need.
    hosts: Vec<String>,
    is_private: bool,
}

impl HostQuestion {
    /// The name under which an answer stands, and what a person is shown. An answer about a public host does not
    /// hold once its name leads to a private address.
    pub fn describe(&self, command: &str) -> (String, Preview) {
        let hosts = &self.hosts;
        let (kind, warning) = match self.is_private {
            true => ("private-host", ", which has a private address"),
            false => ("host", ""),
        };
        let title = format!("Let this command reach {}{warning}", hosts.join(" and "));
        (
            format!("{kind}:{}", hosts.join(",")),
            Preview { title, format: PreviewFormat::Command, text: command.to_owned() },
        )
    }
}

pub struct Connection {
    pub host: String,
    pub port: Option<u16>,
    pub problem: Option<String>,
}

pub(super) struct Shared {
    state: Mutex<State>,
    is_paused: AtomicBool,
    changed: watch::Sender<()>,
    pub stop: CancellationToken,
    observed: Mutex<Observed>,
}

struct Observed {
    /// That of the call that attends to the program now.
    observer: Option<Arc<dyn Observer>>,
    /// The paths that the program has lately written to.
    written: IndexSet<PathBuf>,
}

#[derive(Default)]
struct State {
    printed: Printed,
    questions: VecDeque<(HostQuestion, oneshot::Sender<bool>)>,
    connections: VecDeque<Connection>,
    addresses: IndexSet<SocketAddrV4>,
    /// How it ended, or why it did not start.
    ending: Option<Result<Finished, String>>,
}

impl Process {
    pub(super) fn new(printed: Printed, observer: Option<Arc<dyn Observer>>) -> Self {
        let shared = Shared {
            state: Mutex::new(State { printed, ..State::default() }),
            is_paused: AtomicBool::new(false),
            changed: watch::Sender::default(),
            stop: CancellationToken::new(),
            observed: Mutex::new(Observed { observer, written: IndexSet::new() }),
        };
        Self { shared: Arc::new(shared) }
    }

    /// A receiver that wakes whenever it prints, asks, connects or ends.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.shared.changed.subscribe()
    }

    pub fn state(&self) -> ProcessState {
        match self.shared.is_paused.load(Ordering::Relaxed) {
            _ if self.shared.state.lock().ending.is_some() => ProcessState::Ended,
            true => ProcessState::Paused,
            false => ProcessState::Running,
        }
    }

    pub fn set_paused(&self, is_paused: bool) {
        self.shared.is_paused.store(is_paused, Ordering::Relaxed);
        self.shared.change(|state| state.printed.was_paused |= is_paused);
    }

    pub fn stop(&self) {
        self.shared.stop.cancel();
        self.shared.changed.send_replace(());
    }

    /// Replaces the observer, and so ends what the earlier one recorded. It blocks.
    pub fn observe(&self, observer: Option<Arc<dyn Observer>>) {
        let Observed { observer: current, written } = &mut *self.shared.observed.lock();
        *current = observer.filter(|_| self.state() != ProcessState::Ended);
        // It may still have these open. If no copy can be made, undo finds a conflict and changes nothing.
        for (observer, path) in
            current.iter().flat_map(|observer| written.iter().map(move |path| (observer, path)))
        {
            let _ = observer.before(Intent::Write(path));
        }
    }

    /// The oldest that has no answer.
    pub fn question(&self) -> Option<HostQuestion> {
        let state = self.shared.state.lock();
        state.questions.front().filter(|_| state.ending.is_none()).map(|(question, _)| question.clone())
    }

    pub fn answer(&self, question: &HostQuestion, is_allowed: bool) {
        let mut state = self.shared.state.lock();
        let (answered, others): (VecDeque<_>, _) =
            state.questions.drain(..).partition(|(asked, _)| asked == question);
        state.questions = others;
        answered.into_iter().for_each(|(_, answer)| _ = answer.send(is_allowed));
    }

    /// Those since the last call of this.
    pub fn take_connections(&self) -> VecDeque<Connection> {
        std::mem::take(&mut self.shared.state.lock().connections)
    }

    pub fn addresses(&self) -> Vec<SocketAddrV4> {
        self.shared.state.lock().addresses.iter().copied().collect()
    }

    /// The end of all that it has printed, for a person to watch.
    pub fn latest_output(&self) -> String {
        self.shared.state.lock().printed.latest()
    }

    /// What it has printed since the last call of this, and how it ended if it has.
    pub fn take_output(&self) -> ToolOutput {
        let State { printed, ending, .. } = &mut *self.shared.state.lock();
        match ending {
            Some(Err(cause)) => ToolOutput::failure(cause.as_str()),
            Some(Ok(finished)) => output::describe(printed, finished),
            None => output::so_far(printed),
        }
    }

    /// Waits for its end, and allows no host that it asks for.
    pub(super) async fn unattended(self) -> ToolOutput {
        let mut changes = self.changes();
        while self.state() != ProcessState::Ended {
            match self.question() {
                Some(question) => self.answer(&question, false),
                None => _ = changes.changed().await,
            }
        }
        self.take_output()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.stop();
    }
}

impl Shared {
    fn change<T>(&self, edit: impl FnOnce(&mut State) -> T) -> T {
        let result = edit(&mut self.state.lock());
        self.changed.send_replace(());
        result
    }

    pub fn end(&self, ending: Result<Finished, String>) {
        self.change(|state| state.ending = Some(ending));
        self.observed.lock().observer = None;
        self.stop.cancel();
    }

    fn hear(&self, message: Message, mirrors: &[Vec<String>]) {
        self.change(|state| match message {
            Message::Question { host, is_private, answer } => state
                .questions
                .push_back((HostQuestion { hosts: group_of(&host, mirrors), is_private }, answer)),
            Message::Outcome { host, port, problem } => {
                if let Some(problem) = problem.as_ref().filter(|_| !is_browser_upkeep(&host)) {
                    let port = port.map(|port| format!(":{port}")).unwrap_or_default();
                    state.printed.note_unreached(format!("{host}{port} was not reached: {problem}."));
                }
                state.connections.drain(..state.connections.len().saturating_sub(MOST_UNRECORDED));
                state.connections.push_back(Connection { host, port, problem });
            }
        });
    }
}

/// What the sandbox is given of a process.
pub(super) struct Attending {
    shared: Arc<Shared>,
    gateway: Arc<Gateway>,
    connections: Arc<Semaphore>,
    runtime: Handle,
    /// Closes when the sandbox has let go of this, which it does once the program is gone.
    _gone: oneshot::Sender<()>,
}

impl Attending {
    pub fn new(
        shared: &Arc<Shared>,
        sandbox: Arc<Sandbox>,
        may_ask: bool,
    ) -> (Arc<Self>, oneshot::Receiver<()>) {
        let hearer = Arc::clone(shared);
        let (_gone, gone) = oneshot::channel();
        let attending = Self {
            shared: Arc::clone(shared),
            gateway: Arc::new(Gateway::new(sandbox.hosts.clone(), may_ask, move |message| {
                hearer.hear(message, sandbox.environments.mirror_hosts())
            })),
            connections: Arc::new(Semaphore::new(MOST_CONNECTIONS)),
            runtime: Handle::current(),
            _gone,
        };
        (Arc::new(attending), gone)
    }
}

impl Attendant for Attending {
    fn print(&self, stream: Stream, bytes: &[u8]) -> bool {
        self.shared.change(|state| state.printed.add(stream, bytes))
    }

    fn is_paused(&self) -> bool {
        self.shared.is_paused.load(Ordering::Relaxed) && !self.shared.stop.is_cancelled()
    }

    fn listens(&self, address: SocketAddrV4) {
        self.shared.change(|state| state.addresses.insert(address));
    }

    fn takes_local(&self, port: u16) -> bool {
        let is_listed = self.gateway.lists_this_machine();
        if !is_listed {
            self.shared.state.lock().printed.closed_port = Some(port);
        }
        is_listed
    }

    fn connect(&self, stream: TcpStream, to: SocketAddrV4) {
        let Ok(place) = Arc::clone(&self.connections).try_acquire_owned() else {
            let problem = Some(format!("a command has at most {MOST_CONNECTIONS} connections at a time"));
            return self
                .shared
                .hear(Message::Outcome { host: to.ip().to_string(), port: Some(to.port()), problem }, &[]);
        };
        let (gateway, stop) = (Arc::clone(&self.gateway), self.shared.stop.clone());
        let carry = async move {
            let Ok(stream) =
                stream.set_nonblocking(true).and_then(|()| tokio::net::TcpStream::from_std(stream))
            else {
                return;
            };
            if *to.ip() == NAME_SERVER {
                gateway.serve_names(stream).await
            } else {
                gateway.relay(stream, to).await
            }
        };
        self.runtime.spawn(async move {
            let _place = place;
            tokio::select! {
                () = carry => {}
                () = async { stop.cancelled().await; tokio::time::sleep(LAST_BYTES_PATIENCE).await } => {}
            }
        });
    }
}

impl Observer for Attending {
    fn before(&self, intent: Intent<'_>) -> io::Result<()> {
        let Observed { observer, written } = &mut *self.shared.observed.lock();
        if let Intent::Write(path) = intent {
            written.drain(..written.len().saturating_sub(RECENT_WRITES));
            written.insert(path.to_owned());
        }
        observer.iter().try_for_each(|observer| observer.before(intent))
    }
}
