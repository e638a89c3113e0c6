//! The Discord bot.

use skillwire_testkit::{Answer, App, FakeDiscord, Gate, Home, Mishap, Recorded, ScriptedModel, Upset};

use crate::support::*;
use crate::telegram::{OWNER, shown, write_note};

const DIRECT: u64 = 10;
const SERVER: u64 = 100;

async fn connected(
    content_intent: bool,
    script: impl Fn(&Recorded) -> Answer + Send + Sync + 'static,
) -> (FakeDiscord, Home, ScriptedModel, App) {
    let discord = FakeDiscord::start(content_intent).await;
    let channel = format!(
        "kind: discord, token_env: BOT, api_url: '{}', allow: ['{OWNER}'], agent: helper",
        discord.url
    );
    let config =
        format!("agents: {{ helper: {{ persona: Be brief. }} }}\nchannels: {{ team: {{ {channel} }} }}");
    let (home, model) = scripted(&config, script).await;
    let home = home.with_variable("BOT", FakeDiscord::TOKEN);
    let app = home.start().await;
    shown(&app, |it| it["bot"]["state"] == "connected").await;
    (discord, home, model, app)
}

#[tokio::test]
async fn messages_mentions_and_slash_commands_reach_the_channels_agent() {
    let (discord, _home, model, app) = connected(true, wrap).await;
    discord.say(SERVER, OWNER, "people talking");
    discord.say(DIRECT, 8, "!plan stranger");
    discord.command(SERVER, 8, "plan", "stranger");
    discord.say(SERVER, OWNER, "!plan one");
    discord.say(SERVER, OWNER, &format!("<@{}> /plan two", FakeDiscord::ID));
    discord.run(SERVER, OWNER, "plan", "three");
    for (number, word) in (1..).zip(["one", "two", "three"]) {
        assert_eq!(discord.message(number).await["content"], format!("planner({word})"));
    }
    assert_eq!(discord.ledger.call("callback", 1).await["data"]["content"], "/plan three");
    assert_eq!((model.count(), model.requests()[0].system().contains("Be brief.")), (3, true));
    assert_eq!(app.get("/api/people").await["people"][0]["name"], "user8");
}

#[tokio::test]
async fn a_mention_of_the_bots_own_role_reaches_it() {
    let (discord, _home, model, _app) = connected(true, wrap).await;
    let role = FakeDiscord::ROLE;
    for text in ["<@&50> <@&51> lunch?", &format!("<@&{role}> hello"), &format!("<@&{role}> /plan a shed")] {
        discord.say(SERVER, OWNER, text);
    }
    assert_eq!(discord.message(1).await["content"], "assistant(hello)");
    assert_eq!(discord.message(2).await["content"], "planner(a shed)");
    assert_eq!(model.count(), 2);
}

#[tokio::test]
async fn only_allowed_people_are_offered_the_skills() {
    let (discord, home, _model, app) = connected(true, wrap).await;
    let public = discord.ledger.call("commands", 1).await;
    let names: Vec<_> = public.as_array().unwrap().iter().map(|command| text(&command["name"])).collect();
    assert!(names.contains(&"help") && names.contains(&"run") && !names.contains(&"plan"), "{names:?}");

    let mut socket = app.socket().await;
    home.write(
        "skills/b.yaml",
        format!("name: added-later\ndescription: {}\npersonality: B", "long ".repeat(50)),
    );
    socket.until("skill.added").await;
    discord.complete(SERVER, OWNER, "Added");
    assert_eq!(discord.ledger.call("callback", 1).await["data"]["choices"][0]["value"], "added-later");
    discord.complete(SERVER, 8, "");
    assert_eq!(discord.ledger.call("callback", 2).await["data"]["choices"], serde_json::json!([]));
}

#[tokio::test]
async fn a_long_block_is_split_into_closed_blocks_within_the_rate_limit() {
    let gate = Gate::default();
    let (held, answer) = (gate.clone(), format!("```py\n{}```\n@everyone", "print('🍵')\n".repeat(750)));
    let (discord, _home, _model, _app) = connected(true, move |_| Answer::text(&answer).after(&held)).await;
    discord.ledger.upcoming(Mishap::RateLimit);
    discord.say(DIRECT, OWNER, "/plan it");
    discord.ledger.call("typing", 1).await;
    gate.open();
    assert!(text(&discord.message(5).await["content"]).ends_with("```\n@everyone"));
    let parts: Vec<String> =
        discord.ledger.calls("message").iter().map(|it| text(&it["content"]).into()).collect();
    assert!(parts.iter().all(|part| part.starts_with("```py\nprint") && part.matches("```").count() == 2));
    assert_eq!(parts.concat().matches("print('🍵')\n").count(), 750);
}

