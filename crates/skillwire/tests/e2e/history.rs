//! The undo journal, over REST and in a terminal.

use std::fs;
use std::path::Path;

use futures_util::future::join_all;
use rand::{Rng, SeedableRng};
use serde_json::{Value, json};
use skillwire_store::{JournalWrite, Store};
use skillwire_testkit::{App, Home, eventually};

use crate::support::*;

const NOTES: &str = "skills/notes.yaml";

fn notes(words: &str) -> String {
    format!("# Mine\nname: notes\ndescription: Takes notes\nodd_key: 7\npersonality: {words}\n")
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect()
}

async fn entries(app: &App) -> Vec<Value> {
    app.get("/api/journal?limit=1000").await["entries"].as_array().unwrap().clone()
}

async fn put(app: &App, words: &str) -> Value {
    app.ok("PUT", "/api/skills/notes", json!({ "content": notes(words) })).await;
    entries(app).await.remove(0)
}

async fn revert(app: &App, entry: &Value, body: Value) -> (u16, Value) {
    app.send("POST", &format!("/api/journal/{}/revert", entry["id"]), body).await
}

async fn revert_newest(app: &App) {
    let (status, answer) = revert(app, &entries(app).await[0], Value::Null).await;
    assert_eq!(status, 200, "{answer}");
}

/// Saves as an editor does, and waits until every server has loaded it.
async fn edit_outside(home: &Home, apps: &[&App], bytes: impl AsRef<[u8]>) {
    fs::rename(home.write("saved", &bytes), home.path(NOTES)).unwrap();
    let hash = skillwire_catalog::hash(bytes.as_ref());
    for app in apps {
        let loaded = async || {
            (app.send("GET", "/api/skills/notes", Value::Null).await.1["hash"] == *hash).then_some(())
        };
        eventually("the edit to load", loaded).await;
    }
}

/// Every name below a folder, with its permissions and its bytes or its link's target.
fn contents(top: &Path) -> Vec<String> {
    let mut found = Vec::new();
    for path in fs::read_dir(top).unwrap().map(|entry| entry.unwrap().path()) {
        let metadata = path.symlink_metadata().unwrap();
        let held = (metadata.permissions(), fs::read_link(&path).ok(), fs::read(&path).ok());
        found.push(format!("{} {held:?}", path.display()));
        found.extend(if metadata.is_dir() { contents(&path) } else { Vec::new() });
    }
    found.sort();
    found
}

