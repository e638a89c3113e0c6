//! RepositoryOverview and ModuleGraph: the workspace's folders and files, and the imports between them.

use std::collections::BTreeMap;

use skillwire_tools::Workspace;

use crate::graph::Graph;
use crate::index::{File, Index, Language};
use crate::page::Page;
use crate::search::Search;

const NAMES_IN_A_LINE: usize = 16;
/// How many of the files that best match the message are listed first.
const FILES_IN_FOCUS: usize = 10;

pub fn overview(index: &Index, _: &Search<'_>, _: &Workspace, page: &mut Page) {
    page.list("Top level:", layout(index), page.room() / 3);
    let mut files = index.files();
    let graph = files.graph();
    let ranked = graph.ranked.iter().filter_map(|number| files.get(&graph.modules[*number].path));
    let lines = ranked.filter_map(|file| Some((file.path.to_string(), definitions(&file)?)));
    list_files(page, "Source files and what they define, the most depended on first:", lines);
    page.or_note("The workspace is empty.");
}

fn layout(index: &Index) -> Vec<String> {
    let tree = index.tree();
    let mut counts = BTreeMap::<&str, usize>::new();
    let mut loose = Vec::new();
    for (folder, names) in tree.folders() {
        match folder.split('/').next().unwrap_or_default() {
            "" => loose.extend(names.map(|name| format!("- {name}"))),
            top => *counts.entry(top).or_default() += names.len(),
        }
    }
    let folder = |(name, count): (&str, usize)| {
        format!("- {name}/ ({count} file{})", if count == 1 { "" } else { "s" })
    };
    counts.into_iter().map(folder).chain(loose).collect()
}

fn definitions(file: &File) -> Option<String> {
    let mut symbols: Vec<_> = file.outline.symbols.iter().collect();
    symbols.sort_by_key(|symbol| (symbol.is_member, symbol.keyword == "const"));
    let names = symbols.iter().map(|symbol| format!("{} {}", symbol.keyword, symbol.name));
    (!symbols.is_empty()).then(|| format!(": {}", some_of(names)))
}

pub fn module_graph(index: &Index, search: &Search<'_>, _: &Workspace, page: &mut Page) {
    let mut files = index.files();
    let graph = files.graph();
    let matches = files.search(search, |path| Language::of(path).is_some(), FILES_IN_FOCUS);
    drop(files);
    let focus: Vec<usize> = matches.iter().filter_map(|(file, _)| graph.find(&file.path)).collect();
    let others = graph.ranked.iter().filter(|number| !focus.contains(number)).map(|number| (*number, false));
    let lines = focus.iter().map(|number| (*number, true)).chain(others).filter_map(|(number, in_focus)| {
        Some((graph.modules[number].path.to_string(), edges(&graph, number, in_focus)?))
    });
    list_files(page, "What each source file imports:", lines);
    page.or_note("No Rust, TypeScript, JavaScript, Python or Go file in the workspace imports anything.");
}

fn edges(graph: &Graph, number: usize, with_importers: bool) -> Option<String> {
    let module = &graph.modules[number];
    let importers =
        graph.modules.iter().filter(|other| other.imports.contains(&number) && !other.path.ends_with('/'));
    let importers: Vec<_> =
        if with_importers { importers.map(|other| other.path.to_string()).collect() } else { Vec::new() };
    let parts = [
        (" -> ", some_of(module.imports.iter().map(|target| graph.modules[*target].path.to_string()))),
        (" | external: ", some_of(module.external.iter().map(ToString::to_string))),
        (" | imported by: ", some_of(importers.into_iter())),
    ];
    let line: String = parts
        .iter()
        .filter(|(_, names)| !names.is_empty())
        .flat_map(|(label, names)| [*label, names])
        .collect();
    (!line.is_empty()).then_some(line)
}

fn some_of(names: impl ExactSizeIterator<Item = String>) -> String {
    let more = names.len().saturating_sub(NAMES_IN_A_LINE);
    let rest = (more > 0).then(|| format!("and {more} more"));
    names.take(NAMES_IN_A_LINE).chain(rest).collect::<Vec<_>>().join(", ")
}

/// Takes each file's path and the rest of its line.
fn list_files(page: &mut Page, heading: &str, lines: impl Iterator<Item = (String, String)>) {
    let mut paths = Vec::new();
    let lines = lines.map(|(path, rest)| {
        let line = format!("- {path}{rest}");
        paths.push(path);
        line
    });
    let listed = page.list(heading, lines, page.room());
    page.sources.extend(paths.into_iter().take(listed));
}
