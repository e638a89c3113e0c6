//! A three-stage pipeline against the instant model, in Skillwire and in LangGraph.
//!
//! Skillwire has its default settings: authentication, streaming, a synced commit for every stage, and here
//! one socket client that watches.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::json;
use skillwire_testkit::App;

use crate::instant::InstantModel;
use crate::langgraph::{self, LangGraph};
use crate::load::{self, Figures, Load, Until};
use crate::measure::{millis, percentile, report};

const WARM_UP: Until = Until::Time(Duration::from_secs(1));
const LENGTH: Until = Until::Time(Duration::from_secs(5));

/// Skillwire alone.
pub async fn run(binary: &Path) -> Result<()> {
    let model = InstantModel::start()?;
    skillwire(binary, &model).await?;
    let home = load::home(binary, &model);
    let median = percentile(&mut first_tokens(&home.start().await).await, 0.5);
    report("request to first token for an explicit trigger, median", millis(median));
    Ok(())
}

pub async fn compare(binary: &Path) -> Result<()> {
    let (model, python) = (InstantModel::start()?, langgraph::python().await?);
    let (alone, together) = skillwire(binary, &model).await?;
    let (mut best_alone, mut best_rate) = (Duration::MAX, 0.0);
    for mode in ["whole", "streaming"] {
        let folder = load::home(binary, &model);
        let peer = LangGraph::start(&python, &model.base_url, &folder.path("checkpoints.db"), mode).await?;
        let (alone, together) = measure(&format!("LangGraph, {mode} replies"), &peer.url, "", &model).await?;
        (best_alone, best_rate) = (best_alone.min(alone.median), together.per_second.max(best_rate));
    }
    report(
        "throughput, against LangGraph's better mode",
        format!("{:.1} times", together.per_second / best_rate),
    );
    report(
        "a run alone, against the same",
        format!("{:.1} times as fast", best_alone.div_duration_f64(alone.median)),
    );
    Ok(())
}

async fn skillwire(binary: &Path, model: &InstantModel) -> Result<(Figures, Figures)> {
    let home = load::home(binary, model);
    let app = home.start().await;
    load::watch(&app).await;
    measure("Skillwire", &app.url, &app.token, model).await
}

async fn measure(name: &str, url: &str, token: &str, model: &InstantModel) -> Result<(Figures, Figures)> {
    let at = |concurrency| Load { url, token, model, concurrency };
    at(32).apply(WARM_UP).await?;
    let (alone, together) = (at(1).apply(LENGTH).await?, at(32).apply(LENGTH).await?);
    report(&format!("{name}: a run alone, median"), millis(alone.median));
    report(&format!("{name}: 32 at a time"), format!("{:.0} runs/s", together.per_second));
    Ok((alone, together))
}

/// From sending a trigger to the first token on the socket. It includes the model's own time.
pub async fn first_tokens(app: &App) -> Vec<Duration> {
    let (mut socket, mut times) = (app.socket().await, Vec::new());
    for _ in 0..500 {
        let sent = Instant::now();
        let first = async {
            while socket
                .text()
                .await
                .is_some_and(|frame| !(frame.contains(r#""type":"token""#) && frame.contains("word0")))
            {
            }
            sent.elapsed()
        };
        times.push(
            tokio::join!(app.post("/api/runs", json!({ "message": "/plan a shed", "wait": true })), first).1,
        );
        socket.until("run.finished").await;
        socket.seen.clear();
    }
    times
}
