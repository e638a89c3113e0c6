//! The order of activation: what a message sets off before any model is asked.

use std::sync::Arc;

use skillwire_catalog::{Command, Entry, OutputFormat, Skill};
use skillwire_protocol::{ClientContext, FileInfo, Rewrite, RoutedBy, Routing};
use skillwire_router::{Builtin, Explicit, Shortlist, Turn};
use skillwire_state::{Ranking, StateSnapshot, quotes};

use crate::client_history;
use crate::run::Earlier;
use crate::step::{Step, model_for};

const RANKED_FILE_NAMES: usize = 3;

pub(crate) struct Situation<'a> {
    pub agent: &'a str,
    pub message: &'a str,
    pub attachments: &'a [FileInfo],
    /// What the request itself names.
    pub pipeline: Option<String>,
    pub skill: Option<String>,
    pub pinned: Option<String>,
    /// The skill that answered the last turn, if it stays.
    pub staying: Option<&'a Entry>,
    pub turns: &'a [Turn],
}

pub(crate) struct Plan {
    pub routing: Routing,
    pub rewrite: Option<Rewrite>,
    pub builtin: Option<Builtin>,
    /// What the model may choose from.
    pub catalogue: Option<Shortlist>,
}

impl Plan {
    pub fn new(routing: Routing) -> Self {
        Self { routing, rewrite: None, builtin: None, catalogue: None }
    }

    pub fn input<'a>(&'a self, message: &'a str) -> &'a str {
        self.rewrite.as_ref().map_or(message, |rewrite| &rewrite.input)
    }

    fn with_input(self, input: String) -> Self {
        Self { rewrite: Some(Rewrite { input, ..Rewrite::default() }), ..self }
    }
}

fn routing(by: RoutedBy, skill: Option<&str>, reason: String) -> Routing {
    let skills = skill.into_iter().map(str::to_owned).collect();
    Routing { by, skills, pipeline: None, trigger: None, shortlist: Vec::new(), left_out: 0, reason }
}

/// Only the sender's own words decide. What they quote follows the input, whatever that becomes.
pub(crate) async fn plan(snapshot: &Arc<StateSnapshot>, situation: Situation<'_>) -> Plan {
    let (message, quote) = quotes::split(situation.message);
    let has_material = quote.is_some() || !situation.attachments.is_empty();
    let mut plan = plan_for(snapshot, Situation { message, ..situation }, has_material).await;
    if let Some((rewrite, quote)) = plan.rewrite.as_mut().zip(quote) {
        rewrite.input.extend(["\n\n", quote]);
    }
    plan
}

/// With `has_material`, a quote or a file stands in for a skill's missing arguments.
async fn plan_for(snapshot: &Arc<StateSnapshot>, situation: Situation<'_>, has_material: bool) -> Plan {
    let Situation { agent, message, .. } = situation;
    if let Some(id) = situation.pipeline {
        let reason = format!("The request named the pipeline {id}.");
        return Plan::new(Routing { pipeline: Some(id), ..routing(RoutedBy::Request, None, reason) });
    }
    if let Some(id) = &situation.skill {
        return Plan::new(routing(RoutedBy::Request, Some(id), format!("The request named the skill {id}.")));
    }
    let library = &snapshot.library;
    match explicit(snapshot, agent, message) {
        Some(Explicit::Builtin(command)) => builtin(snapshot, agent, command),
        Some(Explicit::Command { command, arguments }) => {
            user_command(snapshot, &situation, &command, &arguments).await
        }
        Some(Explicit::Skill { id, trigger, arguments, captures, expects_arguments }) => {
            let expects_arguments = expects_arguments && !has_material;
            let input = library.find(agent, &id).map(|entry| {
                let invocation =
                    Invocation { message, trigger: &trigger, arguments: &arguments, expects_arguments };
                invocation.input(&entry.skill, &captures)
            });
            let reason = format!(
                "The message matches the trigger {trigger} of {id}, so no model was asked to choose."
            );
            Plan::new(Routing { trigger: Some(trigger), ..routing(RoutedBy::Trigger, Some(&id), reason) })
                .with_input(input.unwrap_or(arguments))
        }
        Some(Explicit::Pipeline { id, trigger, arguments }) => {
            let reason = format!("The message matches the trigger {trigger} of the pipeline {id}.");
            let input =
                if is_command(&trigger) && !arguments.is_empty() { arguments } else { message.to_owned() };
            let routing = Routing {
                pipeline: Some(id),
                trigger: Some(trigger),
                ..routing(RoutedBy::Trigger, None, reason)
            };
            Plan::new(routing).with_input(input)
        }
        None => match broken_skill(snapshot, message) {
            Some(name) => Plan::new(routing(
                RoutedBy::Trigger,
                Some(name),
                format!("The message calls {name} by name."),
            )),
            None => untriggered(snapshot, &situation, None).await,
        },
    }
}

