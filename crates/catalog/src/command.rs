//! User commands: prompts that `/name` expands.

use std::path::{Path, PathBuf};

use skillwire_protocol::ToolLimits;

use crate::document::{Node, Pair};
use crate::keys::{is_typo_of, misspelt, same_name};
use crate::problem::{Parsed, Problem};
use crate::skill::command_keys;
use crate::{conflict, frontmatter, text};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Command {
    /// The file's stem in lower case.
    pub name: String,
    pub description: String,
    pub path: PathBuf,
    pub model: Option<String>,
    /// `agent` or `mode`: the agent or skill that handles the expanded text.
    pub agent: Option<String>,
    /// Present when it has a key that limits tools or their rounds.
    pub limits: Option<ToolLimits>,
    pub template: String,
}

/// The name of the command in this file, even if that is broken. A space would end it in a message.
pub fn command_name(path: &Path) -> String {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    stem.split_whitespace().collect::<Vec<_>>().join("-")
}

pub fn parse_command(path: &Path, bytes: &[u8]) -> Parsed<Command> {
    Parsed::by(path, |problems| {
        let name = command_name(path);
        if name == "readme" {
            return Ok(None);
        }
        let source = text::read(bytes)?;
        let text = text::with_unix_line_ends(&source);
        conflict::check(&text, problems)?;
        let mut parts = frontmatter::split(&text, problems)?;
        let tree = frontmatter::all_keys(&text, &mut parts, problems)?;
        let template = &text[parts.body.clone()];
        if template.is_empty() {
            return Err(Problem::error("empty-file", "the command has no text")
                .line(1)
                .fix("Write its prompt."));
        }
        let keys = command_keys(&text, &tree, parts.syntax(), problems)?;
        Ok(Some(Command {
            name,
            description: keys.description.unwrap_or_else(|| frontmatter::summary(template)),
            path: path.to_owned(),
            model: keys.model,
            agent: handler(&tree, problems),
            limits: keys.limits,
            template: template.to_owned(),
        }))
    })
}

/// A misspelt `agent` counts too: to ignore it would run the command without that skill's limits.
fn handler(tree: &Node, problems: &mut Vec<Problem>) -> Option<String> {
    let value =
        |pair: &Pair| pair.value.items().first()?.text().filter(|text| !text.is_empty()).map(String::from);
    let named = |name: &str| value(tree.pairs().iter().find(|pair| same_name(pair.name(), name))?);
    named("agent").or_else(|| named("mode")).or_else(|| {
        let pair = tree.pairs().iter().find(|pair| is_typo_of(pair.name(), "agent"))?;
        problems.push(misspelt(pair, "agent"));
        value(pair)
    })
}

impl Command {
    /// Fills in `$ARGUMENTS`, `$1` to `$9` and `$$`, in one pass. Arguments that have no place are appended.
    pub fn expand(&self, arguments: &str) -> String {
        let arguments = arguments.trim();
        let words: Vec<&str> = arguments.split_whitespace().take(9).collect();
        let mut expanded = String::new();
        let mut has_place = false;
        let mut rest = self.template.as_str();
        while let Some((before, after)) = rest.split_once('$') {
            let digits = after.bytes().take_while(u8::is_ascii_digit).count();
            let (value, length) = match after.as_bytes() {
                [b'$', ..] => (None, 1),
                [digit @ b'1'..=b'9', ..] if digits == 1 => {
                    (Some(words.get(usize::from(digit - b'1')).copied().unwrap_or_default()), 1)
                }
                _ if after.starts_with("ARGUMENTS") => (Some(arguments), "ARGUMENTS".len()),
                _ => (None, 0),
            };
            has_place |= value.is_some();
            expanded.extend([before, value.unwrap_or("$")]);
            rest = &after[length..];
        }
        expanded.push_str(rest);
        if !has_place && !arguments.is_empty() {
            expanded.extend(["\n\n", arguments]);
        }
        expanded
    }
}
