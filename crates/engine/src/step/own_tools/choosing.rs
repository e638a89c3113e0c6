//! `find_skills` and `activate_skill`, with which a model chooses skills.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::json;
use skillwire_catalog::Entry;
use skillwire_protocol::{RunEvent, ToolCall};
use skillwire_state::skill_text;
use skillwire_tools::{HostTool, Reach, ToolOutput};

use super::{describe, text, texts};
use crate::run::{Halt, RunContext, expose};
use crate::step::dispatcher::Dispatcher;
use crate::step::handler::{Handler, Invocation, Running};
use crate::step::loading::has_strategy;

pub const FIND_SKILLS: &str = "find_skills";
pub const ACTIVATE_SKILL: &str = "activate_skill";
/// The name with which a model leaves a skill, where there is no fallback to go back to.
pub const NO_SKILL: &str = "none";
const LONGEST_CHAIN: usize = 8;

pub fn is_for_choosing(tool: &str) -> bool {
    tool == FIND_SKILLS || tool == ACTIVATE_SKILL
}

pub fn find_tool() -> HostTool {
    let properties = json!({ "query": text("What the skill should do"), "limit": { "type": "integer" } });
    describe(
        FIND_SKILLS,
        Reach::OnRequest,
        "Search all skills, including those not listed.",
        properties,
        &["query"],
    )
}

pub fn activate_tool() -> HostTool {
    let properties =
        json!({ "name": text("The skill's name"), "then": texts("Skills to run after it, in order") });
    describe(ACTIVATE_SKILL, Reach::OnRequest, "Let a skill handle the request.", properties, &["name"])
}

#[derive(Deserialize)]
pub struct Find {
    query: String,
    limit: Option<usize>,
}

impl Handler for Find {
    fn run<'a>(self: Box<Self>, call: &'a mut Invocation<'_>) -> Running<'a> {
        let run = call.site.run;
        Box::pin(async move {
            Ok(ToolOutput::success(run.snapshot.find_skills(&run.info.agent, &self.query, self.limit).await))
        })
    }
}

#[derive(Deserialize)]
pub struct Activate {
    name: String,
    then: Option<Names>,
}

/// Models often give one name where a list is asked for.
#[derive(Deserialize)]
#[serde(untagged)]
enum Names {
    One(String),
    Many(Vec<String>),
}

impl Handler for Activate {
    fn run<'a>(self: Box<Self>, call: &'a mut Invocation<'_>) -> Running<'a> {
        Box::pin(self.join_step(call))
    }
}

impl Activate {
    fn skills(self, run: &RunContext) -> Result<Vec<&Entry>, String> {
        let later = match self.then {
            Some(Names::Many(names)) => names,
            Some(Names::One(names)) => names.split(',').map(str::to_owned).collect(),
            None => Vec::new(),
        };
        let names =
            std::iter::once(self.name).chain(later.into_iter().filter(|name| !name.trim().is_empty()));
        let names =
            names.filter(|name| name != NO_SKILL || run.snapshot.skill(&run.info.agent, name).is_some());
        let choose = |name: String| match run.snapshot.runnable(&run.info.agent, name.trim()) {
            Ok(entry) if entry.skill.auto || entry.skill.fallback => Ok(entry),
            Ok(entry) => Err(format!("Only the user can start {0}, with /{0}.", entry.skill.id)),
            Err(cause) => Err(format!("{cause} Use find_skills, or answer without a skill.")),
        };
        let entries: Vec<_> = names.map(choose).collect::<Result<_, _>>()?;
        if entries.len() > LONGEST_CHAIN {
            return Err(format!(
                "A chain has at most {LONGEST_CHAIN} skills, and this one has {}.",
                entries.len()
            ));
        }
        Ok(entries)
    }

