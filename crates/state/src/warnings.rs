//! What is wrong with a skill or a command given the other files and the tools, which no parser can know.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use imbl::ordmap::DiffItem;
use imbl::{OrdMap, OrdSet};
use skillwire_catalog::{Catalog, Command, Entry, Skill, Trigger, diagnostic, slug};
use skillwire_protocol::{Diagnostic, Severity};
use skillwire_router::Builtin;
use skillwire_tools::Toolset;

use crate::Settings;

/// A copy is free.
#[derive(Clone, Default)]
pub struct Warnings {
    /// Only files that have some.
    pub(crate) by_file: OrdMap<PathBuf, Vec<Diagnostic>>,
    /// The skills that have each trigger. Only the order of their ids decides between them.
    rivals: OrdMap<Claim, OrdSet<String>>,
}

/// A trigger's pattern in lower case, its priority, and whether it is exact.
type Claim = (String, i64, bool);

fn claim(trigger: &Trigger) -> Claim {
    (trigger.pattern.to_lowercase(), trigger.priority, trigger.exact)
}

/// A skill that is switched off or bundled loses to every other, and so ties with none.
fn contending(entry: Option<&Entry>) -> impl Iterator<Item = &Trigger> {
    entry.filter(|entry| entry.enabled && !entry.bundled).into_iter().flat_map(|entry| &entry.skill.triggers)
}

/// The keys that were added, removed or given another value. It costs as much as what the maps do not share.
pub(crate) fn changed<'a, K: Ord, V: PartialEq>(
    before: &'a OrdMap<K, V>,
    after: &'a OrdMap<K, V>,
) -> impl Iterator<Item = &'a K> {
    before.diff(after).map(|item| match item {
        DiffItem::Add(key, _) | DiffItem::Remove(key, _) | DiffItem::Update { new: (key, _), .. } => key,
    })
}

/// The ids of the skills that changed for a named agent, each with that agent.
pub(crate) fn changed_for_agents<'a>(
    before: &'a Catalog,
    after: &'a Catalog,
) -> impl Iterator<Item = (&'a String, &'a String)> {
    let agents: BTreeSet<&String> = before.agents.keys().chain(after.agents.keys()).collect();
    agents
        .into_iter()
        .flat_map(|agent| changed(before.skills_of(agent), after.skills_of(agent)).map(move |id| (agent, id)))
}

impl Warnings {
    pub fn new(catalog: &Catalog, tools: &Toolset, settings: &Settings) -> Self {
        Self::default().updated(&Catalog::default(), catalog, tools, settings)
    }

    /// For other files under the same tools and settings. It costs as much as what changed.
    pub(crate) fn updated(
        &self,
        before: &Catalog,
        after: &Catalog,
        tools: &Toolset,
        settings: &Settings,
    ) -> Self {
        let mut next = self.clone();
        let mut contested = BTreeSet::new();
        let mut ids: Vec<&String> = changed(&before.skills, &after.skills).collect();
        for id in &ids {
            for claim in contending(before.skills.get(*id)).map(claim) {
                next.withdraw(&claim, id);
                contested.insert(claim);
            }
            for claim in contending(after.skills.get(*id)).map(claim) {
                next.rivals.entry(claim.clone()).or_default().insert((*id).clone());
                contested.insert(claim);
            }
        }
        let overturned = contested.iter().filter(|claim| self.winner(claim) != next.winner(claim));
        ids.extend(overturned.filter_map(|claim| self.rivals.get(claim)).flatten());
        ids.extend(changed_for_agents(before, after).map(|(_, id)| id));
        ids.extend(changed(&before.commands, &after.commands));

        // All go before any comes back, because a file may have moved from one id to another.
        let old_skills = ids.iter().flat_map(|id| versions(before, id)).map(|entry| &entry.skill.path);
        for path in old_skills.chain(before.commands.values().map(|command| &command.path)) {
            next.by_file.remove(path);
        }
        let skills = ids.iter().flat_map(|id| versions(after, id));
        let of_skills = skills.map(|entry| (&entry.skill.path, next.of_skill(entry, after, tools)));
        let of_commands = after.commands.values().map(|it| (&it.path, of_command(it, after, settings)));
        let found: Vec<_> = of_skills.chain(of_commands).filter(|(_, found)| !found.is_empty()).collect();
        next.by_file.extend(found.into_iter().map(|(path, found)| (path.clone(), found)));
        next
    }

