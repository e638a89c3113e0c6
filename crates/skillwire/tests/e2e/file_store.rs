//! Uploads and downloads, who may make them, and how long the bytes are kept.

use std::path::PathBuf;

use serde_json::{Value, json};
use skillwire_testkit::{App, Home, eventually};

use crate::backup::{back_up, empty_home, succeeds};
use crate::support::*;

async fn post_file(app: &App, token: &str, name: &str, bytes: impl Into<reqwest::Body>) -> (u16, Value) {
    let request = reqwest::Client::new().post(format!("{}/api/files", app.url)).bearer_auth(token);
    let response = request.query(&[("name", name)]).body(bytes).send().await.unwrap();
    (response.status().as_u16(), response.json().await.unwrap())
}

/// Gives the file's id.
pub async fn upload(app: &App, name: &str, bytes: impl Into<reqwest::Body>) -> Value {
    let (status, file) = post_file(app, &app.token, name, bytes).await;
    assert_eq!(status, 200, "{file}");
    file["id"].clone()
}

async fn fetch(app: &App, token: &str, id: &Value) -> reqwest::Response {
    reqwest::Client::new()
        .get(format!("{}/api/files/{}", app.url, text(id)))
        .bearer_auth(token)
        .send()
        .await
        .unwrap()
}

pub async fn download(app: &App, id: &Value) -> Vec<u8> {
    fetch(app, &app.token, id).await.error_for_status().unwrap().bytes().await.unwrap().into()
}

/// Every file on the disk that has bytes of a stored one.
fn stored(home: &Home) -> Vec<PathBuf> {
    let entries =
        ["files", "attachments"].into_iter().flat_map(|folder| walkdir::WalkDir::new(home.path(folder)));
    let files = entries.flatten().filter(|entry| entry.file_type().is_file() && entry.file_name() != ".lock");
    files.map(walkdir::DirEntry::into_path).collect()
}

fn varied_bytes(count: usize) -> Vec<u8> {
    (0..count).map(|place| (place % 251) as u8).collect()
}

#[tokio::test]
async fn a_file_comes_back_whole_under_any_name_and_is_stored_once() {
    let home = home();
    let app = home.start().await;
    let bytes = varied_bytes(9 << 20);
    let (_, file) = post_file(&app, &app.token, "../\"отчёт\"; 語.html", bytes.clone()).await;
    let expected = json!({ "id": file["id"], "name": "../\"отчёт\"; 語.html", "media_type": "text/html", "size": 9 << 20 });
    assert_eq!(file, expected);

    let response = fetch(&app, &app.token, &file["id"]).await;
    let name = "..%2F%22%D0%BE%D1%82%D1%87%D1%91%D1%82%22%3B%20%E8%AA%9E.html";
    assert_eq!(response.headers()["content-disposition"], format!("attachment; filename*=UTF-8''{name}"));
    assert_eq!(response.headers()["content-security-policy"], "sandbox; default-src 'none'");
    assert!(response.bytes().await.unwrap() == bytes);

    upload(&app, "again.bin", bytes).await;
    assert_eq!(stored(&home).len(), 1);
    assert!(download(&app, &upload(&app, "empty.txt", "").await).await.is_empty());
    for name in ["", "a\nb"] {
        assert_eq!(post_file(&app, &app.token, name, "x").await.0, 400);
    }
}

#[tokio::test]
async fn a_file_past_the_limit_is_refused_and_leaves_nothing() {
    let (home, _model) = scripted("limits: { file_bytes: 2048 }", wrap).await;
    let app = home.start().await;
    let pieces =
        futures_util::stream::iter([1024, 1025].map(|size| Ok::<_, std::io::Error>(vec![1u8; size])));
    for body in [vec![1u8; 2049].into(), reqwest::Body::wrap_stream(pieces)] {
        let (status, refusal) = post_file(&app, &app.token, "big.bin", body).await;
        assert_eq!(status, 413);
        assert_eq!(refusal["error"], "\"big.bin\" is larger than `limits.file_bytes`, which is 2 KiB");
    }
    assert_eq!(stored(&home), Vec::<PathBuf>::new());
    upload(&app, "fits.bin", vec![1u8; 2048]).await;
    let (status, refusal) = app.send("POST", "/api/runs", json!({ "message": "x", "files": ["none"] })).await;
    assert_eq!(status, 404);
    assert_mentions(&refusal["error"], "no file with the id");
}

