//! Finds the dependents of a skill or a pipeline, and updates them when it is renamed or deleted.

mod link;
mod search;

use std::path::Path;
use std::sync::Arc;

use skillwire_catalog::slug;
use skillwire_protocol::{Dependent, JournalAction, JournalEntry, JournalKind, JournalSource, RelinkRequest};
use skillwire_state::{DEFAULT_AGENT, find_pipeline};

pub(crate) use self::link::Relink;
use self::link::noun;
pub use self::search::Subject;
use crate::journal::Planned;
use crate::planner::SkillEditPlanner;
use crate::{Authoring, AuthoringError, Journal, Result};

impl Subject<'_> {
    /// Those that name it come first, and then those that reach it through a pipeline.
    pub fn dependents(&self) -> Result<Vec<Dependent>> {
        Ok(self.search()?.into_iter().map(|found| found.dependent).collect())
    }

    /// The dependents as a terminal or a model is told of them, one a line.
    pub fn dependents_in_words(&self) -> String {
        let line = |it: &Dependent| format!("- The {} {} {}.\n", noun(it.kind), it.name, it.relation);
        match self.dependents() {
            Ok(all) => all.iter().map(line).collect(),
            Err(error) => format!("- That cannot be told: {error}.\n"),
        }
    }

    /// The edits that point its dependents to `to`. It refuses now what could not be written later.
    fn relinks(&self, to: &str) -> Result<Vec<Relink>> {
        let links = self.search()?.into_iter().flat_map(|found| found.links);
        let still_fits =
            |written: &str| written == to || (self.kind == JournalKind::Skill && slug(written) == to);
        let relinks: Vec<Relink> = links
            .filter(|(_, written)| !still_fits(written))
            .map(|(link, before)| Relink { link, before, after: to.to_owned() })
            .collect();
        for relink in &relinks {
            if self.kind == JournalKind::Pipeline && relink.link.is_in_pipeline(to) {
                return Err(AuthoringError::Refused(format!("{to} uses {}, and would run itself", self.id)));
            }
            relink.edited(self.home)?;
        }
        Ok(relinks)
    }

    /// The id and file of the successor, which must exist.
    fn successor(&self, name: &str) -> Result<(&str, &Path)> {
        let (id, path) = match self.kind {
            JournalKind::Skill => {
                let entry = self.catalog.skills_of(self.agent).get(&slug(name));
                let skill = &entry.ok_or_else(|| AuthoringError::not_found("skill", name))?.skill;
                (&skill.id, &skill.path)
            }
            _ => {
                let pipeline = find_pipeline(self.catalog, name);
                let pipeline = pipeline.ok_or_else(|| AuthoringError::not_found("pipeline", name))?;
                (&pipeline.id, &pipeline.path)
            }
        };
        if *id == self.id {
            return Err(AuthoringError::Refused(format!("{id} cannot take its own place")));
        }
        Ok((id, path))
    }

    /// Adds the edits of the dependents to a rename, if they were asked for.
    pub(crate) fn take_along<'p>(
        &self,
        mut planned: Planned<'p>,
        wanted: Option<bool>,
    ) -> Result<Planned<'p>> {
        if wanted == Some(true) {
            planned.change.relinks = self.relinks(&planned.target)?;
        }
        Ok(planned)
    }

    /// Makes a deletion also point the dependents to a successor, if one is named.
    pub(crate) fn hand_over<'p>(&self, mut planned: Planned<'p>, to: Option<&str>) -> Result<Planned<'p>> {
        if let Some(to) = to {
            planned.change.relinks = self.relinks(self.successor(to)?.0)?;
        }
        Ok(planned)
    }

    fn plan_relink(&self, to: &str) -> Result<Planned<'static>> {
        let (id, path) = self.successor(to)?;
        self.hand_over(Planned::new(self.kind, JournalAction::Relink, id, path), Some(to))
    }

    fn nothing_to_relink(&self) -> AuthoringError {
        AuthoringError::Refused(format!("nothing names {}", self.id))
    }
}

impl Journal {
    /// For a person at a terminal.
    pub fn relink(&self, subject: &Subject<'_>, to: &str) -> Result<JournalEntry> {
        let writer = self.lock()?;
        let entry = writer.commit(subject.plan_relink(to)?, JournalSource::Cli.into(), subject.catalog)?;
        entry.ok_or_else(|| subject.nothing_to_relink())
    }
}

impl Authoring {
    pub async fn dependents(
        self: &Arc<Self>,
        kind: JournalKind,
        id: String,
        agent: Option<String>,
    ) -> Result<Vec<Dependent>> {
        self.look(move |this| {
            let planner = this.planner_for(agent.as_deref().unwrap_or(DEFAULT_AGENT))?;
            planner.subject(kind, &id).dependents()
        })
        .await
    }

    pub async fn relink(self: &Arc<Self>, request: RelinkRequest) -> Result<JournalEntry> {
        self.in_turn(move |this| {
            let planner = this.planner_for(request.agent.as_deref().unwrap_or(DEFAULT_AGENT))?;
            let subject = planner.subject(request.kind, &request.from);
            let entry = this.commit(JournalSource::Api.into(), || subject.plan_relink(&request.to))?;
            entry.ok_or_else(|| subject.nothing_to_relink())
        })
        .await
    }
}

impl SkillEditPlanner<'_> {
    pub fn subject(&self, kind: JournalKind, name: &str) -> Subject<'_> {
        Subject::new(self.home, self.snapshot.catalog(), self.agent, kind, name)
    }
}
