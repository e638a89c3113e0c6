//! Prompts, the step loop, plans, pipelines and approvals.
//!
//! Every way in sends [`Engine::start`] the same command. A run is a function of its own log: driving it
//! again skips what the log already holds, which is how it goes on after an approval, a failure or a crash.
//!
//! Imports run one way. docs/architecture.md has the order of the modules, and a test holds it.

mod answer;
mod budget;
mod client_history;
mod error;
mod explain;
mod export;
mod lifecycle;
mod pipeline;
mod plan;
mod record;
mod run;
mod step;
mod tokens;
mod transcript;

pub use answer::AnswerStream;
pub use error::EngineError;
pub use explain::Explainer;
pub use export::Exporter;
pub use lifecycle::{Engine, Managed, Started};
pub use record::{Activity, Observer, Operation, OperationKind, Watcher, conversation_of};
pub use run::delivery::{notice, notices};
pub use step::host_tools;
