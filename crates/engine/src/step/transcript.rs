//! The messages of one step, and cutting them down to what the model's context holds.

use std::collections::HashSet;

use skillwire_common::keys::Redactor;
use skillwire_models::Message;
use skillwire_protocol::{Content, ContentPart, ToolCall};
use skillwire_store::Turn;
use skillwire_tools::ToolOutput;

/// A result is never cut below this many bytes.
const SHORTEST_RESULT: usize = 400;
const CUT_NOTE: &str = "\n[The rest was cut to fit the context. Ask for a smaller part.]";

/// The images and PDFs of one request. Anthropic takes 100 images, and Gemini 20 MB after Base64.
pub const MOST_FILES: usize = 50;
pub const MOST_FILE_BYTES: usize = 14 << 20;

/// Earlier turns, then the input, then rounds: a reply and the results of its calls.
pub struct Transcript {
    messages: Vec<Message>,
    /// Where the input is.
    input: usize,
    call_ids: HashSet<String>,
}

/// English has about four, and code and Chinese about three.
pub const BYTES_PER_TOKEN: usize = 3;

/// Tokens, on the high side.
pub fn estimate(text: &str) -> usize {
    text.len().div_ceil(BYTES_PER_TOKEN)
}

fn size(message: &Message) -> usize {
    const FRAMING: usize = 4;
    let calls = message.calls().iter().map(|call| estimate(&call.name) + estimate(&call.arguments));
    let files = match message {
        Message::User(content) | Message::Tool { output: content, .. } => {
            content.files().map(|file| file.tokens).sum()
        }
        Message::Assistant { .. } => 0,
    };
    FRAMING + estimate(&message.text()) + calls.sum::<usize>() + files
}

/// The earlier turns that a model is shown.
pub fn answered(history: &[Turn]) -> impl DoubleEndedIterator<Item = &Turn> {
    history.iter().filter(|turn| !turn.output.trim().is_empty())
}

/// Providers refuse an empty message. An earlier stage may have had nothing to say, or a person may send only files.
fn user_message(text: &str) -> Message {
    Message::User(if text.trim().is_empty() { "(no input)" } else { text }.into())
}

impl Transcript {
    pub fn new(history: &[Turn], input: &str) -> Self {
        let mut messages: Vec<Message> = answered(history)
            .flat_map(|turn| {
                [
                    user_message(&turn.message),
                    Message::Assistant { text: turn.output.clone(), calls: Vec::new() },
                ]
            })
            .collect();
        let position = messages.len();
        messages.push(user_message(input));
        Self { messages, input: position, call_ids: HashSet::new() }
    }

    /// Adds parts to the input, or to the user's message so many turns before it.
    pub fn attach(&mut self, turns_back: usize, parts: Vec<ContentPart>) {
        if let Message::User(content) = &mut self.messages[self.input - 2 * turns_back] {
            content.0.extend(parts);
        }
    }

    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    pub fn size(&self) -> usize {
        self.messages.iter().map(size).sum()
    }

    /// Some servers number their calls from zero in every reply. The log finds results by id, and names
    /// hand-offs after it.
    pub fn make_ids_unique(&mut self, calls: &mut [ToolCall]) {
        for call in calls {
            call.id = call.id.replace('/', "_");
            while !self.call_ids.insert(call.id.clone()) {
                call.id = format!("{}_{}", call.id, self.call_ids.len());
            }
        }
    }

    pub fn add_round(&mut self, text: String, calls: Vec<ToolCall>, results: Vec<ToolOutput>) {
        let ids: Vec<String> = calls.iter().map(|call| call.id.clone()).collect();
        self.call_ids.extend(ids.iter().cloned());
        self.messages.push(Message::Assistant { text, calls });
        let answers = ids.into_iter().zip(results);
        self.messages.extend(answers.map(|(call, result)| Message::Tool {
            call,
            output: result.content,
            ok: result.ok,
        }));
    }

    /// Shows the model its faulty reply and asks for another.
    pub fn ask_again(&mut self, reply: String, request: String) {
        // Providers refuse an empty message, and some a user's message straight after another or after a result.
        let text = if reply.trim().is_empty() { "(no answer)".to_owned() } else { reply };
        self.messages.extend([Message::Assistant { text, calls: Vec::new() }, Message::User(request.into())]);
    }

    pub fn hide_keys(&mut self, redactor: &Redactor) {
        let hide = |text: &mut String| *text = redactor.text(std::mem::take(text));
        for message in &mut self.messages {
            match message {
                Message::User(content) | Message::Tool { output: content, .. } => {
                    content.texts_mut().for_each(hide)
                }
                Message::Assistant { text, calls } => {
                    hide(text);
                    calls.iter_mut().for_each(|call| hide(&mut call.arguments));
                }
            }
        }
    }

