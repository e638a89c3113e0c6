//! What uses a skill or a pipeline, and `relink`.

use anyhow::Result;
use skillwire_authoring::Subject;
use skillwire_protocol::JournalKind;
use skillwire_state::DEFAULT_AGENT;

use super::Skills;

#[derive(clap::Args)]
pub struct Relink {
    /// The name that they use now. Its skill need not exist any more
    from: String,
    /// The skill that they are to use
    to: String,
    /// Both names are those of pipelines
    #[arg(long)]
    pipeline: bool,
}

impl Skills {
    /// The default agent's skill of this id, or else any agent's.
    pub(super) fn subject(&self, id: &str) -> Subject<'_> {
        Subject::new(&self.environment.home, &self.catalog, self.agent_with(id), JournalKind::Skill, id)
    }

    fn agent_with(&self, id: &str) -> &str {
        let mut agents = self.catalog.agents.iter().filter(|_| !self.catalog.skills.contains_key(id));
        agents.find(|(_, skills)| skills.contains_key(id)).map_or(DEFAULT_AGENT, |(agent, _)| agent)
    }

    pub(super) fn relink(&self, Relink { from, to, pipeline }: Relink) -> Result<()> {
        let kind = if pipeline { JournalKind::Pipeline } else { JournalKind::Skill };
        let subject = Subject::new(&self.environment.home, &self.catalog, self.agent_with(&to), kind, &from);
        let entry = self.with_journal(|journal| Ok(journal.relink(&subject, &to)?))?;
        let updated: String = entry.relinked.iter().map(|what| format!("Updated {what}\n")).collect();
        self.print(&entry, &format!("{updated}`skillwire skills revert {}` undoes it.\n", entry.id))
    }
}
