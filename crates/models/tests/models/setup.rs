use serde_json::json;
use skillwire_models::{offers_with_env, provider_entry};
use skillwire_protocol::SetupChoice;
use skillwire_testkit::Answer;

use crate::support::*;

#[tokio::test]
async fn offers_tell_what_is_running_and_which_keys_are_set() {
    let ollama = server([Answer::text("unused")]).await;
    let host = ollama.base_url().replace("http://", "").replace("/v1", "");
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let port = closed.local_addr().unwrap().port().to_string();
    let variables =
        [("OLLAMA_HOST", &*host), ("LLAMA_ARG_PORT", &port), ("GEMINI_API_KEY", "k"), ("OPENAI_API_KEY", "")];

    let offers = offers_with_env(&Default::default(), &lookup(&variables)).await;
    let facts: Vec<_> =
        offers.iter().map(|offer| (offer.id.as_str(), offer.running, offer.key_env_set)).collect();
    let expected = [
        ("ollama", true, false),
        ("llama.cpp", false, false),
        ("anthropic", false, false),
        ("openai", false, false),
        ("gemini", false, true),
        ("openrouter", false, false),
    ];
    assert_eq!(facts, expected);
    assert_eq!(offers[0].models, ["scripted"]);
}

#[test]
fn an_entry_holds_only_what_was_chosen() {
    let entry = |provider: &str, api_key: Option<&str>, base_url: Option<&str>| {
        let (api_key, base_url) = (api_key.map(str::to_owned), base_url.map(str::to_owned));
        let choice = SetupChoice { provider: provider.into(), model: "m".into(), api_key, base_url };
        provider_entry(&choice, Default::default()).map(|entry| entry.1)
    };
    let url = "http://127.0.0.1:1/v1";
    assert_eq!(entry("openai", Some(" sk-pasted\n"), None), Ok(json!({ "api_key": "sk-pasted" })));
    assert_eq!(entry("openai", Some(""), None), Ok(json!({ "api_key_env": "OPENAI_API_KEY" })));
    assert_eq!(entry("openai", None, Some(url)), Ok(json!({ "base_url": url })));
    assert_says(&entry("mine", None, None).unwrap_err(), &["base_url"]);
}

#[test]
fn a_saved_key_stays_only_at_its_own_address() {
    let gateway = "http://127.0.0.1:1/team/v1";
    for (field, key) in [("api_key", "gateway-key"), ("api_key_env", "GATEWAY_KEY")] {
        let saved = json!({ "base_url": gateway, field: key, "retries": 1 });
        let entry = |base_url: Option<&str>| {
            let base_url = base_url.map(str::to_owned);
            let choice =
                SetupChoice { provider: "openai".into(), model: "m".into(), api_key: None, base_url };
            provider_entry(&choice, saved.as_object().unwrap().clone()).unwrap().1
        };
        assert_eq!(entry(None), saved);
        assert_eq!(entry(Some(&format!(" {gateway}/ ")))[field], key);
        assert_eq!(entry(Some("")), json!({ "retries": 1, "api_key_env": "OPENAI_API_KEY" }));
        for other in ["http://127.0.0.1:2/team/v1", "http://127.0.0.1:1/other/v1"] {
            assert_eq!(entry(Some(other)), json!({ "base_url": other, "retries": 1 }));
        }
    }
}
