//! Which process executes a run or holds a duty, and taking over from one that has died.
//!
//! On SQLite each process locks a file of its own, which the system releases however the process ends.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use skillwire_protocol::RunStatus;

use crate::cluster::{Cluster, Note, Peers};
use crate::sql::status_name;
use crate::{Store, StoreError};

/// An owner that is never alive.
const NOBODY: &str = "nobody";

pub enum Presence {
    File(LockFile),
    Lease(Cluster),
}

pub struct LockFile {
    path: PathBuf,
    _held: File,
}

impl LockFile {
    pub fn create(dir: &Path, id: &str) -> Result<Self, StoreError> {
        let path = dir.join("owners").join(id);
        let held = locked_file(&path).map_err(|cause| StoreError::Folder { path: dir.into(), cause })?;
        Ok(Self { path, _held: held })
    }

    fn is_alive(&self, other: &str) -> bool {
        let path = self.path.with_file_name(other);
        let alive = match File::open(&path) {
            Ok(file) => file.try_lock_shared().is_err(),
            // Being out of file descriptors, say, tells nothing about the other process.
            Err(error) => error.kind() != std::io::ErrorKind::NotFound,
        };
        if !alive {
            let _ = fs::remove_file(path);
        }
        alive
    }
}

impl Drop for LockFile {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

fn locked_file(path: &Path) -> std::io::Result<File> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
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
    pub(crate) fn cluster(&self) -> Option<&Cluster> {
        match &*self.presence {
            Presence::Lease(cluster) => Some(cluster),
            Presence::File(_) => None,
        }
    }

    /// Other servers may use this database, and follow this one's runs.
    pub fn is_shared(&self) -> bool {
        self.cluster().is_some()
    }

    /// Tells the other servers, if there can be any.
    pub fn tell(&self, note: Note) {
        if let Some(cluster) = self.cluster() {
            cluster.tell(note);
        }
    }

    pub async fn peers(&self) -> Result<Option<Peers>, StoreError> {
        Ok(match self.cluster() {
            Some(cluster) => Some(cluster.listen().await?),
            None => None,
        })
    }

    async fn is_alive(&self, owner: &str) -> Result<bool, StoreError> {
        Ok(match &*self.presence {
            _ if owner == &*self.id => true,
            Presence::File(own) => own.is_alive(owner),
            Presence::Lease(cluster) => cluster.is_alive(owner).await?,
        })
    }

    /// Whether another process is executing a run of the conversation that is older than `run`.
    pub async fn is_busy_elsewhere(&self, conversation: &str, run: &str) -> Result<bool, StoreError> {
        // Few runs are running, and a conversation may have thousands. The concatenation picks the index on status.
        let select = sqlx::query_scalar(
            "SELECT owner FROM runs WHERE status = 'running' AND conversation || '' = $1 AND id || '' < $2 AND owner != $3",
        );
        let owners: Vec<String> =
            select.bind(conversation).bind(run).bind(&*self.id).fetch_all(&self.pool).await?;
        for owner in owners {
            if self.is_alive(&owner).await? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Takes over the runs that dead processes left running, and gives their ids, oldest first.
    pub async fn adopt_orphans(&self) -> Result<Vec<String>, StoreError> {
        let select = sqlx::query_scalar("SELECT DISTINCT owner FROM runs WHERE status = 'running'");
        let owners: Vec<String> = select.fetch_all(&self.pool).await?;
        let mut adopted = Vec::new();
        for owner in owners {
            if self.is_alive(&owner).await? {
                continue;
            }
            adopted.extend(match self.cluster() {
                Some(cluster) => cluster.adopt_from(&owner).await?,
                None => {
                    let update =
                        "UPDATE runs SET owner = $1 WHERE status = 'running' AND owner = $2 RETURNING id";
                    sqlx::query_scalar(update).bind(&*self.id).bind(&owner).fetch_all(&self.pool).await?
                }
            });
        }
        adopted.sort();
        Ok(adopted)
    }

    /// Takes ownership of a run that is not running, unless its status is no longer `from`.
    pub async fn claim(&self, run: &str, from: RunStatus) -> Result<bool, StoreError> {
        let update = sqlx::query(
            "UPDATE runs SET status = 'running', owner = $1, resumed_at = $4 WHERE id = $2 AND status = $3",
        );
        Ok(update
            .bind(&*self.id)
            .bind(run)
            .bind(status_name(from))
            .bind(crate::now() as i64)
            .execute(&self.pool)
            .await?
            .rows_affected()
            == 1)
    }

    /// Gives up a run that this process cannot continue, so that another process can adopt it.
    pub async fn disown(&self, run: &str) -> Result<(), StoreError> {
        let update = sqlx::query("UPDATE runs SET owner = $1 WHERE id = $2 AND owner = $3");
        update.bind(NOBODY).bind(run).bind(&*self.id).execute(&self.pool).await?;
        Ok(())
    }

    /// Whether this process holds a duty that only one may, such as a chat channel. It takes the duty if no
    /// living process has it. Ask again every few seconds: a process that was paused may have lost it.
    pub async fn hold(&self, duty: &str) -> Result<bool, StoreError> {
        let select = sqlx::query_scalar("SELECT owner FROM duties WHERE name = $1");
        let holder: Option<String> = select.bind(duty).fetch_optional(&self.pool).await?;
        let holder = holder.as_deref().unwrap_or(NOBODY);
        if self.is_alive(holder).await? {
            return Ok(holder == &*self.id);
        }
        let take = sqlx::query(
            "INSERT INTO duties (name, owner) VALUES ($1, $2) \
             ON CONFLICT (name) DO UPDATE SET owner = excluded.owner WHERE duties.owner = $3",
        );
        Ok(take.bind(duty).bind(&*self.id).bind(holder).execute(&self.pool).await?.rows_affected() == 1)
    }

    /// Gives a duty up, if this process holds it.
    pub async fn release(&self, duty: &str) -> Result<(), StoreError> {
        let delete = sqlx::query("DELETE FROM duties WHERE name = $1 AND owner = $2");
        delete.bind(duty).bind(&*self.id).execute(&self.pool).await?;
        Ok(())
    }
}
