//! The start of every HTTP client.

use std::error::Error;

use reqwest::{Client, ClientBuilder};

/// Building the client reads the system's certificates, which blocks.
pub fn client() -> ClientBuilder {
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds with no extra tools")]
    let _installed_already = rustls::crypto::ring::default_provider().install_default();
    Client::builder().user_agent(concat!("skillwire/", env!("CARGO_PKG_VERSION")))
}

/// An error with its causes, which is where HTTP clients keep what went wrong.
pub fn with_causes(error: &dyn Error) -> String {
    let causes = std::iter::successors(error.source(), |&cause| cause.source()).map(ToString::to_string);
    // Many errors quote their cause themselves.
    causes.fold(
        error.to_string(),
        |text, said| if text.contains(&said) { text } else { format!("{text}: {said}") },
    )
}
