//! What a skill lacks, for a terminal.

use indexmap::IndexMap;
use skillwire_catalog::{Skill, diagnostic};
use skillwire_protocol::{Diagnostic, NeedKind, Severity, SkillNeeds};

/// A line for each fix, with all that it mends and where the skill asks for that.
pub fn missing(report: &SkillNeeds) -> Vec<String> {
    let mut by_fix: IndexMap<&str, IndexMap<(NeedKind, &str), Vec<&str>>> = IndexMap::new();
    for need in &report.needs {
        if let Some(fix) = &need.fix {
            by_fix.entry(fix).or_default().entry((need.kind, &need.source)).or_default().push(&need.name);
        }
    }
    let group = |((kind, source), names): ((NeedKind, &str), Vec<&str>)| {
        let noun = match kind {
            NeedKind::Program => "program",
            NeedKind::Python => "Python package",
            NeedKind::Npm => "npm package",
            NeedKind::Key => "key",
        };
        format!("the {noun}{} {} (from {source})", if names.len() == 1 { "" } else { "s" }, names.join(", "))
    };
    let line = |(fix, groups): (&str, IndexMap<_, _>)| {
        format!("It lacks {}. {fix}", groups.into_iter().map(group).collect::<Vec<_>>().join(" and "))
    };
    by_fix.into_iter().map(line).collect()
}

/// It is no fault of the file, so it is only a note.
pub fn note(skill: &Skill, report: &SkillNeeds) -> Option<Diagnostic> {
    let lines = Some(missing(report)).filter(|lines| !lines.is_empty())?;
    let message = format!("{} needs what is not here yet", skill.id);
    Some(Diagnostic {
        fix: Some(lines.join("\n")),
        ..diagnostic(Severity::Info, "unmet-needs", &skill.path, message)
    })
}
