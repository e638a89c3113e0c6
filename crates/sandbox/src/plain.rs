//! Runs a program with the user's own rights, by the means that every system has.

use std::io::{self, Read};
use std::process::Child;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::{Attendant, Ending, Intent, Policy, Program, Report, RunError, Stream};

const CHECK_EVERY: Duration = Duration::from_millis(10);
/// A process that has left its group can hold the pipes open for ever.
const LAST_OUTPUT: Duration = Duration::from_secs(1);

/// Ends the program, and on Unix its process group, when dropped.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        #[cfg(unix)]
        let _gone_already = rustix::process::kill_process_group(
            rustix::process::Pid::from_child(&self.0),
            rustix::process::Signal::KILL,
        );
        let _gone_already = self.0.kill().and_then(|()| self.0.wait());
    }
}

pub async fn run(
    mut program: Program,
    policy: Policy,
    attendant: Arc<dyn Attendant>,
) -> Result<Report, RunError> {
    if policy.confined {
        return Err(io::Error::other("this system has no sandbox").into());
    }
    let observer = policy.observer.clone();
    let start = Intent::Start { confined: false, network: true };
    skillwire_common::threads::blocking(move || {
        observer.iter().try_for_each(|observer| observer.before(start))
    })
    .await?;
    let mut command = program.command(&policy);
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let mut running = Running(command.spawn().map_err(RunError::of_start)?);

    let is_too_much = Arc::new(AtomicBool::new(false));
    let pass_on = |stream, mut pipe: Box<dyn Read + Send>| {
        let (attendant, is_too_much) = (Arc::clone(&attendant), Arc::clone(&is_too_much));
        std::thread::spawn(move || {
            let mut buffer = vec![0; 64 << 10];
            while let Ok(length @ 1..) = pipe.read(&mut buffer) {
                if !attendant.print(stream, &buffer[..length]) {
                    return is_too_much.store(true, Ordering::Relaxed);
                }
            }
        })
    };
    let readers = [
        running.0.stdout.take().map(|pipe| pass_on(Stream::Output, Box::new(pipe))),
        running.0.stderr.take().map(|pipe| pass_on(Stream::Error, Box::new(pipe))),
    ];

    let began = Instant::now();
    let ending = loop {
        match running.0.try_wait()? {
            _ if is_too_much.load(Ordering::Relaxed) => break Ending::OverOutput,
            Some(status) => break status.code().map_or(Ending::Killed, Ending::Exited),
            None if began.elapsed() >= policy.limits.time => break Ending::OverTime,
            None => tokio::time::sleep(CHECK_EVERY).await,
        }
    };
    drop(running);
    let ended = Instant::now();
    while readers.iter().flatten().any(|reader| !reader.is_finished()) && ended.elapsed() < LAST_OUTPUT {
        tokio::time::sleep(CHECK_EVERY).await;
    }
    Ok(Report { ending, reached_process_limit: false, refused: Vec::new() })
}
