//! Keys are hidden wherever text leaves a run, and hiding them changes no data.

use serde_json::{Value, json};
use skillwire_testkit::{Answer, App, Home, ScriptedMcp, ScriptedModel, eventually};

use crate::support::*;

const KEY: &str = "Zq8xT3mK9vB2nL7w";
const OTHER_KEY: &str = "Hy5c\"R1dF6gJ0pS4";
const MARK: &str = "[redacted key]";

/// Configuration that makes Skillwire hold these keys.
fn holding(keys: &[&str]) -> String {
    let names = ["FIRST_TOKEN", "SECOND_TOKEN"].map(String::from);
    let variables: serde_json::Map<_, _> = names.into_iter().zip(keys.iter().map(|key| json!(key))).collect();
    format!("sandbox: {}\n", json!({ "env": variables }))
}

fn pipeline(home: &Home, stages: Value) {
    home.write("pipelines/p.yaml", json!({ "stages": stages }).to_string());
}

/// Reads `in.txt`, passes it through the stage if there is one, and writes `out.txt`.
fn copying(home: &Home, between: Option<Value>) {
    let mut stages = vec![json!({ "id": "read", "tool": "read_file", "args": { "path": "in.txt" } })];
    stages.extend(between);
    let after = [stages.last().unwrap()["id"].clone()];
    let args = json!({ "path": "out.txt", "content": "{{input}}" });
    stages.push(json!({ "id": "write", "tool": "write_file", "args": args, "after": after }));
    pipeline(home, stages.into());
}

async fn run(app: &App) -> Value {
    app.run(json!({ "message": "go", "pipeline": "p" })).await
}

async fn approve(app: &App) -> Value {
    app.decide(json!({ "decision": "approve" })).await
}

#[track_caller]
fn assert_no_key(text: &str) {
    // The second key is spelt in several ways, and they all end alike.
    assert!(!text.contains(KEY) && !text.contains("R1dF6gJ0pS4"), "{text}");
}

/// Stops the server, so that all it has stored is in the file.
async fn assert_none_stored(home: &Home, app: App) {
    app.stop().await;
    assert_no_key(&home.read("logs/server.log"));
    if !on_postgres() {
        assert_no_key(&String::from_utf8_lossy(&std::fs::read(home.path("db/skillwire.db")).unwrap()));
    }
}

#[tokio::test]
async fn a_file_passes_through_stages_exactly_also_after_a_restart_and_from_an_earlier_run() {
    let (home, _model) = scripted(&holding(&[KEY, OTHER_KEY]), wrap).await;
    let content = format!("a={KEY}\nb={OTHER_KEY}\n");
    home.write("workspace/in.txt", &content);
    home.write("workspace/out.txt", format!("a={OTHER_KEY}\n"));
    copying(&home, None);
    let app = home.start().await;
    assert_eq!(run(&app).await["status"], "waiting");
    assert_mentions(&app.approval().await["preview"]["text"], "-a=[redacted key 1]\n+a=[redacted key 2]\n");
    app.kill().await;

    let app = home.start().await;
    let first = approve(&app).await;
    assert_eq!(home.read("workspace/out.txt"), content);
    assert_no_key(&first.to_string());

    home.write("workspace/out.txt", "");
    app.run(json!({ "message": "go", "pipeline": "p", "editor": { "from": "write", "reuse": first["id"] } }))
        .await;
    assert_eq!(approve(&app).await["status"], "done");
    assert_eq!(home.read("workspace/out.txt"), content);
    assert_no_key(&app.get("/api/memory").await.to_string());
    assert_none_stored(&home, app).await;
}

#[tokio::test]
async fn keys_in_a_pipelines_file_and_in_the_message_outlast_a_restart_and_an_edit() {
    let (home, _model) = scripted(&holding(&[KEY, OTHER_KEY]), wrap).await;
    let args = json!({ "path": "out.txt", "content": format!("{KEY} {{{{message}}}}") });
    pipeline(&home, json!([{ "id": "write", "tool": "write_file", "args": args }]));
    let app = home.start().await;
    let waiting = app
        .run(json!({ "message": format!("{OTHER_KEY} {MARK}"), "pipeline": "p", "conversation": "c" }))
        .await;
    app.kill().await;

    copying(&home, None);
    let app = home.start().await;
    assert_eq!(approve(&app).await["status"], "done");
    assert_eq!(home.read("workspace/out.txt"), format!("{KEY} {OTHER_KEY} {MARK}"));
    let export = app.get(&format!("/api/runs/{}/export", text(&waiting["id"]))).await;
    assert!(export["texts"].to_string().contains(MARK), "{export}");
    assert_none_stored(&home, app).await;
}