/// The message calls a skill whose file has never loaded. The fallback must not get it.
fn broken_skill<'m>(snapshot: &StateSnapshot, message: &'m str) -> Option<&'m str> {
    let command = message.trim_start().strip_prefix(['/', '!'])?;
    command.split_whitespace().next().filter(|name| snapshot.broken_file(name).is_some())
}

fn explicit(snapshot: &StateSnapshot, agent: &str, message: &str) -> Option<Explicit> {
    let library = &snapshot.library;
    let usable = |entry: &Entry| snapshot.usable(entry);
    library.triggers(agent).resolve(
        &library.catalog,
        library.skills(agent),
        &usable,
        quotes::split(message).0,
    )
}

/// Whether the message sets nothing off by itself.
pub(crate) fn is_plain(snapshot: &StateSnapshot, agent: &str, message: &str) -> bool {
    explicit(snapshot, agent, message).is_none() && broken_skill(snapshot, message).is_none()
}

/// Whether the skill gets the next message too, once it has answered. One that answers in JSON holds no conversation.
pub(crate) fn can_stay(entry: &Entry) -> bool {
    entry.skill.output_format != OutputFormat::Json && !entry.skill.ambient
}

/// The skill that answered the last turn, if it stays. Of a client's own history only the triggers are known.
pub(crate) fn staying<'s>(
    snapshot: &'s StateSnapshot,
    agent: &str,
    earlier: &Earlier,
    context: Option<&ClientContext>,
) -> Option<&'s Entry> {
    let exchanges: Vec<_> = context.into_iter().flat_map(client_history::turns).collect();
    let id = match exchanges.iter().rev().find_map(|exchange| explicit(snapshot, agent, &exchange.message)) {
        Some(Explicit::Skill { id, .. }) => id,
        Some(_) => return None,
        None => earlier.last_skill()?.clone(),
    };
    snapshot.runnable(agent, &id).ok().filter(|entry| can_stay(entry) && !entry.skill.fallback)
}

fn is_command(trigger: &str) -> bool {
    trigger.starts_with(['/', '!'])
}

struct Invocation<'a> {
    message: &'a str,
    trigger: &'a str,
    arguments: &'a str,
    expects_arguments: bool,
}

impl Invocation<'_> {
    /// The message that the skill gets. The skill's own text is never expanded.
    fn input(&self, skill: &Skill, captures: &[(String, String)]) -> String {
        let Self { message, trigger, arguments, expects_arguments } = *self;
        let mut input = if arguments.is_empty() && expects_arguments {
            let hint = skill.argument_hint.as_ref().map(|hint| format!(" ({hint})")).unwrap_or_default();
            format!(
                "{message}\n\nThis skill takes arguments{hint}, and none were given. Ask the user for what you need."
            )
        } else if skill.instructions.contains("$ARGUMENTS") && !arguments.is_empty() {
            format!("$ARGUMENTS: {arguments}")
        } else if is_command(trigger) && !arguments.is_empty() {
            arguments.to_owned()
        } else {
            message.to_owned()
        };
        for (name, value) in captures {
            input.push_str(&format!("\n{{{name}}}: {value}"));
        }
        input
    }
}

fn builtin(snapshot: &StateSnapshot, agent: &str, command: Builtin) -> Plan {
    let plan = match &command {
        Builtin::Pin { name, rest }
            if !rest.is_empty()
                && let Some(entry) = snapshot.library.find(agent, name) =>
        {
            let id = &entry.skill.id;
            Plan::new(routing(RoutedBy::Pin, Some(id), format!("The message pins {id}.")))
                .with_input(rest.clone())
        }
        _ => Plan::new(routing(RoutedBy::Builtin, None, "It is a built-in command.".into())),
    };
    Plan { builtin: Some(command), ..plan }
}

