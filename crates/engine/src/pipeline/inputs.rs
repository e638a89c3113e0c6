//! What travels on edges, and what the graph hands a stage.

use std::collections::HashMap;
use std::sync::Arc;

use skillwire_catalog::{FILES_OF, template_files};
use skillwire_protocol::{FileInfo, Stage};

use super::Frame;
use crate::run::{Halt, merge_files};

/// A stage's output, which all of its edges share.
#[derive(Clone)]
pub(super) struct Payload {
    pub text: Arc<str>,
    pub files: Arc<[FileInfo]>,
}

impl Payload {
    pub fn new(text: &str, files: Vec<FileInfo>) -> Self {
        Self { text: text.into(), files: files.into() }
    }
}

pub(super) struct Inputs<'a> {
    /// What is on each edge that was taken, with the stage that it comes from.
    pub edges: Vec<(&'a str, Payload)>,
    /// The outputs that its templates name. A stage that was skipped has none.
    pub named: HashMap<String, Option<Payload>>,
}

/// The files that a stage's templates name.
#[derive(Default)]
pub(super) struct NamedFiles {
    /// The text for each placeholder: paths, one on a line.
    pub paths: HashMap<String, String>,
    /// Those that come from elsewhere than the stage's edges.
    pub further: Vec<FileInfo>,
}

impl Inputs<'_> {
    /// `brought` is what the edges bring.
    pub async fn named_files(
        &self,
        frame: &Frame<'_>,
        stage: &Stage,
        brought: &[FileInfo],
    ) -> Result<NamedFiles, Halt> {
        let mut named = NamedFiles::default();
        for placeholder in template_files(stage) {
            let source = placeholder.strip_prefix(FILES_OF).unwrap_or("input");
            let files = match source {
                "input" => brought,
                "message" => frame.files,
                stage => {
                    self.named.get(stage).and_then(Option::as_ref).map_or(&[][..], |output| &output.files)
                }
            };
            let mut paths = Vec::new();
            for file in files {
                paths.push(frame.run.path_of(file).await?);
            }
            if source != "input" {
                named.further.extend_from_slice(files);
            }
            named.paths.insert(placeholder.to_owned(), paths.join("\n"));
        }
        Ok(named)
    }
}

/// One text as it is, and several under the ids of their stages.
pub(super) fn joined(outputs: &[(&str, Payload)]) -> String {
    let section = |(id, output): &(&str, Payload)| format!("## {id}\n\n{}", output.text);
    match outputs {
        [(_, only)] => only.text.to_string(),
        _ => outputs.iter().map(section).collect::<Vec<_>>().join("\n\n"),
    }
}

pub(super) fn all_files(outputs: &[(&str, Payload)]) -> Vec<FileInfo> {
    merge_files(outputs.iter().flat_map(|(_, output)| output.files.iter()))
}
