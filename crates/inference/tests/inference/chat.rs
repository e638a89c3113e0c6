use std::{fs, path::Path};

use serde_json::json;
use skillwire_inference::{
    chat::{ChatError, ChatModel, Outcome, Prompt, Turn},
    hub::Hub,
};
use tokio::sync::Notify;

use crate::{hub::silent, mirror::Mirror, tiny};

fn open(folder: &Path) -> ChatModel {
    ChatModel::new(folder.to_str().unwrap(), 4096, Hub::from_env(true), silent())
}

fn prompt(text: &str, max_tokens: usize) -> Prompt {
    let turns = vec![Turn { role: "user", content: text.into() }];
    Prompt { system: String::new(), turns, temperature: Some(0.0), max_tokens: Some(max_tokens) }
}

async fn answer(model: &ChatModel, prompt: Prompt) -> Result<(String, Outcome), ChatError> {
    let mut text = String::new();
    let outcome = model.chat(prompt, &mut |piece| text.push_str(piece)).await?;
    Ok((text, outcome))
}

#[tokio::test]
async fn a_folder_and_a_sharded_download_give_the_same_answer() {
    let (whole, sharded) = (tiny::model(1), tiny::model(3));
    let mirror = Mirror::start(sharded.path()).await;
    let downloaded = || ChatModel::new("owner/model", 4096, mirror.hub.clone(), silent());
    let question = prompt(&"héllo ".repeat(30), 40);
    let expected = answer(&open(whole.path()), question.clone()).await.unwrap();
    assert_eq!(expected.1, Outcome { input_tokens: 210, output_tokens: 40, truncated: true });
    assert!(!expected.0.is_empty());
    assert_eq!(answer(&downloaded(), question.clone()).await.unwrap(), expected);

    let requests = mirror.requests();
    assert_eq!(answer(&downloaded(), question).await.unwrap(), expected);
    assert_eq!(mirror.requests(), requests);
}

#[tokio::test]
async fn what_was_asked_before_does_not_change_an_answer() {
    let folder = tiny::model(1);
    let expected = answer(&open(folder.path()), prompt("one two three", 30)).await.unwrap();
    let model = open(folder.path());
    for earlier in ["one two", "one two three", "something else"] {
        answer(&model, prompt(earlier, 1)).await.unwrap();
        assert_eq!(answer(&model, prompt("one two three", 30)).await.unwrap(), expected, "{earlier}");
    }
    assert_ne!(answer(&model, prompt("four", 30)).await.unwrap().0, expected.0);
}

#[tokio::test]
async fn a_character_of_several_tokens_arrives_whole() {
    let folder = tiny::model(1);
    let model = open(folder.path());
    let mut whole = 0;
    for question in ["a", "b", "c"] {
        let mut check = |piece: &str| {
            assert!(!piece.ends_with(char::REPLACEMENT_CHARACTER));
            whole += piece.chars().filter(|c| !c.is_ascii() && *c != char::REPLACEMENT_CHARACTER).count();
        };
        model.chat(prompt(question, 100), &mut check).await.unwrap();
    }
    assert!(whole > 0);
}

#[tokio::test]
async fn an_end_token_from_the_generation_settings_ends_the_answer() {
    let folder = tiny::model(1);
    let every_token: Vec<_> = (0..256).collect();
    fs::write(
        folder.path().join("generation_config.json"),
        json!({ "eos_token_id": every_token }).to_string(),
    )
    .unwrap();
    let sampled = Prompt { temperature: None, ..prompt("hi", 30) };
    let outcome = Outcome { input_tokens: 2, output_tokens: 1, truncated: false };
    assert_eq!(answer(&open(folder.path()), sampled).await.unwrap(), (String::new(), outcome));
}

#[tokio::test]
async fn the_window_bounds_prompt_and_answer() {
    let folder = tiny::model(1);
    let model = open(folder.path());
    let (_, outcome) = answer(&model, prompt(&"x".repeat(tiny::POSITIONS - 5), 100)).await.unwrap();
    assert_eq!((outcome.output_tokens, model.window()), (5, tiny::POSITIONS));
    for length in [tiny::POSITIONS, 10_000_000] {
        assert!(matches!(
            answer(&model, prompt(&"x".repeat(length), 1)).await,
            Err(ChatError::Overflow { .. })
        ));
    }
}

#[tokio::test]
async fn the_model_answers_again_after_a_cancel() {
    let folder = tiny::model(1);
    let model = open(folder.path());
    let expected = answer(&model, prompt("hi", 10)).await.unwrap();
    let spoke = Notify::new();
    let mut on_text = |_: &str| spoke.notify_one();
    tokio::select! {
        _ = model.chat(prompt("hi", 500), &mut on_text) => {}
        () = spoke.notified() => {}
    }
    assert_eq!(answer(&model, prompt("hi", 10)).await.unwrap(), expected);
}

#[tokio::test]
async fn rotary_settings_are_read_from_both_places() {
    let mut answers = Vec::new();
    let newer = json!({ "rope_type": "default", "rope_theta": 2.0 });
    for (key, value) in
        [("rope_theta", json!(2.0)), ("rope_parameters", newer), ("rope_theta", json!(10_000.0))]
    {
        let folder = tiny::model(1);
        tiny::set(folder.path(), "config.json", key, value);
        answers.push(answer(&open(folder.path()), prompt("one two three", 30)).await.unwrap());
    }
    assert_eq!(answers[0], answers[1]);
    assert_ne!(answers[0], answers[2]);
}

/// The expected letters and digits are those that candle-transformers 0.11 writes with the same weights.
#[tokio::test]
async fn answers_agree_with_another_implementation() {
    let stretched = json!({
        "rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0,
        "original_max_position_embeddings": 128,
    });
    for (settings, expected) in [
        (json!({}), "GGGa5MGQswQGGGfsQYsGG"),
        (json!({ "num_attention_heads": 4, "num_key_value_heads": 2 }), "QOGOQVQJGJaa1aQJQQZKQ"),
        (json!({ "tie_word_embeddings": true }), "m2gm7tt7j7277O2m"),
        (json!({ "rope_scaling": stretched }), "Gks5GGIs5GlGGGGGkQkkkkk5YaG"),
    ] {
        let folder = tiny::model(1);
        for (key, value) in settings.as_object().unwrap() {
            tiny::set(folder.path(), "config.json", key, value.clone());
        }
        // The prompt is longer than one batch.
        let (mut text, _) =
            answer(&open(folder.path()), prompt(&"one two three ".repeat(12), 80)).await.unwrap();
        text.retain(|letter| letter.is_ascii_alphanumeric());
        assert_eq!(text, expected, "{settings}");
    }
}

#[tokio::test]
async fn a_model_that_cannot_run_says_why() {
    for (file, key, value, phrase) in [
        ("config.json", "model_type", json!("gpt2"), "has the architecture \"gpt2\""),
        ("config.json", "attention_bias", json!(true), "uses `attention_bias`"),
        ("config.json", "num_hidden_layers", json!(3), "cannot find tensor model.layers.2."),
        ("tokenizer_config.json", "chat_template", json!(null), "no chat template"),
        ("tokenizer_config.json", "chat_template", json!("{% for"), "chat template failed"),
        ("tokenizer.json", "model", json!(1), "tokenizer.json"),
    ] {
        let folder = tiny::model(1);
        tiny::set(folder.path(), file, key, value);
        let error = answer(&open(folder.path()), prompt("hi", 1)).await.unwrap_err();
        assert!(error.to_string().contains(phrase), "{error}");
    }
}
