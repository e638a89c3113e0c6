//! A scripted model server and a test app.

mod model;

pub use model::{Answer, Gate, Recorded, ScriptedModel};
