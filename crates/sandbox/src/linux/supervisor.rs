//! A small process between the server and the program, which ends the program's whole tree.
//!
//! It adopts orphans, so neither `setsid` nor a double fork gets away from it. It acts when the program exits
//! or its socket to the server shuts, which also happens when the server is killed. It is a fork of a
//! threaded process that never calls exec, so nothing here may allocate or take a lock.

#![allow(unsafe_code, reason = "runs between fork and exec")]

use std::io;
use std::mem::zeroed;
use std::os::fd::{AsFd, AsRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::ptr::null_mut;

use super::checked;
use super::confine::Confinement;
use super::processes::Process;

/// Starts the command below a supervisor, which exits with the command's code once the tree is gone.
pub fn spawn(
    mut command: Command,
    server: UnixStream,
    confinement: Option<Confinement>,
) -> io::Result<Child> {
    // SAFETY: the closure makes only async-signal-safe calls, on values that it owns.
    unsafe {
        command.pre_exec(move || {
            let (mut all, mut before): (libc::sigset_t, libc::sigset_t) = (zeroed(), zeroed());
            libc::sigfillset(&raw mut all);
            // The server's signal handlers must not run in its copy.
            checked(libc::sigprocmask(libc::SIG_SETMASK, &raw const all, &raw mut before))?;
            checked(libc::setsid())?;
            checked(libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1usize))?;
            // The program inherits no descriptor but its standard ones. This also shows that `supervise` can close them.
            checked(libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC))?;
            let program = checked(libc::fork())?;
            if program != 0 {
                libc::_exit(supervise(program, server.as_raw_fd()));
            }
            checked(libc::setsid())?;
            checked(libc::sigprocmask(libc::SIG_SETMASK, &raw const before, null_mut()))?;
            confinement.as_ref().map_or(Ok(()), |confinement| confinement.enter(server.as_fd()))
        });
    }
    command.spawn()
}

/// # Safety
/// Closes every descriptor of the process, so it must be followed by `_exit`.
unsafe fn supervise(program: libc::pid_t, server: RawFd) -> i32 {
    let mut code = None;
    // SAFETY: plain system calls on local values.
    unsafe {
        libc::dup2(server, 0);
        libc::syscall(libc::SYS_close_range, 1, u32::MAX, 0);
        let mut child_ended: libc::sigset_t = zeroed();
        libc::sigaddset(&raw mut child_ended, libc::SIGCHLD);
        let signals = libc::signalfd(-1, &raw const child_ended, libc::SFD_NONBLOCK);
        let mut events = [0, signals].map(|fd| libc::pollfd { fd, events: libc::POLLIN, revents: 0 });
        let mut signal: libc::signalfd_siginfo = zeroed();

        let mut ending = signals < 0;
        while reap(program, &mut code) {
            ending |= code.is_some() || events[0].revents != 0;
            if ending {
                kill_children();
                libc::poll(&raw mut events[1], 1, 10);
            } else {
                libc::poll(events.as_mut_ptr(), 2, -1);
            }
            libc::read(signals, (&raw mut signal).cast(), size_of_val(&signal));
        }
    }
    code.unwrap_or(1)
}

/// Collects the children that have ended, and says whether any are left.
fn reap(program: libc::pid_t, code: &mut Option<i32>) -> bool {
    loop {
        let mut status = 0;
        // SAFETY: `status` is a live local.
        match unsafe { libc::waitpid(-1, &raw mut status, libc::WNOHANG | libc::__WALL) } {
            -1 => return false,
            0 => return true,
            id if id != program => {}
            _ if libc::WIFEXITED(status) => *code = Some(libc::WEXITSTATUS(status)),
            _ => *code = Some(128 + libc::WTERMSIG(status)),
        }
    }
}

/// Kills the direct children. Their own children then pass to this process, and go in the next round.
fn kill_children() {
    let own = rustix::process::getpid().as_raw_pid();
    Process::each(|process| {
        if process.parent == own {
            // SAFETY: an uncollected child keeps its id, so this reaches only that child and the group that it leads.
            unsafe {
                libc::kill(-process.id, libc::SIGKILL);
                libc::kill(process.id, libc::SIGKILL);
            }
        }
    });
}
