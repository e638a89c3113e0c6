//! A conversation that outgrows the model's window.

use super::*;

fn summaries(model: &ScriptedModel) -> usize {
    model.requests().iter().filter(|request| request.is_for_summary()).count()
}

fn wordy(request: &Recorded) -> Answer {
    if request.is_for_summary() || request.last_user().starts_with('[') {
        return obey(request);
    }
    Answer::text(lines("reply", 4000))
}

#[tokio::test]
async fn old_results_give_way_first_and_can_be_read_again() {
    let (home, model) = with_window(32_768, obey).await;
    for name in ["one", "two", "three"] {
        home.write(&format!("workspace/{name}"), lines(name, 45_000));
    }
    let app = home.start().await;
    let write = json!(["write_file", { "path": "made", "content": "once" }]);
    let run = say(&app, format!("/worker {}", json!([write, read("one"), read("two"), read("three")]))).await;
    assert_eq!((text(&run["status"]), summaries(&model)), ("done", 0));
    assert!(!events(&run, "step.compacted").is_empty());
    let request = last(&model);
    let results = request.tool_results();
    assert!(results.len() == 4 && request.has("write_file") && results[3].contains("three line"));
    assert!(model.requests().iter().all(|request| request.prompt().len() < 32_768 * 3));

    std::fs::remove_file(home.path("workspace/one")).unwrap();
    let (_, arguments) = results[1].split_once("call read_result with ").unwrap();
    let arguments: Value = serde_json::from_str(arguments.trim_end_matches(".]")).unwrap();
    say(&app, json!([["read_result", arguments]])).await;
    assert!(
        last(&model).new_results()[0].contains("one line        100"),
        "{:?}",
        last(&model).new_results()
    );
}

#[tokio::test]
async fn a_summary_keeps_the_requests_the_effects_and_the_skill() {
    let (home, model) = with_window(8000, wordy).await;
    let app = home.start().await;
    say(&app, "/worker My cat is called Miso.").await;
    say(&app, json!([["write_file", { "path": "cat.txt", "content": "Miso" }]])).await;
    let mut compacted = 0;
    for turn in 0..20 {
        let run = say(&app, format!("Question {turn}")).await;
        assert_eq!(run["status"], "done", "{run}");
        compacted += events(&run, "step.compacted").len();
        let request = last(&model);
        assert!(request.has("My cat is called Miso.") && request.has("cat.txt"), "turn {turn}");
        assert!(speaker(&request) == "worker" && request.prompt().len() < 8000 * 3, "turn {turn}");
    }
    assert!(last(&model).has("A summary by the model.") && last(&model).has("was summarised here"));
    assert!((2..=10).contains(&compacted) && summaries(&model) == compacted, "{compacted}");
}

#[tokio::test]
async fn a_summary_is_not_paid_for_again_after_a_crash() {
    let gate = Gate::default();
    let held = gate.clone();
    let (home, model) = with_window(8000, move |request| match request.has("A summary by the model.") {
        true => Answer::text("After the summary.").after(&held),
        false => wordy(request),
    })
    .await;
    let app = home.start().await;
    let is_held = || model.count() > 0 && last(&model).has("A summary by the model.");
    let mut run = Value::Null;
    while !is_held() {
        run = begin(&app, "/worker Tell me more.").await;
        let path = format!("/api/runs/{}", text(&run["id"]));
        eventually("a reply", async || (is_held() || app.get(&path).await["status"] == "done").then_some(()))
            .await;
    }
    let (before, paid) = (last(&model), summaries(&model));
    app.kill().await;
    gate.open();
    assert_eq!(home.start().await.stopped(&run).await["output"], "After the summary.");
    assert_eq!((summaries(&model), last(&model).prompt()), (paid, before.prompt()));
}

#[tokio::test]
async fn compact_does_it_by_hand() {
    let (home, model) = with_window(32_768, wordy).await;
    let app = home.start().await;
    assert_mentions(&say(&app, "/compact").await["output"], "nothing new");
    say(&app, "/worker My cat is called Miso.").await;
    assert_mentions(&say(&app, "/compact the cat").await["output"], "Summarised the conversation");
    assert!(last(&model).is_for_summary() && last(&model).system().ends_with("the cat"));
    assert_mentions(&say(&app, "/compact").await["output"], "nothing new");

    say(&app, "And my dog?").await;
    let request = last(&model);
    assert!(request.has("Miso") && request.has("A summary by the model.") && !request.has("reply line"));
    assert_eq!((speaker(&request).as_str(), summaries(&model)), ("worker", 1));
}

