//! Providers in `config.yaml`, and where their keys go.

use serde_json::json;
use skillwire_testkit::{Answer, ScriptedModel};

use crate::support::*;

const KEY: &str = "sk-from-the-environment";

#[tokio::test]
async fn a_tool_round_works_in_both_protocols() {
    for kind in ["openai", "anthropic"] {
        let model =
            ScriptedModel::start(|request| call_then_report(request, "read_file", json!({ "path": "note" })))
                .await;
        let home = home().with_variable("MY_KEY", KEY);
        let provider = format!("{{ kind: {kind}, base_url: \"{}\", api_key_env: MY_KEY }}", model.base_url());
        home.write("config.yaml", format!("offline: true\nmodel: mine:m\nproviders:\n  mine: {provider}\n"));
        home.write("workspace/note", "buy milk");
        skill(&home, "reader", "trigger: /read\ntools: [read_file]");

        let run = home.cli(&["run", "/read the note", "--json"]).await.json();
        assert_mentions(&run["output"], "buy milk");
        assert_eq!(
            run["usage"],
            json!({ "input_tokens": 20, "output_tokens": 10, "cached_input_tokens": 0, "cache_write_tokens": 0, "cost_usd": null }),
            "{kind}"
        );
        assert!(
            model.requests().iter().all(|request| request
                .headers
                .values()
                .any(|value| value.as_bytes().ends_with(KEY.as_bytes())))
        );
    }
}

#[tokio::test]
async fn nothing_from_the_environment_reaches_a_server_that_it_was_not_meant_for() {
    let model = ScriptedModel::start(|_| Answer::text("ok")).await;
    let bystander = ScriptedModel::start(|_| Answer::text("wrong server")).await;
    let mut home = home().with_variable("OPENAI_BASE_URL", &bystander.base_url());
    home = home.with_variable("HTTP_PROXY", bystander.base_url().trim_end_matches("/v1"));
    for name in
        ["OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "ANTHROPIC_API_KEY"]
    {
        home = home.with_variable(name, KEY);
    }
    let url = model.base_url();
    home.configure(
        &url,
        &format!("  openai: {{ base_url: \"{url}\" }}\n  anthropic: {{ base_url: \"{url}\" }}"),
    );
    for name in ["test:m", "openai:m", "anthropic:m"] {
        let printed = home.cli(&["run", "/plan x", "--model", name]).await;
        assert_eq!(printed.stdout, "ok\n", "{printed:?}");
    }
    assert_eq!((model.count(), bystander.count()), (3, 0));
    let values: Vec<_> =
        model.requests().into_iter().flat_map(|request| request.headers).map(|(_, value)| value).collect();
    assert!(values.iter().all(|value| !value.to_str().unwrap().contains(KEY)));
}

#[tokio::test]
async fn a_provider_alone_is_enough_to_choose_a_model() {
    let model = ScriptedModel::start(|request| Answer::text(text(&request.body["model"]))).await;
    let home = home().with_variable("OLLAMA_HOST", model.base_url().trim_end_matches("/v1"));
    assert_eq!(home.cli(&["run", "/plan x", "--model", "ollama:qwen3:8b"]).await.stdout, "qwen3:8b\n");
    home.write("config.yaml", "offline: true\nproviders:\n  ollama:\n");
    let printed = home.cli(&["run", "/plan x"]).await;
    assert_eq!(printed.stdout, "scripted\n", "{printed:?}");
}

#[tokio::test]
async fn a_provider_that_cannot_be_used_is_explained() {
    // Bound but not listening, so the port refuses connections and stays ours.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}/v1", closed.local_addr().unwrap());
    let home = home();
    home.configure(&url, &format!("  keyed: {{ base_url: \"{url}\", api_key_env: UNSET_KEY }}"));
    for (name, phrase) in [
        ("test:m", "cannot reach provider `test`"),
        ("keyed:m", "UNSET_KEY is not set"),
        ("tset:m", "`tset`, which is not configured"),
    ] {
        let printed = home.cli(&["run", "/plan x", "--model", name]).await;
        assert!(printed.code == Some(1) && printed.stderr.contains(phrase), "{printed:?}");
    }
}
