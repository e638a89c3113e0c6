//! Named API tokens, by the hash of their secret.

use skillwire_protocol::TokenInfo;

use crate::sql::{integer, text};
use crate::{Store, StoreError};

fn read((name, scopes, created_at): (String, String, i64)) -> Result<TokenInfo, StoreError> {
    Ok(TokenInfo { name, scopes: serde_json::from_str(&scopes)?, created_at: created_at.unsigned_abs() })
}

impl Store {
    /// False if the name is taken.
    pub async fn add_token(&self, hash: &str, token: &TokenInfo) -> Result<bool, StoreError> {
        let insert = sqlx::query(
            "INSERT INTO tokens (hash, name, scopes, created_at) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING",
        );
        let insert = insert.bind(hash).bind(&token.name).bind(serde_json::to_string(&token.scopes)?);
        Ok(insert.bind(integer(token.created_at)).execute(&self.pool).await?.rows_affected() == 1)
    }

    pub async fn token(&self, hash: &str) -> Result<Option<TokenInfo>, StoreError> {
        let select = sqlx::query_as("SELECT name, scopes, created_at FROM tokens WHERE hash = $1");
        select.bind(hash).fetch_optional(&self.pool).await?.map(read).transpose()
    }

    pub async fn tokens(&self) -> Result<Vec<TokenInfo>, StoreError> {
        let select = sqlx::query_as("SELECT name, scopes, created_at FROM tokens ORDER BY name");
        select.fetch_all(&self.pool).await?.into_iter().map(read).collect()
    }

    /// False if there was none of this name.
    pub async fn revoke_token(&self, name: &str) -> Result<bool, StoreError> {
        let select = sqlx::query_scalar::<_, String>("SELECT hash FROM tokens WHERE name = $1");
        match select.bind(&*text(name)).fetch_optional(&self.pool).await? {
            Some(hash) => self.revoke(&hash).await,
            None => Ok(false),
        }
    }
}
