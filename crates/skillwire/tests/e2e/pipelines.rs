//! Pipelines: isolation, every kind of stage, and runs from the editor.

use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::{Value, json};
use skillwire_testkit::{Answer, App, Gate, Home, events};

use crate::support::*;

/// Writes the skills `a` to `d` and the pipeline `p`, and starts a server.
async fn start(home: &Home, stages: &[&str]) -> App {
    ["a", "b", "c", "d"].iter().for_each(|name| skill(home, name, ""));
    let lines: String = stages.iter().map(|stage| format!("  - {{ {stage} }}\n")).collect();
    home.write("pipelines/p.yaml", format!("trigger: /go *\nstages:\n{lines}"));
    home.start().await
}

async fn run(app: &App, message: &str) -> Value {
    app.run(json!({ "message": message, "pipeline": "p" })).await
}

const CHAIN: &[&str] = &["id: a, skill: a", "id: b, skill: b, after: [a]", "id: c, skill: c, after: [b]"];

#[tokio::test]
async fn each_stage_has_a_fresh_transcript_and_only_its_own_tools() {
    let (home, model) = scripted(AUTONOMOUS, |request| {
        if speaker(request) == "researcher" && request.tool_results().is_empty() {
            return Answer::call("write_file", json!({ "path": "escaped.txt", "content": "x" }))
                .and_call("activate_skill", json!({ "name": "coder" }));
        }
        wrap(request)
    })
    .await;
    home.write("skills/open/SKILL.md", "---\ndescription: Sets no limit\n---\nAnything goes.");
    let stages = [
        "id: research, skill: researcher",
        "id: plan, skill: planner, after: [research]",
        "id: code, skill: coder, after: [plan], tools: [read_file, write_file, web_fetch]",
        "id: last, skill: open, after: [code]",
    ];
    let run = start(&home, &stages).await.chat("/go a shed").await;
    assert_eq!(run["output"], "open(coder(planner(researcher(a shed))))");
    let requests = model.requests();
    let tools: Vec<String> = requests.iter().map(|request| request.tools().join(" ")).collect();
    assert_eq!(tools, ["web_fetch", "web_fetch", "", "read_file write_file", ""]);
    assert!(requests[2..].iter().all(|request| request.body["messages"].as_array().unwrap().len() == 2));
    assert_eq!(events(&run, "tool.refused").len(), 2);
    assert!(!home.path("workspace/escaped.txt").exists());
}

#[tokio::test]
async fn parallel_branches_really_overlap_and_join() {
    let gate = Gate::default();
    let held = gate.clone();
    let (home, model) = scripted("", move |request| wrap(request).after(&held)).await;
    let stages = [
        "id: a, skill: a",
        "id: b, skill: b, model: 'test:other', input: 'For {{message}}'",
        "id: both, join: json, after: [a, b]",
        "id: c, skill: c, after: [both], input: '{{both.b}} and {{a}}'",
    ];
    let app = start(&home, &stages).await;
    let (run, ()) = tokio::join!(run(&app, "{{a}}"), async {
        model.received(2).await;
        gate.open();
    });
    assert_eq!(run["output"], "c(b(For {{a}}) and a({{a}}))");
    assert!(model.requests().iter().any(|request| request.body["model"] == "other"));
}

