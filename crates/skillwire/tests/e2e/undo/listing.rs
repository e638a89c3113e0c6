//! The list of a run's changes, their diffs, and who may see them.

use skillwire_testkit::{ScriptedMcp, events};

use super::*;

#[tokio::test]
async fn each_call_reports_what_it_changed_and_the_run_keeps_the_files_as_it_left_them() {
    let (home, _model) = worker("").await;
    by_hand(&home, "echo old > kept; echo gone > gone; echo same > same");
    let app = home.start().await;
    let calls = [
        write("out/report.md", "one"),
        shell(
            "echo two > out/report.md; echo new > kept; rm gone; echo same > same; : > t; rm t; : > $TMPDIR/x; : > later",
        ),
        json!(["todo", { "items": [{ "text": "Check" }] }]),
        shell("rm later; mkdir empty"),
    ];
    let run = work(&app, &calls).await;
    let reported: Vec<_> = events(&run, "files.changed").into_iter().map(summary).collect();
    assert_eq!(
        reported,
        [
            vec!["made out/report.md"],
            vec!["deleted gone", "changed kept", "made later", "made out/report.md", "unchanged same"],
            vec!["made empty/", "unchanged later"]
        ]
    );
    assert!(events(&run, "files.changed")[0]["n"].as_u64() < events(&run, "tool.finished")[0]["n"].as_u64());

    by_hand(&home, "echo mine > out/report.md");
    let files = run["files"].as_array().unwrap();
    assert_eq!(
        files.iter().map(|file| text(&file["path"])).collect::<Vec<_>>(),
        ["kept", "out/report.md", "same"]
    );
    assert_eq!((text(&files[1]["name"]), download(&app, &files[1]).await.as_str()), ("report.md", "two\n"));
    let all = changes(&app, &run).await;
    assert_eq!(summary(&all), ["made empty/", "deleted gone", "changed kept", "made out/report.md"]);
    assert_eq!(download(&app, &all["changes"][1]["before"]).await, "gone\n");

    app.ok("DELETE", &format!("/api/conversations/{}", text(&run["conversation"])), Value::Null).await;
    assert!(!tree(&home.path("files")).values().any(|stored| stored.contains("gone")));
    if !on_postgres() {
        let rows =
            sqlx::query("SELECT * FROM run_changes").fetch_all(&mut sqlite(&home).await).await.unwrap();
        assert!(rows.is_empty());
    }
}

#[tokio::test]
async fn a_job_that_writes_the_same_bytes_again_gives_its_files_with_nothing_to_undo() {
    let (home, _model) = worker("").await;
    by_hand(&home, "printf a > by-tool; echo b > by-code; echo c > opened; touch -d yesterday *");
    let app = home.start().await;
    let run = work(&app, &[write("by-tool", "a"), shell("echo b > by-code; : >> opened")]).await;
    let files = run["files"].as_array().unwrap();
    assert_eq!(files.iter().map(|file| text(&file["path"])).collect::<Vec<_>>(), ["by-tool", "by-code"]);
    assert_eq!(download(&app, &files[1]).await, "b\n");
    assert_eq!(changes(&app, &run).await["changes"], json!([]));
}

#[tokio::test]
async fn diffs_show_text_and_documents_and_hide_keys() {
    const KEY: &str = "sk-proj-4f9a1c7e2b8d4e6fa0c3b5d7e9f1a2c4";
    let (home, _model) = worker(&format!("sandbox: {{ env: {{ API_KEY: {KEY} }} }}")).await;
    let workbook = Path::new(env!("CARGO_MANIFEST_DIR")).join("../documents/tests/files/sales.xlsx");
    home.write("workspace/source", std::fs::read(workbook).unwrap());
    by_hand(&home, "printf 'a\\nb\\n' > text; : > script; chmod 644 script");
    let app = home.start().await;
    let command = "echo $API_KEY >> text; chmod 755 script; printf '\\0\\1' > data; seq 200000 > long; cp source s.xlsx";
    let run = work(&app, &[shell(command)]).await;
    let diff = async |path: &str| app.get(&address(&run, &format!("diff?path={path}"))).await;

    assert_eq!(diff("text").await["diff"], "--- text\n+++ text\n@@ -1,2 +1,3 @@\n a\n b\n+[redacted key]\n");
    assert_eq!(diff("script").await["note"], "Its mode changed from 644 to 755.");
    assert_mentions(&diff("s.xlsx").await["diff"], "+| ");
    let (data, long) = (diff("data").await, diff("long").await);
    assert!(data["diff"].is_null() && text(&data["note"]).contains("binary"), "{data}");
    assert!(text(&long["diff"]).len() <= 512 << 10 && text(&long["note"]).contains("Only the start"));
    assert_eq!(app.send("GET", &address(&run, "diff?path=../token"), Value::Null).await.0, 404);
}

