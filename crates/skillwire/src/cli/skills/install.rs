//! `add` and `update`: show the plan, then carry out what is allowed.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::io::IsTerminal;

use anyhow::{Result, anyhow};
use serde_json::json;
use skillwire_app::config::{Config, sentence};
use skillwire_authoring::describe_install;
use skillwire_catalog::slug;
use skillwire_engine::host_tools;
use skillwire_protocol::SkillNeeds;
use skillwire_registry::install::{Plan, Source, Step, plan_add, plan_restore, plan_update};
use skillwire_registry::{InstallError, scan};
use skillwire_tools::Toolset;

use super::show::abilities;
use super::{Skills, facts};
use crate::cli::needs::missing;
use crate::cli::render::{self, count};
use crate::terminal;

#[derive(clap::Args)]
pub struct Add {
    /// A git URL, owner/repo[/folder][@ref] on GitHub, or a local folder or file
    source: Option<String>,
    /// A branch, tag or commit
    #[arg(long = "ref", value_name = "REF", requires = "source")]
    reference: Option<String>,
    /// A folder inside the source
    #[arg(long, value_name = "FOLDER", requires = "source")]
    path: Option<String>,
    /// Take only this skill of a collection. Repeat it for more
    #[arg(long = "skill", value_name = "NAME", requires = "source")]
    skills: Vec<String>,
    #[command(flatten)]
    consent: Consent,
}

#[derive(clap::Args)]
pub struct Update {
    /// [default: all that skills.lock lists]
    names: Vec<String>,
    #[command(flatten)]
    consent: Consent,
}

#[derive(clap::Args)]
struct Consent {
    /// Replace a skill of the same name, or one with local edits
    #[arg(long)]
    force: bool,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Do not ask, even on a terminal
    #[arg(long, short)]
    yes: bool,
}

impl Skills {
    pub(super) fn add(&self, args: Add) -> Result<bool> {
        let home = &self.environment.home;
        let Some(source) = &args.source else {
            return self.carry_out(&plan_restore(home)?, &args.consent, false);
        };
        let source = Source::parse(source, args.reference.as_deref(), args.path.as_deref())?;
        let plan = plan_add(home, &self.sources, &self.catalog, &source, &args.skills)?;
        self.carry_out(&plan, &args.consent, true)
    }

    pub(super) fn update(&self, args: Update) -> Result<bool> {
        let ids: Vec<_> = args.names.iter().map(|name| slug(name)).collect();
        self.carry_out(&plan_update(&self.environment.home, &ids)?, &args.consent, false)
    }

    /// Tells whether all went as asked. With `all_or_none`, one objection stops every step.
    fn carry_out(&self, plan: &Plan, consent: &Consent, all_or_none: bool) -> Result<bool> {
        let (mut allowed, refused): (Vec<_>, Vec<_>) = plan
            .steps
            .iter()
            .partition(|step| (consent.force && !step.is_blocked()) || step.objection.is_none());
        let objections =
            refused.iter().filter_map(|step| Some((&step.package.skill.id, step.objection.as_ref()?)));
        let errors: Vec<_> = objections.chain(plan.failures.iter().map(|(id, error)| (id, error))).collect();
        let needs = self.needs_of(plan)?;
        if !self.json {
            terminal::print(&describe(plan, &needs)?);
        }
        if consent.dry_run || (all_or_none && !errors.is_empty()) {
            allowed.clear();
        }
        let declined = !(allowed.is_empty() || consent.yes || self.json || confirm(allowed.len())?);
        if declined {
            allowed.clear();
        }
        let mut entries = Vec::new();
        if !allowed.is_empty() {
            entries = self.with_journal(|journal| Ok(journal.install(&allowed, &self.catalog)?))?;
        }

        let catalog = scan(&self.sources);
        // The install may have taken keys away.
        let needs = if allowed.is_empty() { needs } else { self.needs_of(plan)? };
        let mut text = String::new();
        for Step { package, target, .. } in &allowed {
            let id = &package.skill.id;
            writeln!(text, "Installed {id} in {}", target.display())?;
            let notes = entries.iter().filter(|entry| entry.target == *id).flat_map(|entry| &entry.note);
            text.extend(notes.map(|note| format!("  {note}\n")));
            let lacking = needs.get(id).into_iter().flat_map(missing);
            text.extend(lacking.map(|line| format!("  {line}\n")));
            match catalog.skills.get(id) {
                Some(entry) if !entry.skill.path.starts_with(target) => {
                    writeln!(text, "  It is not in use: {} has the same name.", entry.skill.path.display())?;
                }
                Some(entry) if !entry.enabled => {
                    writeln!(text, "  It is disabled: see `skillwire skills enable`.")?
                }
                _ => {}
            }
        }
        plan.unchanged.iter().try_for_each(|id| writeln!(text, "{id} is up to date"))?;
        if allowed.is_empty() {
            text += "Nothing was changed.\n";
        }
        let report = json!({
            "skills": plan.steps.iter().map(describe_install).collect::<Vec<_>>(),
            "installed": allowed.iter().map(|step| &step.package.skill.id).collect::<Vec<_>>(),
            "needs": needs,
            "unchanged": plan.unchanged,
            "passed_over": plan.passed_over,
            "diagnostics": plan.broken,
            "errors": errors.iter().map(|(id, error)| json!({ "id": id, "error": with_fix(error) })).collect::<Vec<_>>(),
        });
        self.print(&report, &text)?;
        for (id, error) in &errors {
            eprintln!("{}", terminal::harmless(&format!("error: {id}: {}", with_fix(error))));
        }
        Ok(errors.is_empty() && !declined)
    }

