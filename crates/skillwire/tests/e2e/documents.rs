//! Documents and images in the real server, which reads them in child processes.

use std::path::Path;

use serde_json::{Value, json};
use skillwire_testkit::{Answer, App};

use crate::support::*;

fn sample(name: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("../documents/tests/files").join(name)).unwrap()
}

async fn preview(app: &App, name: &str, bytes: Vec<u8>) -> Value {
    let upload = app.request("POST".parse().unwrap(), &format!("/api/files?name={name}")).body(bytes);
    let file: Value = upload.send().await.unwrap().json().await.unwrap();
    app.get(&format!("/api/files/{}/preview", text(&file["id"]))).await
}

#[tokio::test]
async fn a_preview_shows_tables_and_text_and_no_part_of_a_key() {
    let key = "sk-test-0123456789abcdefghijklmnop";
    let (home, _model) =
        scripted(&format!("  other: {{ base_url: \"http://127.0.0.1:9\", api_key: {key} }}"), wrap).await;
    let app = home.start().await;
    let book = preview(&app, "sales.xlsx", sample("sales.xlsx")).await;
    assert_eq!(book["tables"][0]["rows"][1], json!(["2024-02-29", "0.3", "2024-03-01 09:30:00"]));
    assert_mentions(&preview(&app, "report.docx", sample("report.docx")).await["text"], "# Quarterly report");

    // Each is cut where the key is.
    for (name, length, note) in
        [("a.csv", 485, "Cells are cut"), ("a.txt", (200 << 10) - 15, "first 200 KiB")]
    {
        let shown = preview(&app, name, format!("{} {key} and more", "x".repeat(length)).into()).await;
        assert_mentions(&shown["note"], note);
        assert!(shown.to_string().contains("[redacted") && !shown.to_string().contains("sk-test"), "{name}");
    }
    assert_eq!(app.send("GET", "/api/files/none/preview", Value::Null).await.0, 404);
}

#[tokio::test]
async fn a_file_that_would_exhaust_the_server_is_refused() {
    let app = home().start().await;
    // The archive's directory gives its last entry 2 GiB.
    let mut inflated = sample("report.docx");
    let entry = inflated.windows(4).rposition(|bytes| bytes == b"PK\x01\x02").unwrap();
    inflated[entry + 27] = 0x80;
    for (name, bytes, cause) in [
        ("large.docx", inflated, "unpacks to 2048 MiB"),
        ("nested.docx", sample("nested.docx"), "nested too deeply"),
        ("gigabytes.pdf", sample("gigabytes.pdf"), "more than 768 MiB of memory"),
        ("locked.xlsx", sample("locked.xlsx"), "is encrypted"),
    ] {
        assert_mentions(&preview(&app, name, bytes).await["note"], cause);
    }
    assert_mentions(&preview(&app, "invoice.pdf", sample("invoice.pdf")).await["text"], "Invoice 42");
}

#[tokio::test]
async fn a_model_sees_the_images_and_scans_that_it_reads() {
    let (home, model) = scripted("", |request| match request.tool_results().len() {
        0 => Answer::call("read_file", json!({ "path": "flag.webp" }))
            .and_call("read_file", json!({ "path": "cut.png" }))
            .and_call("read_file", json!({ "path": "invoice.pdf", "pages": "2" })),
        _ => Answer::text("Seen."),
    })
    .await;
    home.write("config.yaml", home.read("config.yaml").replace("retries: 0", "retries: 0, pdfs: true"));
    home.write("workspace/flag.webp", sample("flag.webp"));
    home.write("workspace/cut.png", &sample("flag.png")[..60]);
    home.write("workspace/invoice.pdf", sample("invoice.pdf"));
    assert_eq!(home.start().await.chat("Look").await["output"], "Seen.");

    let request = model.requests().pop().unwrap();
    assert!(request.tool_results()[1].contains("cut.png is damaged"), "{:?}", request.tool_results());
    let parts = &request.body["messages"].as_array().unwrap().last().unwrap()["content"];
    assert_mentions(&parts[1]["image_url"]["url"], "data:image/png;base64,iVBOR");
    assert_mentions(&parts[3]["file"]["file_data"], "data:application/pdf;base64,JVBER");
}
