//! The tools that the engine runs itself: choosing skills, handing work to them, and asking the user.

use serde::Deserialize;
use serde_json::{Value, json};
use skillwire_catalog::Entry;
use skillwire_protocol::{
    ApprovalKind, Preview, PreviewFormat, Rewrite, RunEvent, ToolCall, ToolSpec, Verdict,
};
use skillwire_tools::{HostTool, READ_RESULT, Reach, ToolOutput};

use super::calls::{Dispatcher, failure};
use super::loading::has_strategy;
use super::long_results::{self, ReadResult};
use super::workers::{self, RUN_WORKERS, Split};
use super::{Step, handed_on};
use crate::run::{Halt, Question, expose};

pub const FIND_SKILLS: &str = "find_skills";
pub const ACTIVATE_SKILL: &str = "activate_skill";
pub const DELEGATE: &str = "delegate";
const ASK_USER: &str = "ask_user";

const LONGEST_CHAIN: usize = 8;

pub fn is_for_choosing(tool: &str) -> bool {
    tool == FIND_SKILLS || tool == ACTIVATE_SKILL
}

/// What the toolbox needs in order to grant and show them.
pub fn host_tools() -> Vec<HostTool> {
    let tool = |name: &str, reach, description: &str, properties: Value, required: &[&str]| HostTool {
        spec: ToolSpec {
            name: name.into(),
            description: description.into(),
            parameters: json!({ "type": "object", "properties": properties, "required": required }),
        },
        effects: false,
        reach,
    };
    let text = |description: &str| json!({ "type": "string", "description": description });
    let texts = |description: &str| json!({ "type": "array", "items": { "type": "string" }, "description": description });
    let own = [
        tool(
            FIND_SKILLS,
            Reach::OnRequest,
            "Search all skills, including those not listed.",
            json!({ "query": text("What the skill should do"), "limit": { "type": "integer" } }),
            &["query"],
        ),
        tool(
            ACTIVATE_SKILL,
            Reach::OnRequest,
            "Let a skill handle the request.",
            json!({ "name": text("The skill's name"), "then": texts("Skills to run after it, in order") }),
            &["name"],
        ),
        tool(
            DELEGATE,
            Reach::OnRequest,
            "Hand a task to another skill and get its result. It sees only the task, so say all that it needs.",
            json!({ "skill": text("The skill's name"), "task": text("The whole task") }),
            &["skill", "task"],
        ),
        tool(
            ASK_USER,
            Reach::Listed,
            "Ask the user a question and wait for the answer.",
            json!({ "question": text("The question"), "options": texts("Answers to suggest") }),
            &["question"],
        ),
        workers::tool(),
        long_results::tool(),
    ];
    own.into_iter().chain(skillwire_state::management::tools()).collect()
}

#[derive(Deserialize)]
struct Find {
    query: String,
    limit: Option<usize>,
}

#[derive(Deserialize)]
struct Activate {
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

#[derive(Deserialize)]
struct Delegate {
    skill: String,
    task: String,
}

#[derive(Deserialize)]
struct Ask {
    question: String,
    options: Option<Vec<String>>,
}

fn success(text: impl Into<String>) -> ToolOutput {
    ToolOutput { text: text.into(), ok: true }
}

impl<'a> Dispatcher<'a> {
    /// Other systems' skills tell the model to call `skill` or `load_skill`, which mean `activate_skill`.
    pub fn resolve_choosing(&self, calls: &mut [ToolCall]) {
        let is_shown = |name: &str| self.grant.specs().iter().any(|spec| spec.name == name);
        for call in calls.iter_mut().filter(|call| !is_shown(&call.name)) {
            if let Some(name) = self.grant.own_name(&call.name).filter(|name| is_for_choosing(name)) {
                call.name = name.to_owned();
            }
        }
    }

