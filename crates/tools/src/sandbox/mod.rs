//! `execute_code` and `run_command`.

mod interpreters;
mod output;
mod policy;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use skillwire_catalog::TEXT_VARIABLE;
use skillwire_protocol::{Preview, PreviewFormat};
use skillwire_sandbox::Observer;

use self::interpreters::{Interpreters, Language};
use crate::SandboxConfig;
use crate::call::{Caution, Job, Rejection, ToolOutput, blocking};
use crate::files::Jail;
use crate::grant::{Bounds, Variables};
use crate::names::{EXECUTE_CODE, RUN_COMMAND};
use crate::tool::Tool;

const GROUP: &str = "code_execution";
/// Linux takes 128 KiB for a variable, with its name.
const MAX_VARIABLE_BYTES: usize = 127 * 1024;

struct Sandbox {
    config: SandboxConfig,
    jail: Arc<Jail>,
    interpreters: Interpreters,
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
    #[serde(default)]
    #[schemars(skip)]
    env: BTreeMap<String, Value>,
}

pub(crate) fn tools(config: &SandboxConfig, jail: &Arc<Jail>) -> [Tool; 2] {
    let sandbox = Arc::new(Sandbox {
        config: config.clone(),
        jail: Arc::clone(jail),
        interpreters: Interpreters::find(),
    });
    let unavailable = skillwire_sandbox::why_unavailable();
    let network = if config.network { "" } else { " with no network" };
    let terms = format!("in the workspace, in a sandbox{network}. Temporary files go in $TMPDIR.");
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
            let (sandbox, bounds) = (Arc::clone(&for_code), bounds.clone());
            Ok(Launch {
                sandbox,
                bounds,
                text: arguments.code,
                env,
                form: Form::Code(language),
                confined: true,
                observer: None,
            })
        });
    code.unavailable = unavailable.clone().or_else(|| {
        languages
            .is_empty()
            .then(|| "No interpreter was found. Put python3, node or bash on the PATH.".into())
    });

    let description = format!("Run a command {terms}");
    let mut command =
        Tool::built_in(GROUP, RUN_COMMAND, &description, move |arguments: CommandArguments, bounds| {
            let (skill, env) = (
                Variables::of_skill(&bounds.bundles),
                environment(arguments.env, bounds, !bounds.commands.is_empty())?,
            );
            let text = skill.respelt(&arguments.command);
            let all = Variables(
                skill.0.clone().into_iter().chain(bounds.keys.variables()).chain(env.clone()).collect(),
            );
            let form = match bounds.commands.is_empty() {
                true => Form::Shell,
                false => Form::Words(bounds.commands.check(&text, &skill, &all)?),
            };
            // What the person reads must be what runs.
            if arguments.command.contains(hides_text) {
                return Err(Rejection::invalid(
                    "The command holds control characters. Write them as escapes.",
                ));
            }
            let (sandbox, bounds) = (Arc::clone(&sandbox), bounds.clone());
            Ok(Launch {
                sandbox,
                bounds,
                text,
                env,
                form,
                confined: !arguments.outside_sandbox,
                observer: None,
            })
        });
    command.unavailable = unavailable;
    [(code, "code"), (command, "command")].map(|(tool, script)| {
        tool.with_effects().reading(skillwire_protocol::Reads::LocalFiles).remembered_as(
            skillwire_protocol::MemoryKind::Test,
            script,
            None,
        )
    })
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

/// One run of a program.
struct Launch {
    sandbox: Arc<Sandbox>,
    bounds: Bounds,
    text: String,
    /// What a tool stage hands over as data.
    env: BTreeMap<String, String>,
    form: Form,
    confined: bool,
    observer: Option<Arc<dyn Observer>>,
}

enum Form {
    Code(Language),
    Shell,
    /// A program and its arguments, with no shell.
    Words(Vec<String>),
}

impl Job for Launch {
    fn run(self: Box<Self>) -> BoxFuture<'static, ToolOutput> {
        async move {
            let verbatim = self.bounds.verbatim;
            let prepared = blocking(move || self.prepare().map_err(output::not_started));
            let (program, policy) = prepared.await?;
            let executable = program.executable.clone();
            let limits = policy.limits;
            let report = skillwire_sandbox::run(program, policy).await;
            let report = report.map_err(|error| output::explain(error, &executable))?;
            // A program that was stopped may have done part of its work.
            let in_doubt = !matches!(report.ending, skillwire_sandbox::Ending::Exited(_));
            Ok(ToolOutput { in_doubt, ..output::describe(report, limits, verbatim).into() })
        }
        .map(|ran: Result<ToolOutput, String>| ran.unwrap_or_else(ToolOutput::failure))
        .boxed()
    }

    fn preview(&self) -> BoxFuture<'_, Option<Preview>> {
        let title = match (&self.form, self.confined) {
            (Form::Code(language), _) => format!("Run {} code in the sandbox", language.name()),
            (_, true) => "Run a command in the sandbox".into(),
            (_, false) => "Run a command outside the sandbox, with all of your rights".into(),
        };
        let mut text = self.text.clone();
        for (name, value) in &self.env {
            let _ = write!(text, "\n# The variable {name} holds {value:?}");
        }
        std::future::ready(Some(Preview { title, format: PreviewFormat::Command, text })).boxed()
    }

    fn caution(&self) -> Caution<'_> {
        if self.confined { Caution::None } else { Caution::Always }
    }

    fn observer(&mut self) -> Option<&mut Option<Arc<dyn Observer>>> {
        Some(&mut self.observer)
    }
}
