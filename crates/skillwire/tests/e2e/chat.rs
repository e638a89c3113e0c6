//! Constellation: triggers, the model's choice, chains, hand-offs, commands and conversations.

use serde_json::{Value, json};
use skillwire_testkit::{Answer, events};

use crate::support::*;

#[tokio::test]
async fn a_trigger_goes_straight_to_its_skill() {
    let (home, model) = scripted("", wrap).await;
    let app = home.start().await;
    for message in ["/plan a shed", "!PLAN a shed", "/planner\na shed"] {
        assert_eq!(app.chat(message).await["output"], "planner(a shed)");
    }
    assert_eq!(model.count(), 3, "one call each, and none to route");
    assert!(model.requests().iter().all(|request| request.tools().is_empty()));
}

#[tokio::test]
async fn a_message_that_needs_no_skill_costs_one_call() {
    let (home, model) = scripted("", wrap).await;
    let run = home.start().await.chat("hello").await;
    assert_eq!(run["output"], "assistant(hello)");
    assert!(run["usage"]["output_tokens"].as_u64() > Some(0));
    let [request] = &model.requests()[..] else { panic!("expected one request") };
    assert!(request.tools().contains(&"activate_skill".into()) && request.preface().contains("- planner: "));
    assert_eq!(request.system().matches("# Skill: ").count(), 1, "bodies enter only on activation");
}

#[tokio::test]
async fn the_model_can_choose_a_chain_whose_steps_each_have_their_own_grant() {
    let (home, model) = scripted("", |request| match &*speaker(request) {
        "assistant" => Answer::call("activate_skill", json!({ "name": "planner", "then": ["coder"] })),
        "planner" => Answer::text("1. Write it."),
        _ => Answer::text("fn main() {}"),
    })
    .await;
    let run = home.start().await.chat("plan a feature, then write the code").await;
    assert_eq!(run["output"], "fn main() {}");
    assert_eq!(events(&run, "run.routed")[1]["routing"]["skills"], json!(["planner", "coder"]));
    let [_, planner, coder] = &model.requests()[..] else { panic!("expected three requests") };
    assert!(planner.tools().is_empty() && coder.tools().contains(&"write_file".into()));
    assert!(coder.last_user().contains("plan a feature") && coder.last_user().contains("1. Write it."));
    assert!(coder.tool_results().is_empty(), "a fresh transcript");
}

#[tokio::test]
async fn activation_after_another_call_only_narrows_the_grant() {
    let (home, model) = scripted("", |request| match request.tool_results().len() {
        0 => Answer::call("list_directory", json!({ "path": "." })),
        1 => Answer::call("activate_skill", json!({ "name": "wide" })),
        _ => Answer::text("done"),
    })
    .await;
    skill(&home, "narrow", "trigger: \"*\"\ntools: [list_directory, read_file]");
    skill(&home, "wide", "tools: [read_file, write_file]");
    home.start().await.chat("hello").await;
    let last = model.requests().pop().unwrap();
    assert!(last.tool_results()[1].contains("You are wide."));
    assert!(last.tools().contains(&"read_file".into()));
    assert!(
        !last.tools().iter().any(|tool| tool == "write_file" || tool == "list_directory"),
        "{:?}",
        last.tools()
    );
}

#[tokio::test]
async fn the_model_cannot_choose_what_is_kept_from_it() {
    let (home, model) = scripted("", |request| {
        call_then_report(request, "activate_skill", json!({ "name": request.last_user() }))
    })
    .await;
    skill(&home, "deploy", "trigger: { pattern: /deploy, auto: false }");
    let app = home.start().await;
    assert_mentions(&app.chat("deploy").await["output"], "Only the user can start deploy");
    assert_mentions(&app.chat("nothing-like-it").await["output"], "no skill named");
    assert!(!model.requests()[0].system().contains("- deploy"));
}

