//! The earlier turns of a conversation, as far back as its latest summary.

use std::collections::HashSet;
use std::sync::Arc;

use skillwire_protocol::{RoutedBy, RunEvent, RunRecord, RunStatus};
use skillwire_router::Turn;
use skillwire_state::RECENT_TURNS;
use skillwire_store::StoreError;

use super::Resources;
use crate::record::RunHistory;

const PAGE: u32 = 64;
/// A run that goes on takes its place in the line this much later at most.
const CLAIM_TO_TURN_MS: u64 = 60_000;

#[derive(Default)]
pub(crate) struct Earlier {
    /// Oldest first. Built-in commands are among them, since `/compact` leaves a summary.
    pub runs: Vec<Arc<RunHistory>>,
    /// The time of their last event.
    pub at: Option<u64>,
}

impl Earlier {
    /// The history of the run `turn`. With `at`, it is as it was then.
    pub async fn load(
        resources: &Resources,
        conversation: &str,
        agent: &str,
        turn: &str,
        at: Option<u64>,
    ) -> Result<Self, StoreError> {
        let mut runs = Vec::new();
        let mut before = turn.to_owned();
        // The run in which the latest summary ends.
        let mut summarised_to: Option<String> = None;
        let mut has_turn = false;
        'pages: loop {
            let page = resources.store.turns(conversation, agent, turn, &before, PAGE).await?;
            let is_last = page.len() < PAGE as usize;
            for key in page {
                before.clone_from(&key.0);
                // The last turn is needed even if it is summarised, since its skill stays.
                if has_turn && summarised_to.as_ref() > Some(&before) {
                    break 'pages;
                }
                let history = read(resources, key, at).await?;
                if history
                    .records
                    .iter()
                    .any(|record| matches!(record.event, RunEvent::NewConversation { .. }))
                {
                    break 'pages;
                }
                if history.opening().agent == agent && history.joined().is_none() {
                    let history = without_outdated_summaries(resources, conversation, history, at).await?;
                    summarised_to = summarised_to.or_else(|| summary_end(&history));
                    has_turn |= is_turn(&history);
                    runs.push(history);
                }
            }
            if is_last {
                break;
            }
        }
        // A message can be cancelled between joining a turn and recording that it has.
        let joined: HashSet<String> = runs.iter().flat_map(|history| joiners(history)).cloned().collect();
        runs.retain(|history| !joined.contains(&history.records[0].run));
        runs.reverse();
        let at = runs.iter().filter_map(|history| Some(history.records.last()?.at)).max();
        Ok(Self { runs, at })
    }

    /// Those that a model is shown, oldest first.
    pub fn turns(&self) -> impl DoubleEndedIterator<Item = &RunHistory> {
        self.runs.iter().map(Arc::as_ref).filter(|history| is_turn(history))
    }

    /// The turn that has taken this run's message.
    pub fn host_of(&self, run: &str) -> Option<String> {
        let host = self.runs.iter().rfind(|history| joiners(history).any(|from| from == run))?;
        Some(host.records[0].run.clone())
    }

    /// The last turns, as they colour a ranking.
    pub fn recent(&self) -> Vec<Turn> {
        let turn = |history: &RunHistory| Turn {
            message: history.opening().message.to_owned(),
            skills: history.records.iter().filter_map(skill_named).cloned().collect(),
        };
        let mut recent: Vec<Turn> = self.turns().rev().take(RECENT_TURNS).map(turn).collect();
        recent.reverse();
        recent
    }

    /// The skill that answered last. A pipeline's turn leaves none.
    pub fn last_skill(&self) -> Option<&String> {
        let (_, records) = self.turns().rfind(|history| has_begun(history))?.chat_steps().pop()?;
        records.iter().rev().find_map(skill_named)
    }

    /// The events of the steps that spoke with the user, newest first.
    pub fn chat_events(&self) -> impl Iterator<Item = &RunEvent> {
        let steps = self.turns().rev().flat_map(|history| history.chat_steps().into_iter().rev());
        steps.flat_map(|(_, records)| records.iter().rev().map(|record| &record.event))
    }
}

async fn read(
    resources: &Resources,
    key: (String, i64),
    at: Option<u64>,
) -> Result<Arc<RunHistory>, StoreError> {
    let history = resources.turn_cache.get(&resources.store, key).await?;
    Ok(match at {
        Some(at) => history.only(|record| record.at <= at).into(),
        None => history,
    })
}

/// A turn that waited, failed or was stopped can go on after a later one has summarised it. That summary would hide
/// what it does then, so it no longer counts.
async fn without_outdated_summaries(
    resources: &Resources,
    conversation: &str,
    history: Arc<RunHistory>,
    at: Option<u64>,
) -> Result<Arc<RunHistory>, StoreError> {
    if summary_end(&history).is_none() {
        return Ok(history);
    }
    let first = &history.records[0];
    let since = first.at.saturating_sub(CLAIM_TO_TURN_MS);
    let mut last_events = Vec::new();
    for key in resources.store.resumed_turns(conversation, &first.run, since).await? {
        let resumed = read(resources, key, at).await?;
        if resumed.opening().agent == history.opening().agent && resumed.joined().is_none() {
            last_events.extend(resumed.records.last().cloned());
        }
    }
    let is_outdated = |record: &RunRecord| {
        let RunEvent::Compacted { summary: Some(summary), .. } = &record.event else { return false };
        last_events.iter().any(|last| last.run <= summary.before.run && last.at > record.at)
    };
    if !history.lasting.iter().any(|record| is_outdated(record)) {
        return Ok(history);
    }
    Ok(history.only(|record| !is_outdated(record)).into())
}

/// A message that failed before any step began is none, nor one that was stopped before it was routed. It may have
/// been meant for a skill on a local model, and must not reach another model by way of the history.
pub(crate) fn is_turn(history: &RunHistory) -> bool {
    let has = |wanted: fn(&RunEvent) -> bool| history.records.iter().any(|record| wanted(&record.event));
    let is_builtin =
        has(|event| matches!(event, RunEvent::Routed { routing, .. } if routing.by == RoutedBy::Builtin));
    let is_unread = has(|event| matches!(event, RunEvent::Finished { status: RunStatus::Failed, .. }))
        || (history.routing().is_none()
            && has(|event| matches!(event, RunEvent::Finished { status: RunStatus::Cancelled, .. })));
    !is_builtin && (has_begun(history) || !is_unread)
}

fn has_begun(history: &RunHistory) -> bool {
    history.records.iter().any(|record| matches!(record.event, RunEvent::StepStarted { .. }))
}

fn skill_named(record: &Arc<RunRecord>) -> Option<&String> {
    match &record.event {
        RunEvent::StepStarted { skill: Some(skill), .. } | RunEvent::Activated { skill, .. } => Some(skill),
        _ => None,
    }
}

fn summary_end(history: &RunHistory) -> Option<String> {
    history.lasting.iter().rev().find_map(|record| match &record.event {
        RunEvent::Compacted { summary: Some(summary), .. } => Some(summary.before.run.clone()),
        _ => None,
    })
}

fn joiners(history: &RunHistory) -> impl Iterator<Item = &String> {
    history.lasting.iter().filter_map(|record| match &record.event {
        RunEvent::Steered { from, .. } => Some(from),
        _ => None,
    })
}
