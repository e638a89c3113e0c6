//! Irregular skill folders with known results.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use skillwire_registry::{Sources, scan};

use crate::support::{Disk, ids};

#[derive(Deserialize)]
struct Case {
    skills: Vec<Expected>,
    error_mentions: Option<String>,
    #[serde(default)]
    links: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct Expected {
    name: String,
    description: Option<String>,
    also_accept: Option<String>,
    tools: Option<Vec<String>>,
}

impl Expected {
    fn accepts(&self, description: &str) -> bool {
        let readings = [&self.description, &self.also_accept];
        self.description.is_none()
            || readings.iter().any(|reading| reading.as_deref() == Some(description.trim()))
    }
}

fn cases() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/skill-cases")
}

fn copy(from: &Path, disk: &Disk, to: &str) {
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let to = format!("{to}/{}", entry.file_name().display());
        if entry.path().is_dir() {
            copy(&entry.path(), disk, &to);
        } else {
            disk.write(&to, fs::read(entry.path()).unwrap());
        }
    }
}

fn set_up(folder: &Path) -> (Disk, Case) {
    let disk = Disk::new();
    copy(folder, &disk, ".");
    let case: Case = serde_json::from_str(&disk.read("expect.json")).unwrap();
    for (path, target) in &case.links {
        disk.link(path, target);
    }
    (disk, case)
}

#[test]
fn every_case_gives_its_skills() {
    let entries = fs::read_dir(cases()).unwrap().map(|entry| entry.unwrap().path());
    let folders: Vec<_> = entries.filter(|path| path.is_dir()).collect();
    assert_eq!(folders.len(), 35);
    for folder in folders {
        let (disk, case) = set_up(&folder);
        let catalog = scan(&disk.roots(&["skills"]));
        let context = format!("{}: {:?} {:#?}", folder.display(), ids(&catalog), catalog.diagnostics);
        assert_eq!(catalog.skills.len(), case.skills.len(), "{context}");
        for expected in case.skills {
            let entry =
                catalog.skills.values().find(|entry| entry.skill.name == expected.name).expect(&context);
            assert!(expected.accepts(&entry.skill.description), "{:?} in {context}", entry.skill.description);
            assert!(expected.tools.is_none() || expected.tools == entry.skill.declared_tools, "{context}");
        }
        if let Some(text) = case.error_mentions {
            assert!(format!("{:?}", catalog.diagnostics).contains(&text), "{context}");
        }
    }
}

#[test]
fn a_refused_link_loads_once_its_target_is_a_root() {
    let (disk, _) = set_up(&cases().join("27-symlinks"));
    let refused = scan(&disk.roots(&["skills"]));
    assert!(
        refused.diagnostics.values().flatten().all(|found| found
            .fix
            .as_ref()
            .unwrap()
            .contains("--skills-dir"))
    );
    let catalog = scan(&disk.roots(&["skills", "store"]));
    assert_eq!(ids(&catalog), ["lace-skates", "wax-skis"]);
    assert_eq!(disk.problems(&catalog), [""; 0]);
}

#[test]
#[ignore = "needs the skill corpus in SKILLWIRE_TEST_DATA"]
fn a_scan_finds_the_whole_corpus() {
    let corpus = PathBuf::from(std::env::var_os("SKILLWIRE_TEST_DATA").unwrap()).join("skill-corpus");
    let catalog = scan(&Sources { skills: vec![corpus.clone()], ..Sources::default() });
    let by_name: BTreeMap<_, _> =
        catalog.skills.values().map(|entry| (&entry.skill.name, &entry.skill)).collect();
    let rows = fs::read_to_string(corpus.join("expected.jsonl")).unwrap();
    for row in rows.lines() {
        let expected: Expected = serde_json::from_str(row).unwrap();
        assert!(expected.accepts(&by_name.get(&expected.name).expect(row).description), "{row}");
    }
    assert_eq!(catalog.skills.len(), 991);
}
