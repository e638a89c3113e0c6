//! Errors that reach the operator. What goes wrong in a call is a result for the model.

/// A mistake in the configuration of tools.
#[derive(Debug, thiserror::Error)]
pub enum ToolsError {
    #[error("filesystem.deny_patterns: {0}. Write patterns as in a .gitignore file.")]
    DenyPattern(#[from] ignore::Error),
    #[error(
        "sandbox.hosts: {0:?} is no host. Write a name such as example.org or *.example.org, with no scheme or port."
    )]
    Host(String),
    #[error("web.search: {0}")]
    Search(String),
    #[error("mcp_servers.{server}: {problem}")]
    McpServer { server: String, problem: String },
    #[error(
        "`{0}` cannot be turned off, because no tool, group or MCP server has that name. Check its spelling."
    )]
    UnknownTool(String),
}

#[derive(Debug, thiserror::Error)]
pub enum GrantError {
    #[error("No tool in `{key}` of the skill {skill} is available. {reasons}")]
    NothingMatches { skill: String, key: &'static str, reasons: String },
    #[error("No tool that the command lists is available. {reasons}")]
    NothingForCommand { reasons: String },
}
