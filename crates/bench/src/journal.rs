//! Journalled changes and MCP calls, at the usual size and at ten times that.

use std::path::Path;
use std::time::Instant;

use anyhow::{Result, anyhow};
use serde_json::{Value, json};
use skillwire_testkit::{Home, McpClient};

use crate::measure::{millis, percentile, report};

const SAMPLES: usize = 100;

type Arguments = fn(usize) -> Value;

fn skill(n: usize, version: usize) -> String {
    let body = "Read the request, and then do the work with care.\n".repeat(40);
    format!(
        "---\nname: task-{n}\ndescription: Handles topic{n} for team{}\n---\nVersion {version}.\n{body}",
        n % 50
    )
}

async fn time(what: &str, mut work: impl AsyncFnMut(usize) -> Result<()>) -> Result<()> {
    let mut samples = Vec::new();
    for n in 0..SAMPLES {
        let began = Instant::now();
        work(n).await?;
        samples.push(began.elapsed());
    }
    let [median, slow] = [0.5, 0.95].map(|share| millis(percentile(&mut samples, share)));
    report(what, format!("median {median}, p95 {slow}"));
    Ok(())
}

pub async fn run(binary: &Path) -> Result<()> {
    for size in [1000, 10_000] {
        println!("  with {size} skills and {size} journal entries");
        let home = Home::new(binary);
        home.write("config.yaml", "offline: true\npermissions: autonomous\n");
        (0..size).for_each(|n| drop(home.write(&format!("skills/task-{n}/SKILL.md"), skill(n, 0))));
        let app = home.start().await;
        let save = async |n: usize, version: usize| {
            app.ok("PUT", &format!("/api/skills/task-{n}"), json!({ "content": skill(n, version) })).await;
            Ok(())
        };
        for n in 0..size {
            save(n, 1).await?;
        }
        time("a save over REST, journalled and live", async |n| save(n, 2).await).await?;
        let send = async |method: &str, path: String| {
            app.ok(method, &path, Value::Null).await;
            Ok(())
        };
        time("a revert", async |n| send("POST", format!("/api/journal/{}/revert", size + n + 1)).await)
            .await?;
        time("the newest 100 entries", async |_| send("GET", "/api/journal".into()).await).await?;
        time("one skill's history", async |n| send("GET", format!("/api/journal?target=task-{n}")).await)
            .await?;

        let mut socket = app.socket().await;
        time("an outside edit, from the save to its entry on the socket", async |n| {
            home.write(&format!("skills/task-{n}/SKILL.md"), skill(n, 3));
            socket.until("journal.added").await;
            Ok(())
        })
        .await?;
        drop(socket);

        let mut client = McpClient::over_http(&app, &app.token).await;
        let calls: [(&str, Arguments); 3] = [
            ("find_skills", |n| json!({ "query": format!("help with topic{n}") })),
            ("activate_skill", |n| json!({ "name": format!("task-{n}") })),
            ("skill_update", |n| json!({ "name": format!("task-{n}"), "content": skill(n, 4) })),
        ];
        for (tool, arguments) in calls {
            let call =
                async |n| client.text(tool, arguments(n)).await.map(drop).map_err(|cause| anyhow!(cause));
            time(&format!("MCP {tool}"), call).await?;
        }
        let began = Instant::now();
        let prompts = client.names("prompts").await.len();
        report(&format!("MCP prompts/list, all {prompts}"), millis(began.elapsed()));
    }
    Ok(())
}
