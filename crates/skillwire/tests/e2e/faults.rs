//! A full disk, a locked database, a read-only home, and input past each limit.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use reqwest::Method;
use serde_json::{Value, json};
use skillwire_testkit::{Answer, App, Gate, Home, ScriptedModel, eventually};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;

use crate::support::*;

const DISK_BYTES: usize = 8 << 20;

/// Skillwire as the last arguments of another program.
fn under(wrapper: &[&str], home: &Home, arguments: &[&str]) -> Command {
    let plain = home.command(arguments).into_std();
    let mut command = Command::new(wrapper[0]);
    command.args(&wrapper[1..]).arg(plain.get_program()).args(plain.get_args());
    command.env_clear().envs(plain.get_envs().filter_map(|(name, value)| Some((name, value?))));
    command.env("SKILLWIRE_TOKEN", "the-token").current_dir(home.user()).kill_on_drop(true);
    command
}

async fn serve_under(wrapper: &[&str], home: &Home) -> App {
    App::launch(under(wrapper, home, &["serve", "--no-open", "--port", "0"]), || "the-token".into()).await
}

/// The message `held` is answered at length once the gate opens, and `endless` never.
async fn gated(config: &str) -> (Home, ScriptedModel, Gate) {
    let gate = Gate::default();
    let held = gate.clone();
    let (home, model) = scripted(config, move |request| match &*request.last_user() {
        "held" => Answer::text(long_answer()).after(&held),
        "endless" => Answer::text("So far").stall(),
        _ => wrap(request),
    })
    .await;
    (home, model, gate)
}

fn long_answer() -> String {
    "long".repeat(25_000)
}

async fn start_run(app: &App, message: &str) -> (u16, Value) {
    app.send("POST", "/api/runs", json!({ "message": message })).await
}

/// While the database takes no writes, new runs are refused with the cause, and the rest still works.
async fn assert_outage(app: &App, cause: &str) {
    eventually("the outage to show", async || {
        let metrics = app.request(Method::GET, "/metrics").send().await.unwrap().text().await.unwrap();
        metrics.contains("\nskillwire_database_up 0").then_some(())
    })
    .await;
    assert_eq!(app.send("GET", "/api/health", Value::Null).await.0, 503);
    let (status, refusal) = start_run(app, "/plan refused").await;
    assert_eq!(status, 503);
    assert_mentions(&refusal["error"], cause);
    app.get("/api/runs").await;
    app.post("/api/route", json!({ "message": "plan a shed" })).await;
}

/// The answer comes during the outage, and says that the cancellation is not stored yet.
async fn cancel_in_outage(app: &App, run: &Value, cause: &str) {
    let (status, refusal) =
        app.send("POST", &format!("/api/runs/{}/cancel", text(&run["id"])), Value::Null).await;
    assert_eq!(status, 503);
    assert_mentions(&refusal["error"], "waiting to be stored");
    assert_mentions(&refusal["error"], cause);
}

async fn assert_recovered(app: &App, held: &Value) {
    assert_eq!(app.stopped(held).await["output"], long_answer());
    assert_eq!(app.get("/api/health").await["status"], "ok");
    assert_eq!(app.chat("/plan after").await["output"], "planner(after)");
    assert!(!app.get("/api/runs").await.to_string().contains("refused"));
}

#[tokio::test]
#[ignore = "needs user and mount namespaces"]
async fn a_full_disk_loses_nothing_and_needs_no_restart() {
    let (home, model, gate) = gated("").await;
    let mount = format!(
        "cp .skillwire/config.yaml . && mount -t tmpfs -o size={DISK_BYTES} small .skillwire \
         && cp config.yaml .skillwire && exec \"$@\""
    );
    let app = serve_under(&["unshare", "--map-root-user", "--mount", "sh", "-ec", &mount, "sh"], &home).await;
    let inside = |name: &str| PathBuf::from(format!("/proc/{}/root{}", app.pid(), home.path(name).display()));
    let (_, held) = start_run(&app, "/plan held").await;
    let (_, endless) = start_run(&app, "/plan endless").await;
    model.received(2).await;
    let planner = fs::read_to_string(inside("skills/planner.yaml")).unwrap();
    let filled = fs::write(inside("filler"), vec![0; DISK_BYTES]);
    assert_eq!(filled.unwrap_err().kind(), std::io::ErrorKind::StorageFull);
    assert_eq!(app.send("GET", "/api/health", Value::Null).await, (503, json!({ "status": "disk-full" })));

    gate.open();
    assert_outage(&app, "full").await;
    cancel_in_outage(&app, &endless, "full").await;
    let edit = json!({ "content": format!("{planner}\n# An edit\n") });
    assert_eq!(app.send("PUT", "/api/skills/planner", edit.clone()).await.0, 503);
    assert_eq!(fs::read_to_string(inside("skills/planner.yaml")).unwrap(), planner);

    fs::remove_file(inside("filler")).unwrap();
    assert_recovered(&app, &held).await;
    assert_eq!(app.stopped(&endless).await["status"], "cancelled");
    app.ok("PUT", "/api/skills/planner", edit).await;
    assert!(fs::read_to_string(inside("logs/server.log")).unwrap().contains("nothing was lost"));
    assert_eq!(model.count(), 3);
}

