//! A step's model, grant and prompt, decided before any model call.

use std::sync::Arc;

use skillwire_catalog::Entry;
use skillwire_models::{ChatRequest, Model};
use skillwire_protocol::{Loaded, RunEvent, StepSetup, Withheld};
use skillwire_state::{AgentConfig, StateSnapshot, describe};
use skillwire_tools::{Grant, GrantRequest, Scope};

use super::loading::{Loading, has_strategy};
use super::own_tools::choosing::{ACTIVATE_SKILL, FIND_SKILLS};
use super::own_tools::delegate::DELEGATE;
use super::own_tools::find_tools;
use super::own_tools::workers::RUN_WORKERS;
use super::prompt::{self, Prompt};
use super::{Contract, Step, shelf, stream, window};
use crate::run::{Earlier, Halt, Resources, RunContext, expose};
use crate::tokens::estimate;

pub(crate) struct Setup<'w> {
    pub model: Model,
    pub grant: Grant,
    pub withheld: Vec<Withheld>,
    pub system: Arc<str>,
    pub preface: String,
    /// The skills that this one may hand work to.
    pub hand_offs: Vec<&'w Entry>,
    pub rounds: u32,
    /// Present once the strategies of the active skills have been loaded, if they have any.
    pub loaded: Option<Vec<Loaded>>,
    ambient: Vec<&'w Entry>,
    snapshot: &'w StateSnapshot,
}

/// The agent whose persona and model answer.
fn speaker<'w>(snapshot: &'w StateSnapshot, agent: &str, step: &Step<'_>) -> Option<&'w AgentConfig> {
    snapshot.settings().agent(step.rewrite.and_then(|rewrite| rewrite.persona.as_deref()).unwrap_or(agent))
}

/// The stage's model, else the skill's, the user command's, the agent's or the default.
pub(crate) fn model_for(snapshot: &StateSnapshot, agent: &str, step: &Step<'_>) -> Result<Model, Halt> {
    let name = (step.model)
        .or(step.skill.and_then(|entry| entry.skill.model.as_deref()))
        .or(step.rewrite.and_then(|rewrite| rewrite.model.as_deref()))
        .or(speaker(snapshot, agent, step).and_then(|agent| agent.model.as_deref()));
    Ok(snapshot.services.models.resolve(name)?)
}

/// The grant, cut down to what each of these lists allows.
pub(crate) fn limited<'a>(
    snapshot: &StateSnapshot,
    agent: &str,
    grant: Grant,
    limits: impl IntoIterator<Item = &'a [String]>,
) -> Result<Grant, Halt> {
    limits.into_iter().try_fold(grant, |grant, tools| {
        let request = GrantRequest {
            scope: Scope::Stage { tools: Some(tools) },
            ..describe::operator(snapshot.settings(), agent)
        };
        Ok(grant.within(&snapshot.tools.grant(&request)?))
    })
}

