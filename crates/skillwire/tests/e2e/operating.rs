//! Logs, metrics, traces and `skillwire doctor`.

use reqwest::Method;
use serde_json::{Value, json};
use skillwire_testkit::{Answer, App, Recorded, ScriptedModel, eventually};

use crate::support::*;

/// It clears the screen, sets the title, turns the text round, and forges a line.
const HOSTILE: &str = "x\u{1b}[2J\u{1b}]0;t\u{7}\u{9b}1m\u{202e}\r\n2030-01-01T00:00:00Z ERROR [forged] y";

#[track_caller]
fn assert_harmless(shown: &str) {
    assert!(!shown.contains(['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}', '\r']), "{shown:?}");
}

#[tokio::test]
async fn hostile_text_stays_text_in_the_log_and_the_terminal() {
    for format in ["text", "json"] {
        let (home, model) = scripted(&format!("log: {{ format: {format} }}"), |request| {
            call_then_report(request, "read_file", json!({ "path": "hostile.txt" }))
        })
        .await;
        let quoted = json!(HOSTILE).to_string().replace('\u{9b}', "\\u009b");
        home.write(
            "skills/odd.yaml",
            format!(
                "name: {quoted}\ndescription: {quoted}\ntrigger: /odd\npersonality: x\ntools: [read_file]"
            ),
        );
        home.write("workspace/hostile.txt", HOSTILE);
        home.write(
            "pipelines/p.yaml",
            "stages: [{ id: read, tool: read_file, args: { path: '{{message}}' } }]",
        );
        let app = home.start().await;
        let failed = app.run(json!({ "message": HOSTILE, "pipeline": "p" })).await;
        assert_eq!(failed["status"], "failed");
        home.write("config.yaml", format!("{quoted}: 1"));
        eventually("the warning", async || home.read("logs/server.log").contains("[forged] y").then_some(()))
            .await;
        home.configure(&model.base_url(), "");

        for command in [&["run", "/odd read"][..], &["skills", "list"], &["route", "/odd x"], &["check"]] {
            for flags in [&[][..], &["--json"]] {
                let printed = home.cli(&[command, flags].concat()).await;
                assert_harmless(&(printed.stdout + &printed.stderr));
            }
        }
        assert!(home.cli(&["run", "/odd read"]).await.stdout.contains("[forged]"));
        let listed = home.cli(&["skills", "list", "--json"]).await.json();
        assert_eq!(listed["skills"], app.get("/api/skills").await["skills"]);

        let log = home.read("logs/server.log");
        assert_harmless(&log);
        for line in log.lines() {
            let parsed: Result<Value, _> = line.parse();
            assert!(!line.starts_with("2030") && parsed.is_ok() == (format == "json"), "{line}");
            assert!(
                parsed.iter().all(|it| ["timestamp", "level", "target", "message"]
                    .iter()
                    .all(|key| it[key].is_string()))
            );
        }
    }
}

#[tokio::test]
async fn a_full_log_is_rotated_and_a_deleted_one_comes_back() {
    let (home, _model) =
        scripted("log: { file_mb: 1, old_files: 1 }", |_| Answer::status(500, "broken")).await;
    home.write("logs/server.log", "a".repeat(1 << 20));
    home.write("logs/server.log.1", "older");
    let app = home.start().await;
    assert!(home.read("logs/server.log").contains("Listening"));
    assert_eq!(
        (home.read("logs/server.log.1").len(), home.path("logs/server.log.2").exists()),
        (1 << 20, false)
    );
    std::fs::remove_file(home.path("logs/server.log")).unwrap();
    app.chat("/plan a shed").await;
    assert!(home.read("logs/server.log").contains("broken"));
}

fn writes_a_secret(request: &Recorded) -> Answer {
    match &*request.last_user() {
        "fail" => Answer::status(500, "confidential failure"),
        _ => call_then_report(request, "write_file", json!({ "path": "a.txt", "content": "confidential" })),
    }
}