#[tokio::test]
async fn a_token_reaches_its_own_files_and_with_read_those_of_runs() {
    let key = "sk-9fK2mQ7xL4pZ8vN1bC6dT3";
    let provider = format!("  other: {{ base_url: \"http://127.0.0.1:9/v1\", api_key: {key} }}");
    let (home, _model) = scripted(&provider, wrap).await;
    let app = home.start().await;
    let token = async |scope: &str| {
        text(&app.post("/api/tokens", json!({ "name": scope, "scopes": [scope] })).await["token"]).to_owned()
    };
    let (chat, read) = (token("chat").await, token("read").await);
    let status = async |token: &str, id: &Value| fetch(&app, token, id).await.status().as_u16();

    let own = post_file(&app, &chat, "own.txt", "own").await.1["id"].clone();
    let owners = upload(&app, "private.txt", "private").await;
    let with_key = upload(&app, "settings.txt", format!("{}{key}", " ".repeat((1 << 20) - 5))).await;
    assert_eq!(
        [status(&chat, &own).await, status(&read, &owners).await, status("", &own).await],
        [200, 404, 401]
    );
    assert_eq!(post_file(&app, &read, "x.txt", "x").await.0, 403);

    app.run(json!({ "message": "/plan it", "files": [owners, with_key] })).await;
    assert_eq!([status(&read, &owners).await, status(&chat, &owners).await], [200, 404]);
    assert_eq!([status(&read, &with_key).await, status(&app.token, &with_key).await], [403, 200]);
    let history = json!([{ "message": "a", "answer": "b", "files": [owners] }]);
    for request in [
        json!({ "message": "x", "files": [owners] }),
        json!({ "message": "x", "context": { "history": history } }),
    ] {
        let start =
            reqwest::Client::new().post(format!("{}/api/runs", app.url)).bearer_auth(&chat).json(&request);
        assert_eq!(start.send().await.unwrap().status(), 404);
    }
}

#[tokio::test]
async fn files_go_with_the_last_conversation_that_has_them() {
    let (home, _model) = scripted("", wrap).await;
    let app = home.start().await;
    let (shared, single) =
        (upload(&app, "shared.txt", "shared").await, upload(&app, "single.txt", "single").await);
    app.run(json!({ "message": "/plan a", "conversation": "a", "files": [shared, single] })).await;
    app.run(json!({ "message": "/plan b", "conversation": "b", "files": [shared] })).await;

    app.ok("DELETE", "/api/conversations/a", Value::Null).await;
    assert_eq!(fetch(&app, &app.token, &single).await.status(), 404);
    assert_eq!(download(&app, &shared).await, b"shared");
    assert!(stored(&home).iter().all(|path| std::fs::read(path).unwrap() == b"shared"));
    app.ok("DELETE", "/api/conversations/b", Value::Null).await;
    assert_eq!(stored(&home), Vec::<PathBuf>::new());
}

#[tokio::test]
async fn retention_takes_the_files_of_old_runs_and_uploads_that_were_never_sent() {
    let (home, model) = scripted("", wrap).await;
    let app = home.start().await;
    upload(&app, "unsent.txt", "unsent").await;
    for name in ["old", "new"] {
        app.run(json!({ "message": format!("/plan {name}"), "files": [upload(&app, name, name).await] }))
            .await;
    }
    app.stop().await;
    crate::restoring::alter(
        &home,
        "UPDATE runs SET updated_at = 1 WHERE message = '/plan old'; UPDATE files SET expires_at = 1",
    )
    .await;
    home.configure(&model.base_url(), "retention: { days: 30 }");
    let _app = home.start().await;
    let is_swept = || stored(&home).iter().all(|path| std::fs::read(path).is_ok_and(|bytes| bytes == b"new"));
    eventually("the sweep", async || is_swept().then_some(())).await;
    assert_eq!(stored(&home).len(), 2);
}

#[tokio::test]
async fn a_backup_brings_files_to_a_new_home() {
    let (home, model) = scripted("", wrap).await;
    let app = home.start().await;
    let file = upload(&app, "notes.txt", "the notes").await;
    app.run(json!({ "message": "/summarize it", "conversation": "c", "files": [file] })).await;
    let backup = back_up(&home).await;

    let moved = empty_home();
    succeeds(moved.cli(&["restore", &backup]).await);
    let app = moved.start().await;
    assert_eq!(download(&app, &file).await, b"the notes");
    app.run(json!({ "message": "/summarize again", "conversation": "c" })).await;
    let first_turn = model.requests()[1].body["messages"][1].to_string();
    assert!(
        first_turn.contains("the notes") && first_turn.contains(moved.path("attachments").to_str().unwrap())
    );
}

#[tokio::test]
#[ignore = "needs PostgreSQL at SKILLWIRE_TEST_POSTGRES"]
async fn servers_with_homes_of_their_own_share_files() {
    let (url, model) = (new_database(), skillwire_testkit::ScriptedModel::start(wrap).await);
    let homes = [(); 2].map(|()| home().with_database(&url).with_model(&model, ""));
    let (first, second) = (homes[0].start().await, homes[1].start().await);
    let bytes = varied_bytes((1 << 20) + 7);
    let (large, note) =
        (upload(&first, "large.bin", bytes.clone()).await, upload(&first, "note.txt", "a note").await);
    assert!(download(&second, &large).await == bytes);
    let run =
        second.run(json!({ "message": "/summarize it", "conversation": "c", "files": [large, note] })).await;
    assert_mentions(&run["output"], "a note");

    second.ok("DELETE", "/api/conversations/c", Value::Null).await;
    assert_eq!(fetch(&first, &first.token, &note).await.status(), 404);
    psql(&url, "SELECT 1 / (1 - LEAST(COUNT(*), 1)) FROM file_parts");
    first.stop().await;
    let _first = homes[0].start().await;
    eventually("the sweep", async || homes.iter().all(|home| stored(home).is_empty()).then_some(())).await;
}
