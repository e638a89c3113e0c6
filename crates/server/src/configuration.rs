//! What the server needs of whoever owns the configuration file.

use std::path::PathBuf;

use axum::http::StatusCode;
use futures_util::future::BoxFuture;
use skillwire_protocol::{ConfigFile, ProviderOffer, SearchChoice, SetupChoice};

use crate::error::Failure;

#[derive(Debug, thiserror::Error)]
pub enum ConfigurationError {
    #[error("the configuration file has changed since it was read. Load it again and repeat the edit")]
    Changed,
    #[error("{0}")]
    Refused(String),
}

type Outcome<'a, T> = BoxFuture<'a, Result<T, ConfigurationError>>;

pub trait Configuration: Send + Sync {
    fn read(&self) -> Outcome<'_, ConfigFile>;
    fn save(&self, file: ConfigFile) -> Outcome<'_, ()>;
    fn offers(&self) -> BoxFuture<'_, Vec<ProviderOffer>>;
    /// Tests the choice of model, and saves it if it works.
    fn choose(&self, choice: SetupChoice) -> Outcome<'_, ()>;
    /// Tests the search service, and saves it if it works.
    fn choose_search(&self, choice: SearchChoice) -> Outcome<'_, ()>;
    /// Of the skill in this file. With no value, it removes the key.
    fn set_skill_key(&self, file: PathBuf, name: String, value: Option<String>) -> Outcome<'_, ()>;
}

impl From<ConfigurationError> for Failure {
    fn from(error: ConfigurationError) -> Self {
        let changed = matches!(error, ConfigurationError::Changed);
        Self::plain(if changed { StatusCode::CONFLICT } else { StatusCode::UNPROCESSABLE_ENTITY }, error)
    }
}
