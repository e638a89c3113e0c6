//! The Linux sandbox. It needs no namespaces and no privileges.
//!
//! Landlock can allow a folder but cannot take a path out of it, and it does not see `chmod`. So code gets no
//! right to write from Landlock, and a seccomp filter hands every call that opens or changes a file to a broker
//! in the server. The broker checks the real path against the file tools' rules, makes the call itself, and
//! passes the open file back. Landlock still decides what can be run, and shields other processes.

mod broker;
mod caller;
mod confine;
mod files;
mod filter;
mod listener;
mod processes;
mod supervisor;
mod view;
mod watch;

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Command, Stdio};

use self::broker::Broker;
use self::confine::Confinement;
pub use self::confine::why_unavailable;
use self::listener::Listener;
use self::processes::Tree;
use self::view::View;
use super::interpreters::Language;
use super::{Form, Launch};
use crate::call::{Outcome, blocking};
use crate::grant::{Access, Variables};

/// Variables that say where toolchains are. None of them holds a secret.
const PASSED: &[&str] = &["TZ", "CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "PYENV_VERSION"];
/// What a command needs to act as the user, once a person has approved that.
const PASSED_OUTSIDE: &[&str] =
    &["HOME", "USER", "LOGNAME", "SSH_AUTH_SOCK", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR"];

/// The supervisor ends the process tree when this end of its socket shuts.
struct Lifeline(UnixStream);

impl Lifeline {
    fn cut(&self) {
        // It fails only when the supervisor is gone already.
        let _ = self.0.shutdown(Shutdown::Write);
    }
}

impl Drop for Lifeline {
    fn drop(&mut self) {
        self.cut();
    }
}

pub async fn run(launch: Launch) -> Outcome {
    let failed = |error: io::Error| format!("The program could not be started: {error}.");
    let (ours, theirs) = UnixStream::pair().map_err(failed)?;
    let _ends_on_cancel = Lifeline(ours.try_clone().map_err(failed)?);
    blocking(move || execute(&launch, &Lifeline(ours), theirs).map_err(failed)?).await
}

fn execute(launch: &Launch, lifeline: &Lifeline, theirs: UnixStream) -> io::Result<Outcome> {
    let scratch = tempfile::Builder::new().prefix("skillwire-").tempdir()?;
    let view = View::new(launch, scratch.path())?;
    let command = command(launch, &view)?;
    let program = command.get_program().to_owned();
    let confinement = launch.confined.then(|| Confinement::new(&launch.sandbox, &view)).transpose()?;
    let supervisor = match supervisor::spawn(command, theirs, confinement) {
        Ok(supervisor) => supervisor,
        Err(error) if error.kind() == ErrorKind::NotFound => {
            return Ok(Err(format!("{} is not installed, or is not on the PATH.", program.display())));
        }
        Err(error) if error.kind() == ErrorKind::PermissionDenied => {
            return Ok(Err(format!("{} cannot be run: {error}. {}", program.display(), watch::WAYS_OUT)));
        }
        Err(error) => return Err(error),
    };
    let tree = Tree::below(supervisor.id());
    let listener = launch.confined.then(|| Listener::receive(&lifeline.0)).transpose()?;
    let broker = listener.map(|listener| Broker::new(listener, view, tree, launch.sandbox.max_processes()));
    watch::watch(launch, supervisor, lifeline, broker)
}

fn command(launch: &Launch, view: &View) -> io::Result<Command> {
    let sandbox = &launch.sandbox;
    let interpreter = |language| sandbox.interpreters.get(language).unwrap_or(Path::new("sh"));
    let mut input = Stdio::null();
    let words: Vec<OsString> = match &launch.form {
        Form::Words(words) => words.iter().map(OsString::from).collect(),
        Form::Shell => vec![interpreter(Language::Bash).into(), "-c".into(), launch.text.as_str().into()],
        Form::Code(language) => {
            let script = view.scratch.join(".script");
            std::fs::write(&script, &launch.text)?;
            if *language == Language::Bash {
                vec![interpreter(*language).into(), script.into()]
            } else {
                // A program on standard input finds its modules from the working directory.
                input = File::open(script)?.into();
                vec![interpreter(*language).into(), "-".into()]
            }
        }
    };
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).stdin(input).stdout(Stdio::piped()).stderr(Stdio::piped());

    let workspace = &sandbox.jail.places.workspace;
    std::fs::create_dir_all(workspace)?;
    command.current_dir(if launch.bounds.disk == Access::None && launch.confined {
        &view.scratch
    } else {
        workspace
    });

    command.env_clear();
    command.env("PATH", std::env::join_paths(&sandbox.interpreters.path).map_err(io::Error::other)?);
    command.env("HOME", &view.scratch).env("TMPDIR", &view.scratch);
    command.envs([
        ("LANG", "C.UTF-8"),
        ("TERM", "dumb"),
        ("PYTHONUNBUFFERED", "1"),
        ("PYTHONDONTWRITEBYTECODE", "1"),
    ]);
    command.envs(Variables::of_skill(&launch.bounds.bundles).0);
    let passed = PASSED.iter().chain(if launch.confined { &[] } else { PASSED_OUTSIDE });
    command.envs(passed.filter_map(|name| Some((name, std::env::var_os(name)?))));
    command.envs(sandbox.config.env.iter().map(|(name, value)| (name, value.to_string())));
    command.envs(&launch.env);
    Ok(command)
}

/// The result of a C call that gives -1 on failure.
fn checked<T: PartialEq + From<i8>>(result: T) -> io::Result<T> {
    if result == T::from(-1) { Err(io::Error::last_os_error()) } else { Ok(result) }
}
