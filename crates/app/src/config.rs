//! `config.yaml`. Each crate defines the part that it reads.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use skillwire_channels::{ChannelConfig, ChannelsConfig, ScheduleConfig, WebhookConfig};
use skillwire_common::paths::expand_tilde;
use skillwire_models::ProviderConfig;
use skillwire_protocol::{Diagnostic, Severity, Tier};
use skillwire_router::RoutingConfig;
use skillwire_state::{AgentConfig, ContextConfig, Limits, Retention, WorkersConfig};
use skillwire_tools::{FilesystemConfig, McpServerConfig, SandboxConfig, WebConfig};

use crate::log_config::LogConfig;
use crate::skill_keys::{self, OwnKeys};
use crate::traces::TracesConfig;

/// Skillwire's configuration. Every key is optional. A relative path starts at the home.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The default model, as `provider:name`.
    pub model: Option<String>,
    pub providers: IndexMap<String, ProviderConfig>,
    /// What a bare name in a skill, such as `sonnet`, stands for.
    pub model_aliases: IndexMap<String, String>,
    /// Never download a model.
    pub offline: bool,
    pub permissions: Tier,
    /// More folders of skills: one path or a list.
    pub skills_dir: Option<Paths>,
    /// Also load the skills in other products' user folders, such as `~/.claude/skills`.
    pub foreign_skills: bool,
    /// The folder that tools work in.
    pub workspace: Option<PathBuf>,
    /// A PostgreSQL or SQLite URL. The default is a SQLite file in the home. `SKILLWIRE_DATABASE_URL` overrides it.
    pub database_url: Option<String>,
    pub server: ServerConfig,
    pub routing: RoutingConfig,
    /// Tools or groups that no skill gets.
    pub disabled_tools: Vec<String>,
    pub filesystem: FilesystemConfig,
    pub web: WebConfig,
    pub sandbox: SandboxConfig,
    /// Keys that only one skill's commands get, under the path of its folder or file. `skillwire skills key set` writes them.
    pub skill_keys: IndexMap<String, OwnKeys>,
    #[serde(alias = "mcpServers")]
    pub mcp_servers: IndexMap<String, McpServerConfig>,
    pub agents: IndexMap<String, AgentConfig>,
    /// Telegram and Discord bots.
    pub channels: IndexMap<String, ChannelConfig>,
    pub schedules: Vec<ScheduleConfig>,
    /// Each starts a pipeline at `POST /hooks/NAME`.
    pub webhooks: IndexMap<String, WebhookConfig>,
    pub limits: Limits,
    pub retention: Retention,
    pub log: LogConfig,
    /// Sends a trace of each run to an OpenTelemetry collector.
    pub traces: Option<TracesConfig>,
    pub context: ContextConfig,
    pub workers: WorkersConfig,
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a path or a list of paths")]
pub enum Paths {
    One(PathBuf),
    Many(Vec<PathBuf>),
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ServerConfig {
    pub host: String,
    pub port: u16,
    /// Where browsers reach the server, when that is through a proxy or by a name.
    #[schemars(with = "Option<String>")]
    pub public_url: Option<url::Url>,
}

impl Default for ServerConfig {
    fn default() -> Self {
        Self { host: "127.0.0.1".into(), port: 7455, public_url: None }
    }
}

impl Default for Config {
    fn default() -> Self {
        Self {
            model: None,
            providers: IndexMap::new(),
            model_aliases: IndexMap::new(),
            offline: false,
            permissions: Tier::default(),
            skills_dir: None,
            foreign_skills: true,
            workspace: None,
            database_url: None,
            server: ServerConfig::default(),
            routing: RoutingConfig::default(),
            disabled_tools: Vec::new(),
            filesystem: FilesystemConfig::default(),
            web: WebConfig::default(),
            sandbox: SandboxConfig::default(),
            skill_keys: IndexMap::new(),
            mcp_servers: IndexMap::new(),
            agents: IndexMap::new(),
            channels: IndexMap::new(),
            schedules: Vec::new(),
            webhooks: IndexMap::new(),
            limits: Limits::default(),
            retention: Retention::default(),
            log: LogConfig::default(),
            traces: None,
            context: ContextConfig::default(),
            workers: WorkersConfig::default(),
        }
    }
}

impl Config {
    /// The file's text, which is empty if there is no file.
    pub fn read_text(path: &Path) -> Result<String, Box<Diagnostic>> {
        let text = match skillwire_registry::read_bounded(path) {
            Ok(bytes) => skillwire_catalog::decode(&bytes).map_err(|error| error.to_string()),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(String::new()),
            Err(error) => Err(error.to_string()),
        };
        text.map_err(|cause| problem(path, cause).into())
    }