#[tokio::test]
async fn a_summary_that_fails_loses_nothing() {
    let (home, model) = with_window(32_768, |request| match request.is_for_summary() {
        true => Answer::status(400, r#"{"error":{"message":"no summaries"}}"#),
        false => wordy(request),
    })
    .await;
    let app = home.start().await;
    say(&app, "Hello").await;
    assert_mentions(&say(&app, "/compact").await["error"], "could not be summarised");
    say(&app, "Again").await;
    assert!(last(&model).has("reply line"));
}

#[tokio::test]
async fn editing_a_message_takes_back_the_summaries_after_it() {
    let (home, model) = with_window(32_768, obey).await;
    let app = home.start().await;
    say(&app, "The first").await;
    let second = say(&app, "The second").await;
    say(&app, "/compact").await;
    app.run(json!({ "message": "Another", "conversation": "c", "replaces": second["id"] })).await;
    let request = last(&model);
    assert!(request.has("The first") && !request.has("The second") && !request.has("A summary"));
}

#[tokio::test]
async fn a_prompt_that_cannot_fit_fails_with_the_sizes_and_the_fix() {
    let (home, model) = with_window(2000, obey).await;
    home.write("skills/tome/SKILL.md", format!("---\ndescription: Long\n---\n{}", lines("rule", 20_000)));
    let run = say(&home.start().await, "/tome hello").await;
    for part in ["2000 tokens", "The instructions have about 5", "`context_window`"] {
        assert_mentions(&run["error"], part);
    }
    assert_eq!(model.count(), 0);
}

#[tokio::test]
async fn a_client_that_sees_no_events_is_told_too() {
    let (home, model) = with_window(4000, obey).await;
    let app = home.start().await;
    let turn = |number| {
        let answer = json!({ "role": "assistant", "content": lines("reply", 2000) });
        [json!({ "role": "user", "content": format!("Question {number}") }), answer]
    };
    let mut messages: Vec<Value> = (0..12).flat_map(turn).collect();
    messages.pop();
    let answer =
        app.post("/v1/chat/completions", json!({ "model": "skill/worker", "messages": messages })).await;
    assert!(answer.to_string().contains("older messages were left out"), "{answer}");
    assert!(last(&model).has("Question 0") && last(&model).has("was left out here"));
    assert_eq!(model.count(), 1);
}

#[tokio::test]
async fn a_turn_that_goes_on_after_a_summary_is_not_hidden_by_it() {
    let (home, model) = scripted("", obey).await;
    let app = home.start().await;
    say(&app, "The first").await;
    say(&app, "/compact").await;
    say(&app, json!([["write_file", { "path": "paid.txt", "content": "once" }]])).await;
    say(&app, "/plan something else").await;
    say(&app, "/compact").await;
    let before = say(&app, "/plan more").await;
    app.decide(json!({ "decision": "approve" })).await;

    say(&app, "What did you do?").await;
    let request = last(&model);
    assert!(request.has("Wrote paid.txt") && request.has("something else") && request.has("The first"));
    say(&app, "/compact").await;
    say(&app, "And now?").await;
    assert!(last(&model).has("- write_file {") && !last(&model).has("Wrote paid.txt"));
    let export = app.get(&format!("/api/runs/{}/export", text(&before["id"]))).await;
    assert!(export["requests"][0]["is_whole"] == true && !export.to_string().contains("Wrote paid.txt"));
}

#[tokio::test]
async fn a_summary_keeps_part_of_a_long_message_and_the_answers_to_questions() {
    let (home, model) = scripted("", obey).await;
    skill(&home, "curious", "tools: [ask_user]");
    let app = home.start().await;
    say(&app, format!("/curious {}", json!([["ask_user", { "question": "Where?" }]]))).await;
    say(&app, "Lisbon, never Porto").await;
    say(&app, "/compact").await;
    say(&app, lines("spec", 15_000)).await;
    assert!(last(&model).has("- Lisbon, never Porto (in answer to"), "{:?}", last(&model));

    app.run(json!({ "message": "Hello", "conversation": "d" })).await;
    for message in [&lines("spec", 15_000), "/compact", "Go on"] {
        app.run(json!({ "message": message, "conversation": "d" })).await;
    }
    assert!(last(&model).has("spec line          1") && last(&model).has("spec line        599"));
}
