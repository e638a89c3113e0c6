//! Undoing all or some files, conflicts, and rewinding turns.

use super::*;

async fn assert_conflict(home: &Home, app: &App, path: &str, body: Value, name: &str) {
    let before = workspace(home);
    let (status, refusal) = app.send("POST", path, body).await;
    assert_eq!((status, text(&refusal["code"])), (409, "changed"), "{refusal}");
    assert_mentions(&refusal["error"], &format!(": {name}."));
    assert_eq!(workspace(home), before);
}

#[tokio::test]
async fn a_conflict_changes_nothing_and_the_other_files_can_be_undone_singly() {
    let (home, _model) = worker("").await;
    by_hand(&home, "mkdir -p old/deep; echo 1 | tee a b old/deep/x old/y");
    let before = workspace(&home);
    let app = home.start().await;
    let mut socket = app.socket().await;
    let run = work(&app, &[shell("echo 2 | tee a b; rm -r old; mkdir new; echo 3 | tee new/1 new/2")]).await;
    let path = address(&run, "undo");
    by_hand(&home, "echo 4 > b");
    assert_conflict(&home, &app, &path, json!({}), "b").await;
    assert_eq!(app.send("POST", &path, json!({ "paths": ["a", "../token"] })).await.0, 404);

    let some = app.post(&path, json!({ "paths": ["a", "new/1", "old/deep/x"] })).await;
    assert_eq!(
        summary(&some),
        [
            "changed a undone",
            "changed b",
            "made new/1 undone",
            "made new/2",
            "deleted old/deep/x undone",
            "deleted old/y"
        ]
    );
    assert_eq!(socket.until("run.undone").await["run"], run["id"]);
    assert_eq!(download(&app, &some["changes"][2]["file"]).await, "3\n");

    by_hand(&home, "echo 2 > b");
    let printed = home.cli(&["undo", text(&run["id"])]).await;
    assert_eq!(printed.stdout, "Restored b\nRemoved new/2\nRestored old/y\n", "{printed:?}");
    assert_eq!(workspace(&home), before);
    by_hand(&home, "echo later > a");
    undo(&app, &run).await;
    assert_eq!(home.read("workspace/a"), "later\n");
}

#[tokio::test]
async fn undo_keeps_what_the_user_added_and_follows_no_link() {
    let (home, _model) = worker("").await;
    let elsewhere = home.user().join("elsewhere");
    by_hand(&home, &format!("mkdir docs {}; echo 1 | tee docs/a file", elsewhere.display()));
    let app = home.start().await;
    let run = work(&app, &[shell("rm docs/a file; mkdir file made; touch file/x made/x")]).await;
    let path = address(&run, "undo");

    by_hand(&home, &format!("rmdir docs; ln -s {} docs", elsewhere.display()));
    assert_conflict(&home, &app, &path, json!({}), "docs").await;
    assert!(tree(&elsewhere).is_empty());
    by_hand(&home, "rm docs; touch file/mine made/mine");
    assert_conflict(&home, &app, &path, json!({}), "file/mine").await;
    by_hand(&home, "rm file/mine");
    undo(&app, &run).await;
    by_hand(&home, "test -s docs/a -a -f file -a $(ls made) = mine");
}

#[tokio::test]
async fn exchanges_and_allowed_folders_are_undone_and_only_in_the_runs_workspace() {
    let (home, _model) = worker("filesystem: { allowed_paths: [~/shared] }").await;
    let shared = home.user().join("shared");
    by_hand(
        &home,
        &format!("mkdir -p d/e {0}; echo 1 > d/e/f; echo 2 > g; echo 3 > {0}/s", shared.display()),
    );
    let before = (workspace(&home), tree(&shared));
    let app = home.start().await;
    let exchange = "import ctypes; assert ctypes.CDLL(None).renameat2(-100, b'd', -100, b'g', 2) == 0";
    let calls = [
        json!(["execute_code", { "language": "python", "code": exchange }]),
        write("~/shared/new/n", "4"),
        shell(&format!("mv {}/s .", shared.display())),
    ];
    let run = work(&app, &calls).await;
    assert!(summary(&changes(&app, &run).await).contains(&format!("deleted {}/s", shared.display())));
    app.stop().await;

    let app = home.start_with(&["--workspace", shared.to_str().unwrap()]).await;
    let (status, refusal) = app.send("POST", &address(&run, "undo"), json!({})).await;
    assert!(status == 409 && text(&refusal["error"]).contains("workspace"), "{refusal}");
    app.stop().await;
    assert_eq!(home.cli(&["undo", text(&run["id"])]).await.code, Some(0));
    assert_eq!((workspace(&home), tree(&shared)), before);
}