impl<'w> Setup<'w> {
    pub fn new(snapshot: &'w StateSnapshot, agent: &str, step: &Step<'_>) -> Result<Self, Halt> {
        let settings = snapshot.settings();
        let library = &snapshot.library;
        let skills = library.skills(agent);
        let triggers = library.triggers(agent);
        let skill = step.skill.map(|entry| &*entry.skill);
        let usable = |id: &str| {
            skills.get(id).filter(|entry| snapshot.usable(entry) && skill.is_none_or(|own| own.id != id))
        };

        let model = model_for(snapshot, agent, step)?;
        // A hand-off has a grant of its own, which could exceed that of a worker's parent.
        let may_start_steps = matches!(step.scope, Scope::Chat) && step.assignment.is_none();
        let may_hand_off = may_start_steps && step.depth < settings.limits.hand_off_depth;
        let named = skill
            .filter(|_| may_hand_off && model.calls_tools())
            .map(|skill| triggers.hand_offs(skills, skill));
        let mut hand_offs: Vec<&Entry> = named.iter().flatten().filter_map(|id| usable(id)).collect();
        let ambient: Vec<&Entry> = triggers.ambient().filter_map(usable).collect();

        let mut host = Vec::new();
        if step.catalogue.is_some() || (step.stays && model.calls_tools()) {
            host.extend([FIND_SKILLS, ACTIVATE_SKILL]);
        }
        if !hand_offs.is_empty() {
            host.push(DELEGATE);
        }
        let request = GrantRequest {
            scope: step.scope,
            command: step.rewrite.and_then(|rewrite| rewrite.limits.as_ref()),
            skill: step.skill,
            ambient: &ambient,
            host: &host,
            ..describe::operator(settings, agent)
        };
        let grant = snapshot.tools.grant(&request)?;
        let mut grant = limited(snapshot, agent, grant, step.outer_limits.iter().copied())?;
        if !may_start_steps {
            grant = grant.without(RUN_WORKERS, "Pipeline stages and workers cannot start workers.");
        }
        if let Some(assignment) = step.assignment {
            grant = grant.within(assignment.ceiling);
        }
        if let Some(parent) = step.delegated_by {
            grant = grant.less_denials_of(parent);
        }
        if !hand_offs.is_empty() && grant.own_name(DELEGATE).is_none() {
            hand_offs.clear();
        }
        let mut withheld = grant.withheld();
        if !model.calls_tools() && !grant.specs().is_empty() {
            withheld.push(Withheld {
                reason: format!("{} cannot call tools", model.name()),
                tools: grant.names(),
            });
            grant = grant.keep(&[]);
        }

        let of_command = step.rewrite.and_then(|rewrite| rewrite.limits.as_ref()?.rounds);
        let of_skill = skill.and_then(|skill| skill.max_tool_rounds);
        let rounds = of_command.into_iter().chain(of_skill).fold(settings.limits.tool_rounds, u32::min);
        let mut setup = Self {
            model,
            grant,
            withheld,
            system: Arc::default(),
            preface: String::new(),
            hand_offs,
            rounds,
            loaded: None,
            ambient,
            snapshot,
        };
        setup.write_prompt(agent, step, "");
        Ok(setup)
    }

    fn write_prompt(&mut self, agent: &str, step: &Step<'_>, loaded: &str) {
        let persona = speaker(self.snapshot, agent, step).and_then(|agent| agent.persona.as_deref());
        let Self { snapshot, ambient, hand_offs, grant, .. } = &*self;
        // With no conversation before it, what is loaded stays apart from the step's input.
        let (in_system, in_preface) = if step.is_chat { ("", loaded) } else { (loaded, "") };
        let system = Prompt { snapshot, agent, persona, ambient, hand_offs, grant }.system(step, in_system);
        self.system = self.snapshot.redactor.text(system).into();
        self.preface = self.snapshot.redactor.text(prompt::preface(in_preface, step.catalogue));
    }

    /// If there are too many MCP tools to show, it shows the likeliest.
    pub async fn pick_tools(&mut self, resources: &Resources, earlier: &Earlier, step: &Step<'_>) {
        if self.grant.mcp_specs().next().is_none() {
            return;
        }
        let before = earlier.chat_events().filter(|_| step.is_chat).find_map(|event| match event {
            RunEvent::ToolsShown { tools, .. } => Some(tools.as_slice()),
            _ => None,
        });
        let index = resources.tool_index.of(&self.snapshot.tools).await;
        let query = [
            step.input,
            step.skill.filter(|entry| !entry.skill.fallback).map_or("", |entry| &entry.skill.description),
        ];
        let shown = find_tools::likeliest(
            &index,
            &self.grant,
            &self.model,
            &query.join(" "),
            before.unwrap_or_default(),
        );
        if let Some(names) = shown {
            self.grant.show_only(&names);
            self.withheld.retain(|group| group.tools != [skillwire_tools::FIND_TOOLS]);
        }
    }

    /// The tokens that are left beside the prompt, these tools, the message and the reply.
    pub fn room(&self, step: &Step<'_>, grant: &Grant) -> usize {
        let request = ChatRequest { tools: grant.specs(), ..self.request(step) };
        window::room(&self.model, &request).saturating_sub(estimate(&self.preface) + estimate(step.input))
    }

