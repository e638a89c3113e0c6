//! One registration gives a route, what it needs of its caller, and its OpenAPI entry.

use std::sync::Arc;

use axum::{Router, middleware};
use utoipa::openapi::path::{Operation, Paths};
use utoipa::openapi::security::SecurityRequirement;
use utoipa_axum::router::{OpenApiRouter, UtoipaMethodRouter};

use crate::caller::Need;
use crate::{Server, guard};

pub type Routes = Vec<Route>;

pub struct Route {
    pub need: Need,
    /// Made when it is used. Each entry brings its own copy of its schemas, and together they take megabytes.
    pub entry: fn() -> UtoipaMethodRouter<Arc<Server>>,
}

/// The routes of handlers that are marked with `#[utoipa::path]`, each with its [`Need`]:
/// `routes![list_runs: Read, start_run: Chat]`.
macro_rules! routes {
    ($($handler:ident: $need:ident),+ $(,)?) => {
        vec![$($crate::routes::Route {
            need: $crate::caller::Need::$need,
            entry: || utoipa_axum::routes!($handler),
        }),+]
    };
}
pub(crate) use routes;

pub fn router(routes: Routes) -> Router<Arc<Server>> {
    routes.into_iter().fold(Router::new(), |router, Route { need, entry }| {
        let (_, paths, methods) = entry();
        let methods = match need {
            Need::Nothing => methods,
            _ => methods.route_layer(middleware::from_fn_with_state(need, guard::scope)),
        };
        paths.paths.keys().fold(router, |router, path| router.route(path, methods.clone()))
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
    let add = |all: OpenApiRouter<_>, Route { need, entry }| {
        let mut entry = entry();
        let security = (need != Need::Nothing).then(|| SecurityRequirement::new("token", need.name()));
        for operation in operations(&mut entry.1) {
            operation.security = Some(security.iter().cloned().collect());
        }
        all.routes(entry)
    };
    routes.fold(OpenApiRouter::with_openapi(document), add).into_openapi()
}