#[tokio::test]
async fn a_waiting_run_can_be_undone_and_an_edit_between_its_calls_is_never_taken_back() {
    let (home, _model) = worker("").await;
    by_hand(&home, "echo 1 | tee a b");
    let app = home.start().await;
    let run =
        app.run(request(&[shell("echo 2 | tee a b"), outside("true"), shell("echo 3 | tee -a a b")])).await;
    assert_eq!(run["status"], "waiting");
    app.post(&address(&run, "undo"), json!({ "paths": ["a"] })).await;
    work(&app, &[write("b", "another run's\n")]).await;
    app.decide(json!({ "decision": "approve" })).await;

    let all = undo(&app, &run).await;
    assert_eq!([home.read("workspace/a"), home.read("workspace/b")], ["1\n", "another run's\n"]);
    let id = text(&all["lasting"][1])
        .strip_prefix("Something else changed b")
        .unwrap()
        .rsplit('/')
        .next()
        .unwrap();
    assert_eq!(download(&app, &json!({ "id": id.trim_end_matches('.') })).await, "1\n");
}

#[tokio::test]
async fn parallel_stages_on_one_file_are_undone_to_the_runs_start() {
    let (home, _model) = worker("").await;
    by_hand(&home, "echo 0 > log");
    let before = workspace(&home);
    let stage =
        |id: &str, command: &str| json!({ "id": id, "tool": "run_command", "args": { "command": command } });
    let mut stages = [
        stage("slow", "echo 1 >> log; until test -e done; do sleep 0.02; done; echo 3 >> log"),
        stage("quick", "until grep -q 1 log; do sleep 0.02; done; echo 2 >> log"),
        stage("last", "touch done"),
    ];
    stages[2]["after"] = json!(["quick"]);
    let pipeline = json!({ "stages": stages });
    home.write("pipelines/both.yaml", pipeline.to_string());
    let app = home.start().await;
    let run = app.run(json!({ "message": "go", "pipeline": "both" })).await;
    assert_eq!(home.read("workspace/log"), "0\n1\n2\n3\n", "{run:#}");
    assert_eq!(undo(&app, &run).await["lasting"], json!([]));
    assert_eq!(workspace(&home), before);
}

#[tokio::test]
async fn a_retry_rewinds_all_the_turns_that_it_replaces_or_none() {
    let (home, _model) = worker("").await;
    let app = home.start().await;
    let turn = |command: &str, replaces: &Value| {
        let mut turn = request(&[shell(command)]);
        (turn["conversation"], turn["replaces"], turn["rewind"]) =
            ("talk".into(), replaces["id"].clone(), true.into());
        turn
    };
    app.run(turn("echo 1 > a", &Value::Null)).await;
    let second = app.run(turn("echo 2 >> a; mkdir d; touch d/b", &Value::Null)).await;
    app.run(turn("echo 3 >> a; touch d/c", &Value::Null)).await;

    by_hand(&home, "echo mine > d/b");
    assert_conflict(&home, &app, "/api/runs", turn("cat a; ls", &second), "d/b").await;
    assert_eq!(app.get("/api/conversations/talk").await["runs"].as_array().unwrap().len(), 3);
    by_hand(&home, ": > d/b");
    assert_eq!(app.run(turn("cat a; ls", &second)).await["output"], "1\na");
}
