//! `execute_code` and `run_command`.

mod environments;
mod git;
mod interpreters;
mod launch;
mod machine;
mod output;
mod policy;
mod process;

use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use skillwire_catalog::TEXT_VARIABLE;
use skillwire_gateway::HostList;

pub use self::environments::{Environments, SkillEnvironment};
use self::interpreters::{Interpreters, Language};
use self::launch::Form;
pub use self::launch::Launch;
pub use self::process::{Connection, HostQuestion, Process};
use crate::call::Rejection;
use crate::files::Jail;
use crate::grant::{Access, Bounds, Variables};
use crate::names::{EXECUTE_CODE, RUN_COMMAND};
use crate::tool::Tool;
use crate::{SandboxConfig, ToolsError};

const GROUP: &str = "code_execution";
/// Linux takes 128 KiB for a variable, with its name.
const MAX_VARIABLE_BYTES: usize = 127 * 1024;

struct Sandbox {
    config: SandboxConfig,
    hosts: HostList,
    /// Why this system has no sandbox, if it has none.
    why_absent: Option<String>,
    jail: Arc<Jail>,
    interpreters: Arc<Interpreters>,
    environments: Arc<Environments>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CodeArguments {
    language: String,
    code: String,
    #[serde(default)]
    #[schemars(skip)]
    env: BTreeMap<String, Value>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CommandArguments {
    command: String,
    /// Ask the user to let this one command run with their own rights, when the sandbox blocks it.
    #[serde(default)]
    outside_sandbox: bool,
    /// Keep it running for this conversation, as for a server.
    #[serde(default)]
    background: bool,
    #[serde(default)]
    #[schemars(skip)]
    env: BTreeMap<String, Value>,
}

/// What code may do under this configuration, for a model's prompt.
pub(crate) fn terms(config: &SandboxConfig) -> String {
    let list = |label: &str, items: Vec<String>| {
        if items.is_empty() { String::new() } else { format!(" {label}: {}.", items.join(", ")) }
    };
    let paths = |paths: &[std::path::PathBuf]| paths.iter().map(|path| path.display().to_string()).collect();
    let network = if config.network {
        "It can reach the network."
    } else {
        "It reaches only the hosts that the user allows."
    };
    [
        format!("Code can write to the workspace and $TMPDIR, but not to /tmp. {network}"),
        list("Allowed already", config.hosts.clone()),
        list("It can also read", paths(&config.read)),
        list("It can also write to", paths(&config.write)),
    ]
    .concat()
}

pub(crate) fn tools(
    config: &SandboxConfig,
    jail: &Arc<Jail>,
    environments: &Arc<Environments>,
) -> Result<[Tool; 2], ToolsError> {
    let sandbox = Arc::new(Sandbox {
        config: config.clone(),
        hosts: HostList::new(&config.hosts).map_err(ToolsError::Host)?,
        why_absent: skillwire_sandbox::why_unavailable(),
        jail: Arc::clone(jail),
        interpreters: Arc::clone(&environments.interpreters),
        environments: Arc::clone(environments),
    });
    let terms = match sandbox.why_absent {
        None => {
            "in the workspace, in a sandbox where allowed hosts, servers and git work. Temporary files go in $TMPDIR. What pip and npm install lasts."
        }
        Some(_) => "in the workspace, once the user has approved it.",
    };
    let languages = sandbox.interpreters.names();

    let for_code = Arc::clone(&sandbox);
    let description = format!("Run a program ({languages}) {terms} Print what you need to see.");
    let mut code =
        Tool::built_in(GROUP, EXECUTE_CODE, &description, move |arguments: CodeArguments, bounds| {
            let found = Language::named(&arguments.language)
                .filter(|language| for_code.interpreters.get(*language).is_some());
            let language = found.ok_or_else(|| {
                Rejection::invalid(format!(
                    "`language` must be one that is installed: {}.",
                    for_code.interpreters.names()
                ))
            })?;
            let env = environment(arguments.env, bounds, false)?;
            Ok(Launch::new(&for_code, bounds, arguments.code, env, Form::Code(language)))
        });
    code.unavailable = languages
        .is_empty()
        .then(|| "No interpreter was found. Put python3, node or bash on the PATH.".into());

    let description = format!("Run a command {terms}");
    let mut command =
        Tool::built_in(GROUP, RUN_COMMAND, &description, move |arguments: CommandArguments, bounds| {
            let env = environment(arguments.env, bounds, !bounds.commands.is_empty())?;
            let skill = bounds.skill_paths();
            // Code that cannot see the workspace starts in an empty folder.
            let is_blind = bounds.disk == Access::None && !arguments.outside_sandbox;
            let directory =
                if is_blind { "/dev/null".as_ref() } else { sandbox.jail.places.workspace.as_path() };
            let mut text = skill.respelt(&arguments.command, directory);
            let all = Variables(
                skill.variables().0.into_iter().chain(bounds.keys.variables()).chain(env.clone()).collect(),
            );
            let form = match bounds.commands.is_empty() {
                true => Form::Shell,
                false => {
                    let mut plain = bounds.commands.check(&text, skill, &all)?;
                    text = plain.shown.take().unwrap_or(text);
                    Form::Words(plain)
                }
            };
            // What the person reads must be what runs.
            if arguments.command.contains(hides_text) {
                return Err(Rejection::invalid(
                    "The command holds control characters. Write them as escapes.",
                ));
            }
            let launch = Launch::new(&sandbox, bounds, text, env, form);
            Ok(Launch {
                confined: launch.confined && !arguments.outside_sandbox,
                background: arguments.background,
                ..launch
            })
        });
    command.takes_paths = true;
    Ok([(code, "code"), (command, "command")].map(|(tool, script)| {
        tool.with_effects().reading(skillwire_protocol::Reads::LocalFiles).remembered_as(
            skillwire_protocol::MemoryKind::Test,
            script,
            None,
        )
    }))
}

/// A model may set no variable, since one such as `PATH` changes what an allowed command is.
fn environment(
    variables: BTreeMap<String, Value>,
    bounds: &Bounds,
    under_patterns: bool,
) -> Result<BTreeMap<String, String>, Rejection> {
    let variable = |(name, value): (String, Value)| {
        let value = value.as_str().map_or_else(|| value.to_string(), String::from);
        let fault = if !bounds.verbatim {
            "only a pipeline's tool stage can set `env`".into()
        } else if under_patterns && !name.starts_with(TEXT_VARIABLE) {
            "commands are limited to patterns here".into()
        } else if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
            "a name has only letters, digits and `_`".into()
        } else if value.contains('\0') {
            "its text holds a NUL character".into()
        } else if name.len() + value.len() > MAX_VARIABLE_BYTES {
            format!(
                "its text is over {} KiB. Save it with write_file, and pass the path",
                MAX_VARIABLE_BYTES >> 10
            )
        } else {
            return Ok((name, value));
        };
        Err(Rejection::invalid(format!("The variable {name:?} cannot be set: {fault}.")))
    };
    variables.into_iter().map(variable).collect()
}

fn hides_text(character: char) -> bool {
    let reorders = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    reorders || (character.is_control() && !matches!(character, '\n' | '\t'))
}
