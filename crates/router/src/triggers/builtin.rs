//! The commands that the host answers itself.

use skillwire_protocol::CommandInfo;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Builtin {
    Help,
    /// `/skills` or `/skill list`.
    Skills {
        filter: String,
    },
    /// `/skill NAME`, with the message that follows the name.
    Pin {
        name: String,
        rest: String,
    },
    NewSession,
    /// `/compact`, with what the summary is to keep above all.
    Compact {
        focus: String,
    },
    /// A built-in command with arguments that it does not take. `command` is how to write it.
    Usage {
        command: &'static str,
    },
}

impl Builtin {
    pub fn parse(name: &str, arguments: &str) -> Option<Self> {
        let (first, rest) = arguments.split_once(char::is_whitespace).unwrap_or((arguments, ""));
        let rest = rest.trim_start().to_owned();
        Some(match (name, first.to_lowercase().as_str()) {
            ("help", _) => Self::Help,
            ("compact", _) => Self::Compact { focus: arguments.to_owned() },
            ("skills", _) => Self::Skills { filter: arguments.to_owned() },
            ("skill", "") => Self::Usage { command: "/skill NAME" },
            ("skill", "list") => Self::Skills { filter: rest },
            ("skill", _) => Self::Pin { name: first.to_owned(), rest },
            // Phones turn two hyphens into a dash.
            ("session", "--new" | "—new" | "–new" | "new") if rest.is_empty() => Self::NewSession,
            ("session", _) => Self::Usage { command: "/session --new" },
            _ => return None,
        })
    }
}

pub fn builtin_commands() -> Vec<CommandInfo> {
    [
        ("help", "Show the commands"),
        ("skills", "List the skills, or those that match a word"),
        ("skill", "Pin a skill for this conversation: /skill NAME"),
        ("compact", "Summarise the conversation so far, to make room"),
        ("session", "Start a new conversation: /session --new"),
    ]
    .map(|(name, description)| CommandInfo { name: name.into(), description: description.into(), path: None })
    .into()
}
