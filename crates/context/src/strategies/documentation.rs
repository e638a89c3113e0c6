//! Documentation: the README, a list of what the docs folders hold, and as many of those pages as fit.

use skillwire_tools::Workspace;

use crate::index::{Index, join, name, parent};
use crate::page::Page;
use crate::search::Search;

const FOLDERS: [&str; 3] = ["docs", "doc", "documentation"];
const ENDINGS: [&str; 6] = ["md", "mdx", "markdown", "rst", "adoc", "txt"];
const MAX_PAGE_BYTES: u64 = 4 << 20;
const MOST_PAGES: usize = 40;

fn is_among(names: &[&str], name: &str) -> bool {
    names.iter().any(|known| known.eq_ignore_ascii_case(name))
}

fn is_docs_folder(folder: &str) -> bool {
    folder.split('/').any(|part| is_among(&FOLDERS, part))
}

fn is_prose(path: &str) -> bool {
    name(path).rsplit_once('.').is_some_and(|(_, ending)| is_among(&ENDINGS, ending))
}

fn is_readme(name: &str) -> bool {
    match name.rsplit_once('.') {
        Some((stem, _)) => stem.eq_ignore_ascii_case("readme") && is_prose(name),
        None => name.eq_ignore_ascii_case("readme"),
    }
}

pub fn load(index: &Index, search: &Search<'_>, workspace: &Workspace, page: &mut Page) {
    let tree = index.tree();
    let top = tree.folders().next().into_iter().flat_map(|(_, names)| names);
    let linked = || workspace.resolve("README.md").filter(|target| tree.has_file(target));
    let readme = top.into_iter().find(|name| is_readme(name)).map(str::to_owned).or_else(linked);
    let folders = tree.folders().filter(|(folder, _)| is_docs_folder(folder));
    let mut pages: Vec<String> = folders
        .flat_map(|(folder, names)| names.filter(|name| is_prose(name)).map(move |name| join(folder, name)))
        .collect();
    drop(tree);
    pages.retain(|path| Some(path) != readme.as_ref());
    pages.sort_by_cached_key(|path| path.matches('/').count());

    let quote = |page: &mut Page, path: &str, most: usize| match workspace.read(path, MAX_PAGE_BYTES) {
        Ok(text) => page.cite(path, &format!("{path}:"), &text.replace("\r\n", "\n"), most),
        Err(cause) => {
            page.note.get_or_insert(cause);
            true
        }
    };
    if let Some(readme) = &readme {
        let most = if pages.is_empty() { page.room() } else { page.room() / 2 };
        quote(page, readme, most);
    }
    page.list("Documentation pages:", pages.iter().map(|path| format!("- {path}")), page.room() / 4);

    let matches =
        index.files().search(search, |path| is_prose(path) && is_docs_folder(parent(path)), MOST_PAGES);
    let matches: Vec<&str> =
        matches.iter().map(|(file, _)| &*file.path).filter(|path| Some(*path) != readme.as_deref()).collect();
    let others = pages.iter().map(String::as_str).filter(|path| !matches.contains(path));
    let most = page.room() / pages.len().clamp(1, 2);
    for path in matches.iter().copied().chain(others).take(MOST_PAGES) {
        if !quote(page, path, most) {
            break;
        }
    }
    page.truncated |= pages.len() > MOST_PAGES;
    page.or_note("The workspace has no README and no docs folder.");
}
