//! What is checked before any handler runs: Host, Origin, credentials and scope.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use axum::Extension;
use axum::extract::Request;
use axum::http::StatusCode;
use axum::http::header::{self, HeaderMap, HeaderName, HeaderValue};
use axum::http::uri::Authority;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use url::Url;

use crate::caller::Need;
use crate::error::{Failure, as_json};
use crate::{Caller, State, auth, keys};

/// Where the server listens, and where browsers reach it.
#[derive(Debug, Clone)]
pub struct ServerAddress {
    pub bound: SocketAddr,
    /// The address of a proxy in front of it.
    pub public: Option<Url>,
}

impl ServerAddress {
    /// For programs on this machine.
    pub fn local_url(&self) -> String {
        let ip = if self.bound.ip().is_unspecified() { Ipv4Addr::LOCALHOST.into() } else { self.bound.ip() };
        format!("http://{}", SocketAddr::new(ip, self.bound.port()))
    }

    pub fn public_url(&self) -> String {
        self.public.as_ref().map_or_else(|| self.local_url(), |url| url.origin().ascii_serialization())
    }

    /// A page elsewhere can point a name of its own at this machine, but not an IP address or `localhost`.
    /// The port is not compared, because tunnels and containers change it.
    fn accepts_host(&self, host: &str) -> bool {
        let Ok(authority) = host.parse::<Authority>() else { return false };
        let name = authority.host();
        let is_public = self
            .public
            .as_ref()
            .and_then(Url::host_str)
            .is_some_and(|public| public.eq_ignore_ascii_case(name));
        let is_own = match name.trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(ip) => ip.is_loopback() || !self.bound.ip().is_loopback(),
            Err(_) => name.eq_ignore_ascii_case("localhost"),
        };
        !host.contains('@') && (is_own || is_public)
    }

    /// The port counts here: a page on another port of this machine is someone else's.
    fn accepts_origin(&self, origin: &str, host: &str) -> bool {
        let is_local =
            origin.strip_prefix("http://").is_some_and(|authority| authority.eq_ignore_ascii_case(host));
        // Anyone on the way can forge a plain page under the name that a TLS proxy serves.
        let is_downgrade = || {
            let secure = self.public.as_ref().filter(|url| url.scheme() == "https").and_then(Url::domain);
            let name = host.split(':').next().unwrap_or_default();
            secure.is_some_and(|public| public != "localhost" && public.eq_ignore_ascii_case(name))
        };
        (self.public.is_some() && origin == self.public_url()) || (is_local && !is_downgrade())
    }
}

