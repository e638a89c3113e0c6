//! Reads the process table from /proc. `Process::each` allocates nothing, so the supervisor can use it too.

use std::collections::HashMap;
use std::ffi::CStr;
use std::io::Write;
use std::mem::MaybeUninit;

use rustix::fs::{Mode, OFlags, RawDir, open};
use rustix::process::{Pid, Signal, kill_process};

#[derive(Clone, Copy)]
pub struct Process {
    pub id: i32,
    pub parent: i32,
    pub group: i32,
    pub threads: u64,
}

impl Process {
    pub fn read(id: i32) -> Option<Self> {
        let mut path = [0; 32];
        write!(&mut path[..], "/proc/{id}/stat").ok()?;
        let file =
            open(CStr::from_bytes_until_nul(&path).ok()?, OFlags::RDONLY | OFlags::CLOEXEC, Mode::empty())
                .ok()?;
        let mut line = [0; 1024];
        let length = rustix::io::read(file, &mut line).ok()?;
        // The name in parentheses is the process's own choice, and may hold anything.
        let after_name = line[..length].rsplit(|byte| *byte == b')').next()?;
        let fields = str::from_utf8(after_name).ok()?.split_ascii_whitespace();
        // Numbered as in proc_pid_stat(5).
        let field = |number: usize| fields.clone().nth(number - 3)?.parse::<i64>().ok();
        Some(Self { id, parent: field(4)? as i32, group: field(5)? as i32, threads: field(20)? as u64 })
    }

    /// Its resident memory, without mapped files, which other programs share.
    pub fn resident_bytes(&self) -> u64 {
        let status = std::fs::read(format!("/proc/{}/status", self.id)).unwrap_or_default();
        let status = String::from_utf8_lossy(&status);
        let sizes = status
            .lines()
            .filter_map(|line| line.strip_prefix("RssAnon:").or(line.strip_prefix("RssShmem:")));
        sizes.filter_map(|size| size.trim_end_matches("kB").trim().parse::<u64>().ok()).sum::<u64>() * 1024
    }

    pub fn each(mut visit: impl FnMut(Self)) {
        let Ok(folder) = open(c"/proc", OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())
        else {
            return;
        };
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let mut entries = RawDir::new(folder, &mut buffer);
        while let Some(Ok(entry)) = entries.next() {
            let id = entry.file_name().to_str().ok().and_then(|name| name.parse().ok());
            id.and_then(Self::read).into_iter().for_each(&mut visit);
        }
    }
}

/// The processes of one program. Orphans pass to its supervisor, so none can leave.
#[derive(Clone, Copy)]
pub struct Tree {
    supervisor: i32,
}

impl Tree {
    pub fn below(supervisor: u32) -> Self {
        Self { supervisor: supervisor as i32 }
    }

    pub fn contains(self, id: i32) -> bool {
        let ancestors = std::iter::successors(Process::read(id), |process| Process::read(process.parent));
        ancestors.take(4096).any(|process| process.parent == self.supervisor)
    }

    pub fn signal(self, signal: Signal) {
        for id in self.members().iter().filter_map(|process| Pid::from_raw(process.id)) {
            let _ended_meanwhile = kill_process(id, signal);
        }
    }

    pub fn members(self) -> Vec<Process> {
        let mut children = HashMap::<i32, Vec<Process>>::new();
        Process::each(|process| children.entry(process.parent).or_default().push(process));
        let mut members = children.remove(&self.supervisor).unwrap_or_default();
        let mut next = 0;
        while let Some(parent) = members.get(next) {
            members.extend(children.remove(&parent.id).unwrap_or_default());
            next += 1;
        }
        members
    }
}
