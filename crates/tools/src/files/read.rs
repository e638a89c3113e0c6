//! Reading files.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::list::list;
use super::pages::{self, Part};
use super::target::{MAX_FILE_BYTES, Target};
use super::{GROUP, Jail, PathArguments, Reading};
use crate::call::Outcome;
use crate::grant::Access;
use crate::names::READ_SKILL_FILE;
use crate::tool::Tool;

/// A skill's author counts on a reference being read whole, so its pages are longer than others.
const SKILL_PAGE_BYTES: usize = 256 * 1024;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ReadArguments {
    path: String,
    /// First line to read, from 1.
    offset: Option<usize>,
    /// Most lines to read.
    limit: Option<usize>,
    /// First character to read in that line, from 1.
    column: Option<usize>,
}

impl ReadArguments {
    fn read(&self, target: &Target, page: Option<usize>) -> Outcome {
        let part = Part {
            line: self.offset.unwrap_or(1).max(1),
            column: self.column.unwrap_or(1).max(1),
            most_lines: self.limit.unwrap_or(usize::MAX).max(1),
        };
        pages::lines(&text_of(target, MAX_FILE_BYTES)?, &part, page)
    }
}

pub fn read_file(jail: Arc<Jail>) -> Tool {
    let description = "Read a text file. Relative paths start at the workspace.";
    Tool::built_in(GROUP, "read_file", description, move |arguments: ReadArguments, bounds| {
        let page = bounds.page();
        Reading::of(&jail, bounds, &arguments.path.clone(), move |_, target| arguments.read(target, page))
    })
}

pub fn text_of(target: &Target, limit: u64) -> Outcome {
    decode(target, &target.read(limit).map_err(target.failed("read"))?)
}

pub fn decode(target: &Target, bytes: &[u8]) -> Outcome {
    skillwire_catalog::decode(bytes).map_err(|error| format!("Cannot read {} as text: {error}", target.shown))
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
    Tool::built_in("agent", READ_SKILL_FILE, description, move |arguments: ReadArguments, bounds| {
        let (jail, bundles) = (Arc::clone(&jail), bounds.bundles.clone());
        let page = bounds.page_up_to(SKILL_PAGE_BYTES);
        Ok(Reading(Box::new(move || {
            let rules = jail.rules_for_bundles(&bundles);
            let mut targets = bundles
                .iter()
                .map(|bundle| Target::followed(&rules, &bundle.join(&arguments.path), Access::Read));
            let first = targets.next().and_then(Result::ok);
            let existing =
                first.clone().into_iter().chain(targets.flatten()).find(|target| target.metadata().is_ok());
            let Some(mut target) = existing.or(first) else {
                return Err(format!("{} is outside the skill's directory, or is denied.", arguments.path));
            };
            target.shown.clone_from(&arguments.path);
            match target.open_dir() {
                Ok(_) => list(&rules, &target, arguments.offset, page),
                Err(_) => arguments.read(&target, page),
            }
        })))
    })
}
