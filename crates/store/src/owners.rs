//! Which process executes a run, and taking over the runs of one that has died.
//!
//! Each process holds a lock on a file of its own, which the system releases however the process ends.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use skillwire_protocol::RunStatus;

use crate::sql::status_name;
use crate::{Store, StoreError};

pub struct Owner {
    pub id: String,
    dir: PathBuf,
    _lock: File,
}

impl Owner {
    pub fn register(db_dir: &Path) -> Result<Self, StoreError> {
        let (id, dir) = (crate::new_id(), db_dir.join("owners"));
        let locked = fs::create_dir_all(&dir).and_then(|()| locked_file(&dir.join(&id)));
        let lock = locked.map_err(|cause| StoreError::Folder { path: db_dir.into(), cause })?;
        Ok(Self { id, dir, _lock: lock })
    }

    fn is_dead(&self, other: &str) -> bool {
        let path = self.dir.join(other);
        let dead = File::open(&path).map_or(true, |file| file.try_lock().is_ok());
        if dead {
            let _ = fs::remove_file(path);
        }
        dead
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        let _ = fs::remove_file(self.dir.join(&self.id));
    }
}

fn locked_file(path: &Path) -> std::io::Result<File> {
    let file = File::create(path)?;
    file.lock()?;
    Ok(file)
}

/// Waits until no other process holds the folder, and holds it until the file is dropped.
pub async fn lock_folder(dir: &Path) -> Result<File, StoreError> {
    let path = dir.join("lock");
    let locked = tokio::task::spawn_blocking(move || locked_file(&path)).await.map_err(std::io::Error::other);
    locked.flatten().map_err(|cause| StoreError::Folder { path: dir.into(), cause })
}

impl Store {
    /// Takes over the runs that dead processes left running, and gives their ids.
    pub async fn adopt_orphans(&self) -> Result<Vec<String>, StoreError> {
        let owners: Vec<String> =
            sqlx::query_scalar("SELECT DISTINCT owner FROM runs WHERE status = 'running'")
                .fetch_all(&self.pool)
                .await?;
        let mut adopted = Vec::new();
        for dead in owners.iter().filter(|owner| **owner != self.owner.id && self.owner.is_dead(owner)) {
            let ids: Vec<String> = sqlx::query_scalar(
                "UPDATE runs SET owner = $1 WHERE status = 'running' AND owner = $2 RETURNING id",
            )
            .bind(&self.owner.id)
            .bind(dead)
            .fetch_all(&self.pool)
            .await?;
            adopted.extend(ids);
        }
        Ok(adopted)
    }

    /// Makes a resting run this process's, unless its status is no longer `from`.
    pub async fn claim(&self, run: &str, from: RunStatus) -> Result<bool, StoreError> {
        let done =
            sqlx::query("UPDATE runs SET status = 'running', owner = $1 WHERE id = $2 AND status = $3")
                .bind(&self.owner.id)
                .bind(run)
                .bind(status_name(from))
                .execute(&self.pool)
                .await?;
        Ok(done.rows_affected() == 1)
    }
}
