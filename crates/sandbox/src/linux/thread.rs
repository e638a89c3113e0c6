//! A sandboxed thread that waits in a system call: reads its arguments, and resolves paths as it would see them.

use std::ffi::{OsStr, OsString};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, open, openat2, readlink, readlinkat};
use rustix::io::{Errno, Result};
use skillwire_common::paths::MAX_LINKS;

const HANDLE: OFlags = OFlags::PATH.union(OFlags::CLOEXEC);

pub struct Thread<'a> {
    pub id: i32,
    scratch: &'a Path,
}

/// A name in an open folder. `path` is derived from the handle that is then used, so a rename cannot redirect a checked
/// call.
pub struct Place {
    pub folder: OwnedFd,
    pub name: OsString,
    pub path: PathBuf,
    /// The links that the path ended in, on the way here.
    pub links: Vec<PathBuf>,
}

/// A path argument: the folder that it starts from, and its address in the thread's memory.
#[derive(Clone, Copy)]
pub struct At(pub u64, pub u64);

impl At {
    pub fn cwd(address: u64) -> Self {
        Self(libc::AT_FDCWD as u64, address)
    }
}

impl<'a> Thread<'a> {
    pub fn new(id: u32, scratch: &'a Path) -> Self {
        Self { id: id as i32, scratch }
    }

    /// Fills as much of the buffer as the thread has mapped at the address.
    #[allow(unsafe_code, reason = "process_vm_readv has no safe wrapper")]
    fn read(&self, address: u64, buffer: &mut [u8]) -> Result<usize> {
        let local = libc::iovec { iov_base: buffer.as_mut_ptr().cast(), iov_len: buffer.len() };
        let remote = libc::iovec { iov_base: address as *mut libc::c_void, iov_len: buffer.len() };
        // SAFETY: the kernel writes only into `buffer`, and checks the other address itself.
        let length = unsafe { libc::process_vm_readv(self.id, &raw const local, 1, &raw const remote, 1, 0) };
        usize::try_from(length).or(Err(Errno::FAULT))
    }

    pub fn bytes(&self, address: u64, length: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        if self.read(address, &mut bytes)? == length { Ok(bytes) } else { Err(Errno::FAULT) }
    }

    pub fn words<const N: usize>(&self, address: u64) -> Result<[i64; N]> {
        let mut words = [[0; 8]; N];
        words.as_flattened_mut().copy_from_slice(&self.bytes(address, N * 8)?);
        Ok(words.map(i64::from_ne_bytes))
    }

    pub fn text(&self, address: u64) -> Result<PathBuf> {
        let mut buffer = [0; libc::PATH_MAX as usize];
        // Nearly every path is short, and each further page of memory costs time.
        for most in [256, buffer.len()] {
            let length = self.read(address, &mut buffer[..most])?;
            if let Some(end) = buffer[..length].iter().position(|byte| *byte == 0) {
                return Ok(OsStr::from_bytes(&buffer[..end]).into());
            }
        }
        Err(Errno::NAMETOOLONG)
    }

    pub fn place(&self, at: At, follow: bool) -> Result<Place> {
        self.resolve(at.0, self.text(at.1)?, follow)
    }

    /// The place of a file that the thread has open.
    pub fn place_of(&self, descriptor: u64) -> Result<Place> {
        self.resolve(descriptor, format!("/proc/self/fd/{}", descriptor as i32).into(), true)
    }

    /// Follows links at the end by their text. It stops at one that has no path, such as a pipe's in /proc.
    pub fn resolve(&self, start: u64, mut path: PathBuf, follow: bool) -> Result<Place> {
        if path.as_os_str().is_empty() {
            return Err(Errno::NOENT);
        }
        let mut base = path.is_relative().then(|| self.start(start as i32)).transpose()?;
        let mut links = Vec::new();
        for _ in 0..MAX_LINKS {
            let place = locate(base.as_ref(), &self.as_seen_by_thread(path))?;
            let target = follow.then(|| readlinkat(&place.folder, &place.name, Vec::new()).ok()).flatten();
            match target {
                Some(target)
                    if !(place.path.starts_with("/proc") && target.to_bytes().starts_with(b"pipe:")) =>
                {
                    path = OsString::from_vec(target.into_bytes()).into();
                    base = Some(place.folder);
                    links.push(place.path);
                }
                _ => return Ok(Place { links, ..place }),
            }
        }
        Err(Errno::LOOP)
    }

    fn start(&self, descriptor: i32) -> Result<OwnedFd> {
        match descriptor {
            libc::AT_FDCWD => open(format!("/proc/{}/cwd", self.id), HANDLE, Mode::empty()),
            _ => open(format!("/proc/{}/fd/{descriptor}", self.id), HANDLE, Mode::empty())
                .map_err(|_| Errno::BADF),
        }
    }

    fn as_seen_by_thread(&self, path: PathBuf) -> PathBuf {
        let below = |folder: &str| path.strip_prefix(folder).ok();
        if let Some(rest) = below("/proc/self").or(below("/proc/thread-self")) {
            Path::new(&format!("/proc/{}", self.id)).join(rest)
        } else if let Some(rest) = below("/dev/fd") {
            Path::new(&format!("/proc/{}/fd", self.id)).join(rest)
        } else if let Some(rest) = below("/dev/shm") {
            // Shared memory and named semaphores, which browsers and Python's multiprocessing need.
            self.scratch.join(rest)
        } else if let Some(rest) =
            below("/tmp").filter(|rest| rest.as_os_str().as_bytes().starts_with(b"OSL_PIPE_"))
        {
            // LibreOffice puts its socket there whatever `TMPDIR` says.
            self.scratch.join(rest)
        } else {
            path
        }
    }
}

fn locate(base: Option<&OwnedFd>, path: &Path) -> Result<Place> {
    let (folder, name) = match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) if !path.as_os_str().as_bytes().ends_with(b"/.") => (folder, Some(name)),
        _ => (path, None),
    };
    let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    // Links in /proc would lead into the broker's own process.
    let flags = HANDLE | OFlags::DIRECTORY;
    let resolve = ResolveFlags::NO_MAGICLINKS;
    let folder = openat2(base.map_or(CWD, std::os::fd::AsFd::as_fd), folder, flags, Mode::empty(), resolve)?;
    let mut path = path_of(&folder)?;
    path.extend(name);
    Ok(Place { folder, name: name.unwrap_or(OsStr::new(".")).to_owned(), path, links: Vec::new() })
}

/// A path through which the broker reaches what its own handle refers to.
pub fn through(handle: &OwnedFd) -> PathBuf {
    format!("/proc/self/fd/{}", handle.as_raw_fd()).into()
}

pub fn path_of(handle: &OwnedFd) -> Result<PathBuf> {
    Ok(OsString::from_vec(readlink(through(handle), Vec::new())?.into_bytes()).into())
}