#[tokio::test]
async fn approvals_are_buttons_that_only_allowed_people_can_press() {
    let (discord, home, _model, _app) = connected(false, write_note).await;
    assert_eq!(
        discord.ledger.calls("identify"),
        [1 << 9 | 1 << 12],
        "it goes on without the intent that it is refused"
    );
    discord.command(SERVER, OWNER, "code", "```hello");
    let asking = discord.message(1).await;
    assert_eq!(text(&asking["content"]).matches("```").count(), 2);
    discord.ledger.call("callback", 1).await;
    let approve = &asking["components"][0]["components"][0]["custom_id"];
    discord.press(SERVER, 8, approve);
    assert_mentions(&discord.ledger.call("callback", 2).await["data"]["content"], "not allowed");
    assert!(!home.path("workspace/note.txt").exists());
    discord.press(SERVER, OWNER, approve);
    assert_eq!(
        discord.ledger.call("callback", 3).await["data"]["components"][0]["components"][0]["label"],
        "Approved"
    );
    discord.message(2).await;
    assert_eq!(home.read("workspace/note.txt"), "```hello");
}

#[tokio::test]
async fn the_connection_is_resumed_or_made_anew() {
    let (discord, _home, _model, _app) = connected(true, wrap).await;
    discord.ledger.call("heartbeat", 1).await;
    for (number, upset) in (1..).zip([Upset::Drop, Upset::AskToReconnect, Upset::FallSilent]) {
        discord.upset(upset);
        discord.say(DIRECT, OWNER, &format!("/plan {number}"));
        assert_eq!(discord.message(number).await["content"], format!("planner({number})"));
        discord.ledger.call("resume", number).await;
    }
    assert_eq!(discord.ledger.calls("identify").len(), 1);
    discord.upset(Upset::Invalidate);
    discord.ledger.call("identify", 2).await;
    discord.say(DIRECT, OWNER, "/plan anew");
    assert_eq!(discord.message(4).await["content"], "planner(anew)");
}

#[tokio::test]
async fn a_close_code_decides_between_resuming_starting_anew_and_failing() {
    let (discord, _home, _model, app) = connected(true, wrap).await;
    discord.upset(Upset::Close(4000));
    assert_eq!(discord.ledger.call("resume", 1).await, 1);
    discord.upset(Upset::Close(4009));
    discord.ledger.call("identify", 2).await;
    assert_eq!(discord.ledger.calls("resume").len(), 1);
    discord.upset(Upset::Close(4004));
    shown(&app, |it| it["bot"]["state"] == "failed").await;
}

#[tokio::test]
async fn after_a_kill_it_gets_what_it_missed_and_repeats_nothing() {
    let (discord, home, model, app) = connected(true, wrap).await;
    discord.ledger.upcoming(Mishap::NoAnswer);
    discord.say(DIRECT, OWNER, "/plan one");
    discord.message(1).await;
    app.kill().await;
    discord.say(DIRECT, OWNER, "/plan two");
    let _app = home.start().await;
    assert_eq!(discord.message(2).await["content"], "planner(two)");
    assert_eq!(
        (discord.ledger.calls("repeat").len(), discord.ledger.calls("identify").len(), model.count()),
        (1, 1, 2)
    );
}

#[tokio::test]
async fn what_was_written_after_the_session_ended_is_read_from_the_history() {
    let (discord, home, model, app) = connected(true, wrap).await;
    for (number, chat) in [(1, DIRECT), (2, SERVER)] {
        discord.say(chat, OWNER, "/plan before");
        discord.message(number).await;
    }
    app.stop().await;
    discord.end_session();
    discord.say(DIRECT, 8, "/plan stranger");
    discord.say(DIRECT, OWNER, "/plan one");
    discord.say(DIRECT, OWNER, "two");
    (0..150).for_each(|_| discord.say(SERVER, OWNER, "people talking"));
    discord.say(SERVER, OWNER, "/plan three");

    let _app = home.start().await;
    discord.message(5).await;
    let answers = |chat: u64| -> Vec<String> {
        let sent = discord.ledger.calls("message");
        let in_chat = sent.iter().filter(|it| text(&it["channel_id"]) == chat.to_string());
        in_chat.map(|it| text(&it["content"]).to_owned()).collect()
    };
    assert_eq!(answers(SERVER), ["planner(before)", "planner(three)"]);
    assert_eq!(answers(DIRECT)[..2], ["planner(before)", "planner(one)"]);
    assert!(answers(DIRECT)[2].ends_with("two)"));
    assert_eq!((discord.ledger.calls("identify").len(), model.count()), (2, 5));
}

#[tokio::test]
async fn after_a_restore_nothing_that_the_old_server_answered_is_replayed() {
    let (discord, home, model, app) = connected(true, wrap).await;
    discord.say(DIRECT, OWNER, "/plan one");
    discord.message(1).await;
    let backup = crate::backup::back_up(&home).await;
    discord.say(DIRECT, OWNER, "/plan two");
    discord.message(2).await;
    app.kill().await;
    crate::backup::succeeds(home.cli(&["restore", &backup, "--force"]).await);

    discord.say(DIRECT, OWNER, "/plan three");
    let _app = home.start().await;
    model.received(3).await;
    assert_eq!(model.requests()[2].last_user(), "three");
}
