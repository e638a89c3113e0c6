//! Exchanging a home's contents for restored ones, so that no command ever sees half of each.
//!
//! A home may be a mount point, which cannot be renamed, so its entries move one by one. The name of the folder
//! with the new ones tells how far that has got, and whichever command comes next finishes it after a crash.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use skillwire_common::HomeLayout;
use tempfile::TempDir;

const LOCK: &str = ".restore.lock";
const SCRATCH: &str = ".restore-unpacking";
/// The new contents are complete, and the old ones are on their way out.
const CLEARING: &str = ".restore-clearing";
/// The old contents are out, and the new ones are on their way in.
const PLACING: &str = ".restore-placing";
const OLD: &str = ".restore-old";

/// Whether this entry of a home belongs to the machine. It is neither backed up nor replaced by a restore.
pub fn stays(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    matches!(
        &*name,
        HomeLayout::LOGS
            | HomeLayout::CACHE
            | HomeLayout::ENVIRONMENTS
            | HomeLayout::ATTACHMENTS
            | "lost+found"
    ) || [HomeLayout::RESTORE_PREFIX, HomeLayout::BEFORE_RESTORE_PREFIX]
        .iter()
        .any(|prefix| name.starts_with(prefix))
}

/// While this lives, every command that starts on the home waits.
pub struct Restoring {
    home: PathBuf,
    lock: File,
}

impl Restoring {
    pub fn begin(home: &Path) -> io::Result<Self> {
        let lock = OpenOptions::new().create(true).append(true).open(home.join(LOCK))?;
        lock.lock()?;
        finish(home)?;
        Ok(Self { home: home.to_owned(), lock })
    }

    /// A private folder on the home's file system.
    pub fn scratch(&self) -> io::Result<TempDir> {
        let _left_by_a_crash = fs::remove_dir_all(self.home.join(SCRATCH));
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        builder.prefix(SCRATCH).rand_bytes(0).tempdir_in(&self.home)
    }

    /// Servers watch the lock file. When it grows they start again, and so wait like any other command.
    pub fn ask_servers_to_wait(&mut self) -> io::Result<()> {
        self.lock.write_all(b".")
    }

    /// Gives the folder with the earlier contents, if there were any.
    pub fn commit(self, contents: &Path) -> io::Result<Option<PathBuf>> {
        #[cfg(target_os = "linux")]
        rustix::fs::syncfs(&self.lock)?;
        fs::rename(contents, self.home.join(CLEARING))?;
        finish(&self.home)
    }
}

/// The file that a server watches, and a test of whether a restore has asked it to wait since this call.
pub fn request_to_wait(home: &Path) -> (PathBuf, impl Fn() -> bool + use<>) {
    let path = home.join(LOCK);
    let size = |path: &Path| path.metadata().map_or(0, |file| file.len());
    let before = size(&path);
    (path.clone(), move || size(&path) > before)
}

/// Waits for a restore that is in progress, and finishes one that was cut short.
pub fn settle(home: &Path) -> io::Result<()> {
    let Ok(lock) = File::open(home.join(LOCK)) else { return Ok(()) };
    lock.lock()?;
    finish(home).map(drop)
}

/// The entries that a restore replaces.
pub fn contents(folder: &Path) -> io::Result<Vec<OsString>> {
    let names = fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name()));
    names.filter(|name| !name.as_ref().is_ok_and(|name: &OsString| stays(name))).collect()
}

fn finish(home: &Path) -> io::Result<Option<PathBuf>> {
    let [clearing, placing, old] = [CLEARING, PLACING, OLD].map(|name| home.join(name));
    if clearing.exists() {
        move_contents(home, &old)?;
        fs::rename(&clearing, &placing)?;
    }
    if placing.exists() {
        move_contents(&placing, home)?;
        fs::remove_dir(&placing)?;
    }
    let replaced = old.exists().then(|| home.join(name_for_replaced()));
    replaced.iter().try_for_each(|replaced| fs::rename(&old, replaced))?;
    Ok(replaced)
}

pub fn name_for_replaced() -> String {
    format!(
        "{}{}",
        HomeLayout::BEFORE_RESTORE_PREFIX,
        jiff::Timestamp::now().strftime("%Y-%m-%d-%H%M%S%.3fZ")
    )
}

fn move_contents(from: &Path, to: &Path) -> io::Result<()> {
    for name in contents(from)? {
        crate::home::create_folder(to)?;
        fs::rename(from.join(&name), to.join(&name))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_restore_that_was_cut_short_at_any_point_is_finished() {
        // Where the old `a` and `b` and the new `a` and `c` are, after each rename.
        for places in [
            ["", "", CLEARING, CLEARING],
            [OLD, "", CLEARING, CLEARING],
            [OLD, OLD, CLEARING, CLEARING],
            [OLD, OLD, PLACING, PLACING],
            [OLD, OLD, "", PLACING],
            [OLD, OLD, "", ""],
        ] {
            let folder = tempfile::tempdir().unwrap();
            let home = folder.path();
            fs::write(home.join(LOCK), "").unwrap();
            for (place, (name, text)) in
                places.iter().zip([("a", "old"), ("b", "old"), ("a", "new"), ("c", "new")])
            {
                fs::create_dir_all(home.join(place)).unwrap();
                fs::write(home.join(place).join(name), text).unwrap();
            }
            settle(home).unwrap();

            let files = walkdir::WalkDir::new(home).sort_by_file_name().into_iter().map(Result::unwrap);
            let found: Vec<String> = files
                .filter(|file| file.file_type().is_file() && file.file_name() != LOCK)
                .map(|file| {
                    let text = fs::read_to_string(file.path()).unwrap();
                    format!("{text} {} at {}", file.file_name().display(), file.depth())
                })
                .collect();
            assert_eq!(found, ["new a at 1", "old a at 2", "old b at 2", "new c at 1"], "{places:?}");
        }
    }
}
