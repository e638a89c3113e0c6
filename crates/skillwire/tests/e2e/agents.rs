//! Named agents.

use serde_json::{Value, json};

use crate::support::*;

#[tokio::test]
async fn an_agent_has_its_own_persona_model_tools_and_skills() {
    let config = "agents: { work: { persona: You are at work., model: 'test:dear', tools: [read_file] } }";
    let (home, model) = scripted(config, wrap).await;
    home.write("agents/default/skills/diary.yaml", "personality: Private.");
    let app = home.start().await;
    let ask = async |message: &str| app.run(json!({ "message": message, "agent": "work" })).await;
    assert_eq!(ask("/diary x").await["output"], "assistant(/diary x)");
    assert_eq!(app.chat("/diary x").await["output"], "diary(x)");

    let mut socket = app.socket().await;
    home.write(
        "agents/work/skills/coder.yaml",
        "trigger: /code *\npersonality: Our house style.\ntools: [filesystem]",
    );
    let work = socket.until("agents").await["agents"][1].clone();
    assert_eq!(
        (&work["own_skills"][0]["tools"], &work["hidden_skills"]),
        (&json!(["read_file"]), &json!(["diary"]))
    );
    app.run(json!({ "message": "/help", "agent": "work", "conversation": "c" })).await;
    app.run(json!({ "message": "/code x", "conversation": "c" })).await;
    app.run(json!({ "message": "/code x", "agent": "default", "conversation": "c" })).await;
    let [.., own, shared] = &model.requests()[..] else { panic!("too few requests") };
    assert_eq!(shared.body["messages"].as_array().unwrap().len(), 2, "no agent sees another's turns");
    assert!(own.system().contains("You are at work.") && own.system().contains("Our house style."));
    assert_eq!((text(&own.body["model"]), own.tools()), ("dear", vec!["read_file".to_owned()]));
    assert!(!shared.system().contains("at work") && !shared.system().contains("house style"));
}

#[tokio::test]
async fn a_change_for_one_agent_leaves_the_shared_skill_of_that_name_alone() {
    let (home, _model) = scripted("agents: { work: {} }", wrap).await;
    skill(&home, "memo", "");
    let own = home.write("agents/work/skills/memo.yaml", "name: memo\npersonality: Our own.");
    let app = home.start().await;
    let act = async |method: &str, path: &str, body: Value| {
        app.send(method, &format!("/api/skills/{path}"), body).await
    };
    let status = async |path: &str| act("GET", path, Value::Null).await.1["status"].clone();

    assert_eq!(act("POST", "memo/disable?agent=work", Value::Null).await.1["path"], own.to_str().unwrap());
    assert_eq!([status("memo?agent=work").await, status("memo").await], ["disabled", "ready"]);
    assert_mentions(&app.run(json!({ "message": "/memo x", "agent": "work" })).await["error"], "disabled");
    assert_eq!(
        act("POST", "memo/rename?agent=work", json!({ "name": "note" })).await.1["status"],
        "disabled"
    );
    assert!(home.read("agents/work/skills/note.yaml").contains("Our own.") && !own.exists());
    assert_eq!(act("POST", "note/enable?agent=work", Value::Null).await.1["status"], "ready");
    assert_eq!(act("DELETE", "note", Value::Null).await.0, 404);
    assert_eq!(act("DELETE", "note?agent=work", Value::Null).await.0, 204);
    assert!(!home.path("agents/work/skills/note.yaml").exists());

    for (method, path, refusal) in [
        ("DELETE", "memo?agent=work", 422),
        ("POST", "memo/disable?agent=work", 422),
        ("DELETE", "memo?agent=nobody", 404),
    ] {
        assert_eq!(act(method, path, Value::Null).await.0, refusal, "{path}");
    }
    assert_eq!(
        act("PUT", "memo?agent=work", json!({ "content": "name: memo\nprompt: Again." })).await.0,
        200
    );
    assert!(own.exists() && home.read("skills/memo.yaml").contains("You are memo."));

    act("POST", "memo/disable", Value::Null).await;
    assert_mentions(&act("POST", "memo/enable?agent=work", Value::Null).await.1["error"], "every agent");
    act("POST", "memo/enable", Value::Null).await;
    assert_eq!([status("memo?agent=work").await, status("memo").await], ["ready", "ready"]);
}