#[tokio::test]
async fn a_locked_database_loses_nothing_and_needs_no_restart() {
    let (home, model, gate) = gated("").await;
    let app = home.start().await;
    let (_, held) = start_run(&app, "/plan held").await;
    let (_, endless) = start_run(&app, "/plan endless").await;
    model.received(2).await;
    let mut locker = sqlite(&home).await;
    sqlx::query("BEGIN EXCLUSIVE").execute(&mut locker).await.unwrap();
    gate.open();
    assert_outage(&app, "locked").await;
    cancel_in_outage(&app, &endless, "locked").await;
    sqlx::query("COMMIT").execute(&mut locker).await.unwrap();
    assert_recovered(&app, &held).await;
    assert_eq!(app.stopped(&endless).await["status"], "cancelled");
    app.kill().await;
    assert_eq!(home.start().await.stopped(&held).await["status"], "done");
    assert_eq!(model.count(), 3);
}

#[tokio::test]
#[ignore = "needs user namespaces"]
async fn a_read_only_home_refuses_changes_with_the_cause_and_recovers() {
    // Root may write anywhere, so the server runs as someone else.
    let as_user = ["unshare", "--map-user=1000"];
    let (home, _model) = scripted("", wrap).await;
    let set_writable = |writable: bool| {
        for entry in walkdir::WalkDir::new(home.path("")).into_iter().flatten() {
            let mode = 0o400 | if writable { 0o200 } else { 0 } | u32::from(entry.file_type().is_dir()) << 6;
            fs::set_permissions(entry.path(), PermissionsExt::from_mode(mode)).unwrap();
        }
    };
    let app = serve_under(&as_user, &home).await;
    let mut config = app.get("/api/config").await;
    config["config"]["permissions"] = "autonomous".into();
    let changes = [
        ("/api/skills/new", json!({ "content": "name: new\npersonality: x" })),
        ("/api/directives", json!({ "content": "Be brief." })),
        ("/api/config", config),
    ];
    set_writable(false);
    for (path, body) in &changes {
        let (status, refusal) = app.send("PUT", path, body.clone()).await;
        assert!(status >= 400 && status != 500, "{path}: {status}");
        // The journal or the file, whichever is met first.
        assert!(
            ["readonly", "Permission denied"].iter().any(|cause| text(&refusal["error"]).contains(cause)),
            "{refusal}"
        );
    }
    assert_eq!(app.get("/api/status").await["permissions"], "supervised");
    assert_eq!(app.chat("/plan meanwhile").await["output"], "planner(meanwhile)");
    for (command, mend) in
        [(&["serve", "--no-open", "--port", "0"][..], "writable"), (&["doctor"], "let this user write")]
    {
        let printed = Home::finish(under(&as_user, &home, command)).await;
        assert!(printed.code == Some(1) && format!("{printed:?}").contains(mend), "{printed:#?}");
    }
    set_writable(true);
    for (path, body) in changes {
        app.ok("PUT", path, body).await;
    }
}

/// Sends the head and then `chunk` over and over, until the server answers or hangs up. Gives the answer's start.
async fn flood(app: &App, head: &str, chunk: &[u8]) -> String {
    let mut stream = tokio::net::TcpStream::connect(app.url.trim_start_matches("http://")).await.unwrap();
    let (mut reader, mut writer) = stream.split();
    let write = async {
        writer.write_all(head.as_bytes()).await.unwrap();
        while writer.write_all(chunk).await.is_ok() {}
    };
    let mut answer = Vec::new();
    let both = async { tokio::join!(write, reader.read_to_end(&mut answer)) };
    let _ = tokio::time::timeout(skillwire_testkit::PATIENCE, both).await.expect("the server reads on");
    String::from_utf8_lossy(&answer).into_owned()
}

