//! The sockets that the broker makes, binds and connects for sandboxed code.
//!
//! An address lies in the caller's memory, where it could change after a check, so the broker has to make each call
//! itself. A container does not let it borrow the caller's socket for that. So it makes every socket, and keeps a
//! handle until the socket listens or is connected.
//!
//! Unless the network is open, code has a loopback of its own: whatever it binds is bound to one address in
//! 127.0.0.0/8, and its connections to any loopback address go there. All others go to the attendant.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4, TcpListener};
use std::num::NonZeroU32;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::time::Duration;

use indexmap::IndexMap;
use rustix::fs::{self, Mode, OFlags};
use rustix::io::{Errno, Result};
use rustix::net::netlink::SocketAddrNetlink;
use rustix::net::sockopt::{self, Timeout};
use rustix::net::{self, AddressFamily, Protocol, SocketAddrAny, SocketAddrUnix, SocketFlags, SocketType};

use super::listener::Reply;
use super::own_files::as_errno;
use super::thread::{Thread, through};
use super::view::View;
use crate::Attendant;

/// Sockets that are closed without having been used are never heard of again, so the oldest are let go.
const MOST_HELD: usize = 256;
/// No program is given this address. Only a listener on all addresses can keep it from being bound.
const UNUSED_LOOPBACK: Ipv4Addr = Ipv4Addr::new(127, 255, 255, 254);
const LONGEST_ADDRESS: u64 = 128;

#[derive(Default)]
pub struct Sockets {
    /// By inode, each with the port that it is bound to.
    held: IndexMap<u64, (OwnedFd, Option<u16>)>,
    /// The inodes of the socket files that this program has made. It can connect to no other.
    socket_files: HashSet<u64>,
}

/// One system call.
pub struct Call<'a> {
    pub thread: &'a Thread<'a>,
    pub view: &'a View,
    pub attendant: &'a dyn Attendant,
}

enum Address {
    Internet(SocketAddr),
    Path(PathBuf),
    Abstract(Vec<u8>),
    Netlink { groups: u32 },
}

impl Sockets {
    pub fn make(&mut self, view: &View, family: u64, kind: u64, protocol: u64) -> Result<Reply> {
        let flags =
            SocketFlags::from_bits_truncate(kind as u32) & (SocketFlags::NONBLOCK | SocketFlags::CLOEXEC);
        let (family, kind, protocol) = (family as i32, (kind as u32 & !flags.bits()) as i32, protocol as i32);
        let is_open = view.policy.network;
        match (family, kind, protocol) {
            (libc::AF_UNIX, libc::SOCK_STREAM | libc::SOCK_SEQPACKET, 0)
            | (libc::AF_INET, libc::SOCK_STREAM, 0 | libc::IPPROTO_TCP)
            // Runtimes list the machine's interfaces with it, and some fail without.
            | (libc::AF_NETLINK, _, libc::NETLINK_ROUTE) => {}
            (libc::AF_INET | libc::AF_INET6, libc::SOCK_STREAM | libc::SOCK_DGRAM, _) if is_open => {}
            // Every program copes with a machine that has no IPv6.
            (libc::AF_INET6, ..) if !is_open => return Err(Errno::AFNOSUPPORT),
            _ => return Err(Errno::ACCESS),
        }
        let socket = net::socket_with(
            AddressFamily::from_raw(family as u16),
            SocketType::from_raw(kind as u32),
            flags | SocketFlags::CLOEXEC,
            NonZeroU32::new(protocol as u32).map(Protocol::from_raw),
        )?;
        if self.held.len() == MOST_HELD {
            self.held.shift_remove_index(0);
        }
        self.held.insert(fs::fstat(&socket)?.st_ino, (rustix::io::fcntl_dupfd_cloexec(&socket, 0)?, None));
        Ok(Reply::File { file: socket, close_on_exec: flags.contains(SocketFlags::CLOEXEC) })
    }