fn kit(home: &Home, folder: &str, words: &str) {
    home.write(&format!("{folder}/SKILL.md"), format!("---\nname: kit\ndescription: A kit\n---\n{words}\n"));
    home.write(&format!("{folder}/assets/logo.bin"), [0, 255, 0]);
    let _script = home.write(&format!("{folder}/scripts/go.sh"), "echo go\n");
    #[cfg(unix)]
    fs::set_permissions(_script, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
}

#[tokio::test]
async fn an_edit_keeps_the_encoding_and_a_revert_gives_the_exact_bytes_once() {
    let home = home();
    let path = home.write(NOTES, utf16(&notes("First")));
    let app = home.start().await;
    let mut socket = app.socket().await;
    let patch = json!({ "old_text": "7\npersonality: First", "new_text": "7\npersonality: Second" });
    app.ok("PATCH", "/api/skills/notes", patch).await;
    assert_eq!(fs::read(&path).unwrap(), utf16(&notes("Second")));
    let entry = socket.until("journal.added").await["entry"].take();
    assert_eq!(entries(&app).await, std::slice::from_ref(&entry));
    assert_mentions(&app.get(&format!("/api/journal/{}", entry["id"])).await["diff"], "+personality: Second");

    let other = home.start().await;
    let answers =
        join_all((0..8).map(|n| revert([&app, &other][n % 2], &entry, json!({ "force": true })))).await;
    assert_eq!(answers.iter().filter(|(status, _)| *status == 200).count(), 1, "{answers:?}");
    assert_eq!(fs::read(&path).unwrap(), utf16(&notes("First")));
    tokio::join!(app.kill(), other.kill());
    let app = home.start().await;
    let (status, refusal) = revert(&app, &entry, Value::Null).await;
    assert_eq!((status, text(&refusal["code"]), entries(&app).await.len()), (409, "spent", 2));
    assert_eq!(revert(&app, &json!({ "id": 99 }), Value::Null).await.0, 404);
}

#[tokio::test]
async fn a_revert_over_a_later_edit_needs_force_and_keeps_what_it_overwrites() {
    let home = home();
    let app = home.start().await;
    let created = put(&app, "First").await;
    edit_outside(&home, &[&app], notes("Precious")).await;
    let (status, refusal) = revert(&app, &created, Value::Null).await;
    assert_eq!((status, text(&refusal["code"]), home.read(NOTES)), (409, "changed", notes("Precious")));
    assert_eq!(revert(&app, &created, json!({ "force": true })).await.0, 200);
    assert!(!home.path(NOTES).exists());
    revert_newest(&app).await;
    assert_eq!(home.read(NOTES), notes("Precious"));
}

#[tokio::test]
async fn a_refused_or_idle_change_leaves_no_entry() {
    let home = home();
    let app = home.start().await;
    put(&app, "First").await;
    put(&app, "First").await;
    for (method, path, body, status) in [
        ("PUT", "/api/skills/notes", json!({ "content": "name: [" }), 422),
        ("PUT", "/api/skills/notes", json!({ "content": notes("x"), "hash": "old" }), 409),
        ("PATCH", "/api/skills/notes", json!({ "old_text": "notes", "new_text": "x" }), 422),
        ("PATCH", "/api/skills/notes", json!({ "old_text": "absent", "new_text": "x" }), 422),
        ("POST", "/api/skills/notes/rename", json!({ "name": "Planner" }), 409),
        ("POST", "/api/skills/notes/rename", json!({ "name": "../" }), 422),
    ] {
        assert_eq!(app.send(method, path, body.clone()).await.0, status, "{body}");
    }
    assert_eq!((entries(&app).await.len(), home.read(NOTES)), (1, notes("First")));
}

#[tokio::test]
async fn any_series_of_changes_can_be_undone_to_the_byte() {
    let home = home();
    kit(&home, "skills/kit", "Use it.");
    fs::create_dir(home.path("skills/kit/empty")).unwrap();
    #[cfg(unix)]
    std::os::unix::fs::symlink("scripts/go.sh", home.path("skills/kit/go")).unwrap();
    home.write(NOTES, utf16(&notes("First")));
    let app = home.start().await;
    app.post("/api/skills/kit/rename", json!({ "name": "Box" })).await;
    assert!(home.path("skills/box/scripts/go.sh").exists() && !home.path("skills/kit").exists());
    revert_newest(&app).await;

    let (start, earlier) = (contents(&home.path("skills")), entries(&app).await.len());
    let (mut random, names) = (rand::rngs::StdRng::seed_from_u64(7), ["kit", "notes", "box", "memo"]);
    for step in 0..60 {
        let [name, other] = [(); 2].map(|()| names[random.random_range(0..names.len())]);
        let (method, action, body) = match random.random_range(0..6) {
            0 => ("PUT", "", json!({ "content": format!("---\ndescription: Step {step}\n---\nGo.\n") })),
            1 => ("DELETE", "", Value::Null),
            2 | 3 => ("POST", "/rename", json!({ "name": other })),
            _ => ("POST", "/examples", json!({ "message": format!("Example {step}") })),
        };
        let (status, answer) = app.send(method, &format!("/api/skills/{name}{action}"), body).await;
        assert!(status < 500, "{answer}");
    }
    let made = entries(&app).await;
    assert!(made.len() > 10 && made.iter().all(|entry| entry["source"] == "api"), "{made:#?}");
    for entry in &made[..made.len() - earlier] {
        let (status, answer) = revert(&app, entry, Value::Null).await;
        assert_eq!(status, 200, "{entry} {answer}");
    }
    assert_eq!(contents(&home.path("skills")), start);
    app.get("/api/skills/kit").await;
}

async fn outside_edits_are_recorded_once(home: Home) {
    let first = utf16(&notes("First"));
    home.write(NOTES, &first);
    let (app, other) = tokio::join!(home.start(), home.start());
    for words in ["Second", "Third", "Fourth"] {
        edit_outside(&home, &[&app, &other], notes(words)).await;
    }
    put(&other, "Fifth").await;
    fs::remove_file(home.path(NOTES)).unwrap();
    eventually("the deletion", async || (entries(&app).await[0]["action"] == "delete").then_some(())).await;
    other.stop().await;
    let all = entries(&app).await;
    let sources: Vec<&str> = all.iter().map(|entry| text(&entry["source"])).collect();
    assert_eq!(sources, ["outside", "api", "outside", "outside", "outside"], "{all:#?}");

    let path = format!("/api/journal/compare?from={}.after&to={}.before", all[4]["id"], all[0]["id"]);
    assert_mentions(&app.get(&path).await["diff"], "-personality: Second\n+personality: Fifth");
    app.post(&format!("/api/journal/{}/restore", all[4]["id"]), json!({ "version": "before" })).await;
    assert_eq!(fs::read(home.path(NOTES)).unwrap(), first);
}

#[tokio::test]
async fn two_processes_record_each_outside_edit_once() {
    outside_edits_are_recorded_once(home()).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL at SKILLWIRE_TEST_POSTGRES"]
async fn two_servers_on_postgresql_record_each_outside_edit_once() {
    outside_edits_are_recorded_once(home().with_database(&new_database())).await;
}

#[tokio::test]
async fn one_file_keeps_its_last_hundred_outside_edits() {
    let home = home();
    let app = home.start().await;
    let created = put(&app, "First").await;
    for n in 0..103 {
        edit_outside(&home, &[&app], notes(&format!("Edit {n}"))).await;
        entries(&app).await;
    }
    let all = entries(&app).await;
    assert_eq!((all.len(), &all[100]), (101, &created));
    assert_eq!(app.get(&format!("/api/journal/{}", all[99]["id"])).await["before"], notes("Edit 2"));

    app.stop().await;
    home.write(NOTES, notes("While it was down"));
    let app = home.start().await;
    let newest =
        eventually("the edit", async || Some(entries(&app).await.remove(0)).filter(|entry| *entry != all[0]))
            .await;
    assert_eq!(app.get(&format!("/api/journal/{}", newest["id"])).await["after"], notes("While it was down"));
}

#[tokio::test]
async fn pipelines_and_directives_have_a_history_too() {
    let home = home();
    let first = "# Keep me\r\nstages:\r\n  - { id: a, skill: planner }\r\n";
    home.write("pipelines/flow.yaml", first);
    let app = home.start().await;
    let mut socket = app.socket().await;
    fs::rename(home.write("saved", "stages: ["), home.path("pipelines/flow.yaml")).unwrap();
    assert_eq!(socket.until("journal.added").await["entry"]["kind"], "pipeline");
    revert_newest(&app).await;
    app.ok("DELETE", "/api/pipelines/flow", Value::Null).await;
    revert_newest(&app).await;
    assert_eq!(home.read("pipelines/flow.yaml"), first);
    app.ok("PUT", "/api/directives", json!({ "content": "Be brief." })).await;
    revert_newest(&app).await;
    assert_eq!(app.get("/api/directives").await["content"], "");
    assert_eq!(
        app.get("/api/journal?kind=pipeline&target=flow").await["entries"].as_array().unwrap().len(),
        4
    );
}

#[tokio::test]
async fn a_crash_between_journal_and_file_is_repaired_at_start() {
    let home = Home::new(env!("CARGO_BIN_EXE_skillwire"));
    home.write(NOTES, notes("First"));
    let app = home.start().await;
    app.post("/api/skills/notes/rename", json!({ "name": "memo" })).await;
    let renamed = home.read("skills/memo.yaml");
    revert_newest(&app).await;
    app.kill().await;
    // Leaves the database as a process does that dies after journalling the same rename.
    let crash = async || {
        let store = Store::open(&home.path("db"), None).await.unwrap();
        assert!(store.hold("journal").await.unwrap());
        let record = store.journal_record(1).await.unwrap().unwrap();
        store
            .add_journal_entry(&JournalWrite { record, files: Vec::new(), blobs: Default::default() })
            .await
            .unwrap();
        store.close().await;
    };

    crash().await;
    let app = home.start().await;
    assert_eq!((entries(&app).await.len(), home.read(NOTES)), (2, notes("First")));
    app.kill().await;

    crash().await;
    home.write("skills/memo.yaml", &renamed);
    let app = home.start().await;
    assert_eq!(
        app.send("GET", "/api/skills/notes", Value::Null).await.0,
        404,
        "the half-made rename is finished"
    );
    assert_eq!(revert(&app, &json!({ "id": 3 }), Value::Null).await.0, 200);
    assert_eq!((home.read(NOTES), home.path("skills/memo.yaml").exists()), (notes("First"), false));
}

#[tokio::test]
async fn the_terminal_brings_back_whole_folders_and_their_lock_entries() {
    let home = home();
    let skills = async |arguments: &str| {
        let printed = home.cli(&format!("skills {arguments}").split(' ').collect::<Vec<_>>()).await;
        assert_eq!(printed.code, Some(0), "{arguments}: {printed:#?}");
        printed
    };
    let state = || (contents(&home.path("skills/kit")), home.read("skills.lock"));
    kit(&home, "../source", "First");
    let app = home.start().await;
    let mut socket = app.socket().await;
    skills("add source").await;
    assert_eq!(socket.until("journal.added").await["entry"]["source"], "cli");
    let first = state();
    kit(&home, "../source", "Second");
    skills("update").await;
    let second = state();
    assert!(skills("remove kit").await.stdout.contains("skills revert 3"));
    assert!(skills("history --show 2").await.stdout.contains("-First\n+Second"));
    skills("revert kit").await;
    assert_eq!(state(), second);
    skills("revert kit").await;
    assert_eq!(state(), first);
    skills("verify").await;
    assert!(skills("history --compare 2.after").await.stdout.contains("-Second\n+First"));
    skills("revert --to 2.after").await;
    assert_eq!(state(), second);
    assert!(home.cli(&["skills", "revert", "2"]).await.stderr.contains("reverted already"));
    app.stop().await;
    assert_eq!(skills("history kit --json").await.json()["entries"].as_array().unwrap().len(), 6);
}

#[tokio::test]
async fn a_folder_too_large_for_the_database_comes_back_whole() {
    let home = home();
    kit(&home, "skills/kit", "Mine");
    home.write("skills/kit/assets/model.bin", vec![7; 33 << 20]);
    #[cfg(unix)]
    std::os::unix::fs::symlink("scripts/go.sh", home.path("skills/kit/go")).unwrap();
    let state = || {
        let (logo, script) =
            (fs::read(home.path("skills/kit/assets/logo.bin")), contents(&home.path("skills/kit/scripts")));
        assert!(fs::read(home.path("skills/kit/assets/model.bin")).unwrap() == vec![7; 33 << 20]);
        (
            logo.unwrap(),
            script,
            home.read("skills/kit/SKILL.md"),
            fs::read_link(home.path("skills/kit/go")).ok(),
        )
    };
    let start = state();

    let removed = home.cli(&["skills", "remove", "kit"]).await.stdout;
    assert!(
        removed.contains("`skillwire skills revert 1` brings it back") && !home.path("skills/kit").exists()
    );
    assert_eq!(home.cli(&["skills", "revert", "kit"]).await.code, Some(0));
    assert_eq!(state(), start);

    let app = home.start().await;
    home.write("skills/kit/assets/logo.bin", "Edited in place");
    app.ok("DELETE", "/api/skills/kit", Value::Null).await;
    assert_eq!(app.get("/api/journal/3").await["before"], start.2);
    app.post("/api/journal/1/restore", json!({ "version": "before" })).await;
    assert_eq!(state(), start);

    kit(&home, "../source", "Theirs");
    app.post("/api/install", json!({ "source": home.user().join("source"), "force": true })).await;
    assert!(!home.path("skills/kit/assets/model.bin").exists());
    revert_newest(&app).await;
    assert_eq!(state(), start);
    assert!(entries(&app).await.iter().all(|entry| entry["source"] != "outside"));
}

#[tokio::test]
async fn an_install_over_rest_does_what_its_preview_showed() {
    let home = home();
    kit(&home, "../source", "First");
    let app = home.start().await;
    let source = home.user().join("source");
    let preview = async || app.post("/api/install/preview", json!({ "source": source })).await;
    let install = async |shown: &Value| {
        app.send("POST", "/api/install", json!({ "source": source, "hash": shown["hash"] })).await.0
    };
    let shown = preview().await;
    assert_eq!((text(&shown["skills"][0]["id"]), &shown["skills"][0]["files"]), ("kit", &json!(3)));
    kit(&home, "../source", "Swapped");
    assert_eq!((install(&shown).await, home.path("skills/kit").exists()), (409, false));
    assert_eq!(install(&preview().await).await, 200);
    assert_mentions(&app.get("/api/skills/kit").await["content"], "Swapped");
    let installed = app.get("/api/skills/kit/provenance").await["installed"].take();
    assert_eq!(installed, json!({ "source": source, "ref": null, "commit": null, "intact": true }));
    assert_eq!(install(&preview().await).await, 409, "it exists, and force was not given");
    revert_newest(&app).await;
    assert!(!home.path("skills/kit").exists() && !home.read("skills.lock").contains("kit"));
}

#[tokio::test]
async fn a_file_that_never_loaded_can_be_opened_checked_and_mended() {
    let home = home();
    let path = home.write(NOTES, "name: notes\r\ntools: [\r\n");
    let app = home.start().await;
    let url = |path: &Path| format!("/api/skill-file?path={}", path.display());
    let file = app.get(&url(&path)).await;
    let report = app.post("/api/check/skill", json!({ "content": file["content"], "path": path })).await;
    assert_eq!((&report["id"], text(&report["diagnostics"][0]["severity"])), (&Value::Null, "error"));
    app.ok("PUT", &url(&path), json!({ "content": notes("Mended"), "hash": file["hash"] })).await;
    assert_eq!(home.read(NOTES), notes("Mended").replace('\n', "\r\n"));
    assert_eq!(app.get("/api/skills/notes").await["status"], "ready");
    assert_eq!(app.send("GET", &url(&home.path("config.yaml")), Value::Null).await.0, 404);
}

#[tokio::test]
async fn changes_to_other_files_never_push_a_skills_history_out() {
    let home = Home::new(env!("CARGO_BIN_EXE_skillwire"));
    home.write(NOTES, notes("The only copy"));
    let app = home.start().await;
    edit_outside(&home, &[&app], notes("Second")).await;
    put(&app, "Third").await;
    app.stop().await;

    // Each kind of change to other skills weighs more in all than one skill's history may.
    let store = Store::open(&home.path("db"), None).await.unwrap();
    let weight = " ".repeat(1 << 20);
    for (like, target) in [(1, None), (2, None), (2, Some("busy"))] {
        for n in 0..130 {
            let mut record = store.journal_record(like).await.unwrap().expect("the entry was pushed out");
            record.entry.target = target.map_or(format!("other-{n}"), String::from);
            record.entry.path = format!("/elsewhere/{}.yaml", record.entry.target);
            record.places.push_str(&weight);
            let write = JournalWrite { record, files: Vec::new(), blobs: Default::default() };
            store
                .finish_journal_entry(store.add_journal_entry(&write).await.unwrap().unwrap().id)
                .await
                .unwrap();
        }
    }
    store.close().await;

    let app = home.start().await;
    assert_eq!(app.get("/api/journal/1").await["before"], notes("The only copy"));
    assert_eq!(app.get("/api/journal/2").await["before"], notes("Second"));
    assert_eq!(
        app.get("/api/journal?target=busy&limit=1000").await["entries"].as_array().unwrap().len(),
        128
    );
}

#[tokio::test]
async fn going_back_and_forth_between_two_versions_keeps_the_one_before_them() {
    let home = home();
    home.write(NOTES, notes("The only copy"));
    let app = home.start().await;
    for n in 0..16 {
        edit_outside(&home, &[&app], notes(["Main", "Branch"][n % 2])).await;
        entries(&app).await;
    }
    let all = entries(&app).await;
    assert_eq!(all.len(), 11);
    assert_eq!(app.get(&format!("/api/journal/{}", all[10]["id"])).await["before"], notes("The only copy"));
}

#[tokio::test]
async fn a_shared_skill_and_an_agents_namesake_have_their_own_histories() {
    let home = home();
    let own = home.write("agents/work/skills/notes.yaml", notes("Ours"));
    home.write(NOTES, notes("First"));
    let app = home.start().await;
    put(&app, "Second").await;
    app.ok("PUT", "/api/skills/notes?agent=work", json!({ "content": notes("Ours again") })).await;
    for (agent, id) in [("default", 1), ("work", 2)] {
        let listed = app.get(&format!("/api/journal?target=notes&limit=1&agent={agent}")).await;
        assert_eq!(listed["entries"][0]["id"], id, "{agent}");
    }
    assert!(home.cli(&["skills", "history", "notes"]).await.stdout.contains("(of the agent work)"));
    home.cli(&["skills", "revert", "notes"]).await;
    assert_eq!([home.read(NOTES), fs::read_to_string(own).unwrap()], [notes("First"), notes("Ours again")]);
}
