//! Schedules. What happens on particular dates is tested in the channels crate, under a clock of the test's own.

use serde_json::Value;
use skillwire_testkit::{App, FakeTelegram, Gate, ScriptedModel, eventually};

use crate::support::*;
use crate::telegram::channel;

async fn listed(app: &App, wanted: impl Fn(&Value) -> bool) -> Value {
    eventually("the schedule", async || {
        app.get("/api/schedules").await["schedules"].get(0).cloned().filter(&wanted)
    })
    .await
}

async fn runs(app: &App) -> Vec<Value> {
    app.get("/api/runs").await["runs"].as_array().unwrap().clone()
}

#[tokio::test]
async fn a_schedule_runs_the_skill_with_its_trigger_and_sends_the_result() {
    let telegram = FakeTelegram::start().await;
    let (home, model) = scripted(&channel(&telegram, ""), wrap).await;
    skill(&home, "briefing", "triggers: ['schedule:morning']");
    let app = home.start().await;
    let schedule =
        "{ name: morning, type: agent, schedule: '@every 1s', channel: 'telegram:55', timezone: Asia/Tokyo }";
    home.configure(&model.base_url(), &format!("{}schedules: [{schedule}]", channel(&telegram, "")));
    let message = telegram.message(2).await;
    assert_eq!(message["chat_id"], 55);
    assert_mentions(&message["text"], "briefing(The schedule morning has fired.");
    assert_mentions(&message["text"], "JST");
    let info = listed(&app, |it| it["last"]["status"] == "done").await;
    assert_eq!((text(&info["skill"]), text(&info["last"]["channel"])), ("briefing", "schedule"));
}

#[tokio::test]
async fn a_slow_run_is_neither_overlapped_nor_repeated_by_a_restart() {
    let gate = Gate::default();
    let held = gate.clone();
    let config = "schedules: [{ name: s, schedule: '* * * * * *', skill: planner, message: go }]";
    let (home, model) = scripted(config, move |request| wrap(request).after(&held)).await;
    let app = home.start().await;
    model.received(1).await;
    let skipped = listed(&app, |it| it["problem"].is_string()).await;
    assert_mentions(&skipped["problem"], "had not ended");
    assert_eq!(app.send("POST", "/api/schedules/s/run", Value::Null).await.0, 409);
    app.kill().await;

    let app = home.start().await;
    let before = listed(&app, |_| true).await;
    listed(&app, |it| it["next"] != before["next"]).await;
    assert_eq!(runs(&app).await.len(), 1);
    gate.open();
    listed(&app, |it| it["last"]["id"] != skipped["last"]["id"]).await;
    assert_eq!(app.stopped(&skipped["last"]).await["output"], "planner(go)");
}

#[tokio::test]
async fn run_now_opens_the_schedules_input_and_leaves_its_next_time() {
    let (home, _model) =
        scripted("schedules: [{ name: s, schedule: '@every 1000h', pipeline: p, message: go }]", wrap).await;
    let stages = "[{ id: a, from: schedule, input: 'timed {{message}}' }, { id: b, from: webhook }]";
    home.write("pipelines/p.yaml", format!("stages: {stages}"));
    let app = home.start().await;
    let run = app.stopped(&app.post("/api/schedules/s/run", Value::Null).await).await;
    assert_eq!(run["output"], "timed go");
    let first = listed(&app, |it| it["last"]["id"] == run["id"]).await;
    app.post("/api/schedules/s/run", Value::Null).await;
    assert_eq!(listed(&app, |it| it["last"]["id"] != run["id"]).await["next"], first["next"]);
    assert_eq!(app.send("POST", "/api/schedules/other/run", Value::Null).await.0, 404);
}

#[tokio::test]
async fn check_names_what_is_wrong_with_channels_schedules_and_webhooks() {
    let home = home();
    for (config, code, cause) in [
        ("schedules: [{ name: s, schedule: '0 25 * * *' }]", 1, "schedules.s: \"0 25 * * *\" is no cron"),
        ("schedules: [{ name: s, schedule: '@daily' }]", 1, "no skill has the trigger `schedule:s`"),
        ("schedules: [{ name: s, schedule: '@daily', skill: gone }]", 1, "no skill named"),
        ("schedules: [{ name: s, schedule: '@daily', agent: gone }]", 1, "no agent named"),
        ("schedules: [{ name: s, schedule: '@daily', channel: telegram }]", 1, "no channel named"),
        ("webhooks: { w: { pipeline: gone, secret: a-long-enough-secret } }", 1, "no pipeline named"),
        ("webhooks: { w: { pipeline: p, secret: short } }", 1, "at least 16"),
        ("channels: { bot: { token: a } }", 1, "which service"),
        ("channels: { telegram: { token: a, allow: ['@name'] } }", 1, "numeric user ids"),
        ("channels: { telegram: { token_env: UNSET } }", 0, "UNSET is not set"),
    ] {
        home.write("config.yaml", config);
        let printed = home.cli(&["check", "--json"]).await;
        assert_eq!(printed.code, Some(code), "{config}");
        assert_mentions(&printed.json()["diagnostics"][0]["message"], cause);
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL at SKILLWIRE_TEST_POSTGRES"]
async fn two_servers_fire_each_time_once() {
    let model = ScriptedModel::start(wrap).await;
    let config = "schedules: [{ name: s, schedule: '* * * * * *', skill: planner }]";
    let home = home().with_database(&new_database()).with_model(&model, config);
    let began = std::time::Instant::now();
    let (first, second) = tokio::join!(home.start(), home.start());
    model.received(6).await;
    let count = runs(&second).await.len() as u64;
    assert!(count <= began.elapsed().as_secs() + 1, "{count} runs in {:?}", began.elapsed());
    first.kill().await;
    model.received(model.count() + 2).await;
}
