//! The wiring as a library: a message is run with no server.

use serde_json::json;
use skillwire_app::{App, Environment, Flags};
use skillwire_protocol::RunRequest;

use crate::support::*;

#[tokio::test(flavor = "multi_thread")]
async fn a_message_runs_in_process_on_a_chosen_workspace() {
    let script = |request: &_| call_then_report(request, "read_file", json!({ "path": "note" }));
    let (home, _model) = scripted("foreign_skills: false", script).await;
    skill(&home, "reader", "tools: [read_file]");
    let workspace = tempfile::tempdir().unwrap();
    std::fs::write(workspace.path().join("note"), "from the chosen folder").unwrap();

    let flags =
        Flags { home: Some(home.path("")), workspace: Some(workspace.path().into()), ..Flags::default() };
    let app = App::start(Environment::open(&flags).unwrap()).await.unwrap();
    let request = RunRequest { message: "/reader go".into(), ..RunRequest::default() };
    let run = app.engine.start(request, None).await.unwrap().stopped().await.unwrap();
    assert!(run.output.unwrap().contains("from the chosen folder"));

    app.stop(async {}).await;
    let app = std::sync::Arc::downgrade(&{ app });
    skillwire_testkit::eventually("the app to be dropped", async || app.upgrade().is_none().then_some(()))
        .await;
}
