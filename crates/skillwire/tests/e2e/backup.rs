//! `skillwire backup` and `restore`, retention, and databases of other versions.

use std::fs;

use serde_json::{Value, json};
use skillwire_testkit::{Answer, App, Home, Printed, ScriptedModel, eventually};

use crate::support::*;

const ODD_TEXT: &str = "naïve \"quoted\" 'text' \\ 語\nsecond line";

/// `/code` waits for an approval, `stall` never ends, and the rest is answered.
async fn model() -> ScriptedModel {
    ScriptedModel::start(|request| match &*speaker(request) {
        "coder" => call_then_report(request, "write_file", json!({ "path": "note.txt", "content": "kept" })),
        _ if request.last_user() == "stall" => Answer::text("Half").stall(),
        _ => wrap(request),
    })
    .await
}

/// A user with no home yet.
pub fn empty_home() -> Home {
    let home = Home::new(env!("CARGO_BIN_EXE_skillwire"));
    fs::remove_dir_all(home.path("")).unwrap();
    home
}

pub async fn back_up(home: &Home) -> String {
    let file = home.user().join(format!("{}.tar.gz", rand::random::<u32>())).display().to_string();
    succeeds(home.cli(&["backup", &file]).await);
    file
}

#[track_caller]
pub fn succeeds(printed: Printed) {
    assert_eq!(printed.code, Some(0), "{printed:#?}");
}

#[track_caller]
fn refuses(printed: Printed, cause: &str) {
    assert!(printed.code == Some(1) && printed.stderr.contains(cause), "{printed:#?}");
}

pub async fn messages(app: &App) -> Vec<String> {
    let runs = app.get("/api/runs?limit=200").await;
    runs["runs"].as_array().unwrap().iter().map(|run| text(&run["message"]).to_owned()).collect()
}

/// Fills a home, backs it up while its server runs, restores that into `to`, and goes on there.
async fn moves(from: Home, to: &Home, flags: &[&str]) {
    let model = model().await;
    let from = from.with_model(&model, "# A comment of the user's");
    skill(&from, "mine", "");
    from.write("workspace/deep/notes.txt", ODD_TEXT);
    let old = from.start().await;
    let done = old.run(json!({ "message": format!("/mine {ODD_TEXT}"), "conversation": "c" })).await;
    old.chat("/code note").await;
    let running = old.post("/api/runs", json!({ "message": "/mine stall" })).await;
    let token = old.post("/api/tokens", json!({ "name": "wall", "scopes": ["read"] })).await;
    old.ok("PUT", "/api/skills/saved", json!({ "content": "name: saved\npersonality: First" })).await;
    model.received(3).await;
    let file = back_up(&from).await;
    succeeds(to.cli(&[&["restore", &file], flags].concat()).await);

    let mut new = to.start().await;
    assert_eq!(new.token, old.token);
    assert_eq!(to.read("workspace/deep/notes.txt"), ODD_TEXT);
    assert!(to.read("config.yaml").contains("# A comment of the user's"));
    let moved = done.to_string().replace(from.user().to_str().unwrap(), to.user().to_str().unwrap());
    assert_eq!(new.stopped(&done).await.to_string(), moved);
    for path in ["/api/conversations", "/api/approvals"] {
        assert_eq!(new.get(path).await, old.get(path).await, "{path}");
    }
    assert!(new.get("/api/memory").await.to_string().contains(text(&done["id"])));
    assert_eq!(new.stopped(&running).await["status"], "interrupted");
    assert_eq!(model.count(), 3, "nothing goes on by itself");
    assert_eq!(new.decide(json!({ "decision": "approve" })).await["status"], "done");
    assert_eq!(to.read("workspace/note.txt"), "kept");
    assert!(!from.path("workspace/note.txt").exists());
    assert_eq!(old.get("/api/approvals").await["approvals"].as_array().unwrap().len(), 1);
    new.post(&format!("/api/runs/{}/resume", text(&running["id"])), Value::Null).await;
    model.received(5).await;

    let journal = new.get("/api/journal?target=saved").await;
    new.post(&format!("/api/journal/{}/revert", journal["entries"][0]["id"]), Value::Null).await;
    assert_eq!(new.send("GET", "/api/skills/saved", Value::Null).await.0, 404);
    assert!(from.path("skills/saved.yaml").exists(), "the journal has moved with the home");

    new.token = text(&token["token"]).to_owned();
    new.get("/api/skills/mine").await;
}

