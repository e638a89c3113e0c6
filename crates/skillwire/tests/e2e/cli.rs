//! `skillwire run`, with and without a server, and the global flags.

use serde_json::json;
use skillwire_testkit::Answer;

use crate::support::*;

#[tokio::test]
async fn run_needs_no_server_and_its_runs_are_kept() {
    let (home, _model) = scripted("", wrap).await;
    home.write(
        "pipelines/p.yaml",
        "stages: [{ id: a, skill: planner }, { id: b, skill: summarizer, after: [a] }]",
    );
    let printed = home.cli(&["run", "a shed", "--pipeline", "p"]).await;
    assert_eq!(
        (printed.code, &*printed.stdout, &*printed.stderr),
        (Some(0), "summarizer(planner(a shed))\n", "")
    );
    let run = home.cli(&["run", "a roof", "--skill", "planner", "--json"]).await.json();
    assert_eq!((text(&run["status"]), text(&run["output"])), ("done", "planner(a roof)"));
    assert_eq!(home.start().await.stopped(&run).await, run);
}

#[tokio::test]
async fn run_shows_on_a_running_servers_socket_unless_its_flags_differ() {
    let (home, model) = scripted("", wrap).await;
    let app = home.start().await;
    let mut socket = app.socket().await;
    assert_eq!(home.cli(&["--model", "test:other", "run", "/plan first"]).await.stdout, "planner(first)\n");
    assert_eq!(model.requests()[0].body["model"], "other");
    home.cli(&["run", "/plan second"]).await;
    let started = socket.until("run.started").await;
    assert_eq!((text(&started["message"]), text(&started["channel"])), ("/plan second", "cli"));
}

#[tokio::test]
async fn exit_codes_tell_a_failure_from_a_wait() {
    let (home, _model) = scripted("", |request| match &*speaker(request) {
        "coder" => call_then_report(request, "write_file", json!({ "path": "a", "content": "b" })),
        _ => Answer::status(400, "no such thing"),
    })
    .await;
    let failed = home.cli(&["run", "/plan x"]).await;
    assert!(
        failed.code == Some(1) && failed.stdout.is_empty() && failed.stderr.contains("no such thing"),
        "{failed:?}"
    );
    let unknown = home.cli(&["run", "x", "--pipeline", "nope"]).await;
    assert!(unknown.code == Some(1) && unknown.stderr.contains("no pipeline named \"nope\""), "{unknown:?}");
    assert_eq!(home.cli(&["run", "/code x"]).await.code, Some(3));
    home.start().await.decide(json!({ "decision": "approve" })).await;
    assert_eq!(home.read("workspace/a"), "b");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_terminal_is_shown_the_diff_and_asked() {
    use std::io::{Read, Write};

    use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
    let (home, _model) = scripted("", |request| {
        call_then_report(request, "write_file", json!({ "path": "a", "content": "new line\n" }))
    })
    .await;
    let terminal = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    grantpt(&terminal).and_then(|()| unlockpt(&terminal)).unwrap();
    let name = ptsname(&terminal, []).unwrap().into_string().unwrap();
    let side = || std::fs::File::options().read(true).write(true).open(&name).unwrap();
    let mut child =
        home.command(&["run", "/code x"]).stdin(side()).stdout(side()).stderr(side()).spawn().unwrap();
    let person = tokio::task::spawn_blocking(move || {
        let (mut terminal, mut screen) = (std::fs::File::from(terminal), String::new());
        while !screen.contains("Approve?") {
            let mut bytes = [0; 1024];
            let count = terminal.read(&mut bytes).unwrap();
            screen.push_str(&String::from_utf8_lossy(&bytes[..count]));
        }
        terminal.write_all(b"y\n").unwrap();
        (terminal, screen)
    });
    let (_still_open, screen) = person.await.unwrap();
    assert!(screen.contains("+new line"), "{screen}");
    assert!(child.wait().await.unwrap().success());
    assert_eq!(home.read("workspace/a"), "new line\n");
}

#[tokio::test]
async fn a_reply_cannot_control_the_terminal() {
    let (home, _model) = scripted("", |_| Answer::text("a\u{1b}[2Jb\rc")).await;
    assert_eq!(home.cli(&["run", "/plan x"]).await.stdout, "a\\u{1b}[2Jb\\rc\n");
}

#[tokio::test]
async fn global_flags_work_on_both_sides_of_the_command() {
    let (home, model) = scripted("", wrap).await;
    for (folder, name) in [("one", "same"), ("one", "first"), ("two", "same")] {
        home.write(&format!("../{folder}/{name}.yaml"), format!("name: {name}\npersonality: From {folder}."));
    }
    home.write("../project/AGENTS.md", "Project rules.");
    for name in ["/first x", "/same x"] {
        home.cli(&["--skills-dir", "one", "run", name, "--skills-dir=two", "--workspace", "project"]).await;
    }
    let systems: Vec<String> = model.requests().iter().map(|request| request.system()).collect();
    assert!(
        systems[0].contains("From one.")
            && systems[1].contains("From two.")
            && systems[1].contains("Project rules.")
    );
}

#[tokio::test]
async fn a_failure_is_json_when_json_was_asked_for() {
    let (home, _model) = scripted("", wrap).await;
    let refused = home.cli(&["run", "x", "--pipeline", "nope", "--json"]).await;
    assert_eq!((refused.code, text(&refused.json()["code"])), (Some(1), "not-found"));
    assert_mentions(&refused.json()["error"], "no pipeline named");
    assert_mentions(&home.cli(&["check", "nowhere", "--json"]).await.json()["error"], "nowhere");
    home.write("config.yaml", "permisions: autonomous");
    for command in [&["run", "x"][..], &["route", "x"], &["test"], &["skills", "list"]] {
        assert_mentions(&home.cli(&[command, &["--json"]].concat()).await.json()["error"], "permisions");
    }
}

#[tokio::test]
async fn a_piped_message_is_read_as_its_file_was_saved() {
    let (home, _model) = scripted("", wrap).await;
    let utf16: Vec<u8> = "\u{feff}/plan café".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let mut command = home.command(&["run", "-"]);
    command.stdin(std::fs::File::open(home.write("message.txt", utf16)).unwrap());
    assert_eq!(skillwire_testkit::Home::finish(command).await.stdout, "planner(café)\n");
}
