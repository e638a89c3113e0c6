//! Finding out whether the sandbox can work here, by trying what it needs.

#![allow(unsafe_code, reason = "these system calls have no safe wrapper")]

use std::path::Path;
use std::sync::LazyLock;

use super::confine::install_filter;
use super::thread::Thread;
use super::{checked, filter};

static CAUSE: LazyLock<Option<String>> = LazyLock::new(|| {
    let setting =
        |name: &str| std::fs::read_to_string(Path::new("/proc/sys/kernel").join(name)).unwrap_or_default();
    let release: Vec<u32> =
        setting("osrelease").split('.').take(2).map_while(|part| part.parse().ok()).collect();
    if release < vec![5, 14] || !can_supervise() {
        Some("it needs Linux 5.14 or later, with /proc mounted".into())
    } else if matches!(setting("yama/ptrace_scope").trim(), "2" | "3") {
        Some(
            "kernel.yama.ptrace_scope is above 1, which hides from Skillwire the files that code asks for"
                .into(),
        )
    } else if Thread::new(std::process::id(), Path::new("/")).bytes(c"".as_ptr() as u64, 1).is_err() {
        Some(
            "this container forbids process_vm_readv, by which Skillwire learns the files that code asks for"
                .into(),
        )
    } else {
        // Both restrictions bind only the thread that takes them, and end with it.
        std::thread::spawn(try_restrictions).join().unwrap_or_else(|_| Some("the test of it failed".into()))
    }
});

/// Why there is no sandbox here, if there is none.
pub fn why_unavailable() -> Option<String> {
    CAUSE.clone()
}

/// The supervisor has to close descriptors that it does not know.
pub fn can_supervise() -> bool {
    // SAFETY: no descriptor has this number, so nothing changes.
    unsafe { libc::syscall(libc::SYS_close_range, u32::MAX, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) == 0 }
}

fn try_restrictions() -> Option<String> {
    const ASK_VERSION: u32 = 1;
    // SAFETY: the call only asks.
    if unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0usize, 0usize, ASK_VERSION) } < 1 {
        return Some("Landlock is off. Add landlock to the kernel's lsm= list, or allow its system calls in the container".into());
    }
    // SAFETY: plain numbers.
    let without_privileges =
        checked(unsafe { libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1usize, 0usize, 0usize, 0usize) });
    let error = without_privileges.and_then(|_| install_filter(&filter::allowing_all())).err()?;
    Some(match error.raw_os_error() {
        Some(libc::EBUSY) => {
            "another program already holds the one seccomp listener, as WSL2 does with mirrored networking"
                .into()
        }
        _ => format!("seccomp notifications are off in this kernel or container ({error})"),
    })
}