    pub fn load(path: &Path) -> Result<Self, Box<Diagnostic>> {
        Self::parse(path, &Self::read_text(path)?)
    }

    pub fn parse(path: &Path, text: &str) -> Result<Self, Box<Diagnostic>> {
        let mut config: Self = skillwire_catalog::from_yaml(path, text).map_err(|mut problem| {
            // It quotes the value that is out of place, and goes to the log and to every client.
            problem.message = skillwire_common::keys::hide_likely(&problem.message);
            problem
        })?;
        // An agent's name is also the name of its folder.
        if let Some(name) = config.agents.keys().find(|name| skillwire_catalog::slug(name) != **name) {
            let cause = format!("{name:?} cannot name an agent. Try {:?}", skillwire_catalog::slug(name));
            return Err(problem(path, cause).into());
        }
        for (skill, keys) in &config.skill_keys {
            let checked = keys.iter().try_for_each(|(name, value)| skill_keys::check(name, &value));
            checked.map_err(|cause| problem(path, format!("`skill_keys` of {skill}: {cause}")))?;
        }
        let Limits { usd_per_run, usd_per_day, .. } = config.limits;
        for (name, dollars) in [("usd_per_run", usd_per_run), ("usd_per_day", usd_per_day)] {
            if dollars.is_some_and(|dollars| !dollars.is_finite() || dollars < 0.0) {
                return Err(
                    problem(path, format!("`limits.{name}` is a number of dollars, from 0 up")).into()
                );
            }
        }
        let home = path.parent().unwrap_or(path);
        let skills: &mut [PathBuf] = match &mut config.skills_dir {
            Some(Paths::One(path)) => std::slice::from_mut(path),
            Some(Paths::Many(paths)) => paths,
            None => &mut [],
        };
        for path in skills.iter_mut().chain(&mut config.workspace) {
            *path = home.join(expand_tilde(path));
        }
        let is_agent =
            |name: &str| name == skillwire_state::DEFAULT_AGENT || config.agents.contains_key(name);
        config.channels().validate(is_agent).map_err(|cause| problem(path, cause))?;
        Ok(config)
    }

    pub fn channels(&self) -> ChannelsConfig {
        ChannelsConfig {
            channels: self.channels.clone(),
            schedules: self.schedules.clone(),
            webhooks: self.webhooks.clone(),
        }
    }

    pub fn skills_dirs(&self) -> &[PathBuf] {
        match &self.skills_dir {
            Some(Paths::One(path)) => std::slice::from_ref(path),
            Some(Paths::Many(paths)) => paths,
            None => &[],
        }
    }
}

/// A fault in the configuration that has no line of its own.
pub fn problem(path: &Path, cause: impl ToString) -> Diagnostic {
    skillwire_catalog::diagnostic(Severity::Error, "invalid-config", path, cause.to_string())
}

/// A diagnostic as one sentence, for an error message or a log line.
pub fn sentence(diagnostic: &Diagnostic) -> String {
    let line = diagnostic.line.map(|line| format!(":{line}")).unwrap_or_default();
    let fix = diagnostic.fix.as_ref().map(|fix| format!(". {fix}")).unwrap_or_default();
    format!("{}{line}: {}{fix}", diagnostic.path, diagnostic.message.trim_end_matches('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn in_repository(path: &str) -> PathBuf {
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
    }

    #[test]
    fn the_published_schema_is_current() {
        let path = in_repository("schemas/config.schema.json");
        let schema = serde_json::to_string_pretty(&schemars::schema_for!(Config)).unwrap() + "\n";
        if std::env::var_os("UPDATE").is_some() {
            std::fs::write(&path, &schema).unwrap();
        }
        assert!(std::fs::read_to_string(path).unwrap() == schema, "run `UPDATE=1 cargo test --workspace`");
    }

    #[test]
    fn the_example_loads() {
        let config = Config::load(&in_repository("config.example.yaml")).unwrap();
        assert!(!config.providers.is_empty());
    }
}
