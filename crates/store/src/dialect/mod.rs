//! The code that differs between SQLite and PostgreSQL. This file connects and migrates.

mod batch;
pub mod erase;
pub mod search;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use sqlx::any::{AnyConnectOptions, AnyPoolOptions};
use sqlx::migrate::{MigrateError, Migration, MigrationType, Migrator};
use sqlx::{Any, AnyConnection, AnyPool, ConnectOptions, SqlSafeStr, Transaction};

pub use batch::Batch;

use crate::cluster::Cluster;
use crate::owners::{LockFile, Presence};
use crate::{Store, StoreError};

const MIGRATIONS: &[(&str, &str)] = &[
    ("runs", include_str!("../../../../migrations/0001_runs.sql")),
    ("memory", include_str!("../../../../migrations/0002_memory.sql")),
    ("journal", include_str!("../../../../migrations/0003_journal.sql")),
    ("channels", include_str!("../../../../migrations/0004_channels.sql")),
    ("people", include_str!("../../../../migrations/0005_people.sql")),
    ("replaced runs", include_str!("../../../../migrations/0006_replaced_runs.sql")),
    ("event versions", include_str!("../../../../migrations/0007_event_versions.sql")),
    ("run skills", include_str!("../../../../migrations/0008_run_skills.sql")),
    ("revocations", include_str!("../../../../migrations/0009_revocations.sql")),
    ("files", include_str!("../../../../migrations/0010_files.sql")),
    ("run changes", include_str!("../../../../migrations/0011_run_changes.sql")),
    ("spending", include_str!("../../../../migrations/0012_spending.sql")),
    ("transcripts", include_str!("../../../../migrations/0013_transcripts.sql")),
];

pub const LATEST: i64 = MIGRATIONS.len() as i64;
const SQLITE_READONLY: u32 = 8;
const SQLITE_FILE: &str = "skillwire.db";
const CONNECT_PATIENCE: Duration = Duration::from_secs(5);

/// `synchronous = FULL` makes a commit survive a power cut, not only a crash. `secure_delete` zeroes what is deleted.
const SQLITE_SETUP: &str = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;";

/// A server that is paused in mid-commit must not keep its locks from the others.
const POSTGRES_SETUP: &str = "SET idle_in_transaction_session_timeout = '4s'";

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Sqlite,
    Postgres,
}

impl Dialect {
    pub fn of(url: Option<&str>) -> Self {
        if url.is_none_or(|url| url.starts_with("sqlite:")) { Self::Sqlite } else { Self::Postgres }
    }

    fn of_connection(connection: &AnyConnection) -> Self {
        if connection.backend_name() == "SQLite" { Self::Sqlite } else { Self::Postgres }
    }
}

impl Store {
    /// A transaction that will write. SQLite waits for the lock only if nothing has been read yet, and even
    /// preparing a statement can read.
    pub(crate) async fn begin(&self) -> Result<Transaction<'static, Any>, sqlx::Error> {
        self.pool.begin_with(if self.dialect == Dialect::Sqlite { "BEGIN IMMEDIATE" } else { "BEGIN" }).await
    }
}

pub async fn connect(dir: &Path, url: Option<&str>) -> Result<AnyPool, StoreError> {
    let pool = pool(dir, url)?;
    // Two processes that start on a new home must not both create the tables.
    let _one_at_a_time = crate::owners::lock_folder(dir).await?;
    // SQLite changes a file just by opening and closing it for writing. Other faults show in the next step.
    if Dialect::of(url) == Dialect::Sqlite
        && let Ok(Some(mut reader)) = connect_to_read(dir, url).await
        && let Err(newer @ StoreError::Newer(_)) = known_version(&mut reader).await
    {
        return Err(newer);
    }
    let mut connection = pool.acquire().await.map_err(StoreError::Open)?;
    migrate(&mut connection, None).await?;
    search::prepare(&mut connection).await.map_err(StoreError::Open)?;
    Ok(pool)
}

pub fn pool(dir: &Path, url: Option<&str>) -> Result<AnyPool, StoreError> {
    let dialect = Dialect::of(url);
    let url = url.map_or_else(|| sqlite_url(dir), str::to_owned);
    // SQLite opens a file that it may not write for reading, and stays that way. Such a connection is used once.
    let met_read_only = Arc::new(AtomicBool::new(false));
    let suspects = Arc::clone(&met_read_only);
    Ok(AnyPoolOptions::new()
        .max_connections(6)
        .acquire_timeout(CONNECT_PATIENCE)
        // A file does not hang up, and the test costs as much as a small query.
        .test_before_acquire(dialect == Dialect::Postgres)
        .max_lifetime(None)
        .after_connect(move |connection, _| {
            let met_read_only = Arc::clone(&met_read_only);
            Box::pin(async move {
                prepare(connection).await?;
                met_read_only.fetch_or(is_read_only(connection).await?, Ordering::Relaxed);
                Ok(())
            })
        })
        .before_acquire(move |connection, _| {
            let is_suspect = suspects.load(Ordering::Relaxed);
            Box::pin(async move { Ok(!(is_suspect && is_read_only(connection).await?)) })
        })
        .connect_lazy_with(options(&url)?))
}

