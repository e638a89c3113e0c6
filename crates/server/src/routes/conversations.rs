//! Conversations.

use axum::Json;
use axum::extract::{Path, Query};
use axum::http::StatusCode;
use serde::Deserialize;
use skillwire_engine::Explainer;
use skillwire_protocol::{
    Conversation, ConversationChange, ConversationDetail, ConversationList, StayingSkill,
};
use utoipa::IntoParams;

use super::{Routes, routes};
use crate::State;
use crate::error::{Answer, Failure};

const PAGE: u32 = 50;

pub fn routes() -> Routes {
    routes![
        list_conversations: Read,
        get_conversation: Read,
        staying_skill: Read,
        rename_conversation: Manage,
        delete_conversation: Manage,
    ]
}

#[derive(Deserialize, IntoParams)]
struct Search {
    /// Text in the title, a message or an answer.
    q: Option<String>,
    /// The `updated_at` of the last conversation of the page before.
    before: Option<u64>,
}

#[utoipa::path(get, path = "/api/conversations", params(Search), responses((status = OK, body = ConversationList)))]
async fn list_conversations(server: State, Query(search): Query<Search>) -> Answer<ConversationList> {
    let conversations = server.store.conversations(search.q.as_deref(), search.before, PAGE).await?;
    Ok(Json(ConversationList { conversations }))
}

#[derive(Deserialize, IntoParams)]
struct Earlier {
    /// The id of the first run of the page after.
    before: Option<String>,
}

#[utoipa::path(get, path = "/api/conversations/{id}", params(Earlier), responses((status = OK, body = ConversationDetail)))]
async fn get_conversation(
    server: State,
    Path(id): Path<String>,
    Query(page): Query<Earlier>,
) -> Answer<ConversationDetail> {
    Ok(Json(server.conversations.get(&id, page.before.as_deref()).await?))
}

/// The skill that stays for the conversation's next message.
#[utoipa::path(get, path = "/api/conversations/{id}/skill", responses((status = OK, body = StayingSkill)))]
async fn staying_skill(server: State, Path(id): Path<String>) -> Answer<StayingSkill> {
    Ok(Json(StayingSkill { skill: Explainer::new(&server.engine).staying(&id).await? }))
}

#[utoipa::path(patch, path = "/api/conversations/{id}", responses((status = OK, body = Conversation)))]
async fn rename_conversation(
    server: State,
    Path(id): Path<String>,
    Json(change): Json<ConversationChange>,
) -> Answer<Conversation> {
    Ok(Json(server.conversations.rename(&id, &change.title).await?))
}

/// Deletes the conversation and its runs.
#[utoipa::path(delete, path = "/api/conversations/{id}", responses((status = NO_CONTENT)))]
async fn delete_conversation(server: State, Path(id): Path<String>) -> Result<StatusCode, Failure> {
    server.conversations.delete(&id).await?;
    Ok(StatusCode::NO_CONTENT)
}
