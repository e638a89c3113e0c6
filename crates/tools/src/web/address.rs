//! Keeps `web_fetch` away from the machine itself and its private networks.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use skillwire_gateway::is_public;
use url::{Host, Url};

use crate::WebConfig;

#[derive(Debug, thiserror::Error)]
#[error(
    "{0} is a private address. The operator can allow it under web.allowed_private_hosts in config.yaml."
)]
pub struct Private(String);

#[derive(Clone)]
pub struct Guard {
    allow_all: bool,
    hosts: Arc<[String]>,
}

impl Guard {
    pub fn new(config: &WebConfig) -> Self {
        Self { allow_all: config.allow_private, hosts: config.allowed_private_hosts.as_slice().into() }
    }

    /// Checks a host that is written as an address, which no resolver ever sees.
    pub fn check_literal(&self, url: &Url) -> Result<(), Private> {
        match url.host() {
            Some(Host::Ipv4(address)) => self.check(&address.to_string(), address.into()),
            Some(Host::Ipv6(address)) => self.check(&address.to_string(), address.into()),
            _ => Ok(()),
        }
    }

    fn check(&self, host: &str, address: IpAddr) -> Result<(), Private> {
        let named = |allowed: &String| allowed.eq_ignore_ascii_case(host) || allowed.parse() == Ok(address);
        if self.allow_all || is_public(address) || self.hosts.iter().any(named) {
            return Ok(());
        }
        Err(Private(host.to_owned()))
    }
}

/// The client connects to exactly the addresses that were checked, so a name cannot change in between.
impl Resolve for Guard {
    fn resolve(&self, name: Name) -> Resolving {
        let guard = self.clone();
        Box::pin(async move {
            let found = tokio::net::lookup_host((name.as_str(), 0)).await?;
            let allowed: Vec<SocketAddr> =
                found.filter(|to| guard.check(name.as_str(), to.ip()).is_ok()).collect();
            if allowed.is_empty() {
                return Err(Private(name.as_str().to_owned()).into());
            }
            Ok(Box::new(allowed.into_iter()) as Addrs)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes(host: &str) -> bool {
        Guard::new(&WebConfig::default()).check_literal(&format!("http://{host}/").parse().unwrap()).is_ok()
    }

    #[test]
    fn private_addresses_are_refused_in_every_spelling() {
        let hosts = "127.0.0.1 127.1 2130706433 0x7f.1 017700000001 0.0.0.0 10.1.2.3 172.16.0.1 172.31.255.255
            192.168.1.1 169.254.1.1 100.64.0.1 198.18.0.1 192.0.0.8 224.0.0.1 255.255.255.255 [::] [::1] [fe80::1]
            [fd00::1] [ff02::1] [::ffff:127.0.0.1] [::10.0.0.1] [64:ff9b::a00:1] [2002:7f00:1::] [2001::1]";
        for host in hosts.split_whitespace() {
            assert!(!passes(host), "{host}");
        }
    }

    #[test]
    fn public_addresses_pass() {
        let hosts = "11.0.0.1 172.32.0.1 100.128.0.1 223.1.1.1 [2600::1] [::ffff:11.0.0.1] [64:ff9b::b00:1]";
        for host in hosts.split_whitespace() {
            assert!(passes(host), "{host}");
        }
    }
}