#[tokio::test]
async fn a_home_is_backed_up_while_it_serves_and_goes_on_elsewhere() {
    moves(home(), &empty_home(), &[]).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL at SKILLWIRE_TEST_POSTGRES"]
async fn a_home_moves_to_postgres_and_back() {
    let (database, to) = (new_database(), empty_home());
    psql(&database, "CREATE TABLE of_another_program AS SELECT true AS kept");
    moves(home(), &to, &["--database-url", &database]).await;
    assert!(to.read("config.yaml").contains(&database));

    let (file, third) = (back_up(&to).await, empty_home());
    let app = to.start().await;
    refuses(third.cli(&["restore", &file, "--database-url", &database]).await, "is using");
    assert!(app.stop().await.success());
    let is_free = async || {
        let printed = third.cli(&["restore", &file, "--database-url", &database]).await;
        (!printed.stderr.contains("is using")).then_some(printed)
    };
    refuses(eventually("the leases to lapse", is_free).await, "holds data");
    succeeds(third.cli(&["restore", &file, "--database-url", &database, "--force"]).await);
    psql(&database, "SELECT kept FROM of_another_program");

    let on_sqlite = empty_home();
    moves(home().with_database(&new_database()), &on_sqlite, &[]).await;
    assert!(!on_sqlite.read("config.yaml").contains("database_url"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_backup_under_load_holds_whole_runs_and_all_that_were_acknowledged() {
    let (from, _model) = scripted("", wrap).await;
    let app = from.start().await;
    let acknowledged = app.chat("/plan first").await;
    let load = futures_util::future::join_all((0..4).map(async |_| {
        loop {
            app.chat("/plan more").await;
        }
    }));
    let file = tokio::select! { file = back_up(&from) => file, _ = load => unreachable!() };
    let to = empty_home();
    succeeds(to.cli(&["restore", &file]).await);
    let restored = to.start().await;
    assert_eq!(restored.stopped(&acknowledged).await["output"], "planner(first)");
    for run in restored.get("/api/runs?limit=200").await["runs"].as_array().unwrap() {
        let run = restored.stopped(run).await;
        assert_eq!(run["events"].as_array().unwrap().last().unwrap()["status"], run["status"], "{run:#}");
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_forced_restore_starts_the_server_again_and_keeps_what_it_replaced() {
    let (home, _model) = scripted("", wrap).await;
    let mut app = home.start().await;
    app.chat("/plan before").await;
    let file = back_up(&home).await;
    app.chat("/plan after").await;
    skill(&home, "later", "");
    refuses(home.cli(&["restore", &file]).await, "--force");
    assert_eq!(messages(&app).await.len(), 2);

    let printed = home.cli(&["restore", &file, "--force"]).await;
    let kept = printed.stdout.split_whitespace().find(|word| word.contains("before-restore-"));
    let kept = kept.unwrap_or_else(|| panic!("{printed:#?}")).trim_end_matches('.');
    assert!(
        fs::exists(format!("{kept}/skills/later.yaml")).unwrap() && !home.path("skills/later.yaml").exists()
    );
    let link =
        eventually("the server", async || Some(home.cli(&["login"]).await).filter(|it| it.code == Some(0)));
    app.url = link.await.stdout.split("/login").next().unwrap().to_owned();
    assert_eq!(messages(&app).await, ["/plan before"]);
    assert!(app.stop().await.success());
}

#[tokio::test]
async fn a_bad_backup_or_destination_changes_nothing() {
    let (home, _model) = scripted("", wrap).await;
    let app = home.start().await;
    app.chat("/plan kept").await;
    let file = back_up(&home).await;
    refuses(home.cli(&["backup", &file]).await, "exists");
    refuses(home.cli(&["backup", ".skillwire/workspace/b.tar.gz"]).await, "outside the home");
    refuses(home.cli(&["restore", &file, "--force", "--home", "."]).await, "not a Skillwire home");

    let whole = fs::read(&file).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    for bad in [&whole[..whole.len() / 2], &whole[..whole.len() - 1], &flipped, b"", b"plain text"] {
        fs::write(&file, bad).unwrap();
        refuses(home.cli(&["restore", &file, "--force"]).await, "nothing was changed");
    }
    assert_eq!(messages(&app).await, ["/plan kept"]);
    assert!(!home.path(".restore-unpacking").exists());
}

#[cfg(unix)]
#[tokio::test]
async fn a_backup_is_private_and_keeps_modes_and_links() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let (from, to) = (home(), empty_home());
    let script = format!("skills/{}/run.sh", "long".repeat(40));
    fs::set_permissions(from.write(&script, "true"), PermissionsExt::from_mode(0o755)).unwrap();
    symlink("elsewhere", from.path("skills/link")).unwrap();
    let _socket = std::os::unix::net::UnixListener::bind(from.path("socket")).unwrap();
    let file = back_up(&from).await;
    succeeds(to.cli(&["restore", &file]).await);
    let mode = |path: std::path::PathBuf| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(
        [file.into(), to.path(""), to.path("db"), to.path(&script)].map(mode),
        [0o600, 0o700, 0o700, 0o755]
    );
    assert_eq!(fs::read_link(to.path("skills/link")).unwrap().to_str(), Some("elsewhere"));
}

#[tokio::test]
async fn a_newer_database_is_refused_untouched() {
    let home = home();
    home.start().await.kill().await;
    let mut newer = sqlite(&home).await;
    let migration = "INSERT INTO _sqlx_migrations (version, description, success, checksum, execution_time) \
                     VALUES (9999, 'future', 1, x'00', 0)";
    sqlx::query(migration).execute(&mut newer).await.unwrap();
    // A copy made now is what a crash leaves: its last commit is only in the write-ahead log.
    let (crashed, files) = (crate::support::home(), ["db/skillwire.db", "db/skillwire.db-wal"]);
    let bytes = |home: &Home| files.map(|file| fs::read(home.path(file)).unwrap());
    let before = bytes(&home);
    files.iter().zip(&before).for_each(|(file, bytes)| drop(crashed.write(file, bytes)));
    for command in [&["serve", "--no-open", "--port", "0"][..], &["run", "hello"], &["backup", "b.tar.gz"]] {
        refuses(crashed.cli(command).await, "newer Skillwire");
        assert!(bytes(&crashed) == before, "{command:?}");
    }
}

#[tokio::test]
async fn old_runs_are_deleted_only_on_request_and_never_one_that_waits() {
    let model = model().await;
    let home = home().with_model(&model, "");
    skill(&home, "reader", "memory_strategy: HistoricalTasks");
    let app = home.start().await;
    for (message, conversation) in
        [("/plan old", "gone"), ("/reader old", "goes-on"), ("/code old", "waits"), ("/plan new", "goes-on")]
    {
        app.run(json!({ "message": message, "conversation": conversation })).await;
    }
    app.stop().await;
    let mut database = sqlite(&home).await;
    let age = "UPDATE runs SET updated_at = updated_at - 31 * 86400000 WHERE message LIKE '% old'";
    sqlx::query(age).execute(&mut database).await.unwrap();
    let mut left_behind = async || -> (i64, i64) {
        let count =
            "SELECT (SELECT COUNT(DISTINCT run) FROM run_events), (SELECT COUNT(*) FROM private_texts)";
        sqlx::query_as(count).fetch_one(&mut database).await.unwrap()
    };
    let app = home.start().await;
    assert_eq!((messages(&app).await.len(), left_behind().await), (4, (4, 1)));
    app.stop().await;

    home.configure(&model.base_url(), "retention: { days: 30 }");
    let app = home.start().await;
    let kept =
        eventually("the sweep", async || Some(messages(&app).await).filter(|kept| kept.len() < 4)).await;
    assert_eq!(kept, ["/plan new", "/code old"]);
    assert_eq!(left_behind().await, (2, 0));
    for (conversation, status) in [("gone", 404), ("goes-on", 200), ("waits", 200)] {
        assert_eq!(
            app.send("GET", &format!("/api/conversations/{conversation}"), Value::Null).await.0,
            status
        );
    }
}

#[tokio::test]
async fn a_mistyped_home_is_not_made_and_backed_up_empty() {
    let home = home();
    refuses(home.cli(&["backup", "b.tar.gz", "--home", "typo"]).await, "no Skillwire home");
    assert!(!home.user().join("typo").exists() && !home.user().join("b.tar.gz").exists());
}
