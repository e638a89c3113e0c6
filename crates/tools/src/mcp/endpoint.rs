//! From a server's configuration to the command or address that reaches it.

use std::collections::HashMap;
use std::path::Path;

use reqwest::header::{HeaderName, HeaderValue};
use skillwire_common::keys::{in_header, in_setting, in_url};
use skillwire_common::paths::expand_tilde;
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

/// The server's address, if it has one that can be read.
pub fn address(config: &McpServerConfig) -> Option<Url> {
    parse_url(&expand(config.url.as_ref()?).ok()?).ok()
}

/// The values in a server's configuration that look like credentials.
pub fn secrets(config: &McpServerConfig) -> Vec<String> {
    let mut variables = Vec::new();
    let mut filled = |text: &str| expand_noting(text, &mut variables).unwrap_or_default();
    let mut found = Vec::new();
    if let Some(Ok(url)) = config.url.as_ref().map(|url| parse_url(&filled(url))) {
        found.extend(in_url(&url));
    }
    for (name, value) in &config.headers {
        found.extend(in_header(name, &filled(&value.to_string())));
    }
    for (name, value) in &config.env {
        found.extend(in_setting(name, &filled(&value.to_string())));
    }
    let mut flag = String::new();
    for argument in config.args.iter().map(Scalar::to_string).map(|argument| filled(&argument)) {
        found.extend(in_setting(&flag, &argument));
        // As in `--key=VALUE`, `-e KEY=VALUE` and `--header "Name: VALUE"`.
        match argument.split_once(['=', ':']) {
            Some((name, value)) if flag == "--header" => found.extend(in_header(name, value)),
            Some((name, value)) => found.extend(in_setting(name, value)),
            None => {}
        }
        flag = if argument.starts_with("--") && !argument.contains('=') { argument } else { String::new() };
    }
    found.extend(variables.iter().flat_map(|(name, value)| in_setting(name, value)));
    found
}
