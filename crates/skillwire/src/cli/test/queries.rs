//! Scores the ranking against a file of labelled messages.

use std::fmt::Write;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::json;
use skillwire_catalog::{Skills, decode, slug};
use skillwire_router::Query;

use super::Tester;

const RECALL_DEPTH: usize = 10;

#[derive(Deserialize)]
struct Labelled {
    query: String,
    /// Empty when no skill applies.
    skills: Vec<String>,
}

#[derive(Default)]
struct Tally {
    queries: usize,
    labels: usize,
    /// Queries whose first candidate was right, or that rightly got no confident choice.
    first: usize,
    found: usize,
}

pub fn score(tester: &Tester, file: &Path) -> Result<ExitCode> {
    let labelled = read(file, &tester.catalog.skills).with_context(|| file.display().to_string())?;
    tester.router.wait_until_indexed();
    let [mut none, mut one, mut several] = <[Tally; 3]>::default();
    for Labelled { query, skills } in &labelled {
        let query = Query::new(query);
        if skills.is_empty() {
            none.queries += 1;
            none.first += usize::from(tester.router.confident(&query).is_none());
            continue;
        }
        let ranked = tester.router.rank(&query, RECALL_DEPTH);
        let tally = if skills.len() == 1 { &mut one } else { &mut several };
        tally.queries += 1;
        tally.labels += skills.len();
        tally.first += usize::from(ranked.first().is_some_and(|first| skills.contains(&first.id)));
        tally.found += ranked.iter().filter(|candidate| skills.contains(&candidate.id)).count();
    }

    let share = |part: usize, whole: usize| (whole > 0).then(|| part as f64 / whole as f64);
    let mut text = String::new();
    let mut summary = json!({});
    for (name, Tally { queries, labels, first, found }) in [("one skill", one), ("several skills", several)] {
        let top_1 = share(first, queries);
        let recall = share(found, labels);
        summary[name.replace(' ', "_")] =
            json!({ "queries": queries, "top_1": top_1, "recall_at_10": recall });
        if let Some((top_1, recall)) = top_1.zip(recall) {
            writeln!(
                text,
                "{name} ({queries}): top-1 {:.1}%, recall@10 {:.1}%",
                100.0 * top_1,
                100.0 * recall
            )?;
        }
    }
    let left_alone = share(none.first, none.queries);
    summary["no_skill"] = json!({ "queries": none.queries, "no_confident_choice": left_alone });
    if let Some(left_alone) = left_alone {
        writeln!(text, "no skill ({}): no confident choice for {:.1}%", none.queries, 100.0 * left_alone)?;
    }
    tester.report(summary, &text)?;
    Ok(ExitCode::SUCCESS)
}

fn read(file: &Path, skills: &Skills) -> Result<Vec<Labelled>> {
    let text = decode(&std::fs::read(file)?)?;
    let parse = |line: &str| {
        let mut labelled: Labelled =
            serde_json::from_str(line).context(r#"expected {"query": "...", "skills": ["ID"]}"#)?;
        labelled.skills = labelled.skills.iter().map(|name| slug(name)).collect();
        labelled.skills.sort();
        labelled.skills.dedup();
        for id in &labelled.skills {
            ensure!(
                skills.contains_key(id),
                "no skill `{id}` is loaded. Give its folder as PATH, or correct the name"
            );
        }
        Ok(labelled)
    };
    let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    let labelled = lines
        .map(|(number, line)| parse(line).with_context(|| format!("line {number}")))
        .collect::<Result<Vec<_>>>()?;
    ensure!(!labelled.is_empty(), "it has no queries");
    Ok(labelled)
}
