//! A WebSocket client.

use futures_util::StreamExt;
use serde_json::Value;
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, connect_async_with_config};

use crate::{App, PATIENCE};

pub struct Socket {
    /// The first frame.
    pub snapshot: Value,
    /// The frames that `next` and `until` have read since.
    pub seen: Vec<Value>,
    stream: WebSocketStream<MaybeTlsStream<TcpStream>>,
}

impl Socket {
    pub async fn connect(app: &App, since: Option<u64>) -> Self {
        let query = since.map(|seq| format!("?since={seq}")).unwrap_or_default();
        let mut request =
            format!("{}/ws{query}", app.url.replacen("http", "ws", 1)).into_client_request().unwrap();
        request.headers_mut().insert("authorization", format!("Bearer {}", app.token).parse().unwrap());
        let unlimited = WebSocketConfig::default().max_frame_size(None).max_message_size(None);
        let (stream, _) = connect_async_with_config(request, Some(unlimited), true).await.unwrap();
        let mut socket = Self { snapshot: Value::Null, seen: Vec::new(), stream };
        socket.snapshot = socket.next().await;
        socket.seen.clear();
        assert_eq!(socket.snapshot["type"], "snapshot");
        socket
    }

    /// The next frame as it was sent, or `None` once the server has closed the socket.
    pub async fn text(&mut self) -> Option<tokio_tungstenite::tungstenite::Utf8Bytes> {
        loop {
            if let Message::Text(text) = self.stream.next().await?.ok()? {
                return Some(text);
            }
        }
    }

    pub async fn next(&mut self) -> Value {
        let text = tokio::time::timeout(PATIENCE, self.text()).await;
        let text =
            text.unwrap_or_else(|_| panic!("no frame came after {:#?}", self.seen)).expect("an open socket");
        let frame: Value = serde_json::from_str(&text).unwrap();
        self.seen.push(frame.clone());
        frame
    }

    /// Reads on to the next frame of this type.
    pub async fn until(&mut self, kind: &str) -> Value {
        self.find(|frame| frame["type"] == kind).await
    }

    pub async fn find(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let frame = self.next().await;
            if wanted(&frame) {
                return frame;
            }
        }
    }
}
