//! Builds a tree from the YAML parser's events, with limits on nesting and on how far aliases may expand.

use std::collections::{BTreeSet, HashMap};

use saphyr_parser::{Event, Marker, Parser, ScalarStyle, ScanError, Span};

use super::padding::{self, Padding};
use super::{Kind, Mark, Node, Pair, Style, locate};
use crate::problem::Problem;
use crate::text::line_at;

const MAX_DEPTH: usize = 64;
/// What all of a document's aliases may add to it, in bytes.
const MAX_EXPANSION: usize = 1024 * 1024;
/// The bytes that each node is charged against that limit, besides its text.
const NODE_WEIGHT: usize = 16;

/// A finished node, with what it would cost if its aliases were written out.
#[derive(Clone)]
struct Built {
    node: Node,
    weight: usize,
    height: usize,
}

struct Open {
    start: Mark,
    style: Style,
    anchor: usize,
    children: Vec<Node>,
    weight: usize,
    height: usize,
}

#[derive(Default)]
struct Builder {
    first_line: u32,
    padded: BTreeSet<usize>,
    open: Vec<Open>,
    anchors: HashMap<usize, Built>,
    expansion: usize,
    root: Option<Node>,
    last_scalar: Option<(Style, Span)>,
}

/// Reads one document, which begins on `first_line` of its file. An empty one is an empty map.
pub(crate) fn parse(text: &str, first_line: u32) -> Result<Node, Problem> {
    // The parser takes a NUL for the end of the text, and would drop the rest in silence.
    if let Some(offset) = text.find('\0') {
        return Err(Problem::error("yaml-syntax", "the line holds a NUL character")
            .line(first_line - 1 + line_at(text, offset))
            .fix("Delete it, and save the file as UTF-8."));
    }
    let mut padding = Padding::new(text);
    let mut earlier = None;
    loop {
        let mut builder = Builder { first_line, padded: padding.lines.clone(), ..Builder::default() };
        let Some(error) = builder.run(&padding.text)? else {
            return Ok(builder.root.unwrap_or_else(|| Node::map(Vec::new())));
        };
        // Trouble within padded lines means that a quote was never closed, which the earlier error says.
        if let Some(problem) = earlier.filter(|_| padding.lines.last() >= Some(&error.marker().line())) {
            return Err(problem);
        }
        let problem = builder.explain(&error, text);
        if padding.mend(&error).is_none() {
            return Err(problem);
        }
        earlier = Some(problem);
    }
}

impl Builder {
    /// Gives the parser's complaint, if it has one.
    fn run(&mut self, text: &str) -> Result<Option<ScanError>, Problem> {
        for event in Parser::new_from_str(text) {
            match event {
                Ok((event, span)) => self.take(event, span)?,
                Err(error) => return Ok(Some(error)),
            }
        }
        Ok(None)
    }

    fn mark(&self, marker: &Marker) -> Mark {
        let shift = if self.padded.contains(&marker.line()) { padding::WIDTH } else { 0 };
        Mark {
            line: marker.line() as u32 + self.first_line - 1,
            column: marker.col().saturating_sub(shift) as u32,
        }
    }

