//! How limits cut a grant down: the operator's, the command's, the stage's and the skills'.

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use skillwire_catalog::{Entry, Skill};
use skillwire_protocol::Tier;

use super::{Access, Bounds, Grant, GrantRequest, Scope};
use crate::names::{
    FIND_TOOLS, Limit, READ_FILE, READ_PROCESS, READ_RESULT, READ_SKILL_FILE, RUN_COMMAND, STOP_PROCESS,
    Selector,
};
use crate::skill_keys::StepKeys;
use crate::tool::Tool;
use crate::{Reach, Toolset};

impl Grant {
    pub(crate) fn new(set: &Toolset, request: &GrantRequest) -> Self {
        let mut grant = Self {
            tools: Arc::clone(&set.tools),
            reasons: vec![None; set.tools.len()],
            tier: request.tier,
            in_chat: matches!(request.scope, Scope::Chat),
            reading_barred: false,
            deniers: Vec::new(),
            has_cut_result: false,
            shown: None,
            processes: String::new(),
            bounds: Bounds::default(),
            specs: OnceLock::new(),
        };
        grant.deny(&set.disabled, "config.yaml turns it off.");
        if request.tier == Tier::Restricted {
            grant.withhold("The restricted tier offers no tools with effects.", |tool| tool.facts.effects);
        }
        grant.withhold("This kind of step does not offer it.", |tool| {
            tool.facts.reach == Reach::OnRequest && !request.host.contains(&tool.name())
        });
        if let Some(tools) = request.agent_tools {
            grant.allow(tools, "The agent's tool list leaves it out.", listed);
        }

        if let Some(limits) = request.command {
            grant.deny(&limits.denied, "The command denies it.");
            for tools in &limits.allowed {
                grant.allow(tools, "The command's tool list leaves it out.", listed);
            }
        }
        let sets_limit =
            |entry: &Entry| !entry.skill.policy.allow.is_empty() || !entry.skill.policy.requires.is_empty();
        match request.scope {
            Scope::Stage { tools: Some(tools) } => {
                grant.allow(tools, "The stage's tool list leaves it out.", listed)
            }
            Scope::Stage { tools: None } if !request.skill.is_some_and(sets_limit) => {
                grant.none_by_default("Neither the stage nor its skill lists tools.");
            }
            _ => {}
        }

        let active = || request.skill.into_iter().chain(request.ambient.iter().copied());
        active().for_each(|entry| grant.apply(entry));
        // In a stage, ambient skills take tools away but add none.
        let givers: Vec<&Entry> =
            if grant.in_chat { active().collect() } else { request.skill.into_iter().collect() };
        grant.require(&givers);
        grant.bounds.skill = request.skill.map(|entry| Arc::clone(&entry.skill));
        grant.bounds.bundles = givers.iter().filter_map(|entry| bundle(entry)).collect();
        grant.bounds.keys = StepKeys::new(&set.skill_keys, request.skill);
        grant
    }

    /// For installing a skill's packages at a person's wish, so neither a tier nor the skill's own list limits it.
    /// Installers run strangers' code, which gets the skill's environment and none of its keys.
    pub fn for_setup(set: &Toolset, entry: &Entry) -> Self {
        let mut grant = Self::new(set, &GrantRequest { tier: Tier::Supervised, ..GrantRequest::default() });
        grant.bounds.skill = Some(Arc::clone(&entry.skill));
        // A version manager chooses the interpreter by a file in the workspace.
        grant.bounds.disk = grant.bounds.disk.min(Access::Read);
        grant
    }

    /// The grant after an activation in mid-run. It may gain `read_skill_file`, and nothing else.
    pub fn narrow(&self, skill: &Entry) -> Self {
        let mut grant = self.copy();
        grant.apply(skill);
        grant.require(&[skill]);
        grant.bounds.keys.activate(skill);
        if let Some(directory) = bundle(skill) {
            grant.bounds.bundles.retain(|known| *known != directory);
            grant.bounds.bundles.insert(0, directory);
        }
        grant
    }

    /// For a resumed step, which never gets more than it had.
    pub fn keep(&self, names: &[String]) -> Self {
        let mut grant = self.copy();
        grant.withhold("The step did not have it before it was resumed.", |tool| {
            self.nothing_to_read(tool).is_none() && !names.iter().any(|name| name == tool.name())
        });
        grant.reading_barred = self.reading_barred;
        grant
    }

    /// For a worker, which never exceeds its parent. It can still read its own skill's files.
    pub fn within(&self, parent: &Self) -> Self {
        let mut grant = self.copy();
        let open = parent.tools.iter().zip(&parent.reasons);
        let open = open.filter(|(tool, reason)| tool.unavailable.is_none() && reason.is_none());
        let open: HashSet<&str> = open.map(|(tool, _)| tool.name()).collect();
        grant.withhold("The step that handed over this work does not have it.", |tool| {
            !open.contains(tool.name())
        });
        grant.tier = self.tier.min(parent.tier);
        grant.reading_barred = self.reading_barred || parent.reading_barred;
        grant.bounds.disk = self.bounds.disk.min(parent.bounds.disk);
        grant.bounds.commands.allowed.extend_from_slice(&parent.bounds.commands.allowed);
        grant.bounds.commands.denied.extend_from_slice(&parent.bounds.commands.denied);
        grant
    }

