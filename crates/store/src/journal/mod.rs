//! The undo journal's tables. A writer must hold the journal's duty (a lock among processes), so writes never race.

mod lineage;

use std::collections::{HashMap, HashSet};

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD as BASE64;
use skillwire_protocol::{JournalEntry, JournalKind, JournalSource};
use sqlx::{AnyConnection, Row};

use crate::sql::{Statement, integer, text};
use crate::{Store, StoreError};

// Every limit is one file's own, so that no number of changes to other files can push its history out.

/// What is kept of Skillwire's own changes to one skill or pipeline.
const KEPT_BYTES: i64 = 128 << 20;
/// An entry counts for at least this much, which bounds their number too.
const LEAST_BYTES: i64 = 8 << 10;
/// What is kept of one file's outside edits.
const OUTSIDE_EDITS: usize = 100;
/// Beyond this many, an outside edit goes if a later one repeats it, as going back and forth between branches does.
const RECENT_OUTSIDE_EDITS: usize = 10;

#[derive(Debug, Default)]
pub struct JournalFilter {
    pub kind: Option<JournalKind>,
    /// Also finds the entry that renamed it away.
    pub target: Option<String>,
    pub before: Option<u64>,
    pub after: Option<u64>,
    pub limit: u32,
}

pub struct JournalRecord {
    pub entry: JournalEntry,
    /// What changed on disk, as JSON that only its author reads.
    pub places: String,
}

pub struct JournalWrite {
    pub record: JournalRecord,
    /// Each file's path, and its hashes before and after.
    pub files: Vec<(String, Option<String>, Option<String>)>,
    /// By hash.
    pub blobs: HashMap<String, Vec<u8>>,
}

fn kind_name(kind: JournalKind) -> &'static str {
    match kind {
        JournalKind::Skill => "skill",
        JournalKind::Pipeline => "pipeline",
        JournalKind::Directives => "directives",
    }
}

fn entry(json: &str, reverted_by: Option<i64>) -> Result<JournalEntry, StoreError> {
    Ok(JournalEntry { reverted_by: reverted_by.map(i64::unsigned_abs), ..serde_json::from_str(json)? })
}

fn record((json, reverted_by, places): (String, Option<i64>, String)) -> Result<JournalRecord, StoreError> {
    Ok(JournalRecord { entry: entry(&json, reverted_by)?, places })
}

impl Store {
    /// Newest first.
    pub async fn journal(&self, filter: &JournalFilter) -> Result<Vec<JournalEntry>, StoreError> {
        let mut select = Statement::new("SELECT entry, reverted_by FROM journal WHERE pending = 0");
        if let Some(kind) = filter.kind {
            select.sql(" AND kind = ").bind(kind_name(kind));
        }
        if let Some(target) = filter.target.as_deref().map(text) {
            select.sql(" AND (target = ").bind(&*target).sql(" OR renamed_from = ").bind(&*target).sql(")");
        }
        if let Some(before) = filter.before {
            select.sql(" AND id < ").bind(integer(before));
        }
        if let Some(after) = filter.after {
            select.sql(" AND id > ").bind(integer(after));
        }
        select.sql(" ORDER BY id DESC LIMIT ").bind(i64::from(filter.limit));
        let rows = select.build().fetch_all(&self.pool).await?;
        rows.iter().map(|row| entry(&row.try_get::<String, _>(0)?, row.try_get(1)?)).collect()
    }

    pub async fn journal_record(&self, id: u64) -> Result<Option<JournalRecord>, StoreError> {
        let select =
            sqlx::query_as("SELECT entry, reverted_by, places FROM journal WHERE id = $1 AND pending = 0");
        select.bind(integer(id)).fetch_optional(&self.pool).await?.map(record).transpose()
    }

    pub async fn pending_journal_records(&self) -> Result<Vec<JournalRecord>, StoreError> {
        let select = sqlx::query_as("SELECT entry, reverted_by, places FROM journal WHERE pending = 1");
        select.fetch_all(&self.pool).await?.into_iter().map(record).collect()
    }

