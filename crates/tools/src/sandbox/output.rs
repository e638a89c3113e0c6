//! Turns what a program prints, and the sandbox's report, into text for a model, or into data for a pipeline's stage.

use std::ffi::OsStr;
use std::io;

use indexmap::IndexSet;
use skillwire_common::keys::cut_between_keys;
use skillwire_sandbox::{Ending, Limits, Refusal, Report, RunError, Stream};

use crate::call::{Outcome, ToolOutput};
use crate::text::{MAX_OUTPUT_BYTES, whole};

const WAYS_OUT: &str = "If the sandbox is in the way, call run_command with outside_sandbox to ask the user, or have them widen `sandbox` in config.yaml.";
const WAY_TO_OBEYED: &str = "Other programs run or obey such a file by themselves, so code cannot change it. Use write_file, edit_file or delete_file, which ask the user.";
const WAY_TO_GIT: &str = "To commit, branch or make a work tree, write the git command itself in run_command, which asks the user. Git's settings and hooks, `git init`, `git clone` into the workspace and `git rebase` need outside_sandbox.";
const WAY_FROM_TMP: &str = "Use $TMPDIR, or the workspace for a file that you need after this call.";
const COMPLAINTS: &[&str] =
    &["permission denied", "permissionerror", "eacces", "not permitted", "access denied"];
const MOST_NAMED: usize = 5;
/// On either stream.
const MOST_PRINTED: usize = 16 << 20;
const UNREAD_BYTES: usize = 512 << 10;
const LATEST_BYTES: usize = 2 << 10;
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

/// What a program has printed and no call has taken yet, and what else may explain it.
#[derive(Default)]
pub struct Printed {
    /// For a tool stage, which takes the output as data.
    verbatim: bool,
    /// The oldest output gives way, and the program is never stopped for printing.
    background: bool,
    streams: [Vec<u8>; 2],
    dropped_bytes: usize,
    /// Both streams, as they came.
    latest: Vec<u8>,
    unreached: IndexSet<String>,
    /// The last port of the loopback at which it found nothing.
    pub closed_port: Option<u16>,
    pub was_paused: bool,
}

pub struct Finished {
    pub report: Report,
    pub limits: Limits,
}

impl Printed {
    pub fn new(verbatim: bool, background: bool) -> Self {
        Self { verbatim: verbatim && !background, background, ..Self::default() }
    }

    /// False once it is too much.
    pub fn add(&mut self, stream: Stream, bytes: &[u8]) -> bool {
        self.latest.extend_from_slice(&bytes[bytes.len().saturating_sub(2 * LATEST_BYTES)..]);
        keep_last_lines(&mut self.latest, LATEST_BYTES);
        let kept = &mut self.streams[usize::from(stream == Stream::Error)];
        kept.extend_from_slice(bytes);
        if self.background {
            self.dropped_bytes += keep_last_lines(kept, UNREAD_BYTES);
        }
        kept.len() <= MOST_PRINTED
    }

    pub fn latest(&self) -> String {
        String::from_utf8_lossy(&self.latest).into_owned()
    }

    pub fn note_unreached(&mut self, sentence: String) {
        if self.unreached.len() < MOST_NAMED {
            self.unreached.insert(sentence);
        }
    }

    fn take_notes(&mut self) -> Vec<String> {
        let dropped = std::mem::take(&mut self.dropped_bytes);
        let dropped = (dropped > 0).then(|| {
            format!("{dropped} earlier bytes were not kept. To keep all, redirect the output to a file.")
        });
        dropped.into_iter().chain(self.unreached.drain(..)).collect()
    }
}

/// Once there is twice as much, drops all but about `most` bytes, and says how many went. It cuts at a line's end or
/// else at a space, since half a key would not be recognised.
fn keep_last_lines(bytes: &mut Vec<u8>, most: usize) -> usize {
    let Some(from) = bytes.len().checked_sub(most).filter(|from| *from >= most) else { return 0 };
    let after = |mark: u8| bytes[from..].iter().position(|byte| *byte == mark).map(|place| from + place + 1);
    bytes.drain(..after(b'\n').or_else(|| after(b' ')).unwrap_or(bytes.len())).len()
}

/// For a program that is still running. A word that it has only begun stays for the next time.
pub fn so_far(printed: &mut Printed) -> ToolOutput {
    let whole_words = |bytes: &mut Vec<u8>| {
        let end = bytes.iter().rposition(u8::is_ascii_whitespace).map_or(0, |place| place + 1);
        as_text(bytes.drain(..end).collect())
    };
    ToolOutput::success(joined(printed.streams.each_mut().map(whole_words), printed.take_notes()))
}

