//! The routes for a caller in the same process, with no socket in between.

use std::sync::Arc;

use axum::body::{Body, Bytes, HttpBody};
use axum::http::{HeaderValue, Request, Response, header};
use axum::{BoxError, Router};
use futures_util::future::BoxFuture;
use tower::ServiceExt;

use crate::Server;

pub struct InProcess(Router);

impl InProcess {
    pub fn new(server: Arc<Server>) -> Self {
        Self(server.router())
    }

    /// The request passes the same guards as one from the network. Its body streams.
    pub fn answer<B>(&self, request: Request<B>) -> BoxFuture<'static, Response<Body>>
    where
        B: HttpBody<Data = Bytes, Error: Into<BoxError>> + Send + 'static,
    {
        self.route(request.map(Body::new))
    }

    /// Not generic, so that the routes are compiled and optimised in this crate.
    fn route(&self, mut request: Request<Body>) -> BoxFuture<'static, Response<Body>> {
        request.headers_mut().insert(header::HOST, HeaderValue::from_static("localhost"));
        let answering = self.0.clone().oneshot(request);
        Box::pin(async {
            let Ok(response) = answering.await;
            response
        })
    }
}
