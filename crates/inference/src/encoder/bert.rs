//! The transformer that BERT, DistilBERT, MPNet and RoBERTa share. They differ in the names of their weights
//! and in how they tell positions. candle has no MPNet, and its BERT pads, masks and transposes on every call.

use std::collections::HashMap;

use candle_core::{DType, Device, Module, Result, Tensor};
use candle_nn::{LayerNorm, VarBuilder, ops::softmax_last_dim};
use serde::Deserialize;
use serde_json::Value;

use super::EncoderError;

/// From this many elements on, candle hands an elementwise step to one process-wide pool of spinning threads,
/// behind a lock and at normal priority. Indexing and messages would then wait for each other.
const SHARED_POOL_ELEMENTS: usize = 64 * 1024;
const RELATIVE_BUCKETS: usize = 32;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Family {
    Bert,
    Distilbert,
    Mpnet,
    #[serde(alias = "xlm-roberta", alias = "camembert")]
    Roberta,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Activation {
    Gelu,
    #[serde(alias = "gelu_pytorch_tanh")]
    GeluNew,
    Relu,
}

#[derive(Deserialize)]
pub(super) struct Config {
    model_type: Family,
    #[serde(alias = "n_layers")]
    num_hidden_layers: usize,
    #[serde(alias = "n_heads")]
    num_attention_heads: std::num::NonZeroUsize,
    #[serde(alias = "activation")]
    hidden_act: Activation,
    max_position_embeddings: usize,
    layer_norm_eps: Option<f64>,
    position_embedding_type: Option<String>,
}

impl Config {
    pub fn read(json: &Value) -> std::result::Result<Self, EncoderError> {
        let unsupported =
            |cause: String| EncoderError::Unsupported(format!("the model's config.json has {cause}"));
        let config = Self::deserialize(json)
            .map_err(|error| unsupported(format!("settings that cannot be used ({error})")))?;
        match config.position_embedding_type.as_deref() {
            _ if config.most_tokens() < 8 => Err(unsupported("too few positions".into())),
            None | Some("absolute") => Ok(config),
            Some(other) => Err(unsupported(format!("`{other}` positions"))),
        }
    }

    pub fn most_tokens(&self) -> usize {
        self.max_position_embeddings.saturating_sub(self.first_position())
    }

    /// RoBERTa and MPNet count positions from after their padding token, which is number 1.
    fn first_position(&self) -> usize {
        if matches!(self.model_type, Family::Roberta | Family::Mpnet) { 2 } else { 0 }
    }

    /// The layers' prefix; then query, key, value, their output and its norm; then up, down and their norm.
    fn names(&self) -> (&'static str, [&'static str; 5], [&'static str; 3]) {
        let feed_forward = ["intermediate.dense", "output.dense", "output.LayerNorm"];
        match self.model_type {
            Family::Bert | Family::Roberta => (
                "encoder.layer",
                [
                    "attention.self.query",
                    "attention.self.key",
                    "attention.self.value",
                    "attention.output.dense",
                    "attention.output.LayerNorm",
                ],
                feed_forward,
            ),
            Family::Mpnet => (
                "encoder.layer",
                [
                    "attention.attn.q",
                    "attention.attn.k",
                    "attention.attn.v",
                    "attention.attn.o",
                    "attention.LayerNorm",
                ],
                feed_forward,
            ),
            Family::Distilbert => (
                "transformer.layer",
                [
                    "attention.q_lin",
                    "attention.k_lin",
                    "attention.v_lin",
                    "attention.out_lin",
                    "sa_layer_norm",
                ],
                ["ffn.lin1", "ffn.lin2", "output_layer_norm"],
            ),
        }
    }
}

struct Linear {
    /// Inputs by outputs, the order that the matrix product reads fastest.
    weight: Tensor,
    bias: Tensor,
}

impl Linear {
    fn load(weights: &VarBuilder) -> Result<Self> {
        Ok(Self {
            weight: weights.get_unchecked("weight")?.t()?.contiguous()?,
            bias: weights.get_unchecked("bias")?,
        })
    }

    fn forward(&self, input: &Tensor) -> Result<Tensor> {
        self.forward_then(input, |output| Ok(output.clone()))
    }

    fn forward_then(&self, input: &Tensor, then: impl Fn(&Tensor) -> Result<Tensor>) -> Result<Tensor> {
        let product = input.matmul(&self.weight)?;
        let (rows, columns) = product.dims2()?;
        let step = ((SHARED_POOL_ELEMENTS - 1) / columns.max(1)).max(1);
        let part = |start: usize| {
            then(&product.narrow(0, start, step.min(rows - start))?.broadcast_add(&self.bias)?)
        };
        Tensor::cat(&(0..rows).step_by(step).map(part).collect::<Result<Vec<_>>>()?, 0)
    }
}

struct Layer {
    query: Linear,
    key: Linear,
    value: Linear,
    attended: Linear,
    attended_norm: LayerNorm,
    up: Linear,
    down: Linear,
    norm: LayerNorm,
}

pub(super) struct Bert {
    config: Config,
    words: Tensor,
    /// With the first segment's embedding added, where the model has segments.
    positions: Tensor,
    norm: LayerNorm,
    /// MPNet's bias on attention, by distance and head.
    distances: Option<Tensor>,
    layers: Vec<Layer>,
}

/// A checkpoint that was saved with a task's head has the model under a prefix, and old ones name norms otherwise.
fn plain_name(name: &str) -> String {
    let inner =
        ["bert.", "distilbert.", "mpnet.", "roberta."].iter().find_map(|prefix| name.strip_prefix(prefix));
    inner.unwrap_or(name).replace(".gamma", ".weight").replace(".beta", ".bias")
}

impl Bert {
    pub fn load(config: Config, tensors: HashMap<String, Tensor>) -> Result<Self> {
        let tensors = tensors.into_iter().map(|(name, tensor)| (plain_name(&name), tensor)).collect();
        let weights = VarBuilder::from_tensors(tensors, DType::F32, &Device::Cpu);
        let epsilon = config.layer_norm_eps.unwrap_or(1e-12);
        let norm = |weights: VarBuilder| -> Result<LayerNorm> {
            Ok(LayerNorm::new(weights.get_unchecked("weight")?, weights.get_unchecked("bias")?, epsilon))
        };
        let (prefix, [query, key, value, attended, attended_norm], [up, down, last_norm]) = config.names();
        let layer = |number: usize| {
            let layer = weights.pp(prefix).pp(number);
            Ok(Layer {
                query: Linear::load(&layer.pp(query))?,
                key: Linear::load(&layer.pp(key))?,
                value: Linear::load(&layer.pp(value))?,
                attended: Linear::load(&layer.pp(attended))?,
                attended_norm: norm(layer.pp(attended_norm))?,
                up: Linear::load(&layer.pp(up))?,
                down: Linear::load(&layer.pp(down))?,
                norm: norm(layer.pp(last_norm))?,
            })
        };
        let embedding = |name: &str| weights.get_unchecked(&format!("embeddings.{name}_embeddings.weight"));
        let mut positions = embedding("position")?.narrow(
            0,
            config.first_position(),
            super::MOST_TOKENS.min(config.most_tokens()),
        )?;
        if matches!(config.model_type, Family::Bert | Family::Roberta) {
            positions = positions.broadcast_add(&embedding("token_type")?.get(0)?)?;
        }
        let distances = || weights.get_unchecked("encoder.relative_attention_bias.weight");
        Ok(Self {
            words: embedding("word")?,
            positions,
            norm: norm(weights.pp("embeddings.LayerNorm"))?,
            distances: (config.model_type == Family::Mpnet).then(distances).transpose()?,
            layers: (0..config.num_hidden_layers).map(layer).collect::<Result<_>>()?,
            config,
        })
    }

    /// A vector for each token of each sequence. The sequences have one length.
    pub fn forward(&self, sequences: Vec<Vec<u32>>) -> Result<Vec<Vec<Vec<f32>>>> {
        let ids = Tensor::new(sequences, &Device::Cpu)?;
        let (count, length) = ids.dims2()?;
        let words = self.words.index_select(&ids.flatten_all()?, 0)?.reshape((count, length, ()))?;
        let mut states =
            self.norm.forward(&words.broadcast_add(&self.positions.narrow(0, 0, length)?)?.flatten_to(1)?)?;
        let bias = self.distances.as_ref().map(|distances| distance_bias(distances, length)).transpose()?;
        let heads = self.config.num_attention_heads.get();
        for layer in &self.layers {
            let by_head = |linear: &Linear| {
                linear.forward(&states)?.reshape((count, length, heads, ()))?.transpose(1, 2)?.contiguous()
            };
            let (query, key, value) = (by_head(&layer.query)?, by_head(&layer.key)?, by_head(&layer.value)?);
            let mut scores = (query / (key.dim(3)? as f64).sqrt())?.matmul(&key.t()?)?;
            if let Some(bias) = &bias {
                scores = scores.broadcast_add(bias)?;
            }
            let attended =
                softmax_last_dim(&scores)?.matmul(&value)?.transpose(1, 2)?.reshape(states.shape())?;
            states = layer.attended_norm.forward(&(layer.attended.forward(&attended)? + states)?)?;
            let hidden = layer.up.forward_then(&states, |part| match self.config.hidden_act {
                Activation::Gelu => part.gelu_erf(),
                Activation::GeluNew => part.gelu(),
                Activation::Relu => part.relu(),
            })?;
            states = layer.norm.forward(&(layer.down.forward(&hidden)? + states)?)?;
        }
        states.reshape((count, length, ()))?.to_vec3()
    }
}

/// Heads by queries by keys. Half of the buckets look ahead and half back; in each half, the first eight are
/// exact distances and the rest grow logarithmically up to 128.
fn distance_bias(distances: &Tensor, length: usize) -> Result<Tensor> {
    let (half, exact) = (RELATIVE_BUCKETS / 2, RELATIVE_BUCKETS / 4);
    let bucket = |query: usize, key: usize| {
        let distance = query.abs_diff(key);
        let far = || exact + (2.0 * (distance as f32 / exact as f32).log2()) as usize;
        (if key > query { half } else { 0 } + if distance < exact { distance } else { far().min(half - 1) })
            as u32
    };
    let buckets = (0..length).flat_map(|query| (0..length).map(move |key| bucket(query, key)));
    distances.index_select(&Tensor::from_iter(buckets, &Device::Cpu)?, 0)?.t()?.reshape(((), length, length))
}
