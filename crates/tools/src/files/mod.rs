//! The file tools.

mod bundle;
mod change;
mod edit;
mod list;
mod obeyed;
mod pages;
mod read;
mod rules;
mod saved;
mod search;
mod survey;
mod target;
mod todo;
mod workspace;

use std::path::Path;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use serde::Deserialize;
use skillwire_protocol::MemoryKind;
use skillwire_protocol::Reads::LocalFiles;

pub use self::bundle::Bundle;
pub(crate) use self::obeyed::Obeyed;
pub(crate) use self::rules::{Denial, Jail, Opened, Rules};
use self::target::Target;
pub use self::workspace::Workspace;
use crate::call::{Job, Outcome, Rejection, ToolOutput, blocking};
use crate::grant::{Access, Bounds};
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

/// A job that reads the disk, off the async runtime.
struct Reading(Box<dyn FnOnce() -> Outcome + Send + Sync>);

impl Reading {
    /// Refuses a path that the rules do not allow, before anything runs.
    fn of(
        jail: &Jail,
        bounds: &Bounds,
        path: &str,
        read: impl FnOnce(&Rules, &Target) -> Outcome + Send + Sync + 'static,
    ) -> Result<Self, Rejection> {
        let mut rules = jail.rules(Access::Write);
        bounds.readable().for_each(|folder| rules.open(folder, Access::Read, Opened::ForWork));
        let path = jail.places.locate(Path::new(path));
        let target = Target::followed(&rules, &path, Access::Read).map_err(Rejection::Refused)?;
        Ok(Self(Box::new(move || read(&rules, &target))))
    }
}

impl Job for Reading {
    fn run(self: Box<Self>) -> BoxFuture<'static, ToolOutput> {
        blocking(self.0).map(Into::into).boxed()
    }
}
