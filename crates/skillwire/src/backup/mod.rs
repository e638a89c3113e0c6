//! `skillwire backup` and `skillwire restore`.
//!
//! A backup is a gzipped tar of a manifest, the database as JSON lines, and the home's other files.

pub mod create;
pub mod restore;

use std::path::Path;

use serde::{Deserialize, Serialize};
use skillwire_common::HomeLayout;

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

fn is_home(folder: &Path) -> bool {
    folder.join(HomeLayout::DATABASE).exists() || folder.join(HomeLayout::CONFIG).exists()
}
