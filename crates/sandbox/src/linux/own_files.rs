//! Files that the broker answers by itself.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustix::fs::{self, MemfdFlags, Mode, OFlags};
use rustix::io::{Errno, Result};

use super::thread::Place;
use super::view::View;
use crate::NAME_SERVER;
use crate::git::Pointer;
use crate::paths::Access;

/// The settings that send every lookup of a name to the attendant. `use-vc` means over TCP.
pub fn name_settings(path: &Path) -> Option<Result<OwnedFd>> {
    let text = match path.as_os_str().as_bytes() {
        b"/etc/resolv.conf" => format!("nameserver {NAME_SERVER}\noptions use-vc timeout:30 attempts:5\n"),
        b"/etc/hosts" => {
            format!("127.0.0.1 localhost {}\n", rustix::system::uname().nodename().to_string_lossy())
        }
        // IPv4 first, or a server that listens on all addresses would try IPv6.
        b"/etc/gai.conf" => "precedence ::ffff:0:0/96 100\n".into(),
        b"/etc/nsswitch.conf" => "passwd: files\ngroup: files\nhosts: files dns\n".into(),
        _ => return None,
    };
    Some(in_memory(text.as_bytes()))
}

fn in_memory(bytes: &[u8]) -> Result<OwnedFd> {
    let mut file = File::from(fs::memfd_create("settings", MemfdFlags::CLOEXEC)?);
    file.write_all(bytes).and_then(|()| file.rewind()).map_err(as_errno)?;
    Ok(file.into())
}

/// Makes the file with the content that git would give it. What the program writes goes nowhere.
pub fn write_pointer(view: &View, place: &Place, pointer: Pointer) -> Result<OwnedFd> {
    let mut worktrees = view.worktrees.borrow_mut();
    let text = match pointer {
        Pointer::ToRepository => b"../..\n".to_vec(),
        Pointer::ToWorktree => {
            let folder = worktrees.begun.take().ok_or(Errno::ACCESS)?;
            // In a folder that holds anything, it would lift the guard from the user's own files.
            let top = place
                .path
                .parent()
                .filter(|top| top.read_dir().is_ok_and(|mut entries| entries.next().is_none()));
            worktrees.made.push(top.ok_or(Errno::ACCESS)?.to_owned());
            [b"gitdir: ", folder.as_os_str().as_bytes(), b"\n"].concat()
        }
    };
    let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
    let file = fs::openat(&place.folder, &place.name, flags, Mode::from_raw_mode(0o644))?;
    File::from(file).write_all(&text).map_err(as_errno)?;
    fs::open("/dev/null", OFlags::WRONLY | OFlags::CLOEXEC, Mode::empty())
}

/// For `git worktree remove`, which deletes a linked work tree's `.git` and its files in any order, whatever their names.
pub fn may_remove(view: &View, path: &Path) -> bool {
    let rules = &view.policy.paths;
    let removed = &mut view.worktrees.borrow_mut().removed;
    if let Some(pointer) = view.git_pointer(path) {
        removed.extend(path.parent().filter(|_| pointer == Pointer::ToWorktree).map(Path::to_owned));
        return true;
    }
    let mut above = path.ancestors().skip(1).take_while(|folder| !rules.workspace.starts_with(folder));
    view.policy.git
        && rules.check(path, Access::Write).is_ok()
        && !rules.leads_to_protected(path)
        && above.any(|folder| removed.iter().any(|top| top == folder) || folder.join(".git").is_file())
}

pub fn as_errno(error: io::Error) -> Errno {
    Errno::from_io_error(&error).unwrap_or(Errno::IO)
}
