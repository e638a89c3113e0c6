//! One registration gives a route, what it needs of its caller, and its OpenAPI entry.

use std::sync::Arc;

use axum::handler::Handler;
use axum::routing::MethodRouter;
use axum::{Router, middleware};
use utoipa::openapi::path::{Operation, Paths};
use utoipa::openapi::security::SecurityRequirement;
use utoipa_axum::PathItemExt;
use utoipa_axum::router::{OpenApiRouter, UtoipaMethodRouter};

use crate::caller::Need;
use crate::{Server, guard};

pub type Routes = Vec<Route>;

/// Building all entries takes a good part of a start's time and memory, so it waits for a request for the document.
type Entry = fn() -> UtoipaMethodRouter<Arc<Server>>;

pub struct Route {
    pub(super) need: Need,
    path: String,
    methods: MethodRouter<Arc<Server>>,
    entry: Entry,
}

impl Route {
    pub fn new<P: utoipa::Path, T: 'static>(
        _: P,
        handler: impl Handler<T, Arc<Server>>,
        need: Need,
        entry: Entry,
    ) -> Self {
        let add = |methods: MethodRouter<_>, method: &utoipa::openapi::HttpMethod| {
            methods.on(method.to_method_filter(), handler.clone())
        };
        Self { need, path: P::path(), methods: P::methods().iter().fold(MethodRouter::new(), add), entry }
    }
}

/// The routes of handlers that are marked with `#[utoipa::path]`, each with its [`Need`]:
/// `routes![list_runs: Read, start_run: Chat]`.
macro_rules! routes {
    ($($handler:ident: $need:ident),+ $(,)?) => {
        vec![$($crate::routes::Route::new(
            pastey::paste!([<__path_ $handler>]),
            $handler,
            $crate::caller::Need::$need,
            || utoipa_axum::routes!($handler),
        )),+]
    };
}
pub(crate) use routes;

pub fn router(routes: impl Iterator<Item = Route>) -> Router<Arc<Server>> {
    routes.fold(Router::new(), |router, Route { need, path, methods, .. }| match need {
        Need::Nothing => router.route(&path, methods),
        _ => router.route(&path, methods.route_layer(middleware::from_fn_with_state(need, guard::scope))),
    })
}

pub fn operations(paths: &mut Paths) -> impl Iterator<Item = &mut Operation> {
    let items = paths.paths.values_mut();
    items
        .flat_map(|item| [&mut item.get, &mut item.put, &mut item.post, &mut item.patch, &mut item.delete])
        .flatten()
}

/// Adds the routes' entries to the document.
pub fn describe(
    document: utoipa::openapi::OpenApi,
    routes: impl Iterator<Item = Route>,
) -> utoipa::openapi::OpenApi {
    let add = |all: OpenApiRouter<_>, route: Route| {
        let mut entry = (route.entry)();
        let security =
            (route.need != Need::Nothing).then(|| SecurityRequirement::new("token", route.need.name()));
        for operation in operations(&mut entry.1) {
            operation.security = Some(security.iter().cloned().collect());
        }
        all.routes(entry)
    };
    routes.fold(OpenApiRouter::with_openapi(document), add).into_openapi()
}
