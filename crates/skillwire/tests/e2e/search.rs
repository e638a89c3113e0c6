//! Searching runs and adding up a skill's use give what reading every run would.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use serde_json::{Value, json};
use skillwire_testkit::{Answer, App, Home, ScriptedModel, eventually};

use crate::support::{assert_mentions, on_postgres, scripted, skill, sqlite, text};

const WORDS: &[&str] = &[
    "Zeppelin",
    "shed",
    "ÜBER",
    "über",
    "Привет",
    "東京都",
    "100%",
    "a_b",
    "say \"so\"",
    "ö[x]*?",
    "it's",
    "NEAR(",
    "wow!",
    "ok",
    "broken",
];
const SKILLS: [&str; 3] = ["alpha", "alpha-two", "beta"];

/// Its model fails on the word "broken" until the flag is set.
async fn setup() -> (Home, ScriptedModel, Arc<AtomicBool>) {
    let mended = Arc::new(AtomicBool::new(false));
    let is_mended = Arc::clone(&mended);
    let (home, model) = scripted("", move |request| match request.last_user().contains("broken") {
        true if is_mended.load(Ordering::Relaxed) => Answer::text("recovered"),
        true => Answer::status(400, "no"),
        false => Answer::text(request.last_user().chars().rev().collect::<String>()),
    })
    .await;
    SKILLS.iter().for_each(|name| skill(&home, name, ""));
    (home, model, mended)
}

async fn add_runs(app: &App, random: &mut StdRng, count: usize) {
    for _ in 0..count {
        let words: Vec<&str> = WORDS.choose_multiple(random, 2).copied().collect();
        let message = format!("/{} {}", SKILLS.choose(random).unwrap(), words.join(" "));
        let conversation = format!("c{}", random.random_range(0..12));
        app.post("/api/runs", json!({ "message": message, "conversation": conversation, "wait": true }))
            .await;
    }
}

async fn indexed(home: &Home) {
    if on_postgres() {
        return;
    }
    let mut database = sqlite(home).await;
    let is_indexed = "SELECT 1 FROM last_indexed WHERE place > 0";
    eventually("runs to be indexed", async || {
        sqlx::query(is_indexed).fetch_optional(&mut database).await.unwrap()
    })
    .await;
}

async fn list(app: &App, what: &str, name: &str, value: &str) -> Vec<Value> {
    let query = url::form_urlencoded::Serializer::new(String::new()).append_pair(name, value).finish();
    app.get(&format!("/api/{what}?limit=500&{query}")).await[what].as_array().unwrap().clone()
}

async fn assert_agrees_with_reading_all(app: &App) {
    let all = list(app, "runs", "q", "").await;
    for needle in
        WORDS.iter().chain(&["PPEL", "nileppez", "пРИВ", "東京", "recovered", "absent", "1%0", "a_", "*"])
    {
        let holds = |run: &&Value| {
            let texts = [&run["message"], &run["output"]].into_iter().filter_map(Value::as_str);
            texts.map(str::to_lowercase).any(|text| text.contains(&needle.to_lowercase()))
        };
        let expected: Vec<Value> = all.iter().filter(holds).cloned().collect();
        assert_eq!(list(app, "runs", "q", needle).await, expected, "{needle}");
        let names = |items: &[Value], field: &str| {
            items.iter().map(|item| text(&item[field]).to_owned()).collect::<std::collections::BTreeSet<_>>()
        };
        let conversations = list(app, "conversations", "q", needle).await;
        assert_eq!(names(&conversations, "id"), names(&expected, "conversation"), "{needle}");
    }
    for name in SKILLS {
        let own: Vec<Value> = all
            .iter()
            .filter(|run| text(&run["message"]).starts_with(&format!("/{name} ")))
            .cloned()
            .collect();
        assert_eq!(list(app, "runs", "skill", name).await, own);
        let tokens = own.iter().flat_map(|run| run["usage"].as_object().unwrap().values());
        let expected = json!({
            "runs": own.len(),
            "failures": own.iter().filter(|run| run["status"] == "failed").count(),
            "tokens": tokens.filter_map(Value::as_u64).sum::<u64>(),
            "last_used": own[0]["created_at"],
        });
        let mut usage = app.get(&format!("/api/skills/{name}/usage")).await;
        // Spending outlasts deleted runs.
        usage.as_object_mut().unwrap().remove("spending");
        assert_eq!(usage, expected);
    }
}

