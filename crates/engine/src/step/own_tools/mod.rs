//! The tools that the engine runs itself. They are granted, approved and recorded like any other.

mod ask_user;
pub(super) mod choosing;
pub(super) mod delegate;
pub(super) mod find_tools;
mod manage;
mod processes;
pub(super) mod read_result;
mod worker_skill;
pub(super) mod workers;

use std::sync::LazyLock;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use skillwire_protocol::ToolSpec;
use skillwire_state::management::{self, Management};
use skillwire_tools::{HostTool, Reach, Rejection};

use super::handler::Handler;

/// Makes a handler from the tool's name and the call's arguments.
type Parse = fn(&str, &Value) -> serde_json::Result<Box<dyn Handler>>;

static TOOLS: LazyLock<Vec<(HostTool, Parse)>> = LazyLock::new(|| {
    let mut tools: Vec<(HostTool, Parse)> = vec![
        (choosing::find_tool(), parse::<choosing::Find>),
        (choosing::activate_tool(), parse::<choosing::Activate>),
        (delegate::tool(), parse::<delegate::Delegate>),
        (ask_user::tool(), parse::<ask_user::Ask>),
        (workers::tool(), parse::<workers::Split>),
        (processes::read_tool(), parse::<processes::Read>),
        (processes::stop_tool(), parse::<processes::Stop>),
        (find_tools::tool(), parse::<find_tools::Find>),
        (read_result::tool(), parse::<read_result::ReadResult>),
    ];
    let manage: Parse = |name, arguments| Ok(Box::new(Management::parse(name, arguments)?));
    tools.extend(management::tools().map(|tool| (tool, manage)));
    tools
});

/// What the toolbox needs in order to grant and show them.
pub fn host_tools() -> Vec<HostTool> {
    TOOLS.iter().map(|(tool, _)| tool.clone()).collect()
}

pub(super) fn handler(name: &str, arguments: &Value) -> Result<Box<dyn Handler>, Rejection> {
    let known = TOOLS.iter().find(|(tool, _)| tool.spec.name == name);
    let (_, parse) = known.ok_or_else(|| Rejection::Refused(format!("There is no tool named {name}.")))?;
    parse(name, arguments)
        .map_err(|error| Rejection::Invalid(format!("The arguments do not fit {name}: {error}")))
}

fn parse<H: Handler + DeserializeOwned + 'static>(
    _: &str,
    arguments: &Value,
) -> serde_json::Result<Box<dyn Handler>> {
    Ok(Box::new(H::deserialize(arguments)?))
}

/// A tool with no effects of its own.
fn describe(name: &str, reach: Reach, description: &str, properties: Value, required: &[&str]) -> HostTool {
    let parameters = json!({ "type": "object", "properties": properties, "required": required });
    HostTool {
        spec: ToolSpec { name: name.into(), description: description.into(), parameters },
        effects: false,
        reach,
    }
}

fn text(description: &str) -> Value {
    json!({ "type": "string", "description": description })
}

fn texts(description: &str) -> Value {
    json!({ "type": "array", "items": { "type": "string" }, "description": description })
}
