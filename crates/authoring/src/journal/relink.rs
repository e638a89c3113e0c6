//! Rewrites the files that refer to a renamed skill or pipeline.

use skillwire_catalog::Catalog;
use skillwire_protocol::{JournalAction, JournalEntry};
use skillwire_registry::write_atomically;

use super::{Author, Planned, Writer};
use crate::dependents::Relink;
use crate::{AuthoringError, Result};

impl Writer<'_> {
    /// A file that cannot be written does not stop the others. Running it twice does no harm.
    pub(super) fn relink(&self, relinks: &[Relink], entry: &JournalEntry) -> Result<()> {
        let results: Vec<Result<()>> = relinks.iter().map(|relink| self.relink_one(relink, entry)).collect();
        let result: Result<()> = results.into_iter().collect();
        result.map_err(|cause| AuthoringError::PartlyRelinked(cause.into()))
    }

    fn relink_one(&self, relink: &Relink, entry: &JournalEntry) -> Result<()> {
        let home = &self.journal.home;
        let Some(bytes) = relink.edited(home)? else { return Ok(()) };
        let path = relink.link.file(home);
        let Some((kind, id)) = relink.link.history() else {
            return write_atomically(&path, &bytes).map_err(AuthoringError::at(&path));
        };
        // An entry of its own, so that the file's history has no gap.
        let planned = Planned { action: JournalAction::Relink, ..Planned::write(kind, id, &path, bytes)? };
        // The catalog matters only to a change of a skill's own name or place.
        let by = Author { source: entry.source, run: entry.run.clone() };
        self.commit(planned, by, &Catalog::default()).map(drop)
    }
}
