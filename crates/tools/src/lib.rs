//! Built-in tools and the MCP client, behind grants.
//!
//! A [`Toolbox`] hands out immutable [`Toolset`]s. A toolset gives a [`Grant`], and only a grant makes a [`Call`].

mod call;
mod config;
mod content;
mod error;
mod exposure;
mod files;
mod grant;
mod mcp;
mod names;
mod needs;
mod sandbox;
mod secrets;
mod skill_keys;
mod text;
mod tool;
mod toolbox;
mod toolset;
mod web;

pub use call::{Call, Rejection, ToolOutput};
pub use config::*;
pub use error::{GrantError, ToolsError};
pub use exposure::Exposure;
pub use files::{Bundle, Workspace};
pub use grant::{Grant, GrantRequest, Scope};
pub use names::{FIND_TOOLS, READ_PROCESS, READ_RESULT, RUN_COMMAND, STOP_PROCESS};
pub use needs::Needs;
pub use sandbox::{Connection, Environments, HostQuestion, Launch, Process, SkillEnvironment};
pub use skill_keys::SkillKeys;
pub use skillwire_sandbox::{Observer, why_unavailable as why_no_sandbox};
pub use text::{MAX_OUTPUT_BYTES, page_of};
pub use tool::{Artifact, HostTool, Reach, ToolFacts};
pub use toolbox::Toolbox;
pub use toolset::Toolset;
