//! Attends a running program: serves its calls, collects its output and holds it to its limits.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsRawFd, OwnedFd};
use std::process::Child;
use std::time::{Duration, Instant};

use super::broker::Broker;
use super::processes::Process;
use super::{Lifeline, checked};
use crate::call::Outcome;
use crate::sandbox::output::Capture;
use crate::sandbox::{Launch, Sandbox};

pub const WAYS_OUT: &str = "If the sandbox is in the way, call run_command with outside_sandbox to ask the user, or have them widen `sandbox` in config.yaml.";

const WAY_TO_OBEYED: &str = "Other programs run or obey such a file by themselves, so code cannot change it. Use write_file, edit_file or delete_file, which ask the user.";

const MAX_PRINTED_BYTES: usize = 16 << 20;
const CHECK_EVERY: Duration = Duration::from_millis(200);

pub fn watch(
    launch: &Launch,
    mut supervisor: Child,
    lifeline: &Lifeline,
    mut broker: Option<Broker>,
) -> io::Result<Outcome> {
    let sandbox = &*launch.sandbox;
    let pipes = [supervisor.stdout.take().map(OwnedFd::from), supervisor.stderr.take().map(OwnedFd::from)];
    let mut streams = pipes.map(|pipe| (pipe.map(File::from), Capture::default()));
    let started = Instant::now();
    let mut next_check = started + CHECK_EVERY;
    let mut stopped = None;
    let mut buffer = vec![0; 64 * 1024];
    let (mut serving, mut running) = (true, true);

    loop {
        let pipe = |index: usize| streams[index].0.as_ref().map(File::as_raw_fd);
        let listener = broker.as_ref().filter(|_| serving).map(|broker| broker.listener.0.as_raw_fd());
        let patience = if running { CHECK_EVERY } else { Duration::ZERO };
        let [out, err, calls, ended] =
            poll([pipe(0), pipe(1), listener, running.then(|| lifeline.0.as_raw_fd())], patience)?;
        if !running && out == 0 && err == 0 {
            break;
        }
        running &= ended == 0;
        for ((pipe, capture), events) in streams.iter_mut().zip([out, err]) {
            match pipe.as_mut().filter(|_| events != 0).map(|pipe| pipe.read(&mut buffer)) {
                Some(Ok(0) | Err(_)) => *pipe = None,
                Some(Ok(length)) => capture.push(&buffer[..length]),
                None => {}
            }
        }
        match &mut broker {
            Some(broker) if calls & libc::POLLIN != 0 => broker.answer_next(),
            _ => serving &= calls == 0,
        }

        if stopped.is_none() && running {
            if streams.iter().any(|(_, capture)| capture.len() > MAX_PRINTED_BYTES) {
                stopped = Some(format!("It printed more than {} MiB.", MAX_PRINTED_BYTES >> 20));
            } else if Instant::now() >= next_check {
                stopped = exceeded(sandbox, started, broker.as_ref());
                next_check = Instant::now() + CHECK_EVERY;
            }
            if stopped.is_some() {
                // With no answers, nothing in the tree can fork while it is ended.
                serving = false;
                lifeline.cut();
            }
        }
    }

    let code = supervisor.wait()?.code();
    let succeeded = code == Some(0) && stopped.is_none();
    let [(_, out), (_, err)] = streams;
    if succeeded && launch.bounds.verbatim {
        return Ok(out.into_data());
    }
    let shown = if launch.bounds.verbatim { Capture::into_ends } else { Capture::into_text };
    let [out, err] = [out, err].map(shown);
    let mut parts = vec![out, if err.is_empty() { err } else { format!("[stderr]\n{err}") }];
    if !succeeded {
        parts.push(match (stopped, code) {
            (Some(cause), _) => format!("[Stopped. {cause}]"),
            (None, Some(code)) => format!("[Exit code {code}]"),
            (None, None) => "[Killed]".into(),
        });
        parts.extend(broker.iter().flat_map(|broker| notes(sandbox, broker)));
    }
    let parts: Vec<&str> =
        parts.iter().map(|part| part.trim_end_matches('\n')).filter(|part| !part.is_empty()).collect();
    let text = if parts.is_empty() { "[No output]".into() } else { parts.join("\n") };
    Ok(if succeeded { Ok(text) } else { Err(text) })
}

fn exceeded(sandbox: &Sandbox, started: Instant, broker: Option<&Broker>) -> Option<String> {
    if started.elapsed() >= sandbox.timeout() {
        return Some(format!(
            "It ran longer than {} s (sandbox.timeout_seconds).",
            sandbox.timeout().as_secs()
        ));
    }
    // The kernel limits each process. This is for their sum, and for shared mappings.
    let used: u64 = broker?.tree.members().iter().map(Process::resident_bytes).sum();
    let limit = sandbox.memory_bytes();
    (used > limit).then(|| format!("It used more than {} MiB (sandbox.memory_mb).", limit >> 20))
}

fn notes(sandbox: &Sandbox, broker: &Broker) -> Vec<String> {
    let mut notes = Vec::new();
    if broker.reached_process_limit {
        notes.push(format!(
            "[It reached {} processes and threads (sandbox.max_processes).]",
            sandbox.max_processes()
        ));
    }
    for (is_obeyed, way_on) in [(true, WAY_TO_OBEYED), (false, WAYS_OUT)] {
        let refused = broker.refused.iter().filter(|path| broker.view.needs_approval(path) == is_obeyed);
        let paths: Vec<_> = refused.map(|path| path.to_string_lossy()).collect();
        if !paths.is_empty() {
            notes.push(format!("[The sandbox refused {}. {way_on}]", paths.join(", ")));
        }
    }
    notes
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
