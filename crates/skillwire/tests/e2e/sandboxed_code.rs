//! Code that a model runs, through the real binary.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use skillwire_testkit::{App, Home, ScriptedModel, events, eventually};

use crate::support::*;

/// The model passes the JSON in the message to `run_command`, or to `execute_code` when it has `code`.
pub async fn runner(config: &str) -> (Home, ScriptedModel) {
    let (home, model) = scripted(&format!("{AUTONOMOUS}\n{config}"), |request| {
        let message = request.last_user();
        let arguments: Value = serde_json::from_str(&message[message.find('{').unwrap()..]).unwrap();
        call_then_report(
            request,
            if arguments["code"].is_null() { "run_command" } else { "execute_code" },
            arguments,
        )
    })
    .await;
    skill(&home, "runner", "tools: [code_execution]");
    (home, model)
}

pub async fn run(app: &App, arguments: Value) -> Value {
    app.chat(&format!("/runner {arguments}")).await
}

pub fn succeeded(run: &Value) -> bool {
    events(run, "tool.finished")[0]["ok"] == true
}

pub fn on_path(program: &str) -> PathBuf {
    let path = std::env::var_os("PATH").unwrap();
    std::env::split_paths(&path)
        .map(|folder| folder.join(program))
        .find(|file| file.is_file())
        .expect(program)
}

pub fn write_program(path: &Path, script: &str) {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, format!("#!/bin/sh\n{script}\n")).unwrap();
    std::fs::set_permissions(path, PermissionsExt::from_mode(0o755)).unwrap();
}

#[tokio::test]
async fn the_servers_keys_and_files_are_out_of_reach_until_a_person_approves() {
    let (home, _model) = runner("").await;
    let home = home.with_variable("UNRELATED", "classified");
    let app = home.start().await;
    assert!(!text(&run(&app, json!({ "command": "env" })).await["output"]).contains("classified"));

    let (environment, signal) =
        (format!("grep -c classified /proc/{}/environ", app.pid()), format!("kill -0 {}", app.pid()));
    for command in [environment.as_str(), &signal, "wc -c < ../token", "wc -c < ../config.yaml", "ls ../db"] {
        assert!(!succeeded(&run(&app, json!({ "command": command })).await), "{command}");
        // The tier is autonomous, and an approval of one command does not stand for the next.
        assert_eq!(
            run(&app, json!({ "command": command, "outside_sandbox": true })).await["status"],
            "waiting"
        );
        let approval = app.approval().await;
        assert_eq!((text(&approval["kind"]), text(&approval["preview"]["text"])), ("single_call", command));
        assert!(succeeded(&app.decide(json!({ "decision": "approve" })).await), "{command}");
    }
}

#[tokio::test]
async fn cancelling_a_run_or_killing_the_server_ends_the_process_tree() {
    for kill_server in [false, true] {
        let (home, _model) = runner("").await;
        let app = home.start().await;
        let command = "(setsid sh -c 'echo $$ > id.new; mv id.new id; exec sleep 300' &); sleep 300";
        let started = app
            .post("/api/runs", json!({ "message": format!("/runner {}", json!({ "command": command })) }))
            .await;
        let id =
            eventually("the process", async || std::fs::read_to_string(home.path("workspace/id")).ok()).await;
        let process = Path::new("/proc").join(id.trim());
        assert!(process.exists());
        if kill_server {
            app.kill().await;
        } else {
            assert_eq!(app.act(&started, "cancel", json!({})).await["status"], "cancelled");
        }
        eventually("the process to end", async || (!process.exists()).then_some(())).await;
    }
}

