//! Keys that a person gives to one skill.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};
use skillwire_testkit::{Answer, App, Gate, Home, Printed, Recorded, ScriptedModel};

use crate::support::*;

/// A plain word, which no rule would take for a key.
const KEY: &str = "sunflower";
const HAS_KEY: &str = "key=[redacted key].";
const HAS_NONE: &str = "key=.";

fn show_key() -> Value {
    json!({ "command": "echo key=$TIDE_KEY." })
}

fn shows_key(request: &Recorded) -> Answer {
    call_then_report(request, "run_command", show_key())
}

fn folder_skill(name: &str, more: &str) -> String {
    format!("---\nname: {name}\ndescription: Does {name} work\n{more}\n---\nWork.\n")
}

async fn with_tides(script: impl Fn(&Recorded) -> Answer + Send + Sync + 'static) -> (Home, ScriptedModel) {
    let (home, model) = scripted(&format!("{AUTONOMOUS}\nagents: {{ other: {{}} }}"), script).await;
    home.write("skills/tides/SKILL.md", folder_skill("tides", ""));
    (home, model)
}

async fn give(app: &App, skill: &str) {
    app.ok("PUT", &format!("/api/skills/{skill}/keys/TIDE_KEY"), json!({ "value": KEY })).await;
}

async fn keys(app: &App, skill: &str) -> Value {
    app.get(&format!("/api/skills/{skill}/keys")).await["keys"].take()
}

async fn set_by_cli(home: &Home, arguments: &[&str], value: &str) -> Printed {
    let mut command = home.command(&[&["skills", "key", "set"], arguments].concat());
    command.stdin(std::fs::File::open(home.write("../input", value)).unwrap());
    Home::finish(command).await
}

#[tokio::test]
async fn only_the_skills_own_commands_get_its_key() {
    let (home, model) = with_tides(|request| match (&*speaker(request), &*request.last_user()) {
        ("tides", "delegate") => {
            call_then_report(request, "delegate", json!({ "skill": "rival", "task": "x" }))
        }
        ("tides", "split") => call_then_report(request, "run_workers", json!({ "tasks": ["use rival"] })),
        _ => shows_key(request),
    })
    .await;
    home.write("skills/tides/SKILL.md", folder_skill("tides", "delegates: [rival]"));
    home.write("skills/rival/SKILL.md", folder_skill("rival", ""));
    home.write("skills/strict/SKILL.md", folder_skill("strict", "allowed-tools: Bash(echo:*)"));
    home.write("agents/other/skills/tides/SKILL.md", folder_skill("tides", ""));
    let stages = json!([{ "id": "show", "tool": "run_command", "args": show_key() }]);
    home.write("pipelines/p.yaml", json!({ "stages": stages }).to_string());
    let app = home.start().await;
    give(&app, "tides").await;
    give(&app, "strict").await;

    assert_mentions(&app.chat("/tides go").await["output"], HAS_KEY);
    assert!(model.requests()[0].body.to_string().contains("Keys are set in $TIDE_KEY."));
    assert_mentions(&app.chat("/strict go").await["output"], HAS_KEY);
    let draft = json!({ "file": "SKILL.md", "content": folder_skill("tides", "tags: [new]") });
    for request in [
        json!({ "message": "/rival go" }),
        json!({ "message": "/tides go", "agent": "other" }),
        json!({ "message": "/tides delegate" }),
        json!({ "message": "/tides split" }),
        json!({ "message": "go", "pipeline": "p" }),
        json!({ "message": "go", "skill": "tides", "draft": draft }),
    ] {
        let run = app.run(request.clone()).await;
        assert!(text(&run["output"]).contains(HAS_NONE), "{request}: {run:#}");
    }

    let mut socket = app.socket().await;
    home.write("workspace/.agents/skills/tides/SKILL.md", folder_skill("tides", ""));
    socket.until("skill.modified").await;
    assert_mentions(&app.chat("/tides go").await["output"], HAS_NONE);
    assert!(!model.requests().iter().any(|request| request.body.to_string().contains(KEY)));
}

#[tokio::test]
async fn a_key_reaches_the_next_call_of_a_run_and_leaves_when_another_skill_joins_it() {
    let gate = Gate::default();
    let held = gate.clone();
    let (home, model) = with_tides(move |request| match request.tool_results().len() {
        0 => shows_key(request).after(&held),
        1 => Answer::call("activate_skill", json!({ "name": "rival" })),
        2 => Answer::call("run_command", json!({ "command": "echo  key=$TIDE_KEY." })),
        _ => Answer::text("done"),
    })
    .await;
    home.write("skills/rival/SKILL.md", folder_skill("rival", ""));
    // The fallback is a skill that may activate another.
    skill(&home, "assistant", "trigger: '*'\ntools: [run_command]");
    let app = home.start().await;
    let run = app.post("/api/runs", json!({ "message": "go" })).await;
    skillwire_testkit::eventually("its request", async || model.requests().pop()).await;
    give(&app, "assistant").await;
    give(&app, "rival").await;
    gate.open();

    assert!(!app.stopped(&run).await.to_string().contains(KEY));
    let last = model.requests().pop().unwrap();
    let results = last.tool_results();
    assert!(results[0].contains(HAS_KEY) && results[2].contains(HAS_NONE), "{results:#?}");
    assert!(last.body.to_string().contains("rival has no keys here"));
}

