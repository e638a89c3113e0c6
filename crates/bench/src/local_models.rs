//! The starter model's speed, and whether it holds up anything else. It downloads the model on first use.

use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::json;
use skillwire_testkit::Home;

use crate::instant::InstantModel;
use crate::measure::{median_of, millis, report};

const TALKER: &str = "personality: You tell long stories.\nmodel: builtin:HuggingFaceTB/SmolLM2-135M-Instruct\nmax_tokens: 200";

pub async fn run(binary: &Path) -> Result<()> {
    let model = InstantModel::start()?;
    let home = Home::new(binary).with_model_hub();
    let provider = format!("test: {{ base_url: \"{}\" }}", model.base_url);
    home.write("config.yaml", format!("model: test:model\nproviders: {{ {provider} }}"));
    home.write("skills/talker.yaml", TALKER);
    let app = home.start().await;
    let story = json!({ "message": "/talker Tell the story of a lighthouse keeper, at length." });
    app.run(story.clone()).await;
    let began = Instant::now();
    let run = app.run(story.clone()).await;
    ensure!(run["status"] == "done", "{}", run["error"]);
    let tokens = run["usage"]["output_tokens"].as_f64().unwrap_or_default();
    report("the starter model", format!("{:.0} tokens/s", tokens / began.elapsed().as_secs_f64()));

    let (mut socket, mut version) = (app.socket().await, 0);
    for state in ["idle", "generating"] {
        let save = median_of(21, async || {
            version += 1;
            home.write("skills/planner.yaml", format!("trigger: /plan *\npersonality: Version {version}"));
            socket.until("skill.modified").await;
        });
        report(&format!("while it is {state}: save to socket"), millis(save.await));
        let other = median_of(101, async || {
            drop(app.post("/api/runs", json!({ "message": "/plan x", "wait": true })).await)
        });
        report(&format!("while it is {state}: a run on another model"), millis(other.await));
        for _ in 0..3 {
            app.post("/api/runs", story.clone()).await;
        }
    }
    Ok(())
}
