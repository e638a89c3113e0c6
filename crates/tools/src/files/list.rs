//! Listing a folder.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use skillwire_common::paths::real_path;

use super::pages::{self, Listing};
use super::target::Target;
use super::{Denial, GROUP, Jail, Reading, Rules};
use crate::call::Outcome;
use crate::grant::Access;
use crate::tool::Tool;

const MAX_LISTED: usize = 1000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    /// Default: the workspace.
    #[serde(default)]
    path: String,
    /// First entry to list, from 1.
    offset: Option<usize>,
}

pub fn list_directory(jail: Arc<Jail>) -> Tool {
    let description = "List a folder. Names of folders end in /.";
    Tool::built_in(GROUP, "list_directory", description, move |arguments: Arguments, bounds| {
        let page = bounds.page();
        Reading::of(&jail, bounds, &arguments.path, move |rules, target| {
            list(rules, target, arguments.offset, page)
        })
    })
}

pub fn list(rules: &Rules, target: &Target, offset: Option<usize>, page: Option<usize>) -> Outcome {
    let mut entries = Vec::new();
    let mut denied = 0;
    for entry in target.open_dir().and_then(|folder| folder.entries()).map_err(target.failed("list"))? {
        let entry = entry.map_err(target.failed("list"))?;
        let mut name = entry.file_name();
        let kind = entry.file_type().map_err(target.failed("list"))?;
        let path = target.path.join(&name);
        let verdict = rules.check(&path, Access::Read).and_then(|root| match kind.is_symlink() {
            true => rules.check(&real_path(&path), Access::Read),
            false => Ok(root),
        });
        let (is_folder, remark) = match verdict {
            Ok(_) if !kind.is_symlink() => (kind.is_dir(), ""),
            Ok(_) if path.exists() => (path.is_dir(), ""),
            Ok(_) => (false, " (a link to nothing)"),
            Err(Denial::Outside) => (false, " (a link that leads outside the allowed folders)"),
            Err(_) => {
                denied += 1;
                continue;
            }
        };
        name.push(if is_folder { "/" } else { "" });
        entries.push((name, remark));
    }
    entries.sort_unstable();

    let mut listing = Listing::new(offset, MAX_LISTED, page);
    for (name, remark) in &entries {
        listing.add(&if page.is_some() { pages::for_model(name) + remark } else { pages::as_data(name)? })?;
    }
    let mut notes =
        Vec::from_iter((denied > 0).then(|| format!("Not listed, because no tool may read them: {denied}.")));
    notes.extend(listing.is_full().then(|| format!("Entries in all: {}.", entries.len())));
    listing.finish("entries", if denied > 0 { "Nothing to list." } else { "The folder is empty." }, notes)
}
