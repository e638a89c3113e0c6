//! The Telegram bot, and through it all that the bots share.

use serde_json::{Value, json};
use skillwire_testkit::{Answer, App, FakeTelegram, Gate, Home, Mishap, Recorded, ScriptedModel, eventually};

use crate::support::*;

pub const OWNER: u64 = 7;
pub const CHAT: i64 = 7;
const GROUP: i64 = -100;

/// The configuration of a bot that knows its owner, with these further keys.
pub fn channel(telegram: &FakeTelegram, more: &str) -> String {
    let (token, url) = (FakeTelegram::TOKEN, &telegram.url);
    format!("channels:\n  telegram: {{ token: '{token}', api_url: '{url}', allow: [{OWNER}], {more} }}\n")
}

async fn bot(
    script: impl Fn(&Recorded) -> Answer + Send + Sync + 'static,
) -> (FakeTelegram, Home, ScriptedModel) {
    let telegram = FakeTelegram::start().await;
    let (home, model) = scripted(&channel(&telegram, ""), script).await;
    (telegram, home, model)
}

/// The first bot's channel as the page sees it, once it passes the test.
pub async fn shown(app: &App, wanted: impl Fn(&Value) -> bool) -> Value {
    eventually("the channel's state", async || {
        app.socket().await.snapshot["channels"].get(3).cloned().filter(&wanted)
    })
    .await
}

pub fn write_note(request: &Recorded) -> Answer {
    call_then_report(request, "write_file", json!({ "path": "note.txt", "content": request.last_user() }))
}

fn button(message: &Value, place: usize) -> &Value {
    &message["reply_markup"]["inline_keyboard"][0][place]["callback_data"]
}

#[tokio::test]
async fn a_stranger_is_ignored_until_paired_and_again_once_revoked() {
    let (telegram, home, model) = bot(wrap).await;
    let app = home.start().await;
    assert_eq!(shown(&app, |it| it["bot"]["state"] == "connected").await["bot"]["account"], "wire_bot");
    let mut socket = app.socket().await;
    telegram.say(8, 8, "/plan one");
    socket.until("people.changed").await;
    let people = app.get("/api/people").await["people"].clone();
    assert_eq!(
        (text(&people[0]["name"]), text(&people[0]["access"]), text(&people[1]["access"])),
        ("User 8", "requested", "listed")
    );

    app.ok("PUT", "/api/people/telegram/8", Value::Null).await;
    telegram.say(8, 8, "/plan two");
    assert_eq!(socket.until("run.started").await["channel"], "telegram");
    assert_eq!(telegram.message(1).await["text"], "planner(two)");
    app.ok("DELETE", "/api/people/telegram/8", Value::Null).await;
    telegram.say(8, 8, "/plan three");
    telegram.say(CHAT, OWNER, "/plan four");
    assert_eq!(telegram.message(2).await["chat_id"], CHAT);
    assert_eq!(model.count(), 2);
    assert_eq!(app.send("DELETE", "/api/people/telegram/7", Value::Null).await.0, 409);
    assert_eq!(app.send("PUT", "/api/people/telegram/9", Value::Null).await.0, 404);
}

#[tokio::test]
async fn commands_work_in_every_spelling_and_each_chat_has_its_own_conversation() {
    let (telegram, home, model) = bot(wrap).await;
    skill(&home, "sum-up", "trigger: /in-short *");
    let _app = home.start().await;
    telegram.deliver(json!({ "message": { "of": "a shape that is not known" } }));
    for ignored in ["people talking", "/plan@other_bot no"] {
        telegram.say(GROUP, OWNER, ignored);
    }
    telegram.say(GROUP, OWNER, "/In_Short@Wire_Bot first");
    assert_eq!(telegram.message(1).await["text"], "sum-up(first)");
    telegram.say(CHAT, OWNER, "!plan second");
    telegram.say(CHAT, OWNER, "/sum_up third");
    assert_eq!(telegram.message(3).await["text"], "sum-up(third)");
    let last = model.requests()[2].body.to_string();
    assert!(last.contains("planner(second)") && !last.contains("sum-up(first)"), "{last}");
    telegram.say(GROUP, OWNER, "@wire_bot /start");
    assert_mentions(&telegram.message(4).await["text"], "/skills");
    assert_eq!(model.count(), 3);
}

#[tokio::test]
async fn a_menu_with_long_descriptions_is_shortened_and_keeps_its_commands() {
    for (count, word, expected) in [(17, "word ", 17), (150, "語 ", 95)] {
        let (telegram, home, _model) = bot(wrap).await;
        for number in 0..count {
            let text = format!("---\ndescription: {}\n---\nGo.", word.repeat(100));
            home.write(&format!("skills/wordy{number}/SKILL.md"), text);
        }
        let _app = home.start().await;
        let menu = telegram.ledger.call("setMyCommands", 2).await;
        let commands = menu["commands"].as_array().unwrap();
        let own = commands.iter().filter(|command| text(&command["command"]).starts_with("wordy"));
        assert_eq!(own.count(), expected, "{menu}");
        assert_mentions(&commands[0]["description"], "Show the");
    }
}

