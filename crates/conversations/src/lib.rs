//! Reading and deleting what is kept of runs: conversations, memory and retention.

mod conversations;
mod memory;
mod retention;
mod spending;

pub use conversations::Conversations;
pub use memory::Memories;
pub use retention::expire_runs;
pub use spending::spending;
