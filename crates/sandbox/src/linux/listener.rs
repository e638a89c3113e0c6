//! The kernel's channel for system calls that wait for the broker. See seccomp_unotify(2).

#![allow(unsafe_code, reason = "seccomp notifications and descriptor passing have no safe wrapper")]

use std::io;
use std::mem::zeroed;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};

use rustix::io::Errno;

use super::checked;

pub type Request = libc::seccomp_notif;

pub enum Reply {
    /// The broker made the call, and it succeeded.
    Done,
    /// The kernel makes the call. Safe only when the decision rests on no memory of the caller's.
    Proceed,
    /// The call may wait, so another thread makes it.
    Later(Box<dyn FnOnce() -> Result<(), Errno> + Send>),
    File {
        file: OwnedFd,
        close_on_exec: bool,
    },
}

pub struct Listener(pub OwnedFd);

impl Listener {
    pub fn receive(socket: impl AsFd) -> io::Result<Self> {
        with_message(|message| {
            // SAFETY: `message` points at live buffers, and the header is checked before its data is taken.
            unsafe {
                checked(libc::recvmsg(socket.as_fd().as_raw_fd(), message, libc::MSG_CMSG_CLOEXEC))?;
                let header = libc::CMSG_FIRSTHDR(message);
                if header.is_null() || (*header).cmsg_type != libc::SCM_RIGHTS {
                    return Err(io::Error::other("the sandbox did not come up"));
                }
                Ok(Self(OwnedFd::from_raw_fd(libc::CMSG_DATA(header).cast::<RawFd>().read_unaligned())))
            }
        })
        .inspect(|listener| {
            const SYNC_WAKE_UP: usize = 1;
            // SAFETY: the argument is a plain number. From Linux 6.6 on it makes the hand-over faster.
            unsafe { libc::ioctl(listener.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, SYNC_WAKE_UP) };
        })
    }

    /// None when the caller has died meanwhile.
    pub fn next(&self) -> Option<Request> {
        // SAFETY: the kernel demands a zeroed value, which is valid for this plain struct.
        let mut request: Request = unsafe { zeroed() };
        self.control(libc::SECCOMP_IOCTL_NOTIF_RECV, &mut request).ok().map(|()| request)
    }

    /// Whether the caller still waits, and so its process id still means it.
    pub fn is_waiting(&self, request: &Request) -> bool {
        self.control(libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &mut { request.id }).is_ok()
    }

    pub fn reply(&self, request: &Request, reply: Result<Reply, Errno>) {
        let (error, flags) = match reply {
            Ok(Reply::Done) => (0, 0),
            Ok(Reply::Proceed) => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
            Ok(Reply::Later(call)) => {
                let request = *request;
                let answer = |listener| move || Self(listener).reply(&request, call().map(|()| Reply::Done));
                let spawned = self
                    .0
                    .try_clone()
                    .and_then(|listener| std::thread::Builder::new().spawn(answer(listener)));
                if spawned.is_ok() {
                    return;
                }
                (libc::EAGAIN, 0)
            }
            Ok(Reply::File { file, close_on_exec }) => {
                let mut handover = libc::seccomp_notif_addfd {
                    id: request.id,
                    flags: libc::SECCOMP_ADDFD_FLAG_SEND as u32,
                    srcfd: file.as_raw_fd() as u32,
                    newfd: 0,
                    newfd_flags: if close_on_exec { libc::O_CLOEXEC as u32 } else { 0 },
                };
                let Err(error) = self.control(libc::SECCOMP_IOCTL_NOTIF_ADDFD, &mut handover) else { return };
                (error.raw_os_error().unwrap_or(libc::EIO), 0)
            }
            Err(errno) => (errno.raw_os_error(), 0),
        };
        let mut response = libc::seccomp_notif_resp { id: request.id, val: 0, error: -error, flags };
        // It fails only when the caller no longer waits.
        let _ = self.control(libc::SECCOMP_IOCTL_NOTIF_SEND, &mut response);
    }

    fn control<T>(&self, request: libc::Ioctl, argument: &mut T) -> io::Result<()> {
        // SAFETY: every caller above passes the type that belongs to its request.
        checked(unsafe { libc::ioctl(self.0.as_raw_fd(), request, std::ptr::from_mut(argument)) }).map(drop)
    }
}

/// Allocates nothing, so that it can run between fork and exec.
pub fn send(socket: BorrowedFd, listener: &OwnedFd) -> io::Result<()> {
    // SAFETY: the control buffer is aligned, and has room for one header and one descriptor.
    with_message(|message| unsafe {
        let header = libc::CMSG_FIRSTHDR(message);
        (*header).cmsg_level = libc::SOL_SOCKET;
        (*header).cmsg_type = libc::SCM_RIGHTS;
        (*header).cmsg_len = libc::CMSG_LEN(size_of::<RawFd>() as u32) as _;
        libc::CMSG_DATA(header).cast::<RawFd>().write_unaligned(listener.as_raw_fd());
        checked(libc::sendmsg(socket.as_raw_fd(), message, libc::MSG_NOSIGNAL)).map(drop)
    })
}

/// A message of one byte, with room for one descriptor.
fn with_message<T>(exchange: impl FnOnce(&mut libc::msghdr) -> T) -> T {
    let (mut byte, mut control) = (0u8, [0u64; 3]);
    let mut data = libc::iovec { iov_base: (&raw mut byte).cast(), iov_len: 1 };
    // SAFETY: all zeros is a valid, empty `msghdr`.
    let mut message: libc::msghdr = unsafe { zeroed() };
    message.msg_iov = &raw mut data;
    message.msg_iovlen = 1;
    message.msg_control = control.as_mut_ptr().cast();
    message.msg_controllen = size_of_val(&control) as _;
    exchange(&mut message)
}
