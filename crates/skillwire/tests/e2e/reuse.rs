//! Which finished work a pipeline keeps once its files have been edited, and what `retries` may repeat.

use serde_json::{Value, json};
use skillwire_testkit::{Answer, App, Home, Recorded, ScriptedModel, eventually};

use crate::support::*;

/// Fails on an input with `bad` in it, unless the skill was mended.
fn script(request: &Recorded) -> Answer {
    let fails = request.last_user().contains("bad") && !request.system().contains("mended");
    if fails { Answer::status(400, "no") } else { wrap(request) }
}

/// Writes a pipeline, and waits until the server has it.
async fn edit(home: &Home, app: &App, name: &str, stages: &str) {
    let source = format!("stages: [{stages}]");
    home.write(&format!("pipelines/{name}.yaml"), &source);
    let path = format!("/api/pipelines/{name}");
    eventually("the edit", async || {
        let (_, pipeline) = app.send("GET", &path, Value::Null).await;
        (pipeline["hash"] == skillwire_catalog::hash(source.as_bytes()))
            .then(|| assert_eq!(pipeline["stale"], false))
    })
    .await;
}

async fn start(stages: &str) -> (Home, ScriptedModel, App) {
    let (home, model) = scripted(AUTONOMOUS, script).await;
    ["a", "b", "c"].iter().for_each(|name| skill(&home, name, ""));
    let app = home.start().await;
    edit(&home, &app, "p", stages).await;
    (home, model, app)
}

async fn run(app: &App, message: &str) -> Value {
    app.run(json!({ "message": message, "pipeline": "p" })).await
}

async fn resume(app: &App, run: &Value) -> Value {
    app.act(run, "resume", json!({ "latest": true })).await["output"].take()
}

async fn mend(app: &App, name: &str) {
    app.ok(
        "PUT",
        &format!("/api/skills/{name}"),
        json!({ "content": format!("name: {name}\npersonality: mended") }),
    )
    .await;
}

fn speakers(model: &ScriptedModel) -> String {
    model.requests().iter().map(speaker).collect()
}

