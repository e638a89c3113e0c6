//! What runs have done to files. The crate `checkpoints` knows what the records mean.

use crate::sql::Statement;
use crate::{Store, StoreError};

const ROWS_PER_STATEMENT: usize = 100;

pub struct ChangeRow {
    /// A later row with the same key takes this one's place.
    pub key: String,
    pub record: String,
}

impl Store {
    pub async fn run_changes(&self, run: &str) -> Result<Vec<String>, StoreError> {
        let select = sqlx::query_scalar("SELECT record FROM run_changes WHERE run = $1");
        Ok(select.bind(run).fetch_all(&self.pool).await?)
    }

    /// In one commit.
    pub async fn put_run_changes(&self, run: &str, rows: &[ChangeRow]) -> Result<(), StoreError> {
        if rows.is_empty() {
            return Ok(());
        }
        let mut transaction = self.begin().await?;
        for rows in rows.chunks(ROWS_PER_STATEMENT) {
            let mut insert = Statement::new("INSERT INTO run_changes (run, subject, record) VALUES ");
            for (place, ChangeRow { key, record }) in rows.iter().enumerate() {
                insert.sql(if place == 0 { "(" } else { ",(" }).bind(run).and(key).and(record).sql(")");
            }
            insert.sql(" ON CONFLICT (run, subject) DO UPDATE SET record = excluded.record");
            insert.build().execute(&mut *transaction).await?;
        }
        Ok(transaction.commit().await?)
    }
}
