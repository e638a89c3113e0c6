//! The starter model, which answers when nothing is configured.

use serde_json::json;
use skillwire_testkit::{Answer, Home, Recorded, ScriptedModel};

use crate::support::*;

const DOWNLOADING: &str = "Downloading HuggingFaceTB/SmolLM2-135M-Instruct";

/// A hub whose model has usable settings, and nonsense for a tokenizer and weights.
fn hub_file(request: &Recorded) -> Answer {
    let name = request.path.rsplit('/').next().unwrap_or_default();
    let content = match name {
        "config.json" => json!({
            "model_type": "llama", "hidden_size": 8, "intermediate_size": 8, "vocab_size": 8, "num_hidden_layers": 1,
            "num_attention_heads": 1, "rms_norm_eps": 0.1, "max_position_embeddings": 8,
        }),
        "tokenizer_config.json" => json!({ "chat_template": "hello" }),
        "tokenizer.json" | "model.safetensors" => json!("x".repeat(100_000)),
        _ => return Answer::status(404, ""),
    };
    let content = content.to_string();
    let answer = Answer::status(200, &content).header("content-length", &content.len().to_string());
    answer.header("x-repo-commit", "c0ffee").header("etag", &name.replace(['.', '_'], "-"))
}

#[tokio::test]
async fn the_first_use_downloads_once_and_says_so() {
    let hub = ScriptedModel::start(hub_file).await;
    let home = home().with_variable("HF_ENDPOINT", &hub.base_url()).with_variable("HF_HOME", "~/hf");
    let home = home.with_variable("HF_TOKEN", "hf_from_the_environment");
    let offline = home.cli(&["run", "/plan x"]).await;
    assert!(offline.code == Some(1) && offline.stderr.contains("`offline`"), "{offline:?}");
    assert_eq!(hub.count(), 0);

    home.write("config.yaml", "");
    let first = home.cli(&["run", "/plan x"]).await;
    assert_eq!(first.stderr.matches(DOWNLOADING).count(), 1, "{first:?}");
    assert!(first.stderr.contains("cannot read") && first.stdout.is_empty(), "{first:?}");
    assert!(home.user().join("hf/hub/models--HuggingFaceTB--SmolLM2-135M-Instruct/refs/main").exists());
    assert!(hub.requests().iter().all(|request| !request.headers.contains_key("authorization")));

    let starter_requests =
        || hub.requests().iter().filter(|request| request.path.contains("SmolLM2")).count();
    let before = starter_requests();
    assert!(!home.cli(&["run", "/plan x"]).await.stderr.contains(DOWNLOADING));
    assert_eq!(starter_requests(), before);
}

#[tokio::test]
#[ignore = "downloads the starter model"]
async fn with_no_configuration_the_starter_answers() {
    let home = home();
    home.write("config.yaml", "");
    skill(&home, "geographer", "trigger: /where\ntemperature: 0\nmax_tokens: 24");
    let mut command = home.command(&["run", "/where What is the capital of France?"]);
    command.envs(
        std::env::vars()
            .filter(|(name, _)| ["SSL_CERT_FILE", "HF_HOME", "HF_ENDPOINT"].contains(&name.as_str())),
    );
    let printed = Home::finish(command).await;
    assert!(printed.stdout.contains("Paris"), "{printed:?}");
}
