//! The skill that answered the last turn stays for the next message.

use super::*;

async fn quiz() -> (Home, ScriptedModel) {
    let (home, model) = scripted("", |request| match request.last_user().strip_prefix("switch to ") {
        Some(name) if speaker(request) != name => Answer::call("activate_skill", json!({ "name": name })),
        _ => wrap(request),
    })
    .await;
    skill(&home, "quiz", "");
    (home, model)
}

async fn staying(app: &App) -> Value {
    app.get("/api/conversations/c/skill").await["skill"].take()
}

#[tokio::test]
async fn a_follow_up_reaches_the_skill_in_one_call() {
    let (home, model) = quiz().await;
    let app = home.start().await;
    say(&app, "/quiz start").await;
    say(&app, "/help").await;
    assert_eq!(staying(&app).await, "quiz");
    let run = say(&app, "Lisbon").await;
    assert_eq!((text(&run["output"]), model.count()), ("quiz(Lisbon)", 2));
    assert_eq!(events(&run, "run.routed")[0]["routing"]["by"], "last_turn");
    assert_eq!(app.chat("Lisbon").await["output"], "assistant(Lisbon)");
}

#[tokio::test]
async fn the_model_and_the_user_can_both_leave_it() {
    let (home, _model) = quiz().await;
    let app = home.start().await;
    for (name, stays) in [("quiz", json!("quiz")), ("planner", json!("planner")), ("assistant", Value::Null)]
    {
        let run = say(&app, format!("switch to {name}")).await;
        assert_eq!(run["output"], format!("{name}(switch to {name})"));
        assert_eq!(staying(&app).await, stays);
    }
    say(&app, "/quiz start").await;
    let leaving = json!({ "message": "Lisbon", "conversation": "c", "leave_skill": true });
    assert_eq!(app.post("/api/route", leaving.clone()).await["routing"]["by"], "fallback");
    assert_eq!(app.run(leaving).await["output"], "assistant(Lisbon)");
    assert_eq!(staying(&app).await, Value::Null);
}

#[tokio::test]
async fn a_skill_that_answers_in_json_or_is_gone_does_not_stay() {
    let (home, _model) =
        scripted("", |request| Answer::text(json!({ "by": speaker(request) }).to_string())).await;
    skill(&home, "quiz", "");
    skill(&home, "extractor", "output_format: json");
    let app = home.start().await;
    assert_mentions(&say(&app, "/extractor this").await["output"], "extractor");
    assert_mentions(&say(&app, "thanks").await["output"], "assistant");
    say(&app, "/quiz start").await;
    app.post("/api/skills/quiz/disable", Value::Null).await;
    assert_mentions(&say(&app, "Lisbon").await["output"], "assistant");
}
