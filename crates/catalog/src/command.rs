//! User commands: prompts that `/name` expands.

use std::path::{Path, PathBuf};

use skillwire_protocol::ToolLimits;

use crate::document::Node;
use crate::keys::{Key, same_name};
use crate::problem::{Parsed, Problem};
use crate::skill::tool_limits;
use crate::{frontmatter, text};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Command {
    /// The file's stem in lower case.
    pub name: String,
    pub description: String,
    pub path: PathBuf,
    pub model: Option<String>,
    /// `agent` or `mode`: the agent or skill that handles the expanded text.
    pub agent: Option<String>,
    /// Present when it has a key that limits tools.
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
        let parts = frontmatter::split(&text, problems)?;
        let tree = match &parts.head {
            Some(head) => frontmatter::keys(&text, head, problems)?,
            None => Node::map(Vec::new()),
        };
        parts.check_for_stray_policy(&text)?;
        let template = &text[parts.body];
        if template.is_empty() {
            return Err(Problem::error("empty-file", "the command has no text")
                .line(1)
                .fix("Write its prompt."));
        }
        for pair in tree.pairs().iter().filter(|pair| Key::meant_by(pair.name()) == Some(Key::MaxToolRounds))
        {
            let problem =
                Problem::warning("ignored-key", format!("`{}` has no effect in a command", pair.name()));
            problems.push(
                problem.at(pair.key.start).fix("Set it in a skill, and name that skill under `agent`."),
            );
        }
        let value = |name: &str| {
            let pair = tree.pairs().iter().find(|pair| same_name(pair.name(), name))?;
            pair.value.items().first()?.text().filter(|text| !text.is_empty()).map(String::from)
        };
        Ok(Some(Command {
            name,
            description: value("description").unwrap_or_else(|| frontmatter::summary(template)),
            path: path.to_owned(),
            model: value("model"),
            agent: value("agent").or_else(|| value("mode")),
            limits: tool_limits(&text, &tree, problems)?,
            template: template.to_owned(),
        }))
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
