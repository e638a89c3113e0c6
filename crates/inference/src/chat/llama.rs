//! The Llama transformer, with the settings and the names of weights that Hugging Face's files have.

use std::{f32::consts::TAU, num::NonZeroUsize};

use candle_core::{Device, Module, Result, Tensor};
use candle_nn::{
    Linear, RmsNorm, VarBuilder, linear_no_bias, ops::softmax_last_dim, rms_norm, rotary_emb::rope,
};
use serde::Deserialize;

#[derive(Deserialize)]
pub(super) struct Config {
    hidden_size: usize,
    intermediate_size: usize,
    vocab_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: NonZeroUsize,
    num_key_value_heads: Option<NonZeroUsize>,
    rms_norm_eps: f64,
    rope_theta: Option<f32>,
    rope_scaling: Option<RopeScaling>,
    tie_word_embeddings: Option<bool>,
    pub max_position_embeddings: usize,
}

#[derive(Deserialize)]
#[serde(tag = "rope_type", rename_all = "lowercase")]
enum RopeScaling {
    Default,
    Llama3 { factor: f32, low_freq_factor: f32, high_freq_factor: f32, original_max_position_embeddings: f32 },
}

impl Config {
    /// The angle by which each pair of a head's dimensions turns from one position to the next.
    fn frequencies(&self, head_size: usize) -> Vec<f32> {
        let frequency = |dimension: usize| {
            let plain = self.rope_theta.unwrap_or(10_000.0).powf(dimension as f32 / head_size as f32).recip();
            let Some(RopeScaling::Llama3 {
                factor,
                low_freq_factor: low,
                high_freq_factor: high,
                original_max_position_embeddings: trained,
            }) = self.rope_scaling
            else {
                return plain;
            };
            // Llama 3 reaches past the length that it was trained on by slowing the pairs that turned least in it.
            let kept = ((trained * plain / TAU - low) / (high - low)).clamp(0.0, 1.0);
            plain * (kept + (1.0 - kept) / factor)
        };
        (0..head_size).step_by(2).map(frequency).collect()
    }
}

struct Layer {
    attention_norm: RmsNorm,
    query: Linear,
    key: Linear,
    value: Linear,
    attended: Linear,
    feed_forward_norm: RmsNorm,
    gate: Linear,
    up: Linear,
    down: Linear,
}

pub(super) struct Llama {
    words: Tensor,
    layers: Vec<Layer>,
    norm: RmsNorm,
    output: Linear,
    head_size: usize,
    frequencies: Vec<f32>,
}

/// Each layer's keys and values for the tokens that have been read.
#[derive(Default)]
pub(super) struct Cache(Vec<(Tensor, Tensor)>);

impl Llama {
    pub fn load(weights: &VarBuilder, config: &Config) -> Result<Self> {
        let width = config.hidden_size;
        let head_size = width / config.num_attention_heads;
        let key_width = head_size * config.num_key_value_heads.unwrap_or(config.num_attention_heads).get();
        let norm = |weights: VarBuilder| rms_norm(width, config.rms_norm_eps, weights);
        let layer = |number: usize| {
            let layer = weights.pp("model.layers").pp(number);
            let linear = |name: &str, inputs, outputs| linear_no_bias(inputs, outputs, layer.pp(name));
            Ok(Layer {
                attention_norm: norm(layer.pp("input_layernorm"))?,
                query: linear("self_attn.q_proj", width, width)?,
                key: linear("self_attn.k_proj", width, key_width)?,
                value: linear("self_attn.v_proj", width, key_width)?,
                attended: linear("self_attn.o_proj", width, width)?,
                feed_forward_norm: norm(layer.pp("post_attention_layernorm"))?,
                gate: linear("mlp.gate_proj", width, config.intermediate_size)?,
                up: linear("mlp.up_proj", width, config.intermediate_size)?,
                down: linear("mlp.down_proj", config.intermediate_size, width)?,
            })
        };
        let words = weights.get((config.vocab_size, width), "model.embed_tokens.weight")?;
        let output = match config.tie_word_embeddings {
            Some(true) => Linear::new(words.clone(), None),
            _ => linear_no_bias(width, config.vocab_size, weights.pp("lm_head"))?,
        };
        Ok(Self {
            words,
            layers: (0..config.num_hidden_layers).map(layer).collect::<Result<_>>()?,
            norm: norm(weights.pp("model.norm"))?,
            output,
            head_size,
            frequencies: config.frequencies(head_size),
        })
    }

    /// Reads tokens that follow the `known` ones in the cache, and scores every token that could come next.
    pub fn forward(&self, tokens: &[u32], known: usize, cache: &mut Cache) -> Result<Vec<f32>> {
        let count = tokens.len();
        let total = known + count;
        let angles = (known..total)
            .flat_map(|position| self.frequencies.iter().map(move |step| position as f32 * step));
        let angles = Tensor::from_iter(angles, &Device::Cpu)?.reshape((count, ()))?;
        let (cos, sin) = (angles.cos()?, angles.sin()?);
        // No token attends to a later one.
        let mask = (known..total)
            .flat_map(|query| (0..total).map(move |key| if key > query { f32::NEG_INFINITY } else { 0.0 }));
        let mask = Tensor::from_iter(mask, &Device::Cpu)?.reshape((count, total))?;

        let mut earlier = std::mem::take(&mut cache.0).into_iter();
        let mut states = self.words.index_select(&Tensor::new(tokens, &Device::Cpu)?, 0)?;
        for layer in &self.layers {
            let input = layer.attention_norm.forward(&states)?;
            let by_head = |linear: &Linear| {
                linear.forward(&input)?.reshape((1, count, (), self.head_size))?.transpose(1, 2)?.contiguous()
            };
            let queries = rope(&by_head(&layer.query)?, &cos, &sin)?;
            let mut keys = rope(&by_head(&layer.key)?, &cos, &sin)?;
            let mut values = by_head(&layer.value)?;
            if let Some((earlier_keys, earlier_values)) = earlier.next() {
                keys = Tensor::cat(&[earlier_keys, keys], 2)?;
                values = Tensor::cat(&[earlier_values, values], 2)?;
            }
            let attended =
                attend(&queries, &keys, &values, &mask)?.transpose(1, 2)?.reshape(states.shape())?;
            cache.0.push((keys, values));
            states = (layer.attended.forward(&attended)? + states)?;

            let input = layer.feed_forward_norm.forward(&states)?;
            let hidden = (layer.gate.forward(&input)?.silu()? * layer.up.forward(&input)?)?;
            states = (layer.down.forward(&hidden)? + states)?;
        }
        self.output.forward(&self.norm.forward(&states.narrow(0, count - 1, 1)?)?)?.squeeze(0)?.to_vec1()
    }
}

/// Neighbouring heads share their keys and values. Their queries are stacked, so that those need no copies.
fn attend(queries: &Tensor, keys: &Tensor, values: &Tensor, mask: &Tensor) -> Result<Tensor> {
    let (_, groups, total, head_size) = keys.dims4()?;
    let stacked = (queries / (head_size as f64).sqrt())?.reshape((1, groups, (), head_size))?;
    let scores = stacked.matmul(&keys.t()?)?;
    let masked = scores.reshape(((), mask.dim(0)?, total))?.broadcast_add(mask)?;
    softmax_last_dim(&masked)?.reshape(scores.shape())?.matmul(values)?.reshape(queries.shape())
}
