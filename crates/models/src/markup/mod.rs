//! Separates the answer from the reasoning and tool calls that some servers leave in a reply's text.
//!
//! Only markup at the start of a line counts, and none inside a code fence, so that an answer can still talk
//! about these tags.

mod calls;
#[cfg(test)]
mod tests;

use skillwire_protocol::ToolCall;

use crate::{ChatRequest, Reply, ReplyFormat, chat::OnText};

const THINK: (&str, &str) = ("<think>", "</think>");
/// The tags around reasoning. They count only before the answer has begun.
const REASONING: [(&str, &str); 6] = [
    THINK,
    ("<thinking>", "</thinking>"),
    ("<seed:think>", "</seed:think>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|channel|>analysis<|message|>", "<|channel|>final<|message|>"),
];
const FENCES: [&str; 2] = ["```", "~~~"];
/// Space that is longer than this is passed on, and whatever follows it is ordinary text.
const LONGEST_SPACE: usize = 64;

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// Nothing but space and reasoning has come.
    Start,
    LineStart,
    InLine,
    /// Until this closing tag.
    Reasoning(&'static str),
    /// The reply is expected to be reasoning with no opening tag, but may turn out to be the answer.
    MaybeReasoning,
    /// The rest of the reply is held back, since it may be tool calls.
    Calls,
}

/// Takes a reply's text in pieces, and passes on what belongs to the answer as soon as that is certain.
pub(crate) struct Separator<'a> {
    on_text: OnText<'a>,
    state: State,
    /// Received, and not yet known to be part of the answer.
    held: String,
    /// How much of `held` is known to have no closing tag.
    searched: usize,
    answer: String,
    in_fence: bool,
    after_reasoning: bool,
    omits_opening_tag: bool,
}

impl<'a> Separator<'a> {
    /// Some chat templates end the prompt with `<think>`, so that the reply holds only the closing tag.
    pub fn new(on_text: OnText<'a>, omits_opening_tag: bool) -> Self {
        Self {
            on_text,
            state: if omits_opening_tag { State::MaybeReasoning } else { State::Start },
            held: String::new(),
            searched: 0,
            answer: String::new(),
            in_fence: false,
            after_reasoning: false,
            omits_opening_tag: false,
        }
    }

    pub fn push(&mut self, piece: &str) {
        let mut held = std::mem::take(&mut self.held);
        held.push_str(piece);
        let mut used = 0;
        while let Some(length) = self.advance(&held[used..]) {
            used += length;
        }
        held.drain(..used);
        self.held = held;
    }

    /// Deals with the start of `text`, and says how much of it. `None` when more text must come first.
    fn advance(&mut self, text: &str) -> Option<usize> {
        match self.state {
            _ if text.is_empty() => None,
            State::Calls => None,
            State::Reasoning(closing) => self.skip_reasoning(text, closing, |_| true),
            State::MaybeReasoning => {
                let length = self.skip_reasoning(text, THINK.1, is_reasoning)?;
                self.omits_opening_tag = true;
                Some(length)
            }
            State::InLine => {
                let end = text.find('\n').map(|at| at + 1);
                if end.is_some() {
                    self.state = State::LineStart;
                }
                Some(self.pass_on(&text[..end.unwrap_or(text.len())]))
            }
            State::Start | State::LineStart => self.begin_line(text),
        }
    }

    /// `accepts` is asked about the text before each closing tag.
    fn skip_reasoning(&mut self, text: &str, closing: &str, accepts: fn(&str) -> bool) -> Option<usize> {
        let from = text.floor_char_boundary(self.searched.saturating_sub(closing.len()));
        self.searched = text.len();
        let mut tags = text[from..].match_indices(closing).map(|(at, _)| from + at);
        let end = tags.find(|at| accepts(&text[..*at]))? + closing.len();
        self.searched = 0;
        self.state = State::Start;
        self.after_reasoning = true;
        Some(end)
    }

