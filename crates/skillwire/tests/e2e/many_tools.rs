//! More MCP tools than are worth sending.

use serde_json::{Value, json};
use skillwire_testkit::{Answer, App, Home, Recorded, ScriptedMcp, ScriptedModel, eventually};

use crate::support::*;

/// A message that begins with `find` is searched for, and the first tool that is found is called.
fn script(request: &Recorded) -> Answer {
    let (said, results) = (request.last_user(), request.new_results());
    if said == "guess" {
        return call_then_report(request, "no_such_tool", json!({}));
    }
    let Some(query) = said.strip_prefix("find ") else { return Answer::text("Fine.") };
    match &results[..] {
        [] => Answer::call("find_tools", json!({ "query": query.chars().rev().collect::<String>() })),
        [found] if let Some((_, list)) = found.split_once("- ") => {
            Answer::call(list.split(':').next().unwrap(), json!({}))
        }
        _ => Answer::text(results.last().unwrap()),
    }
}

async fn connected(count: usize) -> (Home, ScriptedModel, ScriptedMcp, App) {
    let mut names: Vec<String> = (2..count).map(|number| format!("get_thing{number}")).collect();
    names.extend(["create_invoice", "delete_branch"].map(str::to_owned));
    let server = ScriptedMcp::start(&names.iter().map(String::as_str).collect::<Vec<_>>()).await;
    let (home, model) =
        scripted(&format!("{AUTONOMOUS}\nmcp_servers: {}", json!({ "big": server.http() })), script).await;
    home.write(
        "skills/careful/SKILL.md",
        "---\ndescription: Careful\ntool_policy: { denied: [mcp__big__delete_branch] }\n---\nGo.",
    );
    let app = home.start().await;
    eventually("the tools", async || {
        app.get("/api/tools").await.to_string().contains("delete_branch").then_some(())
    })
    .await;
    (home, model, server, app)
}

async fn say(app: &App, message: &str) -> Value {
    app.run(json!({ "message": message, "conversation": "c" })).await
}

fn shown(model: &ScriptedModel) -> Vec<String> {
    model.requests().pop().unwrap().tools()
}

#[tokio::test]
async fn plain_chat_sees_all_of_a_small_server() {
    let (_home, model, _server, app) = connected(5).await;
    say(&app, "Hello").await;
    assert_eq!(shown(&model).iter().filter(|name| name.starts_with("mcp__")).count(), 5);
    assert!(!shown(&model).contains(&"find_tools".into()));
}

#[tokio::test]
async fn the_likeliest_are_shown_and_stay_so_and_the_rest_can_be_found() {
    let (_home, model, server, app) = connected(200).await;
    say(&app, "Please create an invoice").await;
    let first = shown(&model);
    assert!(first.len() < 128 && first.contains(&"mcp__big__create_invoice".into()), "{first:?}");
    assert!(!first.contains(&"mcp__big__delete_branch".into()));
    say(&app, "Thank you").await;
    assert_eq!(shown(&model), first);

    // The query is written backwards, so that the message itself ranks no tool.
    assert_eq!(say(&app, "find hcnarb").await["output"], "delete_branch {}");
    assert_eq!(server.received("tools/call").len(), 1);
    let found = shown(&model);
    say(&app, "Thank you").await;
    assert!(shown(&model) == found && found.contains(&"mcp__big__delete_branch".into()));
}

#[tokio::test]
async fn a_search_stays_within_the_grant() {
    let (_home, _model, server, app) = connected(200).await;
    assert_mentions(&say(&app, "/careful find hcnarb").await["output"], "No tool matches");
    assert!(server.received("tools/call").is_empty());
}

#[tokio::test]
async fn a_refusal_lists_only_the_tools_that_are_shown() {
    let (_home, model, _server, app) = connected(200).await;
    let refusal = say(&app, "guess").await["output"].take();
    assert_mentions(&refusal, &format!("This step's tools: {}.", shown(&model).join(", ")));
}
