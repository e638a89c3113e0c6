//! Following a skill or a pipeline through the journal when its name or its file changes.

use std::collections::BTreeMap;

use skillwire_protocol::{JournalEntry, JournalKind};

use crate::sql::{integer, text};
use crate::{JournalFilter, Store, StoreError};

impl Store {
    /// [`Self::journal`], and with a target also the entries from when it had other names.
    pub async fn journal_history(&self, filter: &JournalFilter) -> Result<Vec<JournalEntry>, StoreError> {
        let own = self.journal(filter).await?;
        let Some(target) = &filter.target else { return Ok(own) };
        let mut found: BTreeMap<u64, JournalEntry> = own.into_iter().map(|entry| (entry.id, entry)).collect();
        let mut renames = self.bearing(filter, target, u64::MAX).await?.renames;
        while let Some(JournalEntry { id, kind, renamed_from, .. }) = renames.pop() {
            let Some(name) = renamed_from else { continue };
            let mut earlier = JournalFilter { kind: Some(kind), target: Some(name.clone()), ..*filter };
            let bearing = self.bearing(&earlier, &name, id).await?;
            earlier.before = Some(filter.before.map_or(id, |before| before.min(id)));
            earlier.after = filter.after.max(bearing.since);
            found.extend(self.journal(&earlier).await?.into_iter().map(|entry| (entry.id, entry)));
            renames.extend(bearing.renames);
        }
        Ok(found.into_values().rev().take(filter.limit as usize).collect())
    }

    /// The ids that a pipeline had before this one, each with the time at which it gave that id up.
    pub(crate) async fn former_ids(&self, pipeline: &str) -> Result<Vec<(String, u64)>, StoreError> {
        let filter = JournalFilter { kind: Some(JournalKind::Pipeline), ..JournalFilter::default() };
        let mut ids = Vec::new();
        let mut renames = self.bearing(&filter, pipeline, u64::MAX).await?.renames;
        while let Some(JournalEntry { id, at, renamed_from, .. }) = renames.pop() {
            let Some(name) = renamed_from else { continue };
            renames.extend(self.bearing(&filter, &name, id).await?.renames);
            ids.push((name, at));
        }
        Ok(ids)
    }

    /// The entries by which the skill or pipeline that had this name just before an entry got it.
    async fn bearing(&self, filter: &JournalFilter, name: &str, before: u64) -> Result<Bearing, StoreError> {
        let select = sqlx::query_scalar::<_, String>(
            "SELECT entry FROM journal WHERE pending = 0 AND id < $1 \
             AND (renamed_from = $2 OR (target = $2 AND renamed_from IS NOT NULL)) ORDER BY id DESC",
        );
        let mut bearing = Bearing { renames: Vec::new(), since: None };
        for json in select.bind(integer(before)).bind(&*text(name)).fetch_all(&self.pool).await? {
            let entry: JournalEntry = serde_json::from_str(&json)?;
            if filter.kind.is_some_and(|kind| kind != entry.kind) {
                continue;
            }
            if entry.target != name {
                bearing.since = Some(entry.id);
                break;
            }
            bearing.renames.push(entry);
        }
        Ok(bearing)
    }

    /// The first entry after this one that renamed the file or took it away.
    pub async fn journal_departure(&self, path: &str, after: u64) -> Result<Option<u64>, StoreError> {
        let select = sqlx::query_scalar::<_, i64>(
            "SELECT journal.id FROM journal_files JOIN journal ON journal.id = journal_files.entry \
             WHERE journal_files.path = $1 AND journal_files.entry > $2 AND journal.pending = 0 \
             AND (journal_files.after_hash IS NULL OR journal.renamed_from IS NOT NULL) \
             ORDER BY journal.id LIMIT 1",
        );
        let id = select.bind(path).bind(integer(after)).fetch_optional(&self.pool).await?;
        Ok(id.map(i64::unsigned_abs))
    }
}

struct Bearing {
    /// The entries that gave it the name.
    renames: Vec<JournalEntry>,
    /// The entry in which another skill or pipeline gave the name up. Older entries belong to that one.
    since: Option<u64>,
}
