//! The skills' own examples and counter-examples as tests.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use serde::Serialize;
use serde_json::json;
use skillwire_protocol::{RoutingMiss, RoutingTests, Severity};

use super::Tester;
use crate::cli::render::{self, count};

/// Two skills, and how many examples of either went to the other.
#[derive(Serialize)]
struct Collision<'a> {
    skills: [&'a str; 2],
    messages: usize,
}

pub fn run(tester: &Tester, only: Option<&Path>) -> Result<ExitCode> {
    let Tester { router, catalog, .. } = tester;
    let is_tested = |path: &Path| only.is_none_or(|only| path.starts_with(only));
    let entries: Vec<_> = catalog.skills.values().filter(|entry| is_tested(&entry.skill.path)).collect();
    // A file that does not load has tests that did not run.
    let diagnostics = catalog.diagnostics.iter().filter(|(path, _)| is_tested(path)).flat_map(|(_, all)| all);
    let errors: Vec<_> =
        diagnostics.filter(|diagnostic| diagnostic.severity == Severity::Error).cloned().collect();
    ensure!(!entries.is_empty() || !errors.is_empty(), "there is no skill to test there");

    // An unedited bundled skill is a rival, and is tested only when its file is named.
    let own = entries.iter().filter(|entry| !entry.bundled || only == Some(&*entry.skill.path));
    let with_tests = own
        .map(|entry| &entry.skill)
        .filter(|skill| !skill.examples.is_empty() || !skill.counter_examples.is_empty());
    let mut results = Vec::new();
    let mut skipped = Vec::new();
    for skill in with_tests {
        router.wait_until_indexed();
        match router.test(&skill.id) {
            Some(result) => results.push(result),
            None => skipped.push(skill.id.as_str()),
        }
    }
    let collisions = collisions(&results);
    let passed: u32 = results.iter().map(|result| result.passed).sum();
    let failed: usize = results.iter().map(|result| result.misses.len()).sum();

    let mut text = render::diagnostics(&errors);
    for result in results.iter().filter(|result| !result.misses.is_empty()) {
        writeln!(text, "{}", result.id)?;
        result.misses.iter().try_for_each(|miss| writeln!(text, "  {:?} {}", miss.message, outcome(miss)))?;
    }
    for Collision { skills: [one, other], messages } in &collisions {
        writeln!(text, "{one} and {other} collide on {}", count(*messages, "example"))?;
    }
    if !skipped.is_empty() {
        writeln!(text, "Skipped, since they are never chosen by ranking: {}", skipped.join(", "))?;
    }
    if results.is_empty() {
        writeln!(text, "Nothing to test. List requests under `examples` and `counter_examples` in a skill.")?;
    } else {
        writeln!(text, "Tested {}: {passed} passed, {failed} failed", count(results.len(), "skill"))?;
    }
    let summary = json!({
        "passed": passed, "failed": failed, "skills": results, "collisions": collisions, "skipped": skipped, "diagnostics": errors,
    });
    tester.report(summary, &text)?;
    Ok(if failed == 0 && errors.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn outcome(miss: &RoutingMiss) -> String {
    match (&miss.winner, miss.rank) {
        _ if miss.counter_example => "is a counter-example, but reached it".into(),
        (Some(winner), Some(rank)) => format!("went to {winner}; this skill was number {rank}"),
        (Some(winner), None) => format!("went to {winner}"),
        (None, _) => "reached no skill".into(),
    }
}

/// The worst first.
fn collisions(results: &[RoutingTests]) -> Vec<Collision<'_>> {
    let mut pairs = BTreeMap::<_, usize>::new();
    for result in results {
        for winner in result
            .misses
            .iter()
            .filter(|miss| !miss.counter_example)
            .filter_map(|miss| miss.winner.as_deref())
        {
            *pairs.entry([winner.min(&result.id), winner.max(&result.id)]).or_default() += 1;
        }
    }
    let mut collisions: Vec<_> =
        pairs.into_iter().map(|(skills, messages)| Collision { skills, messages }).collect();
    collisions.sort_by_key(|collision| std::cmp::Reverse(collision.messages));
    collisions
}
