//! What a model is told and shown of the files that come with a message.

use base64::Engine;
use serde_json::{Value, json};
use skillwire_testkit::{Answer, Recorded, events};

use crate::file_store::{download, upload};
use crate::support::*;

/// One red pixel.
pub fn png() -> Vec<u8> {
    let text = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC";
    base64::prelude::BASE64_STANDARD.decode(text).unwrap()
}

pub fn images(request: &Recorded) -> usize {
    request.body.to_string().matches("data:image/").count()
}

/// The first path that a request gives for a file.
fn told_path(request: &Recorded) -> String {
    let messages = request.body["messages"].as_array().unwrap().iter();
    let after = messages.filter_map(|message| message["content"].as_str()?.split_once("at the path ")).next();
    serde_json::Deserializer::from_str(after.unwrap().1).into_iter().next().unwrap().unwrap()
}

pub fn notices(run: &Value) -> Vec<&str> {
    events(run, "step.notice").into_iter().map(|notice| text(&notice["text"])).collect()
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn tools_and_code_read_an_attachment_in_its_own_conversation_only() {
    let (home, model) = scripted(AUTONOMOUS, |request| {
        let asked = request.last_user();
        match asked.split_once(' ') {
            Some(("steal", path)) => call_then_report(request, "read_file", json!({ "path": path })),
            _ if asked.starts_with("read") => {
                call_then_report(request, "read_file", json!({ "path": told_path(request), "limit": 1 }))
            }
            _ => {
                let path = shlex::try_quote(&told_path(request)).unwrap().into_owned();
                let command = format!("wc -l < {path}; echo x >> {path} || echo refused");
                call_then_report(request, "run_command", json!({ "command": command }))
            }
        }
    })
    .await;
    let app = home.start().await;
    let content = "region,sales\n".to_owned() + &"north,12\n".repeat(2000);
    let file = upload(&app, "../\"q1\" 売上.csv", content.clone()).await;
    let run = app.run(json!({ "message": "/code read", "conversation": "c", "files": [file] })).await;
    assert_mentions(&run["output"], "region,sales");
    assert_eq!(run["attachments"][0]["name"], "../\"q1\" 売上.csv");
    let first = &model.requests()[0];
    assert!(!first.last_user().contains("north"), "a long file is left to the tools");

    let later = app.run(json!({ "message": "/code count", "conversation": "c" })).await;
    assert_mentions(&later["output"], "2001\nrefused");
    assert_eq!(download(&app, &file).await, content.as_bytes());

    let other = app.chat(&format!("/code steal {}", told_path(first))).await;
    assert_mentions(&other["output"], "which no tool can reach");
}

#[tokio::test]
async fn a_skill_with_no_tools_gets_the_text_and_can_ask_for_what_does_not_fit() {
    let small = "  small: { base_url: \"URL\", context_window: 4000 }";
    let (home, model) = scripted("", |request| match request.last_user().split_once("read_result with ") {
        Some((_, rest)) => {
            let mut arguments: Value =
                serde_json::Deserializer::from_str(rest).into_iter().next().unwrap().unwrap();
            arguments["offset"] = 30_000.into();
            call_then_report(request, "read_result", arguments)
        }
        None => wrap(request),
    })
    .await;
    home.configure(&model.base_url(), &small.replace("URL", &model.base_url()));
    skill(&home, "brief", "model: small:model");
    let app = home.start().await;
    let file = upload(&app, "long.txt", "word ".repeat(6000) + "the end").await;

    let whole =
        app.run(json!({ "message": "", "skill": "summarizer", "conversation": "c", "files": [file] })).await;
    assert_mentions(&whole["output"], "the end\n[End of the file]");
    assert_eq!((notices(&whole), model.requests()[0].tools()), (vec![], vec![]));
    assert_eq!(app.get("/api/conversations/c").await["title"], "long.txt");

    let part = app.run(json!({ "message": "/brief it", "files": [file] })).await;
    assert_eq!(part["output"], "the end");
    assert_eq!(
        notices(&part),
        ["Only the start of \"long.txt\" fits the model's context. The model can ask for the rest."]
    );
}

#[tokio::test]
async fn images_reach_the_model_also_after_an_approval_and_in_later_turns() {
    let (home, model) = scripted("", |request| match request.tool_results().len() {
        _ if request.last_user() == "and now?" => Answer::text("Still red."),
        0 => Answer::call("read_file", json!({ "path": "shot.png" })),
        1 => Answer::call("write_file", json!({ "path": "colour.txt", "content": "red" })),
        _ => Answer::text("Red."),
    })
    .await;
    home.write("workspace/shot.png", png());
    let app = home.start().await;
    let file = upload(&app, "pasted", png()).await;
    let run = app.run(json!({ "message": "/code compare", "conversation": "c", "files": [file] })).await;
    assert_eq!(run["attachments"][0]["media_type"], "image/png");
    app.stop().await;
    home.write("workspace/shot.png", "overwritten");

    let app = home.start().await;
    let run = app.decide(json!({ "decision": "approve" })).await;
    assert_eq!(download(&app, &events(&run, "tool.finished")[0]["files"][0]["id"]).await, png());
    app.run(json!({ "message": "/code and now?", "conversation": "c" })).await;
    assert_eq!(model.requests().iter().map(images).collect::<Vec<_>>(), [1, 2, 2, 2]);
}

#[tokio::test]
async fn a_model_that_cannot_see_is_told_so_and_so_is_the_user() {
    let refusal = r#"{"error":{"code":500,"message":"image input is not supported - hint: if this is unexpected, you may need to provide the mmproj","type":"server_error"}}"#;
    let (home, model) =
        scripted(
            "",
            move |request| if images(request) > 0 { Answer::status(500, refusal) } else { wrap(request) },
        )
        .await;
    let app = home.start().await;
    let files = [upload(&app, "cat.png", png()).await];
    for requests in [2, 3] {
        let run = app.run(json!({ "message": "/summarize it", "files": files })).await;
        let notice = "\"cat.png\" is not shown: test:model cannot see images.";
        assert_eq!((notices(&run), model.count()), (vec![notice], requests));
        assert_mentions(&run["output"], notice);
    }
}

#[tokio::test]
async fn a_damaged_file_is_named_and_a_key_in_a_file_is_hidden() {
    let key = "sk-9fK2mQ7xL4pZ8vN1bC6dT3";
    let (home, model) =
        scripted(&format!("  other: {{ base_url: \"http://127.0.0.1:9/v1\", api_key: {key} }}"), wrap).await;
    let app = home.start().await;
    let files = [
        upload(&app, "half.pdf", "%PDF-1.7\n1 0 obj\n<<").await,
        upload(&app, "env.txt", format!("KEY={key}")).await,
    ];
    let run = app.run(json!({ "message": "/summarize both", "files": files })).await;
    assert!(
        matches!(notices(&run)[..], [notice] if notice.starts_with("\"half.pdf\" cannot be read")),
        "{run:#}"
    );
    assert!(model.requests()[0].last_user().contains("KEY=[redacted key]"));
}
