//! The MCP client: each configured server's tools, for as long as the server answers.

mod connection;
mod endpoint;
mod results;
mod server;
mod tools;

pub(crate) use self::endpoint::{secrets, validate};
pub(crate) use self::server::Server;
pub(crate) use self::tools::stand_in;
