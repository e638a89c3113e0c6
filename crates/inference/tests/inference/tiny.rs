//! Writes a Llama model of two small layers, with seeded random weights and one token for each byte.

use std::{collections::HashMap, fs, path::Path};

use candle_core::{DType, Device, Tensor};
use rand::{Rng, SeedableRng, rngs::StdRng};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokenizers::pre_tokenizers::byte_level::ByteLevel;

pub const POSITIONS: usize = 512;
const WIDTH: usize = 16;
const VOCABULARY: usize = 256;

/// It has no end token, so it never ends an answer.
pub fn model(shards: usize) -> TempDir {
    let folder = TempDir::new().unwrap();
    let write = |name: &str, value: Value| fs::write(folder.path().join(name), value.to_string()).unwrap();
    let config = json!({
        "model_type": "llama", "hidden_size": WIDTH, "intermediate_size": WIDTH, "vocab_size": VOCABULARY,
        "num_hidden_layers": 2, "num_attention_heads": 2, "num_key_value_heads": 1, "rms_norm_eps": 1e-5,
        "max_position_embeddings": POSITIONS,
    });
    write("config.json", config);
    let template = "{% for message in messages %}{{ message.content }}{% endfor %}";
    write("tokenizer_config.json", json!({ "chat_template": template }));
    write("tokenizer.json", tokenizer());

    let tensors = tensors();
    let mut weight_map = serde_json::Map::new();
    for (number, part) in tensors.chunks(tensors.len().div_ceil(shards)).enumerate() {
        let file =
            if shards == 1 { "model.safetensors".into() } else { format!("model-{number}.safetensors") };
        weight_map.extend(part.iter().map(|(name, _)| (name.clone(), file.as_str().into())));
        let part: HashMap<_, _> = part.iter().cloned().collect();
        candle_core::safetensors::save(&part, folder.path().join(file)).unwrap();
    }
    if shards > 1 {
        write("model.safetensors.index.json", json!({ "weight_map": weight_map }));
    }
    folder
}

/// Changes one key of one of the model's JSON files.
pub fn set(folder: &Path, file: &str, key: &str, value: Value) {
    let mut json: Value = serde_json::from_slice(&fs::read(folder.join(file)).unwrap()).unwrap();
    json[key] = value;
    fs::write(folder.join(file), json.to_string()).unwrap();
}

fn tokenizer() -> Value {
    let mut alphabet: Vec<_> = ByteLevel::alphabet().into_iter().collect();
    alphabet.sort_unstable();
    let vocab: HashMap<String, usize> = alphabet.iter().map(char::to_string).zip(0..).collect();
    let bytes = json!({ "type": "ByteLevel", "add_prefix_space": false, "trim_offsets": false });
    json!({ "pre_tokenizer": bytes, "decoder": bytes, "model": { "type": "BPE", "vocab": vocab, "merges": [] } })
}

fn tensors() -> Vec<(String, Tensor)> {
    let mut shapes = vec![
        ("model.embed_tokens".to_owned(), vec![VOCABULARY, WIDTH]),
        ("lm_head".to_owned(), vec![VOCABULARY, WIDTH]),
        ("model.norm".to_owned(), vec![WIDTH]),
    ];
    for layer in 0..2 {
        let mut add = |parts: &[&str], shape: &[usize]| {
            shapes.extend(parts.iter().map(|part| (format!("model.layers.{layer}.{part}"), shape.to_vec())));
        };
        add(&["input_layernorm", "post_attention_layernorm"], &[WIDTH]);
        add(&["self_attn.k_proj", "self_attn.v_proj"], &[WIDTH / 2, WIDTH]);
        add(
            &["self_attn.q_proj", "self_attn.o_proj", "mlp.gate_proj", "mlp.up_proj", "mlp.down_proj"],
            &[WIDTH, WIDTH],
        );
    }
    let mut random = StdRng::seed_from_u64(1);
    let fill = |(name, shape): (String, Vec<usize>)| {
        let values: Vec<f32> =
            (0..shape.iter().product::<usize>()).map(|_| random.random_range(-1.0..1.0)).collect();
        let tensor = Tensor::from_vec(values, shape, &Device::Cpu).unwrap().to_dtype(DType::BF16).unwrap();
        (format!("{name}.weight"), tensor)
    };
    shapes.into_iter().map(fill).collect()
}
