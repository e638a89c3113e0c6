//! A large file in and out, and what attachments add to a run.

use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use skillwire_testkit::{Answer, App, Home, ScriptedModel};

use crate::measure::{median_of, memory, millis, report};

const LARGE_BYTES: usize = 100_000_000;

pub async fn run(binary: &Path) -> Result<()> {
    let model = ScriptedModel::start(|_| Answer::text("Done.")).await;
    let home = Home::new(binary).with_model(&model, "");
    let app = home.start().await;
    let mut small = Vec::new();
    for number in 0..100 {
        small.push(upload(&app, "note.txt", format!("Note {number}. ").repeat(50).into()).await?);
    }
    let bytes: Vec<u8> = b"north,2026-01-31,1240\n".iter().copied().cycle().take(LARGE_BYTES).collect();
    app.chat("/code warm up").await;

    let before = memory(app.pid(), "VmHWM")?;
    let began = Instant::now();
    let large = upload(&app, "large.csv", bytes).await?;
    report("uploading 100 MB", millis(began.elapsed()));
    let began = Instant::now();
    let address = format!("/api/files/{}", large.as_str().unwrap_or_default());
    let downloaded = app.request("GET".parse()?, &address).send().await?.bytes().await?;
    ensure!(downloaded.len() == LARGE_BYTES, "the download is not whole");
    report("downloading it", millis(began.elapsed()));
    report("the most memory that these added", format!("{:.1} MB", memory(app.pid(), "VmHWM")? - before));

    for (what, files) in
        [("no file", &[][..]), ("that file", &[large]), ("1 note", &small[..1]), ("100 notes", &small)]
    {
        let request = json!({ "message": "/code look", "files": files, "wait": true });
        let time = median_of(21, async || {
            assert_eq!(app.post("/api/runs", request.clone()).await["output"], "Done.")
        });
        report(&format!("a run with {what}"), millis(time.await));
    }
    Ok(())
}

async fn upload(app: &App, name: &str, bytes: Vec<u8>) -> Result<Value> {
    let response =
        app.request("POST".parse()?, &format!("/api/files?name={name}")).body(bytes).send().await?;
    Ok(response.error_for_status()?.json::<Value>().await?["id"].take())
}
