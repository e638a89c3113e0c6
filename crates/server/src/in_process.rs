//! The routes for a caller in the same process, with no socket in between.

use std::sync::Arc;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::http::{HeaderValue, Request, Response, header};
use futures_util::future::BoxFuture;
use tower::ServiceExt;

use crate::Server;

pub struct InProcess(Router);

impl InProcess {
    pub fn new(server: Arc<Server>) -> Self {
        Self(server.router())
    }

    /// The request passes the same guards as one from the network.
    pub fn answer(&self, mut request: Request<Bytes>) -> BoxFuture<'static, Response<Body>> {
        request.headers_mut().insert(header::HOST, HeaderValue::from_static("localhost"));
        let answering = self.0.clone().oneshot(request.map(Body::from));
        Box::pin(async {
            let Ok(response) = answering.await;
            response
        })
    }
}
