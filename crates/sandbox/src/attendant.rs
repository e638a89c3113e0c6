//! What the caller does for a program while it runs.

use std::net::{Ipv4Addr, SocketAddrV4, TcpStream};

/// The address at which a program finds its name server. It asks over TCP, on port 53.
pub const NAME_SERVER: Ipv4Addr = Ipv4Addr::new(198, 18, 0, 1);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Output,
    Error,
}

/// None of these may block for long, since the program's system calls wait meanwhile.
pub trait Attendant: Send + Sync {
    /// Takes what the program has printed. False stops the program, for printing too much.
    fn print(&self, stream: Stream, bytes: &[u8]) -> bool;

    /// While this holds, the program stands still and so does its clock.
    fn is_paused(&self) -> bool;

    /// The program has begun to listen, and is reached at this address from outside.
    fn listens(&self, address: SocketAddrV4);

    /// Whether a connection to this port of the machine's own loopback goes to [`Self::connect`]. If not, it is refused.
    fn takes_local(&self, port: u16) -> bool;

    /// The program believes that it has connected to `to`, and this is the other end.
    fn connect(&self, stream: TcpStream, to: SocketAddrV4);
}
