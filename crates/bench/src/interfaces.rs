//! Features through each way in, at the usual size and at ten times that.

use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use skillwire_testkit::{App, Home, ScriptedMcp, eventually};

use crate::instant::InstantModel;
use crate::load;
use crate::measure::{median_of, millis, report};

const ROUNDS: usize = 11;

async fn time(what: &str, action: impl AsyncFnMut()) {
    report(what, millis(median_of(ROUNDS, action).await));
}

async fn run(app: &App, mut request: Value) {
    request["wait"] = true.into();
    let run = app.post("/api/runs", request).await;
    assert_eq!(run["status"], "done", "{run}");
}

pub async fn all(binary: &Path) -> Result<()> {
    let model = InstantModel::start()?;
    for count in [100, 1000] {
        skills(load::home(binary, &model), count).await;
    }
    for count in [100, 1000] {
        mcp_tools(binary, &model, count).await;
    }
    let home = load::home(binary, &model);
    home.write("pipelines/read.yaml", "stages: [{ id: a, tool: read_file, args: { path: '{{message}}' } }]");
    home.write(
        "pipelines/grep.yaml",
        "stages: [{ id: a, tool: search_files, args: { pattern: needle, path: '{{message}}' } }]",
    );
    let cli_run = async || assert_eq!(home.cli(&["run", "/plan a shed"]).await.code, Some(0));
    time("skillwire run, with no server", cli_run).await;
    let app = home.start().await;
    time("skillwire run, through the server", cli_run).await;
    for turns in [50, 500] {
        conversation(&app, turns).await;
    }
    for kilobytes in [20, 200] {
        let name = format!("{kilobytes}.txt");
        home.write(&format!("workspace/{name}"), format!("{}\n", "word ".repeat(199)).repeat(kilobytes));
        time(&format!("read_file of {kilobytes} KB"), async || {
            run(&app, json!({ "message": name, "pipeline": "read" })).await
        })
        .await;
    }
    for files in [1000, 10_000] {
        let folder = format!("tree{files}");
        (0..files).for_each(|n| {
            drop(home.write(&format!("workspace/{folder}/{}/{n}.txt", n / 100), "some hay\n".repeat(200)))
        });
        time(&format!("search_files in {files} files"), async || {
            run(&app, json!({ "message": folder, "pipeline": "grep" })).await
        })
        .await;
    }
    ensure!(model.requests() > 0);
    Ok(())
}

async fn skills(home: Home, count: usize) {
    for n in 0..count {
        let body = format!("Step {n} of the work on topic{}.\n", n % 97).repeat(200);
        home.write(
            &format!("skills/s{n}/SKILL.md"),
            format!("---\ndescription: Handles topic{} for team{n}\n---\n{body}", n % 97),
        );
    }
    let app = home.start().await;
    let what = |feature: &str| format!("{count} skills: {feature}");
    time(&what("GET /api/skills"), async || drop(app.get("/api/skills").await)).await;
    time(&what("the socket's snapshot"), async || drop(app.socket().await)).await;
    time(&what("GET /v1/models"), async || drop(app.get("/v1/models").await)).await;
    time(&what("a plain message, ranked by words"), async || {
        run(&app, json!({ "message": "help with topic5" })).await
    })
    .await;
    let mut version = 0;
    time(&what("PUT /api/skills/ID"), async || {
        version += 1;
        app.ok(
            "PUT",
            "/api/skills/s1",
            json!({ "content": format!("---\ndescription: Version {version}\n---\nWork.") }),
        )
        .await;
    })
    .await;
    time(&what("skillwire skills list"), async || drop(home.cli(&["skills", "list"]).await)).await;
    time(&what("skillwire check"), async || drop(home.cli(&["check"]).await)).await;
}

async fn mcp_tools(binary: &Path, model: &InstantModel, count: usize) {
    let names: Vec<String> = (0..count).map(|n| format!("tool{n}")).collect();
    let server = ScriptedMcp::start(&names.iter().map(String::as_str).collect::<Vec<_>>()).await;
    let home = Home::new(binary);
    home.configure(
        &model.base_url,
        &format!("permissions: autonomous\nmcp_servers: {}", json!({ "m": server.http() })),
    );
    home.write("skills/one.yaml", "personality: Work.\ntools: [mcp__m__tool7]");
    home.write("skills/all.yaml", "personality: Work.\ntools: ['mcp:m']");
    home.write("pipelines/call.yaml", "stages: [{ id: a, tool: mcp__m__tool7 }]");
    let app = home.start().await;
    let listed = async || app.get("/api/tools").await.to_string().contains("tool7").then_some(());
    eventually("the MCP server's tools", listed).await;
    let what = |feature: &str| format!("{count} MCP tools: {feature}");
    time(&what("GET /api/tools"), async || drop(app.get("/api/tools").await)).await;
    time(&what("a run that is granted one"), async || run(&app, json!({ "message": "/one x" })).await).await;
    time(&what("a run that is granted all"), async || run(&app, json!({ "message": "/all x" })).await).await;
    time(&what("a run that calls one"), async || {
        run(&app, json!({ "message": "x", "pipeline": "call" })).await
    })
    .await;
}

async fn conversation(app: &App, turns: usize) {
    let id = format!("turns{turns}");
    let say = async || run(app, json!({ "message": "/plan the next part", "conversation": id })).await;
    for _ in 0..turns {
        say().await;
    }
    time(&format!("{turns} turns: one more"), say).await;
    time(&format!("{turns} turns: opening the conversation"), async || {
        drop(app.get(&format!("/api/conversations/{id}")).await)
    })
    .await;
    let turn =
        [json!({ "role": "user", "content": "Go on" }), json!({ "role": "assistant", "content": "Gladly" })];
    let request = json!({ "model": "skill/planner", "messages": turn.iter().cycle().take(2 * turns + 1).collect::<Vec<_>>() });
    time(&format!("{turns} turns: through /v1/chat/completions"), async || {
        drop(app.post("/v1/chat/completions", request.clone()).await)
    })
    .await;
}
