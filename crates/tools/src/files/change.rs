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
use skillwire_sandbox::{Intent, Observer};

use super::edit::Edit;
use super::read::decode;
use super::saved::Saved;
use super::target::{MAX_FILE_BYTES, Target};
use super::{GROUP, Jail, Obeyed, PathArguments, todo};
use crate::call::{Caution, Job, Outcome, Rejection, ToolOutput, blocking};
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
    Tool::built_in(GROUP, "write_file", description, move |WriteArguments { path, content }, bounds| {
        if content.len() as u64 > MAX_FILE_BYTES {
            return Err(Rejection::invalid(too_large()));
        }
        let change = Change::new(&jail, &path, Action::Write { content, is_data: bounds.verbatim })?;
        if path.ends_with('/') {
            return Err(Rejection::invalid("`path` ends in /, so it names a folder. Add the file's name."));
        }
        Ok(change)
    })
    .with_effects()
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
    /// A tool stage's content is data, and has the line ends that it should have.
    Write {
        content: String,
        is_data: bool,
    },
    Edit(Edit),
    /// The lines of a task list.
    Tasks(Vec<String>),
    Delete,
}

#[derive(Clone)]
pub struct Change {
    target: Target,
    action: Arc<Action>,
    is_obeyed: bool,
    observer: Option<Arc<dyn Observer>>,
}

/// The file after a change.
struct Plan {
    text: String,
    bytes: Vec<u8>,
    /// What happens beyond that which was asked for in so many words.
    notes: Vec<String>,
}

impl Change {
    pub fn new(jail: &Jail, path: &str, action: Action) -> Result<Self, Rejection> {
        let (rules, found) = jail.survey(Access::Write);
        let path = jail.places.locate(Path::new(path));
        let resolve = if matches!(action, Action::Delete) { Target::entry } else { Target::followed };
        let target = resolve(&rules, &path, Access::Write).map_err(Rejection::Refused)?;
        if rules.leads_to_protected(&target.path) {
            return Err(Rejection::Refused(format!("{} is a folder that Skillwire needs.", target.shown)));
        }
        let obeyed = Obeyed::find(&rules, &found);
        let is_obeyed =
            obeyed.covers(&target.path) || obeyed.lies_behind(&target.path) || obeyed.covers(&path);
        Ok(Self { target, action: Arc::new(action), is_obeyed, observer: None })
    }

    /// A file that is not there yet counts as empty, unless it is to be edited.
    fn before(&self) -> Saved {
        let target = &self.target;
        match target.read(MAX_FILE_BYTES) {
            Ok(bytes) => Saved::new(&bytes, decode(target, &bytes)),
            Err(error) if error.kind() == ErrorKind::NotFound && !matches!(*self.action, Action::Edit(_)) => {
                Saved::new(&[], Ok(String::new()))
            }
            Err(error) => Saved::unread(target.failed("read")(error)),
        }
    }

    /// None when the file goes.
    fn plan(&self, before: &Saved) -> Result<Option<Plan>, String> {
        let mut notes = Vec::new();
        let text = match &*self.action {
            Action::Delete => return Ok(None),
            Action::Write { content, is_data } => {
                notes.extend(before.encoding_note().map(String::from));
                if *is_data { content.clone() } else { before.with_line_ends(content, &mut notes) }
            }
            Action::Tasks(tasks) => todo::with_tasks(before.text.as_ref()?, tasks),
            Action::Edit(edit) => {
                let (text, count) = edit.apply(before.text.as_ref()?)?;
                notes.extend((count > 1).then(|| format!("The text was replaced in {count} places.")));
                text
            }
        };
        let bytes = before.encode(&text);
        if bytes.len() as u64 > MAX_FILE_BYTES {
            return Err(too_large());
        }
        Ok(Some(Plan { text, bytes, notes }))
    }

    fn apply(&self) -> Outcome {
        // Two edits of one file from parallel steps would otherwise lose one.
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        let _turn = ONE_AT_A_TIME.lock();
        let target = &self.target;
        let plan = self.plan(&self.before())?;
        self.announce().map_err(target.failed("change"))?;
        let Some(Plan { bytes, notes, .. }) = plan else { return self.delete() };
        let losses = target.write(&bytes).map_err(target.failed("write"))?;
        let wrote = format!("Wrote {} ({} bytes).", target.shown, bytes.len());
        Ok([vec![wrote], notes, losses].concat().join(" "))
    }

    /// Tells the observer of the target, and of the folders that would be made for it.
    fn announce(&self) -> std::io::Result<()> {
        let Some(observer) = &self.observer else { return Ok(()) };
        let missing = self.target.path.ancestors().skip(1).take_while(|folder| !folder.exists());
        missing.chain([&*self.target.path]).try_for_each(|path| observer.before(Intent::Replace(path)))
    }

    fn delete(&self) -> Outcome {
        let shown = &self.target.shown;
        let deleted = self.target.parent(false).and_then(|(folder, name)| {
            let metadata = folder.symlink_metadata(name)?;
            if metadata.is_dir() {
                folder.remove_dir(name)?
            } else {
                folder.remove_file(name)?
            }
            Ok(match metadata.is_symlink() {
                true => format!("Deleted the link {shown}. What it led to is unchanged."),
                false => format!("Deleted {shown}."),
            })
        });
        deleted.map_err(self.target.failed("delete"))
    }

    fn describe(&self) -> Preview {
        let name = &self.target.shown;
        let verb = match *self.action {
            Action::Write { .. } | Action::Tasks(_) => "Write",
            Action::Edit(_) => "Edit",
            Action::Delete => "Delete",
        };
        let before = self.before();
        let (format, text) = match (&before.text, self.plan(&before)) {
            (_, Err(problem)) => (PreviewFormat::Text, format!("This will fail. {problem}")),
            (Err(_), Ok(None)) => (PreviewFormat::Text, format!("{name} will be deleted.")),
            (Err(_), Ok(Some(after))) => (
                PreviewFormat::Text,
                format!("{name} cannot be shown as text. It will be replaced by:\n\n{}", after.text),
            ),
            (Ok(before), Ok(after)) => {
                let after = after.map(|plan| plan.text).unwrap_or_default();
                let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(before, &after);
                (PreviewFormat::Diff, diff.unified_diff().header(name, name).to_string())
            }
        };
        let caution = if self.is_obeyed { ", which other programs run or obey" } else { "" };
        Preview { title: format!("{verb} {name}{caution}"), format, text }
    }
}

impl Job for Change {
    fn run(self: Box<Self>) -> BoxFuture<'static, ToolOutput> {
        blocking(move || self.apply()).map(Into::into).boxed()
    }

    fn preview(&self) -> BoxFuture<'_, Option<Preview>> {
        let change = self.clone();
        blocking(move || Ok(change.describe())).map(Result::ok).boxed()
    }

    fn caution(&self) -> Caution<'_> {
        if self.is_obeyed { Caution::Always } else { Caution::None }
    }

    /// The task list is the model's own note, and no result.
    fn observer(&mut self) -> Option<&mut Option<Arc<dyn Observer>>> {
        (!matches!(*self.action, Action::Tasks(_))).then_some(&mut self.observer)
    }
}

pub fn too_large() -> String {
    format!("The file would be larger than {} MiB.", MAX_FILE_BYTES >> 20)
}
