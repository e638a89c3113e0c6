//! A client that leaves after any frame and comes back, at once or much later, ends as one that never left.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Value, json};
use skillwire_testkit::Socket;

use crate::support::*;

/// What a client makes of the frames, by the rules of the protocol.
#[derive(Debug, Default, PartialEq)]
struct View {
    skills: BTreeMap<String, Value>,
    approvals: BTreeMap<String, Value>,
    runs: BTreeMap<String, Vec<Value>>,
}

fn by_id(list: &Value) -> BTreeMap<String, Value> {
    list.as_array().unwrap().iter().map(|item| (text(&item["id"]).to_owned(), item.clone())).collect()
}

impl View {
    fn of<'a>(frames: impl IntoIterator<Item = &'a Value>) -> Self {
        let mut view = Self::default();
        frames.into_iter().for_each(|frame| view.take(frame.clone()));
        view
    }

    fn take(&mut self, mut frame: Value) {
        frame.as_object_mut().unwrap().shift_remove("seq");
        match text(&frame["type"]) {
            "snapshot" => {
                (self.skills, self.approvals) = (by_id(&frame["skills"]), by_id(&frame["approvals"]));
                for (id, run) in by_id(&frame["runs"]) {
                    let stored =
                        run["events"].as_array().unwrap().iter().filter(|event| event["type"] != "token");
                    self.runs.insert(id, stored.cloned().collect());
                }
            }
            "skill.added" | "skill.modified" => {
                drop(self.skills.insert(text(&frame["id"]).into(), frame["skill"].clone()))
            }
            "skill.removed" => drop(self.skills.remove(text(&frame["id"]))),
            "approval.requested" => self.approvals.extend(by_id(&json!([frame["approval"]]))),
            "approval.resolved" => drop(self.approvals.remove(text(&frame["id"]))),
            _ => {}
        }
        if let Some(run) = frame["run"].as_str().filter(|_| frame["type"] != "token") {
            let events = self.runs.entry(run.to_owned()).or_default();
            if frame["n"].as_u64() >= Some(events.len() as u64) {
                events.push(frame);
            }
        }
    }
}

fn is_last(frame: &Value) -> bool {
    frame["type"] == "skill.added" && frame["id"] == "last"
}

#[tokio::test(flavor = "multi_thread")]
async fn reconnecting_at_every_sequence_number_gives_the_same_state() {
    let (home, _model) = scripted("", |request| {
        let arguments = json!({ "path": "a.txt", "content": "a" });
        let is_coder = speaker(request) == "coder";
        if is_coder { call_then_report(request, "write_file", arguments) } else { wrap(request) }
            .delay(Duration::from_millis(20))
    })
    .await;
    home.write("pipelines/p.yaml", "stages: [{ id: a, skill: planner }, { id: b, skill: summarizer }, { id: c, skill: planner, after: [a, b] }]");
    let app = home.start().await;
    let mut stayed = app.socket().await;
    let save = async |name: &str, text: &str| {
        let content = format!("name: {name}\npersonality: {text}");
        app.ok("PUT", &format!("/api/skills/{name}"), json!({ "content": content })).await;
    };
    let work = async {
        save("changing", "one").await;
        tokio::join!(app.run(json!({ "message": "x", "pipeline": "p" })), app.chat("/code first"));
        save("changing", "two").await;
        app.decide(json!({ "decision": "approve" })).await;
        app.ok("DELETE", "/api/skills/researcher", Value::Null).await;
        app.chat("/code left waiting").await;
        save("last", "three").await;
    };
    let reconnect = async {
        let mut sockets = Vec::new();
        while !stayed.seen.last().is_some_and(is_last) {
            sockets.push(Socket::connect(&app, stayed.next().await["seq"].as_u64()).await);
        }
        sockets
    };
    let ((), at_once) = tokio::join!(work, reconnect);

    let expected = View::of([&stayed.snapshot].into_iter().chain(&stayed.seen));
    assert_eq!((expected.runs.len(), expected.approvals.len()), (3, 1));
    for (last, soon) in at_once.into_iter().enumerate() {
        for mut socket in [soon, Socket::connect(&app, stayed.seen[last]["seq"].as_u64()).await] {
            if socket.snapshot["seq"].as_u64() < stayed.seen.last().unwrap()["seq"].as_u64() {
                socket.find(is_last).await;
            }
            let before = [&stayed.snapshot].into_iter().chain(&stayed.seen[..=last]);
            assert_eq!(
                View::of(before.chain([&socket.snapshot]).chain(&socket.seen)),
                expected,
                "after frame {last}"
            );
        }
    }
}
