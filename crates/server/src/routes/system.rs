//! Health, status, logging in, and what holds over all skills.

use axum::Json;
use axum::extract::Query;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;
use skillwire_protocol::{AgentList, FileContent, Health, LoginLink, Status, ToolList};
use skillwire_store::Fault;
use utoipa::IntoParams;

use super::{Routes, routes};
use crate::error::{Answer, Failure};
use crate::{State, guard};

pub fn routes() -> Routes {
    routes![
        health: Nothing,
        login: Nothing,
        status: Read,
        tools: Read,
        login_link: Owner,
        agents: Read,
        directives: Read,
        save_directives: Manage,
    ]
}

/// Whether the server can take runs. The status is `ok`, `stopping`, `disk-full` or `database-down`.
#[utoipa::path(get, path = "/api/health", security(()), responses(
    (status = OK, body = Health),
    (status = SERVICE_UNAVAILABLE, body = Health)
))]
async fn health(server: State) -> (StatusCode, Json<Health>) {
    let trouble = match server.store.fault().await {
        _ if !server.engine.is_accepting() => Some("stopping"),
        Some(Fault::DiskFull) => Some("disk-full"),
        Some(Fault::NoWrites) => Some("database-down"),
        None => None,
    };
    let code = if trouble.is_some() { StatusCode::SERVICE_UNAVAILABLE } else { StatusCode::OK };
    (code, Json(Health { status: trouble.unwrap_or("ok").into() }))
}

#[derive(Deserialize, IntoParams)]
struct Login {
    code: Option<String>,
}

/// Trades a one-time code for the login cookie.
#[utoipa::path(get, path = "/login", params(Login), responses((status = SEE_OTHER)))]
async fn login(server: State, headers: HeaderMap, Query(login): Query<Login>) -> Response {
    // A browser is sent to the page, which says what went wrong. A program gets the status.
    let accepted = headers.get(header::ACCEPT).and_then(|value| value.to_str().ok());
    let refuse = |page: &str, status: StatusCode, cause: &str| {
        if accepted.is_some_and(|types| types.contains("text/html")) {
            Redirect::to(page).into_response()
        } else {
            Failure::plain(status, cause).into_response()
        }
    };
    if server.auth.is_locked() {
        let cause = "There were too many failed logins. Wait a minute.";
        return refuse("/?login=locked", StatusCode::TOO_MANY_REQUESTS, cause);
    }
    let secure = server.address.public_url().starts_with("https:");
    match login.code.and_then(|code| server.auth.trade(&code, secure)) {
        Some(cookie) => ([(header::SET_COOKIE, cookie)], Redirect::to("/")).into_response(),
        None if guard::has_login_cookie(&server, &headers) => Redirect::to("/").into_response(),
        None => {
            let cause = "This link was used already, or has expired. `skillwire login` prints a new one.";
            refuse("/?login=used", StatusCode::UNAUTHORIZED, cause)
        }
    }
}

/// Makes a link that logs one browser in.
#[utoipa::path(post, path = "/api/login-links", responses((status = OK, body = LoginLink)))]
async fn login_link(server: State) -> Json<LoginLink> {
    Json(LoginLink { url: server.login_link() })
}

#[utoipa::path(get, path = "/api/status", responses((status = OK, body = Status)))]
async fn status(server: State) -> Json<Status> {
    Json(server.state.snapshot().status())
}

/// Every tool, available or not.
#[utoipa::path(get, path = "/api/tools", responses((status = OK, body = ToolList)))]
async fn tools(server: State) -> Json<ToolList> {
    Json(ToolList { tools: server.state.snapshot().tools.infos() })
}

#[utoipa::path(get, path = "/api/agents", responses((status = OK, body = AgentList)))]
async fn agents(server: State) -> Json<AgentList> {
    Json(AgentList { agents: skillwire_state::describe::agents(&server.state.snapshot()) })
}

/// The rules that hold over all skills.
#[utoipa::path(get, path = "/api/directives", responses((status = OK, body = FileContent)))]
async fn directives(server: State) -> Answer<FileContent> {
    Ok(Json(server.authoring.directives().await?))
}

#[utoipa::path(put, path = "/api/directives", responses((status = OK, body = FileContent)))]
async fn save_directives(server: State, Json(file): Json<FileContent>) -> Answer<FileContent> {
    Ok(Json(server.authoring.save_directives(file).await?))
}