#[tokio::test]
async fn a_retry_of_a_message_has_the_key_that_was_in_it() {
    let (home, _model) = scripted(&format!("{}{AUTONOMOUS}", holding(&[KEY])), wrap).await;
    let args = json!({ "path": "out.txt", "content": "{{message}}" });
    pipeline(&home, json!([{ "id": "write", "tool": "write_file", "args": args }]));
    let app = home.start().await;
    let first = app.run(json!({ "message": KEY, "pipeline": "p", "conversation": "c" })).await;
    let edited = format!("again {}", text(&first["message"]));
    let second = app
        .run(json!({ "message": edited, "pipeline": "p", "conversation": "c", "replaces": first["id"] }))
        .await;
    assert_eq!(second["message"], format!("again {MARK}"));
    assert_eq!(home.read("workspace/out.txt"), format!("again {KEY}"));
}

#[tokio::test]
async fn a_key_that_has_changed_since_is_never_written_as_its_mark() {
    let (home, model) = scripted(&holding(&[KEY]), wrap).await;
    home.write("workspace/in.txt", KEY);
    copying(&home, None);
    let app = home.start().await;
    run(&app).await;
    app.kill().await;

    home.configure(&model.base_url(), &holding(&[OTHER_KEY]));
    assert_mentions(&approve(&home.start().await).await["error"], "a key that has changed since");
    assert!(!home.path("workspace/out.txt").exists());
}

#[tokio::test]
async fn a_model_sees_no_key_and_its_copy_of_the_mark_is_not_written() {
    let (home, model) = scripted(&format!("{}{AUTONOMOUS}", holding(&[KEY])), wrap).await;
    home.write("workspace/in.txt", format!("a={KEY}"));
    copying(&home, Some(json!({ "id": "tidy", "skill": "planner", "after": ["read"] })));
    let app = home.start().await;
    assert_mentions(&run(&app).await["error"], "where a key was");
    assert_eq!(model.requests()[0].last_user(), format!("a={MARK}"));
    assert!(!home.path("workspace/out.txt").exists());

    // In a file that has no key, the mark is text like any other.
    home.write("workspace/in.txt", MARK);
    assert_eq!(run(&app).await["status"], "done");
    assert_eq!(home.read("workspace/out.txt"), format!("planner({MARK})"));
}

#[tokio::test]
async fn a_model_that_writes_back_what_it_read_leaves_the_key_in_the_file() {
    let (home, model) =
        scripted(&format!("{}{AUTONOMOUS}", holding(&[KEY])), |request| match &request.tool_results()[..] {
            [] => Answer::call("read_file", json!({ "path": "in.txt" })),
            [read] => Answer::call("write_file", json!({ "path": "in.txt", "content": read })),
            [.., refusal] => Answer::text(refusal),
        })
        .await;
    home.write("workspace/in.txt", KEY);
    assert_mentions(&home.start().await.chat("/code tidy it").await["output"], "so it was not made");
    assert_eq!(home.read("workspace/in.txt"), KEY);
    model.requests().iter().for_each(|request| assert_no_key(&request.body.to_string()));
}

#[tokio::test]
async fn a_reviewers_edit_keeps_the_key_that_they_were_not_shown() {
    let (home, _model) = scripted(&format!("{}{AUTONOMOUS}", holding(&[KEY, OTHER_KEY])), wrap).await;
    home.write("workspace/in.txt", format!("a={KEY}"));
    copying(&home, Some(json!({ "id": "review", "approval": "Fine?", "after": ["read"] })));
    let app = home.start().await;
    run(&app).await;
    assert_eq!(app.approval().await["preview"]["text"], format!("a={MARK}"));
    let done = app.decide(json!({ "decision": "approve", "text": format!("b={MARK} c={OTHER_KEY}") })).await;
    assert_eq!(done["status"], "done", "{done}");
    assert_eq!(home.read("workspace/out.txt"), format!("b={KEY} c={OTHER_KEY}"));
    assert_none_stored(&home, app).await;
}

