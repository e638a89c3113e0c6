//! Makes SQLite commit with `fdatasync`. With `fsync` the file's times are written too, which takes several times
//! as long.
//!
//! SQLite makes that choice when it is compiled. Its crate takes the flag only from the environment, which a package
//! cannot set for `cargo install --git`. So the binary has an `fsync` of its own, which the linker prefers to the C
//! library's.

use std::ffi::c_int;

/// How sqlx names the threads on which it calls SQLite, as far as Linux keeps a name.
const SQLITE_THREAD: &[u8] = b"sqlx-sqlite-wor";

/// Every other thread gets the full `fsync` that it asks for.
#[allow(unsafe_code, reason = "it stands in for a function of the C library")]
// SAFETY: it has the signature and the effects of the function that it replaces.
#[unsafe(no_mangle)]
extern "C" fn fsync(file: c_int) -> c_int {
    let mut thread = [0_u8; 16];
    // SAFETY: a thread's name takes at most 16 bytes, and the second call is given no memory.
    unsafe {
        libc::prctl(libc::PR_GET_NAME, thread.as_mut_ptr());
        let call = if thread.starts_with(SQLITE_THREAD) { libc::SYS_fdatasync } else { libc::SYS_fsync };
        libc::syscall(call, libc::c_long::from(file)) as c_int
    }
}