#[tokio::test(flavor = "multi_thread")]
async fn input_past_each_limit_is_refused_within_a_cap_on_memory() {
    let (home, model, gate) = gated("limits: { concurrent_runs: 1, sockets: 2 }").await;
    let capped = "ulimit -d 262144 && TOKIO_WORKER_THREADS=2 exec \"$@\"";
    let app = serve_under(&["sh", "-c", capped, "sh"], &home).await;

    let head = |start: &str, more: &str| {
        format!("{start} HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer the-token\r\n{more}")
    };
    let post =
        |more: &str| head("POST /api/runs", &format!("content-type: application/json\r\n{more}\r\n\r\n"));
    let upgrade = "connection: upgrade\r\nupgrade: websocket\r\nsec-websocket-version: 13\r\n\
                   sec-websocket-key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n";
    let spaces = vec![b' '; 0x10000];
    let frame_of_a_terabyte = [&[0x82, 0xff][..], &(1_u64 << 40).to_be_bytes(), &spaces].concat();
    for (head, chunk, status) in [
        (post("content-length: 999999999999"), spaces.clone(), 413),
        (post("transfer-encoding: chunked"), [b"10000\r\n", &spaces[..], b"\r\n"].concat(), 413),
        (head("GET /api/status", "x-endless: "), vec![b'x'; 4096], 431),
        (head("GET /ws", upgrade), frame_of_a_terabyte, 101),
    ] {
        let answer = flood(&app, &head, &chunk).await;
        assert!(answer.starts_with(&format!("HTTP/1.1 {status}")), "{head}: {answer:.200}");
    }

    let nested = |depth: usize| "[".repeat(depth) + &"]".repeat(depth);
    let deep = app.request(Method::PUT, "/api/config").header("content-type", "application/json");
    let deep = deep.body(format!(r#"{{"hash":"","config":{{"a":{}}}}}"#, nested(1_000_000)));
    assert_eq!(deep.send().await.unwrap().status(), 400);
    let aliases: String = (0..40).map(|n| format!("a{}: &a{0} [*a{n}, *a{n}]\n", n + 1)).collect();
    let skill = |more: String| json!({ "content": format!("name: big\npersonality: x\n{more}") });
    let stages: Vec<Value> =
        (0..5001).map(|n| json!({ "id": format!("s{n}"), "skill": "planner" })).collect();
    for (method, path, body, status, cause) in [
        ("POST", "/api/runs", json!({ "message": "x".repeat((1 << 20) + 1) }), 400, "message_bytes"),
        ("POST", "/api/route", json!({ "message": "x ".repeat(1 << 20) }), 400, "message_bytes"),
        ("PUT", "/api/skills/big", skill("# ".repeat(1 << 20)), 422, "2 MiB"),
        ("PUT", "/api/skills/big", skill(format!("a: {}", nested(100_000))), 422, "nest"),
        ("PUT", "/api/skills/big", skill(format!("a0: &a0 x\n{aliases}")), 422, "alias"),
        ("PUT", "/api/pipelines/big", json!({ "file": { "stages": stages } }), 422, "5"),
    ] {
        let (found, refusal) = app.send(method, path, body).await;
        assert!(
            found == status && text(&refusal["error"]).contains(cause),
            "{path}: {found} {:.300}",
            refusal.to_string()
        );
    }

    let (_, held) = start_run(&app, "/plan held").await;
    model.received(1).await;
    let (status, refusal) = start_run(&app, "/plan refused").await;
    assert!(status == 429 && text(&refusal["error"]).contains("concurrent_runs"), "{refusal}");
    let _open = [app.socket().await, app.socket().await];
    let third =
        ["connection:upgrade", "upgrade:websocket", "sec-websocket-version:13", "sec-websocket-key:AA=="]
            .iter()
            .filter_map(|header| header.split_once(':'))
            .fold(app.request(Method::GET, "/ws"), |request, (name, value)| request.header(name, value));
    assert_eq!(third.send().await.unwrap().status(), 429);
    gate.open();
    assert_recovered(&app, &held).await;
}