fn text(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

pub async fn every_request(server: State, request: Request, next: Next) -> Response {
    let headers = request.headers();
    let host = text(headers, header::HOST).unwrap_or_default();
    let forbidden = |code, cause: &str| Failure::new(StatusCode::FORBIDDEN, code, cause).into_response();
    let mut response = if !server.address.accepts_host(host) {
        forbidden("foreign-host", "This Host is not the server's. Behind a proxy, set `server.public_url`.")
    } else if text(headers, header::ORIGIN).is_some_and(|origin| !server.address.accepts_origin(origin, host))
    {
        forbidden("foreign-origin", "Pages from other origins cannot use this server.")
    } else {
        let for_openai_client = request.uri().path().starts_with("/v1/");
        as_json(next.run(request).await, for_openai_client).await
    };
    let headers = response.headers_mut();
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    response
}

pub fn has_login_cookie(server: &crate::Server, headers: &HeaderMap) -> bool {
    let mut cookies = headers.get_all(header::COOKIE).iter().filter_map(|value| value.to_str().ok());
    cookies.any(|header| server.auth.accepts_cookies(header))
}

pub fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = text(headers, header::AUTHORIZATION)?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

pub async fn credentials(server: State, mut request: Request, next: Next) -> Response {
    let headers = request.headers();
    let bearer = bearer(headers);
    let caller = match bearer {
        None => has_login_cookie(&server, headers).then_some(Caller::Owner),
        Some(token) if server.auth.accepts_token(token) => Some(Caller::Owner),
        Some(token) if token.starts_with(auth::NAMED_PREFIX) => {
            let hash = auth::token_hash(token);
            match server.store.token(&hash).await {
                Ok(found) => {
                    found.map(|token| Caller::Named { name: token.name, hash, scopes: token.scopes })
                }
                Err(error) => return Failure::from(error).into_response(),
            }
        }
        Some(_) => None,
    };
    let Some(caller) = caller else {
        let cause = "Send `Authorization: Bearer TOKEN` with the token from the home's `token` file, or open the \
                     link that `skillwire login` prints.";
        let challenge = [(header::WWW_AUTHENTICATE, "Bearer")];
        return (challenge, Failure::new(StatusCode::UNAUTHORIZED, "unauthorized", cause)).into_response();
    };
    // Browsers send Origin with everything that can have an effect, so a cookie without one is not from the page.
    let only_reads = request.method().is_safe() && !headers.contains_key(header::UPGRADE);
    if bearer.is_none() && !only_reads && !headers.contains_key(header::ORIGIN) {
        let cause = "A request that relies on the login cookie must have an Origin header.";
        return Failure::new(StatusCode::FORBIDDEN, "missing-origin", cause).into_response();
    }
    // `curl -d` calls its JSON a form. Only a cookie needs the type as a guard against other sites.
    let is_untyped =
        text(headers, header::CONTENT_TYPE).is_none_or(|kind| kind == "application/x-www-form-urlencoded");
    if bearer.is_some() && is_untyped && !only_reads {
        request.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
    }
    request.extensions_mut().insert(caller);
    next.run(request).await
}

/// Runs after [`credentials`], with what the route has declared.
pub async fn scope(
    axum::extract::State(need): axum::extract::State<Need>,
    Extension(caller): Extension<Caller>,
    request: Request,
    next: Next,
) -> Response {
    match caller.lacks(need) {
        Some(cause) => Failure::missing_scope(cause).into_response(),
        None if need == Need::Manage && !caller.may(Need::Owner) => keys::refuse_marks(request, next).await,
        None => next.run(request).await,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn address(bound: &str, public: Option<&str>) -> ServerAddress {
        ServerAddress { bound: bound.parse().unwrap(), public: public.map(|url| url.parse().unwrap()) }
    }

    #[test]
    fn only_names_that_a_stranger_cannot_point_here_are_hosts() {
        let loopback = address("127.0.0.1:7455", None);
        for host in ["127.0.0.1:7455", "LOCALHOST:9", "[::1]:7455", "localhost"] {
            assert!(loopback.accepts_host(host), "{host}");
        }
        for host in [
            "",
            "evil.example",
            "localhost.evil.example",
            "127.0.0.1.evil.example",
            "x@localhost",
            "192.0.2.1",
        ] {
            assert!(!loopback.accepts_host(host), "{host}");
        }
        let open = address("0.0.0.0:7455", Some("https://skills.example"));
        assert!(open.accepts_host("192.0.2.1:7455") && open.accepts_host("skills.example"));
        assert!(!open.accepts_host("other.example"));
    }

    #[test]
    fn only_the_servers_own_page_is_an_origin() {
        let proxied = address("127.0.0.1:7455", Some("https://skills.example/"));
        assert!(proxied.accepts_origin("http://localhost:7455", "localhost:7455"));
        assert!(proxied.accepts_origin("https://skills.example", "127.0.0.1:7455"));
        assert!(!proxied.accepts_origin("http://skills.example", "skills.example"));
        for origin in ["null", "", "http://localhost:3000", "https://skills.example.evil.example"] {
            assert!(!proxied.accepts_origin(origin, "localhost:7455"), "{origin}");
        }
    }
}
