//! Where an address leads.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, UdpSocket};
use std::sync::atomic::{AtomicU16, Ordering};

/// The port on which this process serves, or 0.
static OWN_PORT: AtomicU16 = AtomicU16::new(0);

/// Code that reached the server could answer its own approvals, if it ever learnt a token.
pub fn set_own_port(port: u16) {
    OWN_PORT.store(port, Ordering::Relaxed);
}

pub fn is_own_server(address: IpAddr, port: u16) -> bool {
    port == OWN_PORT.load(Ordering::Relaxed) && Place::of(address) == Place::ThisMachine
}

/// From the most harmless to the least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    Public,
    Private,
    ThisMachine,
    Forbidden,
}

impl Place {
    pub fn of(address: IpAddr) -> Self {
        // Only the machine's own addresses can be bound.
        Self::judge(address, |address| UdpSocket::bind((address, 0)).is_ok())
    }

    fn judge(address: IpAddr, is_own: impl Fn(IpAddr) -> bool) -> Self {
        let address = address.to_canonical();
        // Clouds hand out credentials at link-local addresses, and at these two.
        let is_special = match address {
            IpAddr::V4(address) => {
                address.is_link_local() || address.is_broadcast() || address.octets() == [100, 100, 100, 200]
            }
            IpAddr::V6(address) => {
                address.is_unicast_link_local() || address.segments()[..2] == [0xfd00, 0xec2]
            }
        };
        match address {
            _ if is_special || address.is_multicast() => Self::Forbidden,
            _ if address.is_loopback() || address.is_unspecified() || is_own(address) => Self::ThisMachine,
            _ if is_public(address) => Self::Public,
            _ => Self::Private,
        }
    }
}

pub fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    let special = matches!(
        address.octets(),
        // "This network", multicast and reserved, carrier-grade NAT, protocol assignments, benchmarking.
        [0 | 224.., ..] | [100, 64..=127, ..] | [192, 0, 0, _] | [198, 18 | 19, ..]
    );
    !(special
        || address.is_private()
        || address.is_loopback()
        || address.is_link_local()
        || address.is_documentation())
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    let embedded = |high: u16, low: u16| is_public_v4((u32::from(high) << 16 | u32::from(low)).into());
    match address.segments() {
        // NAT64 and 6to4 lead to the IPv4 address that they hold.
        [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => embedded(high, low),
        // Protocol assignments, Teredo among them, and documentation.
        [0x2001, ..=0x1ff | 0xdb8, ..] => false,
        [first, ..] => (0x2000..0x3fff).contains(&first),
    }
}

#[cfg(test)]
mod tests {
    use super::Place;

    #[test]
    fn each_address_has_its_place() {
        for (place, addresses) in [
            (
                Place::Forbidden,
                "169.254.0.7 ::ffff:169.254.9.9 fe80::1 fd00:ec2::7 100.100.100.200 224.0.0.1 255.255.255.255",
            ),
            (Place::ThisMachine, "127.0.0.1 127.8.9.10 0.0.0.0 ::1 :: ::ffff:127.0.0.1 192.168.1.5"),
            (Place::Private, "10.0.0.1 192.168.1.6 172.16.0.1 100.64.0.1 fd12::1"),
            (Place::Public, "11.0.0.1 2600::1"),
        ] {
            for address in addresses.split(' ') {
                let judged = Place::judge(address.parse().unwrap(), |own| own.to_string() == "192.168.1.5");
                assert_eq!(judged, place, "{address}");
            }
        }
    }
}
