//! What every part of a run works with: its context, its result, and the ways in which it can stop short.

mod approvals;
pub(crate) mod changes;
mod context;
pub(crate) mod delivery;
mod earlier;
mod fan_out;
mod files;
mod halt;
mod line;
mod named_files;
mod processes;
mod resources;
mod tool_index;
mod turn_cache;

use skillwire_protocol::{Content, Cut, FileInfo, Port};

pub(crate) use self::approvals::Question;
pub(crate) use self::context::{RunContext, expose};
pub(crate) use self::earlier::{Earlier, is_turn};
pub(crate) use self::fan_out::{Width, fan_out};
pub(crate) use self::files::merge_files;
pub(crate) use self::halt::{Halt, RunFailure};
pub(crate) use self::line::{Lines, Ticket, room_for_messages, steered};
pub(crate) use self::processes::{Processes, Tracked};
pub(crate) use self::resources::Resources;
pub(crate) use self::tool_index::{ToolIndex, ToolIndexCache};

/// What a step gives.
#[derive(Debug, Default)]
pub(crate) struct Output {
    pub content: Content,
    /// The files that go on with it.
    pub files: Vec<FileInfo>,
    /// The way out, when it is not the usual one.
    pub port: Option<Port>,
    /// The limit at which the reply stopped short.
    pub cut: Option<Cut>,
}

impl Output {
    pub fn through(port: Port, text: String) -> Self {
        Self { port: Some(port), ..text.into() }
    }
}

impl From<String> for Output {
    fn from(text: String) -> Self {
        Self { content: text.into(), ..Self::default() }
    }
}