    /// Activation after the step has begun to act: the skill's text joins the step, and the grant narrows.
    async fn join_step(self, call: &mut Invocation<'_>) -> Result<ToolOutput, Halt> {
        let run = call.site.run;
        let (step, setup) = call.site.model_step()?;
        let mut entries = match self.skills(run) {
            Ok(entries) => entries,
            Err(cause) => return Ok(ToolOutput::failure(cause)),
        };
        entries.retain(|entry| step.skill.is_none_or(|own| own.skill.id != entry.skill.id));
        if entries.is_empty() {
            return Ok(ToolOutput::success("Nothing changes. Go on with the request."));
        }
        for skill in entries.iter().map(|entry| &entry.skill).filter(|skill| skill.model.is_some()) {
            let own = run.snapshot.services.models.resolve(skill.model.as_deref());
            if !own.is_ok_and(|model| model.name() == setup.model.name()) {
                return Ok(ToolOutput::failure(format!(
                    "{0} runs on a model of its own. The user can start it with /{0}.",
                    skill.id
                )));
            }
        }
        run.note_versions(entries.iter().copied(), []);
        // All of them narrow the grant before any loads, so that none loads what another forbids.
        entries.iter().for_each(|entry| call.grant = Cow::Owned(call.grant.narrow(entry)));
        let mut text: String = entries.iter().map(|entry| skill_text::instructions(&entry.skill)).collect();
        let mut loaded = Vec::new();
        if entries.iter().any(|entry| has_strategy(entry)) {
            let person = run.log.person();
            let loading = setup.loading(&run.resources, &run.info.agent, &person, step, &call.grant);
            let (more, parts) = loading.load(&entries).await?;
            expose(Some(&parts), &run.exposure);
            text.push_str(&more);
            loaded = parts;
        }
        for entry in entries {
            let skill = entry.skill.id.clone();
            let loaded =
                has_strategy(entry).then(|| loaded.extract_if(.., |part| part.skill == skill).collect());
            run.log.record(RunEvent::Activated {
                step: step.path.clone(),
                skill,
                tools: call.grant.names(),
                loaded,
            });
        }
        Ok(ToolOutput::success(text))
    }
}

impl Dispatcher<'_> {
    /// Other systems' skills tell the model to call `skill` or `load_skill`, which mean `activate_skill`.
    pub fn resolve_choosing(&self, calls: &mut [ToolCall]) {
        let is_shown = |name: &str| self.grant.specs().iter().any(|spec| spec.name == name);
        for call in calls.iter_mut().filter(|call| !is_shown(&call.name)) {
            if let Some(name) = self.grant.own_name(&call.name).filter(|name| is_for_choosing(name)) {
                call.name = name.to_owned();
            }
        }
    }

    /// The chain that the reply chooses, if it is a valid choice made before anything else was done. Such a reply
    /// ends the step, so none of its calls is run.
    pub fn choice(&self, calls: &[ToolCall]) -> Option<Vec<String>> {
        let (step, _) = self.site.model_step().ok().filter(|(step, _)| step.catalogue.is_some())?;
        let first = calls.iter().position(|call| call.name == ACTIVATE_SKILL).filter(|_| !self.has_acted)?;
        if !calls[..first].iter().all(|call| is_for_choosing(&call.name)) {
            return None;
        }
        let mut chain = Vec::new();
        for call in calls.iter().filter(|call| call.name == ACTIVATE_SKILL) {
            let prepared = self.grant.prepare(&call.name, &call.arguments).ok()?;
            let chosen =
                Activate::deserialize(prepared.host_arguments()?).ok()?.skills(self.site.run).ok()?;
            chain.extend(chosen.iter().map(|entry| entry.skill.id.clone()));
        }
        chain.dedup();
        if chain.len() > LONGEST_CHAIN
            || (chain.is_empty() && step.skill.is_none_or(|own| own.skill.fallback))
        {
            return None;
        }
        for call in calls {
            if call.name == ACTIVATE_SKILL {
                self.site.answer(call, ToolOutput::success(format!("Running {}.", named(&chain))));
            } else {
                self.site.refuse(call, "A skill was chosen in the same reply, and it takes over.");
            }
        }
        Some(chain)
    }
}

/// A chain of skills in a sentence.
pub fn named(chain: &[String]) -> String {
    if chain.is_empty() { "no skill".into() } else { chain.join(", then ") }
}