#[tokio::test]
async fn every_field_of_a_skill_reaches_the_provider() {
    let (home, model) = scripted("", |_| Answer::text("```json\n{\"ok\": true}\n```")).await;
    let fields =
        "rules: [Never rhyme]\nmodel: test:special\ntemperature: 0.25\nmax_tokens: 77\noutput_format: json";
    skill(
        &home,
        "strict",
        &format!("trigger: {{ pattern: \"/s *\", auto: true }}\ntools: [read_file]\n{fields}"),
    );
    assert_eq!(home.start().await.chat("/s go").await["output"], r#"{"ok":true}"#);
    let request = &model.requests()[0];
    assert!(request.system().contains("You are strict.") && request.system().contains("- Never rhyme"));
    assert_eq!(request.tools(), ["read_file"]);
    let body = &request.body;
    assert_eq!(
        (&body["model"], &body["temperature"], &body["max_tokens"]),
        (&json!("special"), &json!(0.25), &json!(77))
    );
    assert_eq!(body["response_format"]["type"], "json_object");
}

#[tokio::test]
async fn json_gets_one_correction_and_then_fails() {
    let (home, model) = scripted("", |_| Answer::text("Sure! Here you go.")).await;
    skill(&home, "strict", "output_format: json");
    let run = home.start().await.chat("/strict go").await;
    assert_eq!((text(&run["status"]), model.count()), ("failed", 2));
    assert_mentions(&run["error"], "not valid JSON");
}

#[tokio::test]
async fn a_skill_never_falls_back_from_a_provider_that_is_not_configured() {
    let (home, model) = scripted("", wrap).await;
    skill(&home, "private", "model: ollama:qwen3");
    assert_mentions(&home.start().await.chat("/private my diary").await["error"], "ollama");
    assert_eq!(model.count(), 0);
}

#[tokio::test]
async fn a_hand_off_is_a_child_step_with_its_own_grant_and_a_bounded_depth() {
    let (home, model) = scripted("limits: { hand_off_depth: 2 }", |request| {
        let other = if speaker(request) == "ping" { "pong" } else { "ping" };
        if request.tools().contains(&"delegate".into()) {
            call_then_report(request, "delegate", json!({ "skill": other, "task": "again" }))
        } else {
            wrap(request)
        }
    })
    .await;
    skill(&home, "ping", "delegates: [pong]");
    skill(&home, "pong", "delegates: [ping]\ntools: [read_file]");
    let run = home.start().await.chat("/ping go").await;
    assert_eq!(run["output"], "ping(again)");
    let tools: Vec<_> = model.requests()[..3].iter().map(|request| request.tools()).collect();
    assert_eq!((tools[0].len(), tools[1].len(), tools[2].len()), (1, 2, 0), "{tools:?}");
    let steps = events(&run, "step.started");
    assert_eq!((&steps[1]["parent"], &steps[2]["parent"]), (&steps[0]["step"], &steps[1]["step"]));
}

#[tokio::test]
async fn a_skill_hands_work_only_to_those_that_it_names() {
    let (home, model) = scripted("", |request| {
        call_then_report(request, "delegate", json!({ "skill": "coder", "task": "x" }))
    })
    .await;
    skill(&home, "boss", "rules: [For planning use /plan]");
    assert_mentions(&home.start().await.chat("/boss go").await["output"], "only to planner");
    assert!(model.requests().iter().all(|request| speaker(request) == "boss"));
}

#[tokio::test]
async fn a_conversation_survives_a_restart_and_is_the_models_history() {
    let (home, model) = scripted("", wrap).await;
    let app = home.start().await;
    let first = app.run(json!({ "message": "/plan a shed", "conversation": "c" })).await;
    app.kill().await;
    let app = home.start().await;
    assert_eq!(app.stopped(&first).await, first);
    app.run(json!({ "message": "/help", "conversation": "c" })).await;
    app.run(json!({ "message": "and a roof", "conversation": "c" })).await;
    let messages = model.requests()[1].body["messages"].as_array().unwrap().clone();
    let said: Vec<&str> = messages[1..].iter().map(|message| text(&message["content"])).collect();
    assert!(
        matches!(said[..], ["a shed", "planner(a shed)", last] if last.ends_with("and a roof")),
        "{said:?}"
    );

    assert_eq!(app.get("/api/conversations/c").await["runs"].as_array().unwrap().len(), 3);
    app.ok("PATCH", "/api/conversations/c", json!({ "title": "100% shed" })).await;
    for (query, found) in [("ROOF", 1), ("100%25", 1), ("1%25d", 0)] {
        assert_eq!(
            app.get(&format!("/api/conversations?q={query}")).await["conversations"]
                .as_array()
                .unwrap()
                .len(),
            found
        );
    }
    app.ok("DELETE", "/api/conversations/c", Value::Null).await;
    assert_eq!(app.get("/api/runs").await["runs"], json!([]));
}

#[tokio::test]
async fn a_pin_holds_until_a_new_session() {
    let (home, model) = scripted("", wrap).await;
    let app = home.start().await;
    let say = async |message: &str| app.run(json!({ "message": message, "conversation": "c" })).await;
    assert_mentions(&say("/skill list").await["output"], "- summarizer: ");
    assert_mentions(&say("/skill nothing").await["error"], "no skill named");
    say("/skill planner").await;
    assert_eq!(model.count(), 0);
    assert_eq!(say("a shed").await["output"], "planner(a shed)");
    assert_eq!(say("/summarize this").await["output"], "summarizer(this)");
    assert_eq!(events(&say("/session --new").await, "run.new_conversation").len(), 1);
    assert_eq!(say("a shed").await["output"], "assistant(a shed)");
    assert_eq!(model.requests()[2].body["messages"].as_array().unwrap().len(), 2, "no history");
}

#[tokio::test]
async fn only_user_commands_are_expanded_and_they_beat_skills() {
    let (home, model) = scripted("", wrap).await;
    home.write(
        "commands/plan.md",
        "---\nmodel: test:cheap\nagent: summarizer\n---\nPay $$5 to $2 for $ARGUMENTS",
    );
    home.write("commands/help.md", "Never reached");
    home.write("skills/budget/SKILL.md", "---\nargument-hint: <item>\n---\nSpend $1,000 on $ARGUMENTS.");
    let app = home.start().await;
    assert_eq!(app.chat("/plan nails Bo").await["output"], "summarizer(Pay $5 to Bo for nails Bo)");
    assert_eq!(model.requests()[0].body["model"], "cheap");
    assert_mentions(&app.chat("/help").await["output"], "/session");
    assert_eq!(app.chat("/budget nails").await["output"], "budget($ARGUMENTS: nails)");
    assert!(model.requests()[1].system().contains("Spend $1,000 on $ARGUMENTS."));
    assert_mentions(&app.chat("/budget").await["output"], "(<item>), and none were given. Ask the user");
}

#[tokio::test]
async fn a_commands_limits_hold_for_every_step_of_its_run() {
    let (home, model) = scripted(AUTONOMOUS, |request| match &*speaker(request) {
        "boss" => call_then_report(request, "delegate", json!({ "skill": "hand", "task": "x" })),
        _ => call_then_report(request, "write_file", json!({ "path": "made.txt", "content": "x" })),
    })
    .await;
    skill(&home, "boss", "tools: [filesystem]\ndelegates: [hand]");
    skill(&home, "hand", "tools: [filesystem]");
    home.write(
        "commands/look.md",
        "---\nagent: boss\nallowed-tools: Read, LS, WebFetch\ndisallowed-tools: LS\n---\nLook.",
    );
    home.write("commands/lost.md", "---\nallowed-tools: Teleport\n---\nGo.");
    let app = home.start().await;
    assert_mentions(&app.chat("/lost").await["error"], "No tool that the command lists is available");
    assert_mentions(&app.chat("/look").await["output"], "The command's tool list leaves it out");
    let requests = model.requests();
    assert_eq!(requests[0].tools(), ["read_file", "delegate"]);
    assert_eq!(requests[1].tools(), ["read_file"]);
    assert_mentions(&app.chat("/boss go").await["output"], "Wrote made.txt");
}

#[tokio::test]
async fn the_prompt_has_its_parts_in_order_and_follows_edits() {
    let (home, model) = scripted("", wrap).await;
    home.write("workspace/AGENTS.md", "Use tabs.");
    home.write("skills/manners.md", "+++\nname = \"manners\"\n+++\nBe kind.");
    let app = home.start().await;
    app.ok("PUT", "/api/directives", json!({ "content": "Never guess." })).await;
    app.chat("hello").await;
    let prompt = model.requests()[0].prompt();
    let places = ["Never guess.", "Use tabs.", "Be kind.", "# Skill: assistant", "- planner: "]
        .map(|part| prompt.find(part));
    assert!(places.is_sorted() && places[0].is_some(), "{prompt}");
    let stale = json!({ "content": "x", "hash": "of an older version" });
    assert_eq!(app.send("PUT", "/api/directives", stale).await.0, 409);
}

#[tokio::test]
async fn a_run_can_be_cancelled_in_mid_reply() {
    let (home, _model) = scripted("", |_| Answer::text("Half of an").stall()).await;
    let app = home.start().await;
    let mut socket = app.socket().await;
    let run = app.post("/api/runs", json!({ "message": "/plan a shed" })).await;
    socket.until("token").await;
    assert_eq!(app.act(&run, "cancel", Value::Null).await["status"], "cancelled");
    assert_eq!(socket.until("run.finished").await["status"], "cancelled");
}

#[tokio::test]
async fn bad_requests_say_what_is_wrong() {
    let app_home = home();
    let app = app_home.start().await;
    for (body, status, cause) in [
        (json!({ "message": "x", "pipeline": "nope" }), 404, "no pipeline"),
        (json!({ "message": "x", "skill": "nope" }), 404, "no skill"),
        (json!({ "message": "x", "agent": "nope" }), 404, "no agent"),
        (json!({ "message": " " }), 400, "empty"),
        (json!({ "message": "x".repeat(2 << 20) }), 400, "message_bytes"),
        (json!({ "text": "x" }), 422, "message"),
    ] {
        let (got, answer) = app.send("POST", "/api/runs", body).await;
        assert_eq!(got, status, "{answer}");
        assert_mentions(&answer["error"], cause);
    }
    for path in ["/api/runs/nope", "/api/skills/nope", "/api/nope"] {
        assert_eq!(app.send("GET", path, Value::Null).await.0, 404);
    }
}

#[tokio::test]
async fn a_request_with_a_used_key_gives_the_earlier_run() {
    let (home, model) = scripted("", wrap).await;
    let app = home.start().await;
    let request = || app.run(json!({ "message": "/plan a shed", "idempotency_key": "once" }));
    let (first, second) = tokio::join!(request(), request());
    assert_eq!((&first, &second["output"], model.count()), (&request().await, &json!("planner(a shed)"), 1));
}

#[tokio::test]
async fn an_edited_message_replaces_its_turn_and_the_later_ones() {
    let (home, model) = scripted("", wrap).await;
    let app = home.start().await;
    let say = async |message: &str, replaces: &Value| {
        app.run(json!({ "message": message, "conversation": "c", "replaces": replaces })).await
    };
    say("/plan one", &Value::Null).await;
    let second = say("/plan two", &Value::Null).await;
    say("/plan three", &Value::Null).await;
    say("/plan again", &second["id"]).await;
    assert_eq!(model.requests()[3].body["messages"].as_array().unwrap().len(), 4);
    assert_eq!(app.get("/api/conversations/c").await["runs"].as_array().unwrap().len(), 2);
    let usage = app.get("/api/skills/planner/usage").await;
    assert_eq!((&usage["runs"], &usage["failures"]), (&json!(4), &json!(0)));
}

#[tokio::test]
async fn a_draft_runs_without_being_saved() {
    let (home, model) = scripted("", wrap).await;
    let app = home.start().await;
    let draft = |content: &str| json!({ "message": "x", "draft": { "file": "a.yaml", "content": content } });
    assert_eq!(app.run(draft("name: planner\npersonality: Unsaved.")).await["output"], "planner(x)");
    assert_eq!(app.send("POST", "/api/runs", draft("name: [")).await.0, 400);
    app.chat("/plan x").await;
    assert_eq!(
        model.requests().iter().map(|request| request.system().contains("Unsaved.")).collect::<Vec<_>>(),
        [true, false]
    );
}

#[tokio::test]
async fn other_systems_names_for_activation_start_a_fresh_step() {
    let (home, _model) = scripted("", |request| match &*speaker(request) {
        "assistant" => Answer::call(&request.last_user(), json!({ "name": "planner" })),
        _ => wrap(request),
    })
    .await;
    let app = home.start().await;
    for name in ["skill", "load_skill"] {
        assert_eq!(app.chat(name).await["output"], format!("planner({name})"));
    }
}

#[tokio::test]
async fn what_is_meant_for_one_skill_never_goes_to_the_fallback() {
    let (home, model) = scripted("", |request| Answer::text(format!("{}?", speaker(request)))).await;
    home.write("skills/private.yaml", "name: private\ntools: [");
    let app = home.start().await;
    let say = async |message: &str| app.run(json!({ "message": message, "conversation": "c" })).await;
    assert_mentions(&say("/private my diary").await["error"], "private.yaml is broken");
    say("/plan").await;
    assert_eq!(say("a party").await["output"], "planner?");
    say("/skill summarizer").await;
    app.post("/api/skills/summarizer/disable", Value::Null).await;
    assert_mentions(&say("this").await["error"], "disabled");
    assert_eq!(model.count(), 2);

    let untyped = app.request(reqwest::Method::POST, "/api/route").body(r#"{"message": "/summarize x"}"#);
    assert!(untyped.send().await.unwrap().text().await.unwrap().contains("The run will fail"));
}

#[tokio::test]
async fn a_command_that_names_no_skill_is_held_to_a_users_fallback_and_not_to_the_bundled_one() {
    let (home, model) = scripted("", wrap).await;
    home.write("commands/note.md", "Write down $ARGUMENTS");
    let app = home.start().await;
    let is_offered = |tool: &str| model.requests().last().unwrap().tools().contains(&tool.to_owned());
    assert_eq!(app.chat("/note tea").await["output"], "(Write down tea)");
    assert!(is_offered("todo") && is_offered("write_file") && is_offered("activate_skill"));

    let own = "name: own\ntrigger: '*'\npersonality: Careful.\nmodel: test:local\ntool_policy: { denied: [write_file] }";
    app.ok("PUT", "/api/skills/own", json!({ "content": own })).await;
    assert_eq!(app.chat("/note tea").await["output"], "own(Write down tea)");
    assert!(!is_offered("write_file"));
    assert_eq!(model.requests()[1].body["model"], "local");
}

#[tokio::test]
async fn a_conversation_keeps_its_title_when_the_new_one_is_blank_or_endless() {
    let (home, _model) = scripted("", wrap).await;
    let app = home.start().await;
    app.run(json!({ "message": "Tea", "conversation": "c" })).await;
    for title in [" ".to_owned(), "é".repeat(501)] {
        assert_eq!(app.send("PATCH", "/api/conversations/c", json!({ "title": title })).await.0, 400);
    }
    assert_eq!(app.get("/api/conversations/c").await["title"], "Tea");
}
