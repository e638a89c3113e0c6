//! Paths outside the workspace that the user has named. A person can let the model read each of them.

use std::collections::HashSet;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use skillwire_common::paths::real_path;
use skillwire_protocol::{Preview, PreviewFormat};
use url::Url;

use super::target::Target;
use super::{Denial, Jail, Opened, Rules};
use crate::grant::Access;

const TITLE: &str = "Read a file outside the workspace";

/// Of one run. Clones share it.
#[derive(Debug, Clone, Default)]
pub struct NamedPaths(Arc<Mutex<Known>>);

#[derive(Debug, Default)]
struct Known {
    /// The user's messages that may hold a path.
    said: Vec<String>,
    /// Real paths, as a person was shown them.
    allowed: HashSet<String>,
}

impl NamedPaths {
    pub(crate) fn user_said(&self, text: &str) {
        if text.contains(['/', MAIN_SEPARATOR]) {
            self.0.lock().said.push(text.to_owned());
        }
    }

    /// Takes note of what a person has approved, if that was such a path.
    pub fn approved(&self, preview: &Preview) {
        if preview.title == TITLE {
            self.0.lock().allowed.insert(preview.text.clone());
        }
    }

    /// What `written` leads to, if the user has named it and nothing but its being outside keeps it closed.
    /// The question for a person comes with it, unless one has allowed it already.
    pub(super) fn open(
        &self,
        jail: &Jail,
        rules: &Rules,
        written: &str,
    ) -> Option<Result<(Target, Option<Preview>), String>> {
        let located = jail.places.locate(Path::new(written));
        let real = real_path(&located);
        let known = self.0.lock();
        let is_named = |spelling: String| known.said.iter().any(|text| mentions(text, &spelling));
        if rules.check(&real, Access::Read) != Err(Denial::Outside)
            || !spellings(written, &located, &real, &rules.workspace).any(is_named)
        {
            return None;
        }
        // From the top of the disk, a denied name counts anywhere on the way. Secrets stay closed in any folder.
        let mut everywhere = rules.clone();
        everywhere.open(real.ancestors().last()?, Access::Read, Opened::ForWork);
        Some(Target::followed(&everywhere, &located, Access::Read).map(|target| {
            // Quoted if need be, so that a line break in a name cannot make it look like another.
            let text = match target.path.to_str().filter(|path| !path.contains(char::is_control)) {
                Some(path) => path.to_owned(),
                None => format!("{:?}", target.path),
            };
            let is_new = !known.allowed.contains(&text);
            (target, is_new.then(|| Preview { title: TITLE.into(), format: PreviewFormat::Text, text }))
        }))
    }
}

/// The ways in which a person may have written the path.
fn spellings(written: &str, located: &Path, real: &Path, workspace: &Path) -> impl Iterator<Item = String> {
    let mut paths = vec![PathBuf::from(written)];
    for path in [located, real] {
        let home =
            std::env::home_dir().and_then(|home| Some(Path::new("~").join(path.strip_prefix(home).ok()?)));
        let upwards = workspace.ancestors().enumerate().find_map(|(steps, folder)| {
            Some(std::iter::repeat_n("..", steps).collect::<PathBuf>().join(path.strip_prefix(folder).ok()?))
        });
        paths.extend([Some(path.to_owned()), home, upwards].into_iter().flatten());
    }
    let urls: Vec<String> =
        paths.iter().filter_map(|path| Url::from_file_path(path).ok()).map(Into::into).collect();
    let plain = paths
        .into_iter()
        .map(|path| path.display().to_string())
        .filter(|path| path.contains(['/', MAIN_SEPARATOR]));
    // A terminal escapes the name of a file that is dropped on it.
    let escaped = |path: &str| {
        path.chars()
            .flat_map(|c| " ()[]&'\",;!$".contains(c).then_some('\\').into_iter().chain([c]))
            .collect()
    };
    plain.flat_map(move |path| [escaped(&path), format!("file://{path}"), path]).chain(urls)
}

/// Whether the text has the whole path, and not only a longer one that holds it.
fn mentions(text: &str, path: &str) -> bool {
    // Other letters do not count, since Chinese and Japanese put no space around a path.
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "/-_~".contains(c);
    text.match_indices(path).any(|(at, _)| {
        let (before, after) = (&text[..at], &text[at + path.len()..]);
        !before.ends_with(|c| is_in_name(c) || c == '.')
            && !after.trim_start_matches('.').starts_with(is_in_name)
    })
}
