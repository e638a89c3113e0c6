use serde_json::json;
use skillwire_models::{ModelError, STARTER};
use skillwire_testkit::Answer;

use crate::support::*;

#[test]
fn a_skills_model_never_falls_back_to_another_provider() {
    let config = json!({
        "model": "anthropic:big",
        "providers": { "home": { "base_url": "http://127.0.0.1:1/v1" }, "gemini": {} },
        "aliases": { "fast": "home:small" },
    });
    let models = models(config, &[]).unwrap();
    let starter = format!("builtin:{STARTER}");
    for (written, meant) in [
        ("home:qwen3:8b", "home:qwen3:8b"),
        ("qwen3:8b", "home:qwen3:8b"),
        ("fast", "home:small"),
        ("home/qwen3:8b", "home:qwen3:8b"),
        ("google/flash", "gemini:flash"),
        ("anthropic/tuned:7b", "home:anthropic/tuned:7b"),
        ("sonnet", "anthropic:big"),
        ("google:flash", "gemini:flash"),
        (&starter, &starter),
    ] {
        assert_eq!(models.resolve(Some(written)).unwrap().name(), meant);
    }
    for written in ["ollama:llama3", "ollama/llama3", "openai:gpt", "builtin:someone/huge"] {
        assert!(
            matches!(models.resolve(Some(written)), Err(ModelError::UnknownProvider { .. })),
            "{written}"
        );
    }
}

#[test]
fn a_name_with_a_colon_needs_exactly_one_local_provider() {
    for providers in [json!({ "openai": {} }), json!({ "ollama": {}, "llama.cpp": {} })] {
        let error =
            models(json!({ "providers": providers }), &[]).unwrap().resolve(Some("qwen3:8b")).unwrap_err();
        assert_says(&error, &["`qwen3`", "not configured"]);
    }
}

#[test]
fn the_default_model_is_what_the_configuration_implies() {
    let starter = format!("builtin:{STARTER}");
    for (config, name, is_starter) in [
        (json!({}), &*starter, true),
        (json!({ "aliases": { "sonnet": "anthropic:x" } }), &starter, true),
        (json!({ "model": "builtin:./folder" }), "builtin:./folder", false),
        (json!({ "model": "openrouter" }), "openrouter:openrouter/auto", false),
        (json!({ "providers": { "openrouter": {} } }), "openrouter:openrouter/auto", false),
        (json!({ "providers": { "openrouter": {}, "ollama": {} } }), "ollama:default", false),
        (json!({ "model": "gpt-x", "providers": { "openai": {} } }), "openai:gpt-x", false),
        (json!({ "model": "qwen3:8b", "providers": { "ollama": {} } }), "ollama:qwen3:8b", false),
        (json!({ "model": "best", "aliases": { "best": "openai:gpt-x" } }), "openai:gpt-x", false),
    ] {
        let models = models(config.clone(), &[]).unwrap();
        assert_eq!((models.default_name().as_str(), models.is_starter()), (name, is_starter), "{config}");
    }
}

#[tokio::test]
async fn a_server_without_a_named_model_is_asked_for_one() {
    let server = server([Answer::text("ok")]).await;
    let models = models(json!({ "providers": { "local": { "base_url": server.base_url() } } }), &[]).unwrap();
    ask(&models.resolve(None).unwrap()).await.unwrap();
    assert_eq!(server.requests()[0].body["model"], "scripted");
}

#[tokio::test]
async fn an_address_works_as_people_paste_it() {
    let server = server([Answer::text("ok")]).await;
    let root = server.base_url().replace("/v1", "");
    for (name, suffix, path) in [
        ("local", "/v1/", "/v1/chat/completions"),
        ("local", "/v1/chat/completions?api-version=1", "/v1/chat/completions"),
        ("local", "", "/chat/completions"),
        ("ollama", "", "/v1/chat/completions"),
        ("anthropic", "", "/v1/messages"),
        ("anthropic", "/proxy/v1/messages", "/proxy/v1/messages"),
    ] {
        ask(&model_of(name, &format!("{root}{suffix}"), json!({}), &[])).await.unwrap();
        assert_eq!(server.requests().last().unwrap().path, path);
    }
}

#[test]
fn a_wrong_configuration_says_how_to_mend_it() {
    let provider = |settings| json!({ "providers": { "ollama": settings } });
    for (config, phrase) in [
        (json!({ "model": "llama3" }), "PROVIDER:MODEL"),
        (json!({ "model": "olama:llama3" }), "`olama`, which is not configured"),
        (json!({ "providers": { "mine": {} } }), "no `base_url`"),
        (provider(json!({ "base_url": "localhost:11434" })), "must be a web address"),
        (provider(json!({ "base_url": "http://me:pw@localhost" })), "holds a login"),
        (provider(json!({ "api_key": "${KEY}" })), "api_key_env"),
        (provider(json!({ "timeouts": { "idle": -1 } })), "timeouts.idle"),
    ] {
        assert_says(&models(config, &[]).err().unwrap(), &[phrase]);
    }
}

#[test]
fn ollamas_window_follows_its_own_variable() {
    let window = |variables| {
        models(json!({ "model": "ollama:m" }), variables).unwrap().resolve(None).unwrap().context_window()
    };
    assert_eq!((window(&[]), window(&[("OLLAMA_CONTEXT_LENGTH", "64000")])), (4096, 64_000));
}

#[tokio::test]
async fn a_server_with_no_models_is_asked_again_once_it_has_one() {
    let list = |data| Answer::status(200, &json!({ "data": data }).to_string());
    let names = json!([{ "id": "nomic-embed-text" }, { "id": "qwen3" }]);
    let server = server([list(json!(null)), list(names), Answer::text("ok")]).await;
    let base_url = server.base_url().replace("/v1", "/own/v1");
    let model = models(json!({ "providers": { "ollama": { "base_url": base_url } } }), &[])
        .unwrap()
        .resolve(None)
        .unwrap();
    assert_says(&ask(&model).await.unwrap_err(), &["lists no chat model", "ollama pull"]);
    ask(&model).await.unwrap();
    assert_eq!(server.requests()[2].body["model"], "qwen3");
}