#[tokio::test]
async fn a_branch_takes_one_way_and_the_others_are_skipped() {
    let (home, _model) =
        scripted(
            "",
            |request| if speaker(request).is_empty() { Answer::text("**Praise**.") } else { wrap(request) },
        )
        .await;
    let stages = [
        "id: sort, branch: { cases: [{ label: hot, when: { field: level, equals: 1 } }, { label: bug, when: { contains: ERROR } }] }",
        "id: a, skill: a, after: [sort.hot], input: hot",
        "id: b, skill: b, after: [sort.bug], input: bug",
        "id: mood, after: [sort.otherwise], branch: { ask: 'What is it?', cases: [{ label: praise }, { label: blame }] }",
        "id: c, skill: c, after: [mood.praise], input: praise",
        "id: d, skill: d, after: [a, b, c, mood.blame]",
    ];
    let app = start(&home, &stages).await;
    assert_eq!(run(&app, r#"{"level": 1}"#).await["output"], "d(a(hot))");
    assert_eq!(run(&app, r#"{"level": 2, "log": "an error"}"#).await["output"], "d(b(bug))");
    let last = run(&app, r#"{"level": 3}"#).await;
    assert_eq!(last["output"], "d(c(praise))");
    assert_eq!(events(&last, "step.finished").iter().filter(|step| step["status"] == "skipped").count(), 2);
}

#[tokio::test]
async fn for_each_keeps_the_order_and_its_bound() {
    let (home, _model) = scripted("", wrap).await;
    let app =
        start(&home, &["id: each, skill: a, for_each: { concurrency: 3 }, input: '{{index}}:{{item}}'"])
            .await;
    let run = run(&app, &json!(["p", "q", "r", "s", "t", "u", "v"]).to_string()).await;
    let expected = ["a(0:p)", "a(1:q)", "a(2:r)", "a(3:s)", "a(4:t)", "a(5:u)", "a(6:v)"];
    assert_eq!(run["output"], json!(expected).to_string());
    let (mut open, mut most) = (0, 0);
    for event in run["events"].as_array().unwrap().iter().filter(|event| event["step"] != "each") {
        open += i32::from(event["type"] == "step.started") - i32::from(event["type"] == "step.finished");
        most = most.max(open);
    }
    assert_eq!(most, 3);
}

#[tokio::test]
async fn a_loop_ends_at_its_condition_or_its_maximum() {
    let (home, _model) = scripted("", wrap).await;
    home.write("pipelines/inner.yaml", "stages: [{ id: b, skill: b }]");
    let stages = [
        "id: a, skill: a, loop: { max: 9, until: { contains: 'a(a(' } }",
        "id: sub, pipeline: inner, after: [a], loop: { max: 3 }",
    ];
    assert_eq!(run(&start(&home, &stages).await, "x").await["output"], "b(b(b(a(a(x)))))");
}

#[tokio::test]
async fn a_stages_tool_limit_binds_its_sub_pipeline() {
    let (home, model) = scripted("", wrap).await;
    home.write("pipelines/inner.yaml", "stages: [{ id: code, skill: coder }]");
    run(&start(&home, &["id: sub, pipeline: inner, tools: [read_file]"]).await, "x").await;
    assert_eq!(model.requests()[0].tools(), ["read_file"]);
}

#[tokio::test]
async fn a_tool_stage_needs_no_model_and_still_needs_approval() {
    let (home, model) = scripted("", wrap).await;
    let stages = [
        "id: web, from: web",
        "id: api, from: api",
        "id: save, tool: write_file, args: { path: out.txt, content: '{{input}}' }, after: [web, api]",
        "id: read, tool: read_file, args: { path: out.txt }, after: [save]",
        "id: out, to: reply, after: [read]",
    ];
    let app = start(&home, &stages).await;
    assert_eq!(run(&app, "say \"hi\"").await["status"], "waiting");
    assert_mentions(&app.decide(json!({ "decision": "approve" })).await["output"], "say \"hi\"");
    assert_eq!((home.read("workspace/out.txt"), model.count()), ("say \"hi\"".into(), 0));
}

#[tokio::test]
async fn a_review_can_edit_or_reject_and_does_not_hold_up_other_branches() {
    let gate = Gate::default();
    let held = gate.clone();
    let (home, _model) =
        scripted(
            "",
            move |request| if speaker(request) == "d" { wrap(request).after(&held) } else { wrap(request) },
        )
        .await;
    let stages = [
        "id: ok, approval: 'Send it?'",
        "id: a, skill: a, after: [ok]",
        "id: b, skill: b, after: [ok.rejected]",
        "id: slow, skill: d",
    ];
    let app = start(&home, &stages).await;
    let mut socket = app.socket().await;
    let first = app.post("/api/runs", json!({ "message": "draft", "pipeline": "p" })).await;
    let approval = format!("/api/approvals/{}", text(&app.approval().await["id"]));
    app.post(&approval, json!({ "decision": "approve", "text": "edited" })).await;
    socket.find(|frame| frame["type"] == "step.finished" && frame["step"] == "a").await;
    gate.open();
    assert_eq!(app.stopped(&first).await["output"], "## a\n\na(edited)\n\n## slow\n\nd(draft)");

    run(&app, "draft").await;
    let second = app.decide(json!({ "decision": "deny", "reason": "too long" })).await;
    assert_mentions(&second["output"], "b(draft\n\nRejected by the reviewer: too long)");
}

#[tokio::test]
async fn retries_timeouts_schemas_and_error_edges() {
    let failures = AtomicU32::new(0);
    let (home, model) = scripted("", move |request| match &*speaker(request) {
        "a" if failures.fetch_add(1, Ordering::SeqCst) < 2 => Answer::status(500, "down"),
        "b" => Answer::text("never ends").stall(),
        "c" => Answer::text(r#"{"count": "many"}"#),
        _ => wrap(request),
    })
    .await;
    let stages = [
        "id: a, skill: a, retries: 2",
        "id: b, skill: b, after: [a], timeout: 0.3",
        "id: c, skill: c, after: [b.error], schema: { type: object, properties: { count: { type: integer } } }",
        "id: d, skill: d, after: [c.error], input: '{{a}} {{b}} {{c}}'",
    ];
    let output = run(&start(&home, &stages).await, "x").await["output"].clone();
    ["d(a(x) ", "timeout of 0.3 s", "does not satisfy the schema"]
        .iter()
        .for_each(|part| assert_mentions(&output, part));
    assert_eq!(model.requests().iter().filter(|request| speaker(request) == "a").count(), 3);
}

#[tokio::test]
async fn a_failed_run_resumes_at_its_stage_with_the_old_or_the_corrected_skill() {
    let (home, model) = scripted("", |request| {
        if request.system().contains("faulty") { Answer::status(400, "no") } else { wrap(request) }
    })
    .await;
    let app = start(&home, CHAIN).await;
    let save = async |personality: &str| {
        app.ok("PUT", "/api/skills/b", json!({ "content": format!("name: b\npersonality: {personality}") }))
            .await
    };
    save("faulty").await;
    let failed = run(&app, "x").await;
    assert_mentions(&failed["error"], "Stage b");
    save("mended").await;
    assert_eq!(app.act(&failed, "resume", Value::Null).await["status"], "failed");
    assert_eq!(app.act(&failed, "resume", json!({ "latest": true })).await["output"], "c(b(a(x)))");
    assert_eq!(model.requests().iter().map(speaker).collect::<String>(), "abbbc");

    let path = format!("/api/runs/{}", text(&failed["id"]));
    assert_eq!(app.send("POST", &format!("{path}/resume"), Value::Null).await.0, 409);
    let export = app.get(&format!("{path}/export")).await;
    for kept in ["personality: faulty", "personality: mended", "trigger: /go *", "# Skill: c"] {
        assert!(export["texts"].to_string().contains(kept), "{kept}");
    }
}

#[tokio::test]
async fn the_editor_can_run_a_part_and_pin_an_output() {
    let (home, model) = scripted("", wrap).await;
    let app = start(&home, CHAIN).await;
    let part =
        async |editor: Value| app.run(json!({ "message": "y", "pipeline": "p", "editor": editor })).await;
    let whole = run(&app, "x").await;
    let only_a = part(json!({ "only": "a", "reuse": whole["id"] })).await;
    assert_eq!(only_a["output"], "a(y)");
    assert_eq!(part(json!({ "only": "c", "reuse": only_a["id"] })).await["output"], "c(b(a(x)))");
    assert_eq!(part(json!({ "from": "b", "reuse": only_a["id"] })).await["output"], "c(b(a(y)))");
    assert_eq!(part(json!({ "pins": { "a": "pinned" } })).await["output"], "c(b(pinned))");
    assert_eq!(model.requests().iter().map(speaker).collect::<String>(), "abcacbcbc");
    let (status, _) = app
        .send("POST", "/api/runs", json!({ "message": "y", "pipeline": "p", "editor": { "only": "b" } }))
        .await;
    assert_eq!(status, 400);
}

#[tokio::test]
async fn an_unwired_stage_runs_neither_in_the_whole_nor_alone() {
    let (home, model) = scripted("", wrap).await;
    let stages =
        ["id: a, skill: a, after: []", "id: b, skill: b, unwired: true", "id: c, skill: c, after: [b]"];
    let app = start(&home, &stages).await;
    let whole = run(&app, "x").await;
    assert_eq!(whole["output"], "a(x)");
    for (stage, cause) in [("b", "it is not wired"), ("c", "did not go through b")] {
        let editor = json!({ "only": stage, "reuse": whole["id"] });
        let (status, refusal) =
            app.send("POST", "/api/runs", json!({ "message": "x", "pipeline": "p", "editor": editor })).await;
        assert_eq!(status, 400);
        assert!(refusal["error"].as_str().unwrap().contains(cause), "{refusal}");
    }
    assert_eq!(model.requests().iter().map(speaker).collect::<String>(), "a");
}

#[tokio::test]
async fn saving_keeps_comments_and_never_overwrites_an_outside_edit() {
    let home = home();
    home.write("pipelines/p.yaml", "# Why this exists\nstages:\n  - { id: a, skill: planner } # first\n");
    let app = home.start().await;
    let mut pipeline = app.get("/api/pipelines/p").await;
    pipeline["file"]["stages"]
        .as_array_mut()
        .unwrap()
        .push(json!({ "id": "b", "skill": "coder", "after": ["a"] }));
    let save = json!({ "file": pipeline["file"], "base": pipeline["hash"] });
    app.ok("PUT", "/api/pipelines/p", save.clone()).await;
    let saved = home.read("pipelines/p.yaml");
    assert!(
        saved.starts_with("# Why this exists\nstages:\n  - { id: a, skill: planner } # first\n  - "),
        "{saved}"
    );
    assert_eq!(app.send("PUT", "/api/pipelines/p", save).await.0, 409);
    assert_eq!(app.send("PUT", "/api/pipelines/p", json!({ "file": pipeline["file"] })).await.0, 409);
    assert_eq!(
        app.send("PUT", "/api/pipelines/..%2Fconfig", json!({ "file": pipeline["file"] })).await.0,
        422
    );
    assert_eq!(home.read("pipelines/p.yaml"), saved);
}

#[tokio::test]
async fn a_broken_edit_keeps_the_pipeline_and_a_lost_skill_marks_it() {
    let (home, model) = scripted("", wrap).await;
    let app = start(&home, CHAIN).await;
    let mut socket = app.socket().await;
    home.write("pipelines/p.yaml", "stages:\n  - { id: a, skill: a, after: [a] }\n");
    home.write("pipelines/never.yaml", "stages: [");
    socket.find(|frame| frame["type"] == "pipeline.changed" && frame["id"] == "never").await;
    assert_eq!(app.get("/api/pipelines/p").await["stale"], true);
    assert_eq!(run(&app, "x").await["output"], "c(b(a(x)))");

    std::fs::remove_file(home.path("skills/c.yaml")).unwrap();
    socket
        .find(|frame| {
            frame["id"] == "p" && frame["pipeline"]["diagnostics"].to_string().contains(r#""stage":"c""#)
        })
        .await;
    assert_mentions(&run(&app, "x").await["error"], "needs the skill \"c\"");
    assert_eq!(model.count(), 3, "a run that cannot finish costs nothing");
    assert!(!socket.seen.iter().any(|frame| frame["type"] == "skill.error"));
}