#[tokio::test]
async fn answers_stay_right_as_runs_are_added_resumed_and_deleted() {
    let ((home, _model, mended), mut random) = (setup().await, StdRng::seed_from_u64(7));
    let app = home.start().await;
    add_runs(&app, &mut random, 20).await;
    assert_agrees_with_reading_all(&app).await;
    add_runs(&app, &mut random, 50).await;
    indexed(&home).await;
    assert_agrees_with_reading_all(&app).await;

    mended.store(true, Ordering::Relaxed);
    for failed in list(&app, "runs", "status", "failed").await.iter().step_by(2) {
        assert_eq!(app.act(failed, "resume", Value::Null).await["output"], "recovered");
    }
    // The newest go, so that new runs take their places in the table.
    let newest = list(&app, "runs", "q", "").await;
    for run in &newest[..8] {
        app.send("DELETE", &format!("/api/conversations/{}", text(&run["conversation"])), Value::Null).await;
    }
    add_runs(&app, &mut random, 10).await;
    assert!(!list(&app, "runs", "q", "recovered").await.is_empty());
    assert_agrees_with_reading_all(&app).await;

    let (status, refusal) = app.send("GET", &format!("/api/runs?q={}", "x".repeat(1001)), Value::Null).await;
    assert_eq!(status, 400);
    assert_mentions(&refusal["error"], "at most 1000 characters");
    app.chat("/beta ΟΔΟΣ").await;
    assert_eq!(list(&app, "runs", "q", "οδοσ").await.len(), 1);
    assert!(list(&app, "runs", "q", &"é".repeat(1000)).await.is_empty());
}

#[tokio::test]
async fn the_index_is_made_anew_after_another_program_renumbers_the_rows() {
    let (home, _model, _) = setup().await;
    let app = home.start().await;
    add_runs(&app, &mut StdRng::seed_from_u64(8), 70).await;
    indexed(&home).await;
    app.stop().await;
    sqlx::query("UPDATE runs SET rowid = 1000 - rowid").execute(&mut sqlite(&home).await).await.unwrap();
    let app = home.start().await;
    indexed(&home).await;
    assert_agrees_with_reading_all(&app).await;
}

#[tokio::test]
async fn paging_skips_no_conversation_that_shares_its_time_with_another() {
    let home = Home::new(env!("CARGO_BIN_EXE_skillwire"));
    let app = home.start().await;
    let fill = "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 120) \
                INSERT INTO conversations (id, title, agent, updated_at) SELECT n, n, 'default', n / 7 FROM numbers";
    sqlx::query(fill).execute(&mut sqlite(&home).await).await.unwrap();
    let mut all = list(&app, "conversations", "q", "").await;
    assert!(all.len() < 60);
    loop {
        let page =
            list(&app, "conversations", "before", &all.last().unwrap()["updated_at"].to_string()).await;
        if page.is_empty() {
            break;
        }
        all.extend(page);
    }
    assert_eq!(all.len(), 120);
}

#[tokio::test]
async fn a_text_is_found_however_many_runs_have_its_trigrams() {
    let home = Home::new(env!("CARGO_BIN_EXE_skillwire"));
    home.start().await.stop().await;
    let fill = "WITH RECURSIVE numbers (n) AS (SELECT 10000 UNION ALL SELECT n + 1 FROM numbers WHERE n < 13000) \
                INSERT INTO runs (id, status, owner, conversation, agent, channel, skills, builtin, message, \
                input_tokens, output_tokens, created_at, updated_at) \
                SELECT n, 'done', '', n, '', '', '  ', 0, iif(n = 10007, 'a heron', 'her zero front'), 0, 0, n, n FROM numbers";
    sqlx::query(fill).execute(&mut sqlite(&home).await).await.unwrap();
    let app = home.start().await;
    indexed(&home).await;
    let ids = async |needle| list(&app, "runs", "q", needle).await.into_iter().map(|run| run["id"].clone());
    assert!(ids("heron").await.eq(["10007"]));
    assert!(ids("zero").await.eq((12_501..=13_000).rev().map(|n| n.to_string())));
}