    /// The hash that the file had when it was last journalled, or `Some(None)` if it was gone.
    pub async fn journal_head(&self, path: &str) -> Result<Option<Option<String>>, StoreError> {
        let select = "SELECT after_hash FROM journal_files WHERE path = $1 ORDER BY entry DESC LIMIT 1";
        Ok(sqlx::query_scalar(select).bind(path).fetch_optional(&self.pool).await?)
    }

    /// [`Self::journal_head`] for every file.
    pub async fn journal_heads(&self) -> Result<HashMap<String, Option<String>>, StoreError> {
        let select = sqlx::query_as(
            "SELECT path, after_hash FROM journal_files AS file \
             WHERE entry = (SELECT MAX(entry) FROM journal_files WHERE path = file.path)",
        );
        let rows: Vec<(String, Option<String>)> = select.fetch_all(&self.pool).await?;
        Ok(rows.into_iter().collect())
    }

    pub async fn has_blob(&self, hash: &str) -> Result<bool, StoreError> {
        let select = sqlx::query("SELECT hash FROM journal_blobs WHERE hash = $1");
        Ok(select.bind(hash).fetch_optional(&self.pool).await?.is_some())
    }

    pub async fn blob(&self, hash: &str) -> Result<Option<Vec<u8>>, StoreError> {
        let select = sqlx::query_scalar("SELECT content FROM journal_blobs WHERE hash = $1");
        let content: Option<String> = select.bind(hash).fetch_optional(&self.pool).await?;
        Ok(content.and_then(|content| BASE64.decode(content).ok()))
    }

    /// Stores an entry under the next id, and marks the entry that it reverts as reverted. `None` if that one was
    /// reverted already.
    /// An outside edit has happened already. Any other entry is pending until it is finished or dropped.
    pub async fn add_journal_entry(&self, write: &JournalWrite) -> Result<Option<JournalEntry>, StoreError> {
        let mut entry = write.record.entry.clone();
        let outside = i64::from(entry.source == JournalSource::Outside);
        // Read first: SQLite does not wait for the write lock in a transaction that began by reading.
        let newest = sqlx::query_as(
            "SELECT COALESCE((SELECT MAX(id) FROM journal), 0), \
             COALESCE((SELECT total FROM journal WHERE target = $1 AND outside + 0 = 0 ORDER BY id DESC LIMIT 1), 0)",
        );
        let (last, total): (i64, i64) = newest.bind(&*entry.target).fetch_one(&self.pool).await?;
        let id = last + 1;
        entry.id = id.unsigned_abs();
        let bytes = write.blobs.values().map(Vec::len).sum::<usize>() + write.record.places.len();
        // The running total of the target's entries, of which only Skillwire's own are ever added to.
        let total = total + integer(bytes as u64).max(LEAST_BYTES);

        let mut transaction = self.begin().await?;
        if let Some(reverted) = entry.reverts {
            let spend =
                sqlx::query("UPDATE journal SET reverted_by = $1 WHERE id = $2 AND reverted_by IS NULL");
            if spend.bind(id).bind(integer(reverted)).execute(&mut *transaction).await?.rows_affected() != 1 {
                return Ok(None);
            }
        }
        let mut insert = Statement::new(
            "INSERT INTO journal (id, kind, target, renamed_from, outside, total, pending, entry, places) VALUES (",
        );
        insert.bind(id).and(kind_name(entry.kind)).and(&*entry.target).and(entry.renamed_from.as_deref());
        insert.and(outside).and(total).and(1 - outside).and(serde_json::to_string(&entry)?);
        insert.and(&*write.record.places).sql(")");
        insert.build().execute(&mut *transaction).await?;
        for (path, before, after) in &write.files {
            let insert = sqlx::query(
                "INSERT INTO journal_files (entry, path, before_hash, after_hash) VALUES ($1, $2, $3, $4)",
            );
            insert
                .bind(id)
                .bind(path)
                .bind(before.as_deref())
                .bind(after.as_deref())
                .execute(&mut *transaction)
                .await?;
        }
        for (hash, bytes) in &write.blobs {
            let insert = sqlx::query(
                "INSERT INTO journal_blobs (hash, content) VALUES ($1, $2) ON CONFLICT DO NOTHING",
            );
            insert.bind(hash).bind(BASE64.encode(bytes)).execute(&mut *transaction).await?;
        }
        if entry.source == JournalSource::Outside {
            prune_outside_edits(&mut transaction, &entry.path).await?;
        } else {
            prune_own_changes(&mut transaction, &entry.target, total).await?;
        }
        transaction.commit().await?;
        Ok(Some(entry))
    }

