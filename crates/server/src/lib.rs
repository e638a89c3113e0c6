//! HTTP routes, authentication and the WebSocket.
