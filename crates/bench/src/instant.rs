//! An OpenAI-compatible model that answers at once with 20 chunks, and costs as little as a server can.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpSocket, TcpStream};

const CHUNKS: usize = 20;

pub struct InstantModel {
    pub base_url: String,
    requests: Arc<AtomicU64>,
}

/// What every call answers.
pub fn reply() -> String {
    words().collect()
}

fn words() -> impl Iterator<Item = String> {
    (0..CHUNKS).map(|number| format!("word{number} "))
}

impl InstantModel {
    pub fn start() -> Result<Self> {
        Self::slowed(Duration::ZERO)
    }

    /// The same model, which waits this long before each answer.
    pub fn slowed(delay: Duration) -> Result<Self> {
        let socket = TcpSocket::new_v4()?;
        socket.bind(([127, 0, 0, 1], 0).into())?;
        let listener = socket.listen(4096)?;
        let model =
            Self { base_url: format!("http://{}/v1", listener.local_addr()?), requests: Arc::default() };
        let (requests, response) = (
            Arc::clone(&model.requests),
            Arc::new(Responses { streamed: streamed(), whole: whole(), delay }),
        );
        tokio::spawn(async move {
            while let Ok((connection, _)) = listener.accept().await {
                tokio::spawn(serve(connection, Arc::clone(&requests), Arc::clone(&response)));
            }
        });
        Ok(model)
    }

    pub fn requests(&self) -> u64 {
        self.requests.load(Ordering::Relaxed)
    }
}

struct Responses {
    streamed: String,
    whole: String,
    delay: Duration,
}

fn usage() -> Value {
    json!({ "prompt_tokens": 50, "completion_tokens": CHUNKS, "total_tokens": 50 + CHUNKS })
}

fn whole() -> String {
    let choice = json!({ "index": 0, "message": { "role": "assistant", "content": reply() }, "finish_reason": "stop" });
    let body = json!({ "id": "c", "object": "chat.completion", "created": 1, "model": "instant", "choices": [choice], "usage": usage() });
    format!(
        "HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: {}\r\n\r\n{body}",
        body.to_string().len()
    )
}

fn streamed() -> String {
    let chunk = |choices: Value, usage: Value| json!({ "id": "c", "object": "chat.completion.chunk", "created": 1, "model": "instant", "choices": choices, "usage": usage });
    let delta = |delta: Value, finish: Value| {
        chunk(json!([{ "index": 0, "delta": delta, "finish_reason": finish }]), Value::Null)
    };
    let events = words()
        .map(|word| delta(json!({ "role": "assistant", "content": word }), Value::Null))
        .chain([delta(json!({}), "stop".into()), chunk(json!([]), usage())]);
    let frames = events.map(|event| format!("data: {event}\n\n")).chain(["data: [DONE]\n\n".into()]);
    let body: String = frames.map(|frame| format!("{:x}\r\n{frame}\r\n", frame.len())).collect();
    format!(
        "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n{body}0\r\n\r\n"
    )
}

async fn serve(mut connection: TcpStream, requests: Arc<AtomicU64>, responses: Arc<Responses>) -> Result<()> {
    connection.set_nodelay(true)?;
    let mut buffer = Vec::with_capacity(16 << 10);
    while connection.read_buf(&mut buffer).await? > 0 {
        while let Some(body) = first_body(&buffer)? {
            let streams = memchr::memmem::find(&buffer[body.clone()], br#""stream":true"#).is_some();
            buffer.drain(..body.end);
            requests.fetch_add(1, Ordering::Relaxed);
            if !responses.delay.is_zero() {
                tokio::time::sleep(responses.delay).await;
            }
            connection
                .write_all(if streams { &responses.streamed } else { &responses.whole }.as_bytes())
                .await?;
        }
    }
    Ok(())
}

/// Where the body of the first request or response is, once all of it has come.
pub fn first_body(bytes: &[u8]) -> Result<Option<Range<usize>>> {
    let Some(first_line) = memchr::memchr(b'\n', bytes).map(|end| end + 1) else { return Ok(None) };
    let mut headers = [httparse::EMPTY_HEADER; 32];
    let httparse::Status::Complete((size, headers)) =
        httparse::parse_headers(&bytes[first_line..], &mut headers)?
    else {
        return Ok(None);
    };
    let length = headers.iter().find(|header| header.name.eq_ignore_ascii_case("content-length"));
    let start = first_line + size;
    let end = start + str::from_utf8(length.context("no content-length")?.value)?.parse::<usize>()?;
    Ok((bytes.len() >= end).then_some(start..end))
}
