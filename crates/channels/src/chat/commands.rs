//! Skills as the bot's commands.

use std::collections::HashSet;
use std::sync::{Arc, Weak};

use skillwire_engine::{World, describe};

use super::split::shortened;
use super::{Backoff, Bot, POLL_EVERY, Service};

/// Both services have these two limits.
const MOST_COMMANDS: usize = 100;
const LONGEST_NAME: usize = 32;

#[derive(PartialEq)]
pub struct Command {
    /// As the service knows it.
    pub name: String,
    pub description: String,
    /// As the engine knows it.
    invokes: String,
}

/// The name in a trigger such as `/plan *`, unless more words have to follow it.
fn command_in(pattern: &str) -> Option<&str> {
    let mut words = pattern.split_whitespace();
    let name = words.next()?.strip_prefix(['/', '!'])?;
    words.all(|word| word == "*" || word.starts_with('{')).then_some(name)
}

/// Built-in and user commands, pipelines, the user's skills and then the bundled ones, as far as there is room.
fn list<S: Service>(world: &World, agent: &str) -> Vec<Command> {
    let catalog = world.catalog();
    let commands = describe::commands(catalog);
    let commands = commands.iter().map(|command| (command.name.as_str(), command.description.as_str()));
    let pipelines = catalog.pipelines.values().map(|entry| &entry.pipeline.file).filter_map(|file| {
        Some((command_in(file.trigger.as_deref()?)?, file.description.as_deref().unwrap_or_default()))
    });
    let skills = catalog.skills_of(agent);
    let skills = [false, true]
        .into_iter()
        .flat_map(|bundled| skills.values().filter(move |entry| entry.bundled == bundled));
    let skills = skills.filter(|entry| world.usable(entry) && !entry.skill.ambient).map(|entry| {
        let declared = entry.skill.triggers.iter().find_map(|trigger| command_in(&trigger.pattern));
        (declared.unwrap_or(&entry.skill.id), entry.skill.description.as_str())
    });
    let mut taken = HashSet::new();
    let fitting = commands.chain(pipelines).chain(skills).filter_map(|(invokes, description)| {
        let name = invokes.to_lowercase().replace('-', S::HYPHEN);
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        let description = if description.trim().is_empty() { invokes } else { description };
        (is_plain && (1..=LONGEST_NAME).contains(&name.len()) && taken.insert(name.clone())).then(|| {
            Command {
                name,
                description: shortened(description, S::LONGEST_DESCRIPTION),
                invokes: invokes.to_owned(),
            }
        })
    });
    fitting.take(MOST_COMMANDS).collect()
}

impl<S: Service> Bot<S> {
    fn commands(&self) -> Vec<Command> {
        list::<S>(&self.post.engine.world(), &self.post.config.agent)
    }

    /// The message with a command spelt as the engine knows it.
    pub(super) fn as_invoked(&self, text: &str) -> String {
        let Some(rest) = text.strip_prefix('/') else { return text.to_owned() };
        let (name, arguments) = rest.split_at(rest.find(char::is_whitespace).unwrap_or(rest.len()));
        match self.commands().into_iter().find(|command| command.name.eq_ignore_ascii_case(name)) {
            Some(command) => format!("/{}{arguments}", command.invokes),
            // Telegram sends it when someone opens the chat.
            None if text == "/start" => "/help".into(),
            None => text.to_owned(),
        }
    }

    pub(super) async fn keep_commands_current(&self) {
        let (mut seen, mut registered, mut backoff) = (Weak::new(), None, Backoff::new());
        loop {
            let (world, mut pause) = (Arc::downgrade(&self.post.engine.world()), POLL_EVERY);
            if !world.ptr_eq(&seen) {
                let commands = if self.post.config.commands { self.commands() } else { Vec::new() };
                let is_new = registered.as_ref() != Some(&commands);
                match if is_new { self.service.register(&commands).await } else { Ok(()) } {
                    Ok(()) => (seen, registered, backoff) = (world, Some(commands), Backoff::new()),
                    Err(fault) => {
                        tracing::warn!(target: "channels", "{}: the commands are not registered yet: {fault}", self.post.name);
                        pause = backoff.after(&fault);
                    }
                }
            }
            tokio::time::sleep(pause).await;
        }
    }
}
