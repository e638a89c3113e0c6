//! The global flags and the configuration, resolved into what every command works with.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, anyhow};
use serde::{Deserialize, Serialize};
use skillwire_common::HomeLayout;
use skillwire_common::paths::expand_tilde;
use skillwire_models::ModelsConfig;
use skillwire_protocol::Diagnostic;
use skillwire_state::Settings;
use skillwire_store::{Store, StoreError};
use skillwire_tools::{Places, ToolsConfig, Toolset};

use crate::config::{self, Config};
use crate::skill_keys::{self, OwnKeys};
use crate::{home, roots, secrets};

#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "Global options")]
pub struct Flags {
    /// The folder for configuration, skills and history [default: ~/.skillwire]
    #[arg(long, global = true, env = "SKILLWIRE_HOME", value_name = "DIR")]
    pub home: Option<PathBuf>,
    /// The folder that tools work in
    #[arg(long, global = true, value_name = "DIR")]
    pub workspace: Option<PathBuf>,
    /// Another folder of skills. Repeat it for more: a later one overrides an earlier one
    #[arg(long, global = true, value_name = "DIR")]
    pub skills_dir: Vec<PathBuf>,
    /// The default model
    #[arg(long, global = true, value_name = "PROVIDER:MODEL")]
    pub model: Option<String>,
}

/// What one process was told beyond the home's configuration.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Overrides {
    workspace: Option<PathBuf>,
    skills_dirs: Vec<PathBuf>,
    skills_variable: Option<std::ffi::OsString>,
    model: Option<String>,
}

impl Overrides {
    /// Whether a server that was started with `server` does all that these ask for.
    pub fn met_by(&self, server: &Self) -> bool {
        let real = |folders: &[PathBuf]| folders.iter().map(|folder| absolute(folder)).collect::<Vec<_>>();
        (self.workspace.is_none() || self.workspace == server.workspace)
            && (self.skills_dirs.is_empty() || real(&self.skills_dirs) == real(&server.skills_dirs))
            && (self.skills_variable.is_none() || self.skills_variable == server.skills_variable)
            && (self.model.is_none() || self.model == server.model)
    }
}

#[derive(Debug, Clone)]
pub struct Environment {
    pub home: PathBuf,
    pub workspace: PathBuf,
    /// The `--skills-dir` flags, in the order given. Their links are kept, since one may be pointed elsewhere later.
    pub skills_dirs: Vec<PathBuf>,
    pub config: Config,
    secrets: Vec<String>,
    /// The values of the skills' keys, earlier ones included: a process in the background may still print one.
    declared_secrets: Vec<String>,
    flags: Flags,
}

impl Environment {
    pub fn open(flags: &Flags) -> Result<Self> {
        let home = Self::prepare_home(flags)?;
        let environment = Self::load(home, flags).map_err(|problem| anyhow!(config::sentence(&problem)))?;
        anyhow::ensure!(
            environment.workspace.is_dir(),
            "the workspace {} is not a folder",
            environment.workspace.display()
        );
        Ok(environment)
    }

    pub fn locate_home(flags: &Flags) -> Result<PathBuf> {
        flags.home.as_deref().map_or_else(home::default_location, |home| Ok(absolute(home)))
    }

    /// Creates the home if need be, with the bundled skills, and gives its real path.
    pub fn prepare_home(flags: &Flags) -> Result<PathBuf> {
        let home = Self::locate_home(flags)?;
        crate::home_swap::settle(&home).context("cannot finish restoring the home")?;
        home::create(&home).with_context(|| {
            format!("cannot create the home {}. Choose another with --home", home.display())
        })?;
        let home = absolute(&home);
        skillwire_registry::seed_bundled(&home)?;
        Ok(home)
    }

    pub fn load(home: PathBuf, flags: &Flags) -> Result<Self, Box<Diagnostic>> {
        Ok(Self::with_config(Config::load(&home.join(HomeLayout::CONFIG))?, home, flags))
    }

    pub fn with_config(mut config: Config, home: PathBuf, flags: &Flags) -> Self {
        config.database_url = database_variable().or(config.database_url);
        let initialised =
            || std::env::current_dir().ok().filter(|here| home::workspaces(&home).contains(here));
        let workspace = flags.workspace.clone().or_else(|| config.workspace.clone()).or_else(initialised);
        let keys = config.skill_keys.values().flat_map(OwnKeys::iter);
        let mut environment = Self {
            workspace: absolute(&workspace.unwrap_or_else(|| home.join(HomeLayout::WORKSPACE))),
            skills_dirs: flags.skills_dir.iter().map(|folder| with_links(folder)).collect(),
            declared_secrets: keys.map(|(_, value)| value).collect(),
            home,
            config,
            secrets: Vec::new(),
            flags: flags.clone(),
        };
        environment.secrets = secrets::of(&environment);
        secrets::hold(&environment.secrets, &environment.declared_secrets);
        environment
    }