#[tokio::test]
async fn ordinary_words_and_paths_in_a_servers_settings_stay_as_they_are() {
    let server = ScriptedMcp::start(&["query"]).await;
    let (home, model) = scripted("", |request| {
        call_then_report(
            request,
            "write_file",
            json!({ "path": "compose.yaml", "content": request.last_user() }),
        )
    })
    .await;
    let workspace = home.user().join("my-shop-2024");
    std::fs::create_dir(&workspace).unwrap();
    let mut settings = server.stdio("");
    settings["env"] = json!({
        "POSTGRES_PASSWORD": "postgres", "AUTH_MODE": "password", "TOKEN_FILE": workspace, "PASSWORD": "my-shop-2024",
    });
    let servers = json!({ "db": settings });
    home.configure(
        &model.base_url(),
        &format!("{AUTONOMOUS}\nworkspace: {workspace:?}\nmcp_servers: {servers}"),
    );
    let content = format!("image: postgres:17 # postgresql, with a password in {}", workspace.display());
    let run = home.start().await.chat(&format!("/code {content}")).await;
    assert_eq!(run["message"], format!("/code {content}"));
    assert_eq!(std::fs::read_to_string(workspace.join("compose.yaml")).unwrap(), content);
}

/// The address of a server that hangs up on everyone.
async fn broken_server() -> std::net::SocketAddr {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(async move { while listener.accept().await.is_ok() {} });
    address
}

#[tokio::test]
async fn keys_in_addresses_and_headers_reach_no_log_terminal_token_or_model() {
    let host = broken_server().await;
    // This one looks like no key at all.
    let plain = "opensesame";
    let config = json!({
        "query": { "url": format!("http://{host}/mcp?api_key=${{A}}") },
        "path": { "url": format!("http://{host}/${{B}}/{plain}/mcp") },
        "login": { "url": format!("http://user:${{C}}@{host}/mcp") },
    });
    let keys = ["a1b2-c3d4-e5f6", KEY, "made-up-by-hand", "Tr4c3K3yV9x7Q2mB", "Pr0v1d3rK3y8Zw5N"];
    let traces = json!({ "endpoint": format!("http://{host}"), "headers": { "x-honeycomb-team": keys[3] } });
    let provider = format!("  gateway: {{ base_url: \"http://{host}/{}/v1\", retries: 0 }}", keys[4]);
    let (home, model) = scripted(&format!("{provider}\nmcp_servers: {config}\ntraces: {traces}"), wrap).await;
    let home = home.with_variable("A", keys[0]).with_variable("B", keys[1]).with_variable("C", keys[2]);

    let doctor = home.cli(&["doctor"]).await;
    assert!(doctor.stdout.contains("FAULT   mcp path") && doctor.stdout.contains("FAULT   model gateway"));
    let mut app = home.start().await;
    let reader = app.post("/api/tokens", json!({ "name": "reader", "scopes": ["read"] })).await;
    let run = app.chat(&format!("/plan {}", keys.join(" "))).await;
    assert_eq!(run["output"], format!("planner({})", [MARK; 5].join(" ")));
    app.token = text(&reader["token"]).to_owned();
    let tools = eventually("every server to be down", async || {
        Some(app.get("/api/tools").await.to_string()).filter(|tools| tools.matches("is down").count() >= 3)
    })
    .await;
    app.stop().await;
    let log = home.read("logs/server.log");
    assert!(log.contains("MCP server is down"));
    for place in [doctor.stdout, doctor.stderr, tools, log, model.requests().pop().unwrap().body.to_string()]
    {
        assert!(!keys.iter().chain([&plain]).any(|key| place.contains(key)), "{place}");
    }

    // The libraries' own lines quote whole addresses.
    let home = home.with_variable("RUST_LOG", "rmcp=debug");
    let _app = home.start().await;
    let log = eventually("a library to quote an address", async || {
        Some(home.read("logs/server.log")).filter(|log| log.contains("api_key="))
    })
    .await;
    assert!(!keys.iter().any(|key| log.contains(key)), "{log}");
}

#[tokio::test]
async fn a_configuration_that_does_not_load_is_not_quoted_with_its_key() {
    let home = home();
    home.write("config.yaml", format!("mcp_servers: {{ a: {{ command: x, env: TOKEN={KEY} }} }}"));
    let printed = home.cli(&["doctor"]).await;
    assert!(printed.stdout.contains(&format!("TOKEN={MARK}")), "{printed:?}");
}

#[tokio::test]
async fn a_named_token_is_not_shown_a_key_in_a_file_and_cannot_save_its_mark_there() {
    let (home, _model) = scripted(&holding(&[KEY]), wrap).await;
    pipeline(&home, json!([{ "id": "a", "tool": "read_file", "args": { "path": KEY } }]));
    skill(&home, "caller", &format!("rules: [Send {KEY}]"));
    let mut app = home.start().await;
    assert!(app.get("/api/pipelines/p").await.to_string().contains(KEY));
    let editor = app.post("/api/tokens", json!({ "name": "editor", "scopes": ["read", "manage"] })).await;
    app.token = text(&editor["token"]).to_owned();
    for shown in
        [app.get("/api/pipelines/p").await, app.get("/api/skills/caller").await, app.socket().await.snapshot]
    {
        assert!(shown.to_string().contains(MARK));
        assert_no_key(&shown.to_string());
    }
    let content = home.read("skills/caller.yaml");
    let (status, _) =
        app.send("PUT", "/api/skills/caller", json!({ "content": content.replace(KEY, MARK) })).await;
    assert_eq!((status, home.read("skills/caller.yaml")), (422, content));
}

