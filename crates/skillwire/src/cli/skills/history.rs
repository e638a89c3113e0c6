//! `history` and `revert`, and the journal that every command which changes a skill writes to.

use std::fmt::Write;

use anyhow::{Context as _, Result, bail};
use serde_json::json;
use skillwire_authoring::{AuthoringError, Journal, Version, owner_of};
use skillwire_catalog::slug;
use skillwire_protocol::{JournalEntry, JournalList};
use skillwire_store::JournalFilter;

use super::{Skills, one_line};
use crate::cli::render::word;

#[derive(clap::Args)]
pub struct History {
    /// Only the changes to this skill or pipeline
    name: Option<String>,
    /// How many entries to list
    #[arg(long, default_value_t = 50)]
    limit: u32,
    /// Show what one entry changed
    #[arg(long, value_name = "ENTRY", conflicts_with_all = ["name", "compare"])]
    show: Option<u64>,
    /// Compare two versions, or one with the file as it is. Write them as 12.before or 12.after
    #[arg(long, value_name = "VERSION", num_args = 1..=2, conflicts_with = "name")]
    compare: Vec<Version>,
}

#[derive(clap::Args)]
pub struct Revert {
    /// An entry's number, or the name of a skill or pipeline for its latest change
    #[arg(required_unless_present = "to")]
    entry: Option<String>,
    /// Revert even if the file has changed since. What that overwrites is kept in the history
    #[arg(long)]
    force: bool,
    /// Put this version back instead, such as 12.before or 12.after
    #[arg(long, value_name = "VERSION", conflicts_with = "entry")]
    to: Option<Version>,
}

impl Skills {
    /// Only the commands that use the journal pay for opening the database.
    pub(super) fn with_journal<T>(&self, work: impl FnOnce(&Journal) -> Result<T>) -> Result<T> {
        let runtime = tokio::runtime::Runtime::new()?;
        let environment = &self.environment;
        let store = runtime.block_on(environment.open_store())?;
        let journal = Journal::new(store.clone(), environment.home.clone(), runtime.handle().clone());
        let result = journal.repair().map_err(Into::into).and_then(|()| work(&journal));
        runtime.block_on(store.close());
        result
    }

    pub(super) fn history(&self, args: History) -> Result<()> {
        self.with_journal(|journal| {
            if let Some(id) = args.show {
                let detail = journal.detail(id)?;
                return self.print(&detail, &format!("{}\n{}", self.line(&detail.entry), detail.diff));
            }
            if let Some(from) = args.compare.first() {
                let diff =
                    journal.compare(*from, args.compare.get(1).copied().unwrap_or(Version::Current))?;
                return self.print(&json!({ "diff": diff }), &diff);
            }
            let entries = journal.entries(&self.filter(args.name.as_deref(), args.limit))?;
            let text = if entries.is_empty() {
                "No changes are recorded.\n".into()
            } else {
                entries.iter().map(|entry| self.line(entry)).collect::<String>()
            };
            self.print(&JournalList { entries }, &text)
        })
    }

    pub(super) fn revert(&self, args: Revert) -> Result<()> {
        let entry = self.with_journal(|journal| {
            let named = args.entry.unwrap_or_default();
            let id = match (args.to, named.parse()) {
                (Some(Version::Stored(id, side)), _) => {
                    return Ok(journal.restore(id, side, &self.catalog)?);
                }
                (Some(Version::Current), _) => bail!("name a version from the history, such as 12.before"),
                (None, Ok(id)) => id,
                (None, Err(_)) => {
                    // The name means an agent's own skill only if no shared one has or had it.
                    let filter = || self.filter(Some(&named), 1);
                    let is_shared = |entry: &JournalEntry| self.owner(entry).is_none();
                    let means_shared = self.catalog.skills.contains_key(&slug(&named))
                        || !journal.entries_that(filter(), is_shared)?.is_empty();
                    let latest =
                        journal.latest_to_undo(filter(), |entry| !means_shared || is_shared(entry))?;
                    latest.with_context(|| {
                        format!("`{named}` has no change to undo. See `skillwire skills history`")
                    })?
                }
            };
            match journal.revert(id, args.force, &self.catalog) {
                Err(refusal @ AuthoringError::ChangedSince { .. }) => {
                    let diff = journal.preview_revert(id, &self.catalog)?;
                    bail!("{refusal}. With --force it would do this:\n{diff}")
                }
                reverted => Ok(reverted?),
            }
        })?;
        self.print(&entry, &self.line(&entry))
    }

    fn owner(&self, entry: &JournalEntry) -> Option<String> {
        owner_of(entry.path.as_ref(), &self.environment.home, &self.catalog)
    }

    fn line(&self, entry: &JournalEntry) -> String {
        line(entry, self.owner(entry))
    }

    /// A pipeline's id is its file's stem, which need not be a slug.
    fn filter(&self, name: Option<&str>, limit: u32) -> JournalFilter {
        let id =
            |name: &str| if self.catalog.pipelines.contains_key(name) { name.to_owned() } else { slug(name) };
        JournalFilter { target: name.map(id), limit, ..JournalFilter::default() }
    }
}

fn line(entry: &JournalEntry, owner: Option<String>) -> String {
    let JournalEntry { id, kind, action, source, .. } = entry;
    let time = jiff::Timestamp::from_millisecond(entry.at as i64)
        .unwrap_or_default()
        .to_zoned_datetime(jiff::tz::TimeZone::system());

    let when = time.strftime("%Y-%m-%d %H:%M");
    let target = one_line(&entry.target, 80);
    let mut line =
        format!("{id:>5}  {when}  {:<8} {:<8} {} {target}", word(source), word(action), word(kind));
    let remarks = [
        owner.map(|agent| format!("of the agent {agent}")),
        entry.renamed_from.as_ref().map(|earlier| format!("was {earlier}")),
        entry.reverts.map(|earlier| format!("undoes {earlier}")),
        entry.reverted_by.map(|later| format!("reverted by {later}")),
        entry.note.clone(),
    ];
    for remark in remarks.iter().flatten().chain(&entry.relinked) {
        let _ = write!(line, " ({})", one_line(remark, usize::MAX));
    }
    line + "\n"
}