async fn approved_and_failed(app: &App) -> [Value; 2] {
    app.chat("/code confidential").await;
    [app.decide(json!({ "decision": "approve" })).await, app.chat("/plan fail").await]
}

#[tokio::test]
async fn metrics_count_each_run_call_and_token_once() {
    let (home, _model) = scripted("", writes_a_secret).await;
    let app = home.start().await;
    let [approved, _] = approved_and_failed(&app).await;
    let wanted = [
        r#"skillwire_runs_total{status="waiting"} 1"#,
        r#"skillwire_runs_total{status="done"} 1"#,
        r#"skillwire_runs_total{status="failed"} 1"#,
        r#"skillwire_model_call_seconds_count{model="test:model"} 2"#,
        &format!(
            r#"skillwire_tokens_total{{model="test:model",type="input"}} {}"#,
            approved["usage"]["input_tokens"]
        ),
        r#"skillwire_tool_call_seconds_count{tool="write_file",outcome="ok"} 1"#,
        "skillwire_database_up 1",
        "# EOF",
    ];
    let scraped = app.request(Method::GET, "/metrics").send().await.unwrap().text().await.unwrap();
    for line in wanted {
        assert!(scraped.lines().any(|found| found == line), "{line} is not in\n{scraped}");
    }
}

fn attribute<'a>(span: &'a Value, key: &str) -> &'a Value {
    let found = span["attributes"].as_array().unwrap().iter().find(|attribute| attribute["key"] == key);
    &found.unwrap_or_else(|| panic!("no {key} in {span:#}"))["value"]
}

#[tokio::test]
async fn a_run_is_one_trace_across_its_approval_and_holds_no_content() {
    let collector = ScriptedModel::start(|_| Answer::status(200, "{}")).await;
    let endpoint = collector.base_url().replace("/v1", "");
    let (home, _model) =
        scripted(&format!("traces: {{ endpoint: '{endpoint}', headers: {{ x-key: k }} }}"), writes_a_secret)
            .await;
    let home = home.with_variable("OTEL_EXPORTER_OTLP_HEADERS", "x-other=another collector's key");
    let app = home.start().await;
    let [approved, failed] = approved_and_failed(&app).await;
    assert!(app.stop().await.success());

    let mut spans = Vec::new();
    for request in collector.requests() {
        assert_eq!((&*request.path, request.headers["x-key"].as_bytes()), ("/v1/traces", &b"k"[..]));
        assert!(
            !request.body.to_string().contains("confidential") && !request.headers.contains_key("x-other")
        );
        spans.extend(request.body["resourceSpans"][0]["scopeSpans"][0]["spans"].as_array().unwrap().clone());
    }
    let lineage = |span: &Value| {
        let parent = |span: &&Value| spans.iter().find(|parent| parent["spanId"] == span["parentSpanId"]);
        let names: Vec<&str> =
            std::iter::successors(Some(span), parent).map(|span| text(&span["name"])).collect();
        names.join(" < ").replace("invoke_agent ", "")
    };
    let of = |run: &Value| spans.iter().filter(|span| span["traceId"] == run["id"]).collect::<Vec<_>>();
    assert_eq!(
        of(&approved).into_iter().map(lineage).collect::<Vec<_>>(),
        [
            "default",
            "coder < default",
            "chat model < coder < default",
            "default < default",
            "coder < default < default",
            "execute_tool write_file < coder < default < default",
            "chat model < coder < default < default",
        ]
    );
    let chat = of(&approved)[2];
    assert_eq!(attribute(chat, "gen_ai.provider.name")["stringValue"], "test");
    assert!(text(&attribute(chat, "gen_ai.usage.input_tokens")["intValue"]).parse::<u64>().unwrap() > 0);
    assert_eq!(of(&failed).iter().map(|span| &span["status"]["code"]).collect::<Vec<_>>(), [2, 2, 2]);
}

