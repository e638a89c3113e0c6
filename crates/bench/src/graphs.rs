//! Long pipelines and long lists, at three sizes each, to show how time and memory grow.

use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::json;
use skillwire_testkit::Home;

use crate::instant::InstantModel;
use crate::measure::{memory, millis, report};

pub async fn run(binary: &Path) -> Result<()> {
    for stages in [50, 500, 5000] {
        let later = (1..stages).map(|n| format!("  - {{ id: s{n}, skill: planner, after: [s{}] }}\n", n - 1));
        let file = format!("stages:\n  - {{ id: s0, skill: planner }}\n{}", later.collect::<String>());
        measure(binary, &format!("a chain of {stages} stages"), &file, "Begin", stages).await?;
    }
    for items in [100, 1000, 10_000] {
        let list = json!((0..items).map(|n| format!("item {n}")).collect::<Vec<_>>()).to_string();
        let file = "stages:\n  - { id: each, skill: planner, for_each: { concurrency: 8 } }\n";
        measure(binary, &format!("a for-each over {items} items, 8 at a time"), file, &list, items).await?;
    }
    Ok(())
}

async fn measure(binary: &Path, what: &str, pipeline: &str, message: &str, calls: u32) -> Result<()> {
    let model = InstantModel::start()?;
    let home = Home::new(binary);
    home.configure(&model.base_url, "");
    home.write("pipelines/measured.yaml", pipeline);
    let app = home.start().await;
    app.chat("/plan a warm-up").await;
    let (before, began) = (memory(app.pid(), "VmRSS")?, Instant::now());
    let run =
        app.post("/api/runs", json!({ "message": message, "pipeline": "measured", "wait": true })).await;
    let time = began.elapsed();
    ensure!(run["status"] == "done" && model.requests() == u64::from(calls) + 1, "{run}");
    let grown = memory(app.pid(), "VmHWM")? - before;
    report(what, format!("{} ({} each), {grown:.1} MB more", millis(time), millis(time / calls)));
    Ok(())
}
