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
            (Status::Pending, text) => format!("- [ ] {text}"),
            (Status::InProgress, text) => format!("- [ ] {text} (in progress)"),
            (Status::Done, text) => format!("- [x] {text}"),
        });
        Change::new(&jail, FILE, Action::Tasks(lines.collect()))
    })
    .with_effects()
}

/// The file with these tasks where its first one was. All else that a person wrote in it stays.
pub fn with_tasks(file: &str, tasks: &[String]) -> String {
    let file = if file.is_empty() { "# Tasks\n\n" } else { file };
    let end = if file.contains("\r\n") { "\r\n" } else { "\n" };
    let is_task = |line: &&str| {
        let rest = line.trim_start().strip_prefix(['-', '*', '+']).unwrap_or_default();
        [" [ ]", " [x]", " [X]"].iter().any(|mark| rest.starts_with(mark))
    };
    let mut lines = file.split_inclusive('\n');
    let mut text: String = lines.by_ref().take_while(|line| !is_task(line)).collect();
    if !text.is_empty() && !text.ends_with('\n') {
        text.push_str(end);
    }
    text.extend(tasks.iter().flat_map(|task| [task, end]));
    text.extend(lines.filter(|line| !is_task(line)));
    text
}
