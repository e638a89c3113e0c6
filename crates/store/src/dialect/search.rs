//! Finding text in runs without reading them all.
//!
//! PostgreSQL keeps and uses a trigram index by itself. On SQLite, indexing a run as it ends would cost well over a
//! tenth of the throughput. So runs are indexed while the writer is idle, and a search also reads the newer ones.

use sqlx::{AnyConnection, AnyPool, Connection};

use super::Dialect;
use crate::sql::{Statement, text};
use crate::{Store, StoreError};

/// In characters. SQLite refuses a pattern of more than 50,000 bytes.
pub const LONGEST_SEARCH: usize = 1000;
/// More would narrow a search no further.
const MOST_TRIGRAMS: usize = 32;
/// With this many candidates and a text that is common, walking back from the newest run fills a page sooner.
const MANY_CANDIDATES: i64 = 1000;
/// A text is common if more than `COMMON` of the newest `SAMPLE` runs hold it.
const COMMON: i64 = 10;
const SAMPLE: i64 = 2000;
/// Fewer runs than this, with little text, are as quick to search without the index.
const WORTH_INDEXING: usize = 64;
/// How much is indexed at once, while new writes wait.
const STEP_BYTES: i64 = 64 << 10;
const STEP_RUNS: i64 = 256;

const SQLITE_IS_CURRENT: &str = "SELECT 1 FROM last_indexed WHERE id IS (SELECT id FROM runs WHERE rowid = place) \
     AND EXISTS (SELECT 1 FROM sqlite_master WHERE name = 'note_leftovers')";
const POSTGRES_IS_CURRENT: &str = "SELECT 1 WHERE to_regclass('runs_by_trigram') IS NOT NULL";
const POSTGRES_INDEX: &str = "CREATE EXTENSION IF NOT EXISTS pg_trgm; \
     CREATE INDEX IF NOT EXISTS runs_by_trigram ON runs USING gin \
     (lower(message) gin_trgm_ops, lower(output) gin_trgm_ops)";

/// Makes the index anew if it is missing, or if `runs` was replaced or renumbered under it.
pub async fn prepare(connection: &mut AnyConnection) -> Result<(), sqlx::Error> {
    let dialect = Dialect::of_connection(connection);
    let is_current = if dialect == Dialect::Sqlite { SQLITE_IS_CURRENT } else { POSTGRES_IS_CURRENT };
    if let Ok(Some(_)) = sqlx::query(is_current).fetch_optional(&mut *connection).await {
        return Ok(());
    }
    if dialect == Dialect::Sqlite {
        let mut transaction = connection.begin_with("BEGIN IMMEDIATE").await?;
        sqlx::raw_sql(include_str!("search.sqlite.sql")).execute(&mut *transaction).await?;
        return transaction.commit().await;
    }
    match sqlx::raw_sql(POSTGRES_INDEX).execute(connection).await {
        // A unique violation means that another server has just made it.
        Err(error) if !error.as_database_error().is_some_and(|error| error.is_unique_violation()) => {
            tracing::warn!(target: "store", "Searches will read every run, for want of the extension pg_trgm: {error}");
        }
        _ => {}
    }
    Ok(())
}

/// Indexes a few milliseconds' worth of runs. False if too few were waiting.
pub async fn index_some(pool: &AnyPool, dialect: Dialect) -> Result<bool, sqlx::Error> {
    if dialect == Dialect::Postgres {
        return Ok(false);
    }
    let waiting = sqlx::query_as(
        "SELECT rowid, octet_length(message) + coalesce(octet_length(output), 0) FROM runs \
         WHERE rowid > (SELECT place FROM last_indexed) ORDER BY rowid LIMIT $1",
    );
    let waiting: Vec<(i64, i64)> = waiting.bind(STEP_RUNS).fetch_all(pool).await?;
    let mut last = 0;
    let mut bytes = 0;
    for (place, size) in &waiting {
        if bytes < STEP_BYTES {
            last = *place;
            bytes += size;
        }
    }
    if waiting.len() < WORTH_INDEXING && bytes < STEP_BYTES {
        return Ok(false);
    }
    // A trigger indexes the runs that this passes.
    let advance = sqlx::query(
        "UPDATE last_indexed SET (place, id) = (SELECT coalesce(max(rowid), 0), id FROM runs WHERE rowid <= $1) \
         WHERE place < $1",
    );
    advance.bind(last).execute(pool).await?;
    Ok(true)
}

