//! Turns an install's plan into the preview that clients are shown.

use std::sync::Arc;

use skillwire_catalog::{Skill, decode, hash};
use skillwire_protocol::{
    InstallFailure, InstallItem, InstallPreview, LeftOutFile, OfferedFile, OfferedSkill,
};
use skillwire_registry::InstallError;
use skillwire_registry::install::{Package, Plan, Step};

const SCRIPT_ENDINGS: &[&str] = &[
    "bash", "bat", "cjs", "cmd", "exe", "fish", "js", "lua", "mjs", "php", "pl", "ps1", "py", "r", "rb",
    "sh", "ts", "zsh",
];

/// With `texts`, each file comes with its text.
pub(crate) fn preview(plan: &Plan, texts: bool) -> InstallPreview {
    let skills: Vec<InstallItem> = plan.steps.iter().map(|step| describe(step, texts)).collect();
    let fingerprints: String = skills.iter().map(|skill| skill.fingerprint.as_str()).collect();
    let failure =
        |(id, error): &(String, InstallError)| InstallFailure { id: id.clone(), reason: error.to_string() };
    InstallPreview {
        skills,
        passed_over: plan.passed_over.clone(),
        diagnostics: plan.broken.clone(),
        failures: plan.failures.iter().map(failure).collect(),
        hash: hash(fingerprints.as_bytes()),
    }
}

pub fn describe_install(step: &Step) -> InstallItem {
    describe(step, false)
}

fn describe(step: &Step, texts: bool) -> InstallItem {
    let package = &step.package;
    let left_out = package.left_out().iter();
    let objection = step.objection.as_ref().map(ToString::to_string);
    let effect = (&step.target, &package.locked.hash, &step.replaces, &objection);
    InstallItem {
        skill: offered(&package.skill),
        nested: package.nested.iter().map(offered).collect(),
        path: step.target.display().to_string(),
        source: package.locked.source.clone(),
        commit: package.locked.commit.clone(),
        hash: package.locked.hash.clone(),
        fingerprint: hash(format!("{effect:?}").as_bytes()),
        files: package.file_count() as u32,
        resources: resources(package, texts),
        left_out: left_out
            .map(|file| LeftOutFile { path: file.path.clone(), reason: file.reason.into() })
            .collect(),
        diagnostics: package.warnings.clone(),
        diff: step.diff.clone(),
        objection,
        blocked: step.is_blocked(),
        replaces_edits: matches!(step.objection, Some(InstallError::Edited(_))),
        needs: None,
    }
}

fn offered(skill: &Arc<Skill>) -> OfferedSkill {
    OfferedSkill {
        id: skill.id.clone(),
        name: skill.name.clone(),
        description: skill.description.clone(),
        content: skill.source.to_string(),
        declared_tools: skill.declared_tools.clone(),
        required_tools: skill.policy.requires.clone(),
        ambient: skill.ambient,
        fallback: skill.fallback,
    }
}

fn resources(package: &Package, texts: bool) -> Vec<OfferedFile> {
    let is_own = |name: &str| name.is_empty() || package.skill.path.file_name() == Some(name.as_ref());
    let file = |(name, bytes, executable): (&str, &[u8], bool)| OfferedFile {
        path: name.to_owned(),
        size: bytes.len() as u64,
        script: executable || is_script(name, bytes),
        text: texts.then(|| decode(bytes).ok()).flatten(),
    };
    package.files().filter(|(name, ..)| !is_own(name)).map(file).collect()
}

fn is_script(name: &str, bytes: &[u8]) -> bool {
    let ending = name.rsplit_once('.').map(|(_, ending)| ending.to_ascii_lowercase());
    bytes.starts_with(b"#!")
        || name.split('/').rev().skip(1).any(|folder| folder == "scripts")
        || ending.is_some_and(|ending| SCRIPT_ENDINGS.contains(&ending.as_str()))
}
