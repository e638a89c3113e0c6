//! Parts of a request that some servers or models reject, and how to do without them.

use crate::{ChatRequest, ReplyFormat};

/// What to leave out or spell differently.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Quirks {
    pub lasting: Lasting,
    /// These three may be down to one schema or one conversation, so they hold for one request.
    pub no_schema: bool,
    pub no_format: bool,
    pub no_echo: bool,
}

/// What holds for every request to a model.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Lasting {
    pub no_temperature: bool,
    pub no_stream_options: bool,
    /// `max_completion_tokens` in place of `max_tokens`.
    pub completion_tokens: bool,
    /// Newer OpenAI models take tools in a chat completion only with their reasoning turned off.
    pub tools_without_reasoning: bool,
}

impl Quirks {
    /// Gives up the part that a rejection names. False when nothing is left to try.
    pub fn adapt(&mut self, message: &str, request: &ChatRequest) -> bool {
        let message = message.to_lowercase();
        let names = |words: &[&str]| words.iter().any(|word| message.contains(word));
        let is_schema = matches!(request.format, ReplyFormat::Schema(_));
        let is_json = !matches!(request.format, ReplyFormat::Text);
        let quirk = if request.temperature.is_some() && names(&["temperature"]) {
            // A value out of range is the skill's mistake, and says nothing about the model.
            if !names(&["support", "deprecated", "not permitted", "only"]) {
                return false;
            }
            &mut self.lasting.no_temperature
        } else if !request.tools.is_empty() && names(&["reasoning_effort"]) {
            &mut self.lasting.tools_without_reasoning
        } else if names(&["stream_options", "include_usage"]) {
            &mut self.lasting.no_stream_options
        } else if request.max_tokens.is_some()
            && names(&["max_completion_tokens"])
            && names(&["unsupported", "not supported"])
        {
            &mut self.lasting.completion_tokens
        } else if is_json
            && names(&["response_format", "output_config", "schema", "json mode", "mime type", "grammar"])
        {
            if is_schema && !self.no_schema { &mut self.no_schema } else { &mut self.no_format }
        } else if request.earlier_calls().any(|call| call.echo.is_some()) && names(&["thinking", "reasoning"])
        {
            &mut self.no_echo
        } else {
            return false;
        };
        !std::mem::replace(quirk, true)
    }
}
