//! Parses a skill file of any syntax into a `Skill`.

use std::ops::Range;
use std::path::Path;

use skillwire_protocol::Severity;

use super::fields::{Fields, child, words};
use super::file::{default_name, id_for};
use super::{ContextStrategy, MemoryStrategy, OutputFormat, Skill, SkillFile, misplaced, policy, triggers};
use crate::document::{Node, Pair, yaml};
use crate::frontmatter::{self, Syntax};
use crate::keys::{Key, same_name};
use crate::problem::{Parsed, Problem};
use crate::{Excerpt, SourceText, conflict, text};

const OUTPUT_FORMATS: &[(&str, OutputFormat)] = &[
    ("markdown", OutputFormat::Markdown),
    ("json", OutputFormat::Json),
    ("plain", OutputFormat::Plain),
    ("text", OutputFormat::Plain),
];
const CONTEXT_STRATEGIES: &[(&str, ContextStrategy)] = &[
    ("RelevantCode", ContextStrategy::RelevantCode),
    ("DiffOnly", ContextStrategy::DiffOnly),
    ("Documentation", ContextStrategy::Documentation),
    ("RepositoryOverview", ContextStrategy::RepositoryOverview),
    ("ModuleGraph", ContextStrategy::ModuleGraph),
];
const MEMORY_STRATEGIES: &[(&str, MemoryStrategy)] = &[
    ("HistoricalTasks", MemoryStrategy::HistoricalTasks),
    ("RecentArtifacts", MemoryStrategy::RecentArtifacts),
    ("RelatedArtifacts", MemoryStrategy::RelatedArtifacts),
    ("Combined", MemoryStrategy::Combined),
];

/// The parts of a skill file, in a form that no longer depends on its syntax.
struct Contents {
    tree: Node,
    body: Range<usize>,
    syntax: Syntax,
    /// It is written as a YAML skill, where an empty list of tools means none.
    is_yaml: bool,
}

pub fn parse_skill(path: &Path, bytes: &[u8]) -> Parsed<Skill> {
    Parsed::by(path, |problems| {
        let Some(file) = SkillFile::of(path) else { return Ok(None) };
        let source = text::read(bytes)?;
        let text = text::with_unix_line_ends(&source);
        let Some(contents) = contents(file, &text, problems)? else { return Ok(None) };
        let tree = misplaced::settled(&text, &contents.tree, contents.syntax, problems)?;
        let mut fields = Fields::new(&text, &tree, problems)?;
        let (source, body) = SourceText::with_excerpt(&source, &text, contents.body);
        if !is_a_skill(file, &body, &mut fields)? {
            return Ok(None);
        }
        let mut skill = Skill {
            path: path.to_owned(),
            dir: path.parent().filter(|_| file == SkillFile::Directory).map(Path::to_owned),
            source,
            hash: text::hash(bytes),
            instructions: body,
            auto: true,
            ..Skill::default()
        };
        read_prompt(&mut fields, &mut skill);
        read_model(&mut fields, &mut skill)?;
        policy::read(&fields, contents.is_yaml, &mut skill)?;
        triggers::read(&mut fields, contents.is_yaml, &mut skill)?;
        let is_triggered = fields
            .known
            .iter()
            .any(|(key, pair)| matches!(key, Key::Trigger | Key::Triggers) && !pair.value.items().is_empty());
        skill.ambient = contents.syntax == Syntax::Toml && !is_triggered;
        read_labels(&mut fields, &mut skill);
        Ok(Some(skill))
    })
}

/// The id that a broken file most likely means to have, so that it still shadows lower roots.
pub fn claimed_id(path: &Path, bytes: &[u8]) -> String {
    let start = &bytes[..bytes.len().min(64 * 1024)];
    let (text, ..) = encoding_rs::UTF_8.decode(start);
    let text = text::with_unix_line_ends(&text);
    let head = match frontmatter::split(&text, &mut Vec::new()) {
        Ok(parts) if SkillFile::of(path) != Some(SkillFile::Yaml) => {
            parts.head.map_or("", |head| &text[head.range])
        }
        _ => &text,
    };
    let written = head.lines().find_map(|line| {
        let (key, value) = line.split_once([':', '='])?;
        (same_name(key, "name") && !key.starts_with([' ', '\t', '-', '#']))
            .then(|| value.split(" #").next())?
    });
    id_for(written.unwrap_or_default(), path)
}

