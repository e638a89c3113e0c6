//! Writing, editing and deleting. The preview and the change come from the same plan.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;
use similar::TextDiff;
use skillwire_protocol::{Preview, PreviewFormat};

use super::target::{MAX_FILE_BYTES, Target};
use super::{GROUP, Jail, PathArguments};
use crate::call::{Caution, Job, Outcome, Rejection, blocking};
use crate::grant::Access;
use crate::tool::Tool;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WriteArguments {
    path: String,
    content: String,
}

pub fn write_file(jail: Arc<Jail>) -> Tool {
    let description = "Create or replace a file. Missing folders are made.";
    Tool::built_in(GROUP, "write_file", description, move |arguments: WriteArguments, _| {
        Change::new(&jail, &arguments.path, Action::Write(arguments.content))
    })
    .with_effects()
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Edit {
    path: String,
    /// The exact text to replace. It must occur once, unless replace_all is set.
    old_text: String,
    new_text: String,
    #[serde(default)]
    replace_all: bool,
}

pub fn edit_file(jail: Arc<Jail>) -> Tool {
    Tool::built_in(GROUP, "edit_file", "Replace text in a file.", move |edit: Edit, _| {
        if edit.old_text.is_empty() {
            return Err(Rejection::invalid("`old_text` is empty. To create a file, use write_file."));
        }
        Change::new(&jail, &edit.path.clone(), Action::Edit(edit))
    })
    .with_effects()
}

pub fn delete_file(jail: Arc<Jail>) -> Tool {
    Tool::built_in(
        GROUP,
        "delete_file",
        "Delete a file or an empty folder.",
        move |arguments: PathArguments, _| Change::new(&jail, &arguments.path, Action::Delete),
    )
    .with_effects()
}

pub enum Action {
    Write(String),
    Edit(Edit),
    Delete,
}

#[derive(Clone)]
pub struct Change {
    target: Target,
    action: Arc<Action>,
    changes_instructions: bool,
}

impl Change {
    pub fn new(jail: &Jail, path: &str, action: Action) -> Result<Self, Rejection> {
        let rules = jail.rules(Access::Write);
        let path = jail.places.locate(Path::new(path));
        let resolve = if matches!(action, Action::Delete) { Target::entry } else { Target::followed };
        let target = resolve(&rules, &path, Access::Write).map_err(Rejection::Refused)?;
        let changes_instructions = rules.is_instructions(&target.path)
            || target.path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("AGENTS.md"));
        if !changes_instructions && rules.leads_to_protected(&target.path) {
            return Err(Rejection::Refused(format!("{} is a folder that Skillwire needs.", target.shown)));
        }
        if matches!(&action, Action::Write(content) if content.len() as u64 > MAX_FILE_BYTES) {
            return Err(Rejection::invalid(too_large()));
        }
        Ok(Self { target, action: Arc::new(action), changes_instructions })
    }

    /// The text after the change. None when the file goes.
    fn plan(&self) -> Result<Option<String>, String> {
        match &*self.action {
            Action::Write(content) => Ok(Some(content.clone())),
            Action::Delete => Ok(None),
            Action::Edit(edit) => {
                let bytes = self.target.read(MAX_FILE_BYTES).map_err(self.target.failed("read"))?;
                let text = String::from_utf8(bytes).map_err(|_| {
                    format!(
                        "{} is not UTF-8, and an edit would damage it. Use write_file.",
                        self.target.shown
                    )
                })?;
                edit.apply(&text).map(Some)
            }
        }
    }

    fn apply(&self) -> Outcome {
        // Two edits of one file from parallel steps would otherwise lose one.
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        let _turn = ONE_AT_A_TIME.lock();
        let target = &self.target;
        let Some(text) = self.plan()? else {
            let deleted = target.parent(false).and_then(|(folder, name)| {
                match folder.symlink_metadata(name)?.is_dir() {
                    true => folder.remove_dir(name),
                    false => folder.remove_file(name),
                }
            });
            return deleted.map(|()| format!("Deleted {}.", target.shown)).map_err(target.failed("delete"));
        };
        target.write(text.as_bytes()).map_err(target.failed("write"))?;
        Ok(format!("Wrote {} ({} bytes).", target.shown, text.len()))
    }

    fn describe(&self) -> Preview {
        let name = &self.target.shown;
        let verb = match *self.action {
            Action::Write(_) => "Write",
            Action::Edit(_) => "Edit",
            Action::Delete => "Delete",
        };
        let before = match self.target.read(MAX_FILE_BYTES) {
            Ok(bytes) => String::from_utf8(bytes).ok(),
            Err(error) => (error.kind() == ErrorKind::NotFound).then(String::new),
        };
        let (format, text) = match (before, self.plan()) {
            (_, Err(problem)) => (PreviewFormat::Text, format!("This will fail. {problem}")),
            (None, Ok(None)) => (PreviewFormat::Text, format!("{name} will be deleted.")),
            (None, Ok(Some(after))) => (
                PreviewFormat::Text,
                format!("{name} cannot be shown as text. It will be replaced by:\n\n{after}"),
            ),
            (Some(before), Ok(after)) => {
                let after = after.unwrap_or_default();
                let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(&before, &after);
                (PreviewFormat::Diff, diff.unified_diff().header(name, name).to_string())
            }
        };
        Preview { title: format!("{verb} {name}"), format, text }
    }
}

impl Job for Change {
    fn run(self: Box<Self>) -> BoxFuture<'static, Outcome> {
        blocking(move || self.apply()).boxed()
    }

    fn preview(&self) -> BoxFuture<'_, Option<Preview>> {
        let change = self.clone();
        blocking(move || Ok(change.describe())).map(Result::ok).boxed()
    }

    fn caution(&self) -> Caution<'_> {
        if self.changes_instructions { Caution::Always } else { Caution::None }
    }
}

impl Edit {
    fn apply(&self, text: &str) -> Outcome {
        // Models write LF whatever the file has, and the file keeps its own line ends.
        let crlf = |part: &str| part.replace("\r\n", "\n").replace('\n', "\r\n");
        let (old, new) = match text.contains("\r\n") && text.contains(&crlf(&self.old_text)) {
            true => (crlf(&self.old_text), crlf(&self.new_text)),
            false => (self.old_text.clone(), self.new_text.clone()),
        };
        match text.matches(&old).count() {
            0 => Err("`old_text` is not in the file. Read the file and copy the text exactly.".into()),
            count if count > 1 && !self.replace_all => Err(format!(
                "`old_text` occurs {count} times. Give more of the text around it, or set replace_all."
            )),
            count if (text.len() - count * old.len() + count * new.len()) as u64 > MAX_FILE_BYTES => {
                Err(too_large())
            }
            _ => Ok(text.replace(&old, &new)),
        }
    }
}

fn too_large() -> String {
    format!("The file would be larger than {} MiB.", MAX_FILE_BYTES >> 20)
}
