//! Turns the sandbox's report into text for a model, or into data for a pipeline's stage.

use std::ffi::OsStr;
use std::io;

use skillwire_common::keys::cut_between_keys;
use skillwire_sandbox::{Ending, Limits, Report, RunError};

use crate::call::Outcome;
use crate::text::{MAX_OUTPUT_BYTES, whole};

const WAYS_OUT: &str = "If the sandbox is in the way, call run_command with outside_sandbox to ask the user, or have them widen `sandbox` in config.yaml.";
const WAY_TO_OBEYED: &str = "Other programs run or obey such a file by themselves, so code cannot change it. Use write_file, edit_file or delete_file, which ask the user.";
/// Of each end of the output, in the error of a stage.
const KEPT: usize = MAX_OUTPUT_BYTES / 4;

pub fn not_started(error: io::Error) -> String {
    format!("The program could not be started: {error}.")
}

pub fn explain(error: RunError, program: &OsStr) -> String {
    match error {
        RunError::NotFound => format!("{} is not installed, or is not on the PATH.", program.display()),
        RunError::NotExecutable(error) => format!("{} cannot be run: {error}. {WAYS_OUT}", program.display()),
        RunError::Io(error) => not_started(error),
    }
}

pub fn describe(report: Report, limits: Limits, verbatim: bool) -> Outcome {
    let succeeded = report.ending == Ending::Exited(0);
    if succeeded && verbatim {
        return as_data(report.stdout);
    }
    let notes = if succeeded { Vec::new() } else { notes_on_failure(&report, limits) };
    let [out, err] = [report.stdout, report.stderr].map(if verbatim { both_ends } else { as_text });
    let streams = [out, if err.is_empty() { err } else { format!("[stderr]\n{err}") }];
    let parts = streams.iter().chain(&notes).map(|part| part.trim_end_matches('\n'));
    let parts: Vec<&str> = parts.filter(|part| !part.is_empty()).collect();
    let text = if parts.is_empty() { "[No output]".into() } else { parts.join("\n") };
    if succeeded { Ok(text) } else { Err(text) }
}

fn notes_on_failure(report: &Report, limits: Limits) -> Vec<String> {
    let mut notes = vec![match report.ending {
        Ending::Exited(code) => format!("[Exit code {code}]"),
        Ending::Killed => "[Killed]".into(),
        Ending::OverTime => {
            format!("[Stopped. It ran longer than {} s (sandbox.timeout_seconds).]", limits.time.as_secs())
        }
        Ending::OverMemory => {
            format!("[Stopped. It used more than {} MiB (sandbox.memory_mb).]", limits.memory_bytes >> 20)
        }
        Ending::OverOutput => format!("[Stopped. It printed more than {} MiB.]", limits.output_bytes >> 20),
    }];
    if report.reached_process_limit {
        notes.push(format!(
            "[It reached {} processes and threads (sandbox.max_processes).]",
            limits.processes
        ));
    }
    for (is_guarded, way_on) in [(true, WAY_TO_OBEYED), (false, WAYS_OUT)] {
        let refused = report.refused.iter().filter(|refusal| refusal.is_guarded == is_guarded);
        let paths: Vec<_> = refused.map(|refusal| refusal.path.to_string_lossy()).collect();
        if !paths.is_empty() {
            notes.push(format!("[The sandbox refused {}. {way_on}]", paths.join(", ")));
        }
    }
    notes
}

/// For a tool stage. A single line is a value, and loses its line end.
fn as_data(printed: Vec<u8>) -> Outcome {
    let text =
        String::from_utf8(printed).or(Err("The program ran, but what it printed is not UTF-8 text."))?;
    let text = whole(text)?;
    let line = text.strip_suffix('\n').filter(|line| !line.contains('\n'));
    Ok(line.map(|line| line.strip_suffix('\r').unwrap_or(line).to_owned()).unwrap_or(text))
}

/// All of it. The engine keeps what the model has no room for.
fn as_text(printed: Vec<u8>) -> String {
    String::from_utf8(printed).unwrap_or_else(|error| {
        let text = String::from_utf8_lossy(error.as_bytes());
        format!(
            "{}\n[This is not UTF-8 text. \u{fffd} stands for bytes that cannot be shown.]",
            text.trim_end()
        )
    })
}

/// For the error of a stage: the start and the end, since that is where the causes and the summaries are.
fn both_ends(printed: Vec<u8>) -> String {
    let text = as_text(printed);
    let head = cut_between_keys(&text, KEPT);
    let tail = cut_between_keys(&text, text.len().saturating_sub(KEPT));
    if tail <= head {
        return text;
    }
    let note = format!("[{} bytes left out. To keep them, redirect the output to a file.]", tail - head);
    format!("{}\n{note}\n{}", &text[..head], &text[tail..])
}
