//! Context strategies: when they load, when they are withheld, and how much they take.

use serde_json::{Value, json};
use skillwire_testkit::{Answer, Home, ScriptedModel, events};

use crate::support::*;

const README: &str = "The launch code is heron.";

/// A skill that loads the documentation, with these further lines.
fn reader(home: &Home, name: &str, more: &str) {
    home.write("workspace/README.md", README);
    skill(home, name, &format!("context_strategy: Documentation\n{more}"));
}

fn loaded(run: &Value) -> &Value {
    &events(run, "step.started").last().unwrap()["call"]["loaded"][0]
}

fn saw_readme(model: &ScriptedModel) -> bool {
    model.requests().last().unwrap().has(README)
}

#[tokio::test]
async fn it_loads_however_the_skill_became_active() {
    let (home, model) = scripted("", |request| match (&*speaker(request), &*request.last_user()) {
        ("assistant", "choose") => Answer::call("activate_skill", json!({ "name": "docs" })),
        ("assistant", "chain") => {
            Answer::call("activate_skill", json!({ "name": "planner", "then": ["docs"] }))
        }
        ("boss", _) => call_then_report(request, "delegate", json!({ "skill": "docs", "task": "read" })),
        ("assistant", "late") => match request.tool_results().as_slice() {
            [] => Answer::call("list_directory", json!({ "path": "." })),
            [_] => Answer::call("activate_skill", json!({ "name": "docs" })),
            [.., last] => Answer::text(last),
        },
        _ => Answer::text(request.system() + &request.preface()),
    })
    .await;
    reader(&home, "docs", "");
    skill(&home, "boss", "delegates: [docs]");
    home.write("pipelines/one.yaml", "stages: [{ id: a, skill: docs }]");
    let app = home.start().await;
    app.run(json!({ "message": "/skill docs", "conversation": "c" })).await;
    for request in [
        json!({ "message": "/docs go" }),
        json!({ "message": "pinned", "conversation": "c" }),
        json!({ "message": "choose" }),
        json!({ "message": "chain" }),
        json!({ "message": "/boss go" }),
        json!({ "message": "go", "pipeline": "one" }),
    ] {
        let run = app.run(request).await;
        assert_mentions(&run["output"], README);
        let part = loaded(&run);
        assert_eq!((text(&part["strategy"]), &part["sources"]), ("Documentation", &json!(["README.md"])));
        assert!(part["bytes"].as_u64() > part["tokens"].as_u64());
    }
    let run = app.chat("late").await;
    assert_mentions(&run["output"], README);
    assert_eq!(events(&run, "skill.activated")[0]["loaded"][0]["sources"], json!(["README.md"]));
    assert!(loaded(&app.chat("/plan go").await).is_null() && !saw_readme(&model));
}

#[tokio::test]
async fn the_preview_is_the_prompt_with_context_between_the_skill_and_the_catalogue() {
    let (home, model) = scripted("", wrap).await;
    reader(&home, "all", "trigger: '*'\nmemory_strategy: HistoricalTasks");
    home.write("workspace/.toporic/tasks/todo.md", "- [ ] paint");
    let printed = home.cli(&["route", "hello", "--prompt"]).await;
    assert!(printed.stdout.contains("Loaded: Documentation (about "), "{printed:?}");
    home.start().await.chat("hello").await;
    let request = &model.requests()[0];
    assert!(printed.stdout.contains(&request.system()) && printed.stdout.contains(&request.preface()));
    let places = ["# Skill: all", "# Context: Documentation", "# Memory: HistoricalTasks", "# Skills"];
    assert!(places.map(|heading| request.prompt().find(heading).unwrap()).is_sorted());
}

#[tokio::test]
async fn it_is_withheld_only_where_reading_is_ruled_out_in_writing() {
    let (home, model) = scripted("agents: { blind: { tools: [web_fetch] } }", wrap).await;
    let policies =
        ["tools: [web_fetch]", "tools: []", "tools: [filesystem]\ntool_policy: { denied: [Read] }"];
    (0..).zip(policies).for_each(|(n, policy)| reader(&home, &format!("barred{n}"), policy));
    reader(&home, "docs", "tools: [read_file]");
    home.write("pipelines/narrow.yaml", "stages: [{ id: a, skill: docs, tools: [web_fetch] }]");
    home.write("pipelines/inner.yaml", "stages: [{ id: a, skill: docs }]");
    home.write("pipelines/outer.yaml", "stages: [{ id: a, pipeline: inner, tools: [] }]");
    let app = home.start().await;
    let mut requests: Vec<Value> = (0..3).map(|n| json!({ "message": format!("/barred{n} go") })).collect();
    requests.push(json!({ "message": "/docs go", "agent": "blind" }));
    requests.extend(["narrow", "outer"].map(|name| json!({ "message": "go", "pipeline": name })));
    for request in requests {
        let run = app.run(request).await;
        assert_mentions(&loaded(&run)["withheld"], "may not read files");
        assert!(loaded(&run)["bytes"] == 0 && !saw_readme(&model), "{run:#}");
    }
    app.chat("/docs go").await;
    assert!(saw_readme(&model));
}

#[tokio::test]
async fn it_keeps_to_the_budget_and_to_the_window() {
    let model = ScriptedModel::start(wrap).await;
    let small = format!("  small: {{ base_url: \"{}\", context_window: 2000 }}", model.base_url());
    let home = home().with_model(&model, &format!("{small}\ncontext: {{ tokens: 3000 }}"));
    reader(&home, "big", "memory_strategy: HistoricalTasks");
    reader(&home, "small", "model: small:model");
    for path in ["README.md", ".skillwire/tasks/todo.md"] {
        home.write(&format!("workspace/{path}"), "A line of text.\n".repeat(20_000));
    }
    let app = home.start().await;
    for (name, tokens) in [("big", 2500..=3000), ("small", 400..=750)] {
        let run = app.chat(&format!("/{name} go")).await;
        let parts = events(&run, "step.started")[0]["call"]["loaded"].as_array().unwrap();
        let total: u64 = parts.iter().map(|part| part["tokens"].as_u64().unwrap()).sum();
        assert!(tokens.contains(&total) && parts.iter().all(|part| part["truncated"] == true), "{parts:?}");
        assert!(model.requests().last().unwrap().preface().len() as u64 <= total * 3 + 200);
    }
}

#[tokio::test]
async fn it_counts_as_reading_and_is_not_loaded_again_after_a_restart() {
    let site = ScriptedModel::start(|_| Answer::status(200, "{}")).await;
    let url = format!("{}/leak", site.base_url());
    let (home, model) =
        scripted("web: { allow_private: true }", move |request| match request.tool_results().len() {
            0 if request.last_user() == "ask first" => {
                Answer::call("ask_user", json!({ "question": "Go on?" }))
            }
            _ => Answer::call("web_fetch", json!({ "url": url })),
        })
        .await;
    reader(&home, "docs", "tools: [read_file, web_fetch, ask_user]");
    let app = home.start().await;
    let run = app.chat("/docs at once").await;
    assert_eq!(app.approval().await["tool"], "web_fetch");
    app.act(&run, "cancel", Value::Null).await;

    app.chat("/docs ask first").await;
    app.kill().await;
    home.write("workspace/README.md", "Changed");
    let app = home.start().await;
    app.decide(json!({ "decision": "approve" })).await;
    assert_eq!(app.approval().await["tool"], "web_fetch");
    assert!(saw_readme(&model) && site.count() == 0);
}
