//! A whole database as JSON lines, which mean the same to SQLite and PostgreSQL.
//!
//! The first line is the schema's version. Then each table is a line with its name, and an array for each row.

mod load;
mod settle;
mod tables;

use std::io::Write;
use std::path::Path;

use futures_util::TryStreamExt;
use serde::Serialize;
use sqlx::{AssertSqlSafe, Connection, Row};

pub use load::{Loading, load};
pub use settle::Stopped;

use crate::{StoreError, dialect};

/// Tables that are left out, because they describe only the processes that are running now.
const TRANSIENT: &[&str] = &["servers", "duties"];

/// Writes the database as it is at one moment. It neither changes the database nor holds up its writers.
pub async fn dump(dir: &Path, url: Option<&str>, out: &mut impl Write) -> Result<(), StoreError> {
    let Some(mut connection) = dialect::connect_to_read(dir, url).await? else { return write_line(out, &0) };
    let mut snapshot = connection.begin().await?;
    dialect::prepare_long_transaction(&mut snapshot).await?;
    let version = dialect::known_version(&mut snapshot).await?;
    write_line(out, &version)?;
    for table in tables::at(version).await? {
        if TRANSIENT.contains(&table.name.as_str()) {
            continue;
        }
        write_line(out, &table.name)?;
        let select = format!("SELECT {} FROM \"{}\"", table.column_list(), table.name);
        let mut rows = sqlx::query(AssertSqlSafe(select)).fetch(&mut *snapshot);
        while let Some(row) = rows.try_next().await? {
            let value = |(place, column): (usize, &tables::Column)| -> sqlx::Result<serde_json::Value> {
                if column.is_text {
                    row.try_get::<Option<String>, _>(place).map(Into::into)
                } else {
                    row.try_get::<Option<i64>, _>(place).map(Into::into)
                }
            };
            write_line(out, &table.columns.iter().enumerate().map(value).collect::<Result<Vec<_>, _>>()?)?;
        }
    }
    Ok(())
}

fn write_line(out: &mut impl Write, value: &impl Serialize) -> Result<(), StoreError> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    out.write_all(&line).map_err(StoreError::Dump)
}
