use std::sync::Arc;

use serde_json::{Value, json};
use skillwire_protocol::ApprovalKind;
use skillwire_testkit::ScriptedMcp;
use skillwire_tools::{Toolbox, Toolset};

use crate::support::*;

/// The first toolset in which `name` is available, or is not.
pub async fn when(toolbox: &Toolbox, name: &str, available: bool) -> Arc<Toolset> {
    let mut sets = toolbox.subscribe();
    let set = in_time(sets.wait_for(|set| set.missing(&[name.into()]).is_empty() == available)).await;
    Arc::clone(&set.unwrap())
}

async fn why_down(entry: Value) -> String {
    let mut fixture = Fixture::new();
    fixture.add_server("demo", entry, json!({}));
    let toolbox = fixture.toolbox();
    let mut sets = toolbox.subscribe();
    let reason = |set: &Toolset| set.missing(&["mcp:demo".into()])[0].reason.clone();
    reason(&in_time(sets.wait_for(|set| !reason(set).contains("starting"))).await.unwrap())
}

async fn start(tools: &[&str], more: Value) -> (ScriptedMcp, Fixture, Toolbox, Arc<Toolset>) {
    let (server, mut fixture) = (ScriptedMcp::start(tools).await, Fixture::new());
    fixture.add_server("demo", server.stdio("echo $$ >> ../ids; env > ../env"), more);
    let toolbox = fixture.toolbox();
    let set = when(&toolbox, "mcp:demo", true).await;
    (server, fixture, toolbox, set)
}