#[tokio::test]
async fn only_allowed_people_have_the_skills_in_their_menu() {
    let (telegram, home, _model) = bot(wrap).await;
    skill(&home, "merger", "");
    let app = home.start().await;
    let public = telegram.ledger.call("setMyCommands", 1).await;
    assert!(public["scope"].is_null() && public.to_string().contains("\"help\""), "{public}");
    assert!(!public.to_string().contains("merger") && !public.to_string().contains("plan"), "{public}");

    let mut socket = app.socket().await;
    telegram.say(8, 8, "hello");
    socket.until("people.changed").await;
    telegram.ledger.call("setMyCommands", 2).await;
    app.ok("PUT", "/api/people/telegram/8", Value::Null).await;
    for (number, person) in [(2, OWNER), (3, 8)] {
        let menu = telegram.ledger.call("setMyCommands", number).await;
        assert_eq!(menu["scope"], json!({ "type": "chat", "chat_id": person }));
        assert!(menu.to_string().contains("merger"));
    }
    app.ok("DELETE", "/api/people/telegram/8", Value::Null).await;
    assert_eq!(telegram.ledger.call("deleteMyCommands", 1).await["scope"]["chat_id"], 8);
}

#[tokio::test]
async fn skills_are_registered_within_the_limits_and_follow_reloads() {
    let (telegram, home, _model) = bot(wrap).await;
    (0..120).for_each(|number| skill(&home, &format!("skill-{number}"), ""));
    skill(&home, &"a".repeat(40), "");
    home.write("skills/b.yaml", format!("name: b\ndescription: {}\npersonality: B", "🍵 ".repeat(200)));
    let _app = home.start().await;
    assert_eq!(telegram.ledger.call("setMyCommands", 2).await["commands"].as_array().unwrap().len(), 100);
    skill(&home, "added-later", "");
    assert!(telegram.ledger.call("setMyCommands", 3).await.to_string().contains("\"added_later\""));
}

#[tokio::test]
async fn a_long_answer_shows_typing_and_comes_whole_through_rate_limits_and_outages() {
    let (gate, code) = (Gate::default(), "let a = b < c && d_e;\n".repeat(150));
    let (held, answer) =
        (gate.clone(), format!("Hi @everyone <b> {}\n\n```rust\n{code}```\n**Bye**", "🍵. ".repeat(500)));
    let (telegram, home, _model) = bot(move |_| Answer::text(&answer).after(&held)).await;
    let _app = home.start().await;
    telegram.ledger.upcoming(Mishap::RateLimit);
    telegram.ledger.upcoming(Mishap::Status(502));
    telegram.say(CHAT, OWNER, "/plan it");
    assert_eq!(telegram.ledger.call("sendChatAction", 1).await["action"], "typing");
    gate.open();
    assert!(text(&telegram.message(1).await["text"]).starts_with("Hi @\u{2060}everyone <b> 🍵"));
    let second = telegram.message(2).await;
    assert_eq!(second["text"], format!("{code}\nBye"));
    assert_eq!(
        second["entities"][0],
        json!({ "type": "pre", "offset": 0, "length": code.len() - 1, "language": "rust" })
    );
}

#[tokio::test]
async fn only_an_allowed_person_in_the_same_chat_can_approve_even_after_a_restart() {
    let (telegram, home, _model) = bot(write_note).await;
    let app = home.start().await;
    telegram.say(GROUP, OWNER, "/code hello");
    let asking = telegram.message(1).await;
    assert_mentions(&asking["text"], "+hello");
    app.stop().await;

    let _app = home.start().await;
    telegram.press(GROUP, 8, button(&asking, 0));
    telegram.press(CHAT, OWNER, button(&asking, 0));
    for number in [1, 2] {
        assert_mentions(&telegram.ledger.call("answerCallbackQuery", number).await["text"], "not allowed");
    }
    assert!(!home.path("workspace/note.txt").exists());
    telegram.press(GROUP, OWNER, button(&asking, 0));
    assert_mentions(&telegram.message(2).await["text"], "note.txt");
    assert_eq!(home.read("workspace/note.txt"), "hello");
    telegram.ledger.call("editMessageReplyMarkup", 1).await;
    telegram.press(GROUP, OWNER, button(&asking, 1));
    assert_mentions(&telegram.ledger.call("answerCallbackQuery", 4).await["text"], "no longer");
}

