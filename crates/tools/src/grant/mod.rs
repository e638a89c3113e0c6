//! The one value that decides both which tools a model is shown and which calls are dispatched.

mod commands;
mod policy;
mod skill_paths;
mod variables;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use serde_json::Value;
use skillwire_catalog::{Entry, Skill};
use skillwire_protocol::{Tier, ToolLimits, ToolSpec, Withheld};
pub(crate) use skillwire_sandbox::paths::Access;

use self::commands::CommandLimits;
pub(crate) use self::commands::{CommandPattern, PlainCommand};
pub(crate) use self::variables::Variables;
use crate::call::blocking;
use crate::files::NamedPaths;
use crate::names::{
    EXECUTE_CODE, FIND_TOOLS, Limit, READ_FILE, READ_PROCESS, READ_RESULT, READ_SKILL_FILE, RUN_COMMAND,
    STOP_PROCESS, Selector,
};
use crate::skill_keys::StepKeys;
use crate::text::{MAX_OUTPUT_BYTES, clip, one_line};
use crate::tool::Tool;
use crate::{Call, Exposure, Rejection};

#[derive(Default)]
pub struct GrantRequest<'a> {
    pub tier: Tier,
    /// The operator's limit for this agent.
    pub agent_tools: Option<&'a [String]>,
    pub scope: Scope<'a>,
    /// Those of the user command that began the run.
    pub command: Option<&'a ToolLimits>,
    pub skill: Option<&'a Entry>,
    pub ambient: &'a [&'a Entry],
    /// The on-request host tools that this step gets.
    pub host: &'a [&'a str],
}

#[derive(Debug, Clone, Copy, Default)]
pub enum Scope<'a> {
    #[default]
    Chat,
    Stage {
        tools: Option<&'a [String]>,
    },
}

/// What a grant says about the arguments of calls.
#[derive(Debug, Clone, Default)]
pub(crate) struct Bounds {
    pub commands: CommandLimits,
    /// How much of the workspace code gets: no more than the step's file tools would.
    pub disk: Access,
    /// The skill that drives the step. Code runs in its environment, also after it has loaded another skill.
    pub skill: Option<Arc<Skill>>,
    /// The directories of the active skills that bundle files, the driving one first.
    pub bundles: Vec<PathBuf>,
    /// The folder with the conversation's attachments.
    attachments: Option<PathBuf>,
    /// The paths that the user has named, for a call that a person can be asked about.
    pub named: Option<NamedPaths>,
    /// A pipeline's file makes the call, and no model. The result is data: whole or an error, with no notes.
    pub verbatim: bool,
    pub keys: StepKeys,
    /// The bytes of one result that the model has room for.
    room: Option<usize>,
}

impl Bounds {
    /// The folders beside the workspace that file tools and code can read.
    pub fn readable(&self) -> impl Iterator<Item = &PathBuf> {
        self.bundles.iter().chain(&self.attachments)
    }

    /// The most bytes of one page. None when the result is data, and is not paged.
    pub fn page(&self) -> Option<usize> {
        self.page_up_to(MAX_OUTPUT_BYTES)
    }

    pub fn page_up_to(&self, most: usize) -> Option<usize> {
        (!self.verbatim).then(|| self.room.map_or(most, |room| room.min(most)))
    }
}

/// Can only shrink.
#[derive(Clone)]
pub struct Grant {
    tools: Arc<[Tool]>,
    /// For each tool, the first reason to withhold it.
    reasons: Vec<Option<Arc<str>>>,
    tier: Tier,
    in_chat: bool,
    /// Something that a person wrote, and no mere default, keeps `read_file` from it.
    reading_barred: bool,
    /// The skills whose denials hold here, and pass on to delegates.
    deniers: Vec<Arc<Skill>>,
    has_cut_result: bool,
    /// The MCP tools that are shown, when there are too many to show them all. The others can still be called.
    shown: Option<Arc<[String]>>,
    /// The background processes, as the description of `read_process` lists them. Empty if there are none.
    processes: String,
    bounds: Bounds,
    specs: OnceLock<Vec<Arc<ToolSpec>>>,
}

impl Grant {
    pub fn specs(&self) -> &[Arc<ToolSpec>] {
        self.specs.get_or_init(|| {
            self.granted().filter(|tool| self.is_shown(tool)).map(|tool| self.spec(tool)).collect()
        })
    }

    /// Those from MCP servers, whether they are shown or not.
    pub fn mcp_specs(&self) -> impl Iterator<Item = &Arc<ToolSpec>> {
        self.granted().filter(|tool| tool.origin.is_some()).map(|tool| &tool.spec)
    }

    /// Of the MCP tools the model is shown only these, and `find_tools` for the rest.
    pub fn show_only(&mut self, names: &[String]) {
        self.shown = Some(names.into());
        self.specs = OnceLock::new();
    }

