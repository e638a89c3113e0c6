//! The checkpoint of a run in progress, and the life of each call that it watches.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use skillwire_common::threads::blocking;
use skillwire_files::Files;
use skillwire_protocol::{FileChange, StepPath};
use skillwire_sandbox::Observer;
use skillwire_store::Store;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use crate::entry::{self, Entries};
use crate::journal::{Journal, Note};
use crate::recorder::{Recorder, Touched};
use crate::{CheckpointError, Checkpoints, Subject};

pub struct Checkpoint {
    pub subject: Subject,
    pub store: Store,
    pub files: Files,
    pub journals: PathBuf,
    /// It is locked while files are copied, so only on blocking threads.
    pub ledger: Mutex<Ledger>,
    /// Calls are settled one at a time.
    pub settling: tokio::sync::Mutex<()>,
    /// For each call that nobody waits for any more, the signal that it is settled.
    abandoned: Mutex<Vec<CancellationToken>>,
}

#[derive(Default)]
pub struct Ledger {
    /// As they are in the store.
    pub entries: Entries,
    pub journal: Option<Journal>,
    /// The notes in the journal, each with the number of unsettled calls that have changed its path.
    pub held: HashMap<PathBuf, (Note, usize)>,
}

/// What a call did to files, or why that could not be stored.
pub struct Report {
    pub step: StepPath,
    pub changes: Result<Vec<FileChange>, CheckpointError>,
}

/// A call that is being watched. If this is dropped, the call is still settled once it has stopped.
pub struct Recording {
    checkpoint: Arc<Checkpoint>,
    settled: CancellationToken,
    refusal: oneshot::Receiver<String>,
}

impl Recording {
    /// Waits until the call is reported. If it was kept from changing a file, that gives the cause.
    pub async fn finish(mut self) -> Option<String> {
        self.settled.cancelled().await;
        self.refusal.try_recv().ok()
    }

    /// For a process that goes on in the background. The run's end does not wait for it.
    pub fn detach(self) {
        self.settled.cancel();
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        if !self.settled.is_cancelled() {
            self.checkpoint.abandoned.lock().push(self.settled.clone());
        }
    }
}

impl Checkpoints {
    /// Begins to watch a call. `report` is called when the observer has been dropped and the changes are stored.
    pub async fn record(
        &self,
        subject: Subject,
        step: StepPath,
        report: impl FnOnce(Report) + Send + 'static,
    ) -> Result<(Arc<dyn Observer>, Recording), CheckpointError> {
        let known = self.open.lock().get(&subject.run).cloned();
        let checkpoint = match known {
            Some(checkpoint) => checkpoint,
            None => {
                let loaded = self.load(subject).await?;
                Arc::clone(self.open.lock().entry(loaded.subject.run.clone()).or_insert(loaded))
            }
        };
        let (recorder, ended) = Recorder::new(Arc::clone(&checkpoint), step.clone());
        let (refuse, refusal) = oneshot::channel();
        let settled = CancellationToken::new();
        let recording = Recording { checkpoint: Arc::clone(&checkpoint), settled: settled.clone(), refusal };
        tokio::spawn(async move {
            let _signal = settled.drop_guard();
            let Ok(mut touched): Result<Touched, _> = ended.await else { return };
            if let Some(cause) = touched.refusal.take() {
                let _nobody_waits = refuse.send(cause);
            }
            let changes = checkpoint.settle_call(&step, touched).await;
            report(Report { step, changes });
        });
        Ok((Arc::new(recorder), recording))
    }

    /// Waits until the calls that were cut off, as by a timeout, are reported.
    pub async fn settle_abandoned(&self, run: &str) {
        let calls = self.open.lock().get(run).map(|checkpoint| checkpoint.abandoned.lock().clone());
        for settled in calls.unwrap_or_default() {
            settled.cancelled().await;
        }
    }

    /// For a run that has stopped.
    pub async fn close(&self, run: &str) {
        self.settle_abandoned(run).await;
        self.open.lock().remove(run);
    }

    /// The runs that have a journal: those in the middle of a call, and those that [`Self::recover`] has work for.
    pub async fn unsettled_runs(&self) -> Vec<String> {
        let folder = self.journals.clone();
        let mut runs: Vec<_> =
            blocking(move || Journal::all_in(&folder)).await.into_iter().map(|(run, _)| run).collect();
        runs.dedup();
        runs
    }

    /// Stores what the run's calls had changed when a crash or a full disk kept them from being settled.
    pub async fn recover(&self, subject: Subject) -> Result<Vec<Report>, CheckpointError> {
        let journals = self.adopt_journals(&subject.run).await?;
        if journals.is_empty() {
            return Ok(Vec::new());
        }
        let checkpoint = self.load(subject).await?;
        let mut reports = Vec::new();
        for (journal, notes) in journals {
            // A path is noted again only after it has been settled.
            let latest: HashMap<String, Note> =
                notes.into_iter().map(|note| (note.name.clone(), note)).collect();
            let mut steps = BTreeMap::<StepPath, BTreeMap<PathBuf, Note>>::new();
            for (name, note) in latest {
                steps.entry(note.step.clone()).or_default().insert(checkpoint.subject.disk.path(&name), note);
            }
            for (step, notes) in steps {
                let changes = checkpoint.settle(journal.path.clone(), notes).await?;
                reports.push(Report { step, changes: Ok(changes) });
            }
            blocking(move || journal.delete()).await?;
        }
        Ok(reports)
    }

    /// Deletes the journals of a run that is no longer kept.
    pub async fn discard(&self, run: &str) -> Result<(), CheckpointError> {
        let journals = self.adopt_journals(run).await?;
        Ok(blocking(move || journals.into_iter().try_for_each(|(journal, _)| journal.delete())).await?)
    }

    async fn adopt_journals(&self, run: &str) -> std::io::Result<Vec<(Journal, Vec<Note>)>> {
        let (folder, run) = (self.journals.clone(), run.to_owned());
        blocking(move || {
            let own = Journal::all_in(&folder).into_iter().filter(|(owner, _)| *owner == run);
            own.filter_map(|(_, path)| Journal::adopt(path).transpose()).collect()
        })
        .await
    }

    async fn load(&self, subject: Subject) -> Result<Arc<Checkpoint>, CheckpointError> {
        let (entries, _) = entry::load(&self.store, &subject.run, &subject.disk).await?;
        Ok(Arc::new(Checkpoint {
            subject,
            store: self.store.clone(),
            files: self.files.clone(),
            journals: self.journals.clone(),
            ledger: Mutex::new(Ledger { entries, ..Ledger::default() }),
            settling: tokio::sync::Mutex::default(),
            abandoned: Mutex::default(),
        }))
    }
}
