//! Reads one streamed reply to its end, within the provider's time limits.

use std::{
    pin::{Pin, pin},
    time::Duration,
};

use reqwest::Response;
use tokio::time::{Instant, Sleep, sleep_until};

use super::{Fault, Refusal, sse::EventReader};
use crate::{
    draft::{Draft, MAX_REPLY_BYTES},
    provider::{Limits, Provider},
};

/// Stops a stream of events that add nothing to the reply.
const MAX_STREAM_BYTES: usize = 128 << 20;
/// How long to wait for the end of the body after the closing event. The connection is only reused when the
/// body was read to its end.
const CLOSING_WAIT: Duration = Duration::from_millis(250);
/// How long to wait for token counts and the closing event once the answer is whole.
const USAGE_WAIT: Duration = Duration::from_secs(5);

/// Adds the data of one event to the reply.
type Decode = fn(&str, &mut Draft) -> Result<(), Fault>;

/// On success the draft holds a whole answer.
pub(crate) async fn stream(
    provider: &Provider,
    send: impl Future<Output = Result<Response, Fault>>,
    decode: Decode,
    draft: &mut Draft<'_>,
) -> Result<(), Fault> {
    let start = Instant::now();
    let mut clock = Clock::new(provider.limits, start);
    let mut timer = pin!(sleep_until(clock.deadline));
    let mut response = clock.within(timer.as_mut(), Box::pin(send)).await??;
    if !response.status().is_success() {
        return Err(Box::pin(Refusal::read(response)).await.into());
    }
    let mut body = Body { decode, events: EventReader::default(), form: Form::Unknown, bytes: 0 };
    loop {
        let chunk = clock.within(timer.as_mut(), response.chunk()).await.and_then(|chunk| Ok(chunk?));
        match chunk {
            Ok(Some(chunk)) => body.feed(&chunk, draft)?,
            Ok(None) => return body.finish(draft),
            Err(_) if draft.finished || draft.closed => return Ok(()),
            Err(fault) => return Err(fault),
        }
        clock.heard(draft);
    }
}

/// The deadline that applies now. One timer serves a whole reply, and is only moved when it fires early.
struct Clock {
    limits: Limits,
    end: Instant,
    deadline: Instant,
    limit: (&'static str, Duration),
}

impl Clock {
    fn new(limits: Limits, start: Instant) -> Self {
        let end = start + limits.total;
        let mut clock = Self { limits, end, deadline: end, limit: ("total", limits.total) };
        clock.allow(start, "first_byte", limits.first_byte);
        clock
    }

    fn heard(&mut self, draft: &Draft) {
        let now = Instant::now();
        if draft.closed {
            self.end = self.end.min(now + CLOSING_WAIT);
        } else if draft.finished {
            self.end = self.end.min(now + USAGE_WAIT);
        }
        // Servers send a head or a comment at once, and only then read the prompt.
        if draft.has_begun() {
            self.allow(now, "idle", self.limits.idle);
        } else {
            self.allow(now, "first_byte", self.limits.first_byte);
        }
    }

    fn allow(&mut self, now: Instant, name: &'static str, wait: Duration) {
        (self.deadline, self.limit) = match now + wait {
            deadline if deadline < self.end => (deadline, (name, wait)),
            _ => (self.end, ("total", self.limits.total)),
        };
    }

    async fn within<T>(&self, mut timer: Pin<&mut Sleep>, work: impl Future<Output = T>) -> Result<T, Fault> {
        let mut work = pin!(work);
        loop {
            if self.deadline < timer.deadline() || timer.is_elapsed() {
                timer.as_mut().reset(self.deadline);
            }
            tokio::select! {
                biased;
                outcome = &mut work => return Ok(outcome),
                () = &mut timer => {}
            }
            if Instant::now() >= self.deadline {
                return Err(Fault::Timeout(self.limit.0, self.limit.1));
            }
        }
    }
}

struct Body {
    decode: Decode,
    events: EventReader,
    form: Form,
    bytes: usize,
}

enum Form {
    Unknown,
    Events,
    /// One JSON value: an error with status 200, or the answer of a server that does not stream.
    Whole(Vec<u8>),
}

impl Body {
    fn feed(&mut self, chunk: &[u8], draft: &mut Draft) -> Result<(), Fault> {
        self.bytes += chunk.len();
        if self.bytes > MAX_STREAM_BYTES {
            return Err(Fault::too_many_bytes(MAX_STREAM_BYTES));
        }
        if let Form::Unknown = self.form {
            self.form = match chunk.trim_ascii_start().first() {
                None => Form::Unknown,
                Some(b'{') => Form::Whole(Vec::new()),
                Some(b'<') => return Err(Fault::NotAnApi("it answers with a web page".into())),
                Some(_) => Form::Events,
            };
        }
        match &mut self.form {
            Form::Unknown => Ok(()),
            Form::Events => self.events.feed(chunk, &mut |data| event(self.decode, data, draft)),
            Form::Whole(json) if json.len() > MAX_REPLY_BYTES => Err(Fault::too_many_bytes(MAX_REPLY_BYTES)),
            Form::Whole(json) => {
                json.extend_from_slice(chunk);
                Ok(())
            }
        }
    }

    fn finish(mut self, draft: &mut Draft) -> Result<(), Fault> {
        if let Form::Whole(json) = &self.form {
            event(self.decode, json, draft)?;
            return draft
                .finished
                .then_some(())
                .ok_or_else(|| Fault::NotAnApi("its JSON holds no answer".into()));
        }
        match self.events.finish(&mut |data| event(self.decode, data, draft)) {
            // Half an event is the sign of a cut, not of a broken server.
            Ok(()) | Err(Fault::Malformed(_)) if draft.finished || draft.closed => Ok(()),
            Ok(()) | Err(Fault::Malformed(_)) => {
                Err(Fault::Cut("the stream ended before the answer did".into()))
            }
            Err(fault) => Err(fault),
        }
    }
}

fn event(decode: Decode, data: &[u8], draft: &mut Draft) -> Result<(), Fault> {
    if draft.closed {
        return Ok(());
    }
    decode(str::from_utf8(data).map_err(|error| Fault::Malformed(error.to_string()))?, draft)
}
