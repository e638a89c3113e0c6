//! Builds the router from the configuration.

use std::sync::Arc;

use skillwire_models::Models;
use skillwire_router::{Notice, Router};

use crate::context::Context;

pub fn router(app: &Context, _models: &Arc<Models>, notify: Arc<dyn Fn(Notice) + Send + Sync>) -> Router {
    Router::new(app.config.routing.clone(), None, None, notify)
}
