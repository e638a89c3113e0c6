//! A small key-value table for the progress of schedules and Discord gateway sessions.

use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::AnyConnection;

use crate::{Store, StoreError};

const RESTORED_AT: &str = "restored_at";

/// A value as it was read.
pub struct Bookmark<T> {
    pub value: Option<T>,
    name: String,
    stored: Option<String>,
}

pub async fn note_restore(connection: &mut AnyConnection) -> Result<(), sqlx::Error> {
    let upsert = sqlx::query(
        "INSERT INTO bookmarks (name, value) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = excluded.value",
    );
    upsert.bind(RESTORED_AT).bind(crate::now().to_string()).execute(connection).await.map(drop)
}

impl Store {
    /// When the database was last filled from a backup, or 0. What happened between the backup and then is unknown.
    pub async fn restored_at(&self) -> Result<u64, StoreError> {
        Ok(self.bookmark(RESTORED_AT).await?.value.unwrap_or(0))
    }

    pub async fn bookmark<T: DeserializeOwned>(&self, name: &str) -> Result<Bookmark<T>, StoreError> {
        let select = sqlx::query_scalar("SELECT value FROM bookmarks WHERE name = $1");
        let stored: Option<String> = select.bind(name).fetch_optional(&self.pool).await?;
        let value = stored.as_deref().map(serde_json::from_str).transpose()?;
        Ok(Bookmark { value, name: name.to_owned(), stored })
    }

    /// Compare and swap: false if someone else has replaced the value since it was read.
    pub async fn move_bookmark<T: Serialize>(&self, read: &Bookmark<T>, to: &T) -> Result<bool, StoreError> {
        let upsert = sqlx::query(
            "INSERT INTO bookmarks (name, value) VALUES ($1, $2) \
             ON CONFLICT (name) DO UPDATE SET value = excluded.value WHERE bookmarks.value = $3",
        );
        let upsert = upsert.bind(&read.name).bind(serde_json::to_string(to)?);
        Ok(upsert.bind(read.stored.as_deref().unwrap_or_default()).execute(&self.pool).await?.rows_affected()
            == 1)
    }
}
