//! Resolves symlinks, and watches every path on the way, so that a changed link triggers a reload.

use std::path::{Path, PathBuf};

use skillwire_common::paths::Resolver;

use crate::watcher::Watcher;

/// Bounds the tries at watching a path that keeps changing meanwhile.
const MAX_TRIES: usize = 8;

/// The places at which a change would alter what some paths resolve to: the links passed, and the ends.
#[derive(Debug, Default)]
pub(super) struct Trail {
    pub places: Vec<PathBuf>,
    resolver: Resolver,
}

impl Trail {
    pub fn resolve(&mut self, path: &Path) -> PathBuf {
        let real = self.resolver.resolve(path, &mut self.places);
        self.places.push(real.clone());
        real
    }

    /// For each place, the nearest folder above it that exists.
    fn anchors(&mut self) -> Vec<PathBuf> {
        let mut anchors = Vec::new();
        for place in &self.places {
            let nearest = place.ancestors().skip(1).find(|folder| self.resolver.is_folder(folder));
            anchors.extend(nearest.map(Path::to_owned));
        }
        anchors.sort();
        anchors.dedup();
        anchors
    }
}

/// A result that holds until an event arrives for a place on its trail.
pub(super) struct Guarded<T> {
    pub value: T,
    pub trail: Trail,
    /// To be released when the result is no longer needed.
    pub watched: Vec<PathBuf>,
}

/// Runs `look` until it has run with watches on all that it depends on, so that no change falls in a gap.
pub(super) fn guarded<T>(watcher: &mut Watcher, look: impl Fn(&mut Trail) -> T) -> Guarded<T> {
    let mut watched = Vec::new();
    let mut tries = 0;
    loop {
        let mut trail = Trail::default();
        let value = look(&mut trail);
        let anchors = if watcher.is_active() { trail.anchors() } else { Vec::new() };
        tries += 1;
        if anchors == watched || tries == MAX_TRIES {
            return Guarded { value, trail, watched };
        }
        watcher.acquire(&anchors);
        watcher.release(std::mem::replace(&mut watched, anchors));
    }
}
