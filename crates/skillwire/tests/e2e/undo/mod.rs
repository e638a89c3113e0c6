//! What a run does to files is listed, and can be taken back.

mod any_sequence;
mod cut_off;
mod listing;
mod restoring;

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use skillwire_testkit::{Answer, App, Home, ScriptedModel};

use crate::support::*;

/// The model makes the calls that the message lists, one after the other, and answers with the last result.
async fn worker(config: &str) -> (Home, ScriptedModel) {
    let (home, model) = scripted(&format!("{AUTONOMOUS}\n{config}"), |request| {
        let message = request.last_user();
        let calls: Vec<(String, Value)> =
            serde_json::from_str(&message[message.find("[[").unwrap()..]).unwrap();
        let mut results = request.new_results();
        match calls.get(results.len()) {
            Some((tool, arguments)) => Answer::call(tool, arguments.clone()),
            None => Answer::text(results.pop().unwrap()),
        }
    })
    .await;
    home.write("skills/worker/SKILL.md", "---\ndescription: Works\n---\nWork.");
    std::fs::create_dir_all(home.path("workspace")).unwrap();
    (home, model)
}

fn shell(command: &str) -> Value {
    json!(["run_command", { "command": command }])
}

fn outside(command: &str) -> Value {
    json!(["run_command", { "command": command, "outside_sandbox": true }])
}

fn write(path: &str, content: &str) -> Value {
    json!(["write_file", { "path": path, "content": content }])
}

fn request(calls: &[Value]) -> Value {
    json!({ "message": format!("/worker {}", json!(calls)) })
}

/// A run in which every call has succeeded.
async fn work(app: &App, calls: &[Value]) -> Value {
    let run = app.run(request(calls)).await;
    let results = skillwire_testkit::events(&run, "tool.finished");
    assert!(results.len() == calls.len() && results.iter().all(|result| result["ok"] == true), "{run:#}");
    run
}

/// What the user does in the workspace.
fn by_hand(home: &Home, command: &str) {
    let mut bash = std::process::Command::new("bash");
    assert!(
        bash.args(["-ec", command]).current_dir(home.path("workspace")).output().unwrap().status.success(),
        "{command}"
    );
}

fn address(run: &Value, rest: &str) -> String {
    format!("/api/runs/{}/{rest}", text(&run["id"]))
}

async fn changes(app: &App, run: &Value) -> Value {
    app.get(&address(run, "changes")).await
}

/// Each change as `KIND PATH`, with `!` after one that has an obstacle and `undone` after one that is.
fn summary(changes: &Value) -> Vec<String> {
    let line = |change: &Value| {
        let obstacle = if change["obstacle"].is_string() { " !" } else { "" };
        let undone = if change["undone"] == true { " undone" } else { "" };
        format!("{} {}{obstacle}{undone}", text(&change["kind"]), text(&change["path"]))
    };
    changes["changes"].as_array().unwrap().iter().map(line).collect()
}

async fn undo(app: &App, run: &Value) -> Value {
    app.post(&address(run, "undo"), json!({})).await
}

async fn download(app: &App, file: &Value) -> String {
    let request = app.request(reqwest::Method::GET, &format!("/api/files/{}", text(&file["id"])));
    request.send().await.unwrap().error_for_status().unwrap().text().await.unwrap()
}

/// All that is in a folder, with modes, contents and the targets of links.
fn tree(top: &Path) -> BTreeMap<PathBuf, String> {
    let mut all = BTreeMap::new();
    let mut folders = vec![top.to_owned()];
    while let Some(folder) = folders.pop() {
        for entry in folder.read_dir().unwrap().map(Result::unwrap) {
            let (path, metadata) = (entry.path(), entry.metadata().unwrap());
            let content = match metadata.file_type() {
                kind if kind.is_dir() => "folder".into(),
                kind if kind.is_symlink() => format!("link {:?}", path.read_link().unwrap()),
                _ => format!("file {}", std::fs::read(&path).unwrap().escape_ascii()),
            };
            let name = path.strip_prefix(top).unwrap().to_owned();
            all.insert(name, format!("{:o} {content}", metadata.permissions().mode() & 0o7777));
            folders.extend(metadata.is_dir().then_some(path));
        }
    }
    all
}

fn workspace(home: &Home) -> BTreeMap<PathBuf, String> {
    tree(&home.path("workspace"))
}
