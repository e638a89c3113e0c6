//! The text of a reply that was stopped, or that failed on the way.

use serde_json::{Value, json};
use skillwire_testkit::{Answer, App, events};

use crate::support::*;

/// Starts the run, and waits until this much text has streamed.
async fn streaming(app: &App, request: Value, bytes: usize) -> Value {
    let mut socket = app.socket().await;
    let run = app.post("/api/runs", request).await;
    let mut streamed = 0;
    while streamed < bytes {
        streamed += text(&socket.until("token").await["text"]).len();
    }
    run
}

fn kept(run: &Value) -> Vec<(&str, &str)> {
    events(run, "step.reply_stopped")
        .iter()
        .map(|event| (text(&event["step"]), text(&event["text"])))
        .collect()
}

#[tokio::test]
async fn cancelling_keeps_what_each_step_had_written() {
    let (home, _model) =
        scripted("", |request| Answer::text(format!("{} so far", speaker(request))).stall()).await;
    home.write("pipelines/p.yaml", "stages: [{ id: a, skill: planner }, { id: b, skill: summarizer }]");
    let app = home.start().await;
    let run =
        streaming(&app, json!({ "message": "x", "pipeline": "p" }), "planner so farsummarizer so far".len())
            .await;
    app.act(&run, "cancel", Value::Null).await;
    app.kill().await;

    let run = home.start().await.stopped(&run).await;
    assert_eq!((text(&run["status"]), &run["output"]), ("cancelled", &Value::Null));
    assert_eq!(kept(&run), [("a", "planner so far"), ("b", "summarizer so far")]);
}

#[tokio::test]
async fn a_reply_that_breaks_off_is_kept_and_a_whole_one_is_not_kept_twice() {
    let (home, _model) = scripted("", |request| match &*request.last_user() {
        "break" => Answer::text("The first half").cut(),
        _ => wrap(request),
    })
    .await;
    let app = home.start().await;
    let failed = app.chat("/plan break").await;
    assert_eq!((text(&failed["status"]), kept(&failed)), ("failed", vec![("1", "The first half")]));
    assert_eq!(kept(&app.chat("/plan whole").await), []);
}