    /// The same flags with another configuration.
    pub fn reconfigured(&self, config: Config) -> Self {
        let mut next = Self::with_config(config, self.home.clone(), &self.flags);
        next.declared_secrets.extend_from_slice(&self.declared_secrets);
        next.declared_secrets.sort();
        next.declared_secrets.dedup();
        next
    }

    pub async fn open_store(&self) -> Result<Store, StoreError> {
        Store::open(&self.home.join(HomeLayout::DATABASE), self.config.database_url.as_deref()).await
    }

    pub fn config_path(&self) -> PathBuf {
        self.home.join(HomeLayout::CONFIG)
    }

    pub fn overrides(&self) -> Overrides {
        let usual =
            absolute(&self.config.workspace.clone().unwrap_or_else(|| self.home.join(HomeLayout::WORKSPACE)));
        Overrides {
            workspace: (self.workspace != usual || self.flags.workspace.is_some())
                .then(|| self.workspace.clone()),
            skills_dirs: self.skills_dirs.clone(),
            skills_variable: std::env::var_os("SKILLWIRE_SKILLS_DIR"),
            model: self.flags.model.clone(),
        }
    }

    pub fn models_config(&self) -> ModelsConfig {
        ModelsConfig {
            model: self.flags.model.clone().or_else(|| self.config.model.clone()),
            providers: self.config.providers.clone(),
            aliases: self.config.model_aliases.clone(),
            offline: self.config.offline,
        }
    }

    pub fn tools_config(&self) -> ToolsConfig {
        let Config { filesystem, web, sandbox, mcp_servers, disabled_tools, .. } = self.config.clone();
        ToolsConfig { filesystem, web, sandbox, mcp_servers, disabled: disabled_tools }
    }

    /// Gives the skills the keys that the configuration has for them, and takes all others away.
    pub fn hand_out_keys(&self, tools: &Toolset) {
        tools.skill_keys().replace(skill_keys::by_place(&self.home, &self.config.skill_keys));
    }

    pub fn places(&self) -> Places {
        // The configuration or the token may be a link to somewhere that tools can reach.
        let linked = [HomeLayout::CONFIG, HomeLayout::TOKEN, HomeLayout::DATABASE]
            .map(|name| absolute(&self.home.join(name)));
        let sqlite = self.config.database_url.iter().filter_map(|url| url.strip_prefix("sqlite:"));
        let database = sqlite.map(|rest| rest.trim_start_matches("//").split('?').next().unwrap_or_default());
        let database = database
            .flat_map(|file| ["", "-wal", "-shm"].map(|suffix| absolute(format!("{file}{suffix}").as_ref())));
        Places {
            workspace: self.workspace.clone(),
            home: self.home.clone(),
            read_only: roots::protected(self),
            secret: linked.into_iter().chain(database).collect(),
        }
    }

    pub fn settings(&self) -> Settings {
        Settings {
            permissions: self.config.permissions,
            agents: self.config.agents.clone(),
            limits: self.config.limits.clone(),
            retention: self.config.retention.clone(),
            context: self.config.context.clone(),
            workers: self.config.workers.clone(),
            chats: self.config.channels().chats(),
            secrets: self.secrets.clone(),
            declared_secrets: self.declared_secrets.clone(),
            workspace: self.workspace.display().to_string(),
            chosen_workspace: (self.workspace != self.home.join(HomeLayout::WORKSPACE))
                .then(|| self.workspace.display().to_string()),
            skills_dir: self.home.join(HomeLayout::SKILLS).display().to_string(),
        }
    }
}

/// It lets a container be given its database, and keeps the password out of the home.
pub fn database_variable() -> Option<String> {
    std::env::var("SKILLWIRE_DATABASE_URL").ok().filter(|url| !url.is_empty())
}

/// With links resolved, if it exists.
fn absolute(path: &Path) -> PathBuf {
    let path = with_links(path);
    path.canonicalize().unwrap_or(path)
}

/// Absolute, with its links left as they are.
fn with_links(path: &Path) -> PathBuf {
    let path = expand_tilde(path);
    std::path::absolute(&path).unwrap_or(path)
}
