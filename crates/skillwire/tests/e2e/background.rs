//! Processes that outlast their call, and the loopback on which a conversation's commands meet.

use serde_json::{Value, json};
use skillwire_testkit::{App, eventually};

use crate::shell::*;
use crate::support::*;

/// Serves the workspace, and gives the process.
async fn serve(shell: &Shell<'_>) -> Value {
    let command = "echo started > served.txt; exec python3 -m http.server 18765";
    assert_has(
        &output_of(&shell.call("run_command", json!({ "command": command, "background": true })).await),
        "is running.",
    );
    eventually("the server to listen", async || {
        let all = shell.app.get("/api/processes").await["processes"].take();
        let is_it = |process: &&Value| {
            process["conversation"] == shell.conversation && process["addresses"] != json!([])
        };
        all.as_array().unwrap().iter().find(is_it).cloned()
    })
    .await
}

async fn has_ended(process: &Value) {
    let address = text(&process["addresses"][0]);
    eventually("the port to close", async || tokio::net::TcpStream::connect(address).await.err()).await;
}

async fn count(app: &App) -> usize {
    app.get("/api/processes").await["processes"].as_array().unwrap().len()
}

#[tokio::test]
async fn a_server_lives_on_for_its_own_conversation() {
    let (home, model) = shell_home(AUTONOMOUS).await;
    let app = home.start().await;
    let (mine, theirs) = (Shell::new(&app, "mine"), Shell::new(&app, "theirs"));
    let process = serve(&mine).await;
    assert!(!model.requests()[0].tools().contains(&"read_process".into()));
    let get = "curl -sS http://localhost:18765/served.txt";
    assert_eq!(mine.output(get).await, "started");
    for command in [get, &format!("curl -sS http://{}/", text(&process["addresses"][0]))] {
        assert_has(&theirs.output(command).await, "Nothing that this conversation started listens");
    }
    let same_port = serve(&theirs).await;
    let id = json!({ "id": process["id"] });
    assert_has(
        &output_of(&theirs.call("stop_process", id.clone()).await),
        "No background process has that id",
    );

    assert_has(&output_of(&mine.call("read_process", id.clone()).await), "GET /served.txt");
    let stopped = output_of(&mine.call("stop_process", id).await);
    assert!(stopped.ends_with("has ended.]") && !stopped.contains("GET"), "{stopped}");
    has_ended(&process).await;
    assert_eq!(count(&app).await, 1);
    app.ok("DELETE", "/api/conversations/theirs", Value::Null).await;
    has_ended(&same_port).await;
}

#[tokio::test]
async fn a_process_ends_by_hand_when_idle_and_with_the_server() {
    let (home, model) = shell_home(AUTONOMOUS).await;
    let app = home.start().await;
    let process = serve(&Shell::new(&app, "c")).await;
    app.ok("DELETE", &format!("/api/processes/{}", text(&process["id"])), Value::Null).await;
    has_ended(&process).await;
    let process = serve(&Shell::new(&app, "c")).await;
    app.kill().await;
    has_ended(&process).await;

    home.configure(&model.base_url(), &format!("{AUTONOMOUS}\nsandbox: {{ idle_seconds: 1 }}"));
    let app = home.start().await;
    Shell::new(&app, "c").call("run_command", json!({ "command": "sleep 600", "background": true })).await;
    eventually("the idle limit", async || (count(&app).await == 0).then_some(())).await;
}

#[tokio::test]
async fn what_a_background_process_overwrites_later_can_be_undone() {
    let (home, _model) = shell_home(AUTONOMOUS).await;
    home.write("workspace/notes.txt", "mine");
    let app = home.start().await;
    let command = "until [ -e go ]; do sleep .05; done; echo theirs > notes.txt";
    let run =
        Shell::new(&app, "c").call("run_command", json!({ "command": command, "background": true })).await;
    home.write("workspace/go", "");
    let path = format!("/api/runs/{}", text(&run["id"]));
    eventually("the change", async || {
        (app.get(&format!("{path}/changes")).await["changes"][0]["path"] == "notes.txt").then_some(())
    })
    .await;
    app.post(&format!("{path}/undo"), json!({})).await;
    assert_eq!(home.read("workspace/notes.txt"), "mine");
}

#[tokio::test]
async fn a_long_commands_output_reaches_the_socket_while_it_runs() {
    let (home, _model) = shell_home(AUTONOMOUS).await;
    let app = home.start().await;
    let mut socket = app.socket().await;
    let watch = async {
        while socket.until("process.changed").await["process"]["output"] != "step one\n" {}
        home.write("workspace/go", "");
    };
    let shell = Shell::new(&app, "c");
    let (output, ()) = tokio::join!(
        shell.output("echo step one; until [ -e go ]; do sleep .05; done; echo step two"),
        watch
    );
    assert_eq!(output, "step one\nstep two");
}