fn contents(file: SkillFile, text: &str, problems: &mut Vec<Problem>) -> Result<Option<Contents>, Problem> {
    if text.trim().is_empty() {
        return Err(Problem::error("empty-file", "the file is empty")
            .line(1)
            .fix("Write the skill, or delete the file."));
    }
    // Notes that are no skill may hold anything.
    if file != SkillFile::FlatMarkdown || frontmatter::has_fence(text) {
        conflict::check(text, problems)?;
    }
    if file == SkillFile::Yaml {
        let tree = yaml::parse(text, 1)?;
        if !tree.is_map() {
            return Err(Problem::error("yaml-syntax", "the file is not a set of `key: value` lines")
                .at(tree.start)
                .fix(
                    "Write one skill in a file, with keys such as `name`, `description` and `personality`.",
                ));
        }
        return Ok(Some(Contents { tree, body: 0..0, syntax: Syntax::Yaml, is_yaml: true }));
    }
    let mut parts = frontmatter::split(text, problems)?;
    if parts.head.is_none() && file == SkillFile::FlatMarkdown {
        return Ok(None);
    }
    // A YAML skill that was saved under a Markdown name keeps its meaning. As frontmatter it would have no limit.
    let is_bare = !frontmatter::has_fence(text);
    let is_yaml_skill = |tree: &Node| {
        let is_telling = |name: &str| matches!(Key::of(name), Some(Key::Instructions | Key::Tools));
        tree.pairs().iter().any(|pair| pair.name().starts_with(char::is_lowercase) && is_telling(pair.name()))
    };
    if let Some(tree) = is_bare.then(|| yaml::parse(text, 1).ok()).flatten().filter(is_yaml_skill) {
        let problem =
            Problem::warning("misplaced-frontmatter", "the file is YAML, and was read as a YAML skill");
        problems.retain(|earlier| earlier.code != problem.code);
        problems.push(problem.line(1).fix("Save it as NAME.yaml, outside any skill's directory."));
        return Ok(Some(Contents { tree, body: 0..0, syntax: Syntax::Yaml, is_yaml: true }));
    }
    let tree = frontmatter::all_keys(text, &mut parts, problems)?;
    let has_tools = tree.pairs().iter().any(|pair| Key::of(pair.name()) == Some(Key::Tools));
    Ok(Some(Contents { tree, syntax: parts.syntax(), body: parts.body, is_yaml: is_bare && has_tools }))
}

/// Tells skills from the other YAML and Markdown in their folder, such as CI workflows and pages of a site.
fn is_a_skill(file: SkillFile, body: &str, fields: &mut Fields) -> Result<bool, Problem> {
    let is_telling = |key: Key| match key {
        Key::Name => file != SkillFile::Yaml,
        Key::Version | Key::Tags => false,
        _ => true,
    };
    let has_skill_keys = fields.known.iter().any(|(key, _)| is_telling(*key));
    if file != SkillFile::Directory
        && !has_skill_keys
        && !fields.unknown.is_empty()
        && fields.problems.is_empty()
    {
        let note = Problem::new(
            Severity::Info,
            "not-a-skill",
            "the file has none of a skill's keys, so it is skipped",
        );
        fields.problems.push(note.line(1).fix("If it is a skill, give it a `description`."));
        return Ok(false);
    }
    let texts = [Key::Instructions, Key::Rules].map(|key| fields.all(key)).concat();
    let is_blank =
        |pair: &&Pair| pair.value.items().iter().all(|item| item.is_null() || item.text() == Some(""));
    if body.is_empty() && texts.iter().all(is_blank) {
        let is_yaml = file == SkillFile::Yaml;
        let emptied = texts.iter().find(|pair| pair.value.scalar().is_some());
        let is_unfinished = is_yaml && (!has_skill_keys || emptied.is_some());
        let severity = if is_unfinished { Severity::Error } else { Severity::Warning };
        let fix =
            if is_yaml { "Write them under `personality`." } else { "Write them below the frontmatter." };
        let problem = Problem::new(severity, "no-instructions", "the skill has no instructions");
        fields.problems.push(problem.line(emptied.map_or(1, |pair| pair.key.start.line)).fix(fix));
    }
    Ok(true)
}

