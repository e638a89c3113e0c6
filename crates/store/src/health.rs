//! Health checks that tell whether writes would fail, before one is tried.

use std::path::Path;

use crate::Store;

/// With less room than this, the next few commits fill the disk.
#[cfg(unix)]
const LEAST_ROOM: u64 = 256 << 10;

#[derive(Debug, Clone, Copy)]
pub enum Fault {
    DiskFull,
    NoWrites,
}

impl Store {
    pub async fn fault(&self) -> Option<Fault> {
        let dir = self.dir.clone();
        if tokio::task::spawn_blocking(move || is_full(&dir)).await.unwrap_or(false) {
            return Some(Fault::DiskFull);
        }
        let is_cut_off = self.cluster().is_some_and(|cluster| !cluster.is_renewing());
        (is_cut_off || self.outage().is_some()).then_some(Fault::NoWrites)
    }
}

/// Some network file systems report no size at all.
#[cfg(unix)]
fn is_full(dir: &Path) -> bool {
    rustix::fs::statvfs(dir)
        .is_ok_and(|disk| disk.f_blocks > 0 && disk.f_bavail.saturating_mul(disk.f_frsize) < LEAST_ROOM)
}

/// Free space is not checked on these systems. A full disk shows with the first write that fails.
#[cfg(not(unix))]
fn is_full(_: &Path) -> bool {
    false
}
