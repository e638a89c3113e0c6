//! Which values count as keys, and that hiding them can be undone exactly.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;
use skillwire_common::http::is_local;
use skillwire_common::keys::{MARK, Redactor, hide_likely, in_header, in_setting};

#[test]
fn words_paths_and_names_are_no_keys() {
    for (name, value) in [
        ("POSTGRES_PASSWORD", "postgres"),
        ("DB_PASSWORD", "Password"),
        ("POSTGRES_PASSWORD", "my-project"),
        ("POSTGRES_PASSWORD", "skillwire_dev"),
        ("AUTH_MODE", "password"),
        ("AUTH", "client_credentials"),
        ("OAUTH_GRANT_TYPE", "authorization_code"),
        ("TOKEN_FILE", "/home/user/work/token"),
        ("SSH_KEY", "~/.ssh/id_ed25519"),
        ("SSH_KEY", "/home/user/keys/deploy"),
        ("--private-key", r"C:\keys\deploy"),
        ("GOOGLE_APPLICATION_CREDENTIALS", "keys/shop-3f9a8b7c6d5e.json"),
        ("AUTH_URL", "https://login.example/oauth2/token"),
        ("SORT_KEY", "created_at"),
        ("MAX_TOKENS", "10000000"),
        ("GIT_AUTHOR_NAME", "Build Server"),
        ("COMMIT", "3f9a8b7c6d5e4f3a2b1c"),
        ("DATABASE", "postgresql://postgres:postgres@localhost/shop?sslmode=disable"),
        ("", "https://ai.example/deployments/gpt-4o-mini-2024-07-18?api-version=2024-02-15-preview"),
    ] {
        assert_eq!(in_setting(name, value), [""; 0], "{name}: {value}");
    }
    for (name, value) in [("X-Api-Version", "2024-02-15-preview"), ("X-Toolsets", "repos,issues,actions")] {
        assert_eq!(in_header(name, value), [""; 0], "{name}: {value}");
    }
}

#[test]
fn keys_are_found_wherever_they_are_given() {
    let random = "Zq8xT3mK9vB2nL7w";
    for (name, value, key) in [
        ("PGPASSWORD", "hunter2hunter2".into(), "hunter2hunter2"),
        ("apiKey", "made-up-by-hand".into(), "made-up-by-hand"),
        ("PASSWORD", "correcthorsebatterystaple".into(), "correcthorsebatterystaple"),
        ("AWS_SECRET_ACCESS_KEY", "/Zq8xT3mK9vB2nL7w/Qr5+".into(), "/Zq8xT3mK9vB2nL7w/Qr5+"),
        ("OPENAPI_MCP_HEADERS", json!({ "Authorization": format!("Bearer {random}") }).to_string(), random),
        (
            "--config",
            json!({ "service": { "apiKey": random, "region": "north-east-1" } }).to_string(),
            random,
        ),
        ("API_KEY_PROD", random.into(), random),
        ("OPENAI", "sk-proj-0123456789".into(), "sk-proj-0123456789"),
        ("Authorization", "bearer made-up-by-hand".into(), "made-up-by-hand"),
        ("Cookie", format!("theme=dark; session={random}"), random),
        ("CONNECTION", "Server=db;Password=made-up-by-hand;".into(), "made-up-by-hand"),
        ("", "https://mcp.example/mcp?api_key=made-up-by-hand".into(), "made-up-by-hand"),
        ("", format!("https://mcp.example/mcp?u={random}"), random),
        ("", format!("https://mcp.example/s/{random}/mcp"), random),
        ("", format!("https://{random}@mcp.example/"), random),
        ("WEBHOOK_URL", format!("https://hooks.example/services/T1/{random}"), random),
        ("DATABASE", "postgres://user:p%40ss-w0rd@db/shop".into(), "p@ss-w0rd"),
        ("DATABASE", "postgres://user:p%40ss-w0rd@db/shop".into(), "p%40ss-w0rd"),
    ] {
        let value: String = value;
        assert!(in_setting(name, &value).iter().any(|found| found == key), "{name}: {value}");
    }
    assert_eq!(in_header("x-honeycomb-team", random), [random]);
    assert_eq!(hide_likely(&format!("string \"Bearer {random}\"")), format!("string \"Bearer {MARK}\""));
}

#[test]
fn only_this_machine_and_private_networks_are_local() {
    let is_local = |host: &str| is_local(&format!("http://{host}:1/").parse().unwrap());
    for host in ["127.0.0.2", "localhost", "[::1]", "[::ffff:127.0.0.1]", "10.1.2.3", "searx", "nas.lan."] {
        assert!(is_local(host), "{host}");
    }
    for host in ["192.0.2.1", "[2001:db8::1]", "mcp.example", "localhost.example"] {
        assert!(!is_local(host), "{host}");
    }
}

#[test]
fn a_changed_key_shows_in_a_diff_and_an_edit_keeps_its_key() {
    let redactor = Redactor::new(&["first-key-1".to_owned(), "second-key-2".to_owned()]);
    assert_eq!(redactor.numbered(" first-key-1\n+a"), " [redacted key]\n+a");
    assert_eq!(redactor.numbered("-first-key-1\n+second-key-2"), "-[redacted key 1]\n+[redacted key 2]");
    assert_eq!(redactor.numbered("-first-key-1\n+[redacted key]"), "-[redacted key 1]\n+[redacted key]");
    assert_eq!(redactor.carry_over("a first-key-1", format!("b {MARK}")), "b first-key-1");
    assert_eq!(redactor.carry_over("first-key-1 second-key-2", MARK.into()), MARK);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_sealed_text_holds_no_key_and_comes_back_exactly(
        keys in prop::collection::vec(r#"K[0-9é"\\ /]{8,10}"#, 1..4),
        pieces in prop::collection::vec((0..6usize, r"(\[redacted key|\]| |K|é|1){0,4}"), 0..8),
    ) {
        let text: String =
            pieces.iter().flat_map(|(key, gap)| [keys.get(*key).map_or("", String::as_str), gap]).collect();
        let redactor = Redactor::new(&keys);
        let sealed = redactor.seal(&text, "salt");
        prop_assert!(!redactor.finds(&sealed));
        let unsealed = redactor.unseal(&sealed, "salt");
        prop_assert!(unsealed.is_whole);
        prop_assert_eq!(&unsealed.text, &text);

        let without_keys = Redactor::default().unseal(&sealed, "salt");
        prop_assert_eq!(without_keys.is_whole, !redactor.finds(&text));
        prop_assert_eq!(without_keys.text, redactor.text(text));
    }
}
