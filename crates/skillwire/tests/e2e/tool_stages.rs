//! Tool stages: text goes in as data, and results come out whole.

use serde_json::{Value, json};
use skillwire_testkit::{App, Home};

use crate::support::*;

fn pipeline(home: &Home, id: &str, stages: Value) {
    home.write(&format!("pipelines/{id}.yaml"), json!({ "stages": stages }).to_string());
}

fn one_call(home: &Home, id: &str, tool: &str, args: Value) {
    pipeline(home, id, json!([{ "id": "a", "tool": tool, "args": args }]));
}

async fn run(app: &App, id: &str, message: &str) -> Value {
    app.run(json!({ "message": message, "pipeline": id })).await
}

#[tokio::test]
async fn a_message_stays_text_in_a_command_and_in_code() {
    let (home, _model) = scripted(AUTONOMOUS, wrap).await;
    let commands = [
        "printf %s {{message}}",
        "printf %s \"{{message}}\"",
        "printf %s '{{message}}'",
        "# it's a comment\nprintf %s \"$(printf %s {{message}})\"",
    ];
    for (number, command) in commands.iter().enumerate() {
        one_call(&home, &format!("p{number}"), "Bash", json!({ "command": command }));
    }
    one_call(&home, "p4", "execute_code", json!({ "language": "bash", "code": commands[2] }));
    let by_name = json!({ "language": "bash", "code": "printf %s \"$T\"", "env": { "T": "{{message}}" } });
    one_call(&home, "p5", "execute_code", by_name);
    let args = json!({ "command": commands[2] });
    pipeline(&home, "p6", json!([{ "id": "a", "tool": "Bash", "args": args, "tools": ["Bash(printf:*)"] }]));
    one_call(
        &home,
        "pasted",
        "execute_code",
        json!({ "language": "python", "code": "print('{{message}}')" }),
    );

    let app = home.start().await;
    for message in ["a; echo TWO > two.txt", "it's  \"$(echo b)\" `c` * \\ $HOME ${SKILLWIRE_TEXT_1}\nd"] {
        for number in 0..=6 {
            let run = run(&app, &format!("p{number}"), message).await;
            assert_eq!(run["output"], message, "{number}: {run}");
        }
    }
    assert!(!home.path("workspace/two.txt").exists());
    assert_mentions(&run(&app, "pasted", "x").await["error"], "would not stay text");
    assert_mentions(&run(&app, "p0", &"x".repeat(140_000)).await["error"], "over 127 KiB");
    assert!(home.cli(&["check"]).await.stdout.contains("args.env"));
}

#[tokio::test]
async fn a_result_is_passed_on_whole_and_with_no_notes() {
    let (home, _model) = scripted(AUTONOMOUS, wrap).await;
    let big: String = (0..30_000).map(|number| format!("This is the line number {number}\n")).collect();
    home.write("workspace/big.txt", &big);
    let found: Vec<String> =
        big.lines().zip(1..).map(|(line, number)| format!("big.txt:{number}: {line}")).collect();
    let calls = [
        ("read_file", json!({ "path": "big.txt" }), big.clone()),
        ("read_file", json!({ "path": "big.txt", "limit": 1 }), "This is the line number 0\n".into()),
        ("run_command", json!({ "command": "cat big.txt; echo note >&2" }), big.clone()),
        ("run_command", json!({ "command": "true" }), String::new()),
        ("search_files", json!({ "pattern": "line", "glob": "big.txt" }), found.join("\n")),
        ("search_files", json!({ "pattern": "absent" }), String::new()),
    ];
    for (number, (tool, args, _)) in calls.iter().enumerate() {
        let copy = json!({ "path": "copy.txt", "content": "{{a}}" });
        let write = json!({ "id": "b", "tool": "write_file", "after": "a", "args": copy });
        pipeline(&home, &format!("p{number}"), json!([{ "id": "a", "tool": tool, "args": args }, write]));
    }
    one_call(&home, "huge", "run_command", json!({ "command": "yes | head -c 16777217" }));

    let app = home.start().await;
    for (number, (tool, _, whole)) in calls.iter().enumerate() {
        assert_eq!(run(&app, &format!("p{number}"), "go").await["status"], "done", "{number}: {tool}");
        assert!(home.read("workspace/copy.txt") == *whole, "{number}: {tool}");
    }
    assert_mentions(&run(&app, "huge", "go").await["error"], "16 MiB");
}

#[tokio::test]
async fn always_holds_for_a_stage_as_it_is_written() {
    let (home, _model) = scripted("", wrap).await;
    let write = |path: &str| json!({ "path": path, "content": "{{message}}" });
    one_call(&home, "daily", "write_file", write("note.txt"));
    one_call(&home, "other", "write_file", write("note.txt"));
    let app = home.start().await;
    assert_eq!(run(&app, "daily", "one").await["status"], "waiting");
    assert_eq!(app.decide(json!({ "decision": "approve", "scope": "always" })).await["status"], "done");
    app.kill().await;

    let app = home.start().await;
    assert_eq!(run(&app, "daily", "two").await["status"], "done");
    assert_eq!(run(&app, "other", "three").await["status"], "waiting");
    let standing = &app.get("/api/standing-approvals").await["standing"][0];
    assert_eq!((text(&standing["stage"]["pipeline"]), text(&standing["stage"]["stage"])), ("daily", "a"));
    app.kill().await;

    one_call(&home, "daily", "write_file", write("elsewhere.txt"));
    assert_eq!(run(&home.start().await, "daily", "four").await["status"], "waiting");
    assert_eq!(home.read("workspace/note.txt"), "two");
}
