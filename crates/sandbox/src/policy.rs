//! What a program may reach, and how much it may use.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use crate::Observer;
use crate::guarded::Guarded;
use crate::paths::Rules;

pub struct Policy {
    /// If false, the program has the user's own rights. Only the variables and the limits on time and output apply.
    pub confined: bool,
    pub paths: Rules,
    /// Exceptions to what `paths` lets the program write. Finding them takes time, and many programs never write.
    pub guarded: LazyLock<Guarded, Box<dyn FnOnce() -> Guarded + Send>>,
    /// Installed software that can be read and run, besides the system's own.
    pub software: Vec<PathBuf>,
    pub lasting: Option<Lasting>,
    /// The whole network is open. Otherwise every connection goes to the attendant, or to the program's own loopback.
    pub network: bool,
    /// An address in 127.0.0.0/8. Programs that have the same one can reach each other.
    pub loopback: Ipv4Addr,
    /// It may commit, branch and make work trees in the repositories that lie where it can write.
    pub git: bool,
    /// The program's whole environment, except that `HOME` and `TMPDIR` default to its scratch folder.
    pub variables: BTreeMap<OsString, OsString>,
    pub limits: Limits,
    pub observer: Option<Arc<dyn Observer>>,
}

/// Where a program keeps what it installs. These are real paths, and `paths` has no say over them.
pub struct Lasting {
    /// Anything may be written and run here, as in the scratch folder.
    pub folder: PathBuf,
    /// It can be read and run.
    pub support: PathBuf,
    /// Closed files of settings, each with a copy that has no credentials. Reading the one gives the other.
    pub stand_ins: Vec<(PathBuf, PathBuf)>,
}

#[derive(Clone, Copy)]
pub struct Limits {
    pub time: Duration,
    /// For all of the program's processes together.
    pub memory_bytes: u64,
    /// Processes and threads at one time.
    pub processes: u64,
    /// For each file that it writes.
    pub file_bytes: u64,
}
