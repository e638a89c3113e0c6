//! Skills and pipelines as clients see them, given the tools of the moment.

use std::collections::BTreeMap;

use imbl::ordmap::DiffItem;
use skillwire_catalog::{Action, Catalog, Entry, Pipeline, Skill, StageFacts, action, check_pipeline};
use skillwire_protocol::{
    AgentInfo, CommandInfo, PipelineInfo, PipelineReport, SkillDetail, SkillInfo, SkillList, SkillStatus,
    Stage, StageGrant,
};
use skillwire_tools::{Grant, GrantRequest, Scope, Toolset};

use crate::{DEFAULT_AGENT, Settings, StateSnapshot, Warnings};

/// The part of every grant that the operator decides.
pub fn operator<'a>(settings: &'a Settings, agent: &str) -> GrantRequest<'a> {
    let agent = settings.agent(agent);
    GrantRequest {
        tier: agent.and_then(|agent| agent.permissions).unwrap_or(settings.permissions),
        agent_tools: agent.and_then(|agent| agent.tools.as_deref()),
        ..GrantRequest::default()
    }
}

pub fn skill(entry: &Entry, tools: &Toolset, settings: &Settings) -> SkillInfo {
    agents_skill(DEFAULT_AGENT, entry, tools, settings)
}

fn agents_skill(agent: &str, entry: &Entry, tools: &Toolset, settings: &Settings) -> SkillInfo {
    let skill = &entry.skill;
    let policy = &skill.policy;
    let status = if !entry.enabled {
        SkillStatus::Disabled
    } else if !tools.missing(&policy.requires).is_empty() {
        SkillStatus::Unavailable
    } else if entry.stale {
        SkillStatus::Stale
    } else {
        SkillStatus::Ready
    };
    let limited = !(policy.allow.is_empty() && policy.denied.is_empty() && policy.requires.is_empty());
    let granted = limited.then(|| {
        let request = GrantRequest { skill: Some(entry), ..operator(settings, agent) };
        tools.grant(&request).map(|grant| grant.names()).unwrap_or_default()
    });
    let patterns = skill.triggers.iter().map(|trigger| trigger.pattern.clone());
    SkillInfo {
        id: skill.id.clone(),
        name: skill.name.clone(),
        description: skill.description.clone(),
        path: skill.path.display().to_string(),
        root: entry.root.display().to_string(),
        hash: skill.hash.clone(),
        status,
        declared_tools: skill.declared_tools.clone(),
        tools: granted,
        missing_tools: tools.missing(&listed_tools(skill)),
        triggers: patterns.chain(skill.schedules.iter().map(|name| format!("schedule:{name}"))).collect(),
        tags: skill.tags.clone(),
        version: skill.version.clone(),
        argument_hint: skill.argument_hint.clone(),
        ambient: skill.ambient,
        fallback: skill.fallback,
        auto: skill.auto,
    }
}

/// Every tool that the skill's file asks for, once each.
pub fn listed_tools(Skill { policy, .. }: &Skill) -> Vec<String> {
    let listed = policy.requires.iter().chain(policy.allow.iter().flat_map(|list| &list.tools));
    listed.collect::<indexmap::IndexSet<_>>().into_iter().cloned().collect()
}

pub fn skills(catalog: &Catalog, tools: &Toolset, settings: &Settings, warnings: &Warnings) -> SkillList {
    SkillList {
        skills: catalog.skills.values().map(|entry| skill(entry, tools, settings)).collect(),
        diagnostics: catalog.diagnostics.values().flatten().chain(warnings.all()).cloned().collect(),
    }
}

pub fn skill_list(snapshot: &StateSnapshot) -> SkillList {
    let mut list = skills(snapshot.catalog(), &snapshot.tools, snapshot.settings(), &snapshot.warnings);
    list.diagnostics.extend(snapshot.config_problem.clone());
    list
}

pub fn skill_detail(snapshot: &StateSnapshot, agent: &str, entry: &Entry) -> SkillDetail {
    let skill = &entry.skill;
    let library = &snapshot.library;
    SkillDetail {
        info: agents_skill(agent, entry, &snapshot.tools, snapshot.settings()),
        content: skill.source.to_string(),
        instructions: skill.instructions.to_string(),
        rules: skill.rules.clone(),
        examples: skill.examples.clone(),
        counter_examples: skill.counter_examples.clone(),
        delegates: library.triggers(agent).hand_offs(library.skills(agent), skill),
        diagnostics: snapshot.warnings.with_own(snapshot.catalog(), &skill.path),
    }
}

