//! Watches a running program: serves its calls, collects its output and holds it to its limits.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::PathBuf;
use std::process::Child;
use std::time::{Duration, Instant};

use rustix::process::Signal;

use super::broker::Broker;
use super::processes::{Process, Tree};
use super::{Lifeline, checked};
use crate::{Attendant, Ending, Limits, Refusal, Report, Stream};

const CHECK_EVERY: Duration = Duration::from_millis(200);
const RESUME_WITHIN: Duration = Duration::from_millis(20);
const STOP_EVERY: Duration = Duration::from_secs(1);

pub fn watch(
    limits: Limits,
    mut supervisor: Child,
    lifeline: &Lifeline,
    mut broker: Option<Broker>,
    attendant: &dyn Attendant,
) -> io::Result<Report> {
    let pipes = [supervisor.stdout.take().map(OwnedFd::from), supervisor.stderr.take().map(OwnedFd::from)];
    let mut streams = pipes.map(|pipe| pipe.map(File::from));
    let mut started = Instant::now();
    let tree = Tree::below(supervisor.id());
    let mut next_check = started + CHECK_EVERY;
    let mut stopped = None;
    let mut buffer = vec![0; 64 * 1024];
    let mut serving = true;
    let mut running = true;

    loop {
        if running && stopped.is_none() && attendant.is_paused() {
            started += pause(tree, lifeline, attendant)?;
        }
        let pipe = |index: usize| streams[index].as_ref().map(File::as_raw_fd);
        let listener = broker.as_ref().filter(|_| serving).map(|broker| broker.listener.0.as_raw_fd());
        let patience = if running { CHECK_EVERY } else { Duration::ZERO };
        let [out, err, calls, ended] =
            poll([pipe(0), pipe(1), listener, running.then(|| lifeline.0.as_raw_fd())], patience)?;
        if !running && out == 0 && err == 0 {
            break;
        }
        running &= ended == 0;
        let mut is_too_much = false;
        for (pipe, (stream, events)) in streams.iter_mut().zip([(Stream::Output, out), (Stream::Error, err)])
        {
            match pipe.as_mut().filter(|_| events != 0).map(|pipe| pipe.read(&mut buffer)) {
                Some(Ok(0) | Err(_)) => *pipe = None,
                Some(Ok(length)) => is_too_much |= !attendant.print(stream, &buffer[..length]),
                None => {}
            }
        }
        match &mut broker {
            Some(_) if calls & libc::POLLIN != 0 && attendant.is_paused() => {}
            Some(broker) if calls & libc::POLLIN != 0 => broker.answer_next(attendant),
            _ => serving &= calls == 0,
        }

        if stopped.is_none() && running {
            if is_too_much {
                stopped = Some(Ending::OverOutput);
            } else if Instant::now() >= next_check {
                stopped = exceeded(limits, started, broker.as_ref());
                next_check = Instant::now() + CHECK_EVERY;
            }
            if stopped.is_some() {
                // With no answers, nothing in the tree can fork while it is ended.
                serving = false;
                lifeline.cut();
            }
        }
    }

    let exit = supervisor.wait()?.code().map_or(Ending::Killed, Ending::Exited);
    let ending = stopped.unwrap_or(exit);
    // Refusals only serve to explain a failure, and telling the guarded ones apart reads the disk.
    let refused = broker.iter().filter(|_| ending != Ending::Exited(0)).flat_map(|broker| {
        let refusal = |path: &PathBuf| Refusal {
            path: path.clone(),
            is_guarded: broker.view.is_writable_but_guarded(path),
        };
        broker.refused.iter().map(refusal)
    });
    let reached_process_limit = broker.as_ref().is_some_and(|broker| broker.reached_process_limit);
    Ok(Report { ending, reached_process_limit, refused: refused.collect() })
}

/// Holds the program still until the attendant lets it go on or it is ended, and says for how long.
fn pause(tree: Tree, lifeline: &Lifeline, attendant: &dyn Attendant) -> io::Result<Duration> {
    let began = Instant::now();
    let mut stopped_at = None::<Instant>;
    while attendant.is_paused() && poll([Some(lifeline.0.as_raw_fd())], RESUME_WITHIN)? == [0] {
        // Again and again, since a timer of its own could wake it.
        if stopped_at.is_none_or(|time| time.elapsed() > STOP_EVERY) {
            tree.signal(Signal::STOP);
            stopped_at = Some(Instant::now());
        }
    }
    tree.signal(Signal::CONT);
    Ok(began.elapsed())
}

fn exceeded(limits: Limits, started: Instant, broker: Option<&Broker>) -> Option<Ending> {
    if started.elapsed() >= limits.time {
        return Some(Ending::OverTime);
    }
    // The kernel limits each process. This is for their sum, and for shared mappings.
    let used: u64 = broker?.tree.members().iter().map(Process::resident_bytes).sum();
    (used > limits.memory_bytes).then_some(Ending::OverMemory)
}

/// The events of each descriptor.
#[allow(unsafe_code, reason = "poll skips absent descriptors, which its safe wrappers cannot express")]
fn poll<const N: usize>(descriptors: [Option<i32>; N], patience: Duration) -> io::Result<[i16; N]> {
    let mut entries =
        descriptors.map(|fd| libc::pollfd { fd: fd.unwrap_or(-1), events: libc::POLLIN, revents: 0 });
    loop {
        // SAFETY: the pointer and the length are those of `entries`.
        match checked(unsafe {
            libc::poll(entries.as_mut_ptr(), N as libc::nfds_t, patience.as_millis() as i32)
        }) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            result => return result.map(|_| entries.map(|entry| entry.revents)),
        }
    }
}
