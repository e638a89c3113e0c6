//! What every provider's HTTP has in common: connections, event streams, time limits and errors.

mod connection;
mod fault;
mod refusal;
mod sse;
mod stream;

pub(crate) use connection::{Connection, body, response};
pub(crate) use fault::Fault;
pub(crate) use refusal::Refusal;
pub(crate) use stream::stream;
