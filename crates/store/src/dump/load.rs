//! Replaces a database's contents with a dump, in one transaction.

use std::io::BufRead;
use std::path::{MAIN_SEPARATOR, Path};

use serde_json::Value;
use sqlx::{AnyConnection, AssertSqlSafe};

use super::settle::{self, Stopped};
use super::tables::{self, Table};
use crate::sql::Statement;
use crate::{StoreError, dialect};

const ROWS_PER_STATEMENT: usize = 32;

pub struct Loading<'a> {
    /// Whether a database that has rows may be replaced.
    pub replace: bool,
    /// The home that the dump was made in. The paths under it become paths under `new_home`.
    pub old_home: &'a str,
    pub new_home: &'a str,
    /// The [`crate::revocations`] of the database that this one replaces.
    pub revocations: &'a [String],
}

/// After an error, the database is as it was.
pub async fn load(
    dir: &Path,
    url: Option<&str>,
    mut dump: impl BufRead,
    loading: &Loading<'_>,
) -> Result<Stopped, StoreError> {
    let mut first = String::new();
    dump.read_line(&mut first).map_err(StoreError::Dump)?;
    let version = dialect::refuse_newer(serde_json::from_str(&first)?)?;
    let _one_at_a_time = crate::owners::lock_folder(dir).await?;
    let pool = dialect::pool(dir, url)?;
    let loaded = async {
        let mut transaction = pool.begin().await.map_err(StoreError::Open)?;
        dialect::prepare_long_transaction(&mut transaction).await?;
        clear(&mut transaction, loading.replace).await?;
        // The rows go into the schema that they came from, and later migrations then carry them along.
        dialect::migrate(&mut transaction, Some(version)).await?;
        fill(&mut transaction, &tables::at(version).await?, dump, loading).await?;
        dialect::migrate(&mut transaction, None).await?;
        for name in loading.revocations {
            crate::revocations::revoke(&mut transaction, name).await?;
        }
        let stopped = settle::stop_work(&mut transaction).await?;
        transaction.commit().await?;
        Ok(stopped)
    };
    let result = loaded.await;
    // After an error too, so that the transaction's locks are gone when this returns.
    pool.close().await;
    result
}

async fn clear(connection: &mut AnyConnection, replace: bool) -> Result<(), StoreError> {
    for Table { name, .. } in tables::at(dialect::known_version(connection).await?).await? {
        let any_row = sqlx::query(AssertSqlSafe(format!("SELECT 1 FROM \"{name}\" LIMIT 1")));
        if !replace && any_row.fetch_optional(&mut *connection).await?.is_some() {
            return Err(StoreError::HasData);
        }
        sqlx::query(AssertSqlSafe(format!("DROP TABLE \"{name}\""))).execute(&mut *connection).await?;
    }
    sqlx::query("DROP TABLE IF EXISTS _sqlx_migrations").execute(connection).await?;
    Ok(())
}

async fn fill(
    connection: &mut AnyConnection,
    tables: &[Table],
    dump: impl BufRead,
    loading: &Loading<'_>,
) -> Result<(), StoreError> {
    let mut table = None::<&Table>;
    let mut rows = Vec::new();
    for line in dump.lines() {
        let line: Value = serde_json::from_str(&line.map_err(StoreError::Dump)?)?;
        if let Some(table) = table.filter(|_| line.is_string() || rows.len() == ROWS_PER_STATEMENT) {
            insert(connection, table, std::mem::take(&mut rows), loading).await?;
        }
        match line {
            Value::String(name) => {
                table = Some(tables.iter().find(|table| table.name == name).ok_or_else(misfit)?);
            }
            Value::Array(row) if table.is_some_and(|table| table.columns.len() == row.len()) => {
                rows.push(row)
            }
            _ => return Err(misfit()),
        }
    }
    match table {
        Some(table) => insert(connection, table, rows, loading).await,
        None => Ok(()),
    }
}

pub(super) fn misfit() -> StoreError {
    StoreError::Dump(std::io::Error::other("a line does not fit the schema"))
}

async fn insert(
    connection: &mut AnyConnection,
    table: &Table,
    rows: Vec<Vec<Value>>,
    loading: &Loading<'_>,
) -> Result<(), StoreError> {
    if rows.is_empty() {
        return Ok(());
    }
    let start = format!("INSERT INTO \"{}\" ({}) VALUES ", table.name, table.column_list());
    let mut insert = Statement::with_names(AssertSqlSafe(start));
    for (number, row) in rows.into_iter().enumerate() {
        insert.sql(if number == 0 { "(" } else { ",(" });
        for (place, (column, value)) in table.columns.iter().zip(row).enumerate() {
            insert.sql(if place == 0 { "" } else { "," });
            if column.is_text {
                let text: Option<String> = serde_json::from_value(value)?;
                let text = text.map(|text| loading.relocate(&table.name, &column.name, text));
                insert.bind(text.as_deref().map(crate::sql::text).as_deref());
            } else {
                insert.bind(serde_json::from_value::<Option<i64>>(value)?);
            }
        }
        insert.sql(")");
    }
    insert.build().execute(connection).await?;
    Ok(())
}

impl Loading<'_> {
    /// Rewrites stored paths for a home that has moved. It would otherwise lose its memory, and revert changes in the
    /// old place.
    fn relocate(&self, table: &str, column: &str, text: String) -> String {
        let [old, new] = [self.old_home, self.new_home].map(|home| format!("{home}{MAIN_SEPARATOR}"));
        let in_json = |lead: &str| {
            let opened =
                |path: &str| format!("{lead}{}", Value::from(path).to_string().trim_end_matches('"'));
            text.replace(&opened(&old), &opened(&new))
        };
        match (table, column) {
            (_, "remembered_in" | "path") if text.starts_with(&old) => text.replacen(&old, &new, 1),
            ("journal", "entry" | "places") => in_json(""),
            // Inside a message these quotes would be escaped, so what people wrote stays as it is.
            ("run_events", "events") => in_json("\"path\":"),
            _ => text,
        }
    }
}
