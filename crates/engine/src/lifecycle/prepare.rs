//! Putting together the context of a run whose task is starting, with the right versions of its files.

use std::collections::HashSet;
use std::sync::Arc;

use skillwire_catalog::Pipeline;
use skillwire_common::keys::holds_mark;
use skillwire_protocol::FileVersion;
use skillwire_state::StateSnapshot;

use super::Engine;
use crate::pipeline::{Files, revise};
use crate::plan::revise_chain;
use crate::record::{Log, Revealed};
use crate::run::{Halt, RunContext};

/// Which versions of the files a run works with.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Versions {
    /// Today's, for a run that is just starting.
    New,
    /// Those that it began with.
    Recorded,
    /// Today's, at a person's wish.
    Latest,
}

impl Engine {
    pub(super) async fn context(
        &self,
        mut snapshot: Arc<StateSnapshot>,
        log: Arc<Log>,
        versions: Versions,
    ) -> Result<RunContext, Halt> {
        let mut noted = HashSet::new();
        if versions != Versions::New {
            let run = log.run();
            log.take_revealed(Revealed::read(&self.store, &self.state.snapshot().redactor, &run.id).await?);
            let files: Vec<FileVersion> = log.history(|history| history.versions().cloned().collect());
            let parked = self.parked.lock().remove(&run.id);
            let recorded = match parked {
                Some(library) => library,
                None => Arc::new(
                    self.resources
                        .restore_files(&snapshot.library, &run.agent, &files)
                        .await
                        .map_err(Halt::unavailable)?,
                ),
            };
            if versions == Versions::Latest {
                let old = Files { library: &recorded, agent: &run.agent };
                let new = Files { library: &snapshot.library, ..old };
                let outdated = log.history(|history| match &run.pipeline {
                    Some(pipeline) => revise(history, pipeline, old, new),
                    None => revise_chain(history, old, new),
                });
                log.post(outdated, []);
            } else {
                let mut pipelines = files.iter().filter_map(|file| recorded.catalog.pipelines.get(&file.id));
                if pipelines.any(|entry| lacks_key(&entry.pipeline)) {
                    log.note_lacking_key();
                }
                snapshot = snapshot.with_library(recorded);
                noted.extend(files.into_iter().map(|file| file.hash));
            }
        }
        check_workspace(&snapshot, &log)?;
        Ok(RunContext::new(Arc::clone(&self.resources), snapshot, log, noted))
    }
}

fn check_workspace(snapshot: &StateSnapshot, log: &Log) -> Result<(), Halt> {
    let workspace = log.history(|history| history.opening().workspace.cloned());
    if workspace == snapshot.settings().chosen_workspace {
        return Ok(());
    }
    Err(Halt::unavailable(format!(
        "The run began in the workspace {}, and this server works in {}. Resume it on a server that was started with \
         that workspace.",
        workspace.as_deref().unwrap_or("the home's own"),
        snapshot.settings().workspace
    )))
}

/// Whether the pipeline was restored from the store with a key that can no longer be recovered.
fn lacks_key(pipeline: &Pipeline) -> bool {
    holds_mark(&pipeline.source) && skillwire_catalog::hash(pipeline.source.as_bytes()) != pipeline.hash
}
