//! What a long conversation costs: the bytes that a provider's cache cannot serve, and the time and room of a turn.

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::json;
use skillwire_testkit::{Answer, App, Home, Recorded, ScriptedModel};

use crate::instant::InstantModel;
use crate::measure::{millis, percentile, report};
use crate::routing::{indexed, lines, test_data};

const TURNS: usize = 30;
const REPLY_BYTES: usize = 2000;
const TURNS_PER_SKILL: usize = 5;
/// A message that begins so names the skill that the model is to choose.
const CHOOSE: &str = "Use ";

/// Thirty turns among the published skills, with ToolE's queries as the messages.
pub async fn prefix(binary: &Path) -> Result<()> {
    let data = test_data()?;
    let queries = lines(&data.join("routing/toole/dev.jsonl"))?;
    let model = ScriptedModel::start(answer).await;
    let home = Home::new(binary).with_model_hub();
    let provider = json!({ "base_url": model.base_url(), "context_window": 200_000 });
    let config = json!({ "model": "test:model", "providers": { "test": provider }, "skills_dir": data.join("skill-corpus") });
    home.write("config.yaml", config.to_string());
    let app = home.start().await;
    indexed(&app).await?;

    for (what, changes) in [("one skill", false), ("a new skill every fifth turn", true)] {
        let before = model.count();
        let mut used = Vec::new();
        for (turn, query) in queries.iter().take(TURNS).enumerate() {
            let mut message = query["query"].as_str().context("no query")?.to_owned();
            if changes && turn % TURNS_PER_SKILL == 0 {
                let ranking = app.post("/api/route", json!({ "message": message })).await;
                let mut ids =
                    ranking["candidates"].as_array().into_iter().flatten().filter_map(|it| it["id"].as_str());
                let skill = ids.find(|id| !used.iter().any(|other| other == id)).context("no candidate")?;
                message = format!("{CHOOSE}{skill} {message}");
                used.push(skill.to_owned());
            }
            say(&app, what, &message).await?;
        }
        let prompts: Vec<String> = model.requests()[before..].iter().map(Recorded::prompt).collect();
        let cached = |place: usize| {
            let shared = |other: &String| {
                other.bytes().zip(prompts[place].bytes()).take_while(|(a, b)| a == b).count()
            };
            prompts[..place].iter().map(shared).max().unwrap_or(0)
        };
        let (all, cached): (usize, usize) =
            (prompts.iter().map(String::len).sum(), (0..prompts.len()).map(cached).sum());
        let (calls, share, rest) = (prompts.len(), 100 * cached / all, (all - cached) / 1000);
        report(
            &format!("{TURNS} turns, {what}"),
            format!("{calls} calls, {share}% cacheable, {rest} KB not"),
        );
    }
    Ok(())
}

fn answer(request: &Recorded) -> Answer {
    let message = request.last_user();
    let wanted = message.strip_prefix(CHOOSE).and_then(|rest| rest.split(' ').next());
    match wanted.filter(|_| request.preface().contains("# Skills")) {
        Some(skill) => Answer::call("activate_skill", json!({ "name": skill })),
        None => Answer::text(format!("On {message}: ").chars().cycle().take(REPLY_BYTES).collect::<String>()),
    }
}

async fn say(app: &App, conversation: &str, message: &str) -> Result<()> {
    let run = app
        .post("/api/runs", json!({ "message": message, "conversation": conversation, "wait": true }))
        .await;
    ensure!(run["status"] == "done", "{run}");
    Ok(())
}

/// Each figure is of 400 turns, and so includes those that have to summarise.
pub async fn turns(binary: &Path) -> Result<()> {
    let (model, home) = (InstantModel::start()?, Home::new(binary));
    home.configure(&model.base_url, "");
    for part in 1..=5 {
        let app = home.start().await;
        let mut times = Vec::new();
        for turn in 0..400 {
            let began = Instant::now();
            say(&app, "long", &format!("What comes after step {turn} of part {part}?")).await?;
            times.push(began.elapsed());
        }
        // A server that stops folds its log of writes into the database.
        app.stop().await;
        let files = home.path("db").read_dir()?.map(|entry| entry?.metadata().map(|file| file.len()));
        let bytes = files.sum::<std::io::Result<u64>>()?;
        let [median, slow] = [0.5, 0.99].map(|share| millis(percentile(&mut times, share)));
        report(
            &format!("up to turn {}", part * 400),
            format!("{median}, p99 {slow}; {} KB stored", bytes / 1000),
        );
    }
    Ok(())
}
