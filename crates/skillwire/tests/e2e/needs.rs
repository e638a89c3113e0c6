//! Saying what a skill needs, and setting it up.

use std::path::PathBuf;

use serde_json::{Value, json};
use skillwire_testkit::{App, Home, ScriptedModel, events};

use crate::real_programs::online;
use crate::sandbox_network::behind_proxy;
use crate::sandboxed_code::write_program;
use crate::support::*;

const TIDES: &str = "---\nname: tides\ndescription: Tells the tides\nallowed-tools: Bash(python3:*), Bash(node:*)\n\
    compatibility: Made for the coast\n\
    metadata: { openclaw: { requires: { bins: [sh, tide-gauge], env: [TIDE_KEY] } } }\n---\nLook it up.\n";

fn write_tides(home: &Home, folder: &str, requirements: &str) -> PathBuf {
    home.write(&format!("{folder}/requirements.txt"), requirements);
    home.write(&format!("{folder}/SKILL.md"), TIDES).parent().unwrap().to_owned()
}

fn missing(report: &Value) -> Vec<&str> {
    let unmet = report["needs"].as_array().unwrap().iter().filter(|need| need["met"] == false);
    unmet.map(|need| text(&need["name"])).collect()
}

async fn needs(app: &App) -> Value {
    app.get("/api/skills/tides/needs").await
}

#[tokio::test]
async fn the_preview_the_install_and_the_check_say_what_is_missing() {
    let home = home();
    let source = write_tides(&home, "../source/tides", "tide-tables>=1\n-e .\n");
    let app = home.start().await;
    let preview = app.post("/api/install/preview", json!({ "source": source })).await;
    assert_eq!(missing(&preview["skills"][0]["needs"]), ["tide-gauge", "tide-tables", "TIDE_KEY"]);

    let mut socket = app.socket().await;
    let added = home.cli(&["skills", "add", "./source/tides"]).await;
    let checked = home.cli(&["check"]).await;
    assert_eq!((added.code, checked.code), (Some(0), Some(0)), "{added:#?}{checked:#?}");
    for line in [
        "It lacks the program tide-gauge (from metadata.openclaw). Install it on this machine.",
        "It lacks the Python package tide-tables (from requirements.txt). Run `skillwire skills setup tides`.",
        "Run `skillwire skills key set tides TIDE_KEY`.",
    ] {
        assert!(added.stdout.contains(line) && checked.stdout.contains(line), "{added:#?}{checked:#?}");
    }
    assert!(added.stdout.contains("compatibility: Made for the coast") && added.stdout.contains("`-e .`"));
    assert!(checked.stdout.contains("0 errors, 0 warnings"));

    socket.until("skill.added").await;
    app.ok("PUT", "/api/skills/tides/keys/TIDE_KEY", json!({ "value": "a long enough key" })).await;
    let report = needs(&app).await;
    assert_eq!((missing(&report), &report["can_set_up"]), (vec!["tide-gauge", "tide-tables"], &json!(true)));
    assert!(!home.cli(&["check"]).await.stdout.contains("TIDE_KEY"));

    let (status, refusal) = app.send("POST", "/api/skills/planner/setup", Value::Null).await;
    assert_eq!(status, 409);
    assert_mentions(&refusal["error"], "names no package");
}

#[tokio::test]
async fn setting_up_is_a_run_with_no_model_and_no_key_that_asks_only_about_hosts() {
    let (home, model, _tunnels) = behind_proxy("sandbox: { read: [~/tools] }").await;
    // It stands for npm, and shows what that would be given.
    let npm = home.user().join("tools/bin/npm");
    write_program(&npm, r#"printf '<%s>' "$@" "key=$TIDE_KEY"; curl -sS http://packages.example.test/"#);
    let path = format!("{}:{}", npm.parent().unwrap().display(), std::env::var("PATH").unwrap());
    let home = home.with_variable("PATH", &path);
    write_tides(&home, "skills/tides", "");
    let dependencies = json!({ "moon": ">=1 <3 || 4", "--prefix=/": "1", "sun": "1; touch made" });
    home.write("skills/tides/package.json", json!({ "dependencies": dependencies }).to_string());
    let app = home.start().await;
    app.ok("PUT", "/api/skills/tides/keys/TIDE_KEY", json!({ "value": "a long enough key" })).await;

    let waiting = home.cli(&["skills", "setup", "tides"]).await;
    assert_eq!(waiting.code, Some(3), "{waiting:#?}");
    let question = app.approval().await;
    assert_eq!((text(&question["tool"]), text(&question["skill"])), ("host:packages.example.test", "tides"));
    let run = app.decide(json!({ "decision": "approve", "scope": "always" })).await;
    assert_mentions(&events(&run, "tool.finished")[0]["output"], "<--><moon@>=1 <3 || 4><key=>hello");

    let again = home.cli(&["skills", "setup", "tides"]).await;
    assert!(again.code == Some(0) && again.stdout.contains("It lacks the program tide-gauge"), "{again:#?}");
    assert!(model.requests().is_empty());
}

#[tokio::test]
#[ignore = "installs from the registries of Python and npm"]
async fn a_skill_that_was_set_up_finds_its_packages_and_no_other_skill_does() {
    let model = ScriptedModel::start(|request| {
        call_then_report(request, "run_command", json!({ "command": request.last_user() }))
    })
    .await;
    let home = online().await.0.with_model(&model, AUTONOMOUS);
    write_tides(&home, "skills/tides", "cowsay>=6,<7 ; python_version >= \"3.8\"\n");
    home.write("skills/tides/package.json", r#"{"dependencies": {"is-odd": "^3"}}"#);
    skill(&home, "other", "tools: [run_command]");
    let app = home.start().await;
    assert_eq!(missing(&needs(&app).await), ["tide-gauge", "cowsay", "is-odd", "TIDE_KEY"]);

    let mut run = app.stopped(&app.post("/api/skills/tides/setup", Value::Null).await).await;
    while run["status"] == "waiting" {
        assert_mentions(&app.approval().await["tool"], "host:");
        run = app.decide(json!({ "decision": "approve" })).await;
    }
    assert_eq!(run["status"], "done", "{run:#}");
    let report = needs(&app).await;
    assert_eq!((missing(&report), &report["can_set_up"]), (vec!["tide-gauge", "TIDE_KEY"], &json!(false)));
    let python = "python3 -c 'import cowsay; print(cowsay.__name__)'";
    assert_eq!(app.chat(&format!("/tides {python}")).await["output"], "cowsay");
    assert_eq!(app.chat("/tides node -p 'require(\"is-odd\")(3)'").await["output"], "true");
    assert_mentions(&app.chat(&format!("/other {python}")).await["output"], "ModuleNotFoundError");
}
