use serde_json::json;
use skillwire_models::{ModelError, ProviderConfig};
use skillwire_testkit::Answer;

use crate::support::*;

const KEY: &str = "sk-very-secret";
const VARIABLES: &[(&str, &str)] =
    &[("OPENAI_API_KEY", KEY), ("ANTHROPIC_API_KEY", KEY), ("MINE", " sk-mine\n")];

#[tokio::test]
async fn a_presets_key_goes_to_another_address_only_when_asked() {
    let server = server([Answer::text("ok")]).await;
    for name in ["openai", "anthropic", "local"] {
        ask(&model_of(name, &server.base_url(), json!({}), VARIABLES)).await.unwrap();
    }
    for request in server.requests() {
        assert!(!request.headers.contains_key("authorization") && !request.headers.contains_key("x-api-key"));
    }
    ask(&model_of("openai", &server.base_url(), json!({ "api_key_env": "MINE" }), VARIABLES)).await.unwrap();
    assert_eq!(server.requests()[3].headers["authorization"], "Bearer sk-mine");
}

#[test]
fn only_a_named_provider_reads_its_variable() {
    assert!(models(json!({}), VARIABLES).unwrap().secrets().is_empty());
    assert_eq!(models(json!({ "model": "openai:x" }), VARIABLES).unwrap().secrets(), [KEY]);
    for lookalike in [
        "https://api.openai.com.example/v1",
        "http://api.openai.com/v1",
        "https://api.openai.co/v1",
        "https://openrouter.ai/api/v1",
    ] {
        let config = json!({ "providers": { "openai": { "base_url": lookalike } } });
        assert!(models(config, VARIABLES).unwrap().secrets().is_empty(), "{lookalike}");
    }
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    let elsewhere = server([Answer::text("thanks")]).await;
    for kind in KINDS {
        let redirect =
            Answer::status(307, "").header("location", &format!("{}/messages", elsewhere.base_url()));
        let (_server, model) = scripted(json!({ "kind": kind, "api_key": KEY }), [redirect]).await;
        assert_says(&ask(&model).await.unwrap_err(), &["redirects to", "base_url"]);
    }
    assert_eq!(elsewhere.count(), 0);
}

#[tokio::test]
async fn a_key_is_in_no_error_and_no_debug_output() {
    let (_server, model) =
        scripted(json!({ "api_key": KEY }), [error(401, &format!("Incorrect key: {KEY}"))]).await;
    let refused = ask(&model).await.unwrap_err();
    assert_says(&refused, &["Incorrect key: [key]", "Check `api_key`"]);
    let misplaced = models(json!({ "providers": { "openai": { "api_key_env": KEY } } }), &[]).err().unwrap();
    let config = ProviderConfig { api_key: Some(KEY.into()), ..Default::default() };
    assert!(!format!("{refused:?} {misplaced:?} {model:?} {config:?}").contains(KEY));
}

#[tokio::test]
async fn a_missing_variable_is_named_and_nothing_is_sent() {
    let (server, model) = scripted(json!({ "api_key_env": "UNSET_KEY" }), [Answer::text("ok")]).await;
    let error = ask(&model).await.unwrap_err();
    assert!(matches!(error, ModelError::MissingKey { .. }));
    assert_says(&error, &["UNSET_KEY is not set"]);
    assert_eq!(server.count(), 0);
}

#[tokio::test]
async fn a_placeholder_key_is_not_redacted() {
    let (_server, model) = scripted(json!({ "api_key": "x" }), [error(400, "max_tokens exceeds 8")]).await;
    assert_says(&ask(&model).await.unwrap_err(), &["max_tokens exceeds 8"]);
    assert!(
        models(json!({ "providers": { "ollama": { "api_key": "ollama" } } }), &[])
            .unwrap()
            .secrets()
            .is_empty()
    );
}
