//! The page, embedded in the binary.

use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, any};
use rust_embed::Embed;
use tower_http::compression::CompressionLayer;

/// Nothing inline and nothing from elsewhere, so text that slips into the page can neither run nor call out.
const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; \
     font-src 'self'; connect-src 'self'; frame-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

#[derive(Embed)]
#[folder = "$SKILLWIRE_PAGE"]
struct Page;

pub fn service() -> MethodRouter {
    any(file).layer(CompressionLayer::new())
}

async fn file(method: axum::http::Method, uri: Uri, request: HeaderMap) -> Response {
    let path = uri.path().trim_start_matches('/');
    let folder = path.split('/').next().unwrap_or_default();
    // Every other address is a view of the page.
    let view = || {
        Page::get("index.html").filter(|_| !matches!(folder, "api" | "assets" | "v1" | "mcp" | ".well-known"))
    };
    let Some(file) = Page::get(path).or_else(view).filter(|_| method.is_safe()) else {
        return crate::error::Failure::plain(
            StatusCode::NOT_FOUND,
            "There is no such route. See /api/openapi.json.",
        )
        .into_response();
    };
    // An asset's name holds the hash of its content.
    let caching = if folder == "assets" { "public, max-age=31536000, immutable" } else { "no-cache" };
    let headers = [
        (header::CONTENT_TYPE, file.metadata.mimetype()),
        (header::CACHE_CONTROL, caching),
        (header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY),
        (header::REFERRER_POLICY, "no-referrer"),
    ];
    // The page's build leaves a Brotli copy beside each script and style sheet.
    match accepts_brotli(&request).then(|| Page::get(&format!("{path}.br"))).flatten() {
        Some(packed) => {
            let encoding = [(header::CONTENT_ENCODING, "br"), (header::VARY, "accept-encoding")];
            (headers, encoding, packed.data).into_response()
        }
        None => (headers, file.data.clone()).into_response(),
    }
}

/// As browsers say it. A client that gives it a weight gets gzip.
fn accepts_brotli(request: &HeaderMap) -> bool {
    let accepted = request.get(header::ACCEPT_ENCODING).and_then(|value| value.to_str().ok());
    accepted.is_some_and(|list| list.split(',').any(|coding| coding.trim() == "br"))
}
