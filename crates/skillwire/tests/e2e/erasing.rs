//! What a deleted conversation leaves in SQLite's files.

use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use serde_json::{Value, json};
use skillwire_testkit::{App, Home, eventually};

use crate::support::*;

const CONVERSATIONS: u32 = 16;

/// Three letters of the conversation's own, which the search index holds as one entry.
fn mark(conversation: u32) -> String {
    (0..3).map(|place| char::from_u32(0x20000 + conversation * 256 + place).unwrap()).collect()
}

/// The index leaves out the start that an entry shares with the one before, so the first letter is not looked for.
fn is_on_disk(home: &Home, conversation: u32) -> bool {
    let tail: String = mark(conversation).chars().skip(1).collect();
    ["db/skillwire.db", "db/skillwire.db-wal"].iter().any(|file| {
        let bytes = std::fs::read(home.path(file)).unwrap_or_default();
        String::from_utf8_lossy(&bytes).contains(&tail)
    })
}

async fn is_erased(home: &Home, conversation: u32) {
    let what = format!("conversation {conversation} to be erased");
    eventually(&what, async || (!is_on_disk(home, conversation)).then_some(())).await;
}

async fn say(app: &App, conversation: u32, repeats: usize) {
    let message = format!("/plan {}", format!("{} and more ", mark(conversation)).repeat(repeats));
    app.post(
        "/api/runs",
        json!({ "message": message, "conversation": conversation.to_string(), "wait": true }),
    )
    .await;
}

async fn delete(app: &App, conversation: u32) {
    app.ok("DELETE", &format!("/api/conversations/{conversation}"), Value::Null).await;
}

#[tokio::test]
async fn no_trace_stays_in_the_file_the_log_or_the_index() {
    let (home, _model) = scripted("", wrap).await;
    let app = home.start().await;
    let mut random = StdRng::seed_from_u64(15);
    // Rows of many sizes that grow side by side get moved between pages, which leaves copies behind.
    for _ in 0..CONVERSATIONS / 2 {
        let turns = (0..CONVERSATIONS).map(|number| say(&app, number, 1 << random.random_range(0..7)));
        futures_util::future::join_all(turns).await;
    }
    let mut database = sqlite(&home).await;
    let is_indexed = "SELECT 1 FROM last_indexed WHERE place >= 64";
    eventually("the index", async || sqlx::query(is_indexed).fetch_optional(&mut database).await.unwrap())
        .await;

    for number in 0..CONVERSATIONS {
        let found = app.get(&format!("/api/runs?q={}", mark(number))).await;
        assert_eq!(found["runs"].as_array().unwrap().len() as u32, CONVERSATIONS / 2);
        assert!(is_on_disk(&home, number));
        delete(&app, number).await;
        is_erased(&home, number).await;
    }
}

#[tokio::test]
async fn erasing_outlasts_a_reader_and_a_crash() {
    let (home, _model) = scripted("", wrap).await;
    let app = home.start().await;
    say(&app, 1, 500).await;
    let mut reader = sqlite(&home).await;
    sqlx::raw_sql("BEGIN; SELECT count(*) FROM runs").execute(&mut reader).await.unwrap();
    delete(&app, 1).await;
    say(&app, 2, 1).await;
    app.kill().await;
    sqlx::raw_sql("COMMIT").execute(&mut reader).await.unwrap();
    assert!(is_on_disk(&home, 1), "the reader needed the old pages");

    let _app = home.start().await;
    is_erased(&home, 1).await;
    assert!(is_on_disk(&home, 2));
}

#[tokio::test]
async fn a_large_file_is_rewritten_in_a_quiet_spell() {
    let (home, _model) = scripted("", wrap).await;
    let app = home.start().await;
    say(&app, 1, 1).await;
    // Without `secure_delete`, as in earlier versions, this leaves a copy in pages that are free.
    let fill = "PRAGMA secure_delete = OFF; INSERT INTO texts VALUES ('large', hex(zeroblob(4500000))); \
                INSERT INTO texts SELECT 'copy', hex(zeroblob(500000)) || message || hex(zeroblob(500000)) FROM runs; \
                DELETE FROM texts WHERE hash = 'copy'";
    sqlx::raw_sql(fill).execute(&mut sqlite(&home).await).await.unwrap();
    delete(&app, 1).await;
    is_erased(&home, 1).await;
}
