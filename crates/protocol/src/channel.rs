//! Schedules, webhooks, and the people who may talk to a bot.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use utoipa::ToSchema;

use crate::{Run, RunStatus};

/// The part of a channel that only Telegram and Discord have.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct BotInfo {
    pub service: ChatService,
    pub agent: String,
    pub state: BotState,
    /// The bot's user name, once it has connected.
    pub account: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
#[serde(rename_all = "snake_case")]
pub enum ChatService {
    Telegram,
    Discord,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
#[serde(rename_all = "snake_case")]
pub enum BotState {
    Connecting,
    Connected,
    /// Another server on the same database holds the channel.
    Standby,
    /// The channel's `problem` says why.
    Failed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    /// Wrote to the bot, and is ignored until paired.
    Requested,
    Paired,
    /// In the channel's `allow` list, which only the configuration changes.
    Listed,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct Person {
    pub channel: String,
    /// The service's id for the person.
    pub id: String,
    /// What they call themselves. Anyone can take any name.
    pub name: Option<String>,
    /// The chat in which they first wrote.
    pub chat: Option<String>,
    pub access: Access,
    /// When they asked or were paired.
    pub since: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct PersonList {
    pub people: Vec<Person>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct ScheduleInfo {
    pub name: String,
    /// As written, such as `0 8 * * *` or `@every 5m`.
    pub schedule: String,
    pub timezone: String,
    pub enabled: bool,
    pub agent: String,
    pub skill: Option<String>,
    pub pipeline: Option<String>,
    /// Where the result goes.
    pub channel: Option<String>,
    pub next: Option<u64>,
    pub last: Option<Run>,
    /// Why it cannot run, or why its latest firing started nothing.
    pub problem: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct ScheduleList {
    pub schedules: Vec<ScheduleInfo>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct WebhookInfo {
    pub name: String,
    /// What to POST to, such as `/hooks/deploy`.
    pub path: String,
    pub pipeline: String,
    pub agent: String,
    /// Where the result goes.
    pub channel: Option<String>,
    /// The run that its latest call started.
    pub last: Option<Run>,
    pub problem: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct WebhookList {
    pub webhooks: Vec<WebhookInfo>,
}

/// All that a webhook's caller learns of the run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct WebhookReceipt {
    pub id: String,
    pub status: RunStatus,
    pub output: Option<String>,
    /// The texts of its `step.notice` events, once it has ended.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<_>", optional)]
    pub notices: Vec<String>,
}
