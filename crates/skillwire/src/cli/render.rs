//! Diagnostics for a terminal. The text is plain, and `terminal::print` disarms what the files put in it.

use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use skillwire_protocol::{Diagnostic, Severity};

use crate::terminal::harmless;

pub fn diagnostics<'a>(all: impl IntoIterator<Item = &'a Diagnostic>) -> String {
    all.into_iter().map(|diagnostic| render(diagnostic, source_line(diagnostic).as_deref())).collect()
}

/// For a file whose lines may hold keys.
pub fn without_source(diagnostic: &Diagnostic) -> String {
    render(diagnostic, None)
}

/// `1 skill`, `2 skills`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A status or a kind as JSON spells it.
pub fn word(variant: &impl serde::Serialize) -> String {
    serde_json::json!(variant).as_str().unwrap_or_default().to_owned()
}

fn render(diagnostic: &Diagnostic, source: Option<&str>) -> String {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Info => Level::INFO,
    };
    let path = shown(&diagnostic.path);
    let group = Group::with_title(level.primary_title(&diagnostic.message).id(&diagnostic.code));
    let group = match (diagnostic.line, source) {
        (Some(line), Some(source)) => {
            let indent = source.len() - source.trim_start().len();
            let column = diagnostic
                .column
                .and_then(|column| source.char_indices().nth(column.checked_sub(1)? as usize));
            let start = column.map_or(indent, |(offset, _)| offset);
            let span = AnnotationKind::Primary.span(start..source.trim_end().len().max(start));
            group.element(Snippet::source(source).path(&path).line_start(line as usize).annotation(span))
        }
        (Some(line), None) => group.element(Origin::path(&path).line(line as usize)),
        (None, _) => group.element(Origin::path(&path)),
    };
    let group = group.elements(diagnostic.fix.iter().map(|fix| Level::HELP.message(fix)));
    Renderer::plain().render(&[group]) + "\n\n"
}

fn source_line(diagnostic: &Diagnostic) -> Option<String> {
    let index = diagnostic.line?.checked_sub(1)? as usize;
    // A relative path is one in a clone that is gone.
    let path = Some(Path::new(&diagnostic.path)).filter(|path| path.is_absolute())?;
    let text = skillwire_catalog::decode(&skillwire_registry::read_bounded(path).ok()?).ok()?;
    text.replace("\r\n", "\n").split(['\n', '\r']).nth(index).map(|line| harmless(line).into_owned())
}

/// Relative to the current folder when it is inside it.
fn shown(path: &str) -> String {
    let inside = std::env::current_dir().ok().and_then(|here| Path::new(path).strip_prefix(here).ok());
    inside.and_then(Path::to_str).filter(|inside| !inside.is_empty()).unwrap_or(path).replace('\n', "\\n")
}