#[tokio::test]
async fn a_question_is_answered_by_a_button_or_by_the_next_message() {
    let ask = json!({ "question": "Which?", "options": ["Tea", "Coffee"] });
    let (telegram, home, _model) =
        bot(move |request| call_then_report(request, "ask_user", ask.clone())).await;
    skill(&home, "waiter", "tools: [ask_user]");
    let _app = home.start().await;
    telegram.say(CHAT, OWNER, "/waiter go");
    telegram.press(CHAT, OWNER, button(&telegram.message(1).await, 1));
    assert_eq!(telegram.message(2).await["text"], "Coffee");
    telegram.say(CHAT, OWNER, "/waiter again");
    telegram.message(3).await;
    telegram.say(CHAT, OWNER, "Water");
    assert_eq!(telegram.message(4).await["text"], "Water");
}

#[tokio::test]
async fn a_kill_in_mid_conversation_loses_no_message_and_repeats_no_answer() {
    let gate = Gate::default();
    let held = gate.clone();
    let (telegram, home, model) = bot(move |request| wrap(request).after(&held)).await;
    let app = home.start().await;
    let first = telegram.say(CHAT, OWNER, "/plan one");
    telegram.say(CHAT, OWNER, "/plan two");
    tokio::join!(model.received(1), telegram.drained());
    app.kill().await;
    gate.open();
    telegram.deliver(first);
    telegram.say(CHAT, OWNER, "/plan three");

    // This time it dies with an answer on its way, and cannot know that it arrived.
    telegram.ledger.upcoming(Mishap::NoAnswer);
    let app = home.start().await;
    telegram.message(1).await;
    app.kill().await;
    let app = home.start().await;
    telegram.message(4).await;
    let texts: Vec<Value> =
        telegram.ledger.calls("sendMessage").iter().map(|it| it["text"].clone()).collect();
    assert_eq!([&texts[0], &texts[2], &texts[3]], ["planner(one)", "planner(two)", "planner(three)"]);
    assert_mentions(&texts[1], "cut off");
    assert_eq!(app.get("/api/runs").await["runs"].as_array().unwrap().len(), 3);
}

#[tokio::test]
async fn faults_show_on_the_page_and_the_token_shows_nowhere() {
    let (telegram, home, model) = bot(|request| match request.last_user().as_str() {
        "fail" => Answer::status(400, "{}"),
        _ => Answer::text(FakeTelegram::TOKEN),
    })
    .await;
    let (home, good) = (home.with_variable("RUST_LOG", "debug"), channel(&telegram, ""));
    home.configure(&model.base_url(), &good.replace("4242:", "1:"));
    let app = home.start().await;
    assert_mentions(&shown(&app, |it| it["bot"]["state"] == "failed").await["problem"], "token");

    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let elsewhere = format!("http://{}", closed.local_addr().unwrap());
    drop(closed);
    home.configure(&model.base_url(), &good.replace(&telegram.url, &elsewhere));
    let unreachable =
        shown(&app, |it| it["problem"].as_str().is_some_and(|cause| cause.contains("connect"))).await;

    home.configure(&model.base_url(), &good);
    telegram.ledger.upcoming(Mishap::Status(403));
    telegram.say(CHAT, OWNER, "/plan blocked");
    shown(&app, |it| it["problem"].as_str().is_some_and(|cause| cause.contains("dropped"))).await;
    telegram.say(CHAT, OWNER, "/plan tell");
    telegram.say(CHAT, OWNER, "/plan fail");
    assert_eq!(telegram.message(1).await["text"], "[redacted key]");
    assert_mentions(&telegram.message(2).await["text"], "The run failed.");
    let everything = format!("{unreachable} {} {}", home.read("logs/server.log"), app.get("/api/runs").await);
    assert!(!everything.contains("telegram-test-token"));
}

#[tokio::test]
#[ignore = "needs PostgreSQL at SKILLWIRE_TEST_POSTGRES"]
async fn one_server_holds_the_channel_and_another_takes_over() {
    let (telegram, gate) = (FakeTelegram::start().await, Gate::default());
    let held = gate.clone();
    let model = ScriptedModel::start(move |request| wrap(request).after(&held)).await;
    let home = home().with_database(&new_database()).with_model(&model, &channel(&telegram, ""));
    let first = home.start().await;
    shown(&first, |it| it["bot"]["state"] == "connected").await;
    let second = home.start().await;
    shown(&second, |it| it["bot"]["state"] == "standby").await;
    telegram.say(CHAT, OWNER, "/plan one");
    model.received(1).await;
    first.kill().await;
    gate.open();
    telegram.say(CHAT, OWNER, "/plan two");
    assert_eq!(telegram.message(1).await["text"], "planner(one)");
    assert_eq!(telegram.message(2).await["text"], "planner(two)");
}
