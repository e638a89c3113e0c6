//! Images, PDFs, Office files and very long texts, from the disk, the web and MCP servers.

use std::path::Path;

use axum::routing::get;
use serde_json::{Value, json};
use skillwire_testkit::ScriptedMcp;
use skillwire_tools::Grant;

use crate::support::*;

fn sample(name: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("../documents/tests/files").join(name)).unwrap()
}

/// A result's text, and its files' names and bytes.
async fn result(grant: &Grant, tool: &str, arguments: Value) -> (String, Vec<(String, Vec<u8>)>) {
    let output = prepare(grant, tool, arguments).unwrap().run().await;
    assert!(output.ok, "{output:?}");
    let files = output.content.files().map(|file| (file.name.clone(), file.bytes.to_vec())).collect();
    (output.content.into_text(), files)
}

#[tokio::test]
async fn read_file_gives_each_kind_in_its_own_form() {
    let fixture = Fixture::new();
    for name in ["flag.png", "invoice.pdf", "sales.xlsx", "locked.pdf"] {
        fixture.write(&format!("work/{name}"), sample(name));
    }
    fixture.write("work/a.out", b"\x7FELF\x02\x01\x01\0\0\0");
    let mut grant = fixture.grant();
    grant.set_page_bytes(100);
    let read = async |arguments| result(&grant, "read_file", arguments).await;
    let whole = |name: &str| vec![(name.to_owned(), sample(name))];

    assert_eq!(read(json!({ "path": "flag.png" })).await.1, whole("flag.png"));
    let (sheet, _) = read(json!({ "path": "sales.xlsx", "offset": 6, "limit": 1 })).await;
    assert!(
        sheet.starts_with("| 2 | 2024-02-29 |") && sheet.ends_with("Continue with offset 7.]"),
        "{sheet}"
    );

    let (first, files) = read(json!({ "path": "invoice.pdf" })).await;
    assert!(
        first.contains("Invoice 42") && first.ends_with("[Continue with pages \"2-3\".]") && files.is_empty(),
        "{first}"
    );
    assert_eq!(read(json!({ "path": "invoice.pdf", "pages": 2 })).await.1, whole("invoice.pdf"));
    let (last, files) = read(json!({ "path": "invoice.pdf", "pages": "3-9" })).await;
    assert!(last.starts_with("[Page 3 of 3]\nThank you") && !last.contains("Continue") && files.is_empty());

    for (arguments, cause) in [
        (json!({ "path": "invoice.pdf", "pages": "4" }), "has only 3 pages"),
        (json!({ "path": "invoice.pdf", "pages": "0-2" }), "counted from 1"),
        (json!({ "path": "locked.pdf" }), "is encrypted"),
        (json!({ "path": "a.out" }), "is binary data of 10 bytes"),
    ] {
        assert_fails(call(&grant, "read_file", arguments).await, cause);
    }
}

#[tokio::test]
async fn a_text_of_any_length_is_read_in_pages() {
    let fixture = Fixture::new();
    // The pieces in which it is read end inside characters.
    let long = "語".repeat(6_000_000);
    fixture.write("work/long.log", format!("first\n{long}end\nlast\n"));
    let read = async |offset, column| {
        fixture.call("read_file", json!({ "path": "long.log", "offset": offset, "column": column })).await
    };
    assert_eq!(read(2, 6_000_000).await.unwrap(), "語end\nlast\n");
    assert!(read(2, 1).await.unwrap().contains("of the 6000004 in line 2 of 3"));

    fixture.write("work/long.log", ["a\n".repeat(50_000).as_bytes(), b"caf\xE9"].concat());
    assert_fails(read(1, 1).await, "line 50001 is not UTF-8");
}

#[tokio::test]
async fn web_fetch_goes_by_the_bytes_and_not_by_the_label() {
    let served = |label: &'static str, name: &'static str| {
        get(async move || ([("content-type", label)], sample(name)))
    };
    let app = axum::Router::new()
        .route("/my%20flag.png", served("image/png", "flag.png"))
        .route("/get", served("text/html", "invoice.pdf"))
        .route("/report", served("application/octet-stream", "report.docx"));
    let port = crate::web::serve(app).await;
    let mut fixture = Fixture::new();
    fixture.config.web.allow_private = true;
    let grant = fixture.grant();
    let fetch = async |path| {
        result(&grant, "web_fetch", json!({ "url": format!("http://127.0.0.1:{port}/{path}") })).await
    };

    assert_eq!(fetch("my%20flag.png?v=1").await.1, [("my flag.png".into(), sample("flag.png"))]);
    assert!(fetch("get").await.0.starts_with("[Page 1 of 3]\nInvoice 42"));
    assert!(fetch("report").await.0.starts_with("# Quarterly report"));
}

#[tokio::test]
async fn mcp_images_sounds_and_blobs_become_files() {
    let server = ScriptedMcp::start(&["give"]).await;
    let mut fixture = Fixture::new();
    fixture.add_server("s", server.http(), json!({}));
    let toolbox = fixture.toolbox();
    eventually(|| !toolbox.tools().is_starting()).await;
    let grant = grant_of(&toolbox.tools(), None);
    let content = json!({ "content": [
        { "type": "text", "text": "Here" },
        { "type": "image", "mimeType": "image/png", "data": "YQ==" },
        { "type": "audio", "mimeType": "audio/mpeg", "data": "Yg" },
        { "type": "resource", "resource": { "uri": "file:///out/a%20b.pdf", "blob": "Yw==" } },
    ] });
    let files = [("image.png", "a"), ("audio.mp3", "b"), ("a b.pdf", "c")]
        .map(|(name, bytes)| (name.into(), bytes.into()));

    let (text, for_model) = result(&grant, "mcp__s__give", content.clone()).await;
    assert!(text.starts_with("Here\n[image image/png]") && for_model == files, "{text} {for_model:?}");
    let stage = grant.verbatim();
    assert_eq!(result(&stage, "mcp__s__give", content).await, ("Here".into(), files.into()));
    let broken = json!({ "content": [{ "type": "image", "mimeType": "image/png", "data": "%" }] });
    assert_fails(call(&stage, "mcp__s__give", broken).await, "not Base64");
}
