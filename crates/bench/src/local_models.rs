//! The starter model's speed, and whether it or indexing holds up anything else. The models are downloaded on
//! first use.

use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::json;
use skillwire_testkit::{App, Home};

use crate::instant::InstantModel;
use crate::measure::{memory, millis, percentile, report};
use crate::routing_scale::write_skills;
use crate::throughput::first_tokens;

const TALKER: &str = "personality: You tell long stories.\nmodel: builtin:HuggingFaceTB/SmolLM2-135M-Instruct\nmax_tokens: 200";

pub async fn run(binary: &Path) -> Result<()> {
    let model = InstantModel::start()?;
    let home = Home::new(binary).with_model_hub();
    let provider = format!("test: {{ base_url: \"{}\" }}", model.base_url);
    home.write("config.yaml", format!("model: test:model\nproviders: {{ {provider} }}"));
    home.write("skills/talker.yaml", TALKER);
    let app = home.start().await;
    let story = |background: usize| {
        let facts = "The lamp burns oil, and the boat comes on Fridays. ".repeat(background);
        json!({ "message": format!("/talker {facts}Tell the story of a lighthouse keeper, at length.") })
    };
    app.run(story(0)).await;
    for background in [4, 80] {
        let mut socket = app.socket().await;
        let (began, run) = (Instant::now(), app.post("/api/runs", story(background)).await);
        socket.until("token").await;
        let reading = began.elapsed();
        let run = app.stopped(&run).await;
        ensure!(run["status"] == "done", "{}", run["error"]);
        let [read, written] =
            ["input_tokens", "output_tokens"].map(|kind| run["usage"][kind].as_f64().unwrap_or_default());
        let rates = (read / reading.as_secs_f64(), written / (began.elapsed() - reading).as_secs_f64());
        report(
            &format!("a prompt of {read} tokens"),
            format!("reads {:.0}, writes {:.0} tokens/s", rates.0, rates.1),
        );
    }
    report("memory with the starter model", format!("{:.0} MB", memory(app.pid(), "VmRSS")?));

    others(&home, &app, "idle").await;
    let mut last = app.post("/api/runs", story(0)).await;
    for _ in 0..9 {
        last = app.post("/api/runs", story(0)).await;
    }
    others(&home, &app, "generating").await;
    let last = app.get(&format!("/api/runs/{}", last["id"].as_str().unwrap_or_default())).await;
    ensure!(last["status"] == "running", "the model finished too soon");
    app.kill().await;

    let indexing = Home::new(binary).with_model_hub();
    indexing.write("config.yaml", home.read("config.yaml"));
    write_skills(&indexing, 3000);
    let app = indexing.start().await;
    let mut socket = app.socket().await;
    socket.until("progress").await;
    drop(socket);
    others(&indexing, &app, "indexing").await;
    ensure!(app.get("/api/status").await["index"] == "building", "the index was built too soon");
    Ok(())
}

async fn others(home: &Home, app: &App, state: &str) {
    let (mut socket, mut saves) = (app.socket().await, Vec::new());
    for version in 0..100 {
        let began = Instant::now();
        home.write("skills/talker.yaml", format!("{TALKER}\ndescription: Version {version}, {state}"));
        while !socket.text().await.unwrap_or_default().contains(&format!("Version {version}, {state}")) {}
        saves.push(began.elapsed());
    }
    drop(socket);
    for (what, mut times) in
        [("save to socket", saves), ("first token of another model", first_tokens(app).await)]
    {
        let [median, slow] = [0.5, 0.99].map(|share| millis(percentile(&mut times, share)));
        report(&format!("{state}: {what}"), format!("median {median}, p99 {slow}"));
    }
}