#[tokio::test]
async fn a_folder_of_packages_is_one_change_and_a_users_folder_is_covered_in_full() {
    let (home, _model) = worker("").await;
    let tag = "echo Signature: 8a477f597d28d172789f06886806bc55 >";
    by_hand(
        &home,
        "mkdir -p old/node_modules/p moved/node_modules target mine; echo 1 | tee old/node_modules/p/i target/t mine/m",
    );
    let app = home.start().await;
    let calls = [
        shell(
            "mkdir -p node_modules/p .venv/bin; touch node_modules/p/{1..50} .venv/bin/python .venv/pyvenv.cfg",
        ),
        shell(&format!("mkdir tmp1; {tag} tmp1/CACHEDIR.TAG; mv tmp1 build; touch build/{{1..50}}")),
        shell(&format!(
            "touch build/more node_modules/more; echo 2 > old/node_modules/p/i; {tag} mine/CACHEDIR.TAG"
        )),
        shell("rm target/t mine/m; mv moved there"),
    ];
    let run = work(&app, &calls).await;
    assert_eq!(run["files"].as_array().unwrap().len(), 1);
    assert_eq!(
        summary(&undo(&app, &run).await),
        [
            "made .venv/ undone",
            "made build/ undone",
            "made mine/CACHEDIR.TAG undone",
            "deleted mine/m undone",
            "deleted moved/node_modules/ !",
            "made node_modules/ undone",
            "changed old/node_modules/ !",
            "deleted target/t undone",
            "made there/node_modules/ !",
        ]
    );
    by_hand(
        &home,
        "test ! -e .venv -a ! -e build -a ! -e node_modules -a -s mine/m -a -s target/t -a -d there/node_modules",
    );
    let (status, refusal) =
        app.send("POST", &address(&run, "undo"), json!({ "paths": ["old/node_modules/"] })).await;
    assert!(status == 409 && text(&refusal["error"]).contains("No copies are kept"), "{refusal}");
}

#[tokio::test]
async fn what_cannot_be_undone_is_said() {
    let server = ScriptedMcp::start(&["create_issue"]).await;
    let servers = json!({ "tracker": server.http() });
    let (home, _model) = worker(&format!(
        "limits: {{ file_bytes: 2000 }}\nsandbox: {{ network: true }}\nmcp_servers: {servers}"
    ))
    .await;
    by_hand(&home, "seq 1000 | tee large moved; echo 1 | tee small gone .env; mkdir .git");
    let app = home.start().await;
    let calls = [
        json!(["mcp__tracker__create_issue", {}]),
        shell("echo > large"),
        outside("echo 2 | tee small made .env .git/HEAD; rm gone; mv moved there"),
    ];
    assert_eq!(app.run(request(&calls)).await["status"], "waiting");
    let run = app.decide(json!({ "decision": "approve" })).await;
    let all = undo(&app, &run).await;
    assert_eq!(
        summary(&all),
        [
            "deleted gone undone",
            "changed large !",
            "made made undone",
            "deleted moved !",
            "changed small undone",
            "made there !"
        ]
    );
    assert_mentions(&all["changes"][1]["obstacle"], "limits.file_bytes");
    for (sentence, part) in
        ["create_issue of the MCP server tracker", "outside the sandbox", "the network"].iter().enumerate()
    {
        assert_mentions(&all["lasting"][sentence], part);
    }
    by_hand(&home, "test \"$(cat small gone .git/HEAD)\" = $'1\\n1\\n2' -a ! -e made -a -s there");
}

#[tokio::test]
async fn a_new_folder_of_packages_stays_if_it_may_hold_the_only_copy_of_a_file() {
    let (home, _model) = worker("limits: { file_bytes: 2000 }").await;
    by_hand(&home, "seq 1000 > large");
    let app = home.start().await;
    let run = work(&app, &[shell("mkdir node_modules; mv large node_modules")]).await;
    assert_eq!(summary(&undo(&app, &run).await), ["deleted large !", "made node_modules/ !"]);
    by_hand(&home, "test -s node_modules/large");
}

#[tokio::test]
async fn a_token_reads_and_undoes_only_what_its_scopes_cover() {
    let (home, _model) = worker("").await;
    let mut app = home.start().await;
    let owners = work(&app, &[write("a", "x")]).await;
    let mut tokens = Vec::new();
    for scopes in [&["chat"][..], &["read", "chat"], &["read", "manage"]] {
        tokens.push(app.post("/api/tokens", json!({ "name": scopes.concat(), "scopes": scopes })).await);
    }
    for (token, expected) in tokens.iter().zip([[404, 404, 404], [200, 200, 403], [200, 200, 200]]) {
        app.token = text(&token["token"]).into();
        let mut statuses = Vec::new();
        for (method, rest) in [("GET", "changes"), ("GET", "diff?path=a"), ("POST", "undo")] {
            statuses.push(app.send(method, &address(&owners, rest), Value::Null).await.0);
        }
        assert_eq!(statuses, expected);
    }
    app.token = text(&tokens[0]["token"]).into();
    let mut own = request(&[write("b", "x")]);
    own["wait"] = true.into();
    assert_eq!(summary(&undo(&app, &app.post("/api/runs", own).await).await), ["made b undone"]);
}
