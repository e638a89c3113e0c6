//! Indexing, ranking and the size of a request with 10,000 generated skills.

use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::json;
use skillwire_testkit::{App, Home};

use crate::measure::{memory, millis, percentile, report};
use crate::routing::indexed;

const MESSAGES: usize = 500;
const VERBS: &str = "review draft check summarise translate convert schedule compare forecast archive audit \
    debug deploy estimate format import merge monitor plan publish rank reconcile rename repair search";
const KINDS: &str = "weekly medical legal french annual urgent shared public broken remote scanned overdue \
    mobile seasonal encrypted draft regional vintage signed internal nightly retail school marine solar";
const THINGS: &str = "invoices contracts recipes photos flights tickets spreadsheets emails podcasts budgets \
    databases slides essays maps playlists receipts servers surveys timetables videos workouts resumes logs \
    patents gardens mortgages containers newsletters prescriptions shipments tests websites lessons charts";

/// The same text on every run.
struct Writer(u64);

impl Writer {
    fn word(&mut self, list: &'static str) -> &'static str {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        let words: Vec<_> = list.split(' ').collect();
        words[(self.0 >> 33) as usize % words.len()]
    }

    fn task(&mut self) -> String {
        format!("{} {} {}", self.word(VERBS), self.word(KINDS), self.word(THINGS))
    }

    fn message(&mut self) -> String {
        format!("Can you {} for me?", self.task())
    }

    /// Every tenth has five examples.
    fn skill(&mut self, number: usize) -> String {
        let [first, second, third, fourth] = std::array::from_fn(|_| self.task());
        let head = json!({
            "name": format!("{}-{number}", first.replace(' ', "-")),
            "description": format!("Helps to {first}, {second} and {third}. Use when asked to {fourth}."),
            "examples": (0..if number.is_multiple_of(10) { 5 } else { 0 }).map(|_| self.message()).collect::<Vec<_>>(),
        });
        let body: String = (1..=40).map(|step| format!("{step}. Then {}.\n", self.task())).collect();
        format!("---\n{head:#}\n---\n{body}")
    }
}

pub fn write_skills(home: &Home, count: usize) {
    let mut writer = Writer(1);
    for number in 0..count {
        home.write(&format!("skills/s{number}/SKILL.md"), writer.skill(number));
    }
}

pub async fn run(binary: &Path) -> Result<()> {
    for skills in [100, 10_000] {
        let home = Home::new(binary).with_model_hub();
        home.write(
            "config.yaml",
            "model: unused:model\nproviders:\n  unused: { base_url: \"http://127.0.0.1:9/v1\" }\n",
        );
        write_skills(&home, skills);
        let say = |what: &str, figure: String| report(&format!("{skills} skills: {what}"), figure);
        start(&home, "first start", &say).await?.stop().await;
        let app = start(&home, "restart", &say).await?;

        let (mut writer, mut times, mut sizes) = (Writer(2), Vec::new(), Vec::new());
        for _ in 0..MESSAGES {
            let (message, began) = (writer.message(), Instant::now());
            let answer = app.post("/api/route", json!({ "message": message })).await;
            times.push(began.elapsed());
            ensure!(answer["index"] == "ready" && answer["candidates"][9].is_object(), "{answer}");
            sizes.push(
                app.post("/api/route", json!({ "message": message, "prompt": true })).await["prompt"]
                    .to_string()
                    .len(),
            );
        }
        let [median, slow] = [0.5, 0.95].map(|share| millis(percentile(&mut times, share)));
        say("a short message", format!("median {median}, p95 {slow}"));
        say("prompt and tools, mean", format!("{} bytes", sizes.iter().sum::<usize>() / MESSAGES));
        say("memory", format!("{:.0} MB", memory(app.pid(), "VmRSS")?));
    }
    Ok(())
}

async fn start(home: &Home, which: &str, say: &impl Fn(&str, String)) -> Result<App> {
    let began = Instant::now();
    let app = home.start().await;
    let healthy = millis(began.elapsed());
    indexed(&app).await?;
    say(which, format!("healthy in {healthy}, indexed in {:.1} s", began.elapsed().as_secs_f64()));
    Ok(app)
}
