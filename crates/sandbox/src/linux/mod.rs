//! The Linux sandbox. It needs no namespaces and no privileges.
//!
//! Landlock can allow a folder but cannot take a path out of it, and it does not see `chmod`. So code gets no
//! right to write from Landlock, and a seccomp filter hands every call that opens or changes a file to a broker
//! in the server. The broker checks the real path against the policy, makes the call itself, and
//! passes the open file back. It makes and connects sockets in the same way. Landlock still decides what can be run, and shields other processes.

mod broker;
mod confine;
mod files;
mod filter;
mod listener;
mod own_files;
mod probe;
mod processes;
mod sockets;
mod supervisor;
mod thread;
mod view;
mod watch;

use std::io;
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::Arc;

use self::broker::Broker;
use self::confine::Confinement;
use self::listener::Listener;
pub use self::probe::why_unavailable;
use self::processes::Tree;
use self::view::View;
use crate::{Attendant, Intent, Policy, Program, Report, RunError};

/// The supervisor ends the process tree when this end of its socket shuts.
struct Lifeline(UnixStream);

impl Lifeline {
    fn cut(&self) {
        // It fails only when the supervisor is gone already.
        let _ = self.0.shutdown(Shutdown::Write);
    }
}

impl Drop for Lifeline {
    fn drop(&mut self) {
        self.cut();
    }
}

/// Dropping the future ends every process that the program started.
pub async fn run(
    program: Program,
    policy: Policy,
    attendant: Arc<dyn Attendant>,
) -> Result<Report, RunError> {
    if !probe::can_supervise() {
        return crate::plain::run(program, policy, attendant).await;
    }
    let (ours, theirs) = UnixStream::pair()?;
    let _ends_on_cancel = Lifeline(ours.try_clone()?);
    let (tell, running) = tokio::sync::oneshot::channel();
    // A thread of its own, since a program in the background would keep the runtime from shutting down.
    std::thread::Builder::new()
        .spawn(move || tell.send(execute(program, policy, &*attendant, &Lifeline(ours), theirs)))?;
    running.await.map_err(io::Error::other)?
}

fn execute(
    mut program: Program,
    policy: Policy,
    attendant: &dyn Attendant,
    lifeline: &Lifeline,
    theirs: UnixStream,
) -> Result<Report, RunError> {
    let Policy { confined, limits, network, .. } = policy;
    // The policy of a program that is not confined is dropped as it starts.
    let observer = policy.observer.clone();
    observer.iter().try_for_each(|observer| observer.before(Intent::Start { confined, network }))?;
    let command = program.command(&policy);
    let view = View::new(policy, &program.scratch.path);
    let confinement = confined.then(|| Confinement::new(&view)).transpose()?;
    let supervisor = supervisor::spawn(command, theirs, confinement).map_err(RunError::of_start)?;
    let tree = Tree::below(supervisor.id());
    let listener = confined.then(|| Listener::receive(&lifeline.0)).transpose()?;
    let broker = listener.map(|listener| Broker::new(listener, view, tree));
    Ok(watch::watch(limits, supervisor, lifeline, broker, attendant)?)
}

/// The result of a C call that gives -1 on failure.
fn checked<T: PartialEq + From<i8>>(result: T) -> io::Result<T> {
    if result == T::from(-1) { Err(io::Error::last_os_error()) } else { Ok(result) }
}
