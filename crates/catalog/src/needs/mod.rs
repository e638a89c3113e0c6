//! What a skill says that it needs: programs, packages and keys.

mod compatibility;
mod npm;
mod openclaw;
mod programs;
mod prose;
mod python;

use std::collections::HashSet;

use regex::Regex;
use serde_json::Value;
use skillwire_protocol::NeedKind;

pub use self::python::python_name;
use crate::Skill;
use crate::keys::same_name;
use crate::text::{shortened, with_unix_line_ends};

const MOST_NOTES: usize = 20;
const LONGEST_NOTE: usize = 600;
/// Given a name that ends so, pip and npm would install a file.
const ARCHIVES: &[&str] =
    &[".whl", ".zip", ".tar", ".gz", ".tgz", ".bz2", ".tbz", ".xz", ".txz", ".lz", ".tlz", ".lzma"];

#[derive(Debug, Clone, PartialEq)]
pub struct Requirement {
    pub kind: NeedKind,
    /// Any one of them will do.
    pub names: Vec<String>,
    pub source: String,
    /// What installs it.
    pub package: Option<Package>,
    /// How its author would get a program that is in no package.
    pub advice: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Package {
    /// Python or npm.
    pub kind: NeedKind,
    pub name: String,
    /// One argument for the installer: a name in its registry, with versions. Never an option, a path or a URL.
    pub spec: String,
}

#[derive(Debug, Default, PartialEq)]
pub struct Requirements {
    pub all: Vec<Requirement>,
    /// The author's own words, and what was not understood.
    pub notes: Vec<String>,
    seen: HashSet<(NeedKind, String)>,
}

/// The files in a skill's folder. Paths start there, and have `/` between their parts.
pub trait SkillFiles {
    fn names(&self) -> Vec<String>;
    /// The bytes, or a sentence that says why not.
    fn read(&self, name: &str) -> Result<Vec<u8>, String>;
}

impl SkillFiles for std::collections::BTreeMap<&str, &[u8]> {
    fn names(&self) -> Vec<String> {
        self.keys().map(|name| (*name).to_owned()).collect()
    }

    fn read(&self, name: &str) -> Result<Vec<u8>, String> {
        self.get(name).map(|bytes| bytes.to_vec()).ok_or_else(|| "There is no such file.".into())
    }
}

/// Where the skill would run. Some requirements hold only on some systems.
#[derive(Debug, Clone, Copy)]
pub struct Machine<'a> {
    /// As in `std::env::consts::OS`.
    pub os: &'a str,
    /// Such as `3.11`.
    pub python: Option<&'a str>,
}

impl Machine<'_> {
    /// The system as Python and Node.js name it.
    fn platform(&self) -> &str {
        match self.os {
            "macos" => "darwin",
            "windows" => "win32",
            other => other,
        }
    }
}

/// Only the top of the folder and `scripts/` are looked at. Manifests elsewhere belong to templates and examples.
pub fn requirements(skill: &Skill, files: &dyn SkillFiles, machine: Machine<'_>) -> Requirements {
    let mut found = Requirements::default();
    let mut names = files.names();
    names.sort_by_key(|name| (name.contains('/'), name.ends_with(".py"), name.clone()));
    for name in &names {
        let lower = name.to_lowercase();
        match lower.strip_prefix("scripts/").unwrap_or(&lower) {
            "requirements.txt" => python::read_requirements(&mut found, files, name, machine),
            "package.json" => npm::read_manifest(&mut found, files, name),
            own if own.ends_with(".py") && (lower.starts_with("scripts/") || !own.contains('/')) => {
                python::read_script(&mut found, files, name, machine)
            }
            _ => {}
        }
    }
    let extra = |key| skill.extra.iter().find(|(name, _)| same_name(name, key)).map(|(_, value)| value);
    if let Some(metadata) = extra("metadata") {
        openclaw::read(&mut found, metadata, machine);
    }
    if let Some(text) = extra("compatibility").filter(|value| !value.is_null()) {
        compatibility::read(&mut found, &text.as_str().map_or_else(|| text.to_string(), String::from));
    }
    let file = skill.path.file_name().unwrap_or_default().to_string_lossy();
    prose::read(&mut found, &skill.instructions, &format!("the text of {file}"));
    found.finish()
}

impl Requirement {
    fn new(kind: NeedKind, names: Vec<String>, source: &str) -> Self {
        Self { kind, names, source: source.into(), package: None, advice: None }
    }
}

impl Requirements {
    /// The first mention counts.
    fn add(&mut self, requirement: Requirement) {
        let names = requirement.names.join(" ");
        let same = if requirement.kind == NeedKind::Python { python_name(&names) } else { names };
        if self.seen.insert((requirement.kind, same)) {
            self.all.push(requirement);
        }
    }

    fn add_package(&mut self, package: Package, source: &str) {
        let plain = Requirement::new(package.kind, vec![package.name.clone()], source);
        self.add(Requirement { package: Some(package), ..plain });
    }

    fn has(&self, kind: NeedKind) -> bool {
        self.all.iter().any(|known| known.kind == kind)
    }

    fn note(&mut self, source: &str, text: &str) {
        let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
        self.notes.push(format!("{source}: {}", shortened(&line, LONGEST_NOTE)));
    }

    fn pass_over(&mut self, source: &str, line: &str) {
        self.note(
            source,
            &format!("`{}` is not a package in a registry, and is not set up.", shortened(line, 120)),
        );
    }

    /// Names and versions are ASCII, so a comment in another encoding does no harm.
    fn text_of(&mut self, files: &dyn SkillFiles, name: &str) -> Option<String> {
        let bytes = files.read(name).inspect_err(|cause| self.note(name, cause)).ok()?;
        Some(with_unix_line_ends(&encoding_rs::UTF_8.decode(&bytes).0).into_owned())
    }

    fn finish(mut self) -> Self {
        self.all.sort_by_key(|requirement| requirement.kind);
        self.notes.dedup();
        if self.notes.len() > MOST_NOTES {
            let more = self.notes.split_off(MOST_NOTES).len();
            self.notes.push(format!("There are {more} more such notes."));
        }
        self
    }
}

fn is_archive(name: &str) -> bool {
    let lower = name.trim().to_lowercase();
    ARCHIVES.iter().any(|ending| lower.ends_with(ending))
}

/// A list, or one text with commas in it.
fn texts(value: &Value) -> Vec<&str> {
    let all: Vec<&str> = match value {
        Value::Array(items) => items.iter().filter_map(Value::as_str).collect(),
        other => other.as_str().unwrap_or_default().split(',').collect(),
    };
    all.into_iter().map(str::trim).filter(|text| !text.is_empty()).collect()
}

fn pattern(written: &'static str) -> Regex {
    Regex::new(written).expect("a constant pattern")
}