    /// The chain that the reply chooses, if it is a valid choice made before anything else was done.
    pub fn choice(&self, calls: &[ToolCall]) -> Option<Vec<String>> {
        let first = calls.iter().position(|call| call.name == ACTIVATE_SKILL).filter(|_| !self.has_acted)?;
        if !calls[..first].iter().all(|call| is_for_choosing(&call.name)) {
            return None;
        }
        let mut chain = Vec::new();
        for call in calls.iter().filter(|call| call.name == ACTIVATE_SKILL) {
            let prepared = self.grant.prepare(&call.name, &call.arguments, &self.caller.run.exposure).ok()?;
            let chosen = self.chosen(Activate::deserialize(prepared.host_arguments()?).ok()?).ok()?;
            chain.extend(chosen.iter().map(|entry| entry.skill.id.clone()));
        }
        chain.dedup();
        if chain.len() > LONGEST_CHAIN {
            return None;
        }
        for call in calls {
            if call.name == ACTIVATE_SKILL {
                self.caller.called(call, false);
                self.caller.finish(
                    call,
                    ACTIVATE_SKILL,
                    success(format!("Running {}.", chain.join(", then "))),
                );
            } else {
                self.caller.refuse(call, "A skill was chosen in the same reply, and it takes over.");
            }
        }
        Some(chain)
    }

