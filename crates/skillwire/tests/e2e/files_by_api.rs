//! Files in and out by the command line, webhooks, the MCP server and the OpenAI-compatible route.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use skillwire_testkit::{Answer, App, Home, McpClient, Recorded};

use crate::support::*;

pub const PICTURE: &[u8] = include_bytes!("../../../documents/tests/files/flag.png");
/// With it, a picture causes a notice.
const BLIND: &str = "  blind: { base_url: 'URL', images: false }\n";
pub const ODD_NAME: &str = "../\"売上\"; 1.csv";
const SECRET: &str = "a secret for the hook";
const COMPLETIONS: &str = "/v1/chat/completions";

/// The names and bytes of the newest run's attachments.
pub async fn attached(app: &App) -> Vec<(String, Vec<u8>)> {
    let mut files = Vec::new();
    for file in app.get("/api/runs").await["runs"][0]["attachments"].as_array().unwrap() {
        let response =
            app.request(Method::GET, &format!("/api/files/{}", text(&file["id"]))).send().await.unwrap();
        files.push((text(&file["name"]).to_owned(), response.bytes().await.unwrap().into()));
    }
    files
}

pub fn file(name: &str, bytes: impl AsRef<[u8]>) -> (String, Vec<u8>) {
    (name.into(), bytes.as_ref().into())
}

/// The skill `maker` writes a file, and `blind` has a model that cannot see.
pub async fn with_skills(
    config: &str,
    script: fn(&Recorded) -> Answer,
) -> (Home, skillwire_testkit::ScriptedModel) {
    let (home, model) = scripted("", script).await;
    home.configure(
        &model.base_url(),
        &format!("{}{AUTONOMOUS}\n{config}", BLIND.replace("URL", &model.base_url())),
    );
    skill(&home, "maker", "tools: [write_file, read_file]");
    skill(&home, "blind", "model: blind:model");
    (home, model)
}

fn make_or_wrap(request: &Recorded) -> Answer {
    match (&*speaker(request), request.tool_results().len()) {
        ("maker", 0) => Answer::call("write_file", json!({ "path": "out/total.csv", "content": "3" })),
        ("maker", _) => Answer::text("Made."),
        _ => wrap(request),
    }
}

/// How many files the home has, stored or on their way.
fn stored(home: &Home) -> usize {
    let entries = walkdir::WalkDir::new(home.path("files")).into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file() && entry.file_name() != ".lock").count()
}

async fn answer(request: RequestBuilder) -> (u16, Value) {
    let response = request.send().await.unwrap();
    (response.status().as_u16(), response.json().await.unwrap())
}

#[tokio::test]
async fn the_command_line_attaches_files_and_names_those_that_were_made() {
    let (home, model) = with_skills("limits: { file_bytes: 3000000 }", make_or_wrap).await;
    let (table, large) = ("\"売上\" &1.csv", vec![7; 2_000_000]);
    for (name, bytes) in
        [(table, &b"a,b"[..]), ("flag.png", PICTURE), ("large", &large), ("huge", &[0; 3_000_001])]
    {
        std::fs::write(home.user().join(name), bytes).unwrap();
    }
    for (path, cause) in
        [("missing", "cannot attach missing"), (".", "folder"), ("huge", "limits.file_bytes")]
    {
        let printed = home.cli(&["run", "go", "--file", table, "--file", path]).await;
        assert!(printed.code == Some(1) && printed.stderr.contains(cause), "{printed:#?}");
    }
    assert_eq!((model.count(), stored(&home)), (0, 0));

    let made = home.cli(&["run", "/maker go", "--file", table, "--file", "large"]).await;
    let line = format!("wrote {}\n", home.path("workspace/out/total.csv").display());
    assert!(made.stdout == "Made.\n" && made.stderr.ends_with(&line), "{made:#?}");
    let app = home.start().await;
    assert!(attached(&app).await == [file(table, "a,b"), file("large", &large)]);

    let noted = home.cli(&["run", "--skill", "blind", "--file", "flag.png"]).await;
    assert!(
        noted.code == Some(0) && noted.stderr.starts_with("note: ") && !noted.stdout.contains("note: "),
        "{noted:#?}"
    );
    assert_eq!(attached(&app).await, [file("flag.png", PICTURE)]);
}

fn form(parts: &[(&str, &[u8])]) -> Vec<u8> {
    let part = |(names, bytes): &(&str, &[u8])| {
        [format!("--edge\r\nContent-Disposition: form-data; {names}\r\n\r\n").as_bytes(), bytes, b"\r\n"]
            .concat()
    };
    parts.iter().flat_map(part).chain(*b"--edge--\r\n").collect()
}

