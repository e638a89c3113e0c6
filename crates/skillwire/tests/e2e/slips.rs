//! Slips that would change what a file means, and what is said about them.

use serde_json::{Value, json};
use skillwire_testkit::Answer;

use crate::support::*;

#[tokio::test]
async fn check_warns_of_what_has_no_effect() {
    let home = home();
    skill(&home, "careful", "tool_policy: { denied: [Delete, Write] }\ntriggers: ['command:go']");
    skill(&home, "late", "trigger: /Go");
    skill(&home, "help", "");
    for path in ["skills/a/SKILL.md.txt", "skills/b.yaml.txt", "skills/notes.txt", "commands/sub/n.md"] {
        home.write(path, "Do it.");
    }
    let printed = home.cli(&["check", "--json", "--skills-dir", "absent"]).await;
    let report = printed.json();
    let codes: Vec<&str> =
        report["diagnostics"].as_array().unwrap().iter().map(|it| text(&it["code"])).collect();
    assert_eq!(
        codes,
        ["not-loaded", "not-loaded", "not-loaded", "unknown-tool", "hidden-by-command", "tied-trigger"]
    );
    assert!(
        printed.code == Some(0) && printed.stderr.contains("absent, which does not exist"),
        "{printed:?}"
    );
    assert_eq!(
        home.cli(&["skills", "info", "late", "--json"]).await.json()["diagnostics"][0]["code"],
        "tied-trigger"
    );
    assert!(home.start().await.get("/api/skills").await["diagnostics"].to_string().contains("`Delete`"));
}

#[tokio::test]
async fn deleting_a_skill_fails_only_the_users_own_pipelines() {
    let home = home();
    home.cli(&["check"]).await;
    std::fs::remove_file(home.path("skills/planner.yaml")).unwrap();
    let printed = home.cli(&["check"]).await;
    assert!(printed.code == Some(0) && printed.stdout.contains("no skill `planner`"), "{printed:?}");
    home.write("pipelines/triage.yaml", home.read("pipelines/triage.yaml") + "# Mine now\n");
    assert_eq!(home.cli(&["check"]).await.code, Some(1));
}

#[tokio::test]
async fn a_chat_reply_that_is_not_json_gets_no_advice_about_stages() {
    let (home, model) = scripted("", wrap).await;
    skill(&home, "data", "output_format: json");
    let run = home.start().await.chat("/data x").await;
    assert_mentions(&run["error"], "not valid JSON");
    assert!(
        !text(&run["error"]).contains("stage")
            && !model.requests().last().unwrap().last_user().contains("stage")
    );
}

#[tokio::test]
async fn warnings_that_span_files_follow_every_save_on_an_open_socket() {
    let home = home();
    let app = home.start().await;
    let mut socket = app.socket().await;
    let mut shows = async |file: &str, codes: &[&str]| {
        let path = home.path(file);
        let is_it = |frame: &Value| {
            let shown = frame["diagnostics"].as_array().into_iter().flatten().map(|it| text(&it["code"]));
            frame["type"] == "diagnostics"
                && frame["path"] == path.to_str().unwrap()
                && shown.eq(codes.iter().copied())
        };
        socket.find(is_it).await;
        let listed = app.get("/api/skills").await["diagnostics"].as_array().unwrap().clone();
        assert_eq!(listed.iter().filter(|it| it["path"] == path.to_str().unwrap()).count(), codes.len());
    };
    skill(&home, "late", "trigger: /go\ntool_policy: { denied: [Delete] }");
    shows("skills/late.yaml", &["unknown-tool"]).await;
    skill(&home, "early", "trigger: /GO");
    shows("skills/late.yaml", &["unknown-tool", "tied-trigger"]).await;
    skill(&home, "late", "tools: [");
    shows("skills/late.yaml", &["yaml-syntax", "unknown-tool", "tied-trigger"]).await;
    skill(&home, "late", "trigger: /go");
    shows("skills/late.yaml", &["tied-trigger"]).await;
    app.post("/api/skills/early/disable", Value::Null).await;
    shows("skills/late.yaml", &[]).await;

    home.write("commands/memo.md", "---\nmode: memo\n---\nNote this.");
    shows("commands/memo.md", &["unknown-agent"]).await;
    skill(&home, "memo", "");
    shows("commands/memo.md", &[]).await;
    shows("skills/memo.yaml", &["hidden-by-command"]).await;
    std::fs::remove_file(home.path("commands/memo.md")).unwrap();
    shows("skills/memo.yaml", &[]).await;
    home.write("commands/skills.md", "Never reached.");
    shows("commands/skills.md", &["hidden-by-command"]).await;
    assert_eq!(text(&app.chat("/help").await["output"]).matches("`/skills`").count(), 1);
}

#[tokio::test]
async fn a_misspelt_denial_still_denies() {
    let (home, model) = scripted(AUTONOMOUS, wrap).await;
    home.write(
        "skills/careful/SKILL.md",
        "---\ndisallowed-tools: [Delete, Wirte, Edit WebFetch, jira]\n---\nGo.",
    );
    home.write("skills/free/SKILL.md", "Go.");
    let app = home.start().await;
    app.chat("/free x").await;
    app.chat("/careful x").await;
    let [free, careful] = &model.requests()[..] else { panic!("one request each") };
    let mut withheld = free.tools();
    withheld.retain(|tool| !careful.tools().contains(tool));
    withheld.sort();
    assert_eq!(withheld, ["delete_file", "edit_file", "web_fetch", "write_file"]);
}

#[tokio::test]
async fn a_commands_max_tool_rounds_lowers_the_limit() {
    let (home, model) = scripted("", |request| match request.tools().is_empty() {
        true => Answer::text("Enough."),
        false => Answer::call("file_info", json!({ "path": request.tool_results().len().to_string() })),
    })
    .await;
    skill(&home, "looker", "tools: [file_info]\nmax_tool_rounds: 5");
    home.write("commands/peek.md", "---\nagent: looker\nmax_tool_rounds: 2\n---\nLook.");
    home.start().await.chat("/peek").await;
    let offered: Vec<bool> = model.requests().iter().map(|request| !request.tools().is_empty()).collect();
    assert_eq!(offered, [true, true, false]);
}

#[tokio::test]
async fn a_merge_conflict_never_reaches_the_prompt() {
    let (home, model) = scripted("", wrap).await;
    let files = ["skills/memo/SKILL.md", "directives.md", "workspace/AGENTS.md"];
    files.iter().for_each(|file| drop(home.write(file, format!("Settled {file}."))));
    let app = home.start().await;
    let mut socket = app.socket().await;
    for file in files {
        home.write(file, "<<<<<<< HEAD\nOurs.\n=======\nTheirs.\n>>>>>>> main\n");
        socket.find(|frame| frame["diagnostics"][0]["code"] == "merge-conflict").await;
    }
    let unmerged = json!({ "content": home.read("directives.md") });
    assert_eq!(app.send("PUT", "/api/directives", unmerged).await.0, 422);
    app.chat("/memo x").await;
    let prompt = model.requests()[0].system();
    assert!(
        files.iter().all(|file| prompt.contains(&format!("Settled {file}."))) && !prompt.contains("Ours.")
    );
}
