//! Tokens and pairings that were revoked. A restore carries them over, so that it lets nobody in again.

use std::path::Path;

use sqlx::AnyConnection;

use crate::{StoreError, dialect};

/// Those of the database that a restore is about to replace. One that is missing, damaged or older has none.
pub async fn revocations(dir: &Path, url: Option<&str>) -> Vec<String> {
    let Ok(Some(mut connection)) = dialect::connect_to_read(dir, url).await else { return Vec::new() };
    let names = sqlx::query_scalar("SELECT name FROM revocations").fetch_all(&mut connection).await;
    let _ = sqlx::Connection::close(connection).await;
    names.unwrap_or_default()
}

/// Deletes the token or the person of this name, and says whether there was one.
pub(crate) async fn revoke(connection: &mut AnyConnection, name: &str) -> Result<bool, StoreError> {
    let mut deleted = 0;
    for delete in ["DELETE FROM tokens WHERE hash = $1", "DELETE FROM people WHERE channel || ':' || id = $1"]
    {
        deleted += sqlx::query(delete).bind(name).execute(&mut *connection).await?.rows_affected();
    }
    let keep = sqlx::query("INSERT INTO revocations (name) VALUES ($1) ON CONFLICT DO NOTHING");
    keep.bind(name).execute(connection).await?;
    Ok(deleted > 0)
}

impl crate::Store {
    pub(crate) async fn revoke(&self, name: &str) -> Result<bool, StoreError> {
        let mut transaction = self.begin().await?;
        let found = revoke(&mut transaction, name).await?;
        if found {
            transaction.commit().await?;
        }
        Ok(found)
    }
}