    pub fn shown(&self) -> Option<&[String]> {
        self.shown.as_deref()
    }

    fn is_shown(&self, tool: &Tool) -> bool {
        tool.origin.is_none() || self.shown().is_none_or(|names| names.iter().any(|name| name == tool.name()))
    }

    pub fn runs_code(&self) -> bool {
        self.granted().any(|tool| matches!(tool.name(), RUN_COMMAND | EXECUTE_CODE))
    }

    pub fn names(&self) -> Vec<String> {
        self.granted().map(|tool| tool.name().to_owned()).collect()
    }

    pub fn withheld(&self) -> Vec<Withheld> {
        let mut groups: Vec<Withheld> = Vec::new();
        for (tool, reason) in self.verdicts() {
            let Some(reason) = reason else { continue };
            let name = tool.name().to_owned();
            match groups.iter_mut().rfind(|group| group.reason == reason) {
                Some(group) => group.tools.push(name),
                None => groups.push(Withheld { reason: reason.to_owned(), tools: vec![name] }),
            }
        }
        groups
    }

    /// Whether text from the web can enter the step.
    pub fn reads_web(&self) -> bool {
        self.granted().any(|tool| tool.group == "web")
    }

    /// Why files may not be read, when a list or a denial says so. Having no tools by default does not count.
    pub fn bars_reading(&self) -> Option<&str> {
        self.verdicts().find(|(tool, _)| self.reading_barred && tool.name() == READ_FILE)?.1
    }

    pub fn has_effects(&self) -> bool {
        self.granted().any(|tool| tool.facts.effects)
    }

    /// For a tool stage, which gets each result whole and with no notes, and may give a program variables.
    pub fn verbatim(mut self) -> Self {
        self.bounds.verbatim = true;
        self
    }

    /// Lets its file tools and code read the conversation's attachments. It gives no tool.
    pub fn open_attachments(&mut self, folder: PathBuf) {
        self.bounds.attachments = Some(folder);
    }

    pub fn has_read_file(&self) -> bool {
        self.granted().any(|tool| tool.name() == READ_FILE)
    }

    /// Tools that give their results in pages make none longer than this.
    pub fn set_page_bytes(&mut self, bytes: usize) {
        self.bounds.room = Some(bytes);
    }

    /// Once a result has been cut. The tool gives nothing that the step has not been given already.
    pub fn offer_read_result(&mut self) {
        if !std::mem::replace(&mut self.has_cut_result, true) {
            self.specs = OnceLock::new();
        }
    }