    pub fn bind(&mut self, call: &Call, descriptor: u64, address: u64, length: u64) -> Result<Reply> {
        let inode = call.inode(descriptor)?;
        let address = call.address(address, length)?;
        if let Address::Internet(wanted) = address {
            // A program finds a free port by binding it and closing the socket, and the handle here keeps that open.
            self.held.retain(|other, (_, port)| *other == inode || *port != Some(wanted.port()));
        }
        let (socket, port) = self.held.get_mut(&inode).ok_or(Errno::INVAL)?;
        match address {
            Address::Internet(wanted) => {
                net::bind(&*socket, &call.bound_as(wanted)?)?;
                *port = Some(local_address(socket)?.port());
            }
            Address::Path(path) => {
                let path = call.socket_file(path, false)?;
                if !path.starts_with(&call.view.scratch) {
                    return Err(Errno::ACCESS);
                }
                net::bind(socket, &SocketAddrUnix::new(&path)?)?;
                self.socket_files.insert(fs::lstat(path)?.st_ino);
            }
            Address::Abstract(name) => net::bind(socket, &call.abstract_address(&name)?)?,
            Address::Netlink { groups } => {
                net::bind(socket, &SocketAddrNetlink::new(0, groups))?;
                self.held.shift_remove(&inode);
            }
        }
        Ok(Reply::Done)
    }

    pub fn listen(&mut self, call: &Call, descriptor: u64, backlog: u64) -> Result<Reply> {
        // It is listening already.
        let Some((socket, port)) = self.held.shift_remove(&call.inode(descriptor)?) else {
            return Ok(Reply::Done);
        };
        let is_own_loopback =
            !call.view.policy.network && sockopt::socket_domain(&socket)? == AddressFamily::INET;
        if is_own_loopback && port.is_none() {
            net::bind(&socket, &SocketAddrV4::new(call.view.policy.loopback, 0))?;
        }
        net::listen(&socket, backlog as i32)?;
        if let (true, Ok(SocketAddr::V4(address))) = (is_own_loopback, local_address(&socket)) {
            call.attendant.listens(address);
        }
        Ok(Reply::Done)
    }

    pub fn connect(&mut self, call: &Call, descriptor: u64, address: u64, length: u64) -> Result<Reply> {
        let inode = call.inode(descriptor)?;
        let mut socket_file = None;
        let target: SocketAddrAny = match call.address(address, length)? {
            Address::Internet(to) if call.view.policy.network => to.into(),
            Address::Internet(SocketAddr::V4(to)) => {
                let own = SocketAddrV4::new(call.view.policy.loopback, to.port());
                let is_local = to.ip().is_loopback() || to.ip().is_unspecified();
                if is_local && is_taken(own) && !is_taken(SocketAddrV4::new(UNUSED_LOOPBACK, to.port())) {
                    own.into()
                } else if is_local && !call.attendant.takes_local(to.port()) {
                    return Err(Errno::CONNREFUSED);
                } else {
                    return hand_over(&self.take(inode)?, to, call.attendant);
                }
            }
            Address::Path(path) => {
                let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
                let file = socket_file.insert(fs::open(call.socket_file(path, true)?, flags, Mode::empty())?);
                let found = fs::fstat(&*file)?;
                // Others lead to Docker, D-Bus and key agents.
                if !self.socket_files.contains(&found.st_ino)
                    || found.st_dev != fs::stat(&call.view.scratch)?.st_dev
                {
                    return Err(Errno::ACCESS);
                }
                SocketAddrUnix::new(through(file))?.into()
            }
            Address::Abstract(name) => call.abstract_address(&name)?.into(),
            Address::Internet(SocketAddr::V6(_)) | Address::Netlink { .. } => return Err(Errno::AFNOSUPPORT),
        };
        let socket = self.take(inode)?;
        let may_wait = !fs::fcntl_getfl(&socket)?.contains(OFlags::NONBLOCK);
        let connect = move || {
            let _stays_open = socket_file;
            net::connect(socket, &target)
        };
        if may_wait { Ok(Reply::Later(Box::new(connect))) } else { connect().map(|()| Reply::Done) }
    }

    fn take(&mut self, inode: u64) -> Result<OwnedFd> {
        self.held.shift_remove(&inode).map(|(socket, _)| socket).ok_or(Errno::ISCONN)
    }
}

