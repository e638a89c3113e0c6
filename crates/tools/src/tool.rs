//! One tool: what the model is shown, and how its arguments become a job.

use std::sync::Arc;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde::de::DeserializeOwned;
use serde_json::Value;
use skillwire_protocol::{MemoryKind, Reads, ToolSpec};

use crate::call::{Job, Rejection};
use crate::grant::Bounds;

/// A tool that the engine runs itself. It is granted, shown and refused like any other.
#[derive(Debug, Clone)]
pub struct HostTool {
    pub spec: ToolSpec,
    pub effects: bool,
    pub reach: Reach,
}

/// All that the rest of Skillwire has to know of a tool, so that nothing goes by its name.
#[derive(Debug, Clone, Copy, Default)]
pub struct ToolFacts {
    pub effects: bool,
    pub reach: Reach,
    pub reads: Option<Reads>,
    pub artifact: Option<Artifact>,
    /// A result may fill the model's context. Those of other tools are cut to one page.
    pub long_results: bool,
}

/// What later runs can recall of a call.
#[derive(Debug, Clone, Copy)]
pub struct Artifact {
    pub kind: MemoryKind,
    /// The argument that names it.
    pub title: &'static str,
    /// The argument that has its text. With none, that is the call's result.
    pub text: Option<&'static str>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Reach {
    #[default]
    /// Obeys allow lists.
    Listed,
    /// Obeys allow lists, but `requires.tools` does not hide it in chat.
    Management,
    /// Only when the request names it, and then whatever the allow lists say. Denials still hold.
    OnRequest,
}

pub(crate) type Prepare = Arc<dyn Fn(Value, &Bounds) -> Result<Box<dyn Job>, Rejection> + Send + Sync>;

#[derive(Clone)]
pub(crate) struct Tool {
    pub spec: Arc<ToolSpec>,
    pub group: String,
    pub facts: ToolFacts,
    /// Checking its arguments looks at the disk.
    pub takes_paths: bool,
    /// Why it cannot be used now, and how to connect it.
    pub unavailable: Option<String>,
    pub origin: Option<McpOrigin>,
    /// None for a tool that the engine runs.
    pub prepare: Option<Prepare>,
}

#[derive(Clone)]
pub(crate) struct McpOrigin {
    pub server: String,
    /// The server's own name for the tool. None stands for a server whose tools are not known yet.
    pub tool: Option<String>,
    /// The server has neither connected nor failed yet.
    pub starting: bool,
}

impl Tool {
    /// A tool whose schema comes from the type of its arguments.
    pub fn built_in<A: DeserializeOwned + JsonSchema, J: Job + 'static>(
        group: &str,
        name: &str,
        description: &str,
        prepare: impl Fn(A, &Bounds) -> Result<J, Rejection> + Send + Sync + 'static,
    ) -> Self {
        let spec = ToolSpec { name: name.into(), description: description.into(), parameters: schema::<A>() };
        Self {
            spec: Arc::new(spec),
            group: group.into(),
            facts: ToolFacts::default(),
            takes_paths: false,
            unavailable: None,
            origin: None,
            prepare: Some(Arc::new(move |arguments, bounds| {
                let arguments = serde_path_to_error::deserialize(arguments)
                    .map_err(|error| Rejection::invalid(format!("Wrong arguments: {error}")))?;
                Ok(Box::new(prepare(arguments, bounds)?))
            })),
        }
    }

    pub fn with_effects(mut self) -> Self {
        self.facts.effects = true;
        self
    }

    pub fn reading(mut self, reads: Reads) -> Self {
        self.facts.reads = Some(reads);
        self
    }

    pub fn with_long_results(mut self) -> Self {
        self.facts.long_results = true;
        self
    }

    pub fn remembered_as(
        mut self,
        kind: MemoryKind,
        title: &'static str,
        text: Option<&'static str>,
    ) -> Self {
        self.facts.artifact = Some(Artifact { kind, title, text });
        self
    }

    /// Whether it only holds the place of an MCP server whose tools are not known.
    pub fn stands_in(&self) -> bool {
        self.origin.as_ref().is_some_and(|origin| origin.tool.is_none())
    }

    pub fn is_starting(&self) -> bool {
        self.origin.as_ref().is_some_and(|origin| origin.starting)
    }

    pub fn name(&self) -> &str {
        &self.spec.name
    }
}

impl From<HostTool> for Tool {
    fn from(host: HostTool) -> Self {
        Self {
            spec: Arc::new(host.spec),
            group: "agent".into(),
            facts: ToolFacts {
                effects: host.effects,
                reach: host.reach,
                long_results: true,
                ..ToolFacts::default()
            },
            takes_paths: false,
            unavailable: None,
            origin: None,
            prepare: None,
        }
    }
}

/// The plain part of JSON Schema, which every provider accepts.
fn schema<A: JsonSchema>() -> Value {
    let plain = RecursiveTransform(|schema: &mut schemars::Schema| {
        for key in ["$schema", "title", "format", "default", "additionalProperties"] {
            schema.remove(key);
        }
        if let Some(kind) = schema.get_mut("type")
            && let Some(first) = kind.get(0).cloned()
        {
            *kind = first;
        }
    });
    let settings = SchemaSettings::default().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    settings.with_transform(plain).into_generator().into_root_schema_for::<A>().to_value()
}
