//! The machine's certificate authorities.

use std::path::{Path, PathBuf};

use super::children;

pub const VARIABLES: &[&str] = &[
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "NODE_EXTRA_CA_CERTS",
    "PIP_CERT",
    "GIT_SSL_CAINFO",
    "GIT_SSL_CAPATH",
    "CARGO_HTTP_CAINFO",
    "AWS_CA_BUNDLE",
    "HTTPLIB2_CA_CERTS",
    "NIX_SSL_CERT_FILE",
    "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH",
    "NPM_CONFIG_CAFILE",
    "npm_config_cafile",
];

/// What code must read to use a file or folder of certificates. A private key may lie beside them, or in the
/// same file, and stays closed.
pub fn readable(place: &Path) -> Vec<PathBuf> {
    if !place.is_absolute() || place.starts_with("/etc/ssl/certs") {
        return Vec::new();
    }
    let entries = if place.is_dir() { children(place) } else { vec![place.to_owned()] };
    let (mut open, closed): (Vec<_>, Vec<_>) =
        entries.into_iter().partition(|file| holds_only_certificates(file));
    if closed.is_empty() {
        open.push(place.to_owned());
    } else if !place.is_dir() {
        tracing::warn!("Sandboxed code cannot use {}: it is no file of certificates alone", place.display());
    }
    open
}

fn holds_only_certificates(file: &Path) -> bool {
    let bytes = if file.is_file() { std::fs::read(file).unwrap_or_default() } else { Vec::new() };
    let text = String::from_utf8_lossy(&bytes);
    text.contains("CERTIFICATE-----") && !text.contains("PRIVATE KEY-----")
}
