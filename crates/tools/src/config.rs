//! What the operator says about tools.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use skillwire_common::paths::expand_tilde;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct ToolsConfig {
    pub filesystem: FilesystemConfig,
    pub web: WebConfig,
    pub sandbox: SandboxConfig,
    pub mcp_servers: IndexMap<String, McpServerConfig>,
    /// Tools, groups and command patterns that no skill gets.
    pub disabled: Vec<String>,
}

/// The folders that matter to tools. All paths are absolute.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Places {
    pub workspace: PathBuf,
    /// Nothing in it is reachable, but for the workspace and an active skill's own files.
    pub home: PathBuf,
    /// Never written, whether they exist or not.
    pub read_only: Vec<PathBuf>,
    /// Never read or written.
    pub secret: Vec<PathBuf>,
}

impl Places {
    /// A path as a person or a model writes it: `~` is the user's folder, and relative paths start at the workspace.
    pub(crate) fn locate(&self, path: &Path) -> PathBuf {
        self.workspace.join(expand_tilde(path))
    }
}

/// What the file tools and sandboxed code can reach.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct FilesystemConfig {
    /// Folders that can be read and written, besides the workspace.
    pub allowed_paths: Vec<PathBuf>,
    /// Files that are never read or written, as in a .gitignore file. They add to the default, which denies `.env` files.
    pub deny_patterns: Vec<String>,
}

/// Searching and fetching.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct WebConfig {
    /// The service behind `web_search`. Without one, that tool is off.
    pub search: Option<SearchConfig>,
    /// Lets `web_fetch` reach every private, loopback and link-local address.
    pub allow_private: bool,
    /// Lets `web_fetch` reach these host names or IP addresses though they are private.
    pub allowed_private_hosts: Vec<String>,
    /// How long a search or fetch may take. Default: 30.
    pub timeout_seconds: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SearchConfig {
    pub provider: SearchProvider,
    /// The address of the service. SearXNG needs one; the others have a default.
    pub url: Option<String>,
    pub api_key: Option<String>,
    /// The variable that holds the key. Default: `BRAVE_API_KEY`, `TAVILY_API_KEY` or `SERPER_API_KEY`.
    pub api_key_env: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum SearchProvider {
    Searxng,
    Brave,
    Tavily,
    Serper,
}

/// What `execute_code` and `run_command` may do.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SandboxConfig {
    /// More paths that code can read and run, such as `~/.rustup`.
    pub read: Vec<PathBuf>,
    /// More paths that code can write. Naming `.git` opens all of it, its hooks too.
    pub write: Vec<PathBuf>,
    /// Hosts that code may reach without a question. `*.example.org` stands for all names below that one.
    pub hosts: Vec<String>,
    /// How long a background process outlasts the last command of its conversation. Default: 1800.
    pub idle_seconds: Option<u64>,
    /// Opens the whole network to code, with no questions and no record.
    pub network: bool,
    /// Environment variables for code.
    pub env: IndexMap<String, Scalar>,
    /// How long a call may run. Default: 120.
    pub timeout_seconds: Option<u64>,
    /// Memory for all of a call's processes. Default: 4096.
    pub memory_mb: Option<u64>,
    /// Processes and threads at one time. Default: 512.
    pub max_processes: Option<u32>,
}

/// An MCP server: a `command` to start, or a `url` to connect to.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct McpServerConfig {
    pub command: Option<String>,
    pub args: Vec<Scalar>,
    /// The server's variables. `${NAME}` takes a value from Skillwire's environment.
    pub env: IndexMap<String, Scalar>,
    /// Where the command starts. Default: the Skillwire home.
    pub cwd: Option<PathBuf>,
    /// A streamable HTTP endpoint.
    #[serde(alias = "serverUrl", alias = "httpUrl")]
    pub url: Option<String>,
    /// Sent with every HTTP request. `${NAME}` works here too.
    pub headers: IndexMap<String, Scalar>,
    /// `stdio` or `http`, as other clients write it. It follows from `command` or `url`.
    #[serde(rename = "type", alias = "transport", alias = "transportType")]
    pub kind: Option<String>,
    pub disabled: bool,
    /// Tools that only read, and so need no approval. `*` means all of them.
    pub read_only: Vec<String>,
    /// How long connecting, or one call, may take. Default: 60.
    pub timeout_seconds: Option<u64>,
    /// Other clients' setting. It is accepted and approves nothing.
    #[serde(rename = "autoApprove", alias = "alwaysAllow")]
    pub auto_approve: Vec<String>,
    /// Other clients' setting, whose unit differs among them. It is accepted and not used.
    pub timeout: Option<f64>,
    /// A note for people.
    pub description: Option<String>,
}

/// Text that YAML lets people write without quotes, such as a port or `true`.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected text, a whole number or a boolean (put a decimal number in quotes)")]
pub enum Scalar {
    Text(String),
    Number(i64),
    Flag(bool),
}

impl From<&str> for Scalar {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl std::fmt::Display for Scalar {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Text(text) => text.fmt(f),
            Self::Number(number) => number.fmt(f),
            Self::Flag(flag) => flag.fmt(f),
        }
    }
}
