//! Connecting outwards, directly or through the proxy that the machine's variables name.

use std::io;
use std::net::SocketAddr;
use std::sync::LazyLock;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::select_ok;
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};

const PATIENCE: Duration = Duration::from_secs(30);
/// How long one address has before the next is tried beside it (RFC 8305).
const HEAD_START: Duration = Duration::from_millis(250);
const LONGEST_HEAD: usize = 16 << 10;

static PROXIES: LazyLock<Matcher> = LazyLock::new(Matcher::from_env);

pub fn proxy_for(host: &str, port: u16) -> Option<Intercept> {
    let url = url::Url::parse(&format!("https://{host}:{port}"))
        .ok()
        .filter(|url| !skillwire_common::http::is_local(url))?;
    // Everything goes through a tunnel, so either variable will do.
    let intercept = |scheme: &str| {
        PROXIES.intercept(&format!("{scheme}://{}:{port}", url.host_str()?).parse::<http::Uri>().ok()?)
    };
    intercept("https").or_else(|| intercept("http"))
}

pub async fn dial(addresses: &[SocketAddr]) -> io::Result<TcpStream> {
    let attempt = |(place, address): (u32, &SocketAddr)| {
        let address = *address;
        async move {
            if place > 0 {
                sleep(HEAD_START * place).await;
            }
            TcpStream::connect(address).await
        }
        .boxed()
    };
    if addresses.is_empty() {
        return Err(io::Error::other("it has no address"));
    }
    let attempts: Vec<_> = (0..).zip(addresses).map(attempt).collect();
    Ok(timeout(PATIENCE, select_ok(attempts)).await??.0)
}

/// Only `CONNECT` is used, since a program could name any other host in a request that was passed on.
pub async fn tunnel(proxy: &Intercept, host: &str, port: u16) -> io::Result<TcpStream> {
    let uri = proxy.uri();
    let Some(address) = uri.host().filter(|_| uri.scheme_str() == Some("http")) else {
        return Err(io::Error::other(
            "the machine's proxy is not an http:// one, which is the only kind that code can use",
        ));
    };
    let addresses =
        tokio::net::lookup_host((address.trim_matches(['[', ']']), uri.port_u16().unwrap_or(80))).await?;
    let mut stream = dial(&addresses.collect::<Vec<_>>()).await?;
    let login = proxy.basic_auth().and_then(|login| login.to_str().ok());
    let login = login.map(|login| format!("Proxy-Authorization: {login}\r\n")).unwrap_or_default();
    stream
        .write_all(format!("CONNECT {host}:{port} HTTP/1.1\r\nHost: {host}:{port}\r\n{login}\r\n").as_bytes())
        .await?;
    // Byte by byte, since what follows the head belongs to the program.
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") && head.len() < LONGEST_HEAD {
        head.push(timeout(PATIENCE, stream.read_u8()).await??);
    }
    let mut headers = [httparse::EMPTY_HEADER; 64];
    let mut response = httparse::Response::new(&mut headers);
    response.parse(&head).map_err(io::Error::other)?;
    match response.code.unwrap_or_default() {
        200..300 => Ok(stream),
        status => Err(io::Error::other(format!("the machine's proxy answered {status}"))),
    }
}
