//! What would fire, and why a run went as it did.

use serde_json::json;
use skillwire_testkit::Answer;

use crate::support::*;

#[tokio::test]
async fn route_shows_the_exact_prompt_and_grant_with_no_model_call() {
    let (home, model) = scripted("", wrap).await;
    let answer = home.cli(&["route", "/research tides", "--prompt", "--json"]).await.json();
    assert_eq!(
        (text(&answer["candidates"][0]["id"]), text(&answer["routing"]["by"])),
        ("researcher", "trigger")
    );
    assert!(home.cli(&["route", "summarize this long report"]).await.stdout.contains("1. summarizer"));
    assert_eq!(model.count(), 0);

    home.cli(&["run", "/research tides"]).await;
    let (request, prompt) = (&model.requests()[0], &answer["prompt"]);
    assert_eq!(
        (&*request.system(), &*request.last_user()),
        (text(&prompt["system"]), text(&prompt["message"]))
    );
    assert_eq!(request.tools(), [text(&prompt["tools"][0]["name"])]);
}

#[tokio::test]
async fn every_skill_has_a_reason_for_winning_or_losing() {
    let (home, _model) = scripted("", |request| match &*speaker(request) {
        "assistant" => Answer::call("activate_skill", json!({ "name": "planner" })),
        _ => wrap(request),
    })
    .await;
    skill(&home, "off", "");
    skill(&home, "manual", "trigger: { pattern: /manual, auto: false }");
    home.write("skills/needy.md", "---\nrequires: { tools: [calendar] }\n---\nx");
    home.write("skills/broken/SKILL.md", "---\nname: broken\n");
    home.write("../.agents/skills/elsewhere/SKILL.md", "---\nname: manual\n---\nx");
    let app = home.start().await;
    app.post("/api/skills/off/disable", json!({})).await;
    let run = app.chat("a shed, please").await;
    for (id, reason) in [
        ("planner", "the model chose planner"),
        ("coder", "offered"),
        ("off", "disabled"),
        ("manual", "off the shortlist"),
        ("manual", "elsewhere/SKILL.md is shadowed"),
        ("needy", "calendar"),
        ("broken", "is broken"),
    ] {
        let why = app.get(&format!("/api/runs/{}/why/{id}", text(&run["id"]))).await;
        assert_eq!(why["chosen"], id == "planner");
        assert_mentions(&why["reason"], reason);
    }
}

#[tokio::test]
async fn a_model_without_tools_gets_the_rankers_confident_choice() {
    let (home, model) = scripted("", wrap).await;
    home.configure(
        &model.base_url(),
        &format!("  plain: {{ base_url: \"{}\", tools: false }}", model.base_url()),
    );
    skill(&home, "tides", "tools: [read_file]\nexamples: [When is high tide in the harbour]");
    let app = home.start_with(&["--model", "plain:m"]).await;
    assert_mentions(&app.chat("when is high tide in the harbour").await["output"], "tides(");
    assert_eq!(app.chat("zzz").await["output"], "assistant(zzz)");
    assert!(model.count() == 2 && model.requests().iter().all(|request| request.tools().is_empty()));
}

#[tokio::test]
async fn a_correction_becomes_an_example_in_the_skills_file() {
    let home = home();
    skill(&home, "tides", "# A comment");
    let app = home.start().await;
    app.post("/api/skills/tides/examples", json!({ "message": "Can we wade: to the island?" })).await;
    assert!(home.read("skills/tides.yaml").contains("# A comment"));
    let answer = app.post("/api/route", json!({ "message": "wade to the island" })).await;
    assert_eq!(answer["candidates"][0]["id"], "tides");
}
