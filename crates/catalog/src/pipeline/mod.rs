//! A pipeline whose shape has been checked: it has no cycle, and every edge and template names a stage.

use std::path::PathBuf;
use std::sync::Arc;

use skillwire_protocol::PipelineFile;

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
}

/// A stage's place in the graph. Stages are named by their index.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Node {
    pub incoming: Vec<Edge>,
    /// The stages with an edge from this one, once for each such edge.
    pub followers: Vec<usize>,
    /// The line on which the stage begins.
    pub line: Option<u32>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Edge {
    pub from: usize,
    /// A branch's label, `otherwise`, `rejected` or `error`. `None` is the usual way out.
    pub port: Option<String>,
}
