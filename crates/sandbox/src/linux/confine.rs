//! The limits that a process puts on itself just before it becomes the sandboxed program.

#![allow(unsafe_code, reason = "these system calls have no safe wrapper that may be used after fork")]

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::path::Path;

use landlock::{ABI, Access, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, Scope, path_beneath_rules};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::view::View;
use super::{checked, filter, listener};
use crate::Limits;

/// A few system calls, so that it can run at every start.
pub fn why_unavailable() -> Option<String> {
    const ASK_VERSION: u32 = 1;
    let action = libc::SECCOMP_RET_USER_NOTIF;
    // SAFETY: both calls only ask, and the one pointer is to a live value.
    let (landlock, seccomp) = unsafe {
        (
            libc::syscall(libc::SYS_landlock_create_ruleset, 0usize, 0usize, ASK_VERSION),
            libc::syscall(libc::SYS_seccomp, libc::SECCOMP_GET_ACTION_AVAIL, 0, &raw const action),
        )
    };
    let setting =
        |name: &str| std::fs::read_to_string(Path::new("/proc/sys/kernel").join(name)).unwrap_or_default();
    let release: Vec<u32> =
        setting("osrelease").split('.').take(2).map_while(|part| part.parse().ok()).collect();
    let cause = if release < vec![5, 14] {
        "it needs Linux 5.14 or later, with /proc mounted"
    } else if landlock < 1 {
        "Landlock is off. Add landlock to the kernel's lsm= list, or allow its system calls in the container"
    } else if seccomp != 0 {
        "seccomp notifications are off in this kernel or container"
    } else if matches!(setting("yama/ptrace_scope").trim(), "2" | "3") {
        "kernel.yama.ptrace_scope is above 1, which hides from Skillwire the files that code asks for"
    } else {
        return None;
    };
    Some(format!("Code runs only in a sandbox, and there is none here: {cause}."))
}

/// Made before the fork, because nothing may be allocated after it.
pub struct Confinement {
    ruleset: OwnedFd,
    filter: Vec<libc::sock_filter>,
    limits: Limits,
}

impl Confinement {
    pub fn new(view: &View) -> io::Result<Self> {
        let ruleset = Ruleset::default()
            .handle_access(AccessFs::from_all(ABI::V6))
            .and_then(|ruleset| ruleset.scope(Scope::from_all(ABI::V6)))
            .and_then(Ruleset::create)
            .and_then(|ruleset| {
                ruleset.add_rules(path_beneath_rules(view.runnable(), AccessFs::Execute | AccessFs::ReadFile))
            })
            .map_err(io::Error::other)?;
        Ok(Self {
            ruleset: Option::<OwnedFd>::from(ruleset).ok_or_else(|| io::Error::other("Landlock is off"))?,
            filter: filter::program(view.policy.network),
            limits: view.policy.limits,
        })
    }

    /// Confines the calling process, and sends the filter's listener to the server.
    pub fn enter(&self, server: BorrowedFd) -> io::Result<()> {
        for (resource, wanted) in
            [(Resource::Core, 0), (Resource::Data, self.limits.memory_bytes), (Resource::Fsize, self.limits.file_bytes)]
        {
            let limit = Some(getrlimit(resource).maximum.map_or(wanted, |maximum| maximum.min(wanted)));
            setrlimit(resource, Rlimit { current: limit, maximum: limit })?;
        }
        drop_capabilities()?;
        let program =
            libc::sock_fprog { len: self.filter.len() as u16, filter: self.filter.as_ptr().cast_mut() };
        // SAFETY: the kernel only reads `program`, which outlives the calls, and the result is a new descriptor.
        let listener = unsafe {
            checked(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1usize, 0usize, 0usize, 0usize))?;
            checked(libc::syscall(libc::SYS_landlock_restrict_self, self.ruleset.as_raw_fd(), 0))?;
            let install = |flags: libc::c_ulong| {
                checked(libc::syscall(
                    libc::SYS_seccomp,
                    libc::SECCOMP_SET_MODE_FILTER,
                    flags,
                    &raw const program,
                ))
            };
            // The second flag, from Linux 5.19 on, keeps signals from interrupting a call that the broker has begun.
            let listen = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER;
            let descriptor = install(listen | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
                .or_else(|_| install(listen))?;
            OwnedFd::from_raw_fd(descriptor as i32)
        };
        listener::send(server, &listener)
    }
}

/// Root keeps only the right to pass through other users' folders, as the broker does on its behalf.
fn drop_capabilities() -> io::Result<()> {
    const VERSION_3: u32 = 0x2008_0522;
    const DAC_OVERRIDE: u32 = 1 << 1;
    let mut header = [VERSION_3, 0];
    // Effective, permitted and inheritable, for the low and then the high 32 capabilities.
    let mut sets = [0u32; 6];
    // SAFETY: both arrays have the layout and size that version 3 asks for.
    unsafe {
        checked(libc::syscall(libc::SYS_capget, header.as_mut_ptr(), sets.as_mut_ptr()))?;
        sets = [sets[0] & DAC_OVERRIDE, sets[1] & DAC_OVERRIDE, 0, 0, 0, 0];
        checked(libc::syscall(libc::SYS_capset, header.as_mut_ptr(), sets.as_ptr())).map(drop)
    }
}
