//! The task list that outlasts a run.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::Jail;
use super::change::{Action, Change};
use crate::text::one_line;
use crate::tool::Tool;

const FILE: &str = ".skillwire/tasks/todo.md";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    /// The whole list, in order.
    items: Vec<Item>,
}

#[derive(Deserialize, JsonSchema)]
struct Item {
    #[serde(alias = "content")]
    text: String,
    #[serde(default)]
    status: Status,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Status {
    #[default]
    Pending,
    InProgress,
    #[serde(alias = "completed")]
    Done,
}

pub fn todo(jail: Arc<Jail>) -> Tool {
    let description = format!("Replace the task list in {FILE}, to keep track of long work.");
    Tool::built_in("agent", "todo", &description, move |arguments: Arguments, _| {
        let lines = arguments.items.iter().map(|item| match (&item.status, one_line(&item.text)) {
            (Status::Pending, text) => format!("- [ ] {text}\n"),
            (Status::InProgress, text) => format!("- [ ] {text} (in progress)\n"),
            (Status::Done, text) => format!("- [x] {text}\n"),
        });
        Change::new(&jail, FILE, Action::Write(format!("# Tasks\n\n{}", lines.collect::<String>())))
    })
    .with_effects()
}