/// It compares each agent's skills with the default agent's, so it is not for every save.
pub fn agents(snapshot: &StateSnapshot) -> Vec<AgentInfo> {
    let settings = snapshot.settings();
    let models = &snapshot.services.models;
    let named = settings.agents.keys().map(String::as_str).filter(|name| *name != DEFAULT_AGENT);
    let describe = |name: &str| {
        let config = settings.agent(name).cloned().unwrap_or_default();
        let mut own_skills = Vec::new();
        let mut hidden_skills = Vec::new();
        for difference in snapshot.catalog().skills.diff(snapshot.library.skills(name)) {
            match difference {
                DiffItem::Remove(id, _) => hidden_skills.push(id.clone()),
                DiffItem::Add(_, entry) | DiffItem::Update { new: (_, entry), .. } => {
                    own_skills.push(agents_skill(name, entry, &snapshot.tools, settings));
                }
            }
        }
        AgentInfo {
            name: name.to_owned(),
            persona: config.persona,
            model: config.model.unwrap_or_else(|| models.default_name()),
            permissions: operator(settings, name).tier,
            tools: config.tools,
            own_skills,
            hidden_skills,
        }
    };
    std::iter::once(DEFAULT_AGENT).chain(named).map(describe).collect()
}

pub fn commands(catalog: &Catalog) -> Vec<CommandInfo> {
    let reachable = catalog
        .commands
        .values()
        .filter(|command| skillwire_router::Builtin::parse(&command.name, "").is_none());
    let users = reachable.map(|command| CommandInfo {
        name: command.name.clone(),
        description: command.description.clone(),
        path: Some(command.path.display().to_string()),
    });
    skillwire_router::builtin_commands().into_iter().chain(users).collect()
}

pub fn pipelines(catalog: &Catalog, tools: &Toolset, settings: &Settings) -> BTreeMap<String, PipelineInfo> {
    let describe = |(id, entry): (&String, &skillwire_catalog::PipelineEntry)| {
        let pipeline = &entry.pipeline;
        let mut report = pipeline_report(pipeline, catalog, tools, settings);
        report
            .diagnostics
            .splice(0..0, catalog.diagnostics.get(&pipeline.path).into_iter().flatten().cloned());
        let info = PipelineInfo {
            id: id.clone(),
            path: pipeline.path.display().to_string(),
            hash: entry.disk_hash.clone(),
            stale: entry.disk_hash != pipeline.hash,
            file: pipeline.file.clone(),
            report,
        };
        (id.clone(), info)
    };
    catalog.pipelines.iter().map(describe).collect()
}

/// The checks that depend on the moment. Those on the file's own shape come from its parser.
pub fn pipeline_report(
    pipeline: &Pipeline,
    catalog: &Catalog,
    tools: &Toolset,
    settings: &Settings,
) -> PipelineReport {
    let inspect = |stage: &Stage| stage_grant(stage, catalog, tools, settings);
    let facts = |stage: &Stage| {
        let (grant, asked) = inspect(stage).unwrap_or_default();
        StageFacts {
            reads_web: grant.as_ref().is_some_and(Grant::reads_web),
            has_effects: grant.as_ref().is_some_and(Grant::has_effects),
            missing_tools: tools.missing(&asked),
            tool: stage.tool.as_deref().and_then(|tool| tools.resolve(tool)).map(String::from),
        }
    };
    let grants = pipeline.file.stages.iter().filter_map(|stage| {
        let (grant, asked) = inspect(stage)?;
        let names = grant.map(|grant| grant.names()).unwrap_or_default();
        Some((stage.id.clone(), StageGrant { tools: names, missing_tools: tools.missing(&asked) }))
    });
    let mut diagnostics = check_pipeline(pipeline, catalog, &facts);
    diagnostics.extend(crate::chats::check(pipeline, settings));
    PipelineReport { grants: grants.collect(), diagnostics }
}

/// A stage's grant, unless it would fail, and the tools that it asks for. `None` for a stage that uses no tools.
fn stage_grant(
    stage: &Stage,
    catalog: &Catalog,
    tools: &Toolset,
    settings: &Settings,
) -> Option<(Option<Grant>, Vec<String>)> {
    let (skill, limit) = match action(stage)? {
        Action::Skill(name) => {
            (Some(catalog.skills.get(&skillwire_catalog::slug(name))?), stage.tools.clone())
        }
        Action::Tool(tool) => (None, Some(vec![tool.to_owned()])),
        _ => return None,
    };
    let scope = Scope::Stage { tools: limit.as_deref() };
    let grant = tools.grant(&GrantRequest { scope, skill, ..operator(settings, DEFAULT_AGENT) }).ok();
    Some((grant, limit.or_else(|| skill.map(|entry| listed_tools(&entry.skill))).unwrap_or_default()))
}
