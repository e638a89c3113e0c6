//! What the index keeps of one file. Its text is not kept: a load reads that from the disk.

use std::sync::Arc;

use skillwire_router::bm25::{Document, Field};
use skillwire_tools::Workspace;

use super::outline::{Language, Outline};
use crate::page::{gist, start};
use crate::search::as_one_word;

/// Anything larger is generated, or data.
pub const MAX_FILE_BYTES: u64 = 256 << 10;
/// Source with lines this long on average is minified.
const MINIFIED_LINE: usize = 1000;
/// About as much as a sentence encoder reads.
const SUMMARY_BYTES: usize = 400;

const PATH: Field = Field { weight: 3.0, usual_length: 6.0 };
const NAMES: Field = Field { weight: 2.0, usual_length: 40.0 };
const BODY: Field = Field { weight: 1.0, usual_length: 600.0 };
const DEFINED: Field = Field { weight: 1.0, usual_length: 100.0 };

pub struct File {
    pub path: Arc<str>,
    pub is_test: bool,
    pub outline: Outline,
    /// The name by which other code imports the folder of this `Cargo.toml` or `go.mod`.
    pub package: Option<Box<str>>,
    /// The text that is encoded into its vector.
    pub summary: Box<str>,
}

pub struct Parsed {
    pub file: File,
    pub words: Document,
    /// The names of its symbols, each as one word.
    pub names: Document,
}

impl Parsed {
    /// `None` for what is not text that people write.
    pub fn read(workspace: &Workspace, path: &str) -> Option<Self> {
        let name = super::name(path);
        if [".lock", "-lock.json", "-lock.yaml", ".sum", ".map", ".svg"].iter().any(|end| name.ends_with(end))
        {
            return None;
        }
        let text = workspace.read(path, MAX_FILE_BYTES).ok().filter(|text| !text.contains('\0'))?;
        let language = Language::of(name);
        if language.is_some() && text.len() > MINIFIED_LINE * text.lines().count() {
            return None;
        }
        let mut outline = language.and_then(|language| Outline::read(language, &text)).unwrap_or_default();
        outline.symbols.shrink_to_fit();
        let names = || outline.symbols.iter().map(|symbol| &*symbol.name);
        let written = names().collect::<Vec<_>>().join(" ");
        let joined = names().map(as_one_word).collect::<Vec<_>>().join(" ");
        let nearby = &path[path.rmatch_indices('/').nth(2).map_or(0, |(at, _)| at + 1)..];
        let summary =
            format!("{nearby}: {} {}", start(&written, SUMMARY_BYTES / 2), gist(&text, SUMMARY_BYTES));
        Some(Self {
            words: Document::new([(PATH, path), (NAMES, written.as_str()), (BODY, text.as_str())]),
            names: Document::new([(DEFINED, joined.as_str())]),
            file: File {
                path: path.into(),
                is_test: path
                    .split(['/', '.', '_', '-'])
                    .any(|part| matches!(part, "test" | "tests" | "spec" | "e2e")),
                package: package(name, &text).map(Into::into),
                summary: start(&summary, SUMMARY_BYTES).replace('_', " ").into(),
                outline,
            },
        })
    }
}

fn package(name: &str, text: &str) -> Option<String> {
    match name {
        "Cargo.toml" => {
            let manifest: toml_edit::DocumentMut = text.parse().ok()?;
            let name = ["lib", "package"].iter().find_map(|table| manifest.get(table)?.get("name")?.as_str());
            Some(name?.replace('-', "_"))
        }
        "go.mod" => {
            let module = text.lines().find_map(|line| line.trim().strip_prefix("module"))?;
            Some(module.split_whitespace().next()?.trim_matches('"').to_owned())
        }
        _ => None,
    }
}