#[tokio::test]
async fn a_webhook_takes_forms_and_files_and_keeps_nothing_of_a_stranger_or_a_repeat() {
    let hook = |name: &str| format!("{name}: {{ pipeline: {name}, secret: {SECRET} }}");
    let limits = "limits: { message_bytes: 200, file_bytes: 1000000 }";
    let (home, _model) =
        with_skills(&format!("webhooks: {{ {}, {} }}\n{limits}", hook("pass"), hook("look")), wrap).await;
    home.write("pipelines/pass.yaml", "stages: [{ id: in, from: webhook }]");
    home.write("pipelines/look.yaml", "stages: [{ id: a, skill: blind }]");
    let app = home.start().await;
    let call = |path: &str, body: &[u8]| {
        app.http.post(format!("{}/hooks/{path}", app.url)).query(&[("wait", "true")]).body(body.to_vec())
    };
    let send_form =
        |body: &[u8]| call("pass", body).header("content-type", "multipart/form-data; boundary=edge");
    let signature = |body: &[u8]| {
        let mac = Hmac::<sha2::Sha256>::new_from_slice(SECRET.as_bytes()).unwrap();
        format!("sha256={}", hex::encode(mac.chain_update(body).finalize().into_bytes()))
    };
    let large = vec![0xff; 600_000];
    let body = form(&[
        ("name=\"a\"; filename=\"../%22売上\\\"; 1.csv\"", b"a,b"),
        ("name=\"message\"", b"Sum it"),
        ("name=\"b\"; filename*=UTF-8''%C3%A9%0A.bin", &large),
        ("name=\"unused\"; filename=\"\"", b""),
    ]);
    let too_large =
        form(&[("name=\"a\"; filename=\"a\"", b"a"), ("name=\"b\"; filename=\"b\"", &[0; 1_000_001])]);
    for (request, status) in [
        (send_form(&body).header("x-hub-signature-256", signature(b"other")), 401),
        (call("pass", PICTURE).header("x-hub-signature-256", signature(b"other")), 401),
        (send_form(&body[..body.len() - 100]).bearer_auth(SECRET), 400),
        (send_form(&too_large).bearer_auth(SECRET), 413),
        (send_form(&form(&[("name=\"message\"", &[b'x'; 201])])).bearer_auth(SECRET), 413),
        (call("pass", b"caf\xe9").header("content-type", "text/plain").bearer_auth(SECRET), 400),
    ] {
        let (got, failure) = answer(request).await;
        assert_eq!((got, stored(&home)), (status, 0), "{failure}");
    }

    let keyed = |body: &[u8]| {
        answer(send_form(body).header("x-hub-signature-256", signature(body)).header("idempotency-key", "k"))
    };
    let (_, first) = keyed(&body).await;
    assert_eq!(first["output"], "Sum it");
    assert!(attached(&app).await == [file(ODD_NAME, "a,b"), file("é .bin", &large)]);
    assert_eq!((keyed(&form(&[("name=\"a\"; filename=\"a\"", b"new")])).await.1, stored(&home)), (first, 2));

    let fields = form(&[("name=\"to\"", b"a"), ("name=\"to\"", b"b"), ("name=\"message\"", b"Hi")]);
    assert_eq!(
        answer(send_form(&fields).bearer_auth(SECRET)).await.1["output"],
        r#"{"to":["a","b"],"message":"Hi"}"#
    );
    answer(call("pass?filename=long.txt", &[b'x'; 300]).bearer_auth(SECRET)).await;
    assert_eq!(attached(&app).await, [file("long.txt", [b'x'; 300])]);
    let (_, looked) = answer(call("look", PICTURE).header("x-hub-signature-256", signature(PICTURE))).await;
    assert_eq!(attached(&app).await, [file("body.png", PICTURE)]);
    assert_mentions(&looked["notices"][0], "blind:model");
}

