//! Changes to users' files that keep their comments, order, style and line ends.
//!
//! Every result is read back before it is handed out, so an edit is either right or refused.

mod comments;
mod matching;
mod outline;
mod render;
mod rewrite;
mod skill;
mod stages;

use serde_json::Value;
use skillwire_protocol::PipelineFile;

use self::rewrite::{Rewriter, Stages};
pub use self::skill::{add_example, rename_skill, set_delegates, set_handler};
pub use self::stages::{Origin, holds_stages, render_stages};
use crate::document::yaml;
use crate::problem::Problem;
use crate::text::with_unix_line_ends;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum EditError {
    #[error("the file cannot be read ({0}); correct it in an editor first")]
    Unreadable(String),
    #[error("the change cannot be made without altering other parts of the file; make it in an editor")]
    Unsupported,
    #[error("the {0} is empty; write one with letters or digits")]
    Empty(&'static str),
}

impl From<Problem> for EditError {
    fn from(problem: Problem) -> Self {
        let place = problem.line.map(|line| format!("line {line}: ")).unwrap_or_default();
        EditError::Unreadable(place + &problem.message)
    }
}

/// The smallest change to `text` after which it reads as `wanted`.
pub fn edit_yaml(text: &str, wanted: &Value) -> Result<String, EditError> {
    if matching::same(&yaml::parse(&with_unix_line_ends(text), 1)?, wanted) {
        return Ok(text.to_owned());
    }
    Ok(with_line_ends_of(text, rewritten(&workable(text), wanted, None)?))
}

/// With Unix line ends, and one after the last line.
fn workable(text: &str) -> String {
    let unix = with_unix_line_ends(text).into_owned();
    if unix.is_empty() || unix.ends_with('\n') { unix } else { unix + "\n" }
}

fn rewritten(text: &str, wanted: &Value, stages: Option<Stages>) -> Result<String, EditError> {
    let tree = yaml::parse(text, 1)?;
    let root = outline::outline(text, &tree);
    [false, true]
        .into_iter()
        .map(|cautious| Rewriter { text, cautious, stages, in_stage: false }.document(&root, wanted))
        .find(|new| yaml::parse(new, 1).is_ok_and(|tree| matching::same(&tree, wanted)))
        .ok_or(EditError::Unsupported)
}

/// The text of a pipeline's file. A new stage takes one line when it is short.
pub fn render_pipeline(existing: Option<&str>, file: &PipelineFile) -> Result<String, EditError> {
    let wanted = serde_json::to_value(file).map_err(|_| EditError::Unsupported)?;
    edit_yaml(existing.unwrap_or_default(), &wanted)
}

fn with_line_ends_of(original: &str, unix: String) -> String {
    match original.find(['\r', '\n']).map(|offset| &original[offset..]) {
        Some(rest) if rest.starts_with("\r\n") => unix.replace('\n', "\r\n"),
        Some(rest) if rest.starts_with('\r') => unix.replace('\n', "\r"),
        _ => unix,
    }
}
