//! A chat model's files, and what its configuration says.

use std::{
    collections::{BTreeSet, HashMap},
    path::{Path, PathBuf},
};

use candle_core::{DType, Device, Tensor};
use serde_json::Value;

use super::{ChatError, llama::Config};
use crate::{
    files::{self, Unreadable, unreadable},
    hub::{Hub, HubError, ProgressSink},
};

const CONFIG: &str = "config.json";
const GENERATION_CONFIG: &str = "generation_config.json";
const TEMPLATE: &str = "chat_template.jinja";
const TOKENIZER: &str = "tokenizer.json";
const TOKENIZER_CONFIG: &str = "tokenizer_config.json";
const WEIGHTS: &str = "model.safetensors";
const WEIGHTS_INDEX: &str = "model.safetensors.index.json";

pub(super) struct Files {
    pub config: Config,
    pub template: String,
    pub bos_token: String,
    pub eos_token: String,
    /// Further tokens that end an answer.
    pub eos_ids: Vec<u32>,
    pub tokenizer: PathBuf,
    shards: Vec<PathBuf>,
}

/// The small files come first, so that a model that cannot run is refused before its weights are downloaded.
pub(super) async fn fetch(hub: &Hub, model: &str, progress: &ProgressSink) -> Result<Files, ChatError> {
    let small = [CONFIG, TOKENIZER_CONFIG];
    let optional = [GENERATION_CONFIG, TEMPLATE, WEIGHTS_INDEX];
    let folder = hub.fetch(model, &small, &optional, progress).await?;
    let config = json(&folder.join(CONFIG)).await?;
    let tokens = json(&folder.join(TOKENIZER_CONFIG)).await?;
    let generation = json(&folder.join(GENERATION_CONFIG)).await?;
    let eos_ids = [&config, &generation].into_iter().flat_map(|file| ids(&file["eos_token_id"])).collect();
    let config = llama_config(model, config)?;
    let template = text(&folder.join(TEMPLATE)).await?.or_else(|| listed_template(&tokens["chat_template"]));
    let template =
        template.ok_or_else(|| ChatError::Unsupported(format!("`{model}` has no chat template")))?;

    let fetch_weights = async |folder: &Path| {
        let shards = shard_names(&json(&folder.join(WEIGHTS_INDEX)).await?);
        let all: Vec<_> =
            small.into_iter().chain([TOKENIZER]).chain(shards.iter().map(String::as_str)).collect();
        let folder = hub.fetch(model, &all, &[], progress).await?;
        Ok::<_, ChatError>((folder.join(TOKENIZER), shards.iter().map(|shard| folder.join(shard)).collect()))
    };
    let (tokenizer, shards) = match fetch_weights(&folder).await {
        // Another program may have cached the small files without the index.
        Err(ChatError::Hub(missing @ HubError::Missing { .. })) => {
            fetch_weights(&hub.fetch(model, &[WEIGHTS_INDEX], &[], progress).await.or(Err(missing))?).await?
        }
        outcome => outcome?,
    };
    let (bos_token, eos_token) = (token(&tokens["bos_token"]), token(&tokens["eos_token"]));
    Ok(Files { config, template, bos_token, eos_token, eos_ids, tokenizer, shards })
}

impl Files {
    /// As `f32`, the one type that is fast on every CPU.
    pub fn tensors(&self) -> Result<HashMap<String, Tensor>, ChatError> {
        let mut tensors = HashMap::new();
        for shard in &self.shards {
            let loaded = candle_core::safetensors::load(shard, &Device::Cpu)
                .map_err(|error| unreadable(shard, error))?;
            for (name, tensor) in loaded {
                tensors.insert(name, tensor.to_dtype(DType::F32)?);
            }
        }
        Ok(tensors)
    }
}

fn llama_config(model: &str, mut config: Value) -> Result<Config, ChatError> {
    let unsupported = |what: String| Err(ChatError::Unsupported(format!("`{model}` {what}")));
    if config["model_type"] != "llama" {
        return unsupported(format!("has the architecture {}", config["model_type"]));
    }
    // These change the computation, so ignoring them would give nonsense.
    let ignored = ["attention_bias", "mlp_bias", "rope_interleaved", "quantization_config"];
    if let Some(key) = ignored.iter().find(|key| !matches!(config[**key], Value::Null | Value::Bool(false))) {
        return unsupported(format!("uses `{key}`"));
    }
    // Transformers 5 moved the rotary settings.
    let rope = config["rope_parameters"].take();
    if let Some(theta) = rope.get("rope_theta") {
        config["rope_theta"] = theta.clone();
    }
    if rope.get("rope_type").is_some_and(|kind| kind != "default") {
        config["rope_scaling"] = rope;
    }
    serde_json::from_value(config)
        .or_else(|error| unsupported(format!("has settings that cannot be used ({error})")))
}

fn shard_names(index: &Value) -> BTreeSet<String> {
    match index["weight_map"].as_object() {
        Some(shards) => shards.values().filter_map(Value::as_str).map(str::to_owned).collect(),
        None => [WEIGHTS.to_owned()].into(),
    }
}

/// One template, or a list of named ones.
fn listed_template(value: &Value) -> Option<String> {
    let named = || value.as_array()?.iter().find(|entry| entry["name"] == "default")?["template"].as_str();
    value.as_str().or_else(named).map(str::to_owned)
}

/// A string, or an object that holds it.
fn token(value: &Value) -> String {
    value.get("content").unwrap_or(value).as_str().unwrap_or_default().to_owned()
}

/// One id, or a list.
fn ids(value: &Value) -> impl Iterator<Item = u32> {
    let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    values.iter().filter_map(|id| id.as_u64()?.try_into().ok())
}

async fn json(path: &Path) -> Result<Value, Unreadable> {
    files::json(path, tokio::fs::read(path).await)
}

async fn text(path: &Path) -> Result<Option<String>, Unreadable> {
    files::optional(path, tokio::fs::read_to_string(path).await)
}
