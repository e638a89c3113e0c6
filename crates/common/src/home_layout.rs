//! The names of the files and folders in Skillwire's home.

use std::path::{Path, PathBuf};

/// Each name is relative to the home: `home.join(HomeLayout::CONFIG)`.
pub struct HomeLayout;

impl HomeLayout {
    pub const CONFIG: &str = "config.yaml";
    pub const TOKEN: &str = "token";
    pub const DIRECTIVES: &str = "directives.md";
    pub const SKILLS: &str = "skills";
    pub const COMMANDS: &str = "commands";
    pub const PIPELINES: &str = "pipelines";
    pub const AGENTS: &str = "agents";
    pub const MEMORY: &str = "memory";
    /// The workspace, unless another is chosen.
    pub const WORKSPACE: &str = "workspace";
    /// The folders in which the user ran `skillwire init`.
    pub const KNOWN_WORKSPACES: &str = "workspaces.json";

    pub const DISABLED_SKILLS: &str = "disabled-skills.txt";
    /// Where each installed skill came from.
    pub const INSTALLED_SKILLS: &str = "skills.lock";
    /// The hash of each bundled file as it last shipped. It tells a deleted or edited file from a new or old one.
    pub const BUNDLED_FILES: &str = ".bundled.json";
    /// Locked by the process that changes one of the three files above.
    pub const REGISTRY_LOCK: &str = ".registry.lock";
    /// The undo journal's copies of folders that are too large for the database.
    pub const REMOVED: &str = "removed";

    /// The bytes of attachments, results and checkpoints, by hash.
    pub const FILES: &str = "files";
    pub const FILE_DRAFTS: &str = "files/.drafts";
    /// The earlier content of the files that calls in progress have changed.
    pub const FILE_JOURNALS: &str = "files/.journals";
    /// Links to attachments, under the paths that models are given.
    pub const ATTACHMENTS: &str = "attachments";

    /// What each skill's code has installed.
    pub const ENVIRONMENTS: &str = "environments";

    /// The store is given this folder, and names its own files in it.
    pub const DATABASE: &str = "db";
    /// The running server's address, and the lock that proves it is alive.
    pub const SERVER_ADDRESS: &str = "db/server.json";
    pub const SERVER_LOCK: &str = "db/server.lock";
    pub const LOGS: &str = "logs";
    pub const SERVER_LOG: &str = "logs/server.log";
    pub const CACHE: &str = "cache";
    pub const VECTOR_CACHE: &str = "cache/vectors";

    /// How the names of a restore's working files begin.
    pub const RESTORE_PREFIX: &str = ".restore";
    /// How the names of the folder and the backup with a home's earlier contents begin.
    pub const BEFORE_RESTORE_PREFIX: &str = "before-restore-";

    /// The folder of an agent's own skills.
    pub fn agent_skills(agent: &str) -> PathBuf {
        Path::new(Self::AGENTS).join(agent).join(Self::SKILLS)
    }
}
