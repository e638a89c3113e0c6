//! Compares what a skill says it needs with what its commands would find, and says how to get the rest.

use std::path::Path;

use skillwire_catalog::{Entry, Machine, Requirement, Requirements, Skill, SkillFiles, requirements};
use skillwire_common::keys::skills::check_name;
use skillwire_protocol::{NeedKind, SkillNeed, SkillNeeds};

use crate::Toolset;

/// More than a skill's scripts have. The rest would be a vendored library.
const MOST_FILES: usize = 2000;
const MOST_FILE_BYTES: u64 = 8 << 20;

/// The program that installs each kind of package, and the words before the packages.
const INSTALLERS: [(NeedKind, &str, &[&str]); 2] = [
    (NeedKind::Python, "python3", &["pip", "install", "--"]),
    (NeedKind::Npm, "npm", &["npm", "install", "--global", "--no-audit", "--no-fund", "--"]),
];

/// One skill's needs. Making and asking it both look at the disk, so do that off the async runtime.
pub struct Needs<'a> {
    tools: &'a Toolset,
    skill: &'a Skill,
    declared: Requirements,
}

/// An installed skill's folder, read under the rules of `read_skill_file`.
struct Folder<'a> {
    tools: &'a Toolset,
    top: Option<&'a Path>,
}

impl SkillFiles for Folder<'_> {
    fn names(&self) -> Vec<String> {
        let Some(top) = self.top else { return Vec::new() };
        let mut walk = ignore::WalkBuilder::new(top);
        walk.standard_filters(false).hidden(true).filter_entry(|entry| {
            let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
            let name = entry.file_name();
            !is_folder
                || if entry.depth() == 1 {
                    name.eq_ignore_ascii_case("scripts")
                } else {
                    name != "node_modules"
                }
        });
        // Files come before folders, so that the limit never costs a manifest.
        walk.sort_by_file_path(|a, b| (a.is_dir(), a).cmp(&(b.is_dir(), b)));
        let files = walk.build().flatten().filter(|entry| entry.path().is_file()).take(MOST_FILES);
        files
            .filter_map(|entry| Some(entry.path().strip_prefix(top).ok()?.to_str()?.replace('\\', "/")))
            .collect()
    }

    fn read(&self, name: &str) -> Result<Vec<u8>, String> {
        self.tools.bundle(self.top.ok_or("The skill has no folder.")?).read(name, MOST_FILE_BYTES)
    }
}

impl Toolset {
    pub fn needs<'a>(&'a self, entry: &'a Entry) -> Needs<'a> {
        let top = entry.skill.dir.as_deref().filter(|_| entry.bundles_files);
        self.needs_with(&entry.skill, &Folder { tools: self, top })
    }

    /// For a skill whose files are not in their place yet.
    pub fn needs_with<'a>(&'a self, skill: &'a Skill, files: &dyn SkillFiles) -> Needs<'a> {
        let python = self.environments().of(Some(skill)).python_version();
        let machine = Machine { os: std::env::consts::OS, python: python.as_deref() };
        Needs { tools: self, skill, declared: requirements(skill, files, machine) }
    }
}

impl Needs<'_> {
    pub fn is_empty(&self) -> bool {
        self.declared.all.is_empty()
    }

    /// `agent` goes into the commands that it suggests.
    pub fn report(&self, agent: Option<&str>) -> SkillNeeds {
        let named = agent.map_or(self.skill.id.clone(), |agent| format!("--agent {agent} {}", self.skill.id));
        let mut report = SkillNeeds { notes: self.declared.notes.clone(), ..SkillNeeds::default() };
        for requirement in &self.declared.all {
            let met = self.is_met(requirement);
            report.can_set_up |=
                !met && requirement.package.as_ref().is_some_and(|it| self.obstacle(it.kind).is_none());
            report.needs.push(SkillNeed {
                kind: requirement.kind,
                name: requirement.names.join(" or "),
                source: requirement.source.clone(),
                met,
                fix: (!met).then(|| self.fix(requirement, &named)),
            });
        }
        report
    }

    /// A command for each kind of package that can be installed, or else why there is none.
    pub fn setup_commands(&self) -> Result<Vec<(NeedKind, String)>, String> {
        let mut commands = Vec::new();
        let mut obstacle = None;
        for (kind, _, start) in INSTALLERS {
            // A package that is there is named too, so that the installer sees to its version and its extras.
            let wanted =
                self.declared.all.iter().filter(|it| it.kind != NeedKind::Program || !self.is_met(it));
            let packages = wanted.filter_map(|it| it.package.as_ref()).filter(|package| package.kind == kind);
            let specs: Vec<&str> = packages.map(|package| package.spec.as_str()).collect();
            if specs.is_empty() {
                continue;
            }
            match self.obstacle(kind) {
                Some(cause) => obstacle = Some(cause),
                None => {
                    let command = shlex::try_join(start.iter().copied().chain(specs));
                    commands.push((kind, command.map_err(|error| error.to_string())?));
                }
            }
        }
        if commands.is_empty() {
            return Err(obstacle.unwrap_or_else(|| format!("{} names no package to install.", self.skill.id)));
        }
        Ok(commands)
    }

    fn is_met(&self, requirement: &Requirement) -> bool {
        let environment = self.tools.environments().of(Some(self.skill));
        requirement.names.iter().any(|name| match requirement.kind {
            NeedKind::Program => environment.has_program(name),
            NeedKind::Python => environment.has_python_package(name),
            NeedKind::Npm => environment.has_npm_package(name),
            NeedKind::Key => {
                self.tools.shared_variables.contains(name)
                    || self.tools.skill_keys.names(&self.skill.path).contains(name)
            }
        })
    }

    /// Why packages of this kind cannot be installed.
    fn obstacle(&self, kind: NeedKind) -> Option<String> {
        if skillwire_sandbox::why_unavailable().is_some() {
            return Some("There is no sandbox here to install in, so install it yourself.".into());
        }
        let (_, program, _) = INSTALLERS.iter().find(|(own, ..)| *own == kind)?;
        let is_there = self.tools.environments().of(Some(self.skill)).has_program(program);
        (!is_there).then(|| format!("Install {program} on this machine, and then set the skill up."))
    }

    fn fix(&self, requirement: &Requirement, skill: &str) -> String {
        let name = requirement.names.first().map_or("", String::as_str);
        match (&requirement.package, &requirement.advice) {
            _ if requirement.kind == NeedKind::Key => match check_name(name) {
                Ok(()) => format!("Run `skillwire skills key set {skill} {name}`."),
                Err(fault) => format!("{fault}."),
            },
            (Some(package), _) => self
                .obstacle(package.kind)
                .unwrap_or_else(|| format!("Run `skillwire skills setup {skill}`.")),
            (None, Some(advice)) => format!("Install it on this machine. Its author suggests: {advice}"),
            (None, None) => "Install it on this machine.".into(),
        }
    }
}
