//! After any sequence of file operations, the live catalog equals a fresh scan.

use std::fs;
use std::io;
use std::path::Path;
use std::time::Duration;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use skillwire_registry::{scan, write_atomically};

use crate::support::{Disk, Live, broken, markdown, yaml};

const TOPS: &[&str] = &["work/skills", "home/skills", "home/agents/ops/skills", "system", "outside"];
const FOLDERS: &[&str] = &["", "/a", "/b", "/a/b", "/a/assets", "/b/node_modules"];
const FILES: &[&str] = &["/SKILL.md", "/skill.md", "/x.md", "/y.yaml", "/notes.txt"];

#[derive(Debug, Clone)]
enum Operation {
    Write {
        path: String,
        name: Option<&'static str>,
        atomically: bool,
    },
    Break(String),
    Remove(String),
    Rename(String, String),
    Link(String, String),
    /// Lets the registry see the state in between.
    Pause,
}

fn folder() -> impl Strategy<Value = String> {
    (select(TOPS), select(FOLDERS)).prop_map(|(top, folder)| format!("{top}{folder}"))
}

fn file() -> impl Strategy<Value = String> {
    (folder(), select(FILES)).prop_map(|(folder, file)| folder + file)
}

fn operation() -> impl Strategy<Value = Operation> {
    let pair = || prop_oneof![(folder(), folder()), (file(), file())];
    let name = select(&[None, Some("one"), Some("two")][..]);
    prop_oneof![
        8 => (file(), name, any::<bool>()).prop_map(|(path, name, atomically)| Operation::Write { path, name, atomically }),
        1 => file().prop_map(Operation::Break),
        3 => prop_oneof![folder(), file()].prop_map(Operation::Remove),
        4 => pair().prop_map(|(from, to)| Operation::Rename(from, to)),
        3 => pair().prop_map(|(path, target)| Operation::Link(path, target)),
        3 => Just(Operation::Pause),
    ]
}

fn apply(disk: &Disk, operation: &Operation, step: usize) -> io::Result<()> {
    let prepare = |path: &str| {
        let path = disk.path(path);
        fs::create_dir_all(path.parent().unwrap()).map(|()| path)
    };
    match operation {
        Operation::Write { path, name, atomically } => {
            let text = if path.ends_with("yaml") { yaml } else { markdown }(
                name.unwrap_or(""),
                &format!("step {step}"),
            );
            let path = prepare(path)?;
            if *atomically { write_atomically(&path, text.as_bytes()) } else { fs::write(path, text) }
        }
        Operation::Break(path) => fs::write(prepare(path)?, broken("one")),
        Operation::Remove(path) => {
            fs::remove_file(disk.path(path)).or_else(|_| fs::remove_dir_all(disk.path(path)))
        }
        Operation::Rename(from, to) => fs::rename(disk.path(from), prepare(to)?),
        Operation::Link(path, target) => std::os::unix::fs::symlink(disk.path(target), prepare(path)?),
        Operation::Pause => {
            std::thread::sleep(Duration::from_millis(15));
            Ok(())
        }
    }
}

/// Only the live catalog can know a broken file's last version, so the two are compared with none left.
fn mend(folder: &Path) {
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let (path, file_type) = (entry.path(), entry.file_type().unwrap());
        if file_type.is_dir() {
            mend(&path);
        } else if file_type.is_file() {
            let is_yaml = path.extension().is_some_and(|extension| extension == "yaml");
            let text = fs::read_to_string(&path).unwrap();
            if text == broken("one") || text.starts_with("---") == is_yaml {
                fs::remove_file(path).unwrap();
            }
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: std::env::var("PROPTEST_CASES").map_or(24, |cases| cases.parse().unwrap()),
        rng_seed: RngSeed::Fixed(7),
        max_shrink_iters: 0,
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_live_catalog_equals_a_fresh_scan(operations in prop::collection::vec(operation(), 20..80)) {
        let disk = Disk::new();
        let mut live = Live::start(disk.everything());
        for (step, operation) in operations.iter().enumerate() {
            // Many make no sense by then, such as the renaming of a missing file.
            let _ = apply(&disk, operation, step);
        }
        mend(&disk.top);
        let fresh = scan(&disk.everything());
        live.until(|catalog| *catalog == fresh);
    }
}
