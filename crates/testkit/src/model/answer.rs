//! What the scripted model says, and how it fails.

use std::{convert::Infallible, time::Duration};

use axum::{body::Body, http::header::CONTENT_TYPE, response::Response};
use futures_util::{StreamExt, stream};
use serde_json::Value;
use tokio::sync::watch;

use super::wire::{self, Turn};

/// Text is streamed a word at a time. By default a whole answer reports 10 input and 5 output tokens.
#[derive(Debug, Clone, Default)]
pub struct Answer {
    turn: Turn,
    verbatim: Option<Verbatim>,
    headers: Vec<(String, String)>,
    delay: Option<Duration>,
    gate: Option<Gate>,
    ending: Ending,
}

#[derive(Debug, Clone)]
struct Verbatim {
    status: u16,
    content_type: &'static str,
    body: String,
}

#[derive(Debug, Clone, Copy, Default)]
enum Ending {
    #[default]
    Whole,
    Cut,
    Stall,
    Endless,
}

/// Holds answers back until the test opens it.
#[derive(Debug, Clone, Default)]
pub struct Gate(watch::Sender<bool>);

impl Gate {
    pub fn open(&self) {
        self.0.send_replace(true);
    }
}

const EVENT_STREAM: &str = "text/event-stream";

impl Answer {
    pub fn text(text: impl Into<String>) -> Self {
        Self { turn: Turn { text: text.into(), ..Turn::default() }, ..Self::default() }
    }

    pub fn call(name: &str, arguments: Value) -> Self {
        Self::default().and_call(name, arguments)
    }

    pub fn and_call(mut self, name: &str, arguments: Value) -> Self {
        self.turn.calls.push((name.to_owned(), arguments));
        self
    }

    /// A JSON body with this status.
    pub fn status(status: u16, body: &str) -> Self {
        let verbatim = Verbatim { status, content_type: "application/json", body: body.to_owned() };
        Self { verbatim: Some(verbatim), ..Self::default() }
    }

    /// An event stream, byte for byte.
    pub fn raw(sse: impl Into<String>) -> Self {
        let verbatim = Verbatim { status: 200, content_type: EVENT_STREAM, body: sse.into() };
        Self { verbatim: Some(verbatim), ..Self::default() }
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Waits before the response's head.
    pub fn delay(self, delay: Duration) -> Self {
        Self { delay: Some(delay), ..self }
    }

    /// Sends nothing until the gate is open.
    pub fn after(self, gate: &Gate) -> Self {
        Self { gate: Some(gate.clone()), ..self }
    }

    /// Ends as an answer that reached `max_tokens`.
    pub fn truncated(mut self) -> Self {
        self.turn.truncated = true;
        self
    }

    /// Reports this, in OpenAI's format, in place of the usual tokens.
    pub fn usage(mut self, usage: Value) -> Self {
        self.turn.usage = Some(usage);
        self
    }

    /// Sends its content and ends the body, without the events that finish an answer.
    pub fn cut(self) -> Self {
        Self { ending: Ending::Cut, ..self }
    }

    /// Sends its content, then hangs.
    pub fn stall(self) -> Self {
        Self { ending: Ending::Stall, ..self }
    }

    /// Repeats its content for as long as the client reads.
    pub fn endless(self) -> Self {
        Self { ending: Ending::Endless, ..self }
    }

    /// `number` counts the requests, and makes the ids of calls unique.
    pub(super) async fn respond(self, anthropic: bool, number: usize) -> Response {
        if let Some(delay) = self.delay {
            tokio::time::sleep(delay).await;
        }
        if let Some(Gate(gate)) = &self.gate {
            gate.subscribe().wait_for(|open| *open).await.expect("the answer holds the sender");
        }
        let (status, content_type, (content, finish)) = match self.verbatim {
            Some(Verbatim { status, content_type, body }) => (status, content_type, (vec![body], Vec::new())),
            None if anthropic => (200, EVENT_STREAM, wire::anthropic(&self.turn, number)),
            None => (200, EVENT_STREAM, wire::openai(&self.turn, number)),
        };
        let content = stream::iter(content);
        let events = match self.ending {
            Ending::Whole => content.chain(stream::iter(finish)).boxed(),
            Ending::Cut => content.boxed(),
            Ending::Stall => content.chain(stream::pending()).boxed(),
            Ending::Endless => content.cycle().boxed(),
        };
        let mut response = Response::builder().status(status).header(CONTENT_TYPE, content_type);
        for (name, value) in self.headers {
            response = response.header(name, value);
        }
        response.body(Body::from_stream(events.map(Ok::<_, Infallible>))).expect("a valid status and headers")
    }
}
