use std::path::PathBuf;

/// Where to load from. Each list is in order of precedence, and a folder need not exist.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Sources {
    /// Gives the agents' own skills, `directives.md` and the list of disabled skills, and says where the
    /// bundled skills are. Its other folders are loaded only when the lists below name them.
    pub home: Option<PathBuf>,
    /// Gives `AGENTS.md`. Links among its commands and pipelines may not lead out of it.
    pub workspace: Option<PathBuf>,
    /// Each is a folder of skills, one skill directory or one file.
    pub skills: Vec<PathBuf>,
    /// Those of `skills` that hold `AGENT/skills` folders, each of which only its agent sees.
    pub by_agent: Vec<PathBuf>,
    pub commands: Vec<PathBuf>,
    pub pipelines: Vec<PathBuf>,
}
