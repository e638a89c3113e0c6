//! `channels`, `schedules` and `webhooks` in the configuration.

use std::collections::HashSet;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use skillwire_protocol::ChatService;
use skillwire_state::DEFAULT_AGENT;
use skillwire_state::chats::{ChatAddress, is_reserved_channel};
use url::Url;

use crate::schedule::Schedule;
use crate::secret::{Secret, Source};

const LONGEST_NAME: usize = 64;
const SHORTEST_SECRET: usize = 16;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct ChannelsConfig {
    pub channels: IndexMap<String, ChannelConfig>,
    pub schedules: Vec<ScheduleConfig>,
    pub webhooks: IndexMap<String, WebhookConfig>,
}

#[derive(Debug, thiserror::Error)]
#[error("{section}.{name}: {cause}")]
pub struct ConfigError {
    pub(crate) section: &'static str,
    pub(crate) name: String,
    pub(crate) cause: String,
}

/// A Telegram or Discord bot.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ChannelConfig {
    /// Needed unless the channel's name is `telegram` or `discord`.
    kind: Option<Kind>,
    token: Option<Secret>,
    /// The environment variable that holds the token.
    token_env: Option<String>,
    #[serde(default = "default_agent")]
    pub(crate) agent: String,
    /// The ids of the people who may talk to the bot, beyond those who are paired from the page.
    #[serde(default)]
    pub(crate) allow: Vec<Id>,
    /// The chats that skills and pipelines may send to. The first gets what names only the channel.
    #[serde(default)]
    chats: Vec<Id>,
    /// Offer the skills as the bot's commands, to those who may talk to it.
    #[serde(default = "yes")]
    pub(crate) commands: bool,
    /// The address of the service's API, for a proxy or a Bot API server of your own.
    #[schemars(with = "Option<String>")]
    pub(crate) api_url: Option<Url>,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Telegram,
    Discord,
}

/// The id of a person or a chat, with or without quotes.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a numeric id")]
pub(crate) enum Id {
    Number(i64),
    Text(String),
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ScheduleConfig {
    pub(crate) name: String,
    /// Makes no difference: every schedule runs under an agent.
    r#type: Option<ScheduleType>,
    /// A cron expression, a name such as `@daily`, or an interval such as `@every 5m`.
    pub(crate) schedule: String,
    /// An IANA name, such as `Europe/Oslo`. The default is the system's.
    pub(crate) timezone: Option<String>,
    /// The default is the skill with the trigger `schedule:NAME`.
    pub(crate) skill: Option<String>,
    pub(crate) pipeline: Option<String>,
    /// What the skill or pipeline is given. The default says which schedule fired, and when.
    pub(crate) message: Option<String>,
    #[serde(default = "default_agent")]
    pub(crate) agent: String,
    /// Where approvals and the result go: `CHANNEL` or `CHANNEL:CHAT`.
    pub(crate) channel: Option<String>,
    #[serde(default)]
    pub(crate) missed: Missed,
    #[serde(default = "yes")]
    pub(crate) enabled: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum ScheduleType {
    Agent,
    System,
}

/// What becomes of firings that fell due while no server was running.
#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Missed {
    /// One run makes up for all of them.
    #[default]
    Run,
    Skip,
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WebhookConfig {
    pub(crate) pipeline: String,
    /// At least 16 characters.
    secret: Option<Secret>,
    /// The environment variable that holds the secret.
    secret_env: Option<String>,
    #[serde(default = "default_agent")]
    pub(crate) agent: String,
    /// Where approvals and the result go: `CHANNEL` or `CHANNEL:CHAT`.
    pub(crate) channel: Option<String>,
}

fn default_agent() -> String {
    DEFAULT_AGENT.into()
}

fn yes() -> bool {
    true
}

impl std::fmt::Display for Id {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Number(number) => number.fmt(formatter),
            Self::Text(text) => text.trim().fmt(formatter),
        }
    }
}

impl ChannelConfig {
    pub(crate) fn chats(&self) -> impl Iterator<Item = String> {
        self.chats.iter().map(Id::to_string)
    }

    pub(crate) fn service(&self, name: &str) -> Option<ChatService> {
        match (self.kind, name) {
            (Some(Kind::Telegram), _) | (None, "telegram") => Some(ChatService::Telegram),
            (Some(Kind::Discord), _) | (None, "discord") => Some(ChatService::Discord),
            _ => None,
        }
    }

