//! Slips that would change what a file means, and what is said about them.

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