    /// For a delegate, which has its own tools, less all that is denied to the step that handed over the work.
    pub fn less_denials_of(&self, parent: &Self) -> Self {
        let mut grant = self.copy();
        parent.deniers.iter().for_each(|skill| grant.apply_denials(skill));
        grant
    }

    /// For a tool that obeys allow lists, in a kind of step that must not have it.
    pub fn without(mut self, name: &str, reason: &str) -> Self {
        self.withhold(reason, |tool| tool.name() == name);
        Self { specs: OnceLock::new(), ..self }
    }

    pub(super) fn copy(&self) -> Self {
        Self { specs: OnceLock::new(), ..self.clone() }
    }

    fn apply(&mut self, entry: &Entry) {
        let id = &entry.skill.id;
        let policy = &entry.skill.policy;
        self.apply_denials(&entry.skill);
        for list in &policy.allow {
            let reason = format!("`{}` of the skill {id} leaves it out.", list.key);
            if list.tools.is_empty() && entry.skill.declared_tools.is_none() {
                self.none_by_default(&reason);
            } else {
                self.allow(&list.tools, &reason, listed);
            }
        }
    }

    fn apply_denials(&mut self, skill: &Arc<Skill>) {
        if !skill.policy.denied.is_empty() && !self.deniers.iter().any(|known| Arc::ptr_eq(known, skill)) {
            self.deny(&skill.policy.denied, &format!("The skill {} denies it.", skill.id));
            self.deniers.push(Arc::clone(skill));
        }
    }

    /// For a stage or a YAML skill that says nothing about tools.
    fn none_by_default(&mut self, reason: &str) {
        let barred = self.reading_barred;
        self.allow(&[], reason, listed);
        self.reading_barred = barred;
    }

    /// Limits the grant to the union of what these skills require, if any of them requires something.
    fn require(&mut self, skills: &[&Entry]) {
        let declaring =
            || skills.iter().map(|entry| &entry.skill).filter(|skill| !skill.policy.requires.is_empty());
        let union: Vec<String> = declaring().flat_map(|skill| skill.policy.requires.clone()).collect();
        if !union.is_empty() {
            let ids = declaring().map(|skill| skill.id.as_str()).collect::<Vec<_>>().join(", ");
            let in_chat = self.in_chat;
            self.allow(&union, &format!("`requires.tools` of {ids} leaves it out."), |tool| {
                listed(tool) && !(in_chat && tool.facts.reach == Reach::Management)
            });
        }
    }

    /// Withholds the tools that `applies` picks and `names` leaves out.
    fn allow(&mut self, names: &[String], reason: &str, applies: impl Fn(&Tool) -> bool) {
        let selectors: Vec<Selector> = names.iter().map(|name| Selector::among(name, &self.tools)).collect();
        let allowed = |tool: &Tool| selectors.iter().any(|selector| selector.allows(tool));
        self.withhold(reason, |tool| applies(tool) && !allowed(tool));

        let files = || self.tools.iter().filter(|tool| tool.group == "filesystem" && allowed(tool));
        if files().next().is_some() && !files().any(|tool| tool.facts.effects) {
            self.bounds.disk = self.bounds.disk.min(Access::Read);
        }

        let Some(command) = self.tools.iter().find(|tool| tool.name() == RUN_COMMAND) else { return };
        let patterns = selectors.iter().filter(|selector| selector.allows(command)).map(|selector| {
            match &selector.limit {
                Limit::Commands(pattern) => Some(pattern.clone()),
                _ => None,
            }
        });
        // One entry without a pattern allows every command.
        self.bounds.commands.allowed.extend(patterns.collect::<Option<Vec<_>>>());
    }

    fn deny(&mut self, names: &[String], reason: &str) {
        let selectors: Vec<_> =
            names.iter().flat_map(|name| Selector::of_denial(name, &self.tools)).collect();
        for selector in selectors {
            self.withhold(reason, |tool| !tool.stands_in() && selector.denies(tool));
            for tool in self.tools.iter().filter(|tool| selector.denies(tool)) {
                self.bounds.disk = self.bounds.disk.min(match tool.name() {
                    "read_file" => Access::None,
                    "write_file" => Access::Read,
                    _ => Access::Write,
                });
            }
            if let Limit::Commands(pattern) = selector.limit {
                self.bounds.commands.denied.push(pattern);
            }
        }
    }

    fn withhold(&mut self, reason: &str, applies: impl Fn(&Tool) -> bool) {
        let mut shared = None;
        for (tool, slot) in self.tools.iter().zip(&mut self.reasons) {
            self.reading_barred |= tool.name() == READ_FILE && applies(tool);
            if slot.is_none() && applies(tool) {
                *slot = Some(Arc::clone(shared.get_or_insert_with(|| reason.into())));
            }
        }
    }
}

/// Whether allow lists decide about the tool.
fn listed(tool: &Tool) -> bool {
    tool.facts.reach != Reach::OnRequest
        && !matches!(tool.name(), READ_SKILL_FILE | READ_RESULT | FIND_TOOLS | READ_PROCESS | STOP_PROCESS)
}

fn bundle(entry: &Entry) -> Option<std::path::PathBuf> {
    entry.skill.dir.clone().filter(|_| entry.bundles_files)
}
