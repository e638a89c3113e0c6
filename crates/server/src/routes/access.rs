//! What only the owner may do: named tokens, and the configuration.

use axum::Json;
use axum::extract::Path;
use axum::http::StatusCode;
use skillwire_engine::EngineError;
use skillwire_protocol::{
    ConfigFile, CreatedToken, NewToken, SearchChoice, SetupChoice, SetupOffers, Status, TokenInfo, TokenList,
};

use super::{Routes, routes};
use crate::error::{Answer, Failure};
use crate::{State, auth};

const LONGEST_NAME: usize = 64;

pub fn routes() -> Routes {
    routes![
        list_tokens: Owner,
        create_token: Owner,
        revoke_token: Owner,
        read_config: Owner,
        save_config: Owner,
        offers: Owner,
        choose_model: Owner, choose_search: Owner,
    ]
}

#[utoipa::path(get, path = "/api/tokens", responses((status = OK, body = TokenList)))]
async fn list_tokens(server: State) -> Answer<TokenList> {
    Ok(Json(TokenList { tokens: server.store.tokens().await? }))
}

#[utoipa::path(post, path = "/api/tokens", responses((status = OK, body = CreatedToken)))]
async fn create_token(
    server: State,
    Json(NewToken { name, scopes }): Json<NewToken>,
) -> Answer<CreatedToken> {
    let plain = name.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_'));
    if name.is_empty() || name.len() > LONGEST_NAME || !plain {
        let cause = format!("a token's name is 1 to {LONGEST_NAME} letters, digits, - and _");
        return Err(EngineError::Invalid(cause).into());
    }
    if scopes.is_empty() {
        return Err(EngineError::Invalid("a token needs at least one scope".into()).into());
    }
    let token = format!("{}{}", auth::NAMED_PREFIX, skillwire_common::keys::random_secret());
    let info = TokenInfo { name, scopes, created_at: skillwire_store::now() };
    if !server.store.add_token(&auth::token_hash(&token), &info).await? {
        return Err(
            EngineError::Conflict(format!("a token named {} exists. Revoke it first", info.name)).into()
        );
    }
    Ok(Json(CreatedToken { info, token }))
}

/// Revokes the token, and closes its sockets and streams.
#[utoipa::path(delete, path = "/api/tokens/{name}", responses((status = NO_CONTENT)))]
async fn revoke_token(server: State, Path(name): Path<String>) -> Result<StatusCode, Failure> {
    if !server.store.revoke_token(&name).await? {
        return Err(EngineError::not_found("token", &name).into());
    }
    server.auth.revocations.send_replace(());
    Ok(StatusCode::NO_CONTENT)
}

#[utoipa::path(get, path = "/api/config", responses((status = OK, body = ConfigFile)))]
async fn read_config(server: State) -> Answer<ConfigFile> {
    Ok(Json(server.configuration.read().await?))
}

/// Saves and applies the configuration, keeping the file's comments. One that does not load is refused.
#[utoipa::path(put, path = "/api/config", responses((status = OK, body = ConfigFile)))]
async fn save_config(server: State, Json(file): Json<ConfigFile>) -> Answer<ConfigFile> {
    server.configuration.save(file).await?;
    read_config(server).await
}

/// The providers that can be set up in one step.
#[utoipa::path(get, path = "/api/setup", responses((status = OK, body = SetupOffers)))]
async fn offers(server: State) -> Json<SetupOffers> {
    Json(SetupOffers { providers: server.configuration.offers().await })
}

/// Tests a model, and makes it the default if it answers.
#[utoipa::path(post, path = "/api/setup", responses((status = OK, body = Status)))]
async fn choose_model(server: State, Json(choice): Json<SetupChoice>) -> Answer<Status> {
    server.configuration.choose(choice).await?;
    Ok(Json(server.state.snapshot().status()))
}

/// Tests a search service, and makes it the one behind `web_search` if it answers.
#[utoipa::path(post, path = "/api/setup/search", responses((status = NO_CONTENT)))]
async fn choose_search(server: State, Json(choice): Json<SearchChoice>) -> Result<StatusCode, Failure> {
    server.configuration.choose_search(choice).await?;
    Ok(StatusCode::NO_CONTENT)
}