#[tokio::test]
async fn an_mcp_client_attaches_files_and_reads_those_of_its_own_runs() {
    let (home, _model) = with_skills("", make_or_wrap).await;
    let app = home.start().await;
    let client = async |name: &str| {
        let made = app.post("/api/tokens", json!({ "name": name, "scopes": ["chat"] })).await;
        McpClient::over_http(&app, text(&made["token"])).await
    };
    let (mut own, mut other) = (client("own").await, client("other").await);
    let run = |skill: &str, files: Value| json!({ "name": skill, "message": "go", "files": files });
    let made = own.call("run_skill", run("maker", json!([{ "name": ODD_NAME, "text": "a,b" }]))).await;
    assert_eq!(attached(&app).await, [file(ODD_NAME, "a,b")]);
    let link = &made["content"][1];
    assert_eq!((text(&link["type"]), text(&link["name"])), ("resource_link", "total.csv"));
    let uri = json!({ "uri": link["uri"] });
    assert_eq!(own.request("resources/read", uri.clone()).await["result"]["contents"][0]["text"], "3");
    assert_mentions(&other.request("resources/read", uri).await["error"]["message"], "no file");

    let by_id = json!({ "id": made["structuredContent"]["files"][0]["id"] });
    let picture = json!({ "name": "flag.png", "base64": BASE64_STANDARD.encode(PICTURE) });
    let noted = own.call("run_skill", run("blind", json!([by_id, picture]))).await;
    assert_eq!(attached(&app).await, [file("total.csv", "3"), file("flag.png", PICTURE)]);
    assert_mentions(&noted["content"][1]["text"], "blind:model");
    for (attachment, cause) in [
        (by_id, "no file"),
        (json!({ "path": "config.yaml" }), "unknown field `path`"),
        (json!({ "name": "a" }), "either `text` or `base64`"),
        (json!({ "name": "a", "base64": "?!" }), "not Base64"),
    ] {
        let refusal = other.text("run_skill", run("planner", json!([attachment]))).await.unwrap_err();
        assert!(refusal.contains(cause), "{refusal}");
    }

    // Larger than the other routes take, and than the MCP library does by default.
    let (mut relayed, large) = (McpClient::over_stdio(&home).await, "\0\0\0".repeat(4_300_000));
    let encoded = "AAAA".repeat(large.len() / 3);
    relayed.text("run_skill", run("planner", json!([{ "name": "large", "base64": encoded }]))).await.unwrap();
    let uri =
        format!("skillwire://files/{}", text(&app.get("/api/runs").await["runs"][0]["attachments"][0]["id"]));
    assert!(
        relayed.request("resources/read", json!({ "uri": uri })).await["result"]["contents"][0]["blob"]
            == encoded
    );
}

#[tokio::test]
async fn an_openai_client_sends_images_and_files_and_its_history_is_stored_once() {
    let (home, model) = with_skills("", make_or_wrap).await;
    let app = home.start().await;
    let image = |url: &str| json!({ "type": "image_url", "image_url": { "url": url } });
    let document = |file: Value| json!({ "type": "file", "file": file });
    let user = |parts: &[Value]| json!({ "role": "user", "content": parts });
    let ask =
        |skill: &str, messages: &[Value]| json!({ "model": format!("skill/{skill}"), "messages": messages });
    let first = user(&[
        image(&format!("data:image/png;base64,{}", BASE64_STANDARD.encode(PICTURE))),
        document(json!({ "filename": ODD_NAME, "file_data": "data:text/csv;base64,YSxi" })),
    ]);
    let noted = app.post(COMPLETIONS, ask("blind", std::slice::from_ref(&first))).await;
    assert_mentions(&noted["notices"][0], "blind:model");
    assert_eq!(attached(&app).await, [file("image-1.png", PICTURE), file(ODD_NAME, "a,b")]);
    let earlier = app.get("/api/runs").await["runs"][0]["attachments"].clone();

    let history = [
        first,
        json!({ "role": "assistant", "content": "A flag." }),
        user(&[json!({ "type": "text", "text": "Sum it" })]),
    ];
    let made = app.post(COMPLETIONS, ask("maker", &history)).await;
    let run = app.get(&format!("/api/runs/{}", text(&made["id"]).trim_start_matches("chatcmpl-"))).await;
    assert_eq!(
        run["events"][0]["context"]["history"][0]["files"],
        json!([earlier[0]["id"], earlier[1]["id"]])
    );
    assert!(model.requests()[1].body["messages"][1].to_string().contains("data:image/png;base64,"));

    // Larger than the other routes take.
    let large = document(json!({ "file_data": "AAAA".repeat(2_200_000) }));
    let mut request = ask(
        "blind",
        &[user(&[
            document(json!({ "file_id": made["files"][0]["id"] })),
            document(json!({ "file_id": earlier[0]["id"] })),
            large,
        ])],
    );
    request["stream"] = true.into();
    let streamed =
        app.request(Method::POST, COMPLETIONS).json(&request).send().await.unwrap().text().await.unwrap();
    assert!(streamed.contains(r#""notices":[""#), "{streamed}");
    assert!(
        attached(&app).await
            == [file("total.csv", "3"), file("image-1.png", PICTURE), file("file-3", vec![0; 6_600_000])]
    );

    let calls = model.count();
    for (message, status, cause) in [
        (user(&[image(&format!("{}/flag.png", model.base_url()))]), 400, "`data:` URL"),
        (user(&[image("data:image/png;base64,?!")]), 400, "not Base64"),
        (
            user(&[json!({ "type": "input_audio", "input_audio": { "data": "", "format": "wav" } })]),
            400,
            "input_audio",
        ),
        (user(&[document(json!({ "filename": "a" }))]), 400, "`file_data` or `file_id`"),
        (user(&[document(json!({ "file_id": "file-abc" }))]), 404, "no file"),
        (json!({ "role": "system", "content": [image("data:,a")] }), 400, "from the user"),
    ] {
        let (got, failure) = app.send("POST", COMPLETIONS, ask("planner", &[message])).await;
        assert_mentions(&failure["error"]["message"], cause);
        assert_eq!((got, model.count()), (status, calls));
    }
}
