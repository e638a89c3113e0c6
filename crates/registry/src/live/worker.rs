//! The registry's thread: it gathers events, and decides when to load.
//!
//! Events are only hints. What counts is what the files hold when they are read.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use notify::event::ModifyKind;
use notify::{Event, EventKind};
use skillwire_catalog::Catalog;

use super::log;
use crate::load::{Key, Loader, Patience};
use crate::{Sources, read_bounded};

/// A load starts after this much quiet, or this long after the first event if it never gets quiet.
const QUIET: Duration = Duration::from_millis(10);
const DEADLINE: Duration = Duration::from_millis(50);

/// How long to rest between full scans: a multiple of what the last one took, within bounds.
struct Rest {
    multiple: u32,
    least: Duration,
    most: Duration,
}

/// For mounts that send no events.
const WHILE_WATCHING: Rest =
    Rest { multiple: 1000, least: Duration::from_secs(30), most: Duration::from_secs(300) };
const WHILE_POLLING: Rest =
    Rest { multiple: 20, least: Duration::from_millis(500), most: Duration::from_secs(10) };

pub(super) enum Message {
    Event(notify::Result<Event>),
    Refresh(Vec<PathBuf>, Sender<()>),
    SetSources(Sources),
    WatchFile(WatchedFile),
    Stop,
}

pub(super) struct WatchedFile {
    path: PathBuf,
    content: Option<Vec<u8>>,
    changed: Box<dyn FnMut() + Send>,
}

impl WatchedFile {
    pub fn new(path: PathBuf, changed: Box<dyn FnMut() + Send>) -> Self {
        Self { content: read_bounded(&path).ok(), path, changed }
    }

    fn check(&mut self) {
        let content = read_bounded(&self.path).ok();
        if content != self.content {
            self.content = content;
            (self.changed)();
        }
    }
}

pub(super) struct Worker {
    loader: Loader,
    publish: Box<dyn FnMut(Arc<Catalog>)>,
    published: Arc<Catalog>,
    watched_files: Vec<WatchedFile>,
    /// The files that a program has written to and not yet closed.
    writing: HashSet<PathBuf>,
    /// When the first and the last event since the last load came.
    burst: Option<(Instant, Instant)>,
    /// An explicit request skips the debounce.
    requested: bool,
    urgent: Vec<Key>,
    waiting: Vec<Sender<()>>,
    last_scan: Instant,
    scan_cost: Duration,
}

impl Worker {
    pub fn is_watching(&self) -> bool {
        self.loader.is_watching()
    }

    /// Loads and publishes the first catalog.
    pub fn start(mut loader: Loader, mut publish: Box<dyn FnMut(Arc<Catalog>)>) -> Self {
        let began = Instant::now();
        let outcome = loader.load(None);
        let published = Arc::new(loader.catalog().clone());
        log::changes(&Catalog::default(), &published, &outcome.stale);
        publish(Arc::clone(&published));
        Self {
            loader,
            publish,
            published,
            watched_files: Vec::new(),
            writing: HashSet::new(),
            burst: None,
            requested: false,
            urgent: Vec::new(),
            waiting: Vec::new(),
            last_scan: Instant::now(),
            // A later scan reads no files, so it costs a fraction of this one.
            scan_cost: began.elapsed() / 4,
        }
    }

    pub fn run(mut self, inbox: &Receiver<Message>) {
        loop {
            let due = self.next_load();
            match inbox.recv_timeout(due.saturating_duration_since(Instant::now())) {
                Ok(Message::Stop) | Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => self.load(),
                Ok(message) => {
                    self.receive(message);
                    // A stream of events that never pauses must not put the load off for ever.
                    if due.elapsed() > QUIET {
                        self.load();
                    }
                }
            }
        }
    }

    fn next_load(&self) -> Instant {
        match self.burst {
            Some((first, _)) if self.requested => first,
            Some((first, last)) => (last + QUIET).min(first + DEADLINE),
            None => self.loader.next_due().map_or(self.next_scan(), |due| due.min(self.next_scan())),
        }
    }

    fn next_scan(&self) -> Instant {
        let rest = if self.is_watching() { WHILE_WATCHING } else { WHILE_POLLING };
        self.last_scan + (self.scan_cost * rest.multiple).clamp(rest.least, rest.most)
    }

    fn receive(&mut self, message: Message) {
        self.requested |= !matches!(message, Message::Event(_));
        match message {
            Message::Event(Ok(event)) if !event.need_rescan() => {
                if !self.note(event) {
                    return;
                }
            }
            // Events were lost.
            Message::Event(_) => {
                self.writing.clear();
                self.loader.touch_all();
            }
            Message::Refresh(paths, done) => {
                self.urgent.extend(paths.iter().flat_map(|path| self.loader.touch_spelling(path)));
                self.waiting.push(done);
            }
            Message::SetSources(sources) => self.loader.set_sources(sources),
            Message::WatchFile(file) => {
                self.loader.watch_file(file.path.clone());
                self.watched_files.push(file);
            }
            Message::Stop => {}
        }
        let now = Instant::now();
        self.burst.get_or_insert((now, now)).1 = now;
    }

    /// Tells whether the event concerns anything that is loaded.
    fn note(&mut self, event: Event) -> bool {
        let mut matters = false;
        for path in event.paths {
            if !self.loader.touch(&path) {
                continue;
            }
            matters = true;
            match event.kind {
                // Only inotify tells when the file is closed.
                EventKind::Modify(ModifyKind::Data(_)) if cfg!(target_os = "linux") => {
                    self.writing.insert(path)
                }
                EventKind::Modify(ModifyKind::Metadata(_)) => false,
                _ => self.writing.remove(&path),
            };
        }
        matters
    }

    fn load(&mut self) {
        let began = Instant::now();
        let is_scan = self.next_scan() <= began;
        if is_scan {
            self.loader.touch_all();
        }
        let outcome = self.loader.load(Some(&Patience { writing: &self.writing, urgent: &self.urgent }));
        if is_scan {
            (self.last_scan, self.scan_cost) = (Instant::now(), began.elapsed());
        }
        if outcome.changed {
            let catalog = Arc::new(self.loader.catalog().clone());
            log::changes(&self.published, &catalog, &outcome.stale);
            (self.publish)(Arc::clone(&catalog));
            self.published = catalog;
        }
        if outcome.watched {
            self.watched_files.iter_mut().for_each(WatchedFile::check);
        }
        (self.burst, self.requested) = (None, false);
        self.urgent.clear();
        // Dropping a sender wakes its `refresh`.
        self.waiting.clear();
    }
}
