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
use crate::load::{self, Load, Until};
use crate::measure::{millis, percentile, report};

const WARM_UP: Until = Until::Time(Duration::from_secs(1));
const TURN: Until = Until::Time(Duration::from_secs(2));
/// The servers take turns, so that a slow spell of the machine falls on all of them.
const ROUNDS: usize = 5;

struct Contender<'a> {
    name: &'a str,
    url: &'a str,
    token: &'a str,
}

/// The medians of the rounds.
struct Score {
    alone: Duration,
    per_second: f64,
}

/// Skillwire alone.
pub async fn run(binary: &Path) -> Result<()> {
    let model = InstantModel::start()?;
    let home = load::home(binary, &model);
    let app = home.start().await;
    let median = percentile(&mut first_tokens(&app).await, 0.5);
    report("request to first token for an explicit trigger, median", millis(median));
    race([watched(&app).await], &model).await.map(drop)
}

pub async fn compare(binary: &Path) -> Result<()> {
    let (model, python) = (InstantModel::start()?, langgraph::python().await?);
    let home = load::home(binary, &model);
    let app = home.start().await;
    let peer = async |mode: &str| {
        LangGraph::start(&python, &model.base_url, &home.user().join(format!("{mode}.db")), mode).await
    };
    let (whole, streaming) = (peer("whole").await?, peer("streaming").await?);
    let contenders = [
        watched(&app).await,
        Contender { name: "LangGraph, whole replies", url: &whole.url, token: "" },
        Contender { name: "LangGraph, streaming", url: &streaming.url, token: "" },
    ];
    let [ours, whole, streaming] = race(contenders, &model).await?;
    let throughput = ours.per_second / whole.per_second.max(streaming.per_second);
    report("throughput, against LangGraph's better mode", format!("{throughput:.1} times"));
    let alone = whole.alone.min(streaming.alone).div_duration_f64(ours.alone);
    report("a run alone, against the same", format!("{alone:.1} times as fast"));
    Ok(())
}

async fn watched(app: &App) -> Contender<'_> {
    load::watch(app).await;
    Contender { name: "Skillwire", url: &app.url, token: &app.token }
}

async fn race<const N: usize>(contenders: [Contender<'_>; N], model: &InstantModel) -> Result<[Score; N]> {
    let mut rounds = contenders.map(|contender| (contender, Vec::new(), Vec::new()));
    for _ in 0..ROUNDS {
        for (Contender { url, token, .. }, times, rates) in &mut rounds {
            let at = |concurrency| Load { url, token, model, concurrency };
            at(32).apply(WARM_UP).await?;
            times.push(at(1).apply(TURN).await?.median);
            rates.push(at(32).apply(TURN).await?.per_second);
            // What a server puts off until it is quiet must not slow the next one down.
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }
    Ok(rounds.map(|(Contender { name, .. }, mut times, mut rates)| {
        rates.sort_by(f64::total_cmp);
        let score = Score { alone: percentile(&mut times, 0.5), per_second: rates[ROUNDS / 2] };
        report(&format!("{name}: a run alone"), millis(score.alone));
        let range = format!("from {:.0} to {:.0}", rates[0], rates[ROUNDS - 1]);
        report(&format!("{name}: 32 at a time"), format!("{:.0} runs/s, {range}", score.per_second));
        score
    }))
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
