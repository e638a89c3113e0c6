//! Acting as one with the other servers on a shared database: showing their runs, and taking over from the dead.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use skillwire_protocol::{RunEvent, RunRecord};
use skillwire_store::{Note, Peers};

use super::Engine;
use crate::error::EngineError;

const SWEEP_EVERY: Duration = Duration::from_secs(1);

impl Engine {
    /// Resumes what dead processes leave unfinished, for as long as the server runs. Only a server that stays
    /// calls this.
    pub async fn attend(self: Arc<Self>) {
        if let Err(error) = self.tidy_checkpoints().await {
            tracing::warn!(target: "runs", "Cannot store the changes that earlier runs left unsettled: {error}");
        }
        let mut was_failing = false;
        while self.is_accepting() {
            let failure = self.recover().await.err();
            if let Some(error) = failure.as_ref().filter(|_| !was_failing) {
                tracing::error!(target: "runs", "Cannot resume unfinished runs yet: {error}");
            }
            was_failing = failure.is_some();
            tokio::time::sleep(SWEEP_EVERY).await;
        }
    }

    /// Shows the other servers' runs to this one's clients from now on, and takes their requests.
    pub async fn follow_peers(self: &Arc<Self>) -> Result<(), EngineError> {
        if let Some(peers) = self.store.peers().await? {
            tokio::spawn(Mirror { engine: Arc::clone(self), runs: HashMap::new() }.run(peers));
        }
        Ok(())
    }
}

struct Mirror {
    engine: Arc<Engine>,
    runs: HashMap<String, Mirrored>,
}

/// A run in progress elsewhere.
struct Mirrored {
    /// The number of the next event to show.
    next: u32,
    /// Read from the store, and held until their notes come, so that tokens keep their place between them.
    ahead: VecDeque<RunRecord>,
    heard: Instant,
}

impl Mirror {
    async fn run(mut self, mut peers: Peers) {
        // Listening has a task of its own, so that the timer never cuts a read short.
        let (forward, mut heard) = tokio::sync::mpsc::channel(1024);
        tokio::spawn(async move { while forward.send(peers.next().await).await.is_ok() {} });
        let mut sweeps = tokio::time::interval(SWEEP_EVERY);
        loop {
            // What fails here is made up for by the next note or sweep.
            tokio::select! {
                Some(notes) = heard.recv() => for note in notes {
                    let _ = self.take(note).await;
                },
                _ = sweeps.tick() => {
                    let quiet = self.runs.iter().filter(|(_, run)| run.heard.elapsed() > SWEEP_EVERY);
                    for id in quiet.map(|(id, _)| id.clone()).collect::<Vec<_>>() {
                        let _ = self.show(&id, u32::MAX).await;
                    }
                }
            }
        }
    }

    async fn take(&mut self, note: Note) -> Result<(), EngineError> {
        match note {
            Note::Stored { run, n } => self.show(&run, n + 1).await?,
            Note::Token { run, n, step, text } => {
                self.show(&run, n).await?;
                let event = RunEvent::Token { step: step.as_str().into(), text };
                self.engine.resources.live_runs.mirror(RunRecord {
                    run,
                    n,
                    at: skillwire_store::now(),
                    event,
                });
            }
            Note::Cancel { run } => self.engine.active(&run).iter().for_each(|active| active.cancel.cancel()),
            Note::Answered { run } if self.engine.active(&run).is_some() => self.engine.deliver_answers(run),
            Note::Answered { .. } => {}
            Note::State(event) => self.engine.state.feed.announce(&event),
        }
        Ok(())
    }

    /// Shows a run's events up to, but not including, number `until`.
    async fn show(&mut self, id: &str, until: u32) -> Result<(), EngineError> {
        let engine = &self.engine;
        if engine.active(id).is_some() {
            self.runs.remove(id);
            return Ok(());
        }
        let run = match self.runs.get_mut(id) {
            Some(run) if engine.resources.live_runs.mirrors(id) => run,
            _ => {
                let mut detail = engine.resources.stored_detail(id).await?;
                // Clients know a run up to where it last ended or waited.
                let earlier = detail.events.iter().take(until.saturating_sub(1) as usize);
                let next = earlier
                    .filter(|record| stops(record))
                    .map(|record| record.n + 1)
                    .next_back()
                    .unwrap_or(0);
                let ahead = detail.events.split_off(next as usize).into();
                engine.resources.live_runs.open_mirror(detail);
                self.runs
                    .entry(id.to_owned())
                    .insert_entry(Mirrored { next, ahead, heard: Instant::now() })
                    .into_mut()
            }
        };
        run.heard = Instant::now();
        let known = run.next + run.ahead.len() as u32;
        if known < until {
            run.ahead.extend(engine.store.events_from(id, known).await?);
        }
        let mut stopped = false;
        while let Some(record) = run.ahead.pop_front_if(|record| record.n < until) {
            (run.next, stopped) = (record.n + 1, stops(&record));
            engine.resources.live_runs.mirror(record);
        }
        if stopped {
            self.runs.remove(id);
            engine.resources.live_runs.close_mirror(id);
        }
        Ok(())
    }
}

fn stops(record: &RunRecord) -> bool {
    matches!(record.event, RunEvent::Waiting | RunEvent::Finished { .. })
}
