//! Turns a call, its grant and the operator's settings into a program and a policy for the sandbox.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use skillwire_sandbox::{Limits, Policy, Program, Scratch};

use super::environments::Entered;
use super::interpreters::Language;
use super::{Form, Launch, Sandbox};
use crate::files::{Obeyed, Opened};
use crate::grant::{Access, PlainCommand, Variables};

const FIXED: [(&str, &str); 4] =
    [("LANG", "C.UTF-8"), ("TERM", "dumb"), ("PYTHONUNBUFFERED", "1"), ("PYTHONDONTWRITEBYTECODE", "1")];
/// Variables that say where toolchains are. None of them holds a secret.
const PASSED: &[&str] = &["TZ", "CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "PYENV_VERSION"];
/// What a command needs to act as the user, once a person has approved that.
const PASSED_OUTSIDE: &[&str] =
    &["HOME", "USER", "LOGNAME", "SSH_AUTH_SOCK", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR"];
const NODE_OPTIONS: &str = "NODE_OPTIONS";

impl Launch {
    pub(super) fn prepare(&self) -> io::Result<(Program, Policy)> {
        let Sandbox { config, jail, environments, .. } = &*self.sandbox;
        let (mut paths, found) = jail.survey(self.bounds.disk);
        for folder in self.bounds.readable() {
            paths.open(folder, Access::Read, Opened::ForWork);
        }
        let mut widened = Vec::new();
        for (named, access) in [(&config.read, Access::Read), (&config.write, Access::Write)] {
            for path in named.iter().map(|path| jail.places.locate(path)) {
                paths.open(&path, access, Opened::ByName);
                widened.push(path);
            }
        }
        // What code has installed must never run with the user's own rights.
        let environment = environments.of(self.bounds.skill.as_deref());
        let entered = self.confined.then(|| environment.enter(&widened)).transpose()?;
        let program = self.program(Scratch::new(widened)?, entered.as_ref())?;
        let policy = Policy {
            confined: self.confined,
            paths: paths.clone(),
            // Such a file changes only with a person's approval of the new text, which code cannot ask for.
            guarded: LazyLock::new(Box::new(move || Obeyed::find(&paths, &found))),
            software: environments.machine().software.clone(),
            network: config.network,
            loopback: self.loopback,
            git: self.commits,
            variables: self.variables(entered.as_ref())?,
            lasting: entered.map(|entered| entered.lasting),
            limits: Limits {
                time: if self.background {
                    Duration::MAX
                } else {
                    Duration::from_secs(config.timeout_seconds.unwrap_or(120))
                },
                memory_bytes: config.memory_mb.unwrap_or(4096).saturating_mul(1 << 20),
                processes: config.max_processes.unwrap_or(512).into(),
                file_bytes: 4 << 30,
            },
            observer: None,
        };
        Ok((program, policy))
    }

    fn program(&self, scratch: Scratch, entered: Option<&Entered>) -> io::Result<Program> {
        let interpreter = |language| match (language, entered) {
            (Language::Python, Some(entered)) => &entered.python,
            _ => self.sandbox.interpreters.get(language).unwrap_or(Path::new("sh")),
        };
        let mut input = None;
        let mut words: Vec<OsString> = match &self.form {
            Form::Words(plain) => plain.words.iter().map(OsString::from).collect(),
            Form::Shell => vec![interpreter(Language::Bash).into(), "-c".into(), self.text.as_str().into()],
            Form::Code(language) => {
                let script = scratch.path.join(".script");
                std::fs::write(&script, &self.text)?;
                if *language == Language::Bash {
                    vec![interpreter(*language).into(), script.into()]
                } else {
                    // A program on standard input finds its modules from the working directory.
                    input = Some(File::open(script)?);
                    vec![interpreter(*language).into(), "-".into()]
                }
            }
        };
        words.splice(..0, entered.iter().flat_map(|entered| entered.prelude.clone()));
        let workspace = &self.sandbox.jail.places.workspace;
        std::fs::create_dir_all(workspace)?;
        let sees_workspace = self.bounds.disk != Access::None || !self.confined;
        let directory = match &self.form {
            Form::Words(PlainCommand { directory: Some(directory), .. }) => directory,
            _ if sees_workspace => workspace,
            _ => &scratch.path,
        }
        .clone();
        Ok(Program { executable: words.remove(0), arguments: words, input, directory, scratch })
    }

    /// Later ones replace earlier ones.
    fn variables(&self, entered: Option<&Entered>) -> io::Result<BTreeMap<OsString, OsString>> {
        let path = std::env::join_paths(&self.sandbox.interpreters.path).map_err(io::Error::other)?;
        let mut all = BTreeMap::from([("PATH".into(), path)]);
        all.extend(FIXED.map(|(name, value)| (name.into(), value.into())));
        let passed = PASSED.iter().chain(if self.confined { &[] } else { PASSED_OUTSIDE });
        all.extend(passed.filter_map(|name| Some((name.into(), std::env::var_os(name)?))));
        let settings = &self.sandbox.environments.machine().settings;
        let proxies = settings.proxies.iter().filter(|_| self.sandbox.config.network);
        all.extend(
            settings.certificates.iter().chain(proxies).map(|(name, value)| (name.into(), value.into())),
        );
        all.extend(entered.iter().flat_map(|entered| entered.variables.clone()));
        let configured =
            self.sandbox.config.env.iter().map(|(name, value)| (name.clone(), value.to_string()));
        if self.commits {
            all.extend(super::git::variables(&self.sandbox.jail.places.workspace));
        }
        let configured = configured.chain(self.bounds.keys.variables());
        let own =
            Variables::of_skill(&self.bounds.bundles).0.into_iter().chain(configured).chain(self.env.clone());
        all.extend(own.map(|(name, value)| (name.into(), value.into())));
        // This one is a list of options, so the environment's join the operator's.
        if let (Some(options), Some(entered)) = (all.get_mut(OsStr::new(NODE_OPTIONS)), entered) {
            options.extend([" ".as_ref(), entered.node_options.as_os_str()]);
        } else {
            all.extend(entered.map(|entered| (NODE_OPTIONS.into(), entered.node_options.clone())));
        }
        Ok(all)
    }
}