impl Call<'_> {
    fn inode(&self, descriptor: u64) -> Result<u64> {
        let found =
            fs::stat(format!("/proc/{}/fd/{}", self.thread.id, descriptor as i32)).or(Err(Errno::BADF))?;
        let is_socket = fs::FileType::from_raw_mode(found.st_mode) == fs::FileType::Socket;
        if is_socket { Ok(found.st_ino) } else { Err(Errno::NOTSOCK) }
    }

    /// The layouts are in ip(7), ipv6(7), unix(7) and netlink(7).
    fn address(&self, address: u64, length: u64) -> Result<Address> {
        fn field<const N: usize>(bytes: &[u8], at: usize) -> Result<[u8; N]> {
            bytes.get(at..).and_then(<[u8]>::first_chunk).copied().ok_or(Errno::INVAL)
        }
        let bytes = &self.thread.bytes(address, u64::from(length as u32).min(LONGEST_ADDRESS) as usize)?;
        let port = || field(bytes, 2).map(u16::from_be_bytes);
        Ok(match (i32::from(u16::from_ne_bytes(field(bytes, 0)?)), &bytes[2..]) {
            (libc::AF_INET, _) => Address::Internet((field::<4>(bytes, 4)?, port()?).into()),
            (libc::AF_INET6, _) => {
                let scope = field(bytes, 24).map_or(0, u32::from_ne_bytes);
                Address::Internet(
                    std::net::SocketAddrV6::new(field::<16>(bytes, 8)?.into(), port()?, 0, scope).into(),
                )
            }
            (libc::AF_UNIX, [0, name @ ..]) => Address::Abstract(name.into()),
            (libc::AF_UNIX, path) => {
                Address::Path(OsStr::from_bytes(path.split(|byte| *byte == 0).next().unwrap_or(path)).into())
            }
            (libc::AF_NETLINK, _) => Address::Netlink { groups: u32::from_ne_bytes(field(bytes, 8)?) },
            _ => return Err(Errno::AFNOSUPPORT),
        })
    }

    fn bound_as(&self, wanted: SocketAddr) -> Result<SocketAddr> {
        match wanted.ip() {
            // Code has none of root's capabilities, and the broker must not lend it this one.
            _ if (1..1024).contains(&wanted.port()) && rustix::process::geteuid().is_root() => {
                Err(Errno::ACCESS)
            }
            _ if self.view.policy.network => Ok(wanted),
            ip if ip.is_loopback() || ip.is_unspecified() => {
                Ok((self.view.policy.loopback, wanted.port()).into())
            }
            _ => Err(Errno::ADDRNOTAVAIL),
        }
    }

    fn socket_file(&self, path: PathBuf, follow: bool) -> Result<PathBuf> {
        Ok(self.thread.resolve(libc::AT_FDCWD as u64, path, follow)?.path)
    }

    /// Abstract names are shared by the whole machine, so each program has a prefix.
    fn abstract_address(&self, name: &[u8]) -> Result<SocketAddrUnix> {
        let prefix = self.view.scratch.file_name().unwrap_or_default().as_bytes();
        SocketAddrUnix::new_abstract_name(&[prefix, name.strip_prefix(prefix).unwrap_or(name)].concat())
    }
}

fn local_address(socket: &OwnedFd) -> Result<SocketAddr> {
    net::getsockname(socket)?.try_into()
}

/// Whether something listens at the address, or on all addresses at its port.
fn is_taken(address: SocketAddrV4) -> bool {
    let bound = net::socket_with(AddressFamily::INET, SocketType::STREAM, SocketFlags::CLOEXEC, None)
        .and_then(|socket| {
            sockopt::set_socket_reuseaddr(&socket, true).and_then(|()| net::bind(socket, &address))
        });
    bound == Err(Errno::ADDRINUSE)
}

/// Connects the socket to the attendant, through a listener that lives for this one connection.
fn hand_over(socket: &OwnedFd, to: SocketAddrV4, attendant: &dyn Attendant) -> Result<Reply> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).map_err(as_errno)?;
    // The caller shares the socket, and could shut it down before it is accepted.
    sockopt::set_socket_timeout(&listener, Timeout::Recv, Some(Duration::from_secs(1)))?;
    let connected = net::connect(socket, &listener.local_addr().map_err(as_errno)?);
    if !matches!(connected, Ok(()) | Err(Errno::INPROGRESS)) {
        return connected.map(|()| Reply::Done);
    }
    let (stream, peer) = listener.accept().map_err(as_errno)?;
    if peer != local_address(socket)? {
        return Err(Errno::CONNRESET);
    }
    attendant.connect(stream, to);
    connected.map(|()| Reply::Done)
}
