//! Writing a pipeline whose editor knows where each stage was written before, and under which id.
//!
//! A stage that comes back from an earlier version is first put into the text again, with its comments. The
//! rewriter then moves it to its place, like any other.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use serde_json::Value;
use skillwire_protocol::PipelineFile;

use super::comments::{below_end, beside, is_comment, whole_lines, within};
use super::outline::{Entry, column, line_end, line_start, outline};
use super::rewrite::Stages;
use super::{EditError, render, rewritten, with_line_ends_of, workable};
use crate::document::{Node, Style, yaml};

/// Where a stage was last written.
#[derive(Debug, Clone, Copy)]
pub struct Origin<'a> {
    /// The whole text of an earlier version of the file, or `None` for the one that is being edited.
    pub version: Option<&'a str>,
    pub id: &'a str,
}

/// Like [`super::render_pipeline`], with one origin for each stage of `file`. A stage with none is new.
pub fn render_stages(
    existing: &str,
    file: &PipelineFile,
    origins: &[Option<Origin>],
) -> Result<String, EditError> {
    let wanted = serde_json::to_value(file).map_err(|_| EditError::Unsupported)?;
    let text = workable(existing);
    let tree = yaml::parse(&text, 1)?;
    if super::matching::same(&tree, &wanted) {
        return Ok(existing.to_owned());
    }
    let Some(list) = StageList::of(&text, &tree) else { return super::edit_yaml(existing, &wanted) };
    let mut places = list.places();
    let mut kept = |origin: &Option<Origin>| places.remove(origin.filter(|it| it.version.is_none())?.id);
    let kept: Vec<Option<usize>> = origins.iter().map(&mut kept).collect();

    let returning = returning(origins, &list);
    let mut old: Vec<Option<usize>> = kept.iter().map(|place| Some((*place)? + returning.len())).collect();
    for (place, stage) in returning.iter().enumerate() {
        old[stage.position] = Some(place);
    }
    let text = list.with(returning, &kept);
    let new = rewritten(&text, &wanted, Some(Stages { list: &wanted["stages"], old: &old }))?;
    Ok(with_line_ends_of(existing, new))
}

/// Whether the text can be read as far as to find every one of the file's stages in it.
pub fn holds_stages(text: &str, file: &PipelineFile) -> bool {
    let text = workable(text);
    let Ok(tree) = yaml::parse(&text, 1) else { return false };
    let places = StageList::of(&text, &tree).map(|list| list.places());
    places.is_some_and(|places| file.stages.iter().all(|stage| places.contains_key(stage.id.as_str())))
}

/// A stage from an earlier version.
struct Returning {
    /// Its index in the wanted list.
    position: usize,
    above: Vec<String>,
    /// Its other lines, in the style of the list that it goes into.
    body: String,
}

fn returning(origins: &[Option<Origin>], into: &StageList) -> Vec<Returning> {
    // By address, so that a long text is not hashed once for each of its stages.
    let mut versions: HashMap<*const str, (&str, Vec<_>)> = HashMap::new();
    for (position, origin) in origins.iter().enumerate() {
        if let Some(Origin { version: Some(version), id }) = *origin {
            versions.entry(version).or_insert((version, Vec::new())).1.push((position, id));
        }
    }
    let mut found = Vec::new();
    for (version, stages) in versions.into_values() {
        let text = workable(version);
        let Ok(tree) = yaml::parse(&text, 1) else { continue };
        let Some(list) = StageList::of(&text, &tree) else { continue };
        let places = list.places();
        for (position, id) in stages {
            found.extend(places.get(id).map(|&place| Returning {
                position,
                above: whole_lines(list.gap(place)),
                body: list.body(place, id, into),
            }));
        }
    }
    // Of two stages that had the same comment above them, the one with more had inherited it from the other.
    found.sort_by_key(|stage| (stage.above.len(), stage.position));
    found
}

/// The `stages` of a text, when it has some.
struct StageList<'a> {
    text: &'a str,
    entry: Entry<'a>,
    /// Where the next key begins.
    stop: usize,
}

impl<'a> StageList<'a> {
    fn of(text: &'a str, tree: &'a Node) -> Option<Self> {
        let mut keys = outline(text, tree).children.into_iter().skip_while(|it| it.key != Some("stages"));
        let entry = keys.next().filter(|entry| !entry.node.is_map() && !entry.children.is_empty())?;
        Some(Self { text, entry, stop: keys.next().map_or(text.len(), |next| next.start) })
    }