pub fn describe(printed: &mut Printed, finished: &Finished) -> ToolOutput {
    let ending = finished.report.ending;
    let ok = ending == Ending::Exited(0);
    let [out, err] = std::mem::take(&mut printed.streams);
    if ok && printed.verbatim {
        return as_data(out).into();
    }
    let streams = [out, err].map(if printed.verbatim { both_ends } else { as_text });
    let mut notes = if ok { Vec::new() } else { notes_on_failure(finished, printed, &streams) };
    notes.extend(printed.take_notes());
    // A program that was stopped may have done part of its work.
    ToolOutput { ok, in_doubt: !matches!(ending, Ending::Exited(_)), content: joined(streams, notes).into() }
}

fn joined([out, err]: [String; 2], notes: Vec<String>) -> String {
    let streams = [out, if err.is_empty() { err } else { format!("[stderr]\n{err}") }];
    let notes: Vec<String> = notes.iter().map(|note| format!("[{note}]")).collect();
    let parts = streams.iter().chain(&notes).map(|part| part.trim_end_matches('\n'));
    let parts: Vec<&str> = parts.filter(|part| !part.is_empty()).collect();
    if parts.is_empty() { "[No output]".into() } else { parts.join("\n") }
}

fn notes_on_failure(
    Finished { report, limits }: &Finished,
    printed: &Printed,
    streams: &[String; 2],
) -> Vec<String> {
    let mut notes = vec![match report.ending {
        Ending::Exited(code) => format!("Exit code {code}"),
        Ending::Killed => "Killed".into(),
        Ending::OverTime => format!(
            "Stopped. It ran longer than {} s (sandbox.timeout_seconds). Give a server or a long job `background`.",
            limits.time.as_secs()
        ),
        Ending::OverMemory => {
            format!("Stopped. It used more than {} MiB (sandbox.memory_mb).", limits.memory_bytes >> 20)
        }
        Ending::OverOutput => format!("Stopped. It printed more than {} MiB.", MOST_PRINTED >> 20),
    }];
    if report.reached_process_limit {
        notes.push(format!("It reached {} processes and threads (sandbox.max_processes).", limits.processes));
    }
    let said = streams.join("\n").to_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| said.contains(phrase));
    if printed.was_paused && says(&["timeout", "timed out", "etimedout"]) {
        notes.push("It stood still while the user was asked about a host, and may have timed out for that. Run it again.".into());
    }
    if let Some(port) = printed.closed_port.filter(|_| says(&["refused", "connect"])) {
        notes.push(format!(
            "Nothing that this conversation started listens on port {port}. Other programs on this machine are out of \
             reach, unless `sandbox.hosts` lists localhost."
        ));
    }
    let blamed = blamed(&report.refused, &said);
    for way_on in [WAY_TO_OBEYED, WAY_TO_GIT, WAY_FROM_TMP, WAYS_OUT] {
        let refused = blamed.iter().filter(|refusal| way_forward(refusal) == way_on);
        let paths: Vec<_> = refused.map(|refusal| refusal.path.to_string_lossy()).collect();
        if !paths.is_empty() {
            notes.push(format!("The sandbox refused {}. {way_on}", paths.join(", ")));
        }
    }
    notes
}

/// Programs try many files that they can do without. A refusal counts as a cause only if the program names the file,
/// or complains of permissions and names none. A file that others obey is never tried in passing.
fn blamed<'a>(refused: &'a [Refusal], said: &str) -> Vec<&'a Refusal> {
    let complains = |text: &str| COMPLAINTS.iter().any(|complaint| text.contains(complaint));
    let complaints: Vec<&str> = said.lines().filter(|line| complains(line)).collect();
    let is_named = |refusal: &Refusal| {
        let name = refusal.path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        complaints.iter().any(|line| line.contains(&name))
            || said.contains(&refusal.path.to_string_lossy().to_lowercase())
    };
    let newest = || refused.iter().rev();
    let named: Vec<_> =
        newest().filter(|refusal| refusal.is_guarded || is_named(refusal)).take(MOST_NAMED).collect();
    if named.is_empty() && !complaints.is_empty() { newest().take(3).collect() } else { named }
}

fn way_forward(refusal: &Refusal) -> &'static str {
    match &refusal.path {
        _ if refusal.is_guarded => WAY_TO_OBEYED,
        path if path.iter().any(|part| part == ".git") => WAY_TO_GIT,
        path if path.parent().is_some_and(|folder| folder.as_os_str() == "/tmp") => WAY_FROM_TMP,
        _ => WAYS_OUT,
    }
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
