//! The start of every HTTP client.

use std::error::Error;
use std::net::Ipv4Addr;

use reqwest::{Client, ClientBuilder, NoProxy, Proxy};
use url::{Host, Url};

/// Building the client reads the system's certificates, which blocks.
pub fn client() -> ClientBuilder {
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds with no extra tools")]
    let _installed_already = rustls::crypto::ring::default_provider().install_default();
    Client::builder().user_agent(concat!("skillwire/", env!("CARGO_PKG_VERSION"))).proxy(proxy())
}

/// The usual variables apply, except to local addresses. A proxy could not reach those, and would be handed
/// their keys.
fn proxy() -> Proxy {
    let http = proxy_for("HTTP");
    let https = proxy_for("HTTPS");
    let choose = move |url: &Url| match url.scheme() {
        _ if is_local(url) => None,
        "https" => https.clone(),
        _ => http.clone(),
    };
    Proxy::custom(choose).no_proxy(NoProxy::from_env())
}

/// The proxy that the environment names for `HTTP` or `HTTPS`.
pub fn proxy_for(scheme: &str) -> Option<String> {
    let names = [scheme, "ALL"].map(|scheme| format!("{scheme}_PROXY"));
    let names = names.iter().flat_map(|name| [name.clone(), name.to_ascii_lowercase()]);
    let address = names.filter_map(|name| std::env::var(name).ok()).find(|address| !address.is_empty())?;
    Some(if address.contains("://") { address } else { format!("http://{address}") })
}

/// On this machine or its private network.
pub fn is_local(url: &Url) -> bool {
    let is_private =
        |ip: Ipv4Addr| ip.is_loopback() || ip.is_private() || ip.is_link_local() || ip.is_unspecified();
    match url.host() {
        Some(Host::Ipv4(ip)) => is_private(ip),
        Some(Host::Ipv6(ip)) => {
            ip.is_loopback() || ip.is_unique_local() || ip.to_ipv4_mapped().is_some_and(is_private)
        }
        Some(Host::Domain(host)) => (host.trim_end_matches('.').rsplit_once('.'))
            .is_none_or(|(_, top)| ["localhost", "local", "internal", "lan"].contains(&top)),
        None => false,
    }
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