#[tokio::test]
async fn tools_from_every_page_are_granted_by_server_or_one_by_one() {
    let (_server, _world, _toolbox, set) =
        start(&["get_a", "get_b", "put", "read_file", "fail"], json!({ "read_only": ["get_a"] })).await;
    let names = |list: &str| grant_of(&set, Some(&skill(&format!("tools: {list}")))).names();
    for whole in ["['mcp:demo']", "[mcp__demo]", "['mcp__demo__*']", "[demo]"] {
        assert_eq!(names(whole).len(), 5, "{whole}");
    }
    for one in ["[mcp__demo__put]", "['mcp:demo:put']", "['mcp:demo/put']", "[put]"] {
        assert_eq!(names(one), ["mcp__demo__put"]);
    }
    assert_eq!(
        names("['mcp__demo__get_*', read_file]"),
        ["read_file", "mcp__demo__get_a", "mcp__demo__get_b"]
    );

    let grant = grant_of(&set, None);
    assert_eq!(call(&grant, "mcp__demo__put", json!({ "a": 1 })).await.unwrap(), r#"put {"a":1}"#);
    assert_eq!(call(&grant, "mcp__demo__fail", json!({})).await.unwrap_err(), "it failed");
    let approval = |tool| prepare(&grant, tool, json!({})).unwrap().approval(&Default::default());
    assert_eq!(
        (approval("mcp__demo__get_a"), approval("mcp__demo__get_b")),
        (None, Some(ApprovalKind::Call))
    );
}

#[tokio::test]
async fn odd_names_become_valid_distinct_and_callable() {
    let long = "n".repeat(100);
    let tools = ["a.b", "a b", "a_b", "é", &long, &format!("{long}2")];
    let (_server, _world, _toolbox, set) = start(&tools, json!({})).await;
    let grant = grant_of(&set, Some(&skill("tools: ['mcp:demo']")));
    assert_eq!(grant.names().len(), tools.len());
    for (name, own) in grant.names().iter().zip(tools) {
        assert!(name.len() <= 64 && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'), "{name}");
        assert_eq!(call(&grant, name, json!({})).await.unwrap(), format!("{own} {{}}"));
    }
}

#[tokio::test]
async fn a_pasted_entry_works_and_the_server_gets_only_its_own_variables() {
    let env = json!({ "API_TOKEN": "top-secret-1", "PORT": 80, "MODE": "${SKILLWIRE_UNSET:-plain}" });
    let pasted =
        json!({ "type": "stdio", "env": env, "disabled": false, "autoApprove": ["put"], "timeout": 60 });
    let (_server, fixture, _toolbox, set) = start(&["put"], pasted).await;
    let env = fixture.read("env");
    let from_bash = |line: &&str| ["PATH=", "PWD=", "SHLVL=", "_="].iter().any(|name| line.starts_with(name));
    let mut own: Vec<&str> = env.lines().filter(|line| !from_bash(line)).collect();
    own.sort_unstable();
    assert_eq!(own, ["API_TOKEN=top-secret-1", "MODE=plain", "PORT=80"]);
    assert_eq!(fixture.config.secrets(), ["top-secret-1"]);
    assert!(
        prepare(&grant_of(&set, None), "put", json!({})).unwrap().approval(&Default::default()).is_some()
    );
}

#[tokio::test]
async fn a_changed_list_is_followed() {
    let (server, _world, toolbox, _) = start(&["old"], json!({})).await;
    server.set_tools(&["new"]);
    assert_eq!(when(&toolbox, "mcp__demo__new", true).await.missing(&["mcp__demo__old".into()]).len(), 1);
}

#[tokio::test]
async fn a_server_that_dies_in_a_call_fails_the_call_and_comes_back() {
    let (server, _world, toolbox, set) = start(&["die", "put"], json!({})).await;
    let grant = grant_of(&set, None);
    assert_fails(call(&grant, "mcp__demo__die", json!({})).await, "may or may not have taken effect");
    server.set_down(true);
    when(&toolbox, "mcp:demo", false).await;
    assert_fails(call(&grant, "mcp__demo__put", json!({})).await, "is down");
    server.set_down(false);
    when(&toolbox, "mcp:demo", true).await;
    call(&grant, "mcp__demo__put", json!({})).await.unwrap();
}

#[tokio::test]
async fn a_hung_server_times_out_and_is_replaced() {
    let (server, fixture, toolbox, set) = start(&["put"], json!({ "timeout_seconds": 2 })).await;
    let first = process_ids(&fixture, "ids", 1).await.pop().unwrap();
    server.set_silent(true);
    assert_fails(call(&grant_of(&set, None), "mcp__demo__put", json!({})).await, "no answer within 2 s");
    when(&toolbox, "mcp:demo", false).await;
    server.set_silent(false);
    when(&toolbox, "mcp:demo", true).await;
    assert!(!is_running(&first));
}

#[tokio::test]
async fn a_dropped_call_is_cancelled_at_the_server() {
    let (server, _world, _toolbox, set) = start(&["hang"], json!({})).await;
    let running = tokio::spawn(prepare(&grant_of(&set, None), "mcp__demo__hang", json!({})).unwrap().run());
    in_time(server.wait_for("tools/call")).await;
    running.abort();
    in_time(server.wait_for("notifications/cancelled")).await;
}

#[tokio::test]
async fn floods_are_cut_off_and_the_server_stays_usable() {
    let (server, mut fixture) = (ScriptedMcp::start(&["flood", "large", "put"]).await, Fixture::new());
    fixture.add_server("demo", server.stdio("seq 200000 >&2; echo Starting up..."), json!({}));
    let toolbox = fixture.toolbox();
    let grant = grant_of(&*when(&toolbox, "mcp:demo", true).await, None);
    assert!(call(&grant, "mcp__demo__flood", json!({})).await.is_err_and(|text| text.len() < 2000));
    assert!(call(&grant, "mcp__demo__large", json!({})).await.is_ok_and(|text| text.len() == 1_000_000));
    call(&grant, "mcp__demo__put", json!({})).await.unwrap();
}

#[tokio::test]
async fn a_server_that_cannot_start_says_why_and_shows_no_key() {
    let script = "echo bad key $API_KEY >&2; exit 3";
    let cases = [
        (json!({ "command": "no-such-program" }), "could not be started"),
        (
            json!({ "command": "sh", "args": ["-c", script], "env": { "API_KEY": "top-secret-1" } }),
            "bad key [redacted key]",
        ),
        (json!({ "command": "sleep", "args": [60], "timeout_seconds": 1 }), "did not answer"),
        (json!({ "command": "yes", "timeout_seconds": 1 }), "did not answer"),
        (json!({ "command": "sh", "env": { "A": "${SKILLWIRE_UNSET}" } }), "SKILLWIRE_UNSET is not set"),
        (json!({ "command": "sh", "disabled": true }), "disabled"),
    ];
    for (entry, cause) in cases {
        let reason = why_down(entry).await;
        assert!(reason.contains(cause), "{reason}");
    }
}

#[tokio::test]
async fn reconfiguring_keeps_unchanged_servers_and_shutdown_ends_them() {
    let (server, mut fixture, toolbox, _) = start(&["put"], json!({})).await;
    fixture.add_server("second", server.stdio("sleep 300 & echo $! >> ../ids"), json!({}));
    toolbox.reconfigure(fixture.config.clone(), fixture.places.clone()).unwrap();
    toolbox.settled().await;
    when(&toolbox, "mcp:second", true).await;
    assert_eq!(server.received("initialize").len(), 2);
    let ids = process_ids(&fixture, "ids", 2).await;

    fixture.config.mcp_servers.shift_remove("demo");
    toolbox.reconfigure(fixture.config.clone(), fixture.places.clone()).unwrap();
    eventually(|| !is_running(&ids[0])).await;
    assert!(is_running(&ids[1]));
    toolbox.shutdown().await;
    eventually(|| !is_running(&ids[1])).await;
}

#[tokio::test]
async fn http_servers_get_their_headers_and_drop_out_when_they_fail() {
    let (server, mut fixture) = (ScriptedMcp::start(&["put"]).await, Fixture::new());
    fixture.add_server(
        "demo",
        server.http(),
        json!({ "type": "http", "headers": { "Authorization": "Bearer top-secret-1" } }),
    );
    let toolbox = fixture.toolbox();
    let grant = grant_of(&*when(&toolbox, "mcp:demo", true).await, None);
    assert_eq!(call(&grant, "mcp__demo__put", json!({})).await.unwrap(), "put {}");
    assert!(server.headers().iter().all(|headers| headers["authorization"] == "Bearer top-secret-1"));

    server.set_down(true);
    assert!(call(&grant, "mcp__demo__put", json!({})).await.is_err());
    when(&toolbox, "mcp:demo", false).await;
    server.set_down(false);
    when(&toolbox, "mcp:demo", true).await;
}

#[tokio::test]
async fn a_server_without_the_initialize_handshake_is_discovered() {
    let (server, mut fixture) = (ScriptedMcp::start(&["put"]).await, Fixture::new());
    server.be_modern();
    fixture.add_server("demo", server.stdio(""), json!({}));
    let toolbox = fixture.toolbox();
    let grant = grant_of(&*when(&toolbox, "mcp:demo", true).await, None);
    assert_eq!(call(&grant, "mcp__demo__put", json!({})).await.unwrap(), "put {}");
    in_time(server.wait_for("subscriptions/listen")).await;
}

#[test]
fn offline_a_configured_server_counts_as_present_and_nothing_starts() {
    let mut fixture = Fixture::new();
    fixture.add_server("demo", json!({ "command": "touch", "args": ["started"] }), json!({}));
    let missing = fixture.toolset().missing(&strings(&["mcp:demo", "mcp__demo__any", "mcp:other"]));
    assert_eq!(missing.iter().map(|tool| &tool.name).collect::<Vec<_>>(), ["mcp:other"]);
    assert!(!fixture.has("home/started"));
}

#[test]
fn keys_are_recognised_wherever_a_server_takes_them() {
    let mut fixture = Fixture::new();
    let args =
        ["--api-key", "secret-01", "--token=secret-02", "an-ordinary-word", "postgres://me:secret-03@db/x"];
    fixture.add_server(
        "a",
        json!({ "command": "a", "args": args, "env": { "MODE": "an-ordinary-value" } }),
        json!({}),
    );
    let url = "https://example.com/${SKILLWIRE_UNSET_KEY:-secret-04}/mcp?api_key=secret-05";
    fixture.add_server(
        "b",
        json!({ "url": url, "headers": { "Authorization": "Bearer secret-06" } }),
        json!({}),
    );
    assert_eq!(
        fixture.config.secrets(),
        (1..=6).map(|number| format!("secret-0{number}")).collect::<Vec<_>>()
    );
}

#[tokio::test]
async fn an_unavailable_built_in_does_not_hide_a_servers_tool_of_its_name() {
    let (_server, _world, _toolbox, set) = start(&["web-search", "other"], json!({})).await;
    assert_eq!(set.missing(&strings(&["web-search"])), []);
    let grant = grant_of(&set, Some(&skill("tools: [web-search]")));
    assert_eq!(grant.names(), ["mcp__demo__web-search"]);
    let query = json!({ "q": "x".repeat(100_000) });
    assert_eq!(
        call(&grant.verbatim(), "web-search", query.clone()).await.unwrap(),
        format!("web-search {query}")
    );
}

#[test]
fn a_name_that_only_holds_a_telling_word_marks_no_key() {
    let mut fixture = Fixture::new();
    for (name, value) in [("GIT_AUTHOR_NAME", "Release Robot"), ("AUTHOR_TOKEN", "secret-01")] {
        fixture.config.sandbox.env.insert(name.into(), value.into());
    }
    assert_eq!(fixture.config.secrets(), ["secret-01"]);
}

#[tokio::test]
async fn only_names_that_a_starting_server_may_have_are_awaited() {
    let (server, mut fixture) = (ScriptedMcp::start(&["look"]).await, Fixture::new());
    server.set_silent(true);
    fixture.add_server("slow", server.stdio(""), json!({}));
    let toolbox = fixture.toolbox();
    let set = toolbox.tools();
    assert!(set.is_starting());
    for name in ["mcp:slow", "mcp__slow__look", "slow", "look"] {
        assert!(set.awaits(&[name.into()]), "{name}");
    }
    for name in ["read_file", "web_search", "mcp:other", "Task"] {
        assert!(!set.awaits(&[name.into()]), "{name}");
    }
}

#[tokio::test]
async fn a_failed_server_is_not_awaited_whatever_it_said() {
    let mut fixture = Fixture::new();
    let entry =
        json!({ "command": "sh", "args": ["-c", "echo 'The database is still starting.' >&2; exit 1"] });
    fixture.add_server("demo", entry, json!({}));
    let (toolbox, names) = (fixture.toolbox(), ["mcp:demo".to_owned()]);
    let mut sets = toolbox.subscribe();
    let set =
        in_time(sets.wait_for(|set| set.missing(&names)[0].reason.contains("The database"))).await.unwrap();
    assert!(!set.is_starting() && !set.awaits(&names));
}