fn options(url: &str) -> Result<AnyConnectOptions, StoreError> {
    sqlx::any::install_default_drivers();
    Ok(url.parse::<AnyConnectOptions>().map_err(StoreError::Open)?.disable_statement_logging())
}

/// `None` if the home's own SQLite file has not been made yet.
pub async fn connect_to_read(dir: &Path, url: Option<&str>) -> Result<Option<AnyConnection>, StoreError> {
    if url.is_none() && !dir.join(SQLITE_FILE).try_exists().unwrap_or(true) {
        return Ok(None);
    }
    let mut options = options(&url.map_or_else(|| sqlite_url(dir), str::to_owned))?;
    if options.database_url.scheme() == "sqlite" {
        options.database_url.query_pairs_mut().append_pair("mode", "ro");
    }
    let connected = tokio::time::timeout(CONNECT_PATIENCE, options.connect()).await;
    let timed_out = || Err(std::io::Error::from(std::io::ErrorKind::TimedOut).into());
    connected.unwrap_or_else(|_| timed_out()).map(Some).map_err(StoreError::Open)
}

/// Brings the schema up to `version`, or else to the latest.
pub async fn migrate(connection: &mut AnyConnection, version: Option<i64>) -> Result<(), StoreError> {
    migrator().run_direct(version, connection, false).await.map_err(|error| match error {
        MigrateError::VersionMissing(version) => StoreError::Newer(version),
        other => StoreError::Migrate(other),
    })
}

/// The schema's version, which is 0 in an empty database.
pub async fn known_version(connection: &mut AnyConnection) -> Result<i64, StoreError> {
    let has_schema = if Dialect::of_connection(connection) == Dialect::Sqlite {
        "SELECT 1 FROM sqlite_master WHERE name = '_sqlx_migrations'"
    } else {
        "SELECT 1 WHERE to_regclass('_sqlx_migrations') IS NOT NULL"
    };
    if sqlx::query(has_schema).fetch_optional(&mut *connection).await?.is_none() {
        return Ok(0);
    }
    let latest = sqlx::query_scalar("SELECT COALESCE(MAX(version), 0) FROM _sqlx_migrations");
    refuse_newer(latest.fetch_one(connection).await?)
}

pub fn refuse_newer(version: i64) -> Result<i64, StoreError> {
    if version > LATEST { Err(StoreError::Newer(version)) } else { Ok(version) }
}

/// Gives a new transaction one consistent snapshot and no idle timeout. SQLite's transactions always have both.
pub async fn prepare_long_transaction(connection: &mut AnyConnection) -> Result<(), sqlx::Error> {
    if Dialect::of_connection(connection) == Dialect::Postgres {
        let setup = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; \
                     SET LOCAL idle_in_transaction_session_timeout = 0";
        sqlx::raw_sql(setup).execute(connection).await?;
    }
    Ok(())
}

/// The first thing that is wrong with a SQLite file. PostgreSQL looks after its own.
pub async fn damage(connection: &mut AnyConnection) -> Option<String> {
    if Dialect::of_connection(connection) == Dialect::Postgres {
        return None;
    }
    let verdict = sqlx::query_scalar("PRAGMA quick_check(1)").fetch_one(connection).await;
    Some(verdict.unwrap_or_else(|error| error.to_string())).filter(|verdict| verdict != "ok")
}

/// Tries a write that is rolled back, and waits for no other writer.
async fn is_read_only(connection: &mut AnyConnection) -> Result<bool, sqlx::Error> {
    if Dialect::of_connection(connection) == Dialect::Postgres {
        return Ok(false);
    }
    let attempt = sqlx::raw_sql("PRAGMA busy_timeout = 0; BEGIN; PRAGMA user_version = 0");
    let refusal = attempt.execute(&mut *connection).await.err();
    sqlx::raw_sql("PRAGMA busy_timeout = 5000; ROLLBACK").execute(connection).await?;
    let code = refusal.and_then(|error| error.as_database_error()?.code()?.parse::<u32>().ok());
    // The higher bits only refine the code.
    Ok(code.is_some_and(|code| code & 0xff == SQLITE_READONLY))
}

pub async fn presence(dir: &Path, url: Option<&str>, id: &str) -> Result<Presence, StoreError> {
    Ok(match url.filter(|_| Dialect::of(url) == Dialect::Postgres) {
        Some(url) => Presence::Lease(Cluster::join(url, id).await?),
        None => Presence::File(LockFile::create(dir, id)?),
    })
}

fn sqlite_url(dir: &Path) -> String {
    let path = dir.join(SQLITE_FILE);
    let escaped: String = url::form_urlencoded::byte_serialize(path.as_os_str().as_encoded_bytes()).collect();
    format!("sqlite:{}?mode=rwc", escaped.replace('+', "%20"))
}

async fn prepare(connection: &mut AnyConnection) -> Result<(), sqlx::Error> {
    let setup =
        if Dialect::of_connection(connection) == Dialect::Sqlite { SQLITE_SETUP } else { POSTGRES_SETUP };
    sqlx::query(setup).execute(connection).await?;
    Ok(())
}

fn migrator() -> Migrator {
    let migration = |(version, (name, sql)): (i64, &(&'static str, &'static str))| {
        Migration::new(version, (*name).into(), MigrationType::Simple, sql.into_sql_str(), false)
    };
    Migrator::with_migrations((1..).zip(MIGRATIONS).map(migration).collect())
}
