//! What is known of stored files, which runs use them, and their bytes where servers share them.

use skillwire_protocol::{Actor, FileInfo};
use sqlx::{AnyConnection, Row};

use crate::sql::{Statement, integer, text};
use crate::{DAY_MS, Store, StoreError};

const ROWS_PER_STATEMENT: usize = 100;

#[derive(Debug, Clone)]
pub struct FileRow {
    /// With no path.
    pub info: FileInfo,
    pub hash: String,
    pub owner: Actor,
}

/// A file is kept for as long as one of the runs that use it.
#[derive(Debug, Clone, Copy)]
pub struct FileUse<'a> {
    pub run: &'a str,
    pub conversation: &'a str,
}

/// For runs that are being deleted. `which` is a condition on `run_files` that ends where `value` goes.
pub async fn release(connection: &mut AnyConnection, which: &'static str, value: &str) -> sqlx::Result<()> {
    let mut update =
        Statement::new("UPDATE files SET expires_at = 0 WHERE id IN (SELECT file FROM run_files WHERE ");
    update.sql(which).bind(&*text(value)).sql(")");
    update.build().execute(&mut *connection).await?;
    let mut delete = Statement::new("DELETE FROM run_files WHERE ");
    delete.sql(which).bind(&*text(value));
    delete.build().execute(connection).await.map(drop)
}

async fn link(connection: &mut AnyConnection, ids: &[&str], user: FileUse<'_>) -> sqlx::Result<()> {
    for ids in ids.chunks(ROWS_PER_STATEMENT) {
        let mut insert = Statement::new("INSERT INTO run_files (run, file, conversation) VALUES ");
        for (place, id) in ids.iter().enumerate() {
            insert
                .sql(if place == 0 { "(" } else { ",(" })
                .bind(user.run)
                .and(*id)
                .and(user.conversation)
                .sql(")");
        }
        insert.sql(" ON CONFLICT DO NOTHING");
        insert.build().execute(&mut *connection).await?;
    }
    Ok(())
}

impl Store {
    /// A file that no run has come to use within a day is deleted.
    pub async fn add_files(&self, files: &[FileRow], user: Option<FileUse<'_>>) -> Result<(), StoreError> {
        let mut transaction = self.begin().await?;
        for files in files.chunks(ROWS_PER_STATEMENT) {
            let mut insert = Statement::new(
                "INSERT INTO files (id, hash, name, media_type, size, owner, expires_at) VALUES ",
            );
            for (place, FileRow { info, hash, owner }) in files.iter().enumerate() {
                insert
                    .sql(if place == 0 { "(" } else { ",(" })
                    .bind(&info.id)
                    .and(hash)
                    .and(&*text(&info.name));
                insert.and(&info.media_type).and(integer(info.size)).and(owner.to_string());
                insert.and(integer(crate::now() + DAY_MS)).sql(")");
            }
            insert.build().execute(&mut *transaction).await?;
        }
        if let Some(user) = user {
            let ids: Vec<&str> = files.iter().map(|file| file.info.id.as_str()).collect();
            link(&mut transaction, &ids, user).await?;
        }
        Ok(transaction.commit().await?)
    }

    pub async fn use_files(&self, ids: &[&str], user: FileUse<'_>) -> Result<(), StoreError> {
        let mut transaction = self.begin().await?;
        link(&mut transaction, ids, user).await?;
        Ok(transaction.commit().await?)
    }

    pub async fn file(&self, id: &str) -> Result<Option<FileRow>, StoreError> {
        let select = sqlx::query("SELECT * FROM files WHERE id = $1").bind(&*text(id));
        let Some(row) = select.fetch_optional(&self.pool).await? else { return Ok(None) };
        let info = FileInfo {
            id: row.try_get("id")?,
            name: row.try_get("name")?,
            path: None,
            media_type: row.try_get("media_type")?,
            size: row.try_get::<i64, _>("size")?.unsigned_abs(),
        };
        let owner = row.try_get::<String, _>("owner")?.as_str().into();
        Ok(Some(FileRow { info, hash: row.try_get("hash")?, owner }))
    }

