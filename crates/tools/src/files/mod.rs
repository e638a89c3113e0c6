//! The file tools.

mod bundle;
mod change;
mod edit;
mod list;
mod named;
mod obeyed;
mod pages;
mod pdf;
mod read;
mod reading;
mod rules;
mod saved;
mod search;
mod survey;
mod target;
mod todo;
mod workspace;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use skillwire_protocol::MemoryKind;
use skillwire_protocol::Reads::LocalFiles;

pub use self::bundle::Bundle;
pub(crate) use self::named::NamedPaths;
pub(crate) use self::obeyed::Obeyed;
use self::reading::Reading;
pub(crate) use self::rules::{Denial, Jail, Opened, Rules};
pub(crate) use self::survey::Found;
pub use self::workspace::Workspace;
use crate::tool::Tool;

const GROUP: &str = "filesystem";

pub(crate) fn tools(jail: &Arc<Jail>) -> Vec<Tool> {
    let jail = || Arc::clone(jail);
    let all = [
        read::read_file(jail()).reading(LocalFiles),
        change::write_file(jail()).remembered_as(MemoryKind::File, "path", Some("content")),
        change::edit_file(jail()).reading(LocalFiles).remembered_as(
            MemoryKind::Edit,
            "path",
            Some("new_text"),
        ),
        change::delete_file(jail()),
        list::list_directory(jail()).reading(LocalFiles),
        search::search_files(jail()).reading(LocalFiles),
        read::file_info(jail()).reading(LocalFiles),
        read::read_skill_file(jail()).reading(LocalFiles).with_long_results(),
        todo::todo(jail()),
    ];
    all.into_iter().map(|tool| Tool { takes_paths: true, ..tool }).collect()
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct PathArguments {
    path: String,
}
