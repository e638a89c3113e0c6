//! The hosts that code may reach. They are played by a proxy on loopback, which the server is told to use.

use std::time::Duration;

use serde_json::{Value, json};
use skillwire_testkit::{Home, ScriptedModel, events};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;
use tokio::sync::mpsc;

use crate::shell::*;
use crate::support::*;

/// Answers every request with `hello`, also through a tunnel. It gives its port, and the hosts of the tunnels.
async fn listener() -> (u16, mpsc::UnboundedReceiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port();
    let (tell, heard) = mpsc::unbounded_channel();
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let mut lines = BufReader::new(stream).lines();
            while let Ok(Some(first)) = lines.next_line().await {
                while lines.next_line().await.unwrap().is_some_and(|line| !line.is_empty()) {}
                let host =
                    first.strip_prefix("CONNECT ").map(|rest| rest.split(' ').next().unwrap().to_owned());
                let body = if host.is_some() { "\r\n" } else { "content-length: 5\r\n\r\nhello" };
                let _ = host.map(|host| tell.send(host));
                lines.get_mut().write_all(format!("HTTP/1.1 200 OK\r\n{body}").as_bytes()).await.unwrap();
            }
        }
    });
    (port, heard)
}

pub async fn behind_proxy(config: &str) -> (Home, ScriptedModel, mpsc::UnboundedReceiver<String>) {
    let ((home, model), (port, tunnels)) = (shell_home(config).await, listener().await);
    (home.with_variable("HTTPS_PROXY", &format!("http://127.0.0.1:{port}")), model, tunnels)
}

fn connections(run: &Value) -> Vec<String> {
    let line =
        |event: &Value| format!("{}:{} {}", text(&event["host"]), event["port"], event["problem"].is_null());
    events(run, "tool.connected").into_iter().map(line).collect()
}

#[tokio::test]
async fn a_new_host_pauses_the_command_and_its_clock_until_a_person_answers() {
    let (home, _model, mut tunnels) = behind_proxy("sandbox: { timeout_seconds: 4 }").await;
    let app = home.start().await;
    let shell = Shell::new(&app, "c");
    let command = "echo once >> runs.txt; (while :; do echo . >> ticks; sleep .05; done) & curl -sS http://api.example.test/ | tee got.txt";
    assert_eq!(shell.run(command).await["status"], "waiting");
    let question = app.approval().await;
    assert_eq!(
        (&question["tool"], &question["preview"]["title"]),
        (&json!("host:api.example.test"), &json!("Let this command reach api.example.test"))
    );
    tokio::time::sleep(Duration::from_secs(2)).await;
    let ticks = || std::fs::read(home.path("workspace/ticks")).unwrap_or_default();
    let before = ticks();
    tokio::time::sleep(Duration::from_millis(2200)).await;
    assert!(ticks() == before && tunnels.is_empty());
    assert_eq!(app.get("/api/processes").await["processes"][0]["state"], "paused");

    let run = app.decide(json!({ "decision": "approve" })).await;
    assert_eq!((output_of(&run), home.read("workspace/runs.txt")), ("hello".into(), "once\n".into()));
    assert_eq!(
        (connections(&run), events(&run, "tool.called").len()),
        (vec!["api.example.test:80 true".into()], 1)
    );
    assert_eq!(tunnels.recv().await.unwrap(), "api.example.test:80");
    let undone = app.post(&format!("/api/runs/{}/undo", text(&run["id"])), json!({})).await;
    assert_mentions(&undone["lasting"][0], "A command reached api.example.test.");
    assert_eq!(home.path("workspace").read_dir().unwrap().count(), 0);

    shell.run("curl -sS http://api.example.test/").await;
    let run = app.decide(json!({ "decision": "deny" })).await;
    assert_has(&output_of(&run), "[api.example.test was not reached: the user did not allow it.]");
    assert_eq!(connections(&run), ["api.example.test:null false"]);
    assert!(tunnels.is_empty());
}

#[tokio::test]
async fn an_answer_stands_for_its_conversation_or_its_skill_and_needs_no_proxy_settings() {
    let (home, _model, _tunnels) = behind_proxy("").await;
    let app = home.start().await;
    let fetch = "node -e \"fetch('http://a.example.test').then(r => r.text()).then(console.log)\"";
    let open = "python3 -c \"from urllib.request import urlopen; print(urlopen('http://b.example.test').read().decode())\"";
    let first = Shell::new(&app, "first");
    for (command, scope) in [(fetch, "conversation"), (open, "always")] {
        first.run(command).await;
        assert_eq!(output_of(&app.decide(json!({ "decision": "approve", "scope": scope })).await), "hello");
        assert_eq!(first.output(command).await, "hello");
    }
    let second = Shell::new(&app, "second");
    assert_eq!(second.output(open).await, "hello");
    for (shell, command) in [(&second, fetch), (&Shell { skill: "other", ..second }, open)] {
        let run = shell.run(command).await;
        assert_eq!(run["status"], "waiting");
        app.act(&run, "cancel", Value::Null).await;
    }
    skillwire_testkit::eventually("the commands to end", async || {
        (app.get("/api/processes").await["processes"] == json!([])).then_some(())
    })
    .await;
}

#[tokio::test]
async fn nobody_is_asked_in_the_autonomous_tier_and_only_listed_hosts_work() {
    let (home, _model, _tunnels) =
        behind_proxy(&format!("{AUTONOMOUS}\nsandbox: {{ hosts: ['*.example.test'] }}")).await;
    let app = home.start().await;
    let shell = Shell::new(&app, "c");
    assert_eq!(shell.output("curl -sS http://a.b.example.test:8080/").await, "hello");
    assert_has(
        &shell.output("curl -sS http://example.test/").await,
        "example.test was not reached: it is not in `sandbox.hosts`",
    );

    home.write("config.yaml", "sandbox: { hosts: ['https://example.test'] }");
    assert_has(&home.cli(&["check"]).await.stdout, "is no host");
}

#[tokio::test]
async fn this_machine_is_closed_unless_it_is_listed_and_the_servers_own_port_always() {
    let ((home, model), (port, _)) = (shell_home(AUTONOMOUS).await, listener().await);
    let command = format!("curl -sS http://localhost:{port}/");
    let app = home.start().await;
    let refused = Shell::new(&app, "c").output(&command).await;
    assert_has(&refused, &format!("Nothing that this conversation started listens on port {port}"));
    assert!(!refused.contains("The sandbox refused"), "{refused}");
    app.stop().await;

    home.configure(&model.base_url(), &format!("{AUTONOMOUS}\nsandbox: {{ hosts: [localhost] }}"));
    let app = home.start().await;
    let shell = Shell::new(&app, "c");
    assert_eq!(shell.output(&command).await, "hello");
    assert_has(
        &shell.output(&format!("curl -sS {}/api/health", app.url)).await,
        "Skillwire's own port is never reachable",
    );
}

#[tokio::test]
async fn a_command_that_a_restart_ended_while_it_waited_says_so() {
    let (home, _model, _tunnels) = behind_proxy("").await;
    let app = home.start().await;
    Shell::new(&app, "c").run("curl -sS http://api.example.test/").await;
    app.kill().await;
    let run = home.start().await.decide(json!({ "decision": "approve" })).await;
    assert_has(&output_of(&run), "The command was stopped while it waited");
}