    fn places(&self) -> HashMap<&'a str, usize> {
        let id = |stage: &Entry<'a>| stage.node.pair("id")?.value.scalar();
        self.entry.children.iter().zip(0..).filter_map(|(stage, place)| Some((id(stage)?, place))).collect()
    }

    fn is_block(&self) -> bool {
        self.entry.node.style == Style::Block
    }

    fn column(&self) -> usize {
        match self.is_block() {
            true => column(self.text, self.entry.value_start),
            false => column(self.text, self.entry.start) + 2,
        }
    }

    /// What stands before the stage at this place, or after the last one.
    fn gap_range(&self, place: usize) -> Range<usize> {
        let stages = &self.entry.children;
        let start = match place.checked_sub(1).map(|previous| &stages[previous]) {
            Some(previous) if self.is_block() => below_end(self.text, previous),
            Some(previous) => previous.end,
            None if self.is_block() => self.entry.head_end,
            None => self.entry.value_start,
        };
        start..stages.get(place).map_or(self.stop, |stage| stage.start).max(start)
    }

    fn gap(&self, place: usize) -> &'a str {
        &self.text[self.gap_range(place)]
    }

    /// A stage as it is written, where that fits into the other list. Else its comments and its id, which is
    /// all that the rewriter needs.
    fn body(&self, place: usize, id: &str, into: &StageList) -> String {
        let stage = &self.entry.children[place];
        let (end, margin) = (self.gap_range(place + 1).start, " ".repeat(into.column()));
        if self.is_block() && into.is_block() && self.column() == into.column() && !stage.node.has_alias() {
            return format!("{margin}{}", &self.text[stage.start..end]);
        }
        let inner: String =
            within(self.text, stage, end).iter().flat_map(|it| [&margin, *it, "\n"]).collect();
        let stub = render::flow(&Value::from_iter([("id", id)]));
        let item = if into.is_block() { format!("- {stub}") } else { format!("{stub},") };
        let comment = beside(self.gap(place + 1)).map(|it| format!(" {it}")).unwrap_or_default();
        format!("{inner}{margin}{item}{comment}")
    }

    /// The text with these stages at the top of the list. `kept` has the place here of each wanted stage.
    fn with(&self, mut stages: Vec<Returning>, kept: &[Option<usize>]) -> String {
        if stages.is_empty() {
            return self.text.to_owned();
        }
        let taken = self.take_back(&mut stages, kept);
        let opening = self.gap_range(0);
        let shares_line = line_end(self.text, opening.start) > opening.end;
        let top = if shares_line { opening.end } else { line_end(self.text, opening.start) };
        let mut text = self.text[..top].to_owned();
        for line in stages.iter().flat_map(|stage| stage.above.iter().chain([&stage.body])) {
            text.extend(["\n", line]);
        }
        if shares_line {
            text.extend(["\n", &" ".repeat(self.column())]);
        }
        let mut position = top;
        for start in taken {
            text += &self.text[position..start - 1];
            position = line_end(self.text, start);
        }
        text + &self.text[position..]
    }

    /// The comments above a stage stayed behind when it was removed. Gives the start of each such line, in order.
    fn take_back(&self, stages: &mut [Returning], kept: &[Option<usize>]) -> Vec<usize> {
        // The lines between the stages by their text, each with its gap and its start.
        let mut lines: HashMap<&str, Vec<(usize, usize)>> = HashMap::new();
        for place in 0..=self.entry.children.len() {
            let gap = self.gap_range(place);
            for start in self.text[gap.clone()].match_indices('\n').map(|(offset, _)| gap.start + offset + 1)
            {
                let line = &self.text[start..line_end(self.text, start)];
                if is_comment(line) {
                    lines.entry(line.trim()).or_default().push((place, start));
                }
            }
        }
        let mut taken = HashSet::new();
        let mut claimed = HashSet::new();
        for stage in stages {
            let own_gap = kept[..stage.position].iter().flatten().next_back().map_or(0, |place| place + 1);
            let mut follows_blank = false;
            stage.above.retain(|line| {
                let brings_blank = std::mem::replace(&mut follows_blank, !is_comment(line));
                let Some((line, found)) = lines.get_key_value(line.trim()) else { return true };
                // Comments only ever move down, so the same words further up are the last resort.
                let free = found.iter().filter(|(_, start)| !taken.contains(start));
                let Some(&(_, start)) = free.min_by_key(|(place, _)| *place < own_gap) else {
                    return !claimed.contains(line);
                };
                claimed.insert(*line);
                taken.insert(start);
                let previous = line_start(self.text, start - 1);
                if brings_blank && self.text[previous..start].trim().is_empty() {
                    taken.insert(previous);
                }
                true
            });
        }
        let mut taken: Vec<usize> = taken.into_iter().collect();
        taken.sort_unstable();
        taken
    }
}
