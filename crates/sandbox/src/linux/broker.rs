//! The broker: it decides, and where needed makes, the system calls that the seccomp filter passes to the server.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use indexmap::IndexSet;
use rustix::io::{Errno, Result};

use super::files::Files;
use super::filter::AIMED_AT_PROCESS;
use super::listener::{Listener, Reply, Request};
use super::processes::{Process, Tree};
use super::sockets::{Call, Sockets};
use super::thread::{At, Thread};
use super::view::View;
use crate::Attendant;

const REFUSALS_KEPT: usize = 64;

pub struct Broker {
    pub listener: Listener,
    pub tree: Tree,
    /// The last paths that were refused.
    pub refused: IndexSet<PathBuf>,
    pub reached_process_limit: bool,
    pub view: View,
    sockets: Sockets,
    /// Never below the true number of processes and threads, which is counted only when this reaches the limit.
    at_most_running: u64,
}

impl Broker {
    pub fn new(listener: Listener, view: View, tree: Tree) -> Self {
        Self {
            listener,
            tree,
            refused: IndexSet::new(),
            reached_process_limit: false,
            view,
            sockets: Sockets::default(),
            at_most_running: 1,
        }
    }

    pub fn answer_next(&mut self, attendant: &dyn Attendant) {
        let Some(request) = self.listener.next() else { return };
        let thread = Thread::new(request.pid, &self.view.scratch);
        let on_socket = Call { thread: &thread, view: &self.view, attendant };
        let [a, b, c, ..] = request.data.args;
        let reply = match i64::from(request.data.nr) {
            libc::SYS_socket => self.sockets.make(&self.view, a, b, c),
            libc::SYS_bind => self.sockets.bind(&on_socket, a, b, c),
            libc::SYS_listen => self.sockets.listen(&on_socket, a, b),
            libc::SYS_connect => self.sockets.connect(&on_socket, a, b, c),
            libc::SYS_clone => self.start_process(),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_fork | libc::SYS_vfork => self.start_process(),
            libc::SYS_rt_sigaction => Ok(self.restart_after_sigchld(&request)),
            call if AIMED_AT_PROCESS.contains(&call) => self.aim(request.data.args[0] as i32),
            call => {
                let mut files = Files { thread: &thread, view: &self.view, tree: self.tree, refused: None };
                let reply = file_call(&mut files, call, request.data.args);
                // Runtimes probe these at every start, and do without.
                let is_probe =
                    |path: &PathBuf| ["/proc", "/sys", "/dev"].iter().any(|top| path.starts_with(top));
                self.refused.extend(files.refused.filter(|path| !is_probe(path)));
                self.refused.drain(..self.refused.len().saturating_sub(REFUSALS_KEPT));
                reply
            }
        };
        self.listener.reply(&request, reply);
    }

    /// Enforces the limit on processes. The kernel's own limit counts all of a user's processes, and does not bind
    /// root.
    fn start_process(&mut self) -> Result<Reply> {
        if self.at_most_running >= self.view.policy.limits.processes {
            self.at_most_running = self.tree.members().iter().map(|process| process.threads).sum();
        }
        if self.at_most_running >= self.view.policy.limits.processes {
            self.reached_process_limit = true;
            return Err(Errno::AGAIN);
        }
        self.at_most_running += 1;
        Ok(Reply::Proceed)
    }

    /// Allows a call that is aimed at a process only if that is in the sandbox. A negative target is a process group.
    fn aim(&self, target: i32) -> Result<Reply> {
        match target {
            -1 => Err(Errno::PERM),
            ..0 if self.tree.members().iter().any(|process| -process.group == target) => Ok(Reply::Proceed),
            _ if self.tree.contains(target) => Ok(Reply::Proceed),
            _ if Process::read(target).is_some() => Err(Errno::PERM),
            _ => Err(Errno::SRCH),
        }
    }

    /// A signal interrupts a call that waits for the broker, and programs such as dash do not expect that of
    /// `fork`. The signal that they meet there is SIGCHLD, so its handler is made to restart calls.
    fn restart_after_sigchld(&self, request: &Request) -> Reply {
        let thread = Thread::new(request.pid, &self.view.scratch);
        let action = request.data.args[1];
        if action != 0
            && let Ok([_handler, flags]) = thread.words(action)
            && let Ok(memory) = File::options().write(true).open(format!("/proc/{}/mem", thread.id))
            && self.listener.is_waiting(request)
        {
            // Without it the program still runs, as it would have.
            let _ = memory.write_at(&(flags | i64::from(libc::SA_RESTART)).to_ne_bytes(), action + 8);
        }
        Reply::Proceed
    }
}

fn file_call(files: &mut Files, call: i64, [a, b, c, d, e, _]: [u64; 6]) -> Result<Reply> {
    let thread = files.thread;
    match call {
        libc::SYS_openat => return files.open(At(a, b), c, d),
        libc::SYS_mkdirat => files.make_folder(At(a, b), c),
        libc::SYS_unlinkat => files.remove(At(a, b), c),
        libc::SYS_renameat => files.rename(At(a, b), At(c, d), 0),
        libc::SYS_renameat2 => files.rename(At(a, b), At(c, d), e),
        libc::SYS_linkat => files.link(At(a, b), At(c, d), e),
        libc::SYS_symlinkat => files.symlink(a, At(b, c)),
        libc::SYS_truncate => files.truncate(At::cwd(a), b),
        libc::SYS_fchmod => files.set_mode(&thread.place_of(a)?, b),
        libc::SYS_fchmodat => files.set_mode(&thread.place(At(a, b), true)?, c),
        libc::SYS_utimensat => files.set_times(At(a, b), c, d),
        _ => {
            let (call, arguments) = modern_form(call, [a, b, c]).ok_or(Errno::NOSYS)?;
            return file_call(files, call, arguments);
        }
    }
    .map(|()| Reply::Done)
}

/// The `*at` call that does what an older call does.
#[cfg(target_arch = "x86_64")]
fn modern_form(call: i64, [a, b, c]: [u64; 3]) -> Option<(i64, [u64; 6])> {
    let here = libc::AT_FDCWD as u64;
    let create = (libc::O_CREAT | libc::O_WRONLY | libc::O_TRUNC) as u64;
    Some(match call {
        libc::SYS_open => (libc::SYS_openat, [here, a, b, c, 0, 0]),
        libc::SYS_creat => (libc::SYS_openat, [here, a, create, b, 0, 0]),
        libc::SYS_mkdir => (libc::SYS_mkdirat, [here, a, b, 0, 0, 0]),
        libc::SYS_rmdir => (libc::SYS_unlinkat, [here, a, libc::AT_REMOVEDIR as u64, 0, 0, 0]),
        libc::SYS_unlink => (libc::SYS_unlinkat, [here, a, 0, 0, 0, 0]),
        libc::SYS_rename => (libc::SYS_renameat, [here, a, here, b, 0, 0]),
        libc::SYS_link => (libc::SYS_linkat, [here, a, here, b, 0, 0]),
        libc::SYS_symlink => (libc::SYS_symlinkat, [a, here, b, 0, 0, 0]),
        libc::SYS_chmod => (libc::SYS_fchmodat, [here, a, b, 0, 0, 0]),
        _ => return None,
    })
}

#[cfg(not(target_arch = "x86_64"))]
fn modern_form(_: i64, _: [u64; 3]) -> Option<(i64, [u64; 6])> {
    None
}
