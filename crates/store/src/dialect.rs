//! Connecting and migrating: the only code that differs between databases.

use std::path::Path;
use std::time::Duration;

use sqlx::any::{AnyConnectOptions, AnyPoolOptions};
use sqlx::migrate::{MigrateError, Migration, MigrationType, Migrator};
use sqlx::{AnyConnection, AnyPool, ConnectOptions, SqlSafeStr};

use crate::StoreError;
use crate::cluster::Cluster;
use crate::owners::{LockFile, Presence};

const MIGRATIONS: &[(&str, &str)] = &[
    ("runs", include_str!("../../../migrations/0001_runs.sql")),
    ("memory", include_str!("../../../migrations/0002_memory.sql")),
    ("journal", include_str!("../../../migrations/0003_journal.sql")),
    ("channels", include_str!("../../../migrations/0004_channels.sql")),
];

/// `synchronous = FULL` makes a commit survive a power cut, not only a crash.
const SQLITE_SETUP: &str = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;";

/// A server that is paused in mid-commit must not keep its locks from the others.
const POSTGRES_SETUP: &str = "SET idle_in_transaction_session_timeout = '4s'";

pub async fn connect(dir: &Path, url: Option<&str>) -> Result<AnyPool, StoreError> {
    sqlx::any::install_default_drivers();
    let url = url.map_or_else(|| sqlite_url(dir), str::to_owned);
    let options = url.parse::<AnyConnectOptions>().map_err(StoreError::Open)?.disable_statement_logging();
    let pool = AnyPoolOptions::new()
        .max_connections(6)
        .acquire_timeout(Duration::from_secs(5))
        // A file does not hang up, and the test costs as much as a small query.
        .test_before_acquire(!url.starts_with("sqlite:"))
        .max_lifetime(None)
        .after_connect(|connection, _| Box::pin(prepare(connection)))
        .connect_lazy_with(options);
    // Two processes that start on a new home must not both create the tables.
    let _one_at_a_time = crate::owners::lock_folder(dir).await?;
    let mut connection = pool.acquire().await.map_err(StoreError::Open)?;
    migrator().run_direct(None, &mut *connection, false).await.map_err(|error| match error {
        MigrateError::VersionMissing(version) => StoreError::Newer(version),
        other => StoreError::Migrate(other),
    })?;
    Ok(pool)
}

pub async fn presence(dir: &Path, url: Option<&str>, id: &str) -> Result<Presence, StoreError> {
    Ok(match url.filter(|url| !url.starts_with("sqlite:")) {
        Some(url) => Presence::Lease(Cluster::join(url, id).await?),
        None => Presence::File(LockFile::create(dir, id)?),
    })
}

fn sqlite_url(dir: &Path) -> String {
    let path = dir.join("skillwire.db");
    let escaped: String = url::form_urlencoded::byte_serialize(path.as_os_str().as_encoded_bytes()).collect();
    format!("sqlite:{}?mode=rwc", escaped.replace('+', "%20"))
}

async fn prepare(connection: &mut AnyConnection) -> Result<(), sqlx::Error> {
    let setup = if connection.backend_name() == "SQLite" { SQLITE_SETUP } else { POSTGRES_SETUP };
    sqlx::query(setup).execute(connection).await?;
    Ok(())
}

fn migrator() -> Migrator {
    let migration = |(version, (name, sql)): (i64, &(&'static str, &'static str))| {
        Migration::new(version, (*name).into(), MigrationType::Simple, sql.into_sql_str(), false)
    };
    Migrator::with_migrations((1..).zip(MIGRATIONS).map(migration).collect())
}
