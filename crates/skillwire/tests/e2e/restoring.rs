//! A restore keeps what it replaces, and does nothing a second time.

use serde_json::{Value, json};
use skillwire_testkit::{Answer, FakeTelegram, Gate, Home, Mishap, eventually};

use crate::backup::{back_up, empty_home, messages, succeeds};
use crate::support::*;
use crate::telegram::{CHAT, OWNER, channel, write_note};

/// Changes the database of a home whose server is stopped.
pub async fn alter(home: &Home, statement: &'static str) {
    match home.read("config.yaml").lines().find_map(|line| line.strip_prefix("database_url: ")) {
        Some(url) => psql(url, statement),
        None => drop(sqlx::raw_sql(statement).execute(&mut sqlite(home).await).await.unwrap()),
    }
}

/// Restores a backup over the home that it came from, and gives what that printed.
async fn roll_back(home: &Home, backup: &str) -> String {
    let printed = home.cli(&["restore", backup, "--force"]).await;
    assert_eq!(printed.code, Some(0), "{printed:#?}");
    printed.stdout
}

async fn a_replaced_database_comes_back(home: Home) {
    let model = skillwire_testkit::ScriptedModel::start(wrap).await;
    let home = home.with_model(&model, "");
    succeeds(home.cli(&["run", "/plan before"]).await);
    let backup = back_up(&home).await;
    succeeds(home.cli(&["run", "/plan after"]).await);
    skill(&home, "later", "");

    let printed = roll_back(&home, &backup).await;
    let app = home.start().await;
    assert_eq!(messages(&app).await, ["/plan before"]);
    app.stop().await;

    let copy =
        printed.split([' ', ',']).find(|word| word.contains("before-restore-") && word.ends_with(".tar.gz"));
    roll_back(&home, copy.unwrap_or_else(|| panic!("{printed}"))).await;
    assert_eq!(messages(&home.start().await).await, ["/plan after", "/plan before"]);
    assert!(home.path("skills/later.yaml").exists());
}

#[tokio::test]
#[ignore = "needs PostgreSQL at SKILLWIRE_TEST_POSTGRES"]
async fn a_forced_restore_keeps_a_copy_of_a_postgres_database() {
    a_replaced_database_comes_back(home().with_database(&new_database())).await;
}

