//! The system prompt, which stays the same from message to message so that providers' caches hit, and the preface,
//! which has what changes with each.

use std::fmt::Write;

use skillwire_catalog::Entry;
use skillwire_router::Shortlist;
use skillwire_state::StateSnapshot;
use skillwire_state::skill_text::{instructions, line, section};
use skillwire_tools::Grant;

use super::Step;
use super::own_tools::choosing::{ACTIVATE_SKILL, NO_SKILL};

/// It tells the preface from the user's own words.
const PREFACE_TAG: &str = "skillwire-context";

pub struct Prompt<'a> {
    pub snapshot: &'a StateSnapshot,
    pub agent: &'a str,
    pub persona: Option<&'a str>,
    pub ambient: &'a [&'a Entry],
    pub hand_offs: &'a [&'a Entry],
    pub grant: &'a Grant,
}

impl Prompt<'_> {
    pub fn system(&self, step: &Step<'_>, loaded: &str) -> String {
        let catalog = self.snapshot.catalog();
        let mut prompt = String::new();
        section(&mut prompt, "# Directives, which hold over everything below", &catalog.directives);
        section(&mut prompt, "# Who you are", self.persona.unwrap_or_default());
        section(&mut prompt, "# This workspace's AGENTS.md", &catalog.workspace_instructions);
        for entry in self.ambient.iter().copied().chain(step.skill) {
            prompt.push_str(&instructions(&entry.skill));
        }
        section(&mut prompt, "# Task", step.instructions.unwrap_or_default());
        if !self.hand_offs.is_empty() {
            let lines: String = self.hand_offs.iter().map(|entry| line(&entry.skill)).collect();
            section(
                &mut prompt,
                "## Hand-offs",
                &format!("To use one of these skills, call `delegate`:\n{lines}"),
            );
        }
        if (step.catalogue.is_some() || step.stays) && self.grant.own_name(ACTIVATE_SKILL).is_some() {
            section(&mut prompt, "# Other skills", &self.on_choosing(step));
        }
        section(&mut prompt, "# Where you are", &self.surroundings());
        prompt.push_str(loaded);
        prompt.truncate(prompt.trim_end().len());
        prompt
    }

    fn on_choosing(&self, step: &Step<'_>) -> String {
        let rule = match step.skill.filter(|entry| !entry.skill.fallback) {
            None => "If one fits the request, call `activate_skill` with its name before you do anything else. If none \
                     fits, answer yourself."
                .to_owned(),
            Some(own) => format!(
                "While a message answers you or goes on with the work of {}, just go on. If it turns to something else, \
                 or needs a tool that you lack, call `activate_skill` before you do anything else, with the skill that \
                 fits or else with `{}`.",
                own.skill.id,
                self.snapshot.fallback(self.agent).map_or(NO_SKILL, |entry| &entry.skill.id),
            ),
        };
        format!(
            "Skills may be listed before the user's message, in a <{PREFACE_TAG}> block that the user does not see. {rule} \
             If the request has parts that need different skills, name the later ones in `then`, in order."
        )
    }

    /// The date has no time of day, so that the prompt changes only at midnight.
    fn surroundings(&self) -> String {
        let now = jiff::ZonedDateTime::now();
        let zone = now.time_zone().iana_name().map(|name| format!("{name}, ")).unwrap_or_default();
        let mut text = format!(
            "Today is {}. Time zone: {zone}UTC{}.\nSystem: {} on {}.\nWorkspace: {}",
            now.strftime("%A, %Y-%m-%d"),
            now.strftime("%:z"),
            std::env::consts::OS,
            std::env::consts::ARCH,
            self.snapshot.settings().workspace,
        );
        if self.grant.runs_code() {
            let _ = match skillwire_tools::why_no_sandbox() {
                None => write!(text, "\nSandbox: {}", self.snapshot.tools.sandbox_terms()),
                Some(_) => write!(text, "\nSandbox: there is none, so the user approves each command."),
            };
        }
        text
    }
}

/// What goes just before the message.
pub fn preface(loaded: &str, shortlist: Option<&Shortlist>) -> String {
    let mut text = loaded.replace(&format!("</{PREFACE_TAG}"), &format!("<\\/{PREFACE_TAG}"));
    if let Some(Shortlist { text: lines, left_out, .. }) = shortlist {
        let rest = format!("\n{left_out} more skills are not listed. `find_skills` searches them all.");
        section(&mut text, "# Skills", &[lines.as_str(), if *left_out > 0 { &rest } else { "" }].concat());
    }
    if text.is_empty() { text } else { format!("<{PREFACE_TAG}>\n{}\n</{PREFACE_TAG}>\n", text.trim_end()) }
}