    fn take(&mut self, event: Event, span: Span) -> Result<(), Problem> {
        let (start, end) = (self.mark(&span.start), self.mark(&span.end));
        match event {
            Event::Scalar(text, style, anchor, _) => {
                let style = match style {
                    ScalarStyle::Plain => Style::Plain,
                    ScalarStyle::SingleQuoted | ScalarStyle::DoubleQuoted => Style::Quoted,
                    ScalarStyle::Literal | ScalarStyle::Folded => Style::Block,
                };
                self.last_scalar = Some((style, span));
                let node = Node { end, ..Node::new(Kind::Scalar(text.as_ref().into()), style, start) };
                self.add(Built { node, weight: NODE_WEIGHT + text.len(), height: 0 }, anchor)
            }
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                if self.open.len() >= MAX_DEPTH {
                    return Err(too_deep(start));
                }
                // Only a bracket takes up room.
                let in_flow = self.open.last().is_some_and(|open| open.style == Style::Flow);
                let style = if span.is_empty() && !in_flow { Style::Block } else { Style::Flow };
                self.open.push(Open {
                    start,
                    style,
                    anchor,
                    children: Vec::new(),
                    weight: NODE_WEIGHT,
                    height: 1,
                });
                Ok(())
            }
            Event::SequenceEnd => self.close(start, |items| Ok(Kind::List(items.into()))),
            Event::MappingEnd => self.close(start, paired),
            Event::Alias(anchor) => self.alias(anchor, start, end),
            _ => Ok(()),
        }
    }

    fn close(&mut self, end: Mark, kind: fn(Vec<Node>) -> Result<Kind, Problem>) -> Result<(), Problem> {
        let Some(open) = self.open.pop() else { return Ok(()) };
        let node = Node { end, ..Node::new(kind(open.children)?, open.style, open.start) };
        self.add(Built { node, weight: open.weight, height: open.height }, open.anchor)
    }

    fn alias(&mut self, anchor: usize, start: Mark, end: Mark) -> Result<(), Problem> {
        let refuse =
            |message: &str| Problem::error("yaml-aliases", message).at(start).fix("Write the value out.");
        let built = self
            .anchors
            .get(&anchor)
            .cloned()
            .ok_or_else(|| refuse("the alias stands inside its own anchor"))?;
        self.expansion += built.weight;
        if self.expansion > MAX_EXPANSION {
            return Err(refuse("the aliases expand to more than 1 MiB"));
        }
        if self.open.len() + built.height > MAX_DEPTH {
            return Err(too_deep(start));
        }
        self.add(Built { node: Node { alias: true, start, end, ..built.node }, ..built }, 0)
    }

    fn add(&mut self, built: Built, anchor: usize) -> Result<(), Problem> {
        if anchor != 0 {
            self.anchors.insert(anchor, built.clone());
        }
        if let Some(parent) = self.open.last_mut() {
            parent.weight += built.weight;
            parent.height = parent.height.max(built.height + 1);
            parent.children.push(built.node);
        } else if built.node.is_null() {
            // A stray `---` makes an empty document.
        } else if self.root.is_some() {
            return Err(Problem::error("yaml-syntax", "a second YAML document begins here")
                .at(built.node.start)
                .fix("Remove the `---` above, or move what follows it into a file of its own."));
        } else {
            self.root = Some(built.node);
        }
        Ok(())
    }

    /// Turns the parser's complaint into a cause and a fix, on the line that a person has to change.
    fn explain(&self, error: &ScanError, text: &str) -> Problem {
        let info = error.info();
        let at = self.mark(error.marker());
        if info.contains("recursion limit") {
            return too_deep(at);
        }
        let invalid = |cause: &str| Problem::error("yaml-syntax", format!("invalid YAML: {cause}"));
        let line = text.lines().nth(error.marker().line().saturating_sub(1));
        let indentation = line.map_or("", |line| &line[..line.len() - line.trim_start().len()]);
        let unclosed = self.open.iter().rfind(|open| open.style == Style::Flow && open.start.line < at.line);
        let (problem, fix) = if indentation.contains('\t') {
            (invalid("the line is indented with a tab").at(at), "Indent with spaces.")
        } else if line.is_some_and(|line| line.starts_with("```")) {
            (invalid("the line is a Markdown code fence").at(at), "Remove the lines of backticks.")
        } else if let Some((number, cause)) = unspaced_key(text, error) {
            (invalid(cause).line(self.first_line + number as u32), "Type an ordinary space after the colon.")
        } else if info.contains("quoted scalar") && !info.contains("escape") {
            (invalid(info).at(at), "Close the quotes, and write a quote inside them as \\\" or ''.")
        } else if let Some(open) = unclosed {
            let cause = format!("this bracket is not closed, or line {} is wrong ({info})", at.line);
            (invalid(&cause).at(open.start), "Close the bracket, and put commas between the items.")
        } else if let Some(slip) = locate::slip(text, error, self.last_scalar) {
            (invalid(&slip.cause).line(self.first_line + slip.line as u32), slip.fix)
        } else if info.contains("escape") {
            (invalid(info).at(at), "Use single quotes around text with a backslash.")
        } else if info.contains("mapping values") {
            (invalid(info).at(at), "Put text that holds `: ` in quotes, and line keys up with each other.")
        } else if info.contains("anchor") {
            let cause = "without quotes, a leading `*` or `&` marks a reference to another value";
            (invalid(cause).at(at), "Put the text in quotes, as in `trigger: \"*\"`.")
        } else if info.contains("unexpected character") {
            (invalid(info).at(at), "Put text that starts with a symbol such as `@` in quotes.")
        } else {
            (invalid(info).at(at), "Check the indentation, and that every key is followed by `: `.")
        };
        let last_line = self.first_line - 1 + text.lines().count().max(1) as u32;
        if problem.line > Some(last_line) { problem.line(last_line) } else { problem }.fix(fix)
    }
}

/// `key:value` is text to YAML, so the parser may complain only on the next line. Gives the line's index.
fn unspaced_key(text: &str, error: &ScanError) -> Option<(usize, &'static str)> {
    if !error.info().contains("mapping values") && !error.info().contains("simple key") {
        return None;
    }
    let mut near =
        text.lines().enumerate().take(error.marker().line()).skip(error.marker().line().saturating_sub(2));
    near.find_map(|(index, line)| {
        let (key, rest) = line.trim_start().split_once(':')?;
        match rest.chars().next().filter(|_| key.chars().all(|c| c.is_alphanumeric() || "-_".contains(c)))? {
            ' ' | '\t' => None,
            c if c.is_whitespace() => Some((index, "a no-break space follows the colon")),
            _ => Some((index, "no space follows the colon")),
        }
    })
}

fn paired(children: Vec<Node>) -> Result<Kind, Problem> {
    let mut pairs = Vec::with_capacity(children.len() / 2);
    let mut children = children.into_iter();
    while let (Some(key), Some(value)) = (children.next(), children.next()) {
        // To YAML a no-break space is a letter, so the key would silently move to another level.
        if key.style == Style::Plain && key.scalar().is_some_and(|name| name.starts_with(char::is_whitespace))
        {
            return Err(Problem::error(
                "yaml-syntax",
                "invalid YAML: the line is indented with no-break spaces",
            )
            .at(key.start)
            .fix("Indent with ordinary spaces."));
        }
        pairs.push(Pair { key, value });
    }
    Ok(Kind::Map(pairs.into()))
}

fn too_deep(at: Mark) -> Problem {
    Problem::error("too-deep", format!("values are nested more than {MAX_DEPTH} deep"))
        .at(at)
        .fix("Flatten them.")
}