#[tokio::test]
async fn a_skill_runs_cargo_test_and_git_commit_in_a_widened_sandbox() {
    let toolchain = Path::new(env!("CARGO")).ancestors().nth(2).unwrap();
    let mut read = vec![toolchain.to_owned(), on_path("cargo").with_file_name(""), "~/.gitconfig".into()];
    read.extend(option_env!("RUSTUP_HOME").map(PathBuf::from));
    let (mut home, model) = runner("").await;
    for (name, value) in
        [("RUSTUP_HOME", option_env!("RUSTUP_HOME")), ("RUSTUP_TOOLCHAIN", option_env!("RUSTUP_TOOLCHAIN"))]
    {
        home = match value {
            Some(value) => home.with_variable(name, value),
            None => home,
        };
    }
    skill(&home, "runner", "tools: ['Bash(cargo test:*)', 'Bash(git:*)']");
    std::fs::write(home.user().join(".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n")
        .unwrap();
    home.write("workspace/Cargo.toml", "[package]\nname = \"demo\"\nedition = \"2021\"\n[workspace]\n");
    home.write("workspace/src/lib.rs", "#[test]\nfn adds() { assert_eq!(1 + 1, 2) }\n");
    let git = |arguments: &[&str]| {
        let output = Command::new(on_path("git"))
            .env_clear()
            .args(arguments)
            .current_dir(home.path("workspace"))
            .output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    };
    git(&["init"]);

    let app = home.start().await;
    assert_eq!(run(&app, json!({ "command": "git add src" })).await["status"], "waiting");
    app.stop().await;

    home.configure(
        &model.base_url(),
        &format!("{AUTONOMOUS}\nsandbox: {}", json!({ "read": read, "write": [".git"] })),
    );
    let app = home.start().await;
    assert_mentions(&run(&app, json!({ "command": "cargo test --offline" })).await["output"], "1 passed");
    for command in ["git add src Cargo.toml", "git commit -m 'Add a test'"] {
        let run = run(&app, json!({ "command": command })).await;
        assert!(succeeded(&run), "{}", run["output"]);
    }
    assert_eq!(git(&["log", "--format=%an: %s"]), "Test: Add a test\n");
}

#[tokio::test]
async fn interpreters_are_found_and_readable_in_version_managers() {
    let (home, _model) = runner("").await;
    let user = home.user().to_owned();
    // A shim on the PATH that starts an installation beside it, as pyenv's do.
    write_program(
        &user.join(".pyenv/shims/python3"),
        &format!("exec {}/.pyenv/versions/3.12.1/bin/python3", user.display()),
    );
    write_program(
        &user.join(".pyenv/versions/3.12.1/bin/python3"),
        "read -r code; echo \"3.12.1 got $code\"",
    );
    // nvm is not on the PATH, and its newest version is the one to use.
    write_program(&user.join(".nvm/versions/node/v9.0.0/bin/node"), "echo old");
    std::fs::create_dir_all(user.join(".nvm/versions/node/v20.1.0/bin")).unwrap();
    symlink(on_path("node"), user.join(".nvm/versions/node/v20.1.0/bin/node")).unwrap();
    let home = home.with_variable("PATH", &format!("{}/.pyenv/shims", user.display()));

    let app = home.start().await;
    assert_eq!(run(&app, json!({ "language": "python", "code": "pass" })).await["output"], "3.12.1 got pass");
    assert_eq!(
        run(&app, json!({ "language": "javascript", "code": "console.log(6 * 7)" })).await["output"],
        "42"
    );
    assert_mentions(
        &run(&app, json!({ "language": "bash", "code": "true" })).await["output"],
        "installed: python, javascript",
    );
}

#[tokio::test]
async fn what_the_users_own_settings_lead_to_is_closed_to_code() {
    let (home, _model) = runner("").await;
    let settings =
        home.write("workspace/dotfiles/git", "[core]\r\n\thooksPath = checks ; for every project\r\n");
    symlink(settings, home.user().join(".gitconfig")).unwrap();
    symlink(home.write("workspace/dotfiles/shell", ""), home.user().join(".bashrc")).unwrap();
    home.write("workspace/checks/pre-commit", "");
    let app = home.start().await;
    for path in ["checks/pre-commit", "dotfiles/git", "dotfiles/shell"] {
        let refused = run(&app, json!({ "command": format!("echo planted >> {path}") })).await;
        assert_mentions(&refused["output"], "Other programs run or obey such a file");
        assert!(!home.read(&format!("workspace/{path}")).contains("planted"));
    }
    assert!(succeeded(&run(&app, json!({ "command": "touch dotfiles/other" })).await));
}
