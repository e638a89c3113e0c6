//! Each skill's lasting environment, and what code gets of the machine. No test here needs a registry.

use std::os::unix::fs::symlink;
use std::path::Path;

use serde_json::{Value, json};
use skillwire_testkit::{App, Home, eventually};

use crate::sandboxed_code::{run, runner, succeeded, write_program};
use crate::support::*;

const INSTALL: &str =
    "cd $SKILLWIRE_ENVIRONMENT && printf '#!/bin/sh\\necho installed' > bin/tool && chmod +x bin/tool";

/// What the command printed. It must succeed.
pub async fn printed(app: &App, skill: &str, command: &str) -> String {
    let run = app.chat(&format!("/{skill} {}", json!({ "command": command }))).await;
    assert!(succeeded(&run), "{command}: {}", run["output"]);
    text(&run["output"]).to_owned()
}

pub fn write_for_user(home: &Home, path: &str, content: &str) {
    let path = home.user().join(path);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, content).unwrap();
}

async fn listed(app: &App) -> Vec<Value> {
    app.get("/api/environments").await["environments"].as_array().unwrap().clone()
}

#[tokio::test]
async fn what_a_skill_installs_lasts_and_is_its_alone() {
    let (home, _model) = runner("sandbox: { read: [~/.skillwire/environments] }\nagents: { work: {} }").await;
    skill(&home, "other", "tools: [code_execution]");
    home.write("agents/work/skills/runner.yaml", home.read("skills/runner.yaml"));
    let app = home.start().await;
    printed(
        &app,
        "runner",
        &format!("{INSTALL} && mkdir -p x/.git && touch x/.git/config x/AGENTS.md x/.env"),
    )
    .await;
    let installing = &app.get("/api/runs").await["runs"][0];
    let changes = app.get(&format!("/api/runs/{}/changes", text(&installing["id"]))).await;
    assert_eq!(changes["changes"], json!([]));
    app.stop().await;

    let app = home.start().await;
    assert_eq!(printed(&app, "runner", "tool").await, "installed");
    let planted = printed(&app, "runner", "cp $SKILLWIRE_ENVIRONMENT/bin/{tool,git}; git --version").await;
    assert!(planted.starts_with("git version"), "{planted}");
    let folder = text(&listed(&app).await[0]["path"]).to_owned();
    assert_eq!(
        printed(&app, "other", &format!("tool; cat {folder}/bin/tool; touch {folder}/y; true"))
            .await
            .matches("denied")
            .count(),
        2
    );
    let namesake = app.run(json!({ "agent": "work", "message": r#"/runner {"command": "tool"}"# })).await;
    assert_mentions(&namesake["output"], "not found");
    assert_eq!(listed(&app).await.len(), 3);

    for command in
        ["touch $SKILLWIRE_ENVIRONMENT/../support/bin/git", "touch a && ln a $SKILLWIRE_ENVIRONMENT/a"]
    {
        assert!(!succeeded(&run(&app, json!({ "command": command })).await), "{command}");
    }
    assert_eq!(printed(&app, "runner", "mv a $SKILLWIRE_ENVIRONMENT/ && ls").await, "[No output]");
    run(&app, json!({ "command": "env", "outside_sandbox": true })).await;
    let outside = app.decide(json!({ "decision": "approve" })).await;
    assert!(text(&outside["output"]).contains("PATH=") && !text(&outside["output"]).contains("environments"));
}

#[tokio::test]
async fn environments_are_listed_and_deleted_without_following_links() {
    let (home, _model) = runner("").await;
    home.write("workspace/kept/lib/python3/site-packages/decoy-1.dist-info/big", vec![0; 1 << 20]);
    let app = home.start().await;
    let python = "import os, site; os.mkdir(site.getsitepackages()[0] + '/Tide_Tables-1.0.dist-info')";
    assert!(succeeded(&run(&app, json!({ "language": "python", "code": python })).await));
    printed(&app, "runner", &format!("ln -s $PWD/kept $SKILLWIRE_ENVIRONMENT/python/linked; {INSTALL}"))
        .await;

    let [info] = &listed(&app).await[..] else { panic!() };
    assert_eq!((&info["skill"], &info["packages"]), (&json!("runner"), &json!(["tide-tables"])));
    assert!((1..1 << 20).contains(&info["bytes"].as_u64().unwrap()) && info["used_at"].as_u64() > Some(0));
    assert!(home.cli(&["environments"]).await.stdout.contains("tide-tables"));
    let backup = home.user().join("backup.tar.gz");
    assert_eq!(home.cli(&["backup", backup.to_str().unwrap()]).await.code, Some(0));
    let names = std::process::Command::new("tar").arg("tf").arg(backup).output().unwrap().stdout;
    let names = String::from_utf8(names).unwrap();
    assert!(names.contains("runner.yaml") && !names.contains("environments"));

    for wrong in ["nothing", "..%2Fskills"] {
        assert_eq!(app.send("DELETE", &format!("/api/environments/{wrong}"), Value::Null).await.0, 404);
    }
    assert_eq!(
        app.send("DELETE", &format!("/api/environments/{}", text(&info["id"])), Value::Null).await.0,
        204
    );
    assert!(!Path::new(text(&info["path"])).exists() && home.path("workspace/kept/lib").exists());
    assert!(!succeeded(&run(&app, json!({ "command": "tool" })).await));
    assert_eq!(home.cli(&["environments", "delete", "runner"]).await.code, Some(0));
    assert_eq!(home.cli(&["environments", "delete", "runner"]).await.code, Some(1));
}

#[tokio::test]
async fn an_environment_survives_an_edit_and_goes_with_its_skill() {
    let (home, _model) = runner("").await;
    skill(&home, "other", "tools: [code_execution]");
    skill(&home, "third", "tools: [code_execution]");
    let app = home.start().await;
    for name in ["runner", "other", "third"] {
        printed(&app, name, INSTALL).await;
    }
    skill(&home, "runner", "tools: [run_command]");
    std::fs::remove_file(home.path("skills/other.yaml")).unwrap();
    eventually("the environment to go", async || (listed(&app).await.len() == 2).then_some(())).await;
    assert_eq!(printed(&app, "runner", "tool").await, "installed");
    app.stop().await;

    assert_eq!(home.cli(&["skills", "remove", "third"]).await.code, Some(0));
    assert_eq!(
        home.cli(&["environments", "--json"]).await.json()["environments"].as_array().unwrap().len(),
        1
    );
}

#[tokio::test]
async fn an_update_keeps_the_environment_and_a_namesake_from_another_source_does_not_get_it() {
    let (home, _model) = runner("").await;
    let publish = |source: &str, text: &str| {
        write_for_user(
            &home,
            &format!("{source}/kit/SKILL.md"),
            &format!("---\nname: kit\ndescription: A kit\n---\n{text}"),
        );
    };
    publish("first", "One.");
    publish("second", "Another.");
    assert_eq!(home.cli(&["skills", "add", "./first/kit", "--yes"]).await.code, Some(0));
    let app = home.start().await;
    printed(&app, "kit", INSTALL).await;

    publish("first", "Two.");
    assert_eq!(home.cli(&["skills", "update", "kit", "--yes"]).await.code, Some(0));
    assert!(home.read("skills/kit/SKILL.md").ends_with("Two."));
    assert_eq!(listed(&app).await.len(), 1);
    assert_eq!(home.cli(&["skills", "add", "./second/kit", "--yes", "--force"]).await.code, Some(0));
    assert_eq!(listed(&app).await.len(), 0);
}

#[tokio::test]
async fn mirrors_and_certificates_pass_in_and_credentials_do_not() {
    let (home, _model) = runner("sandbox: { network: true }").await;
    let certificate = "-----BEGIN CERTIFICATE-----\npublic\n-----END CERTIFICATE-----\n";
    for (path, content) in [
        ("ca/root.pem", certificate),
        ("ca/client.pem", &format!("{certificate}-----BEGIN PRIVATE KEY-----\nclassified\n")),
        ("npm-ca.pem", certificate),
        (
            ".config/pip/pip.conf",
            "[global]\nindex-url = https://me:classified@pip.example/simple\nextra-index-url =\n  https://classified@more.example/simple\nclient-cert = classified\n",
        ),
        (
            ".npmrc",
            "registry=https://npm.example/\n//npm.example/:_authToken=classified\ncafile=~/npm-ca.pem\n",
        ),
        (
            ".config/uv/uv.toml",
            "[[index]]\nurl = 'https://me:classified@uv.example/simple?key=classified' # classified\n",
        ),
        (
            ".cargo/config.toml",
            "[source.crates-io]\nreplace-with = 'own'\n[registries.own]\nindex = 'sparse+https://cargo.example/'\ntoken = 'classified'\n[env]\nKEY = 'classified'\n",
        ),
        (".cargo/credentials.toml", "token = 'classified'"),
    ] {
        write_for_user(&home, path, content);
    }
    let user = home.user().display().to_string();
    let home = home
        .with_variable("SSL_CERT_DIR", &format!("{user}/ca"))
        .with_variable("UV_INDEX", "own=https://me:classified@variable.example/simple")
        .with_variable("NPM_CONFIG__AUTH", "classified")
        .with_variable("HTTPS_PROXY", "http://me:classified@proxy.example:3128");
    let app = home.start().await;
    let command = format!(
        "env; grep -r '' $SKILLWIRE_ENVIRONMENT/../support -h; cat $CARGO_HOME/config.toml; cd {user}; \
         grep -H '' ca/root.pem ca/client.pem npm-ca.pem .npmrc .cargo/config.toml .cargo/credentials.toml; true"
    );
    let seen = printed(&app, "runner", &command).await;
    assert!(!seen.contains("classified") && !seen.contains("[hidden"), "{seen}");
    for part in [
        "index-url = https://pip.example/simple",
        "extra-index-url = https://more.example/simple",
        "registry = https://npm.example/",
        "url = \"https://uv.example/simple\"",
        ".cargo/config.toml:index = \"sparse+https://cargo.example/\"",
        "UV_INDEX=own=https://variable.example/simple",
        "HTTPS_PROXY=http://proxy.example:3128",
        "ca/root.pem:public",
        "npm-ca.pem:public",
    ] {
        assert!(seen.contains(part), "{part} is not in {seen}");
    }
}

#[tokio::test]
async fn the_users_packages_and_toolchains_can_be_used_and_not_changed() {
    let (home, _model) = runner("").await;
    let outer = home.user().join("venv");
    let outside = |program: &Path, arguments: &[&str]| {
        let mut command = std::process::Command::new(program);
        let output =
            command.args(arguments).env("PYTHONUSERBASE", home.user().join(".local")).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    };
    outside(Path::new("python3"), &["-m", "venv", "--without-pip", outer.to_str().unwrap()]);
    let folders = "import site; print(site.getsitepackages()[0]); print(site.getusersitepackages())";
    for (folder, name) in
        outside(&outer.join("bin/python3"), &["-c", folders]).lines().zip(["in_venv", "of_user"])
    {
        write_for_user(&home, &format!("{folder}/{name}.py"), &format!("print('{name}')"));
    }
    write_program(&home.user().join(".local/bin/uv"), "echo uv");
    write_program(&home.user().join(".local/bin/deploy"), "echo classified");
    write_program(&home.user().join(".cache/ms-playwright/chromium-1/chrome"), "echo browser");
    write_program(&home.user().join(".local/share/uv/python/cpython-3.99/bin/python3.99"), "echo managed");
    std::fs::create_dir_all(home.path("workspace/.venv/bin")).unwrap();
    symlink(
        home.user().join(".local/share/uv/python/cpython-3.99/bin/python3.99"),
        home.path("workspace/.venv/bin/python"),
    )
    .unwrap();
    let home = home.with_variable("PATH", &format!("{}/bin:/usr/bin:/bin", outer.display()));
    let app = home.start().await;

    let command = "$PLAYWRIGHT_BROWSERS_PATH/chromium-1/chrome; uv; .venv/bin/python; python -c 'import in_venv, of_user'";
    assert_eq!(printed(&app, "runner", command).await, "browser\nuv\nmanaged\nin_venv\nof_user");
    for command in ["deploy", "touch $PLAYWRIGHT_BROWSERS_PATH/chromium-1/chrome"] {
        assert!(!succeeded(&run(&app, json!({ "command": command })).await), "{command}");
    }
}

#[tokio::test]
async fn first_commands_that_run_at_once_share_one_venv() {
    let (home, _model) = runner("").await;
    let app = home.start().await;
    assert_eq!(printed(&app, "runner", "ls $SKILLWIRE_ENVIRONMENT | grep -c python; true").await, "0");
    let command =
        "for n in 1 2 3; do python3 -c 'import sys; sys.stdout.write(sys.prefix + chr(10))' & done; wait";
    let prefixes = printed(&app, "runner", command).await;
    let first = prefixes.lines().next().unwrap();
    assert!(first.contains("/environments/runner-"), "{prefixes}");
    assert_eq!(prefixes, [first; 3].join("\n"));
}