    /// Drops the oldest turns, then the oldest rounds, each whole, and at last shortens the newest results.
    /// The input always stays. Says whether anything was cut.
    pub fn fit(&mut self, budget: usize) -> bool {
        let before = self.size();
        self.limit_files();
        let mut total = self.size();
        while total > budget && self.input > 0 {
            total -= self.messages.drain(..2).map(|message| size(&message)).sum::<usize>();
            self.input -= 2;
        }
        let first_round = self.input + 1;
        while total > budget {
            let mut later = self.messages.iter().enumerate().skip(first_round + 1);
            let Some((next, _)) = later.find(|(_, message)| matches!(message, Message::Assistant { .. }))
            else {
                break;
            };
            total -= self.messages.drain(first_round..next).map(|message| size(&message)).sum::<usize>();
        }
        if total > budget {
            self.shorten_results((total - budget) * BYTES_PER_TOKEN);
        }
        self.size() < before
    }

    /// The oldest images and PDFs give way to a note once a request would have too many.
    fn limit_files(&mut self) {
        let (mut count, mut bytes) = (0, 0);
        for message in self.messages.iter_mut().rev() {
            let (Message::User(Content(parts)) | Message::Tool { output: Content(parts), .. }) = message
            else {
                continue;
            };
            for part in parts.iter_mut().rev() {
                let ContentPart::File(file) = part else { continue };
                count += 1;
                bytes += file.bytes.len();
                if count > MOST_FILES || bytes > MOST_FILE_BYTES {
                    *part = ContentPart::Text("[It is no longer shown, to make room for newer ones.]".into());
                }
            }
        }
    }

    fn shorten_results(&mut self, excess_bytes: usize) {
        let mut outputs: Vec<&mut String> = (self.messages.iter_mut())
            .filter_map(|message| {
                if let Message::Tool { output, .. } = message { Some(output.texts_mut()) } else { None }
            })
            .flatten()
            .collect();
        let mut room = outputs.iter().map(|output| output.len()).sum::<usize>().saturating_sub(excess_bytes);
        // Shortest first, so that what a short result does not need goes to the long ones.
        outputs.sort_by_key(|output| output.len());
        let count = outputs.len();
        for (index, output) in outputs.into_iter().enumerate() {
            let share = (room / (count - index)).max(SHORTEST_RESULT);
            if output.len() > share {
                output.truncate(output.floor_char_boundary(share - CUT_NOTE.len()));
                output.push_str(CUT_NOTE);
            }
            room = room.saturating_sub(output.len());
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn trimming_keeps_the_input_and_never_parts_a_call_from_its_result(
            turns in prop::collection::vec(1..900usize, 0..6),
            rounds in prop::collection::vec(prop::collection::vec(0..3000usize, 1..4), 0..6),
            budget in 0..4000usize,
        ) {
            let turn = |bytes: &usize| Turn { message: "é".repeat(*bytes), output: "a".into(), ..Turn::default() };
            let mut transcript = Transcript::new(&turns.iter().map(turn).collect::<Vec<_>>(), "the input");
            for results in &rounds {
                let call = |_| ToolCall { id: "0".into(), name: "t".into(), arguments: "{}".into(), echo: None };
                let mut calls: Vec<_> = results.iter().map(call).collect();
                transcript.make_ids_unique(&mut calls);
                let outputs = results.iter().map(|bytes| ToolOutput::success("語".repeat(*bytes)));
                transcript.add_round(String::new(), calls, outputs.collect());
            }
            transcript.fit(budget);

            let mut asked = vec![];
            let mut answered = vec![];
            for message in transcript.messages() {
                match message {
                    Message::Assistant { calls, .. } => asked.extend(calls.iter().map(|call| &call.id)),
                    Message::Tool { call, .. } => answered.push(call),
                    Message::User(_) => {}
                }
            }
            prop_assert_eq!(&asked, &answered);
            prop_assert_eq!(asked.iter().collect::<HashSet<_>>().len(), asked.len());
            prop_assert!(asked.len() >= rounds.last().map_or(0, Vec::len));
            prop_assert!(matches!(&transcript.messages()[0], Message::User(_)));
            prop_assert!(matches!(&transcript.messages()[transcript.input], Message::User(text) if text.text() == "the input"));
            prop_assert!(transcript.size() <= budget.max(SHORTEST_RESULT + 60) + 4);
        }
    }
}
