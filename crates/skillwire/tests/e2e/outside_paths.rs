//! A file outside the workspace: the user names it, the model asks, and a person allows that one path.

use serde_json::{Value, json};
use skillwire_testkit::{Answer, Home, events};

use crate::support::*;

fn outside(home: &Home, path: &str, content: &str) -> String {
    let path = home.user().join(path);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(&path, content).unwrap();
    path.display().to_string()
}

#[tokio::test]
async fn one_approval_lasts_for_the_run_and_for_no_other_path() {
    let (home, _model) = scripted(AUTONOMOUS, |request| {
        let path = "~/My Files/plan.txt";
        match request.tool_results().as_slice() {
            [] => Answer::call("read_file", json!({ "path": path, "limit": 1 })),
            [_] => Answer::call("read_file", json!({ "path": path, "offset": 2, "limit": 1 })),
            [_, _] => Answer::call("read_file", json!({ "path": "~/link.txt" })),
            [_, _, _] => Answer::call("read_file", json!({ "path": path, "offset": 3 }))
                .and_call("read_file", json!({ "path": "~/My Files/other.txt" }))
                .and_call("write_file", json!({ "path": path, "content": "x" })),
            results => Answer::text(json!(results).to_string()),
        }
    })
    .await;
    let plan = outside(&home, "My Files/plan.txt", "one\ntwo\nthree\n");
    outside(&home, "My Files/other.txt", "private");
    let behind = outside(&home, "behind.txt", "private");
    std::os::unix::fs::symlink(&behind, home.user().join("link.txt")).unwrap();
    let app = home.start().await;

    app.chat(&format!("Compare \"{plan}\" with ~/link.txt.")).await;
    let approval = app.approval().await;
    assert_eq!((text(&approval["kind"]), text(&approval["preview"]["text"])), ("single_call", plan.as_str()));
    app.decide(json!({ "decision": "approve" })).await;
    assert_eq!(app.approval().await["preview"]["text"], behind);
    let run = app.decide(json!({ "decision": "deny" })).await;

    let results: Vec<Value> = serde_json::from_str(text(&run["output"])).unwrap();
    let expected = ["one", "two", "denied", "three", "outside the workspace", "outside the workspace"];
    assert_eq!(results.len(), expected.len());
    results.iter().zip(expected).for_each(|(result, part)| assert_mentions(result, part));
}

#[tokio::test]
async fn only_a_named_path_that_no_rule_closes_is_asked_about() {
    let config = "permissions: restricted\nfilesystem: { deny_patterns: [secrets/] }";
    let (home, _model) = scripted(config, |request| {
        // Backwards, so that the message does not name the path by telling the model what to ask for.
        let path: String = request.last_user().lines().last().unwrap().chars().rev().collect();
        call_then_report(request, "read_file", json!({ "path": path }))
    })
    .await;
    let stages = json!({ "stages": [{ "id": "a", "tool": "read_file", "args": { "path": "{{message}}" } }] });
    home.write("pipelines/read.yaml", stages.to_string());
    let file = outside(&home, "my notes/a.txt", "private");
    let (env, key) = (outside(&home, "app/.env", "private"), outside(&home, "secrets/a/key", "private"));
    let app = home.start().await;
    let ask = async |said: &str, path: &str| {
        app.chat(&format!("Read {said}\n{}", path.chars().rev().collect::<String>())).await
    };

    let url = format!("file://{}", file.replace(' ', "%20"));
    let spellings = [
        "'~/my notes/a.txt'",
        &url,
        &file.replace(' ', "\\ "),
        "../../my notes/a.txt.",
        &format!("请读{file}吧"),
    ];
    for said in spellings {
        assert_eq!(ask(said, &file).await["status"], "waiting", "{said}");
    }
    assert_eq!(ask(&file, &url).await["status"], "waiting");

    let token = home.path("token").display().to_string();
    for (said, path, cause) in [
        (format!("{file}.bak"), file.as_str(), "outside the workspace"),
        (format!("/backup{file}"), &file, "outside the workspace"),
        (env.clone(), &env, "deny_patterns"),
        (key.clone(), &key, "deny_patterns"),
        (token.clone(), &token, "Skillwire's own"),
        ("/proc/self/environ".into(), "/proc/self/environ", "Skillwire's own"),
    ] {
        assert_mentions(&events(&ask(&said, path).await, "tool.refused")[0]["reason"], cause);
    }
    let stage = app.run(json!({ "message": file, "pipeline": "read" })).await;
    assert_mentions(&events(&stage, "tool.refused")[0]["reason"], "outside the workspace");
}

#[tokio::test]
async fn code_gets_a_copy_even_of_what_the_tool_cannot_read() {
    let (home, _model) = scripted(AUTONOMOUS, |request| match request.tool_results().as_slice() {
        [] => Answer::call("read_file", json!({ "path": "~/data.bin" })),
        [read] => {
            let copy =
                read.split_once("at the path ").map_or("", |(_, rest)| rest).trim_end().trim_end_matches(']');
            Answer::call("run_command", json!({ "command": format!("tail -c 5 {copy}") }))
        }
        results => Answer::text(results.join("\n")),
    })
    .await;
    skill(&home, "analyst", "tools: [read_file, run_command]");
    outside(&home, "data.bin", "\0\0\0\0hello");
    let app = home.start().await;
    app.chat("/analyst What is in ~/data.bin?").await;
    let run = app.decide(json!({ "decision": "approve" })).await;
    assert_mentions(&run["output"], "is binary data of 9 bytes");
    assert_mentions(&run["output"], "hello");
}
