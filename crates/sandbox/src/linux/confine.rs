//! The limits that a process puts on itself just before it becomes the sandboxed program.

#![allow(unsafe_code, reason = "these system calls have no safe wrapper that may be used after fork")]

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd};

use landlock::{ABI, Access, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, Scope, path_beneath_rules};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::view::View;
use super::{checked, filter, listener};
use crate::Limits;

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
            filter: filter::program(),
            limits: view.policy.limits,
        })
    }

    /// Confines the calling process, and sends the filter's listener to the server.
    pub fn enter(&self, server: BorrowedFd) -> io::Result<()> {
        for (resource, wanted) in [
            (Resource::Core, 0),
            (Resource::Data, self.limits.memory_bytes),
            (Resource::Fsize, self.limits.file_bytes),
        ] {
            let limit = Some(getrlimit(resource).maximum.map_or(wanted, |maximum| maximum.min(wanted)));
            setrlimit(resource, Rlimit { current: limit, maximum: limit })?;
        }
        drop_capabilities()?;
        // SAFETY: plain numbers, and a descriptor that is open.
        unsafe {
            checked(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1usize, 0usize, 0usize, 0usize))?;
            checked(libc::syscall(libc::SYS_landlock_restrict_self, self.ruleset.as_raw_fd(), 0))?;
        }
        listener::send(server, &install_filter(&self.filter)?)
    }
}

/// Puts the filter on the calling thread, and gives its listener.
pub fn install_filter(filter: &[libc::sock_filter]) -> io::Result<OwnedFd> {
    let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_ptr().cast_mut() };
    // SAFETY: the kernel only reads `program`, which outlives the calls, and the result is a new descriptor.
    unsafe {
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
        let descriptor =
            install(listen | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV).or_else(|_| install(listen))?;
        Ok(OwnedFd::from_raw_fd(descriptor as i32))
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