    fn begin_line(&mut self, text: &str) -> Option<usize> {
        let is_start = self.state == State::Start;
        let line = if is_start { text.trim_start() } else { text.trim_start_matches([' ', '\t']) };
        let space = text.len() - line.len();
        if is_start && self.after_reasoning && space > 0 {
            return Some(space);
        }
        let reasoning: &[(&str, &str)] = if is_start { &REASONING } else { &[] };
        let calls: &[&str] = if self.in_fence { &[] } else { &calls::OPENINGS };
        if space > LONGEST_SPACE {
            self.state = State::InLine;
        } else if let Some((opening, closing)) = reasoning.iter().find(|(tag, _)| line.starts_with(tag)) {
            self.state = State::Reasoning(closing);
            return Some(space + opening.len());
        } else if calls.iter().any(|tag| line.starts_with(tag)) {
            self.state = State::Calls;
        } else if FENCES.iter().any(|fence| line.starts_with(fence)) {
            self.in_fence = !self.in_fence;
            self.state = State::InLine;
        } else {
            let mut tags = reasoning.iter().map(|(tag, _)| tag).chain(calls).chain(&FENCES);
            if tags.any(|tag| tag.starts_with(line)) {
                return None;
            }
            self.state = State::InLine;
        }
        Some(if self.state == State::InLine { self.pass_on(&text[..space]) } else { 0 })
    }

    fn pass_on(&mut self, text: &str) -> usize {
        if !text.is_empty() {
            self.answer.push_str(text);
            (self.on_text)(text);
        }
        text.len()
    }

    /// Leaves only the answer in the reply's text, and adds the calls that were written there.
    /// Says whether the reply began with reasoning that had no opening tag.
    pub fn finish(mut self, reply: &mut Reply, request: &ChatRequest<'_>) -> bool {
        if self.state == State::MaybeReasoning {
            // A reply that was cut before its closing tag never got to its answer.
            self.omits_opening_tag = reply.truncated;
            self.state = if reply.truncated { State::Reasoning(THINK.1) } else { State::Start };
            self.push("");
        } else if !self.after_reasoning
            && let Some(answer) = after_unopened_reasoning(&reply.text).map(str::to_owned)
        {
            let mut already_passed_on = |_: &str| {};
            let mut rest =
                Separator { after_reasoning: true, ..Separator::new(&mut already_passed_on, false) };
            rest.push(&answer);
            rest.finish(reply, request);
            return true;
        }
        let held = std::mem::take(&mut self.held);
        match self.state {
            State::Reasoning(_) => {}
            State::Calls => self.take_calls(&held, reply, request),
            _ => _ = self.pass_on(&held),
        }
        if reply.calls.is_empty()
            && matches!(request.format, ReplyFormat::Text)
            && let Some(call) = calls::bare(&self.answer, request.tools)
        {
            reply.calls.push(call);
            self.answer.clear();
        }
        reply.text = self.answer;
        self.omits_opening_tag
    }

    fn take_calls(&mut self, text: &str, reply: &mut Reply, request: &ChatRequest<'_>) {
        let goes_on_in_prose = !text.trim_end().ends_with(['>', '}', ']']) && !reply.truncated;
        let written: Option<Vec<ToolCall>> = calls::read(text, request.tools);
        match written {
            None if goes_on_in_prose && !self.answer.trim().is_empty() => _ = self.pass_on(text),
            // The server has read the calls too, and they must not be made twice.
            _ if !reply.calls.is_empty() => {}
            Some(calls) if !request.tools.is_empty() => reply.calls = calls,
            _ => reply.unmade_call = Some(text.trim().to_owned()),
        }
    }
}

/// What follows a `</think>` that closes nothing, unless the text only quotes the tag.
fn after_unopened_reasoning(text: &str) -> Option<&str> {
    let (at, tag) = text.match_indices(THINK.1).find(|(at, _)| is_reasoning(&text[..*at]))?;
    Some(&text[at + tag.len()..])
}

/// Whether a `</think>` after this text ends reasoning. An answer that names the tag has it after a space or a quote,
/// in code, or in JSON.
fn is_reasoning(before: &str) -> bool {
    let start = before.trim_start();
    let is_quoted = before.ends_with([' ', '`', '"', '\'', '(']);
    let in_fence = || FENCES.iter().any(|fence| before.matches(fence).count() % 2 == 1);
    start.starts_with(THINK.0)
        || !(is_quoted || start.starts_with(['{', '[']) || before.contains(THINK.0) || in_fence())
}