    /// For the conversation's background processes, each as its id and its command. They come with `run_command`.
    pub fn offer_processes<'a>(&mut self, processes: impl Iterator<Item = (&'a str, &'a str)>) {
        let listed = processes.map(|(id, command)| format!(" {id} is `{}`.", clip(one_line(command), 80)));
        let listed: String = listed.filter(|_| self.own_name(RUN_COMMAND).is_some()).collect();
        if self.processes != listed {
            self.processes = listed;
            self.specs = OnceLock::new();
        }
    }

    /// Checks the grant and the arguments, and has no effect. For a file tool it looks at the disk.
    pub fn prepare(&self, name: &str, arguments: &str) -> Result<Call, Rejection> {
        let tool = self.find(name)?;
        let arguments = parse_arguments(arguments, &tool.spec)?;
        let job =
            tool.prepare.as_ref().map(|prepare| prepare(arguments.clone(), &self.bounds)).transpose()?;
        Ok(Call { tool: Arc::clone(&tool.spec), facts: tool.facts, tier: self.tier, arguments, job })
    }

    /// Runs [`Self::prepare`] where a slow disk cannot hold up the async runtime. With a run's `exposure`, the
    /// call may ask to read a file outside the workspace.
    pub async fn admit(
        &self,
        name: &str,
        arguments: &str,
        exposure: Option<&Exposure>,
    ) -> Result<Call, Rejection> {
        if !self.find(name)?.takes_paths {
            return self.prepare(name, arguments);
        }
        let mut grant = self.copy();
        grant.bounds.named = exposure.map(|exposure| exposure.named.clone());
        let name = name.to_owned();
        let arguments = arguments.to_owned();
        blocking(move || Ok(grant.prepare(&name, &arguments))).await.map_err(Rejection::Invalid)?
    }

    /// The own name of the granted tool that `name` means.
    pub fn own_name(&self, name: &str) -> Option<&str> {
        self.find(name).ok().map(Tool::name)
    }

    /// A tool by its own name, or by another spelling that means just that one.
    fn find(&self, name: &str) -> Result<&Tool, Rejection> {
        let found = self.verdicts().find(|(tool, _)| tool.name() == name).or_else(|| {
            let selector = Selector::among(name, &self.tools);
            let mut named = self.verdicts().filter(|(tool, _)| selector.names(tool));
            named.next().filter(|_| named.next().is_none() && matches!(selector.limit, Limit::None))
        });
        let cause = match found {
            Some((tool, None)) => return Ok(tool),
            Some((tool, Some(reason))) => format!("{} is not available in this step. {reason}", tool.name()),
            None => format!("There is no tool named {}.", clip(format!("{name:?}"), 100)),
        };
        let shown: Vec<&str> = self.granted().filter(|tool| self.is_shown(tool)).map(Tool::name).collect();
        Err(Rejection::Refused(match shown.join(", ") {
            names if names.is_empty() => format!("{cause} This step has no tools."),
            names => format!("{cause} This step's tools: {names}."),
        }))
    }

    fn verdicts(&self) -> impl Iterator<Item = (&Tool, Option<&str>)> {
        self.tools.iter().zip(&self.reasons).map(|(tool, reason)| {
            let reason = tool.unavailable.as_deref().or(reason.as_deref());
            (tool, reason.or(self.nothing_to_read(tool)))
        })
    }

    /// These are the only reasons that can pass in the course of a step, so they are not stored.
    fn nothing_to_read(&self, tool: &Tool) -> Option<&'static str> {
        match tool.name() {
            READ_SKILL_FILE if self.bounds.bundles.is_empty() => Some("No active skill bundles files."),
            READ_PROCESS | STOP_PROCESS if self.processes.is_empty() => {
                Some("It comes with a background process.")
            }
            FIND_TOOLS if self.shown.is_none() => Some("It comes when there are too many tools to show."),
            READ_RESULT if !self.has_cut_result => Some("It comes when a result is too long to show."),
            _ => None,
        }
    }

    fn granted(&self) -> impl Iterator<Item = &Tool> {
        self.verdicts().filter_map(|(tool, reason)| reason.is_none().then_some(tool))
    }

    fn spec(&self, tool: &Tool) -> Arc<ToolSpec> {
        let mut spec = Arc::clone(&tool.spec);
        if tool.name() == READ_PROCESS {
            Arc::make_mut(&mut spec).description += &self.processes;
        }
        if tool.name() == FIND_TOOLS {
            let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
            for origin in self.granted().filter_map(|tool| tool.origin.as_ref()) {
                *counts.entry(&origin.server).or_default() += 1;
            }
            let servers: Vec<_> =
                counts.iter().map(|(server, count)| format!("{server} ({count} tools)")).collect();
            Arc::make_mut(&mut spec).description += &format!(" The servers: {}.", servers.join(", "));
        }
        if tool.name() == RUN_COMMAND && !self.bounds.commands.is_empty() {
            Arc::make_mut(&mut spec).description += &format!(" {}", self.bounds.commands);
        }
        if matches!(tool.name(), RUN_COMMAND | EXECUTE_CODE)
            && let Some(note) = self.bounds.keys.note()
        {
            Arc::make_mut(&mut spec).description += &format!(" {note}");
        }
        if matches!(tool.name(), RUN_COMMAND | EXECUTE_CODE) && !self.bounds.bundles.is_empty() {
            let by_name =
                if tool.name() == RUN_COMMAND { ", and paths such as scripts/x.py find them" } else { "" };
            Arc::make_mut(&mut spec).description +=
                &format!(" The skill's files are in $SKILL_DIR, read-only{by_name}.");
        }
        spec
    }
}

impl std::fmt::Debug for Grant {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_set().entries(self.names()).finish()
    }
}

fn parse_arguments(text: &str, spec: &ToolSpec) -> Result<Value, Rejection> {
    let text = if matches!(text.trim(), "" | "null") { "{}" } else { text };
    let arguments: serde_json::Map<String, Value> = serde_json::from_str(text).map_err(|error| {
        Rejection::invalid(format!(
            "The arguments must be one JSON object: {}.",
            clip(error.to_string(), 200)
        ))
    })?;
    let has_long_digits = || text.split(|c: char| !c.is_ascii_digit()).any(|digits| digits.len() >= 19);
    if arguments.values().any(has_rounded_integer) && has_long_digits() {
        return Err(Rejection::invalid(
            "An argument is a whole number too long to pass on exactly. Give it as a string.",
        ));
    }
    let required = spec.parameters["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    match required.filter(|key| !arguments.contains_key(*key)).collect::<Vec<_>>().join("`, `") {
        missing if missing.is_empty() => Ok(arguments.into()),
        missing => Err(Rejection::invalid(format!("Wrong arguments: {} needs `{missing}`.", spec.name))),
    }
}

/// JSON is parsed into 64 bits, and a longer whole number, such as an id, would reach the tool as another one.
fn has_rounded_integer(value: &Value) -> bool {
    match value {
        Value::Number(number) => {
            number.is_f64() && number.as_f64().is_some_and(|float| float.abs() >= i64::MAX as f64)
        }
        Value::Array(items) => items.iter().any(has_rounded_integer),
        Value::Object(fields) => fields.values().any(has_rounded_integer),
        _ => false,
    }
}
