//! Hot reload with few and with many skills: start to healthy, save to socket event, and the cost of idling.

use std::fmt::Display;
use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use skillwire_testkit::{Home, PATIENCE, Socket};

use crate::measure::{cpu_time, memory, millis, percentile, report};

const SAVES: usize = 200;
/// Few, since each waits for the file to come back.
const REMOVALS: usize = 10;
const STARTS: usize = 5;

const IDLE: Duration = Duration::from_secs(10);

const WORDS: &[&str] = &[
    "review", "deploy", "schema", "invoice", "cluster", "report", "migrate", "render", "budget", "index",
    "protein", "summary", "release", "query", "layout", "audit", "forecast", "network", "recipe", "contract",
    "signal", "cache", "archive",
];

pub async fn run(binary: &Path) -> Result<()> {
    for (count, ending) in [(10, "/SKILL.md"), (10_000, "/SKILL.md"), (10_000, ".md")] {
        let library = Library { home: Home::new(binary), count, ending };
        for number in 0..count {
            library.home.write(&library.path(number), skill(number, 0));
        }
        library.measure_start().await?;
        let app = library.home.start().await;
        ensure!(app.get("/api/status").await["skills"].as_u64() >= Some(count as u64), "skills are missing");
        library.measure_changes(&mut app.socket().await).await?;
        library.measure_idle(app.pid()).await?;
    }
    Ok(())
}

struct Library {
    home: Home,
    count: usize,
    /// Makes each skill a directory or a flat file.
    ending: &'static str,
}

impl Library {
    fn path(&self, number: usize) -> String {
        format!("skills/skill-{number}{}", self.ending)
    }

    fn report(&self, what: &str, figure: impl Display) {
        report(&format!("{} × NAME{}: {what}", self.count, self.ending), figure);
    }

    async fn measure_start(&self) -> Result<()> {
        let mut starts = Vec::new();
        for _ in 0..STARTS {
            let began = Instant::now();
            let app = self.home.start().await;
            ensure!(app.get("/api/health").await["status"] == "ok");
            starts.push(began.elapsed());
            app.stop().await;
        }
        self.report("start to healthy, median", millis(percentile(&mut starts, 0.5)));
        Ok(())
    }

    async fn measure_changes(&self, socket: &mut Socket) -> Result<()> {
        for (kind, rounds) in [("modified", SAVES), ("added", SAVES), ("removed", REMOVALS)] {
            let (mut times, mut largest) = (Vec::new(), 0);
            for round in 1..=rounds {
                let number = if kind == "modified" { round * 37 % self.count } else { self.count + round };
                let (path, text) = (self.path(number), skill(number, round));
                let began = Instant::now();
                if kind == "removed" {
                    fs::remove_file(self.home.path(&path))?;
                } else {
                    self.home.write(&path, text);
                }
                let bytes = bytes_until(socket, &format!("skill.{kind}"), &format!("skill-{number}")).await?;
                times.push(began.elapsed());
                largest = largest.max(bytes);
            }
            let [p50, p99] = [0.5, 0.99].map(|share| millis(percentile(&mut times, share)));
            self.report(
                &format!("{kind} to socket event"),
                format!("p50 {p50}, p99 {p99}, at most {largest} bytes"),
            );
        }
        Ok(())
    }

    async fn measure_idle(&self, pid: u32) -> Result<()> {
        tokio::time::sleep(Duration::from_secs(1)).await;
        let before = cpu_time(pid)?;
        tokio::time::sleep(IDLE).await;
        self.report(&format!("CPU time in {} idle seconds", IDLE.as_secs()), millis(cpu_time(pid)? - before));
        self.report("memory", format!("{:.0} MB", memory(pid, "VmRSS")?));
        Ok(())
    }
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
