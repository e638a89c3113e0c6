//! A three-stage pipeline against the instant model, with default settings and one socket client watching.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use futures_util::future::try_join_all;
use serde_json::json;
use skillwire_testkit::{App, Home};

use crate::instant::{self, InstantModel};
use crate::measure::{millis, percentile, report};

const PIPELINE: &str = "stages:
  - { id: research, skill: researcher }
  - { id: plan, skill: planner, after: [research] }
  - { id: code, skill: coder, after: [plan] }
";
const LENGTH: Duration = Duration::from_secs(4);

pub async fn run(binary: &Path) -> Result<()> {
    let model = InstantModel::start()?;
    let home = Home::new(binary);
    home.configure(&model.base_url, "");
    home.write("pipelines/three.yaml", PIPELINE);
    let app = home.start().await;
    let mut socket = app.socket().await;
    tokio::spawn(async move { while socket.text().await.is_some() {} });

    for concurrency in [1, 32] {
        let (began, before) = (Instant::now(), model.requests());
        let mut times = try_join_all((0..concurrency).map(|_| client(&app, began))).await?.concat();
        ensure!(
            model.requests() - before == 3 * times.len() as u64,
            "each run must call the model three times"
        );
        let rate = times.len() as f64 / began.elapsed().as_secs_f64();
        let median = millis(percentile(&mut times, 0.5));
        report(
            &format!("three stages, {concurrency} at a time"),
            format!("{rate:.0} runs/s, median {median}"),
        );
    }
    Ok(())
}

async fn client(app: &App, began: Instant) -> Result<Vec<Duration>> {
    let (expected, mut times) = (instant::reply(), Vec::new());
    while began.elapsed() < LENGTH {
        let sent = Instant::now();
        let run = app
            .post("/api/runs", json!({ "message": "Add a search box", "pipeline": "three", "wait": true }))
            .await;
        times.push(sent.elapsed());
        ensure!(run["output"] == expected.as_str(), "a wrong reply: {run}");
    }
    Ok(times)
}