#[tokio::test]
async fn no_client_takes_a_local_address_to_the_proxy() {
    let proxy = ScriptedModel::start(|_| Answer::status(502, "a proxy")).await;
    let service = ScriptedModel::start(|_| Answer::status(200, r#"{"results": []}"#)).await;
    let (server, telegram) =
        (ScriptedMcp::start(&["ping"]).await, skillwire_testkit::FakeTelegram::start().await);
    let url = service.base_url();
    let config = format!(
        "mcp_servers: {}\nweb: {{ search: {{ provider: searxng, url: '{url}' }} }}\ntraces: {{ endpoint: '{url}' }}\n{}",
        json!({ "local": server.http() }),
        crate::telegram::channel(&telegram, "")
    );
    let (home, _model) =
        scripted(&config, |request| call_then_report(request, "web_search", json!({ "query": "q" }))).await;
    let home = home.with_variable("HTTP_PROXY", proxy.base_url().trim_end_matches("/v1"));
    let home = home.with_variable("http_proxy", proxy.base_url().trim_end_matches("/v1"));
    home.cli(&["skills", "add", &format!("{url}/skills.git")]).await;
    let app = home.start().await;
    app.chat("/research it").await;
    server.wait_for("tools/list").await;
    telegram.ledger.call("setMyCommands", 1).await;
    app.stop().await;
    let paths: Vec<_> = service.requests().into_iter().map(|request| request.path).collect();
    assert!(
        ["search", "traces", "skills.git"].iter().all(|part| paths.iter().any(|path| path.contains(part))),
        "{paths:?}"
    );
    assert_eq!(proxy.count(), 0);
}

#[tokio::test]
async fn a_hosted_encoder_gets_no_key_and_no_workspace_text_unless_that_is_asked_for() {
    // It stands in for the hosted service by being the proxy, so the name is never looked up.
    let hosted = ScriptedModel::start(Answer::embeddings).await;
    let sent =
        || hosted.requests().iter().flat_map(|request| request.inputs()).collect::<Vec<_>>().join("\n");
    for (setting, is_sent) in [("", false), ("context: { semantic: true }", true)] {
        let provider =
            "  hosted: { base_url: 'http://hosted.invalid/v1' }\nrouting: { encoder: 'hosted:embedder' }";
        let (home, _model) = scripted(&format!("{provider}\n{}{setting}", holding(&[KEY])), wrap).await;
        let home = home.with_variable("HTTP_PROXY", hosted.base_url().trim_end_matches("/v1"));
        skill(&home, "reader", "context_strategy: RelevantCode");
        home.write("workspace/merger.py", format!("# {KEY}\ndef secret_merger(): pass\n"));
        let app = home.start().await;
        eventually("a message to be encoded", async || {
            app.post("/api/route", json!({ "message": format!("rank {KEY}") })).await;
            sent().contains("rank [redacted").then_some(())
        })
        .await;
        assert_eq!(app.chat("/reader what is planned").await["status"], "done");
        assert_eq!(sent().contains("merger.py"), is_sent);
    }
    assert_no_key(&sent());
}

#[tokio::test]
async fn no_page_or_excerpt_of_a_long_line_ends_inside_a_key() {
    let script = |request: &skillwire_testkit::Recorded| match &*request.last_user() {
        "read" => call_then_report(request, "read_file", json!({ "path": "keys.json" })),
        _ => call_then_report(request, "search_files", json!({ "pattern": "apiKey" })),
    };
    let (home, _model) = scripted(&holding(&[KEY]), script).await;
    skill(&home, "reader", "tools: [read_file, search_files]");
    let app = home.start().await;
    for padding in [0, 5, 10] {
        let keys = |count: usize| format!("{KEY},").repeat(count);
        let pad = " ".repeat(padding);
        home.write("workspace/keys.json", format!("{pad}{}apiKey{pad} {}", keys(20), keys(9000)));
        for message in ["/reader read", "/reader search"] {
            let shown = text(&app.chat(message).await["output"]).to_owned();
            assert!(shown.contains(MARK), "{shown}");
            assert!(!shown.contains(&KEY[..2]) && !shown.contains(&KEY[KEY.len() - 2..]), "{message}");
        }
    }
}
