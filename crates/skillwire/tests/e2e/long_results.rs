//! Results that are longer than the model has room for. A model that follows the notes sees all of each.

use serde_json::{Value, json};
use skillwire_testkit::{Answer, Home, Recorded, ScriptedModel, events};

use crate::support::*;

/// The skill `reader` runs on a model with this many tokens of context.
async fn with_window(
    tokens: u32,
    script: impl Fn(&Recorded) -> Answer + Send + Sync + 'static,
) -> (Home, ScriptedModel) {
    let (home, model) = scripted("", script).await;
    let small =
        format!("  small: {{ base_url: \"{}\", context_window: {tokens} }}\n{AUTONOMOUS}", model.base_url());
    home.configure(&model.base_url(), &small);
    home.write(
        "skills/reader/SKILL.md",
        "---\ndescription: Reads\nmodel: small:m\nallowed-tools: Read, Write, Bash, ask_user\n---\nRead.",
    );
    (home, model)
}

/// The `offset` and `column` that the note under a page gives.
fn way_on(page: &str) -> Option<Value> {
    let note = page.rsplit_once("Continue with offset ")?.1.strip_suffix(".]")?;
    let mut numbers = note.split(" and column ").map(|number| number.parse::<u64>().unwrap());
    Some(json!({ "offset": numbers.next(), "column": numbers.next() }))
}

/// The newest result in each request, as the model saw it.
fn seen(model: &ScriptedModel) -> Vec<String> {
    model.requests().iter().filter_map(|request| request.tool_results().pop()).collect()
}

fn without_notes(pages: &[String]) -> String {
    pages.iter().map(|page| page.split("\n[").next().unwrap()).collect()
}

#[tokio::test]
async fn the_end_of_a_long_line_and_of_a_long_reference_is_reached_in_any_window() {
    let one_line = json!((0..20_000).collect::<Vec<_>>()).to_string();
    let reference: String =
        (0..4000).map(|number| format!("This is the règle number {number}\r\n")).collect();
    for tokens in [8000, 200_000] {
        for (tool, folder, content) in
            [("read_file", "workspace", &one_line), ("read_skill_file", "skills/reader", &reference)]
        {
            let (home, model) = with_window(tokens, move |request| {
                let Some(mut arguments) =
                    request.tool_results().last().map_or(Some(json!({})), |page| way_on(page))
                else {
                    return Answer::text("read");
                };
                arguments["path"] = "long.txt".into();
                Answer::call(tool, arguments)
            })
            .await;
            home.write(&format!("{folder}/long.txt"), content);
            assert_eq!(home.start().await.chat("/reader go").await["output"], "read");
            assert!(without_notes(&seen(&model)) == *content, "{tool} with {tokens} tokens");
        }
    }
}

#[tokio::test]
async fn the_middle_of_a_commands_output_is_read_after_a_restart_without_running_it_again() {
    let (home, model) = with_window(32_000, |request| {
        let results = request.tool_results();
        let Some(last) = results.last() else {
            return Answer::call("run_command", json!({ "command": "echo ran >> count; seq 30000" }));
        };
        let note = |result: &str| {
            serde_json::from_str::<Value>(result.split_once("read_result with ")?.1.split_once(".]")?.0).ok()
        };
        match (note(last), way_on(last)) {
            (Some(_), _) => Answer::call("ask_user", json!({ "question": "Read on?" })),
            _ if last == "Yes." => Answer::call("read_result", note(&results[0]).unwrap()),
            (_, Some(way)) => {
                let latest = request.body["messages"].as_array().unwrap().iter().rev().nth(1).unwrap();
                let mut arguments: Value =
                    serde_json::from_str(text(&latest["tool_calls"][0]["function"]["arguments"])).unwrap();
                arguments["offset"] = way["offset"].clone();
                Answer::call("read_result", arguments)
            }
            _ => Answer::text("read"),
        }
    })
    .await;
    let app = home.start().await;
    assert_eq!(app.chat("/reader go").await["status"], "waiting");
    app.kill().await;
    let run = home.start().await.decide(json!({ "decision": "approve" })).await;
    assert_eq!(run["output"], "read");
    assert_eq!(home.read("workspace/count"), "ran\n");

    let mut pages = seen(&model);
    pages.retain(|page| page != "Yes.");
    assert!(pages[0].ends_with("\n30000") && events(&run, "tool.finished")[0]["output"] == pages[0]);
    assert!(without_notes(&pages).lines().eq((1..=30_000).map(|number| number.to_string())));
    let offered: Vec<bool> =
        model.requests().iter().map(|request| request.tools().contains(&"read_result".into())).collect();
    assert!(!offered[0] && !offered[1..].contains(&false));
}