/// A command's `agent` may name a skill to run, or an agent whose persona answers. It never changes permissions.
async fn user_command(
    snapshot: &Arc<StateSnapshot>,
    situation: &Situation<'_>,
    command: &Command,
    arguments: &str,
) -> Plan {
    let handler = command.agent.as_deref();
    let rewrite = Rewrite {
        input: command.expand(arguments),
        model: command.model.clone(),
        limits: command.limits.clone(),
        persona: handler.filter(|name| snapshot.settings().agents.contains_key(*name)).map(str::to_owned),
    };
    let expanded = format!("The user command /{} was expanded.", command.name);
    let skill = handler
        .filter(|_| rewrite.persona.is_none())
        .and_then(|name| snapshot.library.find(situation.agent, name));
    let mut plan = match skill {
        Some(Entry { skill, .. }) => {
            let routing = routing(RoutedBy::Command, Some(&skill.id), format!("It names {}.", skill.id));
            Plan { rewrite: Some(rewrite), ..Plan::new(routing) }
        }
        None => untriggered(snapshot, situation, Some(rewrite)).await,
    };
    plan.routing.trigger = Some(format!("/{}", command.name));
    plan.routing.reason = format!("{expanded} {}", plan.routing.reason);
    plan
}

/// The pinned skill, else the model's choice, with the last turn's skill or the fallback behind it.
async fn untriggered(
    snapshot: &Arc<StateSnapshot>,
    situation: &Situation<'_>,
    rewrite: Option<Rewrite>,
) -> Plan {
    let Situation { agent, turns, .. } = *situation;
    let message = rewrite.as_ref().map_or(situation.message, |rewrite| &rewrite.input);
    // A pinned skill that can no longer run fails the turn. Dropping the pin would widen the grant unasked.
    if let Some(id) = situation.pinned.as_deref() {
        let reason = format!("{id} is pinned for this conversation. /session --new starts one without it.");
        return Plan { rewrite, ..Plan::new(routing(RoutedBy::Pin, Some(id), reason)) };
    }
    // A user command is its own instructions, and needs no stock persona. A user's fallback may hold limits.
    let staying = situation.staying.filter(|_| rewrite.is_none());
    let fallback =
        staying.or_else(|| snapshot.fallback(agent).filter(|entry| rewrite.is_none() || !entry.bundled));
    let fallback_id = fallback.map(|entry| entry.skill.id.as_str());
    let (by_default, answers) = match fallback_id {
        Some(id) if staying.is_some() => (RoutedBy::LastTurn, format!("{id} stays from the last turn")),
        id => (RoutedBy::Fallback, format!("{} answers", id.unwrap_or("the model"))),
    };
    // "Tidy this up" says little, and `sales.xlsx` says which skill it is for.
    let names = situation.attachments.iter().take(RANKED_FILE_NAMES).map(|file| file.name.as_str());
    let query = [message].into_iter().chain(names).collect::<Vec<_>>().join(" ");
    let ranking = Ranking::new(snapshot, agent, &query, turns);

    let first_call = Step { skill: fallback, rewrite: rewrite.as_ref(), ..Step::default() };
    if model_for(snapshot, agent, &first_call).is_ok_and(|model| !model.calls_tools()) {
        let routing = match ranking.ask(|router, query| router.confident(query)).await {
            Some(best) => {
                let reason = format!("The model cannot call tools, and the ranker was sure of {}.", best.id);
                Routing { shortlist: vec![best.clone()], ..routing(RoutedBy::Ranker, Some(&best.id), reason) }
            }
            None => {
                let reason = format!(
                    "The model cannot call tools, and the ranker was sure of no skill, so {answers}."
                );
                routing(by_default, fallback_id, reason)
            }
        };
        return Plan { rewrite, ..Plan::new(routing) };
    }

    let whole =
        snapshot.services.router.whole(snapshot.library.skills(agent), &|entry| snapshot.usable(entry));
    let shortlist = match whole {
        Some(shortlist) => shortlist,
        None => ranking.ask(|router, query| router.shortlist(query)).await,
    };
    let offered = shortlist.candidates.len();
    let reason = format!(
        "No trigger matches. The model is offered {offered} skills, and {answers} when it picks none."
    );
    let routing = Routing {
        shortlist: shortlist.candidates.clone(),
        left_out: shortlist.left_out,
        ..routing(by_default, fallback_id, reason)
    };
    let catalogue = (offered > 0 || shortlist.left_out > 0 || staying.is_some()).then_some(shortlist);
    Plan { routing, rewrite, builtin: None, catalogue }
}
