//! Lists the tables and columns that a version of the schema has.

use sqlx::{AnyConnection, Connection};

use crate::{StoreError, dialect};

pub struct Table {
    pub name: String,
    pub columns: Vec<Column>,
}

pub struct Column {
    pub name: String,
    /// False for an integer column.
    pub is_text: bool,
}

impl Table {
    pub fn column_list(&self) -> String {
        self.columns.iter().map(|column| format!("\"{}\"", column.name)).collect::<Vec<_>>().join(", ")
    }
}

/// It asks an empty database in memory, because the real one may also hold another program's tables.
pub async fn at(version: i64) -> Result<Vec<Table>, StoreError> {
    let mut empty = AnyConnection::connect("sqlite::memory:").await?;
    dialect::migrate(&mut empty, Some(version)).await?;
    let columns: Vec<(String, String, String)> = sqlx::query_as(
        "SELECT tables.name, columns.name, columns.type FROM sqlite_master AS tables, \
         pragma_table_info(tables.name) AS columns WHERE tables.type = 'table' \
         AND tables.name != '_sqlx_migrations' ORDER BY tables.rowid, columns.cid",
    )
    .fetch_all(&mut empty)
    .await?;
    let table = |columns: &[(String, String, String)]| Table {
        name: columns[0].0.clone(),
        columns: columns
            .iter()
            .map(|(_, name, kind)| Column { name: name.clone(), is_text: kind == "TEXT" })
            .collect(),
    };
    Ok(columns.chunk_by(|one, next| one.0 == next.0).map(table).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn every_version_has_its_tables_and_only_types_that_a_dump_holds() {
        sqlx::any::install_default_drivers();
        assert!(at(0).await.unwrap().is_empty());
        assert!(!at(1).await.unwrap().iter().any(|table| table.name == "artifacts"));
        assert!(at(2).await.unwrap().iter().any(|table| table.name == "artifacts"));

        let mut latest = AnyConnection::connect("sqlite::memory:").await.unwrap();
        dialect::migrate(&mut latest, None).await.unwrap();
        let types: Vec<String> = sqlx::query_scalar(
            "SELECT DISTINCT columns.type FROM sqlite_master AS tables, pragma_table_info(tables.name) AS columns \
             WHERE tables.name != '_sqlx_migrations' ORDER BY 1",
        )
        .fetch_all(&mut latest)
        .await
        .unwrap();
        assert_eq!(types, ["BIGINT", "TEXT"]);
    }
}
