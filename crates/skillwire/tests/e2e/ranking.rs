//! Ranking by meaning: a scripted embeddings endpoint, and the real encoder on request.

use serde_json::{Value, json};
use skillwire_testkit::{Answer, App, Gate, Home, Recorded, ScriptedModel, eventually};

use crate::support::*;

pub const ENDPOINT: &str = "routing: { encoder: \"test:embedder\" }";

pub fn describe(home: &Home, name: &str, description: &str, more: &str) {
    home.write(
        &format!("skills/{name}/SKILL.md"),
        format!("---\ndescription: {description}\n{more}\n---\nSECRET BODY of {name}\n"),
    );
}

pub fn embed_or_chat(request: &Recorded) -> Answer {
    if request.path.ends_with("/embeddings") { Answer::embeddings(request) } else { wrap(request) }
}

/// Too many for the prompt.
fn many_skills(home: &Home) {
    describe(home, "sky", "Gives the weather forecast", "");
    describe(home, "ledger", "Chases unpaid invoices", "");
    (0..30)
        .for_each(|number| describe(home, &format!("filler-{number}"), &format!("Handles item{number}"), ""));
}

async fn index_becomes(app: &App, state: &str) {
    eventually(state, async || (app.get("/api/status").await["index"] == state).then_some(())).await;
}

async fn first(app: &App, message: &str) -> Value {
    app.post("/api/route", json!({ "message": message })).await["candidates"][0]["id"].clone()
}

fn embedded(model: &ScriptedModel, from: usize) -> Vec<String> {
    model.requests()[from..].iter().flat_map(|request| request.inputs()).map(str::to_owned).collect()
}

#[tokio::test]
async fn words_serve_while_the_index_builds_and_a_restart_embeds_nothing() {
    let gate = Gate::default();
    let held = gate.clone();
    let (home, model) = scripted(ENDPOINT, move |request| embed_or_chat(request).after(&held)).await;
    many_skills(&home);
    let app = home.start().await;
    assert_eq!(app.get("/api/status").await["index"], "building");
    assert_eq!([first(&app, "weather").await, first(&app, "umbrella").await], [json!("sky"), Value::Null]);

    let mut socket = app.socket().await;
    gate.open();
    socket.find(|frame| frame["progress"]["label"] == "Indexing skills").await;
    socket.find(|frame| frame["status"]["index"] == "ready").await;
    assert_eq!(first(&app, "umbrella").await, "sky");
    assert_eq!(model.requests()[0].body["model"], "embedder");
    app.kill().await;

    let before = model.count();
    let app = home.start().await;
    index_becomes(&app, "ready").await;
    assert_eq!(embedded(&model, before), [""; 0]);

    let mut socket = app.socket().await;
    describe(&home, "sky", "Suggests recipes", "");
    socket.until("skill.modified").await;
    index_becomes(&app, "ready").await;
    let texts = embedded(&model, before);
    let is_new = |text: &String| text.to_lowercase().contains("suggests recipes");
    // A save also tests its old and new neighbours again, which sends their examples as messages.
    let mut messages = vec!["sky: Gives the weather forecast".to_owned()];
    for skill in app.get("/api/skills").await["skills"].as_array().unwrap() {
        let skill = app.get(&format!("/api/skills/{}", text(&skill["id"]))).await;
        let examples = ["examples", "counter_examples"].iter().flat_map(|key| skill[key].as_array().unwrap());
        messages.extend(examples.map(|example| text(example).to_owned()));
    }
    let is_message = |text: &String| messages.iter().any(|message| message.contains(text));
    assert!(
        texts.iter().any(is_new) && texts.iter().all(|text| is_new(text) || is_message(text)),
        "{texts:?}"
    );
    assert_eq!(first(&app, "so hungry").await, "sky");
}

#[tokio::test]
async fn a_small_catalogue_needs_no_encoder_until_someone_asks_for_a_ranking() {
    let (home, model) = scripted(ENDPOINT, embed_or_chat).await;
    let app = home.start().await;
    assert_eq!(app.chat("hello").await["status"], "done");
    assert_eq!((model.count(), app.get("/api/status").await["index"].take()), (1, json!("lexical")));
    first(&app, "hello").await;
    assert_ne!(app.get("/api/status").await["index"], "lexical");
    index_becomes(&app, "ready").await;
}

#[tokio::test]
async fn the_model_sees_a_shortlist_that_follows_the_conversation() {
    let config = "routing: { encoder: \"test:embedder\", shortlist_count: 3 }";
    let (home, model) = scripted(config, embed_or_chat).await;
    many_skills(&home);
    let app = home.start().await;
    index_becomes(&app, "ready").await;
    for (message, best) in
        [("umbrella?", "- sky: "), ("/ledger February", ""), ("now do the same for March", "- ledger: ")]
    {
        app.run(json!({ "message": message, "conversation": "c", "leave_skill": true })).await;
        let preface = model.requests().pop().unwrap().preface();
        let lines: Vec<_> = preface
            .lines()
            .filter(|line| ["- sky", "- ledger", "- filler"].iter().any(|id| line.starts_with(id)))
            .collect();
        assert!(
            best.is_empty()
                || (lines[0].starts_with(best) && lines.len() <= 3 && !preface.contains("SECRET")),
            "{preface}"
        );
    }
}

#[tokio::test]
async fn an_encoder_that_cannot_be_had_leaves_ranking_by_words() {
    let answers = [
        ("test:embedder", 500, "down", "500"),
        ("test:embedder", 200, "<html>", "malformed"),
        ("test:embedder", 200, r#"{"data": []}"#, "0 vectors for"),
        ("nowhere:embedder", 200, "", "not configured"),
        (
            "sentence-transformers/all-MiniLM-L6-v2",
            200,
            "",
            if cfg!(feature = "local-models") { "offline" } else { "build" },
        ),
    ];
    for (encoder, status, body, cause) in answers {
        let (home, _model) = scripted(&format!("routing: {{ encoder: \"{encoder}\" }}"), move |_| {
            Answer::status(status, body)
        })
        .await;
        many_skills(&home);
        describe(&home, "sky", "Gives the weather forecast", "examples: [weather today]");
        let tested = home.cli(&["test", home.path("skills/sky").to_str().unwrap()]).await;
        assert!(tested.code == Some(0) && tested.stderr.contains(cause), "{tested:?}");
        let app = home.start().await;
        index_becomes(&app, "lexical").await;
        assert_eq!(first(&app, "weather").await, "sky");
    }
}

#[tokio::test]
#[ignore = "downloads all-MiniLM-L6-v2"]
async fn the_default_encoder_finds_a_skill_that_shares_no_word() {
    let home = home().with_model_hub();
    describe(&home, "sky", "Gives the weather forecast", "");
    describe(&home, "ledger", "Chases unpaid invoices", "");
    let app = home.start().await;
    first(&app, "hello").await;
    index_becomes(&app, "ready").await;
    assert_eq!(first(&app, "Is it going to rain tomorrow?").await, "sky");
    assert_eq!(first(&app, "Which customers still owe us money?").await, "ledger");
}
