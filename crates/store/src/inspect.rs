//! Looking at a database without opening a store on it, and so without changing it.

use std::fs::{self, File};
use std::path::Path;

use crate::dialect::{self, Dialect};
use crate::{StoreError, cluster};

pub struct Inspection {
    pub product: String,
    /// The next start will update its schema.
    pub outdated: bool,
    /// What SQLite's own check of the file found.
    pub damage: Option<String>,
}

/// `None` if the database has not been made yet.
pub async fn inspect(dir: &Path, url: Option<&str>) -> Result<Option<Inspection>, StoreError> {
    let Some(mut connection) = dialect::connect_to_read(dir, url).await? else { return Ok(None) };
    let damage = dialect::damage(&mut connection).await;
    let outdated = damage.is_none() && dialect::known_version(&mut connection).await? < dialect::LATEST;
    Ok(Some(Inspection { product: connection.backend_name().to_owned(), outdated, damage }))
}

/// Whether a process has a store open in this folder, or at this URL.
pub async fn is_in_use(dir: &Path, url: Option<&str>) -> Result<bool, StoreError> {
    let mut owners = fs::read_dir(dir.join("owners")).into_iter().flatten().flatten();
    if owners.any(|owner| File::open(owner.path()).is_ok_and(|file| file.try_lock_shared().is_err())) {
        return Ok(true);
    }
    let Some(url) = url.filter(|_| Dialect::of(url) == Dialect::Postgres) else { return Ok(false) };
    let Some(mut connection) = dialect::connect_to_read(dir, Some(url)).await? else { return Ok(false) };
    Ok(dialect::known_version(&mut connection).await? > 0
        && sqlx::query(cluster::LIVING_SERVERS).fetch_optional(&mut connection).await?.is_some())
}
