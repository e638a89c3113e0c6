//! One registration gives both a route and its OpenAPI entry.

use std::sync::Arc;

use axum::Router;
use axum::handler::Handler;
use axum::routing::MethodRouter;
use utoipa_axum::PathItemExt;
use utoipa_axum::router::{OpenApiRouter, UtoipaMethodRouter};

use crate::Server;

pub type Routes = Vec<Route>;

/// Building all entries takes a good part of a start's time and memory, so it waits for a request for the document.
type Entry = fn() -> UtoipaMethodRouter<Arc<Server>>;

pub struct Route {
    path: String,
    methods: MethodRouter<Arc<Server>>,
    entry: Entry,
}

impl Route {
    pub fn new<P: utoipa::Path, T: 'static>(
        _: P,
        handler: impl Handler<T, Arc<Server>>,
        entry: Entry,
    ) -> Self {
        let add = |methods: MethodRouter<_>, method: &utoipa::openapi::HttpMethod| {
            methods.on(method.to_method_filter(), handler.clone())
        };
        Self { path: P::path(), methods: P::methods().iter().fold(MethodRouter::new(), add), entry }
    }
}

/// The routes of handlers that are marked with `#[utoipa::path]`.
macro_rules! routes {
    ($($handler:ident),+ $(,)?) => {
        vec![$($crate::routes::Route::new(
            pastey::paste!([<__path_ $handler>]),
            $handler,
            || utoipa_axum::routes!($handler),
        )),+]
    };
}
pub(crate) use routes;

pub fn router(routes: impl Iterator<Item = Route>) -> Router<Arc<Server>> {
    routes.fold(Router::new(), |router, route| router.route(&route.path, route.methods))
}

/// Adds the routes' entries to the document.
pub fn describe(
    document: utoipa::openapi::OpenApi,
    routes: impl Iterator<Item = Route>,
) -> utoipa::openapi::OpenApi {
    routes
        .fold(OpenApiRouter::with_openapi(document), |all, route| all.routes((route.entry)()))
        .into_openapi()
}