fn read_prompt(fields: &mut Fields, skill: &mut Skill) {
    let mut parts = fields.sentences(Key::Instructions);
    if !parts.is_empty() {
        parts.push(skill.instructions.to_string());
        skill.instructions = Excerpt::from(parts.join("\n\n").trim_end());
    }
    let name = fields.text(Key::Name).unwrap_or_else(|| default_name(&skill.path));
    // A name goes into log lines and terminals.
    skill.name = name.replace(char::is_control, " ");
    skill.id = id_for(&skill.name, &skill.path);
    skill.description =
        fields.text(Key::Description).unwrap_or_else(|| frontmatter::summary(&skill.instructions));
    skill.rules = fields.sentences(Key::Rules);
    skill.output_format = fields.choice(Key::OutputFormat, OUTPUT_FORMATS).unwrap_or_default();
    skill.context_strategy = fields.choice(Key::ContextStrategy, CONTEXT_STRATEGIES);
    skill.memory_strategy = fields.choice(Key::MemoryStrategy, MEMORY_STRATEGIES);
}

pub(super) fn read_model(fields: &mut Fields, skill: &mut Skill) -> Result<(), Problem> {
    let model = fields.one(Key::Model);
    // Of a list of preferences, the first counts.
    let choice = model.and_then(|pair| pair.value.items().first());
    if let (Some(pair), Some(choice)) = (model, choice) {
        skill.model = model_name(pair, choice)?.filter(|name| !name.is_empty() && name != "inherit");
    }
    let setting = |fields: &mut Fields<'_>, key: Key| {
        let inner = choice.into_iter().flat_map(Node::pairs).find(|pair| Key::of(pair.name()) == Some(key));
        fields.one(key).or(inner).cloned()
    };
    if let Some(pair) = setting(fields, Key::Temperature) {
        skill.temperature = fields.number(&pair, "a number from 0 to 2", |value| (0.0..=2.0).contains(value));
    }
    if let Some(pair) = setting(fields, Key::MaxTokens) {
        skill.max_tokens = fields.number(&pair, "a whole number above 0", |value| *value > 0);
    }
    Ok(())
}

/// A provider with no model is refused: the default model may be a hosted one.
fn model_name(pair: &Pair, choice: &Node) -> Result<Option<String>, Problem> {
    let part = |name: &str| child(choice, name).and_then(Node::text);
    match (part("provider"), choice.text().or(part("name")).or(part("model")).or(part("id"))) {
        (Some(provider), Some(name)) => Ok(Some(format!("{provider}:{name}"))),
        (Some(_), None) => {
            Err(policy::unreadable(pair, "it has a provider and no name", "Add the model's `name`."))
        }
        (None, name) => Ok(name.map(String::from)),
    }
}

fn read_labels(fields: &mut Fields, skill: &mut Skill) {
    skill.hints.extend(fields.sentences(Key::WhenToUse));
    skill.argument_hint = fields.text(Key::ArgumentHint);
    skill.tags = fields.words(Key::Tags);
    skill.examples = fields.sentences(Key::Examples);
    skill.counter_examples = fields.sentences(Key::CounterExamples);
    skill.delegates = fields.words(Key::Delegates);
    skill.channel = fields.text(Key::Channel);
    skill.version = fields.text(Key::Version);
    // The Agent Skills specification has no place for these but `metadata`.
    if let Some(metadata) = fields.unknown.iter().find(|pair| same_name(pair.name(), "metadata")) {
        let version = child(&metadata.value, "version").and_then(Node::text);
        skill.version = skill.version.take().or(version.map(String::from));
        if let Some(tags) = child(&metadata.value, "tags").filter(|_| skill.tags.is_empty()) {
            skill.tags = words(tags);
        }
    }
    let foreign = fields.all(Key::Requires).into_iter().filter(|pair| child(&pair.value, "tools").is_none());
    let unknown = fields.unknown.iter().copied().chain(foreign);
    skill.extra = unknown.map(|pair| (pair.name().to_owned(), pair.value.to_json_as_written())).collect();
}
