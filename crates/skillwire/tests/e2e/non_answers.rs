//! Replies that are no answer: empty ones, reasoning, calls written as text, refusals and unfinished work.

use serde_json::{Value, json};
use skillwire_testkit::{Answer, App, Home, Recorded, events};

use crate::support::*;

const SAVE: &str = "{ id: save, tool: write_file, after: [a], args: { path: report.md, content: '{{a}}' } }";

async fn start(home: &Home, stages: &str) -> App {
    home.write("pipelines/p.yaml", format!("stages: [{stages}]"));
    home.write("workspace/report.md", "The old report");
    home.start().await
}

async fn run(app: &App, message: &str) -> Value {
    app.run(json!({ "message": message, "pipeline": "p" })).await
}

/// The input holds the model's replies, with `|` between them. The last one is repeated.
fn replies_in_turn(request: &Recorded) -> Answer {
    let messages = request.body["messages"].as_array().unwrap();
    let replies: Vec<&str> = text(&messages[1]["content"]).split('|').collect();
    let earlier = messages.iter().filter(|message| message["role"] == "assistant").count();
    Answer::text(replies[earlier.min(replies.len() - 1)])
}

fn stream(deltas: &[Value]) -> Answer {
    let last = json!({ "choices": [{ "finish_reason": "stop" }], "usage": { "prompt_tokens": 7, "completion_tokens": 3 } });
    let chunks = deltas.iter().map(|delta| json!({ "choices": [{ "delta": delta }] })).chain([last]);
    Answer::raw(chunks.map(|chunk| format!("data: {chunk}\n\n")).collect::<String>() + "data: [DONE]\n\n")
}

#[tokio::test]
async fn an_empty_reply_is_asked_for_once_more_and_then_fails() {
    let (home, model) = scripted(AUTONOMOUS, |request| match text(&request.body["messages"][1]["content"]) {
        "reason" => stream(&[json!({ "reasoning_content": "Hm." })]),
        _ => replies_in_turn(request),
    })
    .await;
    let app = start(&home, &format!("{{ id: a, skill: planner }}, {SAVE}")).await;
    for message in ["| \n", "reason", "<think>Only this</think>", "<think>Never closed"] {
        let asked = model.count();
        assert_mentions(&run(&app, message).await["error"], "holds no answer");
        assert_eq!((model.count() - asked, &*home.read("workspace/report.md")), (2, "The old report"));
    }
    assert_mentions(&app.chat("/plan |").await["error"], "holds no answer");
    run(&app, "|The new report").await;
    assert_eq!(home.read("workspace/report.md"), "The new report");
}

#[tokio::test]
async fn reasoning_in_the_text_reaches_no_stage_file_or_client() {
    let (home, _model) = scripted(AUTONOMOUS, |request| {
        Answer::text(format!(
            "<think>Is it\n```json\n{{\"n\":0}}\n```\nor a question? No.</think>\n\n{}",
            request.last_user()
        ))
    })
    .await;
    home.write("pipelines/json.yaml", "stages: [{ id: a, skill: planner, schema: { type: object } }]");
    let stages = "{ id: sort, branch: { ask: 'Which?', cases: [{ label: bug }, { label: question }] } }, \
        { id: a, skill: planner, after: [sort.bug] }, { id: other, join: text, after: [sort.otherwise] }, \
        { id: each, skill: planner, after: [save], input: '{{item}}', for_each: {} }";
    let app = start(&home, &format!("{}, {SAVE}", stages.replace("[save]", "[a]"))).await;
    let mut socket = app.socket().await;
    assert_mentions(&run(&app, "bug").await["output"], "## each\n\n[\"bug\"]");
    assert_eq!(home.read("workspace/report.md"), "bug");
    assert_eq!(app.run(json!({ "message": "{\"n\":1}", "pipeline": "json" })).await["output"], "{\"n\":1}");
    socket.until("run.finished").await;
    assert!(socket.seen.iter().any(|frame| frame["type"] == "token"));
    assert!(!json!(socket.seen).to_string().contains("think"));
}

#[tokio::test]
async fn a_call_written_as_text_is_made_under_the_grant_or_asked_for_again() {
    let (home, model) = scripted(AUTONOMOUS, |request| {
        request.tool_results().last().map_or_else(|| replies_in_turn(request), Answer::text)
    })
    .await;
    skill(&home, "reader", "tools: [read_file]");
    let app = start(&home, "{ id: a, skill: reader }").await;
    for call in [
        r#"<tool_call>{"name": "read_file", "arguments": {"path": "report.md"}}</tool_call>"#,
        "<function=read_file>\n<parameter=path>\nreport.md\n</parameter>\n</function>",
    ] {
        assert_mentions(&run(&app, call).await["output"], "The old report");
    }
    let write =
        r#"<tool_call>{"name": "write_file", "arguments": {"path": "report.md", "content": ""}}</tool_call>"#;
    assert_eq!(events(&run(&app, write).await, "tool.refused").len(), 1);
    assert_eq!(home.read("workspace/report.md"), "The old report");

    assert_eq!(app.chat(&format!("/plan {write}|A plan")).await["output"], "A plan");
    assert!(model.requests().last().unwrap().last_user().contains("answer without them"));
    assert_mentions(&run(&app, "<tool_call>{\"name\": ").await["error"], "written as text");
}

