//! Skills as the bot's commands. Anyone can find a bot, so only allowed people are shown them.

use std::collections::HashSet;

use skillwire_protocol::Access;
use skillwire_state::{StateSnapshot, describe};
use skillwire_store::StoreError;

use super::split::shortened;
use super::{Bot, Service};

/// Both services have these two limits.
const MOST_COMMANDS: usize = 100;
const LONGEST_NAME: usize = 32;

#[derive(Clone, PartialEq)]
pub struct Command {
    /// The name as Telegram or Discord lists it.
    pub name: String,
    pub description: String,
    /// The name that the engine matches.
    invokes: String,
}

/// The name in a trigger such as `/plan *`, unless more words have to follow it.
fn command_in(pattern: &str) -> Option<&str> {
    let mut words = pattern.split_whitespace();
    let name = words.next()?.strip_prefix(['/', '!'])?;
    words.all(|word| word == "*" || word.starts_with('{')).then_some(name)
}

/// Built-in and user commands, pipelines, the user's skills and then the bundled ones.
fn list<S: Service>(
    snapshot: &StateSnapshot,
    agent: &str,
    wanted: impl Fn(&str) -> bool,
    most: usize,
) -> Vec<Command> {
    let catalog = snapshot.catalog();
    let commands = describe::commands(catalog);
    let commands = commands.iter().map(|command| (command.name.as_str(), command.description.as_str()));
    let pipelines = catalog.pipelines.values().map(|entry| &entry.pipeline.file).filter_map(|file| {
        Some((command_in(file.trigger.as_deref()?)?, file.description.as_deref().unwrap_or_default()))
    });
    let skills = catalog.skills_of(agent);
    let skills = [false, true]
        .into_iter()
        .flat_map(|bundled| skills.values().filter(move |entry| entry.bundled == bundled));
    let skills = skills.filter(|entry| snapshot.usable(entry) && !entry.skill.ambient).map(|entry| {
        let declared = entry.skill.triggers.iter().find_map(|trigger| command_in(&trigger.pattern));
        (declared.unwrap_or(&entry.skill.id), entry.skill.description.as_str())
    });
    let mut taken = HashSet::new();
    let all = commands.chain(pipelines).chain(skills).filter(|(invokes, _)| wanted(invokes));
    let fitting = all.filter_map(|(invokes, description)| {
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
    fitting.take(most).collect()
}

impl<S: Service> Bot<S> {
    /// As many as a menu has room for.
    pub(super) fn commands(&self) -> Vec<Command> {
        list::<S>(&self.post.backend.state.snapshot(), &self.post.config.agent, |_| true, MOST_COMMANDS)
    }

    /// The commands that every installation has, which reveal nothing to a stranger.
    pub(super) fn built_in_commands(&self) -> Vec<Command> {
        let built_in = describe::commands(&Default::default());
        let is_built_in = |name: &str| built_in.iter().any(|command| command.name == name);
        list::<S>(&self.post.backend.state.snapshot(), &self.post.config.agent, is_built_in, MOST_COMMANDS)
    }

    /// The commands whose names hold what the person has typed so far. A stranger gets none.
    pub async fn suggestions(
        &self,
        person: &str,
        typed: &str,
        most: usize,
    ) -> Result<Vec<Command>, StoreError> {
        if !matches!(self.access(person).await?, Some(Access::Listed | Access::Paired)) {
            return Ok(Vec::new());
        }
        let typed = typed.trim().to_lowercase();
        let fits = |name: &str| name.to_lowercase().contains(&typed);
        Ok(list::<S>(&self.post.backend.state.snapshot(), &self.post.config.agent, fits, most))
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
}
