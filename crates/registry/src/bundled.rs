//! The skills and pipelines that ship in the binary. Each is written into the home once, and is the user's
//! from then on.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::Path;

use rust_embed::RustEmbed;
use skillwire_catalog::{Pipeline, hash};
use skillwire_common::HomeLayout;

use crate::files::{lock_home, read_if_present, write_aside};
use crate::{RegistryError, read_bounded};

#[derive(RustEmbed)]
#[folder = "bundled"]
#[allow_missing = true]
struct Bundled;

/// For each path in the home, the hash of the version that shipped last.
type Ledger = BTreeMap<String, String>;

/// Writes the bundled files that this home has never had, and upgrades the copies that were not edited.
pub fn seed_bundled(home: &Path) -> Result<(), RegistryError> {
    let files: Vec<_> = Bundled::iter().filter_map(|name| Some((Bundled::get(&name)?.data, name))).collect();
    seed(home, &files.iter().map(|(bytes, name)| (&**name, &**bytes)).collect::<Vec<_>>())
}

/// Whether these are the bytes that ship under this path in the home's skills folder.
pub(crate) fn is_unedited(relative: &Path, bytes: &[u8]) -> bool {
    Bundled::get(&format!("skills/{}", relative.display())).is_some_and(|file| *file.data == *bytes)
}

/// Whether this is one of the example pipelines, as it ships.
pub fn is_bundled_pipeline(pipeline: &Pipeline) -> bool {
    let shipped = Bundled::get(&format!("pipelines/{}.yaml", pipeline.id));
    shipped.is_some_and(|file| *file.data == *pipeline.source.as_bytes())
}

fn seed(home: &Path, files: &[(&str, &[u8])]) -> Result<(), RegistryError> {
    let ledger_path = home.join(HomeLayout::BUNDLED_FILES);
    let ledger = read_ledger(&ledger_path)?;
    if files.iter().all(|(name, bytes)| ledger.get(*name) == Some(&hash(bytes))) {
        return Ok(());
    }
    let _lock = lock_home(home)?;
    let mut ledger = read_ledger(&ledger_path)?;
    for (name, bytes) in files {
        let path = home.join(name);
        let due = match ledger.insert((*name).to_owned(), hash(bytes)) {
            None => fs::symlink_metadata(&path).is_err(),
            Some(shipped) => read_bounded(&path).is_ok_and(|old| hash(&old) == shipped && old != *bytes),
        };
        if due {
            replace(&path, bytes)?;
        }
    }
    let json = serde_json::to_vec_pretty(&ledger).map_err(io::Error::from);
    replace(&ledger_path, &json.map_err(RegistryError::writing(&ledger_path))?)
}

/// A damaged ledger counts as empty, which can bring a deleted file back but never overwrites one.
fn read_ledger(path: &Path) -> Result<Ledger, RegistryError> {
    Ok(read_if_present(path)?.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default())
}

/// Atomic but not synced: none of the user's work is at stake, and syncs would take most of a first start.
fn replace(path: &Path, bytes: &[u8]) -> Result<(), RegistryError> {
    let write = || Ok(write_aside(path, bytes)?.persist(path)?);
    write().map(drop).map_err(RegistryError::writing(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_upgrade_follows_only_unedited_copies() {
        let home = tempfile::tempdir().unwrap();
        let home = home.path();
        let release = |text: &'static str, names: &[&'static str]| {
            seed(home, &names.iter().map(|name| (*name, text.as_bytes())).collect::<Vec<_>>()).unwrap();
        };
        let text = |name: &str| fs::read_to_string(home.join(name)).ok();

        release("one", &["kept", "edited", "deleted"]);
        fs::write(home.join("edited"), "mine").unwrap();
        fs::write(home.join("taken"), "mine").unwrap();
        fs::remove_file(home.join("deleted")).unwrap();
        for version in ["two", "three"] {
            release(version, &["kept", "edited", "deleted", "taken", "new"]);
            assert_eq!(text("kept").as_deref(), Some(version));
            assert_eq!(text("new").as_deref(), Some(version));
            assert_eq!(text("edited").as_deref(), Some("mine"));
            assert_eq!(text("taken").as_deref(), Some("mine"));
            assert_eq!(text("deleted"), None);
        }
    }
}
