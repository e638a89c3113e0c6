//! The file operations that the broker makes for sandboxed code.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::{self, AtFlags, FileType, Mode, OFlags, RenameFlags, Timespec, Timestamps};
use rustix::io::{Errno, Result};

use super::listener::Reply;
use super::own_files;
use super::processes::Tree;
use super::thread::{At, Place, Thread, path_of, through};
use super::view::{DEVICES, View};
use crate::{Intent, git};

/// Facts about the machine that runtimes read. The rest of /proc is closed, but for the program's own processes.
const PUBLIC_IN_PROC: &[&str] =
    &["cpuinfo", "meminfo", "stat", "uptime", "loadavg", "version", "filesystems"];

pub struct Files<'a> {
    pub thread: &'a Thread<'a>,
    pub view: &'a View,
    pub tree: Tree,
    /// The path that was refused, for the report.
    pub refused: Option<PathBuf>,
}

impl Files<'_> {
    pub fn open(&mut self, at: At, flags: u64, mode: u64) -> Result<Reply> {
        let mut flags = OFlags::from_bits_retain(flags as u32);
        if flags.contains(OFlags::TMPFILE) {
            return Err(Errno::OPNOTSUPP);
        }
        let path = self.thread.text(at.1)?;
        if path.as_os_str().as_bytes().ends_with(b"/") {
            flags = (flags | OFlags::DIRECTORY) - OFlags::NOFOLLOW;
        }
        let reply = |file| Reply::File { file, close_on_exec: flags.contains(OFlags::CLOEXEC) };
        let writes = flags.intersects(OFlags::WRONLY | OFlags::RDWR | OFlags::CREATE | OFlags::TRUNC);
        if !(writes || self.view.policy.network)
            && let Some(file) = own_files::name_settings(&path)
        {
            return file.map(reply);
        }
        let follow = !flags.contains(OFlags::NOFOLLOW) && !flags.contains(OFlags::CREATE | OFlags::EXCL);
        let place = self.thread.resolve(at.0, path, follow)?;
        if writes && let Some(pointer) = self.view.git_pointer(&place.path) {
            let written = own_files::write_pointer(self.view, &place, pointer);
            return self.require(&place, written.is_ok()).and(written).map(reply);
        }
        // The broker serves the whole tree, so it must never wait in `open`.
        let own_flags = flags | OFlags::CLOEXEC | OFlags::NOCTTY | OFlags::NONBLOCK;

        if let Some(link) = place.links.iter().find(|link| !self.view.can_follow(link, writes)) {
            self.refused = Some(link.clone());
            return Err(Errno::ACCESS);
        }

        let file = if let Ok(inside) = place.path.strip_prefix("/proc") {
            self.require(&place, self.shows_in_proc(inside))?;
            let handle =
                fs::openat(&place.folder, &place.name, OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?;
            let real = path_of(&handle)?;
            // This is how /dev/stdout and a shell's <(...) open.
            let is_pipe = real.as_os_str().as_bytes().starts_with(b"pipe:");
            self.require(&place, is_pipe || (real == place.path && !writes))?;
            fs::open(through(&handle), own_flags - OFlags::NOFOLLOW - OFlags::CREATE, Mode::empty())?
        } else if let Some(copy) = self.view.stand_in(&place.path).filter(|_| !writes) {
            fs::open(copy, own_flags, Mode::empty())?
        } else {
            if !DEVICES.iter().any(|device| place.path.as_os_str() == *device) {
                let kind = kind(&place);
                let plain = !kind.is_ok_and(|kind| {
                    !matches!(kind, FileType::RegularFile | FileType::Directory | FileType::Symlink)
                });
                if !flags.contains(OFlags::CREATE) {
                    kind?;
                }
                let allowed =
                    if writes { self.view.can_replace(&place.path) } else { self.view.can_read(&place.path) };
                self.require(&place, plain && allowed)?;
                let is_taken = flags.contains(OFlags::CREATE | OFlags::EXCL) && kind.is_ok();
                if writes && !is_taken && kind != Ok(FileType::Directory) {
                    self.announce(Intent::Write(&place.path))?;
                }
            }
            fs::openat(&place.folder, &place.name, own_flags | OFlags::NOFOLLOW, permissions(mode, false))?
        };
        if !flags.contains(OFlags::NONBLOCK) {
            fs::fcntl_setfl(&file, flags)?;
        }
        Ok(reply(file))
    }

    fn shows_in_proc(&self, inside: &Path) -> bool {
        let mut parts = inside.iter().filter_map(|part| part.to_str());
        let Some(first) = parts.next() else { return true };
        match first.parse() {
            Ok(id) => (id == self.thread.id || self.tree.contains(id)) && !parts.any(|part| part == "net"),
            Err(_) => PUBLIC_IN_PROC.contains(&first),
        }
    }

    pub fn truncate(&mut self, at: At, length: u64) -> Result<()> {
        match self.open(at, libc::O_WRONLY as u64, 0)? {
            Reply::File { file, .. } => fs::ftruncate(file, length),
            _ => Err(Errno::INVAL),
        }
    }

    pub fn make_folder(&mut self, at: At, mode: u64) -> Result<()> {
        let place = self.thread.place(at, false)?;
        // `mkdir -p` walks through folders that it could not have made.
        if kind(&place).is_ok() {
            return Err(Errno::EXIST);
        }
        self.require(&place, self.view.can_write(&place.path))?;
        self.announce(Intent::Replace(&place.path))?;
        fs::mkdirat(place.folder, place.name, permissions(mode, true))?;
        if self.view.policy.git && git::is_worktree_folder(&self.view.policy.paths, &place.path) {
            self.view.worktrees.borrow_mut().begun = Some(place.path);
        }
        Ok(())
    }

    pub fn remove(&mut self, at: At, flags: u64) -> Result<()> {
        let place = self.thread.place(at, false)?;
        kind(&place)?;
        self.require(
            &place,
            self.view.can_replace(&place.path) || own_files::may_remove(self.view, &place.path),
        )?;
        self.announce(Intent::Replace(&place.path))?;
        fs::unlinkat(place.folder, place.name, AtFlags::from_bits_retain(flags as u32))
    }

    pub fn rename(&mut self, from: At, to: At, flags: u64) -> Result<()> {
        let flags = RenameFlags::from_bits_retain(flags as u32);
        if flags.contains(RenameFlags::WHITEOUT) {
            return Err(Errno::INVAL);
        }
        let (from, to) = (self.thread.place(from, false)?, self.thread.place(to, false)?);
        if self.view.crosses_disks(&from.path, &to.path) {
            return Err(Errno::XDEV);
        }
        self.require_movable(&from, &to)?;
        if flags.contains(RenameFlags::EXCHANGE) {
            self.require_movable(&to, &from)?;
            self.announce(Intent::Move { from: &to.path, to: &from.path, scratch: &self.view.scratch })?;
        }
        self.announce(Intent::Move { from: &from.path, to: &to.path, scratch: &self.view.scratch })?;
        fs::renameat_with(from.folder, from.name, to.folder, to.name, flags)
    }

    /// Moving a folder moves all that is in it, so each entry must be free to leave and to arrive.
    fn require_movable(&mut self, from: &Place, to: &Place) -> Result<()> {
        let is_folder = kind(from)? == FileType::Directory;
        self.require(from, self.view.can_replace(&from.path))?;
        self.require(to, self.view.can_replace(&to.path))?;
        // What comes from elsewhere could be a link.
        self.require(to, self.view.is_git_data(&from.path) == self.view.is_git_data(&to.path))?;
        let mut folders = Vec::from_iter(is_folder.then(PathBuf::new));
        while let Some(folder) = folders.pop() {
            for entry in from.path.join(&folder).read_dir().map_err(|_| Errno::ACCESS)? {
                let entry = entry.map_err(|_| Errno::ACCESS)?;
                let inner = folder.join(entry.file_name());
                self.require(from, [from, to].iter().all(|end| self.view.can_write(&end.path.join(&inner))))?;
                folders.extend(entry.file_type().is_ok_and(|kind| kind.is_dir()).then_some(inner));
            }
        }
        Ok(())
    }

    /// A second name for a file gives all rights to it, so the first must give them too.
    pub fn link(&mut self, from: At, to: At, flags: u64) -> Result<()> {
        let from = self.thread.place(from, flags & libc::AT_SYMLINK_FOLLOW as u64 != 0)?;
        let to = self.thread.place(to, false)?;
        self.require(&from, self.view.can_replace(&from.path))?;
        self.require(&to, self.view.can_replace(&to.path))?;
        // Git then renames its file. A second name would outlast the approval.
        if self.view.is_git_data(&from.path) || self.view.is_git_data(&to.path) {
            return Err(Errno::PERM);
        }
        if self.view.crosses_disks(&from.path, &to.path) {
            return Err(Errno::XDEV);
        }
        // The file could be written under its new name, and nothing is heard of that in the scratch folder.
        if to.path.starts_with(&self.view.scratch) {
            self.announce(Intent::Write(&from.path))?;
        }
        self.announce(Intent::Replace(&to.path))?;
        fs::linkat(from.folder, from.name, to.folder, to.name, AtFlags::empty())
    }

    pub fn symlink(&mut self, target: u64, at: At) -> Result<()> {
        let place = self.thread.place(at, false)?;
        self.require(&place, self.view.can_replace(&place.path) && !self.view.is_git_data(&place.path))?;
        self.announce(Intent::Replace(&place.path))?;
        fs::symlinkat(self.thread.text(target)?, place.folder, place.name)
    }

    pub fn set_mode(&mut self, place: &Place, mode: u64) -> Result<()> {
        self.require(place, self.view.can_write(&place.path))?;
        self.announce(Intent::Write(&place.path))?;
        let handle = fs::openat(
            &place.folder,
            &place.name,
            OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC,
            Mode::empty(),
        )?;
        match FileType::from_raw_mode(fs::fstat(&handle)?.st_mode) {
            FileType::Symlink => Err(Errno::OPNOTSUPP),
            kind => fs::chmod(through(&handle), permissions(mode, kind == FileType::Directory)),
        }
    }

    pub fn set_times(&mut self, at: At, times: u64, flags: u64) -> Result<()> {
        let place = match at.1 {
            0 => self.thread.place_of(at.0)?,
            _ => self.thread.place(at, flags & libc::AT_SYMLINK_NOFOLLOW as u64 == 0)?,
        };
        self.require(&place, self.view.can_write(&place.path))?;
        let now = [0, libc::UTIME_NOW, 0, libc::UTIME_NOW];
        let times = if times == 0 { now } else { self.thread.words(times)? };
        let time = |at: usize| Timespec { tv_sec: times[at], tv_nsec: times[at + 1] };
        let times = Timestamps { last_access: time(0), last_modification: time(2) };
        fs::utimensat(place.folder, place.name, &times, AtFlags::SYMLINK_NOFOLLOW)
    }

    fn announce(&self, intent: Intent<'_>) -> Result<()> {
        let is_own = |path: &Path| self.view.is_own(path);
        let matters = match intent {
            Intent::Write(path) | Intent::Replace(path) => !is_own(path),
            Intent::Move { from, to, .. } => !(is_own(from) && is_own(to)),
            Intent::Start { .. } => true,
        };
        let Some(observer) = self.view.policy.observer.as_ref().filter(|_| matters) else { return Ok(()) };
        observer.before(intent).map_err(own_files::as_errno)
    }

    fn require(&mut self, place: &Place, allowed: bool) -> Result<()> {
        if allowed {
            return Ok(());
        }
        self.refused = Some(place.path.clone());
        Err(Errno::ACCESS)
    }
}

fn kind(place: &Place) -> Result<FileType> {
    Ok(FileType::from_raw_mode(fs::statat(&place.folder, &place.name, AtFlags::SYMLINK_NOFOLLOW)?.st_mode))
}

/// No setuid bits, and no folder that locks its owner out, which would hide the files in it or defeat the clean-up.
fn permissions(mode: u64, is_folder: bool) -> Mode {
    Mode::from_raw_mode((mode as u32 & 0o777) | if is_folder { 0o700 } else { 0 })
}
