//! `list`, `info` and `verify`.

use std::fmt::Write;

use anyhow::Result;
use serde::Serialize;
use serde_json::json;
use skillwire_authoring::provenance;
use skillwire_catalog::{Skill, slug};
use skillwire_engine::host_tools;
use skillwire_protocol::{Diagnostic, Severity, SkillInfo, SkillStatus};
use skillwire_registry::InstallError;
use skillwire_registry::install::{Integrity, Lock, Verified};
use skillwire_state::{Warnings, describe};
use skillwire_tools::Toolset;

use super::{Skills, facts, one_line};
use crate::cli::render::{self, count, word};
use skillwire_app::roots;

const PREVIEW_LINES: usize = 12;

#[derive(Serialize)]
struct Info<'a> {
    #[serde(flatten)]
    skill: &'a SkillInfo,
    source: Option<&'a str>,
    /// Whether it is as it was installed. Null when no lock file lists it.
    matches: Option<bool>,
    installed: Option<&'a Verified>,
    preview: &'a str,
    diagnostics: &'a [Diagnostic],
}

impl Skills {
    fn tools(&self) -> Result<Toolset> {
        Ok(Toolset::offline(self.environment.tools_config(), self.environment.places(), host_tools())?)
    }

    pub(super) fn list(&self) -> Result<()> {
        let catalog = &self.catalog;
        let tools = self.tools()?;
        let settings = self.environment.settings();
        let list = describe::skills(catalog, &tools, &settings, &Warnings::new(catalog, &tools, &settings));
        let width = list.skills.iter().map(|skill| skill.id.chars().count()).max().unwrap_or(0).min(32);
        let mut text = String::new();
        for SkillInfo { id, status, description, .. } in &list.skills {
            let status =
                if *status == SkillStatus::Ready { String::new() } else { format!("({}) ", word(status)) };
            writeln!(text, "{}", format!("{id:width$}  {status}{}", one_line(description, 80)).trim_end())?;
        }
        let errors = list.diagnostics.iter().filter(|found| found.severity == Severity::Error).count();
        if errors > 0 {
            writeln!(text, "\nSome files did not load. `skillwire check` shows {}.", count(errors, "error"))?;
        }
        self.print(&list, &text)
    }

    pub(super) fn info(&self, name: &str) -> Result<()> {
        let entry = self.entry(name)?;
        let tools = self.tools()?;
        let settings = self.environment.settings();
        let skill = describe::skill(entry, &tools, &settings);
        let installed = provenance(&self.environment.home, entry)?;
        let locked = installed.as_ref().map(|installed| &installed.locked);
        let lines = entry.skill.instructions.trim().lines().take(PREVIEW_LINES);
        let preview =
            lines.map(|line| line.chars().take(200).collect::<String>()).collect::<Vec<_>>().join("\n");
        let diagnostics =
            &Warnings::new(&self.catalog, &tools, &settings).with_own(&self.catalog, &entry.skill.path);

        let missing = skill.missing_tools.iter().map(|tool| tool.name.as_str()).collect::<Vec<_>>();
        let mut text = format!("{}\n", skill.id);
        text += &facts(abilities(&entry.skill).into_iter().chain([
            ("missing", missing.join(", ")),
            ("status", word(&skill.status)),
            ("version", skill.version.clone().unwrap_or_default()),
            ("path", skill.path.clone()),
            ("source", locked.map(|locked| locked.source.clone()).unwrap_or_default()),
            ("commit", locked.and_then(|locked| locked.commit.clone()).unwrap_or_default()),
            ("hash", locked.map_or_else(|| format!("sha256:{}", skill.hash), |locked| locked.hash.clone())),
            ("files", installed.as_ref().map(|installed| word(&installed.status)).unwrap_or_default()),
        ]));
        let users = self.subject(&skill.id).dependents_in_words();
        if !users.is_empty() {
            write!(text, "\nThese use it:\n{users}")?;
        }
        text += "\n";
        preview.lines().try_for_each(|line| writeln!(text, "{}", format!("  | {line}").trim_end()))?;
        if !diagnostics.is_empty() {
            write!(text, "\n{}", render::diagnostics(diagnostics))?;
        }
        let info = Info {
            skill: &skill,
            source: locked.map(|locked| locked.source.as_str()),
            matches: installed.as_ref().map(|installed| installed.status == Integrity::Intact),
            installed: installed.as_ref(),
            preview: &preview,
            diagnostics,
        };
        self.print(&info, &text)
    }

    pub(super) fn verify(&self, names: &[String]) -> Result<bool> {
        let mut roots: Vec<_> = roots::sources(&self.environment).skills;
        roots.sort();
        roots.dedup();
        let mut locks = vec![Lock::of_home(&self.environment.home)?];
        for root in &roots {
            locks.push(Lock::in_root(root)?);
        }
        let is_named = |id: &str| names.is_empty() || names.iter().any(|name| slug(name) == slug(id));
        let each =
            locks.iter().flat_map(|lock| lock.ids().filter(|id| is_named(id)).map(|id| lock.verify(id)));
        let skills = each.collect::<Result<Vec<_>, _>>()?;
        if let Some(name) =
            names.iter().find(|name| !skills.iter().any(|skill| slug(&skill.id) == slug(name)))
        {
            return Err(InstallError::NotInstalled(name.clone()).into());
        }
        let mut text = String::new();
        for Verified { id, status, location, .. } in &skills {
            writeln!(text, "{:<9} {id} ({})", word(status), location.display())?;
        }
        let ok = skills.iter().all(|skill| skill.status == Integrity::Intact);
        if skills.is_empty() {
            text += "No lock file lists a skill.\n";
        } else if !ok {
            text += "\n`skillwire skills add` brings back missing skills, and with --force it discards edits too.\n";
        }
        self.print(&json!({ "ok": ok, "skills": skills }), &text)?;
        Ok(ok)
    }
}

/// What a person should know before trusting a skill.
pub(super) fn abilities(skill: &Skill) -> [(&'static str, String); 6] {
    let policy = &skill.policy;
    let lists =
        policy.allow.iter().map(|list| &list.tools).chain(Some(&policy.requires).filter(|it| !it.is_empty()));
    let limits: Vec<_> =
        lists.map(|tools| if tools.is_empty() { "none".into() } else { tools.join(", ") }).collect();
    let tools = if limits.is_empty() {
        "sets no limit, so gets all that are enabled".into()
    } else {
        limits.join(", limited to ")
    };
    let patterns = skill.triggers.iter().map(|trigger| trigger.pattern.clone());
    let fallback = skill.fallback.then(|| "* (every message that no other skill takes)".to_owned());
    [
        ("description", one_line(&skill.description, 300)),
        ("tools", tools),
        ("denies", policy.denied.join(", ")),
        ("ambient", if skill.ambient { "yes, it is in every prompt" } else { "no" }.into()),
        ("triggers", patterns.chain(fallback).collect::<Vec<_>>().join(", ")),
        ("delegates", skill.delegates.join(", ")),
    ]
}
