//! The built-in commands. They are answered in Markdown, and only `/compact` asks a model.

use skillwire_protocol::{RunEvent, StateEvent};
use skillwire_router::Builtin;
use skillwire_state::{describe, skill_text};

use crate::record::conversation_of;
use crate::run::{Halt, RunContext};
use crate::step;

/// The most skills in one answer.
const LISTED: usize = 100;

pub async fn answer(run: &RunContext, command: &Builtin) -> Result<String, Halt> {
    Ok(match command {
        Builtin::Help => help(run),
        Builtin::Skills { filter } => skills(run, filter),
        Builtin::Pin { name, .. } => {
            format!(
                "{} is pinned for this conversation. `/session --new` starts one without it.",
                run.skill(name)?.skill.id
            )
        }
        Builtin::NewSession => {
            // A program that keeps its own conversation id gets a fresh start too.
            set_pin(run, None).await?;
            run.resources.store.forget_turns(&run.info.conversation, &run.info.id).await?;
            run.log.record(RunEvent::NewConversation { conversation: skillwire_store::new_id() });
            "Started a new conversation.".into()
        }
        Builtin::Compact { focus } => Box::pin(step::compact(run, focus)).await?,
        Builtin::Usage { command } => format!("Use it like this: `{command}`"),
    })
}

pub async fn pin(run: &RunContext, name: &str) -> Result<(), Halt> {
    set_pin(run, Some(&run.skill(name)?.skill.id)).await
}

async fn set_pin(run: &RunContext, skill: Option<&str>) -> Result<(), Halt> {
    let conversation = run.resources.store.pin_skill(&conversation_of(&run.log.run()), skill).await?;
    run.resources
        .state
        .feed
        .announce_everywhere(&run.resources.store, StateEvent::ConversationChanged { conversation });
    Ok(())
}

fn help(run: &RunContext) -> String {
    let commands = describe::commands(run.snapshot.catalog());
    let lines: String =
        commands.iter().map(|command| format!("- `/{}`: {}\n", command.name, command.description)).collect();
    format!("{lines}\n`/NAME` runs the skill of that name. Any other message lets the model choose a skill.")
}

fn skills(run: &RunContext, filter: &str) -> String {
    let filter = filter.to_lowercase();
    let all =
        run.snapshot.library.skills(&run.info.agent).values().filter(|entry| run.snapshot.usable(entry));
    let mut found = all.filter(|entry| {
        filter.is_empty()
            || entry.skill.id.contains(&filter)
            || entry.skill.description.to_lowercase().contains(&filter)
    });
    let lines: String = found.by_ref().take(LISTED).map(|entry| skill_text::line(&entry.skill)).collect();
    match found.count() {
        0 if lines.is_empty() => "No skill matches.".into(),
        0 => lines,
        more => format!("{lines}\nThere are {more} more. `/skills WORD` lists those that mention a word."),
    }
}
