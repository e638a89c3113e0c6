//! Finding files by name and by content.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use cap_std::fs::Dir;
use globset::{GlobBuilder, GlobMatcher};
use regex::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::Deserialize;

use super::target::{MAX_FILE_BYTES, Target};
use super::{GROUP, Jail, Reading, Rules};
use crate::call::{Outcome, Rejection};
use crate::grant::Access;
use crate::text::{MAX_VERBATIM_BYTES, clip, too_large};
use crate::tool::Tool;

const MAX_MATCHES: usize = 200;
const MAX_LINE_BYTES: usize = 240;
const MAX_TIME: Duration = Duration::from_secs(20);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    /// Regular expression to find in files. Without it, only paths are listed.
    #[serde(alias = "query")]
    pattern: Option<String>,
    /// Only files that match, such as *.rs or src/**/*.ts.
    glob: Option<String>,
    /// Where to search. Default: the workspace.
    #[serde(default)]
    path: String,
    #[serde(default)]
    ignore_case: bool,
}

pub fn search_files(jail: Arc<Jail>) -> Tool {
    let description = "Search the text or the names of files. Skips what .gitignore lists.";
    Tool::built_in(GROUP, "search_files", description, move |arguments: Arguments, bounds| {
        let pattern = arguments.pattern.filter(|pattern| !pattern.is_empty());
        let pattern = pattern
            .map(|pattern| {
                RegexBuilder::new(&pattern)
                    .case_insensitive(arguments.ignore_case)
                    .multi_line(true)
                    .crlf(true)
                    .build()
            })
            .transpose()
            .map_err(|error| {
                Rejection::invalid(format!("Wrong `pattern` (for file names, use `glob`): {error}"))
            })?;
        let glob = arguments.glob.filter(|glob| !glob.is_empty()).map(|glob| matcher(&glob)).transpose()?;
        let verbatim = bounds.verbatim;
        Reading::of(&jail, bounds, &arguments.path, move |rules, start| {
            search(rules, start, pattern.as_ref(), glob.as_ref(), verbatim)
        })
    })
}

fn matcher(glob: &str) -> Result<GlobMatcher, Rejection> {
    let glob =
        if glob.contains('/') { glob.trim_start_matches("./").to_owned() } else { format!("**/{glob}") };
    let glob = GlobBuilder::new(&glob).literal_separator(true).build();
    Ok(glob.map_err(|error| Rejection::invalid(format!("Wrong `glob`: {error}")))?.compile_matcher())
}

fn search(
    rules: &Rules,
    start: &Target,
    pattern: Option<&Regex>,
    glob: Option<&GlobMatcher>,
    verbatim: bool,
) -> Outcome {
    start.metadata().map_err(start.failed("search"))?;
    let deadline = Instant::now() + MAX_TIME;
    let wanted = |path: &Path| {
        let from = |folder: &Path| path.strip_prefix(folder).ok();
        let mut forms = from(&start.path).into_iter().chain(from(&rules.workspace));
        glob.is_none_or(|glob| forms.any(|form| glob.is_match(form)))
    };
    // The walk only proposes names. Each file is checked and opened like any other.
    let walk = ignore::WalkBuilder::new(&start.path)
        .hidden(false)
        .parents(start.path != rules.workspace && start.path.starts_with(&rules.workspace))
        .git_global(false)
        .filter_entry(|entry| entry.file_name() != ".git")
        .sort_by_file_name(Ord::cmp)
        .build();

    let (most, line_bytes) =
        if verbatim { (MAX_VERBATIM_BYTES, usize::MAX) } else { (MAX_MATCHES, MAX_LINE_BYTES) };
    let (mut found, mut bytes, mut folder) = (Vec::new(), 0, None);
    for entry in walk.flatten() {
        if Instant::now() > deadline {
            let cause = "The search ran out of time. Narrow it with `path` or `glob`.";
            if verbatim {
                return Err(cause.into());
            }
            found.push(format!("[{cause}]"));
            break;
        }
        if !entry.file_type().is_some_and(|kind| kind.is_file()) || !wanted(entry.path()) {
            continue;
        }
        let Ok(file) = Target::real(rules, entry.into_path(), Access::Read) else { continue };
        let mut add = |line: String| {
            bytes += line.len() + 1;
            found.push(line);
            if bytes > MAX_VERBATIM_BYTES { Err(too_large()) } else { Ok(()) }
        };
        match pattern {
            None => add(file.shown)?,
            Some(pattern) => {
                let Some(text) = read(&file, &mut folder).filter(|text| may_match(pattern, text)) else {
                    continue;
                };
                let hits = text.lines().zip(1..).filter(|(line, _)| pattern.is_match(line)).take(most + 1);
                for (line, number) in hits {
                    add(format!("{}:{number}: {}", file.shown, clip(line.trim().to_owned(), line_bytes)))?;
                }
            }
        }
        if found.len() > most {
            found.truncate(MAX_MATCHES);
            found.push(format!("[More than {MAX_MATCHES} matches. Narrow the search.]"));
            break;
        }
    }
    Ok(if found.is_empty() && !verbatim { "No matches.".into() } else { found.join("\n") })
}

/// Neighbours follow each other, so their folder is opened once.
fn read(file: &Target, open: &mut Option<(PathBuf, Dir)>) -> Option<String> {
    let path = file.path.parent()?;
    let (_, folder) = match open.take().filter(|(known, _)| known == path) {
        Some(same) => open.insert(same),
        None => open.insert((path.to_owned(), file.parent(false).ok()?.0)),
    };
    skillwire_catalog::decode(&file.read_in(folder, MAX_FILE_BYTES).ok()?).ok()
}

/// One pass over a file is far quicker than one for each line. It misses nothing, unless the pattern can anchor
/// to the ends of the text.
fn may_match(pattern: &Regex, text: &str) -> bool {
    [r"\A", r"\z", "(?"].iter().any(|anchor| pattern.as_str().contains(anchor)) || pattern.is_match(text)
}
