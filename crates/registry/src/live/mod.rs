//! The registry with hot reload: one thread that watches and loads files, and handles that talk to it.

mod log;
mod worker;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::thread::{self, ThreadId};

use arc_swap::ArcSwap;
use skillwire_catalog::Catalog;

use self::worker::{Message, WatchedFile, Worker};
use crate::load::Loader;
use crate::watcher::Watcher;
use crate::{RegistryError, Sources};

/// Its thread ends when the last clone is dropped.
#[derive(Clone)]
pub struct Registry(Arc<Handle>);

struct Handle {
    catalog: Arc<ArcSwap<Catalog>>,
    sources: ArcSwap<Sources>,
    messages: Sender<Message>,
    thread: ThreadId,
    started_watching: bool,
}

impl Drop for Handle {
    fn drop(&mut self) {
        let _ = self.messages.send(Message::Stop);
    }
}

impl Registry {
    /// Watches first, then scans. `on_change` is called on the registry's thread, in order, never for an
    /// equal catalog, and first with the initial catalog before `start` returns.
    pub fn start(
        sources: Sources,
        on_change: impl FnMut(Arc<Catalog>) + Send + 'static,
    ) -> Result<Self, RegistryError> {
        Self::start_with(sources, on_change, |events| {
            Watcher::new(move |event| drop(events.send(Message::Event(event))))
        })
    }

    fn start_with(
        sources: Sources,
        mut on_change: impl FnMut(Arc<Catalog>) + Send + 'static,
        watcher: impl FnOnce(Sender<Message>) -> Watcher,
    ) -> Result<Self, RegistryError> {
        let (messages, inbox) = mpsc::channel();
        let (started, has_started) = mpsc::channel();
        let catalog = Arc::new(ArcSwap::from_pointee(Catalog::default()));
        let latest = Arc::clone(&catalog);
        let loader = Loader::new(sources.clone(), watcher(messages.clone())).sweeping();
        let publish = move |catalog: Arc<Catalog>| {
            latest.store(Arc::clone(&catalog));
            on_change(catalog);
        };
        let work = move || {
            let worker = Worker::start(loader, Box::new(publish));
            let _ = started.send(worker.is_watching());
            worker.run(&inbox);
        };
        let thread =
            thread::Builder::new().name("registry".into()).spawn(work).map_err(RegistryError::Thread)?;
        let started_watching = has_started
            .recv()
            .map_err(|_| RegistryError::Thread(io::Error::other("the first scan failed")))?;
        let sources = ArcSwap::from_pointee(sources);
        Ok(Self(Arc::new(Handle {
            catalog,
            sources,
            messages,
            thread: thread.thread().id(),
            started_watching,
        })))
    }

    /// False if the system refused the first scan's watches, so that changes are found by polling.
    pub fn started_watching(&self) -> bool {
        self.0.started_watching
    }

    pub fn catalog(&self) -> Arc<Catalog> {
        self.0.catalog.load_full()
    }

    pub fn sources(&self) -> Arc<Sources> {
        self.0.sources.load_full()
    }

    /// Returns at once. A later `refresh` returns after the new sources were loaded.
    pub fn set_sources(&self, sources: Sources) {
        self.0.sources.store(Arc::new(sources.clone()));
        self.send(Message::SetSources(sources));
    }

    /// Blocks until these paths were read again and `on_change` has returned. From a callback it only asks.
    pub fn refresh(&self, paths: &[PathBuf]) {
        let (done, is_done) = mpsc::channel();
        self.send(Message::Refresh(paths.to_vec(), done));
        if thread::current().id() != self.0.thread {
            let _ = is_done.recv();
        }
    }

    /// Calls back on the registry's thread, debounced, whenever the file's content changes from now on.
    pub fn watch_file(&self, path: PathBuf, changed: impl FnMut() + Send + 'static) {
        self.send(Message::WatchFile(WatchedFile::new(path, Box::new(changed))));
    }

    fn send(&self, message: Message) {
        // The thread outlives every handle, unless a callback has panicked.
        let _ = self.0.messages.send(message);
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::sync::mpsc::Receiver;
    use std::time::Duration;

    use notify::event::Flag;
    use notify::{Event, EventKind};

    use super::*;

    const SKILL: &str = "---\ndescription: Does a thing.\n---\nDo it.\n";

    fn start(
        root: &std::path::Path,
        watcher: impl FnOnce(Sender<Message>) -> Watcher,
    ) -> (Registry, Receiver<Arc<Catalog>>) {
        let (sender, catalogs) = mpsc::channel();
        let sources = Sources { skills: vec![root.to_owned()], ..Sources::default() };
        (Registry::start_with(sources, move |catalog| drop(sender.send(catalog)), watcher).unwrap(), catalogs)
    }

    /// Well below the time to the first full scan, which would otherwise pass these tests.
    fn wait_for(catalogs: &Receiver<Arc<Catalog>>, ids: &[&str]) {
        while !catalogs.recv_timeout(Duration::from_secs(20)).unwrap().skills.keys().eq(ids) {}
    }

    #[test]
    fn polls_once_the_watches_run_out() {
        let root = tempfile::tempdir().unwrap();
        let (_registry, catalogs) = start(root.path(), |_| {
            // It passes no event on, so only polling can find the changes.
            let mut watcher = Watcher::new(drop);
            watcher.limit = Some(1);
            watcher
        });
        fs::write(root.path().join("one.md"), SKILL).unwrap();
        wait_for(&catalogs, &["one"]);
        fs::rename(root.path().join("one.md"), root.path().join("two.md")).unwrap();
        wait_for(&catalogs, &["two"]);
    }

    #[test]
    fn an_overflow_finds_the_changes_whose_events_were_lost() {
        let root = tempfile::tempdir().unwrap();
        fs::write(root.path().join("old.md"), SKILL).unwrap();
        let (registry, catalogs) = start(root.path(), |_| Watcher::new(drop));
        fs::rename(root.path().join("old.md"), root.path().join("new.md")).unwrap();
        registry.send(Message::Event(Ok(Event::new(EventKind::Other).set_flag(Flag::Rescan))));
        wait_for(&catalogs, &["new"]);
    }
}
