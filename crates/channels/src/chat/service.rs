//! The trait that Telegram and Discord implement for the shared bot code.

use std::sync::Arc;
use std::time::Duration;

use reqwest::Response;
use skillwire_engine::EngineError;
use skillwire_store::{RemoteFile, StoreError};
use url::Url;

use super::buttons::Button;
use super::commands::Command;
use super::http::Http;
use super::{Bot, Upload};

pub trait Service: Sized + Send + Sync + 'static {
    /// The text of one message.
    type Part: Send + Sync;

    /// The most requests that a bot may make in a second.
    const REQUESTS_PER_SECOND: u32;
    /// How often the sign of typing has to be renewed.
    const TYPING_EVERY: Duration;
    /// For how long the service drops a message that repeats an earlier one's nonce.
    const REMEMBERS_NONCES: Duration;
    const LONGEST_DESCRIPTION: usize;
    /// What stands for a hyphen in the name of a command.
    const HYPHEN: &str;
    /// A person can have a menu of commands that nobody else sees.
    const HAS_PERSONAL_MENUS: bool;
    /// The largest file that any bot may send, in bytes.
    const LARGEST_UPLOAD: u64;

    /// Logs in, and finds out which bot the token belongs to.
    fn connect(
        http: Arc<Http>,
        url: Option<&Url>,
        token: &str,
    ) -> impl Future<Output = Result<Self, Fault>> + Send;

    fn account(&self) -> &str;

    /// Hands the bot what arrives, until something goes wrong.
    fn listen(bot: &Arc<Bot<Self>>) -> impl Future<Output = Result<std::convert::Infallible, Fault>> + Send;

    /// The messages that show the text, none of them blank.
    fn parts(text: Text<'_>) -> Vec<Self::Part>;

    /// Sends at once: the caller has waited for its turn. Gives the pause before the chat's next message.
    fn send(&self, message: Outgoing<'_, Self::Part>)
    -> impl Future<Output = Result<Duration, Fault>> + Send;

    /// As [`Self::send`], for a file.
    fn send_file(
        &self,
        chat: &str,
        file: Upload,
        nonce: &str,
    ) -> impl Future<Output = Result<Duration, Fault>> + Send;

    /// Begins to download a file of the message that has this origin.
    fn download(
        &self,
        chat: &str,
        origin: &str,
        file: &RemoteFile,
    ) -> impl Future<Output = Result<Response, Fault>> + Send;

    fn show_typing(&self, chat: &str) -> impl Future<Output = Result<(), Fault>> + Send;

    /// Sets one person's menu, or the one that everyone sees. With no commands, it is removed.
    fn register(
        &self,
        commands: &[Command],
        person: Option<&str>,
    ) -> impl Future<Output = Result<(), Fault>> + Send;
}

#[derive(Clone, Copy)]
pub enum Text<'a> {
    Markdown(&'a str),
    Plain(&'a str),
    /// A heading, and below it a text that must show character for character.
    Verbatim {
        title: &'a str,
        text: &'a str,
    },
}

pub struct Outgoing<'a, Part> {
    pub chat: &'a str,
    pub part: &'a Part,
    pub buttons: &'a [Button],
    /// The same whenever this message is tried again. At most 25 characters.
    pub nonce: &'a str,
}

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("the service asks for a pause of {} s", .0.as_secs())]
    Limited(Duration),
    /// The request had no effect, and may work later.
    #[error("{0}")]
    Unavailable(String),
    /// No answer came, so the request may or may not have had its effect.
    #[error("{0}")]
    Unanswered(String),
    /// The same request will never work.
    #[error("{0}")]
    Refused(String),
    #[error("the service does not accept the bot's token")]
    Unauthorized,
}

impl From<EngineError> for Fault {
    fn from(error: EngineError) -> Self {
        Self::Unavailable(error.to_string())
    }
}

impl From<StoreError> for Fault {
    fn from(error: StoreError) -> Self {
        EngineError::from(error).into()
    }
}

/// Exponential backoff: pauses that double while a fault lasts.
pub struct Backoff(Duration);

impl Backoff {
    const FIRST: Duration = Duration::from_millis(500);
    const LONGEST: Duration = Duration::from_secs(120);
    /// Discord blocks an address that keeps trying a bad token.
    const AFTER_BAD_TOKEN: Duration = Duration::from_secs(3600);

    pub fn new() -> Self {
        Self(Self::FIRST)
    }

    pub fn after(&mut self, fault: &Fault) -> Duration {
        match fault {
            Fault::Limited(pause) => *pause,
            Fault::Unauthorized => Self::AFTER_BAD_TOKEN,
            _ => self.next(),
        }
    }

    pub fn next(&mut self) -> Duration {
        let doubled = (self.0 * 2).min(Self::LONGEST);
        std::mem::replace(&mut self.0, doubled)
    }
}
