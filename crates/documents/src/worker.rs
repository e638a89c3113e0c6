//! Runs a job in a child process. A few hundred bytes can make a parser unpack gigabytes, recurse without end or
//! loop for hours, and none of that can be stopped inside the server's own process.

use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use serde::de::DeserializeOwned;

use crate::job::Job;
use crate::{MAX_BYTES, Problem};

pub(crate) const MAX_MEMORY_BYTES: u64 = 768 << 20;
pub(crate) const MAX_TIME: Duration = Duration::from_secs(30);
const MAX_WORKERS: usize = 4;
const WATCH_INTERVAL: Duration = Duration::from_millis(5);

const FLAG: &str = "--read-document";
const EXIT_MEMORY: i32 = 71;
const EXIT_TIME: i32 = 72;

static IS_ISOLATED: AtomicBool = AtomicBool::new(false);
static WORKERS: Mutex<usize> = Mutex::new(0);
static WORKER_ENDED: Condvar = Condvar::new();

/// For the start of `main`. From then on, jobs run in copies of this program. In such a copy it never returns.
pub fn isolate() {
    let mut arguments = std::env::args_os().skip(1);
    if let (Some(FLAG), Some(job)) =
        (arguments.next().as_ref().and_then(|flag| flag.to_str()), arguments.next())
    {
        std::process::exit(serve(&job.to_string_lossy()).map_or(1, |()| 0));
    }
    IS_ISOLATED.store(true, Ordering::Relaxed);
}

pub(crate) fn run<T: DeserializeOwned>(job: Job, bytes: &[u8]) -> Result<T, Problem> {
    if bytes.len() as u64 > MAX_BYTES {
        return Err(Problem::TooLarge);
    }
    let failed = |error: &dyn std::error::Error| Problem::NoWorker(error.to_string());
    let answer = if IS_ISOLATED.load(Ordering::Relaxed) {
        let _turn = Turn::wait();
        let output = in_child(&job, bytes).map_err(|error| failed(&error))?;
        match output.status.code() {
            Some(0) => output.stdout,
            Some(EXIT_MEMORY) => return Err(Problem::TooMuchMemory),
            Some(EXIT_TIME) => return Err(Problem::TooSlow),
            Some(1 | 2) => return Err(Problem::NoWorker(output.status.to_string())),
            // It overflowed its stack, or asked for more memory at once than the system has.
            _ => return Err(Problem::TooComplex),
        }
    } else {
        job.answer(bytes).map_err(|error| failed(&error))?
    };
    serde_json::from_slice(&answer).map_err(|error| failed(&error))?
}

fn in_child(job: &Job, bytes: &[u8]) -> io::Result<std::process::Output> {
    // The link still leads to this program after an upgrade has replaced its file.
    let program =
        if cfg!(target_os = "linux") { PathBuf::from("/proc/self/exe") } else { std::env::current_exe()? };
    let mut child = Command::new(program)
        .args([FLAG, &serde_json::to_string(job)?])
        .env_clear()
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    // The child reads all before it writes. If it ends early, its status says why.
    let _ = child.stdin.take().map(|mut input| input.write_all(bytes));
    child.wait_with_output()
}

fn serve(job: &str) -> io::Result<()> {
    #[cfg(unix)]
    rlimit::Resource::CORE.set(0, 0)?;
    std::thread::Builder::new().spawn(watch)?;
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes)?;
    let mut output = io::stdout();
    output.write_all(&serde_json::from_str::<Job>(job)?.answer(&bytes)?)?;
    output.flush()
}

/// Ends this process at a limit. A resource limit would count the address space that the allocator reserves.
fn watch() {
    let began = Instant::now();
    while began.elapsed() < MAX_TIME {
        if resident_bytes() > Some(MAX_MEMORY_BYTES) {
            std::process::exit(EXIT_MEMORY);
        }
        std::thread::sleep(WATCH_INTERVAL);
    }
    std::process::exit(EXIT_TIME);
}

/// Known only on Linux.
fn resident_bytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes: u64 = status.split_once("VmRSS:")?.1.split_whitespace().next()?.parse().ok()?;
    Some(kibibytes << 10)
}

/// The right to have one of the workers.
struct Turn;

impl Turn {
    fn wait() -> Self {
        let mut workers = WORKERS.lock();
        WORKER_ENDED.wait_while(&mut workers, |count| *count >= MAX_WORKERS);
        *workers += 1;
        Self
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        *WORKERS.lock() -= 1;
        WORKER_ENDED.notify_one();
    }
}
