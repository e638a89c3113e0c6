//! The one path by which skills, pipelines and directives are changed.
//!
//! A change is validated, journalled and then written atomically, and it is live by the time that the call
//! returns. [`Journal`] does the writing, and blocks. [`Authoring`] joins it to the live state.

mod dependents;
mod drafts;
mod encoding;
mod error;
mod folders;
mod history;
mod journal;
mod manage;
mod offer;
mod owner;
mod pipelines;
mod planner;
mod save;
mod skills;
mod switches;
mod syntax;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use skillwire_common::HomeLayout;
use skillwire_protocol::{FileContent, JournalEntry, JournalKind, JournalSource};
pub use skillwire_registry::InstallError;
use skillwire_registry::Registry;
use skillwire_state::{DEFAULT_AGENT, LiveState};
use skillwire_store::Store;

use planner::SkillEditPlanner;

pub use dependents::Subject;
pub use error::AuthoringError;
pub use folders::provenance;
use journal::{Author, Planned};
pub use journal::{ExternalEdits, Journal, Version};
pub use offer::describe_install;
pub use owner::owner_of;
pub use skills::SkillRef;
pub use syntax::may_be_skill;

type Result<T, E = AuthoringError> = std::result::Result<T, E>;

pub struct Authoring {
    store: Store,
    state: Arc<LiveState>,
    registry: Registry,
    journal: Journal,
    external_edits: Arc<ExternalEdits>,
    /// Queues this process's writers, so that they wait without a thread each. True once it has closed.
    turn: Arc<tokio::sync::Mutex<bool>>,
    /// The newest entry that clients were told of.
    announced: AtomicU64,
}

impl Authoring {
    /// Repairs what a crash left, and from then on journals the edits that `external_edits` collects.
    pub async fn start(
        store: Store,
        state: Arc<LiveState>,
        registry: Registry,
        home: PathBuf,
        external_edits: Arc<ExternalEdits>,
    ) -> Arc<Self> {
        let journal = Journal::new(store.clone(), home, tokio::runtime::Handle::current());
        let authoring = Arc::new(Self {
            store,
            state,
            registry,
            journal,
            external_edits,
            turn: Arc::default(),
            announced: AtomicU64::default(),
        });
        if let Err(error) = authoring.repair().await {
            tracing::warn!(target: "history", "Cannot check for unfinished changes yet: {error}");
        }
        tokio::spawn(Arc::clone(&authoring).follow());
        authoring
    }

    /// `reload` is called when a change has moved or removed skills' keys in the configuration's file.
    pub fn on_keys_edited(&self, reload: impl Fn() + Send + Sync + 'static) {
        let _ = self.journal.on_keys_edited.set(Box::new(reload));
    }

    pub async fn directives(self: &Arc<Self>) -> Result<FileContent> {
        self.look(|this| text_of(&this.directives_path())).await
    }

    pub async fn save_directives(self: &Arc<Self>, file: FileContent) -> Result<FileContent> {
        self.change(move |this| {
            let path = this.directives_path();
            let current = read(&path)?.unwrap_or_default();
            check_version(&path, Some(&current), file.hash.as_deref())?;
            let bytes = encoding::like(&current, &file.content);
            let planned = Planned::write(JournalKind::Directives, "directives", &path, bytes.clone())?;
            let parsed = skillwire_catalog::parse_text(&path, &bytes);
            parsed.value.map(|_| planned).ok_or(AuthoringError::Invalid(parsed.diagnostics))
        })
        .await?;
        self.directives().await
    }

    fn directives_path(&self) -> PathBuf {
        self.journal.home.join(HomeLayout::DIRECTIVES)
    }

    /// The default agent's skills, as a person may change them.
    fn planner(&self) -> SkillEditPlanner<'_> {
        SkillEditPlanner { snapshot: self.state.snapshot(), home: &self.journal.home, agent: DEFAULT_AGENT }
    }

    /// The skills of the agent that a person names. One that is no longer configured may still have its folder.
    fn planner_for<'a>(&'a self, agent: &'a str) -> Result<SkillEditPlanner<'a>> {
        let planner = SkillEditPlanner { agent, ..self.planner() };
        let is_known = planner.snapshot.settings().agent(agent).is_some()
            || planner.snapshot.catalog().agents.contains_key(agent);
        if is_known { Ok(planner) } else { Err(AuthoringError::not_found("agent", agent)) }
    }

    /// Runs read-only work on a blocking thread.
    async fn look<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let this = Arc::clone(self);
        tokio::task::spawn_blocking(move || work(&this)).await?
    }

    /// Runs work that writes, to its end even if the caller goes away, and tells clients of new entries.
    async fn in_turn<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let closed = Arc::clone(&self.turn).lock_owned().await;
        if *closed {
            return Err(AuthoringError::Refused("the server is shutting down".into()));
        }
        self.look(move |this| {
            let _turn = closed;
            let result = work(this);
            this.announce();
            result
        })
        .await
    }

    /// Makes a change on behalf of a person.
    async fn change(
        self: &Arc<Self>,
        plan: impl FnOnce(&Self) -> Result<Planned<'static>> + Send + 'static,
    ) -> Result<Option<JournalEntry>> {
        self.in_turn(|this| this.commit(JournalSource::Api.into(), || plan(this))).await
    }

    /// Plans and makes a change while no other process can. There is no entry if it changes nothing.
    fn commit<'a>(
        &self,
        by: Author,
        plan: impl FnOnce() -> Result<Planned<'a>>,
    ) -> Result<Option<JournalEntry>> {
        let writer = self.journal.lock()?;
        writer.record_external_edits(&self.external_edits)?;
        let planned = plan()?;
        let paths = planned.change.paths(&self.journal.home);
        let entry = writer.commit(planned, by, self.state.snapshot().catalog());
        self.registry.refresh(&paths);
        // The registry has just reported this very change. What fails here is tried again in the background.
        let _ = writer.record_external_edits(&self.external_edits);
        entry
    }
}

fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    match skillwire_registry::read_bounded(path) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if is_absent(&error) => Ok(None),
        Err(cause) => Err(AuthoringError::at(path)(cause)),
    }
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// The file as it is on disk. One that is missing is empty.
fn text_of(path: &Path) -> Result<FileContent> {
    let bytes = read(path)?.unwrap_or_default();
    if bytes.len() as u64 > skillwire_catalog::MAX_FILE_BYTES {
        return Err(AuthoringError::TooLarge);
    }
    Ok(FileContent { content: decode(&bytes)?, hash: Some(skillwire_catalog::hash(&bytes)) })
}

fn decode(bytes: &[u8]) -> Result<String> {
    skillwire_catalog::decode(bytes).map_err(|error| AuthoringError::Refused(error.to_string()))
}

/// Refuses to replace a version other than the one that was edited.
fn check_version(path: &Path, current: Option<&[u8]>, edited: Option<&str>) -> Result<()> {
    match edited {
        Some(edited) if current.map(skillwire_catalog::hash).as_deref() != Some(edited) => {
            Err(AuthoringError::Changed(path.to_owned()))
        }
        _ => Ok(()),
    }
}
