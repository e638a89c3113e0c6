//! Parses a file or an editor's draft into a `Pipeline`, with every check that needs no other file.

use std::path::Path;
use std::sync::Arc;

use skillwire_protocol::{PipelineFile, Severity};

use super::graph::Graph;
use super::{MAX_STAGES, OutputSchema, Pipeline, stage};
use crate::document::{self, Hashes, Node};
use crate::problem::{Parsed, Problem};
use crate::text;

pub fn parse_pipeline(path: &Path, bytes: &[u8]) -> Parsed<Pipeline> {
    Parsed::by(path, |problems| {
        let source = text::read(bytes)?;
        let (file, tree): (PipelineFile, Node) =
            document::typed(&source).map_err(|problem| on_its_stage(problem, &source))?;
        let written = tree.pair("stages").map(|pair| pair.value.items()).unwrap_or_default();
        let lines = text::with_unix_line_ends(&source);
        let hashes = Hashes::of(&lines);
        let shown = written
            .iter()
            .chain([&tree])
            .flat_map(|node| cut_pairs(&hashes, node, &["name", "description", "trigger", "approval"]));
        problems.extend(shown.map(|pair| cut_text(Severity::Warning, pair.name()).at(pair.key.start)));
        let mut pipeline = build(path, file, written, problems)?;
        for (node, stage) in pipeline.nodes.iter_mut().zip(written) {
            node.cut_text = cut_pairs(&hashes, stage, &["input", "args", "branch", "loop"])
                .next()
                .map(|pair| pair.name().to_owned());
        }
        Ok(Some(Pipeline { source: Arc::clone(&source), hash: text::hash(bytes), ..pipeline }))
    })
}

/// For a draft from the editor, which has no text yet: its `source` and `hash` are empty, and nothing has a line.
pub fn build_pipeline(path: &Path, file: PipelineFile) -> Parsed<Pipeline> {
    Parsed::by(path, |problems| build(path, file, &[], problems).map(Some))
}

fn build(
    path: &Path,
    file: PipelineFile,
    written: &[Node],
    problems: &mut Vec<Problem>,
) -> Result<Pipeline, Problem> {
    check_whole(&file)?;
    let mut graph = Graph::wire(&file.stages);
    let order = graph.order();
    if let Some(order) = &order {
        graph.resolve_references(order);
    }
    let Graph { mut nodes, problems: mut found, .. } = graph;
    for (index, (stage, node)) in file.stages.iter().zip(&mut nodes).enumerate() {
        node.line = written.get(index).map(|stage| stage.start.line);
        found.extend(stage::check(stage).into_iter().map(|(key, problem)| (index, key, problem)));
        match stage.schema.as_ref().map(OutputSchema::compile).transpose() {
            Ok(schema) => node.schema = schema.map(Arc::new),
            Err(error) => {
                let fix = "Write a JSON Schema with no `$ref` to another file, such as `{ type: object }`.";
                found.push((index, "schema", Problem::error("invalid-schema", error.to_string()).fix(fix)));
            }
        }
    }
    problems.extend(found.into_iter().map(|(index, key, problem)| {
        let key_line = written.get(index).and_then(|stage| stage.pair(key)).map(|pair| pair.key.start.line);
        problem.stage(&file.stages[index].id, key_line.or(nodes[index].line))
    }));
    Ok(Pipeline {
        id: path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
        path: path.to_owned(),
        file,
        nodes,
        order: order.unwrap_or_default(),
        ..Pipeline::default()
    })
}

/// Those of these keys whose text ends early, at a `#` that does not look like a comment.
fn cut_pairs<'a>(
    hashes: &Hashes<'_>,
    node: &'a Node,
    keys: &[&str],
) -> impl Iterator<Item = &'a document::Pair> {
    node.pairs()
        .iter()
        .filter(|pair| keys.contains(&pair.name()) && hashes.restored(&pair.value, |_| true).is_some())
}

pub(super) fn cut_text(severity: Severity, key: &str) -> Problem {
    Problem::new(severity, "cut-text", format!("`{key}` ends at a `#`, which starts a comment"))
        .fix("Put the text in quotes, or a space after the `#` of a comment.")
}

/// serde names the place of a wrong key or type as `stages[2].after`.
fn on_its_stage(problem: Problem, source: &str) -> Problem {
    let id = || {
        let index: usize = problem.message.strip_prefix("stages[")?.split_once(']')?.0.parse().ok()?;
        let tree = document::yaml::parse(&text::with_unix_line_ends(source), 1).ok()?;
        Some(tree.pair("stages")?.value.items().get(index)?.pair("id")?.value.text()?.to_owned())
    };
    match (id(), problem.line) {
        (Some(id), line) => problem.stage(&id, line),
        (None, _) => problem,
    }
}

fn check_whole(file: &PipelineFile) -> Result<(), Problem> {
    let count = file.stages.len();
    let off_board =
        file.layout.iter().flatten().find(|(_, place)| !place.iter().all(|number| number.is_finite()));
    if count == 0 {
        Err(Problem::error("no-stages", "the pipeline has no stages")
            .fix("Add one, such as `{ id: plan, skill: planner }`."))
    } else if count > MAX_STAGES {
        Err(Problem::error(
            "too-large",
            format!("the pipeline has {count} stages, and may have {MAX_STAGES}"),
        )
        .fix("Move some of them into a sub-pipeline."))
    } else if let Some((id, _)) = off_board {
        Err(Problem::error("invalid-value", format!("`layout` has no finite place for `{id}`"))
            .fix("Remove that entry."))
    } else {
        Ok(())
    }
}
