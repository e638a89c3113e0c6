//! The sentence encoder: a tiny BERT in a folder, and published models on request.

use std::{collections::HashMap, fs, path::Path, sync::Arc};

use candle_core::{Device, Tensor};
use rand::{Rng, SeedableRng, rngs::StdRng};
use serde_json::json;
use skillwire_inference::{
    encoder::{EncoderError, EncoderFiles, SentenceEncoder},
    hub::{Hub, ProgressSink},
};
use tempfile::TempDir;

const WIDTH: usize = 8;

fn tiny_bert() -> TempDir {
    let folder = TempDir::new().unwrap();
    let config = json!({
        "model_type": "bert", "num_hidden_layers": 1, "num_attention_heads": 2, "hidden_act": "gelu", "max_position_embeddings": 16,
    });
    let tokenizer = json!({
        "model": { "type": "WordLevel", "unk_token": "?", "vocab": { "?": 0, "[CLS]": 1, "[SEP]": 2, "a": 3, "b": 4 } },
        "pre_tokenizer": { "type": "Whitespace" },
        "post_processor": { "type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2] },
    });
    fs::write(folder.path().join("config.json"), config.to_string()).unwrap();
    fs::write(folder.path().join("tokenizer.json"), tokenizer.to_string()).unwrap();

    let (mut random, mut tensors) = (StdRng::seed_from_u64(1), HashMap::new());
    let mut add = |name: String, shape: &[usize]| {
        let values = (0..shape.iter().product()).map(|_: usize| random.random_range(-1.0f32..1.0)).collect();
        tensors.insert(format!("bert.{name}"), Tensor::from_vec(values, shape, &Device::Cpu).unwrap());
    };
    for table in ["word", "position", "token_type"] {
        add(format!("embeddings.{table}_embeddings.weight"), &[16, WIDTH]);
    }
    for linear in [
        "attention.self.query",
        "attention.self.key",
        "attention.self.value",
        "attention.output.dense",
        "intermediate.dense",
        "output.dense",
    ] {
        add(format!("encoder.layer.0.{linear}.weight"), &[WIDTH, WIDTH]);
        add(format!("encoder.layer.0.{linear}.bias"), &[WIDTH]);
    }
    for norm in ["embeddings", "encoder.layer.0.attention.output", "encoder.layer.0.output"] {
        add(format!("{norm}.LayerNorm.gamma"), &[WIDTH]);
        add(format!("{norm}.LayerNorm.beta"), &[WIDTH]);
    }
    candle_core::safetensors::save(&tensors, folder.path().join("model.safetensors")).unwrap();
    folder
}

async fn load(model: impl AsRef<Path>) -> Result<SentenceEncoder, EncoderError> {
    let progress: ProgressSink = Arc::new(drop);
    EncoderFiles::fetch(&Hub::from_env(false), model.as_ref().to_str().unwrap(), &progress).await?.load()
}

fn cosine(a: &[f32], b: &[f32]) -> f32 {
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    dot(a, b) / (dot(a, a) * dot(b, b)).sqrt()
}

#[tokio::test]
async fn a_text_has_the_same_vector_alone_and_in_a_batch_and_a_long_one_is_cut() {
    let encoder = load(&tiny_bert()).await.unwrap();
    let (long, cut) = ("a ".repeat(999), "a ".repeat(14));
    let texts = ["a b b", "", "b", "b b a", &long, &cut];
    let vectors = encoder.documents(&texts).unwrap();
    for (text, vector) in texts.iter().zip(&vectors) {
        assert!(cosine(&encoder.message(text).unwrap().0, vector) > 0.99999, "{text}");
    }
    assert!(cosine(&vectors[0], &vectors[3]) < 0.9999 && cosine(&vectors[4], &vectors[5]) > 0.99999);
}

#[tokio::test]
async fn the_models_own_pooling_is_used() {
    let folder = tiny_bert();
    let mean = load(&folder).await.unwrap();
    let (average, pieces) = mean.message("a b").unwrap();
    assert_eq!(pieces.len(), 2);

    fs::create_dir(folder.path().join("1_Pooling")).unwrap();
    let mut pooled = Vec::new();
    for settings in [
        json!({ "pooling_mode_cls_token": true }),
        json!({ "pooling_mode": "lasttoken" }),
        json!({ "pooling_mode": "max" }),
    ] {
        fs::write(folder.path().join("1_Pooling/config.json"), settings.to_string()).unwrap();
        let encoder = load(&folder).await.unwrap();
        assert_ne!(encoder.identity(), mean.identity());
        pooled.push(encoder.message("a b").unwrap().0);
    }
    for at in 0..WIDTH {
        let tokens = [pooled[0][at], pieces[0][at], pieces[1][at], pooled[1][at]];
        assert!((tokens.iter().sum::<f32>() / 4.0 - average[at]).abs() < 1e-5);
        assert_eq!(tokens.into_iter().reduce(f32::max), Some(pooled[2][at]));
    }
}

#[tokio::test]
async fn a_model_that_cannot_run_says_why() {
    for (file, content, says) in [
        ("config.json", r#"{"model_type": "t5"}"#, "`t5`"),
        ("config.json", "{", "config.json"),
        ("tokenizer.json", "{}", "tokenizer.json"),
        ("model.safetensors", "cut", "model.safetensors"),
    ] {
        let folder = tiny_bert();
        fs::write(folder.path().join(file), content).unwrap();
        let error = load(&folder).await.err().unwrap().to_string();
        assert!(error.contains(says), "{error}");
    }
}

/// The values are those of the model's ONNX export under ONNX Runtime.
#[tokio::test]
#[ignore = "downloads all-MiniLM-L6-v2"]
async fn the_default_model_agrees_with_another_runtime() {
    let encoder = load("sentence-transformers/all-MiniLM-L6-v2").await.unwrap();
    let (vector, _) = encoder.message("This is an example sentence").unwrap();
    let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt();
    for (value, expected) in vector.iter().zip([0.067_657, 0.063_496, 0.048_713]) {
        assert!((value / length - expected).abs() < 1e-4, "{}", value / length);
    }
}

#[tokio::test]
#[ignore = "downloads paraphrase-multilingual-MiniLM-L12-v2"]
async fn a_multilingual_model_relates_translations() {
    let encoder = load("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2").await.unwrap();
    let vectors =
        encoder.documents(&["Will it rain tomorrow?", "明天会下雨吗？", "Paga la factura"]).unwrap();
    assert!(cosine(&vectors[0], &vectors[1]) > 0.8 && cosine(&vectors[0], &vectors[2]) < 0.4);
}
