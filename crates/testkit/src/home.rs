//! A temporary home, and the real binary run on it with an empty environment.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;

use serde_json::Value;
use tempfile::TempDir;
use tokio::process::Command;

use crate::{App, PATIENCE, ScriptedModel};

pub struct Home {
    folder: Arc<TempDir>,
    user: PathBuf,
    binary: PathBuf,
    variables: Vec<(String, String)>,
    database: String,
}

/// What a command printed.
#[derive(Debug)]
pub struct Printed {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Printed {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in {self:#?}"))
    }
}

impl Home {
    /// A home that downloads nothing.
    pub fn new(binary: impl Into<PathBuf>) -> Self {
        let folder = TempDir::new().unwrap();
        let user = folder.path().canonicalize().unwrap();
        let home = Self {
            folder: folder.into(),
            user,
            binary: binary.into(),
            variables: Vec::new(),
            database: String::new(),
        };
        home.write("config.yaml", "offline: true\n");
        home
    }

    /// Makes the scripted model the default, as `test:model`, and adds these lines to the configuration.
    pub fn with_model(self, model: &ScriptedModel, more: &str) -> Self {
        self.configure(&model.base_url(), more);
        self
    }

    /// Writes the configuration anew. `more` may begin with further, indented providers.
    pub fn configure(&self, base_url: &str, more: &str) {
        let provider = format!("  test: {{ base_url: \"{base_url}\", retries: 0 }}");
        let text =
            format!("{}offline: true\nmodel: test:model\nproviders:\n{provider}\n{more}\n", self.database);
        // In one step, or a running server could read the file while it is still empty.
        std::fs::rename(self.write("config.new", text), self.path("config.yaml")).unwrap();
    }

    /// Keeps runs in this database. Call it before `with_model`.
    pub fn with_database(mut self, url: &str) -> Self {
        self.database = format!("database_url: {url}\n");
        self.write("config.yaml", format!("{}offline: true\n", self.database));
        self
    }

    /// Allows downloads, into the Hugging Face cache of whoever runs the tests and over their network settings.
    pub fn with_model_hub(mut self) -> Self {
        self.write("config.yaml", "");
        let cache = std::env::home_dir().unwrap().join(".cache/huggingface");
        self.variables.push(("HF_HOME".into(), cache.display().to_string()));
        let names = [
            "HF_HOME",
            "HF_HUB_CACHE",
            "HF_ENDPOINT",
            "HF_HUB_DOWNLOAD_TIMEOUT",
            "SSL_CERT_FILE",
            "SSL_CERT_DIR",
        ];
        self.variables
            .extend(names.iter().filter_map(|name| Some((name.to_string(), std::env::var(name).ok()?))));
        self
    }

    pub fn with_variable(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    /// The user's own folder, `$HOME`. Commands start there.
    pub fn user(&self) -> &Path {
        &self.user
    }

    /// A path in Skillwire's home, such as `skills/a.yaml` or `workspace/notes.md`.
    pub fn path(&self, relative: &str) -> PathBuf {
        self.user.join(".skillwire").join(relative)
    }

    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap_or_else(|error| panic!("{relative}: {error}"))
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.binary);
        command.args(arguments).current_dir(&self.user).stdin(Stdio::null()).kill_on_drop(true);
        command.env_clear().env("HOME", &self.user).env("PATH", std::env::var_os("PATH").unwrap_or_default());
        command.envs(self.variables.iter().cloned());
        command
    }

    /// Runs a command to its end.
    pub async fn cli(&self, arguments: &[&str]) -> Printed {
        Self::finish(self.command(arguments)).await
    }

    pub async fn finish(mut command: Command) -> Printed {
        let output =
            tokio::time::timeout(PATIENCE, command.output()).await.expect("the command hangs").unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Printed { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    /// Starts a server on a free port.
    pub async fn start(&self) -> App {
        self.start_with(&[]).await
    }

    pub async fn start_with(&self, flags: &[&str]) -> App {
        let mut command = self.command(&["serve", "--no-open", "--port", "0"]);
        command.args(flags);
        let variable = self.variables.iter().find(|(name, _)| name == "SKILLWIRE_TOKEN");
        let token = || variable.map_or_else(|| self.read("token"), |(_, token)| token.clone());
        let mut app = App::launch(command, token).await;
        app.home = Some(Arc::clone(&self.folder));
        app
    }
}