    pub fn all(&self) -> impl Iterator<Item = &Diagnostic> {
        self.by_file.values().flatten()
    }

    /// A file's own diagnostics, and then its warnings.
    pub fn with_own(&self, catalog: &Catalog, file: &Path) -> Vec<Diagnostic> {
        [&catalog.diagnostics, &self.by_file]
            .into_iter()
            .filter_map(|all| all.get(file))
            .flatten()
            .cloned()
            .collect()
    }

    fn withdraw(&mut self, claim: &Claim, id: &str) {
        if let Some(ids) = self.rivals.get_mut(claim) {
            ids.remove(id);
            if ids.is_empty() {
                self.rivals.remove(claim);
            }
        }
    }

    fn winner(&self, claim: &Claim) -> Option<&String> {
        self.rivals.get(claim)?.get_min()
    }

    fn of_skill(&self, entry: &Entry, catalog: &Catalog, tools: &Toolset) -> Vec<Diagnostic> {
        let Skill { id, path, policy, triggers, .. } = &*entry.skill;
        let idle = policy.denied.iter().filter(|name| tools.denies_nothing(name)).map(|name| {
            let message =
                format!("no tool is named `{name}`, so this denies only one with nearly that name, if any");
            warning("unknown-tool", path, message, "Write the tool's own name, such as `delete_file`.")
        });
        let is_taken = Builtin::parse(id, "").is_some() || catalog.commands.contains_key(id);
        let hidden = (is_taken && triggers.is_empty() && !entry.bundled).then(|| {
            let message = format!("`/{id}` is a command, so it does not start this skill");
            warning("hidden-by-command", path, message, "Rename the skill, or give it a `trigger`.")
        });
        let is_shared = |_: &&Trigger| catalog.skills.get(id) == Some(entry);
        let tied = contending(Some(entry)).filter(is_shared).filter_map(|trigger| {
            let winner = self.winner(&claim(trigger)).filter(|winner| *winner != id)?;
            let message =
                format!("the skill `{winner}` has the trigger `{}` too, and goes first", trigger.pattern);
            Some(warning(
                "tied-trigger",
                path,
                message,
                "Change one of the two, or give one a higher `priority`.",
            ))
        });
        idle.chain(hidden).chain(tied).collect()
    }
}

/// What each agent has under this id.
fn versions<'a>(catalog: &'a Catalog, id: &'a str) -> impl Iterator<Item = &'a Entry> {
    catalog.views().filter_map(move |skills| skills.get(id))
}

fn of_command(command: &Command, catalog: &Catalog, settings: &Settings) -> Vec<Diagnostic> {
    let Command { name, path, agent, .. } = command;
    let hidden = Builtin::parse(name, "").map(|_| {
        let message = format!("`/{name}` is a built-in command, so it does not expand this one");
        warning("hidden-by-command", path, message, "Rename the file.")
    });
    let is_known =
        |name: &str| settings.agent(name).is_some() || versions(catalog, &slug(name)).next().is_some();
    let unknown = agent.as_deref().filter(|name| !is_known(name)).map(|name| {
        let message = format!("there is no agent or skill `{name}`, so the command runs as if it named none");
        warning("unknown-agent", path, message, "Name a skill, or an agent from config.yaml.")
    });
    hidden.into_iter().chain(unknown).collect()
}

fn warning(code: &str, path: &Path, message: String, fix: &str) -> Diagnostic {
    Diagnostic { fix: Some(fix.to_owned()), ..diagnostic(Severity::Warning, code, path, message) }
}
