//! Keeps a copy in the home of a folder that is too large for the database, before it is removed or replaced.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use skillwire_common::HomeLayout;

use super::Change;
use crate::{AuthoringError, Result};

impl Change {
    /// Chooses where each such folder will be kept.
    pub(super) fn name_copies(&mut self, home: &Path) {
        let large = self.places.iter_mut().filter(|place| !place.before.is_kept());
        for (number, place) in large.enumerate() {
            let name = place.path.file_name().unwrap_or_default().display();
            let unique = format!("{}-{number}-{name}", skillwire_store::now());
            place.before.set_aside_at(home.join(HomeLayout::REMOVED).join(unique));
        }
    }

    /// Each folder, and where it is kept.
    pub(super) fn copies(&self) -> impl Iterator<Item = (&Path, &Path)> {
        self.places.iter().filter_map(|place| Some((&*place.path, place.before.aside()?)))
    }

    /// The originals are about to go, so hard links will do, and they take neither time nor space.
    pub(super) fn make_copies(&self) -> Result<()> {
        let link = |from: &Path, to: &Path| fs::hard_link(from, to).or_else(|_| copy_file(from, to));
        for (original, kept) in self.copies() {
            let folder = kept.parent().map_or(Ok(()), fs::create_dir_all);
            folder.and_then(|()| copy_tree(original, kept, link)).map_err(AuthoringError::at(kept))?;
        }
        Ok(())
    }

    /// Deletes the copies of a change that was not made after all.
    pub(super) fn drop_copies(&self) -> Result<()> {
        self.copies().try_for_each(|(_, kept)| Ok(skillwire_registry::install::delete(kept)?))
    }
}

/// A real copy, so that later edits do not reach the version that is kept.
pub(super) fn copy_back(kept: &Path, to: &Path) -> io::Result<()> {
    copy_tree(kept, to, copy_file)
}

fn copy_file(from: &Path, to: &Path) -> io::Result<()> {
    let mut original = File::open(from)?;
    let mut copy = File::create_new(to)?;
    io::copy(&mut original, &mut copy)?;
    copy.set_permissions(original.metadata()?.permissions())?;
    copy.sync_all()
}

/// Follows no link. Sockets and pipes hold no data, and are left out.
fn copy_tree(from: &Path, to: &Path, file: fn(&Path, &Path) -> io::Result<()>) -> io::Result<()> {
    let mut queue: Vec<(PathBuf, PathBuf)> = vec![(from.to_owned(), to.to_owned())];
    while let Some((from, to)) = queue.pop() {
        let metadata = fs::symlink_metadata(&from)?;
        if metadata.is_file() {
            file(&from, &to)?;
        } else if metadata.is_symlink() {
            super::tree::platform::link(&fs::read_link(&from)?, &to)?;
        } else if metadata.is_dir() {
            fs::create_dir(&to)?;
            for entry in fs::read_dir(&from)? {
                let name = entry?.file_name();
                queue.push((from.join(&name), to.join(&name)));
            }
        }
    }
    Ok(())
}
