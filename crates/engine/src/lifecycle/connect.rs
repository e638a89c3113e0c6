//! What a client that connects is told first: the whole state, and the runs that it has to know of.

use std::collections::HashSet;

use skillwire_common::threads::blocking;
use skillwire_protocol::{RunDetail, RunStatus, SkillList, Snapshot, StateEvent, to_json};
use skillwire_state::{Published, describe};
use skillwire_store::RunFilter;
use tokio::sync::broadcast;

use super::Engine;
use crate::error::EngineError;

/// The most waiting runs, and the most that ended since a client left, in a client's first frame.
const SNAPSHOT_RUNS: u32 = 500;
/// A run's end is stored before it is announced, so look back a little further than the client's last event.
const COMMIT_SLACK_MS: u64 = 10_000;

impl Engine {
    /// The first frame for a client, and everything that follows it. `since` is the last `seq` that it saw.
    pub async fn connect(
        &self,
        since: Option<u64>,
    ) -> Result<(Published, broadcast::Receiver<Published>), EngineError> {
        let (mut runs, mut feed) = self.resources.live_runs.subscribe();
        let snapshot = self.state.snapshot();
        let stored = self.stored_runs(since, &runs).await?;
        runs.extend(stored);
        let approvals = self.store.approvals().await?;
        let frame = blocking(move || {
            let SkillList { skills, diagnostics } = describe::skill_list(&snapshot);
            feed.tests.retain(|tests| snapshot.catalog().skills.contains_key(&tests.id));
            let whole = Snapshot {
                status: snapshot.status(),
                skills,
                diagnostics,
                tests: feed.tests,
                agents: describe::agents(&snapshot),
                commands: describe::commands(snapshot.catalog()),
                pipelines: snapshot.pipelines.values().cloned().collect(),
                tools: snapshot.tools.infos(),
                channels: snapshot.channels.to_vec(),
                progress: feed.progress,
                approvals,
                runs,
            };
            Published::new(feed.seq, &to_json(&StateEvent::Snapshot(Box::new(whole))))
        });
        Ok((frame.await, feed.frames))
    }

    async fn stored_runs(
        &self,
        since: Option<u64>,
        live: &[RunDetail],
    ) -> Result<Vec<RunDetail>, EngineError> {
        let latest = || RunFilter { limit: SNAPSHOT_RUNS, ..RunFilter::default() };
        let mut runs = self.store.runs(&RunFilter { status: Some(RunStatus::Waiting), ..latest() }).await?;
        // Those that another process executes, or that are yet to be resumed.
        runs.extend(self.store.runs(&RunFilter { status: Some(RunStatus::Running), ..latest() }).await?);
        if let Some(seq) = since {
            let changed_since = Some((seq / 1000).saturating_sub(COMMIT_SLACK_MS));
            runs.extend(self.store.runs(&RunFilter { changed_since, ..latest() }).await?);
        }
        let mut seen: HashSet<String> = live.iter().map(|detail| detail.run.id.clone()).collect();
        let mut details = Vec::new();
        for run in runs {
            if seen.insert(run.id.clone()) {
                details.push(self.store.with_events(run).await?);
            }
        }
        Ok(details)
    }
}
