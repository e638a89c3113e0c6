//! Checks a pipeline against the skills, tools and other pipelines that exist now.

use std::collections::HashSet;

use skillwire_protocol::{Branch, Diagnostic, MissingTool, Severity, Stage};

use super::call::check_call;
use super::parse::cut_text;
use super::trust::Tracer;
use super::{Edge, Pipeline};
use crate::problem::{Problem, suggestion};
use crate::{Catalog, slug};

/// Limits the "did you mean" suggestions, since each compares a name with every skill's.
const MAX_SUGGESTIONS: usize = 5;

/// What a stage's grant lets it do.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct StageFacts {
    pub reads_web: bool,
    pub has_effects: bool,
    pub missing_tools: Vec<MissingTool>,
    /// For a tool stage, its tool's own name.
    pub tool: Option<String>,
}

/// `facts` is asked once about each skill stage and tool stage, those of sub-pipelines included.
pub fn check_pipeline(
    pipeline: &Pipeline,
    catalog: &Catalog,
    facts: &dyn Fn(&Stage) -> StageFacts,
) -> Vec<Diagnostic> {
    let mut tracer = Tracer::new(catalog, facts);
    let facts = tracer.facts_of(pipeline);
    let mut found = Vec::new();
    for (index, (stage, facts)) in pipeline.file.stages.iter().zip(&facts).enumerate() {
        found.extend(
            check_skill(stage, catalog, found.len() < MAX_SUGGESTIONS).map(|problem| (index, problem)),
        );
        if let (Some(tool), Some(args)) = (&facts.tool, &stage.args)
            && let Err(error) = check_call(tool, args)
        {
            let fix = "Pass it in `args.env`, as in `env: { TEXT: \"{{input}}\" }`, and read that variable in the program.";
            found.push((index, Problem::error("template-in-code", error.to_string()).fix(fix)));
        }
        found
            .extend(pipeline.nodes[index].cut_text.iter().map(|key| (index, cut_text(Severity::Error, key))));
        // A skill runs without the tool. A call to it cannot.
        let severity = if stage.tool.is_some() { Severity::Error } else { Severity::Warning };
        found.extend(facts.missing_tools.iter().map(|tool| {
            let message = format!("the tool `{}` is not available", tool.name);
            (index, Problem::new(severity, "missing-tool", message).fix(tool.reason.as_str()))
        }));
    }
    found.extend(unreachable(pipeline));
    found.extend(tracer.trace(pipeline, &facts).1);
    found.sort_by_key(|(index, _)| *index);
    let located = |(index, problem): (usize, Problem)| {
        problem.stage(&pipeline.file.stages[index].id, pipeline.nodes[index].line).in_file(&pipeline.path)
    };
    found.into_iter().map(located).collect()
}

fn check_skill(stage: &Stage, catalog: &Catalog, may_suggest: bool) -> Option<Problem> {
    let name = stage.skill.as_deref()?;
    let id = slug(name);
    match catalog.skills.get(&id) {
        Some(entry) if entry.enabled => None,
        Some(_) => Some(
            Problem::error("disabled-skill", format!("the skill `{name}` is disabled"))
                .fix(format!("Run `skillwire skills enable {id}`.")),
        ),
        None => {
            let fix =
                may_suggest.then(|| suggestion(&id, catalog.skills.keys().map(String::as_str))).flatten();
            let problem = Problem::error("missing-skill", format!("there is no skill `{name}`"));
            Some(problem.fix(fix.unwrap_or_else(|| "Add the skill, or choose another.".into())))
        }
    }
}

/// The labels of cases that repeat an earlier case's test, and so are never taken.
fn dead_labels(branch: &Branch) -> impl Iterator<Item = &str> {
    let mut tests = HashSet::new();
    let repeats =
        branch.cases.iter().filter(move |case| !tests.insert(format!("{:?}", case.when).to_lowercase()));
    repeats.filter(|_| branch.ask.is_none()).map(|case| case.label.as_str())
}

fn unreachable(pipeline: &Pipeline) -> Vec<(usize, Problem)> {
    let stages = &pipeline.file.stages;
    let has_input = stages.iter().any(|stage| stage.from.is_some());
    let dead: Vec<HashSet<&str>> =
        stages.iter().map(|stage| stage.branch.iter().flat_map(dead_labels).collect()).collect();
    let mut reachable = vec![false; stages.len()];
    let mut wired = vec![false; stages.len()];
    let mut found = Vec::new();
    for &index in &pipeline.order {
        let incoming = &pipeline.nodes[index].incoming;
        if stages[index].unwired == Some(true) {
            let problem = Problem::warning("unwired", "nothing is wired to this stage, so it does not run");
            let fix = "Draw a wire to it. In the file, take `unwired` away and give it an `after`.";
            found.push((index, problem.fix(fix)));
            continue;
        }
        wired[index] = incoming.is_empty() || incoming.iter().any(|edge| wired[edge.from]);
        let is_live = |edge: &Edge| {
            reachable[edge.from]
                && edge.port.as_ref().is_none_or(|port| !dead[edge.from].contains(port.as_str()))
        };
        reachable[index] = incoming.is_empty() || incoming.iter().any(is_live);
        let (message, fix) = if !wired[index] {
            ("the stage never runs: it follows only stages that are not wired", "Wire the first of them.")
        } else if !reachable[index] {
            (
                "the stage never runs: an earlier case of a branch has the same test",
                "Change the case that leads here.",
            )
        } else if has_input && incoming.is_empty() && stages[index].from.is_none() {
            (
                "no input leads to this stage, so it gets every message",
                "Wire it to an input or a stage, or remove it.",
            )
        } else {
            continue;
        };
        found.push((index, Problem::warning("unreachable", message).fix(fix)));
    }
    found
}
