//! The loop that reads a prompt and writes an answer, a token at a time.

use candle_core::{DType, Device};
use candle_nn::VarBuilder;
use tokenizers::Tokenizer;

use super::{
    ChatError, Outcome, Prompt,
    files::Files,
    llama::{Cache, Llama},
    sampling,
    template::Template,
};
use crate::files::unreadable;

const DEFAULT_MAX_TOKENS: usize = 1024;
/// Small models ramble at the temperatures that suit large ones.
const DEFAULT_TEMPERATURE: f64 = 0.3;
/// An answer is stopped once this many of its last tokens are one passage, said at least four times.
const LOOP_SPAN: usize = 160;
/// A prompt is read in batches, which bounds the memory for attention and the time to notice a cancel.
const BATCH: usize = 128;
/// Text with more bytes than this for each token of the window is refused without tokenising it.
const MAX_BYTES_PER_TOKEN: usize = 32;

pub(super) struct Generator {
    model: Llama,
    tokenizer: Tokenizer,
    template: Template,
    end_tokens: Vec<u32>,
    window: usize,
    /// The key-value cache of the last answer. The next turn of its conversation starts with the same tokens.
    previous: Option<PromptCache>,
}

/// The tokens that the model has read, and its state after them.
#[derive(Default)]
struct PromptCache {
    tokens: Vec<u32>,
    cache: Cache,
}

impl Generator {
    pub fn load(files: &Files, window: usize) -> Result<Self, ChatError> {
        let tokenizer = Tokenizer::from_file(&files.tokenizer);
        let mut tokenizer = tokenizer.map_err(|error| unreadable(&files.tokenizer, error))?;
        tokenizer.with_padding(None).with_truncation(None).map_err(ChatError::compute)?;
        let added = tokenizer.get_added_tokens_decoder().into_values();
        let control_tokens = added.filter(|token| token.special).map(|token| token.content).collect();
        let template = Template::new(&files.template, &files.bos_token, &files.eos_token, control_tokens)?;
        let end_tokens =
            files.eos_ids.iter().copied().chain(tokenizer.token_to_id(&files.eos_token)).collect();

        let window = window.min(files.config.max_position_embeddings);
        let weights = VarBuilder::from_tensors(files.tensors()?, DType::F32, &Device::Cpu);
        let model = Llama::load(&weights, &files.config)?;
        Ok(Self { model, tokenizer, template, end_tokens, window, previous: None })
    }

    pub fn window(&self) -> usize {
        self.window
    }

    pub fn answer(
        &mut self,
        prompt: &Prompt,
        cancelled: &dyn Fn() -> bool,
        emit: &dyn Fn(String),
    ) -> Result<Outcome, ChatError> {
        let input = self.encode(prompt)?;
        let limit = prompt.max_tokens.unwrap_or(DEFAULT_MAX_TOKENS).min(self.window - input.len());
        let continues =
            |context: &PromptCache| context.tokens.len() < input.len() && input.starts_with(&context.tokens);
        let mut context = self.previous.take().filter(continues).unwrap_or_default();

        let temperature = prompt.temperature.unwrap_or(DEFAULT_TEMPERATURE) as f32;
        let mut text = self.tokenizer.decode_stream(true);
        let mut output: Vec<u32> = Vec::new();
        let mut ended = false;
        while output.len() < limit && !is_looping(&output) && !cancelled() {
            let unread = &input[context.tokens.len().min(input.len())..];
            let batch = if unread.is_empty() {
                &output[output.len() - 1..]
            } else {
                &unread[..unread.len().min(BATCH)]
            };
            let scores = self.model.forward(batch, context.tokens.len(), &mut context.cache)?;
            context.tokens.extend_from_slice(batch);
            if context.tokens.len() < input.len() {
                continue;
            }
            let token = sampling::choose(scores, &output, temperature, &mut rand::rng())?;
            output.push(token);
            ended = self.end_tokens.contains(&token);
            if ended {
                break;
            }
            if let Some(piece) = text.step(token).map_err(ChatError::compute)? {
                emit(piece);
            }
        }
        self.previous = Some(context);
        Ok(Outcome { input_tokens: input.len(), output_tokens: output.len(), truncated: !ended })
    }

    /// At least one token, and fewer than the window.
    fn encode(&self, prompt: &Prompt) -> Result<Vec<u32>, ChatError> {
        let overflow = ChatError::Overflow { window: self.window };
        let bytes = prompt.system.len() + prompt.turns.iter().map(|turn| turn.content.len()).sum::<usize>();
        if bytes / MAX_BYTES_PER_TOKEN > self.window {
            return Err(overflow);
        }
        // The template writes the special tokens.
        let encoding =
            self.tokenizer.encode_fast(self.template.render(prompt)?, false).map_err(ChatError::compute)?;
        match encoding.get_ids() {
            [] => Err(ChatError::Unsupported("the model's chat template gives an empty prompt".into())),
            tokens if tokens.len() >= self.window => Err(overflow),
            tokens => Ok(tokens.to_vec()),
        }
    }
}

fn is_looping(tokens: &[u32]) -> bool {
    let tail = tokens.last_chunk::<LOOP_SPAN>();
    tail.is_some_and(|tail| (1..=LOOP_SPAN / 4).any(|period| tail[period..] == tail[..LOOP_SPAN - period]))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_loop_is_told_from_a_list() {
        let looping: Vec<u32> = (100..120).chain((0..170).map(|at| at % 17)).collect();
        let numbered: Vec<u32> = (0..200).map(|at| if at % 10 == 0 { 100 + at } else { at % 10 }).collect();
        assert!(super::is_looping(&looping));
        assert!(!super::is_looping(&numbered));
    }
}