#[tokio::test]
async fn a_forced_restore_keeps_a_copy_of_a_sqlite_file_outside_the_home() {
    let home = home();
    let url = format!("sqlite:{}/outside.db?mode=rwc", home.user().display());
    a_replaced_database_comes_back(home.with_database(&url)).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL at SKILLWIRE_TEST_POSTGRES"]
async fn the_first_releases_backup_replaces_a_postgres_database_from_an_empty_home() {
    let database = new_database();
    let (other, to, third) = (home().with_database(&database), empty_home(), empty_home());
    succeeds(other.cli(&["run", "/help"]).await);
    let backup = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/homes/0.1.0/backup.tar.gz");
    let printed = to.cli(&["restore", backup, "--force", "--database-url", &database]).await;
    let copy = printed.stdout.split([' ', ',']).find(|word| word.contains("before-restore-"));
    succeeds(third.cli(&["restore", copy.unwrap_or_else(|| panic!("{printed:#?}"))]).await);
    assert_eq!(messages(&third.start().await).await, ["/help"]);

    let app = to.start().await;
    assert_eq!(app.get("/api/conversations/first").await["runs"][1]["output"], "echo: två 語");
    assert_eq!(app.approval().await["tool"], "write_file");
}

#[tokio::test]
async fn restored_runs_are_kept_for_as_long_as_new_ones() {
    let (home, _model) = scripted("retention: { days: 30 }", wrap).await;
    succeeds(home.cli(&["run", "/plan old"]).await);
    alter(&home, "UPDATE runs SET updated_at = 1").await;
    roll_back(&home, &back_up(&home).await).await;
    for _ in 0..2 {
        let app = home.start().await;
        app.chat("/plan new").await;
        assert_eq!(messages(&app).await.last().unwrap(), "/plan old");
        app.stop().await;
    }

    alter(&home, "UPDATE bookmarks SET value = '2' WHERE name = 'restored_at'").await;
    let app = home.start().await;
    eventually("the sweep", async || (messages(&app).await == ["/plan new", "/plan new"]).then_some(()))
        .await;
}

#[tokio::test]
async fn what_chats_had_queued_is_not_answered_or_sent_again() {
    const OTHER_CHAT: i64 = 8;
    let (telegram, gate) = (FakeTelegram::start().await, Gate::default());
    let held = gate.clone();
    let (home, model) = scripted(&channel(&telegram, ""), move |request| match &*request.last_user() {
        "slow" => wrap(request).after(&held),
        _ => wrap(request),
    })
    .await;
    let app = home.start().await;
    // One chat has an answer waiting to be sent, and the other a message behind a run in progress.
    telegram.ledger.upcoming(Mishap::NoAnswer);
    telegram.say(OTHER_CHAT, OWNER, "/plan hanging");
    telegram.message(1).await;
    telegram.say(OTHER_CHAT, OWNER, "/plan unsent");
    telegram.say(CHAT, OWNER, "/plan slow");
    telegram.say(CHAT, OWNER, "/plan queued");
    telegram.drained().await;
    eventually("the runs", async || {
        let runs = app.get("/api/runs").await.to_string();
        (runs.contains("planner(unsent)") && runs.contains("/plan slow")).then_some(())
    })
    .await;
    let backup = back_up(&home).await;
    gate.open();
    assert_eq!(telegram.message(3).await["text"], "planner(queued)");
    app.stop().await;

    let printed = roll_back(&home, &backup).await;
    assert!(printed.contains("resumed: 1") && printed.contains("in their place: 2"), "{printed}");
    let _app = home.start().await;
    for number in [4, 5] {
        assert_mentions(&telegram.message(number).await["text"], "restored from a backup");
    }
    // Each chat's messages keep their order, so a repeat would come before these.
    for (number, chat) in [(6, CHAT), (7, OTHER_CHAT)] {
        telegram.say(chat, OWNER, "/plan next");
        assert_eq!(telegram.message(number).await["text"], "planner(next)");
    }
    assert_eq!(model.count(), 6);
}

#[tokio::test]
async fn an_answer_that_was_not_yet_acted_on_is_asked_for_again() {
    let (home, _model) = scripted("", write_note).await;
    let app = home.start().await;
    let run = app.chat("/code once").await;
    app.stop().await;
    alter(&home, r#"UPDATE approvals SET decision = '{"decision":"approve"}'"#).await;
    roll_back(&home, &back_up(&home).await).await;

    let app = home.start().await;
    assert_eq!(app.approval().await["run"], run["id"]);
    assert!(!home.path("workspace/note.txt").exists());
    assert_eq!(app.decide(json!({ "decision": "approve" })).await["status"], "done");
}

#[tokio::test]
async fn a_schedule_does_not_make_up_for_firings_from_before_the_restore() {
    let config = "schedules: [{ name: s, schedule: '@every 24h', skill: planner }]";
    let (home, model) = scripted(config, |_| Answer::text("Fired")).await;
    let app = home.start().await;
    app.post("/api/schedules/s/run", Value::Null).await;
    app.stop().await;
    // As if it had last fired in 1970.
    let rewind = r#"UPDATE bookmarks SET value = replace(value, '"handled":', '"handled":1,"was":')"#;
    alter(&home, rewind).await;
    alter(&home, r#"UPDATE bookmarks SET value = replace(value, '"origin":', '"origin":1,"was_first":')"#)
        .await;
    roll_back(&home, &back_up(&home).await).await;

    let app = home.start().await;
    let schedule = &app.get("/api/schedules").await["schedules"][0];
    assert_mentions(&schedule["problem"], "between the backup and its restore");
    assert_eq!(app.stopped(&app.post("/api/schedules/s/run", Value::Null).await).await["output"], "Fired");
    assert_eq!(model.count(), 2);
}

#[tokio::test]
async fn a_restore_brings_back_no_revoked_token_and_a_backup_names_what_it_leaves_out() {
    let outside = tempfile::tempdir().unwrap();
    let (home, _model) = scripted(&format!("skills_dir: {}", outside.path().display()), wrap).await;
    for name in ["kept", "leaked"] {
        succeeds(home.cli(&["tokens", "create", name, "--scopes", "read"]).await);
    }
    let backup = home.user().join("tokens.tar.gz");
    let backup = backup.to_str().unwrap();
    assert!(home.cli(&["backup", backup]).await.stdout.contains(outside.path().to_str().unwrap()));
    succeeds(home.cli(&["tokens", "revoke", "leaked"]).await);
    for _twice in 0..2 {
        roll_back(&home, backup).await;
        let listed = home.cli(&["tokens", "list"]).await.stdout;
        assert!(listed.contains("kept") && !listed.contains("leaked"), "{listed}");
    }
}

#[tokio::test]
async fn a_restore_brings_back_no_revoked_pairing_even_after_a_refused_attempt_to_pair() {
    let telegram = FakeTelegram::start().await;
    let (home, _model) = scripted(&channel(&telegram, ""), wrap).await;
    let app = home.start().await;
    let mut socket = app.socket().await;
    telegram.say(8, 8, "hello");
    telegram.say(9, 9, "hello");
    telegram.drained().await;
    for person in ["/api/people/telegram/8", "/api/people/telegram/9"] {
        while app.send("PUT", person, Value::Null).await.0 == 404 {
            socket.until("people.changed").await;
        }
    }
    let backup = home.user().join("people.tar.gz");
    let backup = backup.to_str().unwrap();
    succeeds(home.cli(&["backup", backup]).await);
    app.ok("DELETE", "/api/people/telegram/8", Value::Null).await;
    assert_eq!(app.send("PUT", "/api/people/telegram/8", Value::Null).await.0, 404);
    app.stop().await;

    roll_back(&home, backup).await;
    let people = home.start().await.get("/api/people").await;
    let paired = people["people"].as_array().unwrap().iter().filter(|person| person["access"] == "paired");
    assert_eq!(paired.map(|person| text(&person["id"])).collect::<Vec<_>>(), ["9"]);
}