    pub async fn finish_journal_entry(&self, id: u64) -> Result<(), StoreError> {
        sqlx::query("UPDATE journal SET pending = 0 WHERE id = $1")
            .bind(integer(id))
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    /// Deletes the entry of a change that never reached the files. The entry that it was to revert can be reverted
    /// again.
    pub async fn drop_journal_entry(&self, entry: &JournalEntry) -> Result<(), StoreError> {
        let mut transaction = self.begin().await?;
        let unspend = sqlx::query("UPDATE journal SET reverted_by = NULL WHERE id = $1");
        unspend.bind(integer(entry.reverts.unwrap_or_default())).execute(&mut *transaction).await?;
        delete(&mut transaction, integer(entry.id)).await?;
        Ok(transaction.commit().await?)
    }
}

/// The newest entry always stays, whatever its size.
async fn prune_own_changes(
    connection: &mut AnyConnection,
    target: &str,
    total: i64,
) -> Result<(), sqlx::Error> {
    // `+ 0` keeps the database on the index by target.
    let select = "SELECT id, total FROM journal WHERE target = $1 AND outside + 0 = 0 ORDER BY id LIMIT 1";
    loop {
        let oldest: Option<(i64, i64)> =
            sqlx::query_as(select).bind(target).fetch_optional(&mut *connection).await?;
        match oldest {
            Some((id, then)) if total - then >= KEPT_BYTES => delete(connection, id).await?,
            _ => return Ok(()),
        }
    }
}

async fn prune_outside_edits(connection: &mut AnyConnection, path: &str) -> Result<(), sqlx::Error> {
    let select = sqlx::query_as(
        "SELECT file.entry, file.before_hash, file.after_hash FROM journal_files AS file \
         JOIN journal ON journal.id = file.entry WHERE file.path = $1 AND journal.outside + 0 = 1 \
         ORDER BY file.entry DESC",
    );
    let edits: Vec<(i64, Option<String>, Option<String>)> =
        select.bind(path).fetch_all(&mut *connection).await?;
    let mut later = HashSet::new();
    let mut kept = 0;
    for (id, before, after) in edits {
        let is_repeated = !later.insert((before, after));
        if kept >= OUTSIDE_EDITS || (kept >= RECENT_OUTSIDE_EDITS && is_repeated) {
            delete(connection, id).await?;
        } else {
            kept += 1;
        }
    }
    Ok(())
}

/// Deletes an entry, and the blobs that no other entry needs.
async fn delete(connection: &mut AnyConnection, id: i64) -> Result<(), sqlx::Error> {
    sqlx::query("DELETE FROM journal WHERE id = $1").bind(id).execute(&mut *connection).await?;
    let files =
        sqlx::query_as("DELETE FROM journal_files WHERE entry = $1 RETURNING before_hash, after_hash");
    let hashes: Vec<(Option<String>, Option<String>)> = files.bind(id).fetch_all(&mut *connection).await?;
    for hash in hashes.into_iter().flat_map(|(before, after)| [before, after]).flatten() {
        let unused = sqlx::query(
            "DELETE FROM journal_blobs WHERE hash = $1 \
             AND NOT EXISTS (SELECT 1 FROM journal_files WHERE before_hash = $1) \
             AND NOT EXISTS (SELECT 1 FROM journal_files WHERE after_hash = $1)",
        );
        unused.bind(hash).execute(&mut *connection).await?;
    }
    Ok(())
}
