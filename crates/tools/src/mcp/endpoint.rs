//! From a server's configuration to the command or address that reaches it.

use std::collections::HashMap;
use std::path::Path;

use reqwest::header::{HeaderName, HeaderValue};
use skillwire_plumbing::paths::expand_tilde;
use tokio::process::Command;
use url::Url;

use crate::web::parse_url;
use crate::{McpServerConfig, Scalar, ToolsError};

pub enum Endpoint {
    Stdio(Box<Command>),
    Http { url: Url, headers: HashMap<HeaderName, HeaderValue> },
}

/// Only what can never work is an error. A missing variable or program takes down its own server and nothing else.
pub fn validate(name: &str, config: &McpServerConfig) -> Result<(), ToolsError> {
    let problem = match (&config.command, &config.url) {
        _ if name.is_empty() || name.contains("__") || name.contains(':') => {
            "the name cannot be empty or hold `__` or `:`, which separate a server from its tools. Rename it."
        }
        (None, None) => "give `command` to start a server, or `url` to connect to one.",
        (Some(_), Some(_)) => "give `command` or `url`, not both.",
        _ => return Ok(()),
    };
    Err(ToolsError::McpServer { server: name.to_owned(), problem: problem.to_owned() })
}

impl Endpoint {
    pub fn new(config: &McpServerConfig, home: &Path) -> Result<Self, String> {
        if config.kind.as_deref().is_some_and(|kind| kind.eq_ignore_ascii_case("sse")) {
            return Err("The older SSE transport is not supported. Use the server's streamable HTTP address, which often ends in /mcp".into());
        }
        if let Some(url) = &config.url {
            let mut headers = HashMap::new();
            for (name, value) in &config.headers {
                let invalid = || format!("The header {name} has characters that HTTP does not allow");
                let mut value = HeaderValue::try_from(expand(value)?.trim()).map_err(|_| invalid())?;
                value.set_sensitive(true);
                headers.insert(HeaderName::try_from(name).map_err(|_| invalid())?, value);
            }
            return Ok(Self::Http { url: parse_url(&expand(url)?)?, headers });
        }
        let path = |text: String| expand_tilde(Path::new(&text));
        let mut command = Command::new(path(expand(config.command.as_deref().unwrap_or_default())?));
        for argument in &config.args {
            command.arg(path(expand(argument)?));
        }
        // Not the workspace, where a model could leave a file that the server's launcher would run.
        command.current_dir(
            config.cwd.as_ref().map_or_else(|| home.to_owned(), |cwd| home.join(expand_tilde(cwd))),
        );
        // Launchers such as npx find their runtime through PATH.
        command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        for (name, value) in &config.env {
            command.env(name, expand(value)?);
        }
        Ok(Self::Stdio(Box::new(command)))
    }
}

/// Fills in `${NAME}`, `${env:NAME}` and `${NAME:-default}`.
fn expand(text: impl ToString) -> Result<String, String> {
    expand_noting(&text.to_string(), &mut Vec::new())
}

/// Also adds each variable that it uses, with its value, to `used`.
fn expand_noting(mut rest: &str, used: &mut Vec<(String, String)>) -> Result<String, String> {
    let mut filled = String::new();
    while let Some((before, after)) = rest.split_once("${")
        && let Some((inside, after)) = after.split_once('}')
    {
        let inside = inside.strip_prefix("env:").unwrap_or(inside);
        let (name, default) =
            inside.split_once(":-").map_or((inside, None), |(name, default)| (name, Some(default)));
        let value = std::env::var(name).ok().or(default.map(str::to_owned));
        let value = value.ok_or_else(|| format!("The variable {name} is not set"))?;
        filled = filled + before + &value;
        used.push((name.to_owned(), value));
        rest = after;
    }
    Ok(filled + rest)
}

/// The values in a server's configuration that look like credentials.
pub fn secrets(config: &McpServerConfig) -> Vec<String> {
    let mut settings = Vec::from_iter(config.url.iter().map(|url| (String::new(), url.clone())));
    settings.extend(
        config.env.iter().chain(&config.headers).map(|(name, value)| (name.clone(), value.to_string())),
    );
    let mut flag = String::new();
    for argument in config.args.iter().map(Scalar::to_string) {
        settings
            .extend(argument.split_once(['=', ':']).map(|(name, value)| (name.to_owned(), value.to_owned())));
        let next = if argument.starts_with("--") && !argument.contains('=') {
            argument.clone()
        } else {
            String::new()
        };
        settings.push((std::mem::replace(&mut flag, next), argument));
    }
    let mut named = Vec::new();
    for (name, value) in settings {
        if let Ok(value) = expand_noting(&value, &mut named) {
            named.push((name, value));
        }
    }
    crate::secrets::among(named)
}
