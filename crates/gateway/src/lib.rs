//! The way by which sandboxed code reaches the network. The sandbox hands over every connection that leaves it, so
//! programs need no proxy settings.
//!
//! The gateway is also their name server. It answers an allowed name with an address that stands for it, and a
//! connection to that address then goes to the real ones. A person is asked during the lookup, for which programs
//! wait far longer than for a connection.

mod address;
mod dns;
mod hosts;
mod upstream;

use std::net::{IpAddr, Ipv4Addr, SocketAddr, SocketAddrV4};
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::net::TcpStream;
use tokio::sync::oneshot;

pub use self::address::{Place, is_public, set_own_port};
pub use self::hosts::{HostList, group_of, is_browser_upkeep};

/// The addresses that stand for names, from a range that is never routed.
const FIRST_STAND_IN: u32 = Ipv4Addr::new(198, 19, 0, 1).to_bits();
const MOST_NAMES: usize = 60_000;

/// What the gateway tells of, and asks.
pub enum Message {
    /// May the program reach this host? Dropping `answer` says no.
    Question { host: String, is_private: bool, answer: oneshot::Sender<bool> },
    /// A connection or a lookup, and why it failed if it did.
    Outcome { host: String, port: Option<u16>, problem: Option<String> },
}

/// For one program.
pub struct Gateway {
    listed: HostList,
    /// If not, nobody is asked, and only listed hosts work.
    may_ask: bool,
    tell: Box<dyn Fn(Message) + Send + Sync>,
    /// The allowed hosts. Each one's place gives its stand-in address.
    known: Mutex<Vec<Arc<Host>>>,
}

struct Host {
    name: String,
    /// Those that were checked, so that a name cannot change in between. Empty if the machine's proxy looks it up.
    addresses: Vec<IpAddr>,
}

impl Gateway {
    pub fn new(listed: HostList, may_ask: bool, tell: impl Fn(Message) + Send + Sync + 'static) -> Self {
        Self { listed, may_ask, tell: Box::new(tell), known: Mutex::default() }
    }

    pub fn lists_this_machine(&self) -> bool {
        self.listed.has("localhost") || self.listed.has("127.0.0.1")
    }

    /// Answers a program's lookups, until it hangs up.
    pub async fn serve_names(&self, stream: TcpStream) {
        let look_up = |name: String| async move {
            match self.admit(&name).await {
                Ok((place, _)) => Some(Ipv4Addr::from_bits(FIRST_STAND_IN + place as u32)),
                Err(problem) => {
                    (self.tell)(Message::Outcome { host: name, port: None, problem: Some(problem) });
                    None
                }
            }
        };
        let _hung_up = dns::serve(stream, look_up).await;
    }

    /// Carries a program's connection, until either side ends it.
    pub async fn relay(&self, mut inner: TcpStream, to: SocketAddrV4) {
        let place = to.ip().to_bits().wrapping_sub(FIRST_STAND_IN) as usize;
        let known = self.known.lock().get(place).map(|host| host.name.clone());
        let is_localhost =
            to.ip().is_unspecified() || (*to.ip() == Ipv4Addr::LOCALHOST && self.listed.has("localhost"));
        let name =
            known.unwrap_or_else(|| if is_localhost { "localhost".into() } else { to.ip().to_string() });
        let connected = async { connect(&self.admit(&name).await?.1, to.port()).await }.await;
        (self.tell)(Message::Outcome {
            host: name,
            port: Some(to.port()),
            problem: connected.as_ref().err().cloned(),
        });
        match connected {
            Ok(mut outer) => {
                let _ = inner.set_nodelay(true).and(outer.set_nodelay(true));
                let _ended =
                    tokio::io::copy_bidirectional_with_sizes(&mut inner, &mut outer, 64 << 10, 64 << 10)
                        .await;
            }
            // A reset, since a plain close could pass for an empty answer.
            Err(_) => drop(inner.set_zero_linger()),
        }
    }

    /// The host and its place among the known ones, or why the program may not reach it.
    async fn admit(&self, name: &str) -> Result<(usize, Arc<Host>), String> {
        let find = |known: &[Arc<Host>]| {
            known.iter().position(|host| host.name == name).map(|place| (place, Arc::clone(&known[place])))
        };
        if let Some(found) = find(&self.known.lock()) {
            return Ok(found);
        }
        let is_listed = self.listed.has(name);
        // Before the lookup, since the name itself could carry data away.
        if !is_listed && !self.may_ask {
            return Err(
                "it is not in `sandbox.hosts` in config.yaml, and nobody is asked in the autonomous tier"
                    .into(),
            );
        }
        if !is_listed && is_browser_upkeep(name) {
            return Err(
                "browsers call it by themselves, so nobody is asked. To allow it, list it in `sandbox.hosts`"
                    .into(),
            );
        }
        let addresses = look_up(name).await?;
        let place = addresses.iter().map(|address| Place::of(*address)).max().unwrap_or(Place::Public);
        match place {
            Place::Forbidden => {
                return Err("link-local and other special addresses are never reachable".into());
            }
            _ if is_listed => {}
            Place::ThisMachine => {
                return Err("it is on this machine, and not in `sandbox.hosts` in config.yaml".into());
            }
            Place::Public | Place::Private => {
                let (answer, answered) = oneshot::channel();
                (self.tell)(Message::Question {
                    host: name.to_owned(),
                    is_private: place == Place::Private,
                    answer,
                });
                if answered.await != Ok(true) {
                    return Err("the user did not allow it".into());
                }
            }
        }
        let mut known = self.known.lock();
        if find(&known).is_none() && known.len() < MOST_NAMES {
            known.push(Arc::new(Host { name: name.to_owned(), addresses }));
        }
        find(&known).ok_or_else(|| format!("one command can reach at most {MOST_NAMES} hosts"))
    }
}

async fn look_up(name: &str) -> Result<Vec<IpAddr>, String> {
    if let Ok(address) = name.parse() {
        return Ok(vec![address]);
    } else if upstream::proxy_for(name, 443).is_some() {
        return Ok(Vec::new());
    }
    let found = tokio::net::lookup_host((name, 0))
        .await
        .map_err(|_| "no such host was found, outside the sandbox either")?;
    Ok(found.map(|address| address.ip()).collect())
}

async fn connect(host: &Host, port: u16) -> Result<TcpStream, String> {
    if host.addresses.iter().any(|address| address::is_own_server(*address, port)) {
        return Err("Skillwire's own port is never reachable".into());
    }
    let connected = match upstream::proxy_for(&host.name, port) {
        Some(proxy) => upstream::tunnel(&proxy, &host.name, port).await,
        None => {
            upstream::dial(
                &host.addresses.iter().map(|address| SocketAddr::new(*address, port)).collect::<Vec<_>>(),
            )
            .await
        }
    };
    connected.map_err(|error| format!("it cannot be reached, from outside the sandbox either: {error}"))
}