    /// Puts the context and memory that the active skills ask for into the prompt.
    pub async fn load(
        &mut self,
        resources: &Resources,
        agent: &str,
        person: &str,
        step: &Step<'_>,
    ) -> Result<(), Halt> {
        let active = step.skill.into_iter().chain(self.ambient.iter().copied());
        let asking: Vec<&Entry> = active.filter(|entry| has_strategy(entry)).collect();
        if !asking.is_empty() {
            // Boxed, so that steps with no strategy do not carry its state.
            let (text, loaded) =
                Box::pin(self.loading(resources, agent, person, step, &self.grant).load(&asking)).await?;
            self.write_prompt(agent, step, &text);
            self.loaded = Some(loaded);
        }
        Ok(())
    }

    pub fn loading<'a>(
        &'a self,
        resources: &'a Resources,
        agent: &'a str,
        person: &'a str,
        step: &Step<'a>,
        grant: &'a Grant,
    ) -> Loading<'a> {
        let room = self.room(step, grant);
        Loading { resources, snapshot: self.snapshot, agent, person, grant, message: step.input, room }
    }

    /// Records the start of the step. One that is already open keeps its model and prompt, and gains no tool.
    pub async fn open(&mut self, run: &RunContext, step: &Step<'_>) -> Result<(), Halt> {
        if let Some(begun) = run.log.history(|history| history.begun(&step.path).cloned())
            && let RunEvent::StepStarted { call: Some(earlier), .. } = &begun.event
        {
            self.grant = self.grant.keep(&earlier.tools);
            if earlier.model != self.model.name() {
                self.model = run.snapshot.services.models.resolve(Some(&earlier.model))?;
            }
            if earlier.prompt != skillwire_catalog::hash(self.system.as_bytes())
                && let Some(text) = run.resources.store.text(&earlier.prompt).await?
            {
                self.system = text.into();
            }
            self.preface = match &earlier.preface {
                Some(hash) => shelf(run).text(hash).await?.unwrap_or_default(),
                None => String::new(),
            };
            return Ok(());
        }
        Box::pin(self.pick_tools(&run.resources, &run.earlier, step)).await;
        self.load(&run.resources, &run.info.agent, &run.log.person(), step).await?;
        expose(self.loaded.as_deref(), &run.exposure);
        run.note_versions(
            step.skill.into_iter().chain(self.ambient.iter().chain(&self.hand_offs).copied()),
            [],
        );
        let prompt = skillwire_catalog::hash(self.system.as_bytes());
        if (self.loaded.is_some() && !step.is_chat) || step.instructions.is_some() {
            run.log.keep_private_prompt(&prompt, &self.system);
        } else {
            run.log.keep_text(&prompt, &self.system);
        }
        let call = StepSetup {
            model: self.model.name().to_owned(),
            prompt,
            preface: (!self.preface.is_empty()).then(|| stream::keep_prompt(run, &self.preface)),
            tools: self.grant.names(),
            withheld: std::mem::take(&mut self.withheld),
            loaded: self.loaded.take(),
            worker: step.assignment.map(|assignment| assignment.worker.clone()),
            // Any other reply is checked, and perhaps asked for again, before it counts.
            streams_output: step.is_last && matches!(Contract::of(step), Contract::Text),
        };
        run.begin(
            &step.path,
            step.skill.map(|entry| entry.skill.id.as_str()),
            step.input,
            step.files,
            Some(call),
        )
        .await?;
        if let Some(tools) = self.grant.shown() {
            run.log.record(RunEvent::ToolsShown { step: step.path.clone(), tools: tools.to_vec() });
        }
        Ok(())
    }

    /// A delegate or a worker that names no model keeps this one: work that began on a local model must not move to
    /// the default one, which may be hosted.
    pub fn model_for_child(&self, skill: Option<&Entry>) -> Option<&str> {
        skill.is_none_or(|entry| entry.skill.model.is_none()).then(|| self.model.name())
    }

    pub fn request(&self, step: &Step<'_>) -> ChatRequest<'_> {
        ChatRequest {
            system: &self.system,
            temperature: step.skill.and_then(|entry| entry.skill.temperature),
            max_tokens: step.skill.and_then(|entry| entry.skill.max_tokens),
            ..ChatRequest::default()
        }
    }
}
