//! Saved files reach the socket, the API and the log.

use std::fs;

use serde_json::Value;
use skillwire_testkit::{App, Home, Socket, eventually};

use crate::support::{home, skill};

async fn event(socket: &mut Socket, kind: &str, id: &str) -> Value {
    socket.find(|frame| frame["type"] == kind && frame["id"] == id).await
}

async fn logged(home: &Home, line: &str) {
    eventually(line, async || home.read("logs/server.log").contains(line).then_some(())).await;
}

#[tokio::test]
async fn a_skill_is_added_modified_broken_and_removed() {
    let home = home();
    let app = home.start().await;
    let mut socket = app.socket().await;

    skill(&home, "digest", "");
    event(&mut socket, "skill.added", "digest").await;
    skill(&home, "digest", "version: 2");
    assert_eq!(event(&mut socket, "skill.modified", "digest").await["skill"]["version"], "2");

    skill(&home, "digest", "version: 3\ntools: [read_file");
    let error = event(&mut socket, "skill.error", "digest").await;
    assert_eq!(error["path"], home.path("skills/digest.yaml").to_str().unwrap());
    assert!(error["line"].as_u64().unwrap() >= 5);
    let kept = app.get("/api/skills/digest").await;
    assert_eq!([&kept["status"], &kept["version"]], ["stale", "2"]);

    fs::remove_file(home.path("skills/digest.yaml")).unwrap();
    event(&mut socket, "skill.removed", "digest").await;
    assert!(socket.seen.iter().all(|frame| frame["id"].is_null() || frame["id"] == "digest"));
    for line in [
        "Loaded: digest (added)",
        "Reloaded: digest (modified)",
        "Removed: digest (deleted)",
        "Error in digest.yaml: ",
    ] {
        logged(&home, &format!("[skills] {line}")).await;
    }
    logged(&home, "(keeping previous version)").await;
}

#[tokio::test]
async fn a_files_name_cannot_forge_a_log_line() {
    let home = home();
    home.write("skills/a\nforged\u{1b}[2J.yaml", "tools: [");
    let _app = home.start().await;
    logged(&home, "Error in a\\nforged\\u{1b}[2J.yaml").await;
    assert!(!home.read("logs/server.log").contains(['\u{1b}']));
}

#[tokio::test]
async fn a_root_that_the_configuration_gains_is_loaded_and_watched() {
    let home = home();
    let app = home.start().await;
    let mut socket = app.socket().await;
    home.write("../mine/a/SKILL.md", "Do a.");
    home.write("config.yaml", "offline: true\nskills_dir: ~/mine\n");
    event(&mut socket, "skill.added", "a").await;
    home.write("../mine/b/SKILL.md", "Do b.");
    event(&mut socket, "skill.added", "b").await;
    home.write("../.claude/skills/c/SKILL.md", "Do c.");
    event(&mut socket, "skill.added", "c").await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn no_change_is_lost_when_the_kernels_queue_overflows() {
    use rustix::process::Signal;

    let home = home();
    skill(&home, "old", "");
    let app = home.start().await;
    let mut socket = app.socket().await;
    let capacity: usize =
        fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").unwrap().trim().parse().unwrap();

    app.signal(Signal::STOP);
    let [here, there] = [home.write("skills/noise.txt", ""), home.path("skills/noise.log")];
    // Each rename is two events.
    for _ in 0..capacity / 2 {
        fs::rename(&here, &there).and_then(|()| fs::rename(&there, &here)).unwrap();
    }
    home.write("skills/new/SKILL.md", "Its events are dropped.");
    fs::remove_file(home.path("skills/old.yaml")).unwrap();
    app.signal(Signal::CONT);

    let found = async {
        event(&mut socket, "skill.added", "new").await;
        event(&mut socket, "skill.removed", "old").await;
        home.write("skills/new/SKILL.md", "Its folder is watched now.");
        event(&mut socket, "skill.modified", "new").await;
    };
    // The periodic full scan would find them too, but later than this.
    tokio::time::timeout(std::time::Duration::from_secs(25), found).await.unwrap();
}

#[cfg(target_os = "linux")]
#[tokio::test]
#[ignore = "needs user namespaces, to lower the limit on watches for one process"]
async fn it_polls_and_says_so_once_when_the_watches_run_out() {
    let home = home();
    for number in 0..40 {
        home.write(&format!("skills/s{number}/SKILL.md"), "Do it.");
    }
    let mut command = tokio::process::Command::new("unshare");
    command.args(["--user", "--map-root-user", "sh", "-c"]);
    command.arg("echo 20 > /proc/sys/user/max_inotify_watches && exec \"$0\" serve --no-open --port 0");
    command.arg(env!("CARGO_BIN_EXE_skillwire")).current_dir(home.user()).kill_on_drop(true);
    command.env_clear().env("HOME", home.user()).env("PATH", std::env::var_os("PATH").unwrap());
    let app = App::launch(command, || home.read("token")).await;
    let mut socket = app.socket().await;
    for id in ["s0", "s39", "new"] {
        home.write(&format!("skills/{id}/SKILL.md"), "Do it differently.");
        event(&mut socket, if id == "new" { "skill.added" } else { "skill.modified" }, id).await;
    }
    assert_eq!(home.read("logs/server.log").matches("Polling instead").count(), 1);
}
