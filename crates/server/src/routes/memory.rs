//! Viewing and deleting what an agent remembers in this workspace.

use axum::Json;
use axum::extract::{Path, Query};
use axum::http::StatusCode;
use serde::Deserialize;
use skillwire_conversations::Memories;
use skillwire_protocol::MemoryList;
use utoipa::IntoParams;

use super::{Routes, routes};
use crate::error::{Answer, Failure};
use crate::{Server, State};

pub fn routes() -> Routes {
    routes![list_memory: Read, forget_all: Manage, forget_one: Manage]
}

#[derive(Deserialize, IntoParams)]
struct Search {
    /// `default` when absent.
    agent: Option<String>,
    /// Only this `person`'s memories. Everyone's when absent.
    person: Option<String>,
    /// Text in the title or the text.
    q: Option<String>,
    /// The id of the last memory of the page before.
    before: Option<String>,
}

/// Refuses other parameters, so that one meant as a filter cannot lead to deleting everything.
#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
struct Whose {
    /// `default` when absent.
    agent: Option<String>,
    /// Only this `person`'s memories. Everyone's when absent.
    person: Option<String>,
}

impl Whose {
    fn memories<'a>(&'a self, server: &'a Server) -> Memories<'a> {
        Memories {
            store: &server.store,
            snapshot: server.state.snapshot(),
            agent: self.agent.as_deref(),
            person: self.person.as_deref(),
        }
    }
}

#[utoipa::path(get, path = "/api/memory", params(Search), responses((status = OK, body = MemoryList)))]
async fn list_memory(server: State, Query(search): Query<Search>) -> Answer<MemoryList> {
    let whose = Whose { agent: search.agent, person: search.person };
    Ok(Json(whose.memories(&server).list(search.q.as_deref(), search.before.as_deref()).await?))
}

/// Forgets everything. The runs stay in their conversations.
#[utoipa::path(delete, path = "/api/memory", params(Whose), responses((status = NO_CONTENT)))]
async fn forget_all(server: State, Query(whose): Query<Whose>) -> Result<StatusCode, Failure> {
    whose.memories(&server).forget(None).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[utoipa::path(delete, path = "/api/memory/{id}", params(Whose), responses((status = NO_CONTENT)))]
async fn forget_one(
    server: State,
    Path(id): Path<String>,
    Query(whose): Query<Whose>,
) -> Result<StatusCode, Failure> {
    whose.memories(&server).forget(Some(&id)).await?;
    Ok(StatusCode::NO_CONTENT)
}
