//! A pipeline whose shape has been checked: it has no cycle, and every edge and template names a stage.

mod arguments;
mod call;
mod check;
mod fingerprint;
mod graph;
mod items;
mod json;
mod output_schema;
mod parse;
mod shell;
mod stage;
mod template;
mod trust;
mod values;

use std::path::PathBuf;
use std::sync::Arc;

use skillwire_protocol::PipelineFile;

pub use self::arguments::fill_args;
pub use self::call::{TEXT_VARIABLE, fill_call};
pub use self::check::{StageFacts, check_pipeline};
pub use self::fingerprint::{Fingerprint, StageFiles, counterparts, fingerprints};
pub use self::items::items;
pub use self::json::{Json, as_member};
pub use self::output_schema::OutputSchema;
pub use self::parse::{build_pipeline, parse_pipeline};
pub use self::stage::{Action, action};
pub use self::template::{FILES_OF, TemplateError, fill_template, template_files, template_names};
pub use self::values::{ValueError, holds};

pub const MAX_STAGES: usize = 5_000;
/// How many pipelines may run inside each other, the outermost included.
pub const MAX_NESTING: usize = 8;
pub const MAX_ITEMS: usize = 10_000;
pub const MAX_CONCURRENCY: u32 = 64;
pub const MAX_LOOP_ROUNDS: u32 = 100;
pub const MAX_RETRIES: u32 = 10;
pub const MAX_TIMEOUT_SECONDS: f64 = 86_400.0;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Pipeline {
    /// The file's stem.
    pub id: String,
    pub path: PathBuf,
    pub source: Arc<str>,
    /// SHA-256 of the file's bytes.
    pub hash: String,
    pub file: PipelineFile,
    /// One for each of `file.stages`, in the same order.
    pub nodes: Vec<Node>,
    /// Every stage's index, each after those of the stages that it follows.
    pub order: Vec<usize>,
}

/// A stage's place in the graph. Stages are named by their index.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Node {
    pub incoming: Vec<Edge>,
    /// The stages with an edge from this one, once for each such edge.
    pub followers: Vec<usize>,
    /// The earlier stages that its templates name.
    pub references: Vec<usize>,
    pub schema: Option<Arc<OutputSchema>>,
    /// The key of a text that the stage works with, and that YAML has cut short at a `#`. The stage cannot run.
    pub cut_text: Option<String>,
    /// The line on which the stage begins.
    pub line: Option<u32>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Edge {
    pub from: usize,
    /// `None` is the usual way out.
    pub port: Option<skillwire_protocol::Port>,
}