#[tokio::test]
async fn a_refusal_fails_the_step_and_its_tokens_count() {
    let (home, _model) =
        scripted(AUTONOMOUS, |_| stream(&[json!({ "refusal": "I cannot " }), json!({ "refusal": "help." })]))
            .await;
    let failed = run(&start(&home, &format!("{{ id: a, skill: planner }}, {SAVE}")).await, "x").await;
    assert_mentions(&failed["error"], "declined to answer (I cannot help)");
    assert_eq!(
        (&failed["usage"]["input_tokens"], &*home.read("workspace/report.md")),
        (&json!(7), "The old report")
    );
}

#[tokio::test]
async fn a_branch_takes_only_a_label_that_can_mean_nothing_else() {
    let (home, model) = scripted("", replies_in_turn).await;
    let stages = "{ id: sort, branch: { ask: 'Safe?', cases: [{ label: safe }, { label: unsafe }] } }, \
        { id: safe, join: text, after: [sort.safe], input: SAFE }, { id: unsafe, join: text, after: [sort.unsafe], input: UNSAFE }";
    let app = start(&home, stages).await;
    for (replies, taken) in [
        ("Not safe.|unsafe", "UNSAFE"),
        ("Safe? No.|{\"label\": \"unsafe\"}", "UNSAFE"),
        ("safe, but only at first sight|unsafe", "UNSAFE"),
        ("The answer is: **Safe**.|unsafe", "SAFE"),
    ] {
        assert_eq!(run(&app, replies).await["output"], taken, "{replies}");
    }
    let format = &model.requests()[0].body["response_format"]["json_schema"];
    assert_eq!(
        (&format["strict"], &format["schema"]["properties"]["label"]["enum"]),
        (&json!(true), &json!(["safe", "unsafe"]))
    );
    let failed = run(&app, "Not safe.").await;
    assert_mentions(&failed["error"], "not one of safe, unsafe");
    assert_eq!(
        failed["usage"],
        json!({ "input_tokens": 20, "output_tokens": 10, "cached_input_tokens": 0, "cache_write_tokens": 0, "cost_usd": null })
    );
}

/// Looks at as many files as the message says, and reports how far it got.
fn check_files(request: &Recorded) -> Answer {
    let done = request.tool_results().len();
    match (speaker(request).as_str(), request.last_user().parse::<usize>()) {
        ("checker", Ok(wanted)) if done == wanted => Answer::text(format!("Checked all {done}.")),
        ("checker", _) if request.tools().is_empty() => Answer::text(format!("Now checking file {done}.")),
        ("checker", _) => Answer::call("file_info", json!({ "path": done.to_string() })),
        ("assistant", _) => Answer::call("activate_skill", json!({ "name": "checker", "then": ["planner"] })),
        _ => wrap(request),
    }
}

#[tokio::test]
async fn a_job_of_forty_rounds_finishes_by_default() {
    let (home, _model) = scripted("", check_files).await;
    skill(&home, "checker", "tools: [file_info]");
    assert_eq!(home.start().await.chat("/checker 40").await["output"], "Checked all 40.");
}

#[tokio::test]
async fn work_that_runs_out_of_rounds_is_cut_short_and_can_go_on() {
    let (home, model) = scripted("limits: { tool_rounds: 3 }", check_files).await;
    skill(&home, "checker", "tools: [file_info]");
    let app = start(&home, "{ id: a, skill: checker }, { id: b, skill: planner, after: [a] }").await;

    let failed = run(&app, "5").await;
    assert_mentions(&failed["error"], "limit of rounds");
    assert!(model.requests()[3].system().contains("You have used all the rounds"));
    assert_eq!(app.act(&failed, "resume", Value::Null).await["output"], "planner(Checked all 5.)");

    let chat = app.chat("/checker 5").await;
    let end = events(&chat, "step.finished")[0].clone();
    assert_eq!(
        (text(&chat["output"]), &end["truncated"], text(&end["cut"])),
        ("Now checking file 3.", &json!(true), "rounds")
    );
    let finished = app.act(&chat, "resume", Value::Null).await;
    assert_eq!((text(&finished["output"]), events(&finished, "tool.called").len()), ("Checked all 5.", 5));
    assert_eq!(
        app.send("POST", &format!("/api/runs/{}/resume", text(&chat["id"])), Value::Null).await.0,
        409
    );

    let chain = app.chat("5").await;
    assert_mentions(&chain["output"], "[This stops short, at the limit of rounds");
    assert_mentions(&app.act(&chain, "resume", Value::Null).await["output"], "Checked all 5.)");
}