#[tokio::test]
async fn the_command_line_sets_lists_and_removes_keys_and_nothing_reads_one_back() {
    let (home, _model) = with_tides(shows_key).await;
    let set = set_by_cli(&home, &["tides", "TIDE_KEY"], &format!("{KEY}\r\n")).await;
    assert_eq!((set.code, &*set.stdout), (Some(0), "Gave TIDE_KEY to tides\n"), "{set:#?}");
    assert_eq!(home.path("config.yaml").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert!(home.read("config.yaml").contains("skills/tides:"));

    let app = home.start().await;
    assert_mentions(&app.chat("/tides go").await["output"], HAS_KEY);
    assert!(set_by_cli(&home, &["tides", "PIN"], "0123").await.stderr.contains("not hidden in results"));
    assert_eq!(home.cli(&["skills", "key", "list", "tides"]).await.stdout, "PIN\nTIDE_KEY\n");
    let shown = app.get("/api/config").await;
    assert_eq!(
        shown["config"]["skill_keys"]["skills/tides"],
        json!({ "TIDE_KEY": "[hidden]", "PIN": "[hidden]" })
    );
    app.ok("PUT", "/api/config", shown).await;
    assert!(home.read("config.yaml").contains(KEY));

    for (arguments, value, cause) in [
        (&["tides", "OTHER", KEY][..], "", "never an argument"),
        (&["tides", "OTHER=sunflower"], "", "never an argument"),
        (&["tides", "OTHER"], " \n", "is empty"),
        (&["nobody", "OTHER"], KEY, "nobody"),
    ] {
        let refused = set_by_cli(&home, arguments, value).await;
        assert!(refused.code == Some(1) && refused.stderr.contains(cause), "{refused:#?}");
        assert!(!refused.stderr.contains(KEY));
    }
    for name in ["PATH", "LD_PRELOAD", "https_proxy", "NODE_OPTIONS", "1ST", "A-B"] {
        let path = format!("/api/skills/tides/keys/{name}");
        assert_eq!(app.send("PUT", &path, json!({ "value": KEY })).await.0, 422, "{name}");
    }

    for name in ["PIN", "TIDE_KEY"] {
        assert_eq!(home.cli(&["skills", "key", "remove", "tides", name]).await.code, Some(0));
    }
    assert_eq!(app.send("DELETE", "/api/skills/tides/keys/PIN", Value::Null).await.0, 404);
    assert_mentions(&app.chat("/tides go").await["output"], HAS_NONE);
    assert!(!home.read("config.yaml").contains("skill_keys"));
    app.stop().await;
    assert!(!home.read("logs/server.log").contains(KEY));

    home.write("config.yaml", format!("skill_keys:\n  skills/tides: {KEY}\n"));
    let checked = home.cli(&["check"]).await;
    assert!(checked.code == Some(1) && !format!("{checked:?}").contains(KEY), "{checked:#?}");
}

#[tokio::test]
async fn keys_follow_a_rename_and_an_update_but_never_pass_to_another_skill() {
    let (home, _model) = with_tides(shows_key).await;
    let app = home.start().await;
    give(&app, "tides").await;
    app.post("/api/skills/tides/rename", json!({ "name": "waves" })).await;
    assert_mentions(&app.chat("/waves go").await["output"], HAS_KEY);
    app.ok("PUT", "/api/skills/tides", json!({ "content": folder_skill("tides", "") })).await;
    assert_eq!(keys(&app, "tides").await, json!([]));

    app.ok("DELETE", "/api/skills/waves", Value::Null).await;
    assert!(!home.read("config.yaml").contains(KEY));
    assert_mentions(&app.get("/api/journal").await["entries"][0]["note"], "TIDE_KEY");

    let install = async |source: &str, version: &str| {
        let file = home.write(&format!("../{source}/kit/SKILL.md"), folder_skill("kit", version));
        app.post("/api/install", json!({ "source": file.parent(), "force": true })).await;
    };
    install("first", "version: a").await;
    give(&app, "kit").await;
    install("first", "version: b").await;
    assert_eq!(keys(&app, "kit").await, json!(["TIDE_KEY"]));
    install("second", "version: b").await;
    assert_mentions(&app.chat("/kit go").await["output"], HAS_NONE);

    // A skill that was deleted by hand leaves its keys behind, and the next one in its place does not get them.
    give(&app, "tides").await;
    app.stop().await;
    std::fs::remove_dir_all(home.path("skills/tides")).unwrap();
    home.write("../third/tides/SKILL.md", folder_skill("tides", ""));
    assert!(home.cli(&["skills", "add", "./third/tides"]).await.stdout.contains("keys were removed"));
    assert!(!home.read("config.yaml").contains(KEY));
}
