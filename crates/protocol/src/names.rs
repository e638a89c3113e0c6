//! Values that are written as one short text, in events, files and the database.

use std::fmt::{self, Display, Formatter};
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use ts_rs::TS;
use utoipa::openapi::{RefOr, Schema};
use utoipa::{PartialSchema, ToSchema};

/// Serialises a type through its `Display`, and reads it through its `From<&str>`.
macro_rules! written_as_text {
    ($($name:ty),*) => {$(
        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                Ok(String::deserialize(deserializer)?.as_str().into())
            }
        }

        impl PartialSchema for $name {
            fn schema() -> RefOr<Schema> {
                String::schema()
            }
        }

        impl ToSchema for $name {}
    )*};
}

written_as_text!(StepPath, Port, Origin, Actor);

/// A step's name, which is the same whenever the run is resumed: `1` and `2` in a chain, the stage's id in a
/// pipeline, and `parent/child` for an item, a round, a sub-pipeline's stage or a hand-off.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, TS)]
#[ts(type = "string")]
pub struct StepPath(Arc<str>);

impl StepPath {
    /// The step `name` inside `parent`, or at the top of the run.
    pub fn within(parent: Option<&Self>, name: impl Display) -> Self {
        parent.map_or_else(|| Self(name.to_string().into()), |parent| parent.child(&name))
    }

    pub fn child(&self, name: impl Display) -> Self {
        Self(format!("{self}/{name}").into())
    }

    pub fn parent(&self) -> Option<Self> {
        self.0.rsplit_once('/').map(|(parent, _)| parent.into())
    }

    /// The paths of all the steps inside this one. `0` is the character after `/`.
    pub fn descendants(&self) -> Range<Self> {
        self.child("")..Self(format!("{self}0").into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<&str> for StepPath {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl Display for StepPath {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// A stage's way out, other than its usual one: `error`, `rejected`, `otherwise` or a branch's label.
#[derive(Debug, Clone, PartialEq, Eq, Hash, TS)]
#[ts(type = "string")]
pub enum Port {
    Error,
    /// An approval's. A branch has no such way out of its own, so it may use the word as a label.
    Rejected,
    Otherwise,
    Label(String),
}

impl Port {
    pub fn as_str(&self) -> &str {
        match self {
            Self::Error => "error",
            Self::Rejected => "rejected",
            Self::Otherwise => "otherwise",
            Self::Label(label) => label,
        }
    }
}

impl From<&str> for Port {
    fn from(text: &str) -> Self {
        let mut built_in = [Self::Error, Self::Rejected, Self::Otherwise].into_iter();
        built_in.find(|port| port.as_str() == text).unwrap_or_else(|| Self::Label(text.into()))
    }
}

impl Display for Port {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}

/// The channel that a message came by: `web`, `cli`, `api`, `mcp`, `schedule`, `webhook` or a bot's name.
#[derive(Debug, Clone, Default, PartialEq, Eq, TS)]
#[ts(type = "string")]
pub enum Origin {
    Web,
    Cli,
    #[default]
    Api,
    Mcp,
    Schedule,
    Webhook,
    Bot(String),
}

impl Origin {
    /// Its callers read the answer from the run itself.
    pub fn is_direct(&self) -> bool {
        matches!(self, Self::Web | Self::Cli | Self::Api)
    }

    pub fn as_str(&self) -> &str {
        match self {
            Self::Web => "web",
            Self::Cli => "cli",
            Self::Api => "api",
            Self::Mcp => "mcp",
            Self::Schedule => "schedule",
            Self::Webhook => "webhook",
            Self::Bot(name) => name,
        }
    }
}

impl From<&str> for Origin {
    fn from(text: &str) -> Self {
        let mut built_in =
            [Self::Web, Self::Cli, Self::Api, Self::Mcp, Self::Schedule, Self::Webhook].into_iter();
        built_in.find(|origin| origin.as_str() == text).unwrap_or_else(|| Self::Bot(text.into()))
    }
}

impl Display for Origin {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}

/// Who starts a run or answers an approval: `owner`, `token:NAME`, `person:CHANNEL:ID`, `webhook:NAME` or
/// `schedule:NAME`.
#[derive(Debug, Clone, Default, PartialEq, Eq, TS)]
#[ts(type = "string")]
pub enum Actor {
    /// Whoever has the home's own token, in the page, the terminal or a program.
    #[default]
    Owner,
    Token(String),
    /// Someone who talks to a bot, by the service's id for them.
    Person {
        channel: String,
        id: String,
    },
    Webhook(String),
    Schedule(String),
}

impl From<&str> for Actor {
    fn from(text: &str) -> Self {
        match text.split_once(':').unwrap_or((text, "")) {
            ("owner", "") => Self::Owner,
            ("person", rest) => {
                let (channel, id) = rest.split_once(':').unwrap_or((rest, ""));
                Self::Person { channel: channel.into(), id: id.into() }
            }
            ("webhook", name) => Self::Webhook(name.into()),
            ("schedule", name) => Self::Schedule(name.into()),
            (_, name) => Self::Token(name.into()),
        }
    }
}

impl Display for Actor {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Owner => formatter.write_str("owner"),
            Self::Token(name) => write!(formatter, "token:{name}"),
            Self::Person { channel, id } => write!(formatter, "person:{channel}:{id}"),
            Self::Webhook(name) => write!(formatter, "webhook:{name}"),
            Self::Schedule(name) => write!(formatter, "schedule:{name}"),
        }
    }
}
