//! Routing quality on the public labelled sets, through `POST /api/route`. A missed target is an error.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use skillwire_testkit::{App, Home};

use crate::measure::{millis, percentile, report};

struct Case {
    title: &'static str,
    set: &'static str,
    examples: bool,
    distractors: bool,
    /// The least top-1 and recall@10 for one skill, and recall@10 for two, in percent.
    targets: [f64; 3],
}

const CASES: [Case; 5] = [
    Case {
        title: "ToolE, descriptions only",
        set: "toole",
        examples: false,
        distractors: false,
        targets: [0.0, 88.0, 88.0],
    },
    Case {
        title: "ToolE, ten examples",
        set: "toole",
        examples: true,
        distractors: false,
        targets: [74.0, 96.0, 0.0],
    },
    Case {
        title: "ToolE among the corpus",
        set: "toole",
        examples: false,
        distractors: true,
        targets: [0.0, 80.0, 0.0],
    },
    Case {
        title: "CLINC150, names only",
        set: "clinc150",
        examples: false,
        distractors: false,
        targets: [0.0; 3],
    },
    Case {
        title: "CLINC150, ten examples",
        set: "clinc150",
        examples: true,
        distractors: false,
        targets: [91.0, 0.0, 0.0],
    },
];

pub async fn run(binary: &Path) -> Result<()> {
    let (data, mut missed) = (test_data()?, Vec::new());
    for case in CASES {
        let (home, set) = (Home::new(binary).with_model_hub(), data.join("routing").join(case.set));
        write_skills(&home, &set, case.examples)?;
        if case.distractors {
            // Below the home's own skills, so that a corpus skill of the same name shadows none of the set's.
            home.write(
                "config.yaml",
                json!({ "skills_dir": [home.path("skills"), data.join("skill-corpus")] }).to_string(),
            );
        }
        let app = home.start().await;
        indexed(&app).await?;
        let (figures, mut times) = score(&app, &lines(&set.join("dev.jsonl"))?).await?;
        for ((name, figure), target) in
            ["top-1", "recall@10", "two skills, recall@10"].iter().zip(figures).zip(case.targets)
        {
            let (what, goal) = (format!("{}: {name}", case.title), format!(" (target {target}%)"));
            if let Some(figure) = figure {
                report(&what, format!("{figure:.1}%{}", if target > 0.0 { &goal } else { "" }));
            }
            if figure.unwrap_or(0.0) < target {
                missed.push(what);
            }
        }
        let skills = &app.get("/api/status").await["skills"];
        report(&format!("{}: median time, {skills} skills", case.title), millis(percentile(&mut times, 0.5)));
    }
    ensure!(missed.is_empty(), "below the target: {}", missed.join("; "));
    Ok(())
}

pub fn test_data() -> Result<PathBuf> {
    let data = std::env::var_os("SKILLWIRE_TEST_DATA")
        .context("set SKILLWIRE_TEST_DATA to the folder with the routing sets")?;
    Ok(PathBuf::from(data).canonicalize()?)
}

/// Waits until every skill has its vectors.
pub async fn indexed(app: &App) -> Result<()> {
    app.post("/api/route", json!({ "message": "hello" })).await;
    loop {
        match app.get("/api/status").await["index"].as_str() {
            Some("ready") => return Ok(()),
            Some("building") => tokio::time::sleep(Duration::from_millis(100)).await,
            _ => bail!("the sentence encoder could not be had"),
        }
    }
}

pub fn lines(path: &Path) -> Result<Vec<Value>> {
    let text = std::fs::read_to_string(path).with_context(|| path.display().to_string())?;
    Ok(text.lines().map(serde_json::from_str).collect::<Result<_, _>>()?)
}

fn write_skills(home: &Home, set: &Path, with_examples: bool) -> Result<()> {
    let mut examples = HashMap::<Value, Vec<Value>>::new();
    for example in lines(&set.join("examples.jsonl"))?.iter().filter(|_| with_examples) {
        examples.entry(example["skills"][0].clone()).or_default().push(example["query"].clone());
    }
    for mut skill in lines(&set.join("skills.jsonl"))? {
        skill["examples"] = examples.remove(&skill["name"]).unwrap_or_default().into();
        let name = skill["name"].as_str().context("a skill with no name")?;
        home.write(
            &format!("skills/{name}/SKILL.md"),
            format!("---\n{skill:#}\n---\nDo as the user asks.\n"),
        );
    }
    Ok(())
}

async fn score(app: &App, queries: &[Value]) -> Result<([Option<f64>; 3], Vec<Duration>)> {
    let (mut hits, mut times) = (<[Vec<bool>; 3]>::default(), Vec::new());
    for query in queries {
        let labels = query["skills"].as_array().context("a query with no labels")?;
        if labels.is_empty() {
            continue;
        }
        let began = Instant::now();
        let answer = app.post("/api/route", json!({ "message": query["query"], "limit": 10 })).await;
        times.push(began.elapsed());
        let candidates = answer["candidates"].as_array().context("no candidates")?;
        let places = labels
            .iter()
            .map(|label| candidates.iter().take(10).position(|candidate| candidate["id"] == *label));
        for place in places {
            if labels.len() == 1 {
                hits[0].push(place == Some(0));
            }
            hits[labels.len().min(2)].push(place.is_some());
        }
    }
    let percent = |hits: Vec<bool>| {
        (!hits.is_empty()).then(|| 100.0 * hits.iter().filter(|hit| **hit).count() as f64 / hits.len() as f64)
    };
    Ok((hits.map(percent), times))
}
