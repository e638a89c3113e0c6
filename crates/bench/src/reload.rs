//! Hot reload with few and with many skills: start to healthy, save to socket event, and the cost of idling.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use skillwire_testkit::{Home, PATIENCE, Socket};

use crate::measure::{memory, millis, percentile, report};

const SAVES: usize = 200;
const STARTS: usize = 5;

/// Longer than the least time between two full scans, so that their cost is counted.
const IDLE: Duration = Duration::from_secs(35);

const WORDS: &[&str] = &[
    "review", "deploy", "schema", "invoice", "cluster", "report", "migrate", "render", "budget", "index",
    "protein", "summary", "release", "query", "layout", "audit", "forecast", "network", "recipe", "contract",
    "signal", "cache", "archive",
];

pub async fn run(binary: &Path) -> Result<()> {
    for count in [10, 10_000] {
        let home = Home::new(binary);
        for number in 0..count {
            home.write(&path(number), skill(number, 0));
        }
        let mut starts = Vec::new();
        for _ in 0..STARTS {
            let began = Instant::now();
            let app = home.start().await;
            ensure!(app.get("/api/health").await["status"] == "ok");
            starts.push(began.elapsed());
            app.stop().await;
        }
        report(&format!("{count} skills: start to healthy, median"), millis(percentile(&mut starts, 0.5)));

        let app = home.start().await;
        ensure!(app.get("/api/status").await["skills"].as_u64() >= Some(count as u64), "skills are missing");
        let mut socket = app.socket().await;
        for (what, kind) in [("save", "skill.modified"), ("new skill", "skill.added")] {
            let (mut times, mut largest) = (Vec::new(), 0);
            for round in 1..=SAVES {
                let number = if kind == "skill.added" { count + round } else { round * 37 % count };
                let text = skill(number, round);
                let began = Instant::now();
                home.write(&path(number), text);
                largest = largest.max(bytes_until(&mut socket, kind, &format!("skill-{number}")).await?);
                times.push(began.elapsed());
            }
            let [p50, p99] = [0.5, 0.99].map(|share| millis(percentile(&mut times, share)));
            report(&format!("{count} skills: {what} to socket event, p50 and p99"), format!("{p50}, {p99}"));
            report(&format!("{count} skills: most bytes sent for one {what}"), largest);
        }

        tokio::time::sleep(Duration::from_secs(1)).await;
        let before = cpu_time(app.pid())?;
        tokio::time::sleep(IDLE).await;
        let share = (cpu_time(app.pid())? - before).as_secs_f64() / IDLE.as_secs_f64();
        report(
            &format!("{count} skills: idle CPU over {} s", IDLE.as_secs()),
            format!("{:.2} %", share * 100.0),
        );
        report(&format!("{count} skills: memory"), format!("{:.0} MB", memory(app.pid(), "VmRSS")?));
    }
    Ok(())
}

fn path(number: usize) -> String {
    format!("skills/skill-{number}/SKILL.md")
}

/// About 14 KB, as the mean public skill is, with a description of 300 bytes.
fn skill(number: usize, version: usize) -> String {
    let words = |seed: usize, length: usize| {
        let word = |place: usize| WORDS[(seed + place * (seed / WORDS.len() + place)) % WORDS.len()];
        (0..length).map(word).collect::<Vec<_>>().join(" ")
    };
    let description = words(number, 40);
    let body: String =
        (0..40).map(|step| format!("## Step {step}\n\n{}.\n\n", words(number + step, 45))).collect();
    format!(
        "---\nname: skill-{number}\ndescription: Version {version}, {description}\nallowed-tools: Read, Grep\n---\n{body}"
    )
}

/// Reads up to the event, and gives the size of all frames on the way.
async fn bytes_until(socket: &mut Socket, kind: &str, id: &str) -> Result<usize> {
    let mut bytes = 0;
    loop {
        let text = tokio::time::timeout(PATIENCE, socket.text()).await?.context("the socket closed")?;
        bytes += text.len();
        let frame: Value = serde_json::from_str(&text)?;
        if frame["type"] == kind && frame["id"] == id {
            return Ok(bytes);
        }
    }
}

/// User and system time, which Linux counts in hundredths of a second.
fn cpu_time(pid: u32) -> Result<Duration> {
    let stat =
        fs::read_to_string(format!("/proc/{pid}/stat")).context("CPU time is read from Linux's /proc")?;
    let fields = stat.rsplit(") ").next().unwrap_or_default().split(' ');
    let ticks = fields.skip(11).take(2).map(str::parse::<u64>).sum::<Result<u64, _>>()?;
    Ok(Duration::from_millis(ticks * 10))
}