    /// By id, under the configuration as it is now.
    fn needs_of(&self, plan: &Plan) -> Result<BTreeMap<String, SkillNeeds>> {
        let config =
            Config::load(&self.environment.config_path()).map_err(|problem| anyhow!(sentence(&problem)))?;
        let environment = self.environment.reconfigured(config);
        let tools = Toolset::offline(environment.tools_config(), environment.places(), host_tools())?;
        environment.hand_out_keys(&tools);
        let of = |step: &Step| {
            let (skill, files) = step.as_installed();
            (skill.id.clone(), tools.needs_with(&skill, &files).report(None))
        };
        Ok(plan.steps.iter().map(of).collect())
    }
}

/// The flag is named only here, because the page shows the same objections.
fn with_fix(error: &InstallError) -> String {
    match error {
        InstallError::Conflict { .. } | InstallError::Edited(_) => {
            format!("{error}. Use --force to replace it")
        }
        _ => error.to_string(),
    }
}

fn describe(plan: &Plan, needs: &BTreeMap<String, SkillNeeds>) -> Result<String> {
    let mut text = render::diagnostics(&plan.broken);
    for step @ Step { package, diff, .. } in &plan.steps {
        let scripts =
            describe_install(step).resources.into_iter().filter(|file| file.script).map(|file| file.path);
        let left_out = package
            .left_out()
            .iter()
            .filter(|it| it.path != ".git")
            .map(|it| format!("{} ({})", it.path, it.reason));
        writeln!(text, "{}", package.skill.id)?;
        text += &facts(abilities(&package.skill).into_iter().chain([
            ("source", package.locked.source.clone()),
            ("commit", package.locked.commit.clone().unwrap_or_default()),
            ("files", package.file_count().to_string()),
            ("scripts", scripts.collect::<Vec<_>>().join(", ")),
            ("left out", left_out.collect::<Vec<_>>().join(", ")),
        ]));
        if let Some(SkillNeeds { needs, notes, .. }) = needs.get(&package.skill.id) {
            let names: Vec<&str> = needs.iter().map(|need| need.name.as_str()).collect();
            text += &facts([("needs", names.join(", "))]);
            text += &facts(notes.iter().map(|note| ("note", note.clone())));
        }
        for inner in &package.nested {
            write!(text, "{} (inside {})\n{}", inner.id, package.skill.id, facts(abilities(inner)))?;
        }
        write!(text, "\n{}", render::diagnostics(&package.warnings))?;
        diff.iter().filter(|diff| !diff.is_empty()).try_for_each(|diff| writeln!(text, "{diff}"))?;
    }
    if !plan.passed_over.is_empty() {
        writeln!(text, "Not taken, unless named with --skill: {}\n", plan.passed_over.join(", "))?;
    }
    Ok(text)
}

/// Only a person at a terminal is asked. For a script, the command itself is the request.
fn confirm(skills: usize) -> Result<bool> {
    if !(std::io::stdin().is_terminal() && std::io::stdout().is_terminal()) {
        return Ok(true);
    }
    terminal::print(&format!("Install {}? [y/N] ", count(skills, "skill")));
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}