#[tokio::test]
async fn a_collector_that_hangs_holds_up_neither_runs_nor_the_exit() {
    let never = skillwire_testkit::Gate::default();
    let collector = ScriptedModel::start(move |_| Answer::status(200, "{}").after(&never)).await;
    let (home, _model) = scripted(&format!("traces: {{ endpoint: '{}' }}", collector.base_url()), wrap).await;
    let app = home.start().await;
    app.chat("/plan one").await;
    collector.received(1).await;
    assert_eq!(app.chat("/plan two").await["status"], "done");
    assert!(app.stop().await.success());
}

/// The status and the message of one of the doctor's checks.
fn check<'a>(report: &'a Value, name: &str) -> (&'a str, &'a Value) {
    let found = report["checks"].as_array().unwrap().iter().find(|check| check["check"] == name);
    let found = found.unwrap_or_else(|| panic!("no {name} in {report:#}"));
    (text(&found["status"]), &found["message"])
}

#[tokio::test]
async fn the_doctor_passes_a_sound_home() {
    let (home, model) = scripted("", wrap).await;
    let _running = home.start().await;
    let printed = home.cli(&["doctor", "--json"]).await;
    for name in ["configuration", "skills", "watcher", "database", "model test:model"] {
        assert_eq!(check(&printed.json(), name).0, "ok", "{printed:#?}");
    }
    assert_eq!(check(&printed.json(), "sandbox").0, if cfg!(target_os = "linux") { "ok" } else { "warning" });
    assert_eq!((printed.code, model.count()), (Some(0), 1));
}

#[tokio::test]
async fn the_doctor_names_each_fault_and_its_mend() {
    let more = "  keyless: { base_url: 'URL', api_key_env: UNSET_KEY }\n\
                mcp_servers: { gone: { command: no-such-program } }\n\
                traces: { endpoint: 'URL' }";
    let model = ScriptedModel::start(|_| Answer::status(401, "bad key")).await;
    let home = home().with_model(&model, &more.replace("URL", &model.base_url()));
    home.write("db/skillwire.db", "not a database".repeat(100));
    home.write("skills/broken.yaml", "tools: {");
    let printed = home.cli(&["doctor", "--json"]).await;
    let report = printed.json();
    for (name, status, mend) in [
        ("model test:model", "fault", "api_key"),
        ("mcp gone", "fault", "mcp_servers"),
        ("database", "fault", "restore"),
        ("traces", "fault", "4318"),
        ("skills", "warning", "skillwire check"),
    ] {
        assert_eq!(check(&report, name).0, status, "{name}");
        assert_mentions(check(&report, name).1, mend);
    }
    assert!(
        printed.stdout.contains("UNSET_KEY") && printed.code == Some(1) && report["faults"] == 5,
        "{report:#}"
    );

    home.write("config.yaml", "permisions: autonomous");
    let printed = home.cli(&["doctor"]).await;
    assert!(printed.code == Some(1) && printed.stdout.contains("FAULT   configuration"), "{printed:#?}");
}

#[tokio::test]
async fn the_doctor_tries_each_bots_token() {
    let telegram = skillwire_testkit::FakeTelegram::start().await;
    let wrong = format!("  other: {{ kind: telegram, token: '1:wrong', api_url: '{}' }}", telegram.url);
    let (home, _model) = scripted(&(crate::telegram::channel(&telegram, "") + &wrong), wrap).await;
    let report = home.cli(&["doctor", "--json"]).await.json();
    assert_mentions(check(&report, "channel telegram").1, "wire_bot");
    assert_eq!(check(&report, "channel other").0, "fault");
}

#[tokio::test]
async fn at_the_debug_level_a_line_names_its_run() {
    let (home, _model) = scripted("", |_| Answer::status(400, "no")).await;
    let home = home.with_variable("RUST_LOG", "runs=debug");
    let app = home.start().await;
    let named = format!("run={}", app.chat("/plan x").await["id"]);
    eventually("the warning", async || home.read("logs/server.log").contains(&named).then_some(())).await;
}
