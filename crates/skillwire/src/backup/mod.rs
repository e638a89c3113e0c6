//! `skillwire backup` and `skillwire restore`.
//!
//! A backup is a gzipped tar of a manifest, the database as JSON lines, and the home's other files.

pub mod create;
pub mod restore;
pub mod swap;

use std::ffi::OsStr;
use std::path::Path;

use serde::{Deserialize, Serialize};

const FORMAT: u32 = 1;
const MANIFEST: &str = "skillwire-backup.json";
const DATABASE: &str = "database.jsonl";
const FILES: &str = "home";

#[derive(Serialize, Deserialize)]
struct Manifest {
    format: u32,
    version: String,
    home: String,
}

/// Whether this entry of a home belongs to the machine. It is neither backed up nor replaced by a restore.
fn stays(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    matches!(&*name, "logs" | "cache" | "lost+found")
        || [swap::WORKING, swap::REPLACED].iter().any(|prefix| name.starts_with(prefix))
}

fn is_home(folder: &Path) -> bool {
    folder.join("db").exists() || folder.join("config.yaml").exists()
}
