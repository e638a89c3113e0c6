//! What one stage does, and the checks that need no other stage.

use std::collections::HashSet;

use skillwire_protocol::{Branch, Condition, JoinFormat, Port, Stage};

use super::template::{is_name, placeholders, templates};
use super::{MAX_CONCURRENCY, MAX_LOOP_ROUNDS, MAX_RETRIES, MAX_TIMEOUT_SECONDS};
use crate::problem::Problem;
use crate::text::shortened;

const MAX_ID_CHARACTERS: usize = 64;
const ACTION_KEYS: &str = "`skill`, `tool`, `pipeline`, `branch`, `join`, `approval`, `from` and `to`";

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Action<'a> {
    Skill(&'a str),
    Tool(&'a str),
    Pipeline(&'a str),
    Branch(&'a Branch),
    Join(JoinFormat),
    Approval(&'a str),
    From(&'a str),
    To(&'a str),
}

/// `None` unless the stage has exactly one, as every stage of a `Pipeline` has.
pub fn action(stage: &Stage) -> Option<Action<'_>> {
    let mut actions = actions(stage);
    actions.next().filter(|_| actions.next().is_none())
}

fn actions(stage: &Stage) -> impl Iterator<Item = Action<'_>> {
    [
        stage.skill.as_deref().map(Action::Skill),
        stage.tool.as_deref().map(Action::Tool),
        stage.pipeline.as_deref().map(Action::Pipeline),
        stage.branch.as_ref().map(Action::Branch),
        stage.join.map(Action::Join),
        stage.approval.as_deref().map(Action::Approval),
        stage.from.as_deref().map(Action::From),
        stage.to.as_deref().map(Action::To),
    ]
    .into_iter()
    .flatten()
}

/// The named ways out of a stage.
pub(super) fn ports(stage: &Stage) -> impl Iterator<Item = &str> {
    let labels = stage.branch.iter().flat_map(|branch| {
        branch.cases.iter().map(|case| case.label.as_str()).chain([Port::Otherwise.as_str()])
    });
    labels.chain(stage.approval.as_ref().map(|_| Port::Rejected.as_str())).chain([Port::Error.as_str()])
}

/// Problems, each with the key that it is about.
pub(super) type Findings = Vec<(&'static str, Problem)>;

fn invalid(
    key: &'static str,
    message: impl Into<String>,
    fix: impl Into<Box<str>>,
) -> (&'static str, Problem) {
    (key, Problem::error("invalid-stage", message).fix(fix))
}

pub(super) fn check(stage: &Stage) -> Findings {
    let mut found = Findings::new();
    if !is_name(&stage.id) || stage.id.chars().count() > MAX_ID_CHARACTERS {
        let problem =
            Problem::error("invalid-id", format!("`{}` cannot be a stage's id", shortened(&stage.id, 80)));
        found.push((
            "id",
            problem.fix(format!("Use up to {MAX_ID_CHARACTERS} letters, digits, `-` and `_`.")),
        ));
    }
    match action(stage) {
        Some(action) => check_action(stage, action, &mut found),
        None => {
            let message = if actions(stage).next().is_none() {
                "the stage does nothing"
            } else {
                "the stage does several things"
            };
            found.push(invalid("id", message, format!("Give it exactly one of {ACTION_KEYS}.")));
        }
    }
    check_limits(stage, &mut found);
    for placeholder in
        templates(stage).into_iter().flat_map(placeholders).filter(|found| found.parts().is_none())
    {
        let message =
            format!("`{{{{{}}}}}` is no name, so it stays as written", shortened(placeholder.written, 60));
        let fix = "Templates have only `{{name}}`, `{{name.field}}` and `{{files:name}}`.";
        found.push(("input", Problem::warning("bad-template", message).fix(fix)));
    }
    found
}

fn check_action(stage: &Stage, action: Action, found: &mut Findings) {
    let named = [
        ("skill", &stage.skill),
        ("tool", &stage.tool),
        ("pipeline", &stage.pipeline),
        ("from", &stage.from),
        ("to", &stage.to),
    ];
    for (key, _) in named.iter().filter(|(_, name)| name.as_ref().is_some_and(|name| name.trim().is_empty()))
    {
        found.push(invalid(key, format!("`{key}` is empty"), "Give it a name."));
    }
    let does_work = matches!(action, Action::Skill(_) | Action::Tool(_) | Action::Pipeline(_));
    let has_edges = stage.after.iter().flatten().next().is_some();
    let misplaced = [
        ("for_each", stage.for_each.is_some() && !does_work, "needs a skill, a tool or a pipeline to repeat"),
        ("loop", stage.r#loop.is_some() && !does_work, "needs a skill, a tool or a pipeline to repeat"),
        ("loop", stage.r#loop.is_some() && stage.for_each.is_some(), "cannot be on a stage with `for_each`"),
        (
            "for_each",
            stage.for_each.as_ref().is_some_and(|each| each.files == Some(true) && each.field.is_some()),
            "takes `files` or `field`, not both",
        ),
        ("args", stage.args.is_some() && stage.tool.is_none(), "is only for a stage with `tool`"),
        ("after", stage.from.is_some() && has_edges, "cannot be on an input"),
        ("unwired", stage.unwired == Some(true) && has_edges, "cannot be on a stage with `after`"),
    ];
    for (key, _, rule) in misplaced.into_iter().filter(|(_, is_misplaced, _)| *is_misplaced) {
        found.push(invalid(key, format!("`{key}` {rule}"), "Remove it, or move it to another stage."));
    }
    if stage.args.as_ref().is_some_and(|args| !args.is_object()) {
        found.push(invalid("args", "`args` is not a map", "Write it as `{ path: notes.md }`."));
    }
    if let Action::Branch(branch) = action {
        check_branch(branch, found);
    }
    if stage.r#loop.as_ref().and_then(|repeat| repeat.until.as_ref()).is_some_and(is_empty) {
        found.push(invalid("loop", "`until` tests nothing", "Give it `equals`, `contains` or `field`."));
    }
}

fn is_empty(condition: &Condition) -> bool {
    *condition == Condition::default()
}

fn check_branch(branch: &Branch, found: &mut Findings) {
    if branch.cases.is_empty() {
        found.push(invalid("branch", "the branch has no cases", "Add one, with a `label`."));
    }
    let mut taken: HashSet<String> =
        ["", Port::Otherwise.as_str(), Port::Error.as_str()].map(String::from).into();
    for case in &branch.cases {
        let label = &case.label;
        if !taken.insert(label.trim().to_lowercase()) {
            let fix = "Give each case a label of its own, other than `otherwise` and `error`.";
            found.push(invalid("branch", format!("the label `{label}` is empty or taken"), fix));
        }
        if branch.ask.is_none() && case.when.as_ref().is_none_or(is_empty) {
            let fix = "Give it a `when` with `equals`, `contains` or `field`, or give the branch an `ask`.";
            found.push(invalid("branch", format!("the case `{label}` tests nothing"), fix));
        }
    }
}

fn check_limits(stage: &Stage, found: &mut Findings) {
    let counts = [
        ("retries", "retries", stage.retries, 0, MAX_RETRIES),
        ("loop", "loop.max", stage.r#loop.as_ref().map(|repeat| repeat.max), 1, MAX_LOOP_ROUNDS),
        (
            "for_each",
            "for_each.concurrency",
            stage.for_each.as_ref().and_then(|each| each.concurrency),
            1,
            MAX_CONCURRENCY,
        ),
    ];
    for (key, name, count, least, most) in counts {
        if let Some(count) = count.filter(|count| !(least..=most).contains(count)) {
            found.push(invalid(
                key,
                format!("`{name}` cannot be {count}"),
                format!("Use a number from {least} to {most}."),
            ));
        }
    }
    if let Some(seconds) =
        stage.timeout.filter(|seconds| !(*seconds > 0.0 && *seconds <= MAX_TIMEOUT_SECONDS))
    {
        let fix = format!("Use a number of seconds above 0 and up to {MAX_TIMEOUT_SECONDS}.");
        found.push(invalid("timeout", format!("`timeout` cannot be {seconds}"), fix));
    }
}