    fn chosen(&self, Activate { name, then }: Activate) -> Result<Vec<&'a Entry>, String> {
        let later = match then {
            Some(Names::Many(names)) => names,
            Some(Names::One(names)) => names.split(',').map(str::to_owned).collect(),
            None => Vec::new(),
        };
        let names = std::iter::once(name).chain(later.into_iter().filter(|name| !name.trim().is_empty()));
        let run = self.caller.run;
        let choose = |name: String| match run.snapshot.runnable(&run.info.agent, name.trim()) {
            Ok(entry) if entry.skill.auto => Ok(entry),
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

    pub(super) async fn host(
        &mut self,
        call: &ToolCall,
        tool: &str,
        arguments: &Value,
    ) -> Result<ToolOutput, Halt> {
        let outcome = match tool {
            FIND_SKILLS => match Find::deserialize(arguments) {
                Ok(find) => Ok(self.find(find).await),
                Err(error) => Err(error),
            },
            ACTIVATE_SKILL => match Activate::deserialize(arguments) {
                Ok(activate) => Ok(self.activate(activate).await?),
                Err(error) => Err(error),
            },
            RUN_WORKERS => match Split::deserialize(arguments) {
                Ok(split) => Ok(self.run_workers(call, split).await?),
                Err(error) => Err(error),
            },
            DELEGATE => match Delegate::deserialize(arguments) {
                Ok(delegate) => Ok(self.delegate(call, delegate).await?),
                Err(error) => Err(error),
            },
            READ_RESULT => match ReadResult::deserialize(arguments) {
                Ok(read) => Ok(self.caller.read_result(read).await?),
                Err(error) => Err(error),
            },
            _ => match Ask::deserialize(arguments) {
                Ok(ask) => Ok(self.ask_user(call, ask).await?),
                Err(error) => Err(error),
            },
        };
        Ok(outcome.unwrap_or_else(|error| failure(format!("The arguments do not fit {tool}: {error}"))))
    }

    async fn find(&self, Find { query, limit }: Find) -> ToolOutput {
        let run = self.caller.run;
        success(run.snapshot.find_skills(&run.info.agent, &query, limit).await)
    }

    /// Activation after the step has begun to act: the skill's text joins the step, and the grant narrows.
    async fn activate(&mut self, activate: Activate) -> Result<ToolOutput, Halt> {
        let run = self.caller.run;
        let entries = match self.chosen(activate) {
            Ok(entries) => entries,
            Err(cause) => return Ok(failure(cause)),
        };
        for skill in entries.iter().map(|entry| &entry.skill).filter(|skill| skill.model.is_some()) {
            let own = run.snapshot.services.models.resolve(skill.model.as_deref());
            if !own.is_ok_and(|model| model.name() == self.setup.model.name()) {
                return Ok(failure(format!(
                    "{0} runs on a model of its own. The user can start it with /{0}.",
                    skill.id
                )));
            }
        }
        run.note_versions(entries.iter().copied(), []);
        // All of them narrow the grant before any loads, so that none loads what another forbids.
        self.grant = entries.iter().fold(self.grant.clone(), |grant, entry| grant.narrow(entry));
        let mut text: String =
            entries.iter().map(|entry| skillwire_state::skill_text::instructions(&entry.skill)).collect();
        let mut loaded = Vec::new();
        if entries.iter().any(|entry| has_strategy(entry)) {
            let (more, parts) = self
                .setup
                .loading(
                    &run.resources,
                    &run.info.agent,
                    &crate::people::rememberer(&run.info),
                    self.step,
                    &self.grant,
                )
                .load(&entries)
                .await?;
            expose(Some(&parts), &run.exposure);
            text.push_str(&more);
            loaded = parts;
        }
        for entry in entries {
            let (step, skill) = (self.step.key.to_owned(), entry.skill.id.clone());
            let loaded =
                has_strategy(entry).then(|| loaded.extract_if(.., |part| part.skill == skill).collect());
            run.log.record(RunEvent::Activated { step, skill, tools: self.grant.names(), loaded });
        }
        Ok(success(text))
    }

    async fn delegate(
        &self,
        call: &ToolCall,
        Delegate { skill, task }: Delegate,
    ) -> Result<ToolOutput, Halt> {
        let run = self.caller.run;
        let command = format!("/{}", skill.trim_start_matches(['/', '!']));
        let is_named = |entry: &&&Entry| {
            let mut commands =
                entry.skill.triggers.iter().filter_map(|trigger| trigger.pattern.split(' ').next());
            entry.skill.id == skillwire_catalog::slug(&skill) || commands.any(|own| own == command)
        };
        let Some(entry) = self.setup.hand_offs.iter().find(is_named) else {
            let allowed: Vec<&str> =
                self.setup.hand_offs.iter().map(|entry| entry.skill.id.as_str()).collect();
            return Ok(failure(format!("Refused: this skill may hand work only to {}.", allowed.join(", "))));
        };
        let key = format!("{}/{}", self.step.key, call.id);
        // Of a user command, only the limits on tools pass on.
        let limits = self.step.rewrite.and_then(|rewrite| rewrite.limits.clone());
        let rewrite = Rewrite { limits, ..Rewrite::default() };
        let child = Step {
            rewrite: Some(&rewrite),
            key: &key,
            skill: Some(entry),
            input: &task,
            depth: self.step.depth + 1,
            delegated_by: Some(&self.grant),
            ..Step::default()
        };
        match run.once(&key, super::answer(run, &child)).await {
            Ok(output) => Ok(success(handed_on(output))),
            Err(Halt::Failed(cause)) => Ok(failure(format!("{} failed: {cause}", entry.skill.id))),
            Err(halt) => Err(halt),
        }
    }

    async fn ask_user(&self, call: &ToolCall, Ask { question, options }: Ask) -> Result<ToolOutput, Halt> {
        let question = Question {
            step: self.step.key,
            kind: ApprovalKind::Question,
            tool: ASK_USER,
            call: Some(&call.id),
            skill: self.caller.skill,
            preview: Preview {
                title: "A question for you".into(),
                format: PreviewFormat::Text,
                text: question,
            },
            options: options.unwrap_or_default(),
        };
        let decision = self.caller.run.ask(question).await?;
        let words = decision.text.or(decision.reason);
        words.iter().for_each(|words| self.caller.run.exposure.user_said(words));
        Ok(match decision.decision {
            Verdict::Approve => success(words.unwrap_or_else(|| "Yes.".into())),
            Verdict::Deny => failure(format!("The user declined to answer. {}", words.unwrap_or_default())),
        })
    }
}
