//! The journal's API in a running server: listing entries, undoing them, and recording edits by other programs.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use skillwire_protocol::{JournalDetail, JournalEntry, JournalSide, StateEvent};
use skillwire_store::JournalFilter;

use crate::{Authoring, AuthoringError, Result, Version};

/// Of a burst of entries, clients are told only of the newest.
const ANNOUNCED_AT_ONCE: u32 = 50;
const RETRY_AFTER: Duration = Duration::from_secs(5);

impl Authoring {
    /// With an agent, only the changes to its own files. The default agent's are those that no named agent owns.
    pub async fn history(
        self: &Arc<Self>,
        filter: JournalFilter,
        agent: Option<String>,
    ) -> Result<Vec<JournalEntry>> {
        // An edit that the client has seen load belongs in the answer.
        if self.external_edits.are_unrecorded() {
            self.catch_up().await?;
        }
        self.look(move |this| match agent {
            Some(agent) => {
                this.journal.entries_that(filter, |entry| this.agent_of(entry.path.as_ref()) == agent)
            }
            None => this.journal.entries(&filter),
        })
        .await
    }

    pub async fn history_entry(self: &Arc<Self>, id: u64) -> Result<JournalDetail> {
        self.look(move |this| this.journal.detail(id)).await
    }

    pub async fn compare(self: &Arc<Self>, from: Version, to: Version) -> Result<String> {
        self.look(move |this| this.journal.compare(from, to)).await
    }

    pub async fn revert(self: &Arc<Self>, id: u64, force: bool) -> Result<JournalEntry> {
        self.change(move |this| this.journal.plan_revert(id, force, this.state.snapshot().catalog()))
            .await?
            .ok_or(AuthoringError::Spent(id))
    }

    pub async fn preview_revert(self: &Arc<Self>, id: u64) -> Result<String> {
        self.look(move |this| this.journal.preview_revert(id, this.state.snapshot().catalog())).await
    }

    pub async fn restore(self: &Arc<Self>, id: u64, side: JournalSide) -> Result<JournalEntry> {
        self.change(move |this| this.journal.plan_restore(id, side, this.state.snapshot().catalog()))
            .await?
            .ok_or_else(already_restored)
    }

    /// Journals the last outside edits, and takes no more changes.
    pub async fn close(self: &Arc<Self>) {
        if self.external_edits.are_unrecorded() {
            let _ = self.catch_up().await;
        }
        *self.turn.lock().await = true;
    }

    /// Repairs a change that a crash cut short. It costs two small queries when there is none.
    pub(crate) async fn repair(self: &Arc<Self>) -> Result<()> {
        let store = &self.store;
        let newest = JournalFilter { limit: 1, ..JournalFilter::default() };
        let newest = store.journal(&newest).await?;
        self.announced.store(newest.first().map_or(0, |entry| entry.id), Ordering::Relaxed);
        if store.pending_journal_records().await?.is_empty() {
            return Ok(());
        }
        self.in_turn(|this| {
            let repaired = this.journal.lock()?.repaired.clone();
            this.registry.refresh(&repaired);
            Ok(())
        })
        .await
    }

    pub(crate) async fn follow(self: Arc<Self>) {
        if self.announced.load(Ordering::Relaxed) > 0
            && let Ok(heads) = self.store.journal_heads().await
        {
            let this = Arc::clone(&self);
            let _ = tokio::task::spawn_blocking(move || this.external_edits.compare_with(&heads)).await;
        }
        loop {
            self.external_edits.arrived().await;
            while let Err(error) = self.catch_up().await {
                if *self.turn.lock().await {
                    return;
                }
                tracing::warn!(target: "history", "Cannot record an outside edit yet: {error}");
                tokio::time::sleep(RETRY_AFTER).await;
            }
        }
    }

    async fn catch_up(self: &Arc<Self>) -> Result<()> {
        self.in_turn(|this| match this.external_edits.are_unrecorded() {
            true => this.journal.lock()?.record_external_edits(&this.external_edits),
            false => Ok(()),
        })
        .await
    }

    /// Tells clients of the entries that are new, whichever process made them.
    pub(crate) fn announce(&self) {
        let after = Some(self.announced.load(Ordering::Relaxed));
        let filter = JournalFilter { after, limit: ANNOUNCED_AT_ONCE, ..JournalFilter::default() };
        for entry in self.journal.entries(&filter).unwrap_or_default().into_iter().rev() {
            self.announced.store(entry.id, Ordering::Relaxed);
            self.state.feed.announce(&StateEvent::JournalAdded { entry });
        }
    }
}

pub(crate) fn already_restored() -> AuthoringError {
    AuthoringError::Refused("this version is the one on disk".into())
}
