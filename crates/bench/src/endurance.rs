//! Many runs at once, and many runs in all.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use skillwire_testkit::{App, Home};

use crate::instant::InstantModel;
use crate::load::{self, Load, Until};
use crate::measure::{cpu_time, median_of, memory, millis, report};

const NOT_FOUND: &str = "/api/runs?q=zeppelin";

pub async fn in_flight(binary: &Path) -> Result<()> {
    rlimit::increase_nofile_limit(16_384)?;
    let model = InstantModel::slowed(Duration::from_secs(2))?;
    let home = load::home(binary, &model);
    let app = home.start().await;
    for _ in 0..100 {
        load::watch(&app).await;
    }
    let figures = Load { url: &app.url, token: &app.token, model: &model, concurrency: 2000 }
        .apply(Until::RunsEach(1))
        .await?;
    report("2,000 runs of three 2 s calls, 100 sockets: the slowest", millis(figures.longest));
    report("the most memory held", format!("{:.0} MB", memory(app.pid(), "VmHWM")?));
    Ok(())
}

pub async fn history(binary: &Path) -> Result<()> {
    let model = InstantModel::start()?;
    let home = load::home(binary, &model);
    let app = home.start().await;
    load::watch(&app).await;
    let add = async |concurrency, each| {
        Load { url: &app.url, token: &app.token, model: &model, concurrency }
            .apply(Until::RunsEach(each))
            .await
    };
    add(4, 25).await?;
    queries(&home, &app, "100").await?;
    for part in 1..=5 {
        let rate = add(32, 625).await?.per_second;
        report(
            &format!("after {},000 more runs", part * 20),
            format!("{:.1} MB, {rate:.0} runs/s", memory(app.pid(), "VmRSS")?),
        );
    }
    // Runs are indexed for searches in quiet moments, and there has been none yet.
    let (began, search) = (Instant::now(), async || drop(app.get(NOT_FOUND).await));
    report("straight after them: a search that finds nothing", millis(median_of(1, search).await));
    quiet(app.pid()).await?;
    report("the server is idle again after", format!("{:.1} s", began.elapsed().as_secs_f64()));
    queries(&home, &app, "100,000").await
}

async fn quiet(pid: u32) -> Result<()> {
    loop {
        let before = cpu_time(pid)?;
        tokio::time::sleep(Duration::from_millis(200)).await;
        if cpu_time(pid)? == before {
            return Ok(());
        }
    }
}

async fn queries(home: &Home, app: &App, stored: &str) -> Result<()> {
    for (what, path) in [
        ("the latest runs", "/api/runs"),
        ("the failed runs", "/api/runs?status=failed"),
        ("a search for a common word", "/api/runs?q=search"),
        ("a search that finds nothing", NOT_FOUND),
        ("the same in conversations", "/api/conversations?q=zeppelin"),
        ("the same in memory", "/api/memory?q=zeppelin"),
        ("the runs of an unused skill", "/api/runs?skill=summarizer"),
        ("a skill's use", "/api/skills/planner/usage"),
    ] {
        report(
            &format!("{stored} stored: {what}"),
            millis(median_of(15, async || drop(app.get(path).await)).await),
        );
    }
    let start = median_of(15, async || drop(home.start().await.socket().await)).await;
    report(&format!("{stored} stored: start, to the first snapshot"), millis(start));
    Ok(())
}
