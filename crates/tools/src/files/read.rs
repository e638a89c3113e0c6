//! Reading files and folders.

use std::fmt::Write;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::target::{MAX_FILE_BYTES, Target};
use super::{GROUP, Jail, Opened, PathArguments, Reading, Rules};
use crate::call::Outcome;
use crate::grant::Access;
use crate::names::READ_SKILL_FILE;
use crate::text::{MAX_OUTPUT_BYTES, clip, whole};
use crate::tool::Tool;

const MAX_SKILL_FILE_BYTES: u64 = 256 * 1024;
const MAX_LISTED: usize = 1000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ReadArguments {
    path: String,
    /// First line to read, from 1.
    offset: Option<usize>,
    /// Most lines to read.
    limit: Option<usize>,
}

pub fn read_file(jail: Arc<Jail>) -> Tool {
    let description = "Read a text file. Relative paths start at the workspace.";
    Tool::built_in(GROUP, "read_file", description, move |arguments: ReadArguments, bounds| {
        let verbatim = bounds.verbatim;
        Reading::of(&jail, bounds, &arguments.path, move |_, target| {
            let text = text_of(target, MAX_FILE_BYTES)?;
            lines(
                &text,
                arguments.offset.unwrap_or(1).max(1),
                arguments.limit.unwrap_or(usize::MAX).max(1),
                verbatim,
            )
        })
    })
}

pub fn text_of(target: &Target, limit: u64) -> Outcome {
    let bytes = target.read(limit).map_err(target.failed("read"))?;
    skillwire_catalog::decode(&bytes)
        .map_err(|error| format!("Cannot read {} as text: {error}", target.shown))
}

fn lines(text: &str, first: usize, limit: usize, verbatim: bool) -> Outcome {
    let total = text.split_inclusive('\n').count();
    if first > total.max(1) {
        return Err(format!("The file has only {total} lines."));
    }
    if verbatim {
        return whole(text.split_inclusive('\n').skip(first - 1).take(limit).collect());
    }
    let (mut page, mut last) = (String::new(), first - 1);
    for line in text.split_inclusive('\n').skip(last).take(limit) {
        if !page.is_empty() && page.len() + line.len() > MAX_OUTPUT_BYTES {
            break;
        }
        page.push_str(line);
        last += 1;
    }
    let mut page = clip(page, MAX_OUTPUT_BYTES);
    if last < total {
        let _ = write!(page, "\n[Lines {first} to {last} of {total}. Continue with offset {}.]", last + 1);
    }
    Ok(page)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ListArguments {
    /// Default: the workspace.
    #[serde(default)]
    path: String,
}

pub fn list_directory(jail: Arc<Jail>) -> Tool {
    let description = "List a folder. Names of folders end in /.";
    Tool::built_in(GROUP, "list_directory", description, move |arguments: ListArguments, bounds| {
        let verbatim = bounds.verbatim;
        Reading::of(&jail, bounds, &arguments.path, move |rules, target| list(rules, target, verbatim))
    })
}

fn list(rules: &Rules, target: &Target, verbatim: bool) -> Outcome {
    let mut names = Vec::new();
    for entry in target.open_dir().and_then(|folder| folder.entries()).map_err(target.failed("list"))? {
        let entry = entry.map_err(target.failed("list"))?;
        let (name, kind) = (entry.file_name(), entry.file_type().map_err(target.failed("list"))?);
        let path = target.path.join(&name);
        let is_folder = if kind.is_symlink() {
            Target::followed(rules, &path, Access::Read).ok().map(|found| found.open_dir().is_ok())
        } else {
            rules.check(&path, Access::Read).ok().map(|_| kind.is_dir())
        };
        names.extend(
            is_folder.map(|is_folder| format!("{}{}", name.display(), if is_folder { "/" } else { "" })),
        );
    }
    names.sort_unstable();
    if verbatim {
        return whole(names.join("\n"));
    }
    let more = names.len().saturating_sub(MAX_LISTED);
    names.truncate(MAX_LISTED);
    if more > 0 {
        names.push(format!("[{more} more. Use search_files with a glob.]"));
    }
    Ok(if names.is_empty() { "The folder is empty.".into() } else { names.join("\n") })
}

pub fn file_info(jail: Arc<Jail>) -> Tool {
    let description = "Get the kind, size and time of last change of a file or folder.";
    Tool::built_in(GROUP, "file_info", description, move |arguments: PathArguments, bounds| {
        Reading::of(&jail, bounds, &arguments.path, |rules, target| {
            let metadata = target.metadata().map_err(target.failed("inspect"))?;
            let modified =
                metadata.modified().ok().and_then(|time| jiff::Timestamp::try_from(time.into_std()).ok());
            let info = serde_json::json!({
                "path": target.shown,
                "kind": if metadata.is_dir() { "folder" } else if metadata.is_file() { "file" } else { "other" },
                "bytes": metadata.len(),
                "modified": modified.map(|time| format!("{time:.0}")),
                "writable": !metadata.permissions().readonly() && rules.check(&target.path, Access::Write).is_ok(),
            });
            Ok(info.to_string())
        })
    })
}

pub fn read_skill_file(jail: Arc<Jail>) -> Tool {
    let description = "Read a file, or list a folder, that comes with the active skill. Paths start at the skill's directory.";
    Tool::built_in("agent", READ_SKILL_FILE, description, move |arguments: PathArguments, bounds| {
        let (jail, bundles) = (Arc::clone(&jail), bounds.bundles.clone());
        Ok(Reading(Box::new(move || {
            let mut rules = jail.rules(Access::None);
            bundles.iter().for_each(|bundle| rules.open(bundle, Access::Read, Opened::ForWork));
            let mut targets = bundles
                .iter()
                .map(|bundle| Target::followed(&rules, &bundle.join(&arguments.path), Access::Read));
            let first = targets.next().and_then(Result::ok);
            let existing =
                first.clone().into_iter().chain(targets.flatten()).find(|target| target.metadata().is_ok());
            let Some(mut target) = existing.or(first) else {
                return Err(format!("{} is outside the skill's directory, or is denied.", arguments.path));
            };
            target.shown = arguments.path;
            match target.open_dir() {
                Ok(_) => list(&rules, &target, false),
                Err(_) => text_of(&target, MAX_SKILL_FILE_BYTES),
            }
        })))
    })
}
