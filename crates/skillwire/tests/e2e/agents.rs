//! Named agents.

use serde_json::json;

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