    /// The id of the owner's file with this content and name, unless it may be deleted within the hour.
    pub async fn same_file(
        &self,
        hash: &str,
        name: &str,
        owner: &Actor,
    ) -> Result<Option<String>, StoreError> {
        let select = sqlx::query_scalar(
            "SELECT id FROM files WHERE hash = $1 AND name = $2 AND owner = $3 \
             AND (expires_at IS NULL OR expires_at > $4) ORDER BY id LIMIT 1",
        );
        let select = select.bind(hash).bind(name).bind(owner.to_string());
        Ok(select.bind(integer(crate::now() + DAY_MS / 24)).fetch_optional(&self.pool).await?)
    }

    /// Whether any run uses the file, or else it is an upload that has not been sent.
    pub async fn is_file_used(&self, id: &str) -> Result<bool, StoreError> {
        let select = sqlx::query("SELECT run FROM run_files WHERE file = $1 LIMIT 1").bind(id);
        Ok(select.fetch_optional(&self.pool).await?.is_some())
    }

    /// Deletes the files that are due and that no run uses. It gives the hashes that no file has any more.
    pub async fn expire_files(&self) -> Result<Vec<String>, StoreError> {
        let now = integer(crate::now());
        let any_due = sqlx::query("SELECT id FROM files WHERE expires_at <= $1 LIMIT 1").bind(now);
        if any_due.fetch_optional(&self.pool).await?.is_none() {
            return Ok(Vec::new());
        }
        let mut transaction = self.begin().await?;
        // A request that was refused after its files were checked leaves a use with no run.
        let keep = sqlx::query(
            "UPDATE files SET expires_at = NULL WHERE expires_at <= $1 \
             AND EXISTS (SELECT 1 FROM run_files JOIN runs ON runs.id = run WHERE file = files.id)",
        );
        keep.bind(now).execute(&mut *transaction).await?;
        let unlink =
            sqlx::query("DELETE FROM run_files WHERE file IN (SELECT id FROM files WHERE expires_at <= $1)");
        unlink.bind(now).execute(&mut *transaction).await?;
        let delete = sqlx::query_scalar("DELETE FROM files WHERE expires_at <= $1 RETURNING hash");
        let hashes: Vec<String> = delete.bind(now).fetch_all(&mut *transaction).await?;
        let mut freed = Vec::new();
        for hash in std::collections::BTreeSet::from_iter(hashes) {
            let other = sqlx::query("SELECT id FROM files WHERE hash = $1 LIMIT 1").bind(&hash);
            if other.fetch_optional(&mut *transaction).await?.is_none() {
                sqlx::query("DELETE FROM file_parts WHERE hash = $1")
                    .bind(&hash)
                    .execute(&mut *transaction)
                    .await?;
                freed.push(hash);
            }
        }
        transaction.commit().await?;
        Ok(freed)
    }

    /// The hashes of all files, each with whether `file_parts` has its bytes.
    pub async fn file_hashes(&self) -> Result<Vec<(String, bool)>, StoreError> {
        let select = sqlx::query_as(
            "SELECT DISTINCT files.hash, part FROM files LEFT JOIN file_parts ON file_parts.hash = files.hash \
             AND part = 0",
        );
        let rows: Vec<(String, Option<i64>)> = select.fetch_all(&self.pool).await?;
        Ok(rows.into_iter().map(|(hash, part)| (hash, part.is_some())).collect())
    }

    pub async fn file_part(&self, hash: &str, part: u64) -> Result<Option<String>, StoreError> {
        let select = sqlx::query_scalar("SELECT content FROM file_parts WHERE hash = $1 AND part = $2");
        Ok(select.bind(hash).bind(integer(part)).fetch_optional(&self.pool).await?)
    }

    pub async fn add_file_part(&self, hash: &str, part: u64, content: String) -> Result<(), StoreError> {
        let insert = sqlx::query("INSERT INTO file_parts VALUES ($1, $2, $3) ON CONFLICT DO NOTHING");
        insert.bind(hash).bind(integer(part)).bind(content).execute(&self.pool).await?;
        Ok(())
    }
}