/// The runs that a search has to read: those that the index suggests, or else all.
pub struct Haystack {
    /// An FTS5 query, unless reading the runs in order is quicker.
    trigrams: Option<String>,
}

impl Haystack {
    pub fn is_narrow(&self) -> bool {
        self.trigrams.is_some()
    }

    /// Writes what follows `FROM`. Its name is `runs`.
    pub fn write<'s>(&self, select: &'s mut Statement) -> &'s mut Statement {
        let Some(trigrams) = &self.trigrams else { return select.sql("runs") };
        candidates(select.sql("(SELECT * FROM runs NOT INDEXED WHERE rowid IN ("), trigrams).sql(")) AS runs")
    }
}

fn candidates<'s>(select: &'s mut Statement, trigrams: &str) -> &'s mut Statement {
    select.sql("SELECT rowid FROM runs WHERE rowid > (SELECT place FROM last_indexed) UNION ALL ");
    select.sql("SELECT rowid FROM run_trigrams WHERE run_trigrams MATCH ").bind(trigrams)
}

impl Store {
    /// Narrows the runs down for a query that looks for `needle` in their messages and outputs.
    pub(crate) async fn haystack(&self, needle: Option<&str>) -> Result<Haystack, StoreError> {
        let needle = needle.unwrap_or_default();
        let letters: Vec<char> = text(needle).chars().take(MOST_TRIGRAMS + 2).collect();
        if letters.len() < 3 || self.dialect == Dialect::Postgres {
            return Ok(Haystack { trigrams: None });
        }
        let quoted = |trigram: &[char]| format!("\"{}\"", String::from_iter(trigram).replace('"', "\"\""));
        let trigrams = letters.windows(3).map(quoted).collect::<Vec<_>>().join(" ");
        let mut probe = Statement::default();
        candidates(&mut probe, &trigrams).sql(" LIMIT 1 OFFSET ").bind(MANY_CANDIDATES);
        let many = probe.build().fetch_optional(&self.pool).await?.is_some();
        let is_common = many && self.is_common(needle).await?;
        Ok(Haystack { trigrams: (!is_common).then_some(trigrams) })
    }

    /// A rare text can still be made of common trigrams.
    async fn is_common(&self, needle: &str) -> Result<bool, StoreError> {
        let mut probe = Statement::new("SELECT 1 FROM runs WHERE rowid > (SELECT max(rowid) FROM runs) - ");
        self.contains(probe.bind(SAMPLE).sql(" AND "), &["message", "output"], needle)?;
        probe.sql(" LIMIT 1 OFFSET ").bind(COMMON);
        Ok(probe.build().fetch_optional(&self.pool).await?.is_some())
    }

    /// Writes a test that one of the columns holds `needle`, in any letter case.
    pub(crate) fn contains(
        &self,
        select: &mut Statement,
        columns: &[&'static str],
        needle: &str,
    ) -> Result<(), StoreError> {
        if needle.chars().nth(LONGEST_SEARCH).is_some() {
            return Err(StoreError::LongSearch);
        }
        let needle = text(needle);
        let like = || format!("%{}%", needle.replace('!', "!!").replace('%', "!%").replace('_', "!_"));
        let (before, test, pattern, after) = match self.dialect {
            Dialect::Postgres => ("lower(", ") LIKE lower(", like(), ") ESCAPE '!'"),
            Dialect::Sqlite if needle.is_ascii() => ("", " LIKE ", like(), " ESCAPE '!'"),
            // SQLite's LIKE knows the cases of ASCII letters only.
            Dialect::Sqlite => ("", " GLOB ", glob(&needle), ""),
        };
        for (place, column) in columns.iter().enumerate() {
            select.sql(if place == 0 { "(" } else { " OR " });
            select.sql(before).sql(column).sql(test).bind(&pattern).sql(after);
        }
        select.sql(")");
        Ok(())
    }
}

/// `Öl?` becomes `*[Öö][lL][?]*`.
fn glob(needle: &str) -> String {
    let mut pattern = String::from("*");
    for letter in needle.chars() {
        // The one letter with three forms.
        if "Σσς".contains(letter) {
            pattern.push_str("[Σσς]");
            continue;
        }
        let cases = [letter.to_lowercase().to_string(), letter.to_uppercase().to_string()];
        let others: String =
            cases.into_iter().filter(|case| case.chars().ne([letter]) && case.chars().count() == 1).collect();
        if others.is_empty() && !"*?[".contains(letter) {
            pattern.push(letter);
        } else {
            pattern.push_str(&format!("[{letter}{others}]"));
        }
    }
    pattern + "*"
}
