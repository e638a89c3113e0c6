//! Prices, totals and budgets in money.

use serde_json::{Value, json};
use skillwire_testkit::{Answer, Home, Recorded, ScriptedModel, events};

use crate::support::*;

/// A call with these tokens costs 0.2 + 0.08 + 0.5 cents.
const PRICES: &str = "{ input: 10, cached_input: 1, output: 50 }";
const PER_CALL: f64 = 0.0078;

fn billed(request: &Recorded) -> Answer {
    let mut usage = json!({ "prompt_tokens": 1000, "completion_tokens": 100, "prompt_tokens_details": { "cached_tokens": 800 } });
    if request.body["model"] == "reporting" {
        usage["cost"] = 0.25.into();
    }
    match &*request.last_user() {
        "loop" => Answer::call("list_directory", json!({ "path": request.tool_results().len().to_string() })),
        _ => Answer::text("Done."),
    }
    .usage(usage)
}

/// The skill `paid` has a price, and the default model has none.
fn configure(home: &Home, model: &ScriptedModel, more: &str) {
    let url = model.base_url();
    home.configure(&url, &format!("  shop: {{ base_url: '{url}', prices: {PRICES} }}\n{more}"));
}

async fn priced(more: &str) -> (Home, ScriptedModel) {
    let (home, model) = scripted("", billed).await;
    configure(&home, &model, more);
    skill(&home, "paid", "model: shop:model\ntools: [list_directory]");
    (home, model)
}

#[tokio::test]
async fn a_price_comes_from_the_provider_or_the_configuration_or_is_unknown() {
    let (home, _model) = priced("").await;
    skill(&home, "reported", "model: shop:reporting");
    let app = home.start().await;
    for (message, cost) in [("/reported a", json!(0.25)), ("/paid a", json!(PER_CALL)), ("a", Value::Null)] {
        let run = app.chat(message).await;
        assert_eq!((&run["usage"]["cost_usd"], &run["usage"]["cached_input_tokens"]), (&cost, &json!(800)));
        assert_eq!(events(&run, "model.called")[0]["usage"], run["usage"]);
    }
}

#[tokio::test]
async fn totals_are_kept_by_day_skill_model_and_schedule_and_outlast_their_runs() {
    let (home, _model) =
        priced("schedules: [{ name: nightly, schedule: '0 0 29 2 *', skill: paid, message: go }]").await;
    home.write(
        "pipelines/flow.yaml",
        "trigger: /flow\nstages: [{ id: a, skill: paid }, { id: b, skill: paid, after: a }]",
    );
    let app = home.start().await;
    assert_eq!(
        app.run(json!({ "message": "/flow a", "conversation": "c" })).await["usage"]["cost_usd"],
        0.0156
    );
    app.stopped(&app.post("/api/schedules/nightly/run", Value::Null).await).await;
    app.chat("of an unknown price").await;
    app.ok("DELETE", "/api/conversations/c", Value::Null).await;
    app.kill().await;

    let app = home.start().await;
    let report = app.get("/api/spending?days=7").await;
    let rows = |key: &str| -> Value {
        report[key]
            .as_array()
            .unwrap()
            .iter()
            .map(|row| json!([row["name"], row["usage"]["cost_usd"]]))
            .collect()
    };
    assert_eq!(rows("skills"), json!([["paid", 0.0234], ["assistant", null]]));
    assert_eq!(rows("models"), json!([["shop:model", 0.0234], ["test:model", null]]));
    assert_eq!(rows("schedules"), json!([["nightly", PER_CALL]]));
    let days = report["days"].as_array().unwrap();
    let input: u64 = days.iter().map(|day| day["usage"]["input_tokens"].as_u64().unwrap()).sum();
    assert_eq!((days.len(), input), (7, 4000));
    assert_eq!(app.get("/api/skills/paid/usage").await["spending"]["known_cost_usd"], 0.0234);
}

#[tokio::test]
async fn a_run_stops_at_its_budget_and_is_counted_once_when_it_goes_on() {
    let (home, model) = priced("limits: { usd_per_run: 0.02 }").await;
    let app = home.start().await;
    let run = app.chat("/paid loop").await;
    assert_mentions(&run["error"], "spent its $0.02");
    assert_eq!(model.count(), 3);
    app.stop().await;

    configure(&home, &model, "limits: { usd_per_run: 0.03 }");
    let app = home.start().await;
    assert_mentions(&app.act(&run, "resume", json!({})).await["error"], "spent its $0.03");
    assert_eq!(app.get("/api/spending").await["skills"][0]["usage"]["cost_usd"], 0.0312);
}

#[tokio::test]
async fn a_days_budget_holds_across_a_restart_and_needs_a_price() {
    let (home, model) = priced("limits: { usd_per_day: 0.01 }").await;
    let app = home.start().await;
    assert_mentions(&app.chat("of an unknown price").await["error"], "price of test:model is unknown");
    for _ in 0..2 {
        assert_eq!(app.chat("/paid a").await["status"], "done");
    }
    app.kill().await;
    let (status, answer) =
        home.start().await.send("POST", "/api/runs", json!({ "message": "/paid a" })).await;
    assert_mentions(&answer["error"], "limits.usd_per_day");
    assert_eq!((status, model.count()), (429, 2));
}

#[tokio::test]
async fn a_price_or_a_budget_that_makes_no_sense_is_refused() {
    let home = home();
    for (config, cause) in [
        ("providers: { ollama: { prices: { input: -1, output: 1 } } }", "prices"),
        ("providers: { ollama: { prices: 3 } }", "for a million tokens"),
        ("limits: { usd_per_day: -1 }", "usd_per_day"),
        ("limits: { usd_per_run: .nan }", "usd_per_run"),
    ] {
        home.write("config.yaml", format!("offline: true\n{config}"));
        let printed = home.cli(&["run", "/help"]).await;
        assert!(printed.code != Some(0) && printed.stderr.contains(cause), "{config}: {printed:?}");
    }
}

#[tokio::test]
async fn tokens_that_a_provider_does_not_report_are_estimated_with_the_tools() {
    let (home, model) = scripted("", |_| Answer::text("Done.").usage(Value::Null)).await;
    let run = home.start().await.chat("hello").await;
    let bytes = model.requests()[0].prompt().len() as u64;
    let tokens = run["usage"]["input_tokens"].as_u64().unwrap();
    assert!((bytes / 5..bytes / 3).contains(&tokens), "{tokens} tokens for {bytes} bytes");
}
