//! Telling whether a stage is still the same after its pipeline was edited, even under another id.

use std::collections::HashMap;

use serde_json::{Value, json};
use skillwire_protocol::{ForEach, JoinFormat, Stage};

use super::template::{FILES_OF, placeholders};
use super::{MAX_NESTING, Pipeline};
use crate::text::hash;

/// Hashes of everything that decides a stage's result, including all the stages before it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Fingerprint {
    /// What the stage is asked to do, and with which input.
    pub task: String,
    /// The same, and how it is done: its model, tools and schema, and the text of its skill or sub-pipeline.
    pub whole: String,
}

/// The files that stages name.
pub trait StageFiles {
    /// The hash of the skill's file.
    fn skill(&self, name: &str) -> Option<&str>;
    fn pipeline(&self, name: &str) -> Option<&Pipeline>;
}

/// One for each stage, in the file's order.
pub fn fingerprints(pipeline: &Pipeline, files: &dyn StageFiles) -> Vec<Fingerprint> {
    Hasher { files, pipelines: HashMap::new() }.stages(pipeline, 0)
}

/// For each stage of `new`, the stage of `old` that it was: the one with its id, or else its only twin among those
/// whose id is gone.
pub fn counterparts(
    old: (&Pipeline, &[Fingerprint]),
    new: (&Pipeline, &[Fingerprint]),
) -> Vec<Option<usize>> {
    let mut unmatched: HashMap<&str, usize> =
        old.0.file.stages.iter().map(|stage| &*stage.id).zip(0..).collect();
    let mut found: Vec<Option<usize>> =
        new.0.file.stages.iter().map(|stage| unmatched.remove(&*stage.id)).collect();
    let mut by_content: HashMap<&str, Vec<usize>> = HashMap::new();
    for index in unmatched.into_values() {
        by_content.entry(&old.1[index].whole).or_default().push(index);
    }
    for (counterpart, print) in found.iter_mut().zip(new.1).filter(|(counterpart, _)| counterpart.is_none()) {
        if let Some(&[only]) = by_content.remove(&*print.whole).as_deref() {
            *counterpart = Some(only);
        }
    }
    found
}

struct Hasher<'a> {
    files: &'a dyn StageFiles,
    /// The sub-pipelines that were hashed already, by name.
    pipelines: HashMap<String, String>,
}

impl Hasher<'_> {
    fn stages(&mut self, pipeline: &Pipeline, depth: usize) -> Vec<Fingerprint> {
        let stages = &pipeline.file.stages;
        let mut prints = vec![Fingerprint::default(); stages.len()];
        for &index in &pipeline.order {
            let (stage, node) = (&stages[index], &pipeline.nodes[index]);
            // The ids of the stages before it are part of its input only as headings or keys.
            let shows_ids = node.incoming.len() > 1 || stage.join == Some(JoinFormat::Json);
            let edges = node.incoming.iter();
            let edges = edges.map(|edge| {
                json!([prints[edge.from].whole, edge.port, shows_ids.then_some(&stages[edge.from].id)])
            });
            let named = node
                .references
                .iter()
                .map(|&earlier| (&*stages[earlier].id, &*prints[earlier].whole))
                .collect();
            let task = digest(&json!([task(stage, &named), edges.collect::<Value>()]));
            let skill = stage.skill.as_deref().and_then(|name| self.files.skill(name));
            let inner = stage.pipeline.as_deref().map(|name| self.pipeline(name, depth + 1));
            let whole =
                digest(&json!([task, stage.model, stage.tools, stage.schema, stage.r#loop, skill, inner]));
            prints[index] = Fingerprint { task, whole };
        }
        prints
    }

    fn pipeline(&mut self, name: &str, depth: usize) -> String {
        if let Some(known) = self.pipelines.get(name) {
            return known.clone();
        }
        let Some(pipeline) = self.files.pipeline(name).filter(|_| depth < MAX_NESTING) else {
            return String::new();
        };
        let wholes = self.stages(pipeline, depth).into_iter().map(|print| print.whole);
        let digest = digest(&wholes.collect());
        self.pipelines.insert(name.to_owned(), digest.clone());
        digest
    }
}

/// The stage without its id, its edges, and the settings that cannot change what it is asked.
fn task(stage: &Stage, named: &HashMap<&str, &str>) -> Value {
    let passes_settings_on = stage.pipeline.is_some();
    let asked = Stage {
        id: String::new(),
        after: None,
        input: stage.input.as_deref().map(|template| without_ids(template, named)),
        args: stage.args.clone().map(|args| args_without_ids(args, named)),
        for_each: stage.for_each.clone().map(|for_each| ForEach { concurrency: None, ..for_each }),
        r#loop: None,
        model: stage.model.clone().filter(|_| passes_settings_on),
        tools: stage.tools.clone().filter(|_| passes_settings_on),
        timeout: None,
        retries: None,
        allow_truncated: None,
        schema: None,
        ..stage.clone()
    };
    json!([asked, stage.r#loop.is_some()])
}

/// The template, with each stage that it names replaced by that stage's fingerprint.
fn without_ids(template: &str, named: &HashMap<&str, &str>) -> String {
    let mut text = String::new();
    let mut copied = 0;
    for placeholder in placeholders(template) {
        if let Some((name, field)) = placeholder.parts()
            && let source = name.strip_prefix(FILES_OF).unwrap_or(name)
            && let Some(print) = named.get(source)
        {
            text.extend([
                &template[copied..placeholder.range.start],
                "{{",
                &name[..name.len() - source.len()],
                print,
                field.unwrap_or_default(),
                "}}",
            ]);
            copied = placeholder.range.end;
        }
    }
    text + &template[copied..]
}

fn args_without_ids(args: Value, named: &HashMap<&str, &str>) -> Value {
    match args {
        Value::String(template) => without_ids(&template, named).into(),
        Value::Array(items) => items.into_iter().map(|item| args_without_ids(item, named)).collect(),
        Value::Object(mut fields) => {
            fields.sort_keys();
            fields.into_iter().map(|(key, value)| (key, args_without_ids(value, named))).collect()
        }
        other => other,
    }
}

fn digest(value: &Value) -> String {
    hash(value.to_string().as_bytes())
}
