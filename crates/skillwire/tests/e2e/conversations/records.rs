//! The record gives each request as it was sent, whatever happened in the conversation.

use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

use super::*;

const CASES: u64 = 6;
const TURNS: usize = 14;
const WINDOW: u32 = 9000;

/// Each message as its role, its text, and the ids of its calls or of the call that it answers.
fn on_the_wire(request: &Recorded) -> Vec<Value> {
    let message = |message: &Value| {
        let calls = message["tool_calls"].as_array().into_iter().flatten();
        let calls: Value = calls.map(|call| json!([call["id"], call["function"]["arguments"]])).collect();
        json!([
            message["role"],
            message["content"].as_str().unwrap_or_default(),
            calls,
            message["tool_call_id"]
        ])
    };
    request.body["messages"].as_array().unwrap().iter().map(message).collect()
}

fn on_record<'a>(system: &Value, messages: impl Iterator<Item = &'a Value>) -> Vec<Value> {
    let message = |message: &Value| {
        let calls = message["calls"].as_array().unwrap().iter();
        let calls: Value = calls.map(|call| json!([call["id"], call["arguments"]])).collect();
        json!([message["role"], message["text"], calls, message["call"]])
    };
    [json!(["system", system, [], null])].into_iter().chain(messages.map(message)).collect()
}

/// Providers refuse a call with no result, a result with no call, an id that is used twice, and a user's message
/// straight after a result.
fn assert_well_formed(messages: &[Value]) {
    let (mut open, mut seen) = (Vec::new(), Vec::new());
    assert!(!messages.windows(2).any(|pair| pair[0][0] == "tool" && pair[1][0] == "user"));
    for message in messages {
        if message[0] == "tool" {
            assert_eq!(open.remove(0), &message[3]);
            continue;
        }
        assert!(open.is_empty(), "{messages:?}");
        open.extend(message[2].as_array().unwrap().iter().map(|call| &call[0]));
        assert!(!open.iter().any(|id| seen.contains(id)));
        seen.extend(open.clone());
    }
    assert!(open.is_empty() && messages[1][0] == "user", "{messages:?}");
}

fn any_message(random: &mut StdRng, turn: usize) -> String {
    let call = |random: &mut StdRng| match random.random_range(0..5) {
        0 => json!(["write_file", { "path": "out", "content": lines("out", random.random_range(0..3000)) }]),
        1 => json!(["functions.no such 語", { "turn": turn }]),
        size => read(["small", "medium", "large"][size - 2]),
    };
    match random.random_range(0..10) {
        0 => "/compact".into(),
        1 => format!("/plan fail {turn}"),
        2 => format!("/plan stay silent {turn}"),
        3 | 4 => format!("Turn {turn} 語 {}", lines("said", random.random_range(0..6000))),
        _ => format!("/worker {}", (0..random.random_range(1..5)).map(|_| call(random)).collect::<Value>()),
    }
}

#[tokio::test]
async fn any_conversation_fits_is_well_formed_and_is_recorded_exactly() {
    let (home, model) = with_window(WINDOW, |request| match request.last_user() {
        said if said.starts_with("fail") => Answer::status(400, "{}"),
        said if said.starts_with("stay silent") => Answer::text(""),
        _ => obey(request),
    })
    .await;
    for (name, bytes) in [("small", 100), ("medium", 6000), ("large", 60_000)] {
        home.write(&format!("workspace/{name}"), lines(name, bytes));
    }
    let app = home.start().await;
    let mut runs = Vec::new();
    for seed in 0..CASES {
        let mut random = StdRng::seed_from_u64(seed);
        for turn in 0..TURNS {
            let message = any_message(&mut random, turn);
            let mut request = json!({ "message": message, "conversation": seed.to_string() });
            if turn > 0 && random.random_bool(0.1) {
                request["replaces"] = runs.last().cloned().unwrap();
            }
            let mut run = app.run(request).await;
            assert!(run["status"] == "done" || message.contains("fail"), "seed {seed}: {}", run["error"]);
            runs.push(run["id"].take());
        }
    }

    let mut sent = model.requests().into_iter();
    for id in &runs {
        let export = app.get(&format!("/api/runs/{}/export", text(id))).await;
        for request in export["requests"].as_array().unwrap() {
            let sent = sent.next().unwrap();
            let wire = on_the_wire(&sent);
            assert_well_formed(&wire);
            assert!(!sent.body.to_string().contains(r#""name":"functions."#));
            assert!(sent.prompt().len() < WINDOW as usize * 7 / 2, "{} bytes", sent.prompt().len());
            let places = request["messages"].as_array().unwrap().iter();
            let messages = places.map(|place| &export["messages"][place.as_u64().unwrap() as usize]);
            assert_eq!(on_record(&export["texts"][text(&request["system"])], messages), wire, "{request}");

            let one = app.get(&format!("/api/runs/{}/requests/{}", text(id), request["n"])).await;
            assert_eq!(on_record(&one["system"], one["messages"].as_array().unwrap().iter()), wire);
            let tools: Vec<&str> =
                one["tools"].as_array().unwrap().iter().map(|tool| text(&tool["name"])).collect();
            assert!(tools == sent.tools() && one["is_whole"] == true, "{request}");
        }
    }
    assert!(sent.next().is_none());
    assert!(model.requests().iter().any(|request| request.has("set aside")));
}

#[tokio::test]
async fn a_turn_stores_none_of_the_earlier_ones_again() {
    let (home, model) = scripted("", obey).await;
    let app = home.start().await;
    say(&app, lines("first", 20_000)).await;
    let run = say(&app, "second").await;
    assert!(last(&model).has("first line") && !run.to_string().contains("first line"));
    let export = app.get(&format!("/api/runs/{}/export", text(&run["id"]))).await;
    assert_eq!(export.to_string().matches("first line        799").count(), 1);
    let path = format!("/api/runs/{}/requests/0", text(&run["id"]));
    assert_eq!(app.send("GET", &path, Value::Null).await.0, 404);
}
