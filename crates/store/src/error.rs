use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("cannot use the folder {path}: {cause}. Check that it is writable and that the disk has room")]
    Folder { path: PathBuf, cause: std::io::Error },
    #[error("cannot open the database: {0}. Check `database_url`, or the home's db folder")]
    Open(sqlx::Error),
    #[error(
        "the database was written by a newer Skillwire (schema {0}) and was left untouched. Upgrade Skillwire, \
         or use another home"
    )]
    Newer(i64),
    #[error("cannot update the database's schema: {0}")]
    Migrate(sqlx::migrate::MigrateError),
    #[error("the database is not answering: {0}")]
    Database(#[from] sqlx::Error),
    #[error("another process has continued the run")]
    Superseded,
    #[error("the database holds data. Name an empty one, or replace its contents with --force")]
    HasData,
    #[error("a search is at most {} characters", crate::dialect::search::LONGEST_SEARCH)]
    LongSearch,
    #[error("cannot copy the database: {0}")]
    Dump(std::io::Error),
    #[error("a stored record cannot be read: {0}")]
    Corrupt(#[from] serde_json::Error),
}