#[tokio::test]
async fn items_of_another_list_are_not_reused() {
    let stage =
        |field: &str| format!("{{ id: each, skill: a, for_each: {{ field: {field}, concurrency: 1 }} }}");
    let (home, _model, app) = start(&stage("a")).await;
    let failed = run(&app, r#"{"a": ["a1", "bad"], "b": ["b1", "b2"]}"#).await;
    edit(&home, &app, "p", &stage("b")).await;
    assert_eq!(resume(&app, &failed).await, r#"["a(b1)","a(b2)"]"#);
}

#[tokio::test]
async fn an_edited_stage_runs_again_with_all_that_follows_it_and_asks_again() {
    let stages = |input: &str| {
        format!(
            "{{ id: side, skill: c }}, {{ id: a, skill: a, input: {input} }}, {{ id: ok, approval: Fine, after: [a] }}, \
             {{ id: b, skill: b, after: [ok], input: 'bad {{{{ok}}}}' }}"
        )
    };
    let (home, model, app) = start(&stages("one")).await;
    run(&app, "x").await;
    let failed = app.decide(json!({ "decision": "approve" })).await;
    edit(
        &home,
        &app,
        "p",
        &stages("two").replace("bad", "good").replace("id: side", "id: renamed, retries: 2"),
    )
    .await;
    assert_eq!(resume(&app, &failed).await, Value::Null);
    let done = app.decide(json!({ "decision": "approve" })).await;
    assert_eq!(done["output"], "## renamed\n\nc(x)\n\n## b\n\nb(good a(two))");
    assert_eq!(speakers(&model).matches('c').count(), 1);
}

#[tokio::test]
async fn an_edited_skill_outdates_only_its_own_work_inside_a_sub_pipeline() {
    let (home, model, app) = start("{ id: each, pipeline: inner, for_each: { concurrency: 1 } }").await;
    edit(
        &home,
        &app,
        "inner",
        "{ id: a, skill: a, input: fine }, { id: b, skill: b, after: [a], input: '{{message}}' }",
    )
    .await;
    let failed = run(&app, "good\nbad").await;
    mend(&app, "b").await;
    assert_eq!(resume(&app, &failed).await, r#"["b(good)","b(bad)"]"#);
    assert_eq!(speakers(&model), "ababbb");
}

#[tokio::test]
async fn a_run_from_the_middle_follows_a_rename_and_refuses_outdated_work() {
    let stages = |first: &str, more: &str| {
        format!(
            "{{ id: {first}, skill: a{more} }}, {{ id: b, skill: b, after: [{first}] }}, \
             {{ id: c, skill: c, after: [b], input: '{{{{{first}}}}} and {{{{b}}}}' }}"
        )
    };
    let (home, _model, app) = start(&stages("a", "")).await;
    let whole = run(&app, "x").await;
    let rest = json!({ "message": "x", "pipeline": "p", "editor": { "from": "c", "reuse": whole["id"] } });
    edit(&home, &app, "p", &stages("first", "")).await;
    assert_eq!(app.run(rest.clone()).await["output"], "c(a(x) and b(a(x)))");

    edit(&home, &app, "p", &stages("first", ", input: other")).await;
    assert_mentions(
        &app.send("POST", "/api/runs", rest.clone()).await.1["error"],
        "first has no earlier output",
    );
    edit(&home, &app, "p", &stages("a", "")).await;
    mend(&app, "a").await;
    assert_mentions(&app.send("POST", "/api/runs", rest).await.1["error"], "has changed since that run");
}

#[tokio::test]
async fn numbers_pass_through_stages_as_they_were_written() {
    let stages = "{ id: m, from: any }, { id: both, join: json, after: [m] }, \
        { id: a, skill: a, after: [both], for_each: { field: m.all }, input: '{{item}} {{both.m.id}}' }";
    let (_home, _model, app) = start(stages).await;
    let done = run(&app, r#"{"id": 123456789012345678901, "all": [1.10]}"#).await;
    assert_eq!(done["output"], r#"["a(1.10 123456789012345678901)"]"#);
}

#[tokio::test]
async fn a_lone_placeholder_reaches_a_tool_as_the_type_that_it_declares() {
    let (home, _model, app) =
        start("{ id: read, tool: read_file, args: { path: lines, offset: '{{message.n}}' } }").await;
    home.write("workspace/lines", "one\ntwo\n");
    let done = run(&app, r#"{"n": 2}"#).await;
    assert_eq!(
        skillwire_testkit::events(&done, "tool.called")[0]["arguments"],
        r#"{"path":"lines","offset":2}"#
    );
    assert_mentions(&run(&app, r#"{"n": "two"}"#).await["error"], "of the type integer");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn calls_that_were_cut_off_are_all_named_and_none_is_retried() {
    let hang = |id: &str, more: &str| {
        format!(
            "{{ id: {id}, tool: run_command, args: {{ command: 'echo {id} >> effects; sleep 600' }}{more} }}"
        )
    };
    let (home, _model, app) = start("{ id: outer, pipeline: inner, retries: 2 }").await;
    edit(&home, &app, "inner", &hang("slow", ", timeout: 0.2, retries: 2")).await;
    let failed = run(&app, "x").await;
    assert_mentions(&failed["error"], "was not retried");
    assert_eq!(skillwire_testkit::events(&failed, "tool.called").len(), 1);

    edit(&home, &app, "p", &[hang("left", ""), hang("right", "")].join(", ")).await;
    let cut = app.post("/api/runs", json!({ "message": "x", "pipeline": "p" })).await;
    let both_began = |effects: String| (effects.contains("left") && effects.contains("right")).then_some(());
    eventually("both effects", async || {
        std::fs::read_to_string(home.path("workspace/effects")).ok().and_then(both_began)
    })
    .await;
    app.kill().await;
    let error = home.start().await.stopped(&cut).await["error"].take();
    ["step left was running run_command", "step right was"]
        .iter()
        .for_each(|part| assert_mentions(&error, part));
}

#[tokio::test]
async fn an_effect_that_its_tool_gave_up_on_is_not_retried() {
    let mcp = skillwire_testkit::ScriptedMcp::start(&["hang", "fail"]).await;
    let mut server = mcp.http();
    server["timeout_seconds"] = 1.into();
    let config =
        format!("{AUTONOMOUS}\nsandbox: {{ timeout_seconds: 1 }}\nmcp_servers: {{ slow: {server} }}");
    let (home, _model) = scripted(&config, script).await;
    let app = home.start().await;
    let mut cases = vec![("mcp__slow__hang", 1), ("mcp__slow__fail", 3)];
    if cfg!(target_os = "linux") {
        cases.push(("run_command, args: { command: sleep 600 }", 1));
        cases.push(("run_command, args: { command: head -c 20M /dev/zero }", 1));
    }
    for (tool, calls) in cases {
        edit(&home, &app, "p", &format!("{{ id: act, tool: {tool}, retries: 2 }}")).await;
        let failed = run(&app, "x").await;
        assert_eq!(failed["error_code"], "tool-failed");
        assert_eq!(skillwire_testkit::events(&failed, "tool.called").len(), calls, "{tool}");
    }
}

#[tokio::test]
async fn a_stage_whose_text_was_cut_at_a_hash_does_not_run() {
    let (home, _model, app) = start("{ id: a, skill: a }").await;
    edit(&home, &app, "p", "{ id: save, tool: write_file, args: { path: out, content: Fixes #12\n  } }")
        .await;
    let failed = run(&app, "x").await;
    assert_mentions(&failed["error"], "`args` ends at a `#`");
    assert!(!home.path("workspace/out").exists());
    assert_eq!(app.get("/api/pipelines/p").await["diagnostics"][0]["code"], "cut-text");
}

#[tokio::test]
async fn a_failed_run_has_a_code_for_its_kind_of_cause() {
    let (home, _model, app) = start("{ id: a, skill: a }").await;
    for (stage, code) in [
        ("skill: a, input: bad", "model-rejected"),
        ("skill: a, model: 'openai:m'", "model-setup"),
        ("skill: a, schema: { type: object }", "no-answer"),
        ("skill: a, input: '{{message.field}}'", "invalid-data"),
        ("skill: absent", "unavailable"),
        ("tool: read_file, args: { path: absent }", "tool-failed"),
    ] {
        edit(&home, &app, "p", &format!("{{ id: s, {stage} }}")).await;
        let failed = run(&app, "x").await;
        assert_eq!(failed["error_code"], code, "{stage}: {}", failed["error"]);
        assert_eq!(app.get("/api/runs?limit=1").await["runs"][0]["error_code"], code);
    }
}

#[tokio::test]
async fn a_skipped_stage_does_not_empty_a_file() {
    let stages = |content: &str| {
        format!(
            "{{ id: s, branch: {{ cases: [{{ label: new, when: {{ equals: new }} }}] }} }}, {{ id: a, skill: a, after: [s.new] }}, \
             {{ id: w, tool: write_file, after: [a, s.otherwise], args: {{ path: out, content: '{content}' }} }}"
        )
    };
    let (home, _model, app) = start(&stages("{{a}}")).await;
    run(&app, "new").await;
    assert_mentions(&run(&app, "other").await["error"], "its stage was skipped");
    assert_eq!(home.read("workspace/out"), "a(new)");
    edit(&home, &app, "p", &stages("{{a}}{{message}}")).await;
    run(&app, "other").await;
    assert_eq!(home.read("workspace/out"), "other");
}
