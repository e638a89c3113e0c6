//! Removing what deleted runs leave behind in SQLite's files.
//!
//! `secure_delete` zeroes a row as it is deleted, which is not enough. The search index only marks its entries as
//! deleted, pages keep stray copies of rows that once moved, and the write-ahead log holds older versions of
//! pages. Triggers note each of these in the table `leftovers`, so a restart goes on with the work.

use std::time::Duration;

use sqlx::{AnyConnection, AnyPool};

use super::search;

/// How many pages of the index are rewritten at once, while new writes wait.
const MERGE_STEP: &str = "INSERT INTO run_trigrams (run_trigrams, rank) VALUES ('merge', -128)";
/// Rewriting the file holds up all writes. Up to this size, in MiB, that is too brief to notice.
const SMALL_FILE: i64 = 8;
/// A larger file waits until nothing has been written for many times as long as rewriting it takes.
const QUIET_PER_MIB: Duration = Duration::from_millis(250);
/// A long read, such as a backup, keeps the log from being emptied.
const AFTER_READER: Duration = Duration::from_secs(1);

/// Takes one step, and gives the time until the next, or `None` if nothing is left. `quiet` is how long nothing
/// has been written.
pub async fn erase_some(pool: &AnyPool, quiet: Duration) -> Result<Option<Duration>, sqlx::Error> {
    let connection = &mut *pool.acquire().await?;
    if let Some(count) = pending(connection, "index").await? {
        if !merge_index(connection).await? {
            mark_erased(connection, "index", count).await?;
        }
        return Ok(Some(Duration::ZERO));
    }
    let mut until_rewrite = None;
    if let Some(count) = pending(connection, "file").await? {
        until_rewrite = Some(quiet_needed(connection).await?.saturating_sub(quiet));
        if until_rewrite == Some(Duration::ZERO) {
            rewrite_file(connection).await?;
            mark_erased(connection, "file", count).await?;
        }
    }
    if let Some(count) = pending(connection, "log").await? {
        if !empty_log(connection).await? {
            return Ok(Some(AFTER_READER));
        }
        mark_erased(connection, "log", count).await?;
    }
    Ok(until_rewrite)
}

async fn pending(connection: &mut AnyConnection, place: &str) -> Result<Option<i64>, sqlx::Error> {
    let select = sqlx::query_scalar("SELECT deletions FROM leftovers WHERE place = $1");
    select.bind(place).fetch_optional(connection).await
}

/// The place stays noted if there were more deletions meanwhile.
async fn mark_erased(connection: &mut AnyConnection, place: &str, count: i64) -> Result<(), sqlx::Error> {
    let delete = sqlx::query("DELETE FROM leftovers WHERE place = $1 AND deletions = $2");
    delete.bind(place).bind(count).execute(connection).await.map(drop)
}

/// False if there was nothing left to merge, which FTS5 shows by changing fewer than two rows.
async fn merge_index(connection: &mut AnyConnection) -> Result<bool, sqlx::Error> {
    let changes = || sqlx::query_scalar::<_, i64>("SELECT total_changes()");
    let before = changes().fetch_one(&mut *connection).await?;
    sqlx::query(MERGE_STEP).execute(&mut *connection).await?;
    Ok(changes().fetch_one(connection).await? - before >= 2)
}

async fn quiet_needed(connection: &mut AnyConnection) -> Result<Duration, sqlx::Error> {
    let size =
        sqlx::query_scalar("SELECT (page_count * page_size) >> 20 FROM pragma_page_count, pragma_page_size");
    let mebibytes: i64 = size.fetch_one(connection).await?;
    Ok(if mebibytes < SMALL_FILE { Duration::ZERO } else { QUIET_PER_MIB * mebibytes as u32 })
}

async fn rewrite_file(connection: &mut AnyConnection) -> Result<(), sqlx::Error> {
    // The new pages go to the log, and replace the old ones only when that is emptied.
    let note = "INSERT OR IGNORE INTO leftovers VALUES ('log', 1)";
    sqlx::query(note).execute(&mut *connection).await?;
    if let Err(error) = sqlx::query("VACUUM").execute(&mut *connection).await {
        // The half-made copy may be what has filled the disk.
        empty_log(connection).await?;
        return Err(error);
    }
    search::prepare(connection).await
}

/// False if a reader or another writer was in the way. Writes wait meanwhile, so it waits only briefly for those.
async fn empty_log(connection: &mut AnyConnection) -> Result<bool, sqlx::Error> {
    let usual: i64 = sqlx::query_scalar("PRAGMA busy_timeout").fetch_one(&mut *connection).await?;
    sqlx::raw_sql("PRAGMA busy_timeout = 100").execute(&mut *connection).await?;
    let checkpoint = sqlx::query_scalar::<_, i64>("PRAGMA wal_checkpoint(TRUNCATE)");
    let blocked = checkpoint.fetch_one(&mut *connection).await;
    sqlx::raw_sql(sqlx::AssertSqlSafe(format!("PRAGMA busy_timeout = {usual}"))).execute(connection).await?;
    Ok(blocked? == 0)
}