    fn source(&self) -> Source<'_> {
        Source { key: "token", written: self.token.as_ref(), variable: self.token_env.as_deref() }
    }

    pub(crate) fn token(&self) -> Result<String, String> {
        let token = self.source().read()?;
        // Discord's documentation shows tokens with this prefix.
        let token = token.strip_prefix("Bot ").unwrap_or(&token);
        let fits =
            !token.is_empty() && token.chars().all(|c| c.is_ascii_alphanumeric() || ":._-".contains(c));
        fits.then(|| token.to_owned())
            .ok_or_else(|| "the token is empty, or has characters that no bot token has".into())
    }

    pub(crate) fn lists(&self, person: &str) -> bool {
        self.allow.iter().any(|id| id.to_string() == person)
    }

    fn check(&self, name: &str) -> Result<(), String> {
        let service =
            self.service(name).ok_or("say which service it is, with `kind: telegram` or `kind: discord`")?;
        if is_reserved_channel(name) {
            return Err("that name has a meaning already. Choose another".into());
        }
        if let Some(id) = self.allow.iter().find(|id| id.to_string().parse::<u64>().is_err()) {
            return Err(format!(
                "`allow` takes numeric user ids, not \"{id}\". The page shows the id of whoever writes to the bot"
            ));
        }
        if self.api_url.as_ref().is_some_and(|url| !matches!(url.scheme(), "http" | "https")) {
            return Err("`api_url` starts with http:// or https://".into());
        }
        self.chats.iter().try_for_each(|chat| check_chat(service, &chat.to_string()))?;
        self.source().check()
    }
}

impl WebhookConfig {
    fn source(&self) -> Source<'_> {
        Source { key: "secret", written: self.secret.as_ref(), variable: self.secret_env.as_deref() }
    }

    pub(crate) fn secret(&self) -> Result<String, String> {
        let secret = self.source().read()?;
        let long_enough = secret.len() >= SHORTEST_SECRET;
        long_enough
            .then_some(secret)
            .ok_or_else(|| format!("the secret must have at least {SHORTEST_SECRET} characters"))
    }
}

fn check_chat(service: ChatService, chat: &str) -> Result<(), String> {
    let valid = match service {
        ChatService::Telegram => crate::telegram::chat_and_topic(chat).is_some(),
        ChatService::Discord => chat.parse::<u64>().is_ok(),
    };
    valid.then_some(()).ok_or_else(|| format!("{chat:?} is not the numeric id of a chat"))
}

impl ChannelsConfig {
    /// Finds what is wrong whatever the skills and the environment hold.
    pub fn validate(&self, is_agent: impl Fn(&str) -> bool) -> Result<(), ConfigError> {
        let entry = |section, name: &str, agent: &str, channel: Option<&str>, own: Result<(), String>| {
            let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
            let result = if name.is_empty() || name.len() > LONGEST_NAME || !name.chars().all(is_plain) {
                Err(format!("a name is 1 to {LONGEST_NAME} letters, digits, - and _"))
            } else if !is_agent(agent) {
                Err(format!("there is no agent named {agent:?} under `agents`"))
            } else {
                own.and_then(|()| self.reply_to(channel).map(drop))
            };
            result.map_err(|cause| ConfigError { section, name: name.to_owned(), cause })
        };
        let mut tokens = HashSet::new();
        for (name, channel) in &self.channels {
            let shared = channel.token().is_ok_and(|token| !tokens.insert(token));
            let own =
                if shared { Err("another channel has the same token".into()) } else { channel.check(name) };
            entry("channels", name, &channel.agent, None, own)?;
        }
        let mut names = HashSet::new();
        for config in &self.schedules {
            let own = match names.insert(&config.name) {
                true => Schedule::new(config.clone(), None).map(drop),
                false => Err("another schedule has the same name".into()),
            };
            entry("schedules", &config.name, &config.agent, config.channel.as_deref(), own)?;
        }
        for (name, hook) in &self.webhooks {
            let own = hook
                .source()
                .check()
                .and_then(|()| hook.secret.as_ref().map_or(Ok(()), |_| hook.secret().map(drop)));
            entry("webhooks", name, &hook.agent, hook.channel.as_deref(), own)?;
        }
        Ok(())
    }

    /// The chat that a schedule's or a webhook's `channel` means. The operator wrote it, so it can be any.
    pub(crate) fn reply_to(&self, written: Option<&str>) -> Result<Option<String>, String> {
        let Some(written) = written else { return Ok(None) };
        let named = ChatAddress::parse(written);
        let name = named.as_ref().map_or(written, |named| &named.channel);
        let channel = self
            .channels
            .get(name)
            .ok_or_else(|| format!("there is no channel named {name:?} under `channels`"))?;
        let chat = named
            .as_ref()
            .map(|named| named.chat.clone())
            .or_else(|| channel.chats.first().map(Id::to_string));
        let chat = chat.ok_or_else(|| {
            format!("say which chat, as `{name}:CHAT`, or list one in `channels.{name}.chats`")
        })?;
        channel.service(name).map_or(Ok(()), |service| check_chat(service, &chat))?;
        Ok(Some(ChatAddress { channel: name.to_owned(), chat }.to_string()))
    }

    pub(crate) fn all_schedules(&self) -> impl Iterator<Item = Schedule> {
        self.schedules.iter().filter_map(|config| {
            Schedule::new(config.clone(), self.reply_to(config.channel.as_deref()).ok()?).ok()
        })
    }

    /// Each channel, with the chats that skills and pipelines may send to.
    pub fn chats(&self) -> IndexMap<String, Vec<String>> {
        self.channels.iter().map(|(name, channel)| (name.clone(), channel.chats().collect())).collect()
    }

    pub fn secrets(&self) -> Vec<String> {
        let tokens = self.channels.values().map(ChannelConfig::token);
        tokens.chain(self.webhooks.values().map(WebhookConfig::secret)).flatten().collect()
    }
}
