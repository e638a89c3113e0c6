//! Checks that a valid configuration can work now: its variables are set, its skills exist and its tokens are accepted.

use skillwire_catalog::Catalog;
use skillwire_engine::EngineError;
use skillwire_protocol::{ChatService, Severity};
use skillwire_state::find_pipeline;

use crate::discord::Discord;
use crate::telegram::Telegram;
use crate::{ChannelConfig, ChannelsConfig, ConfigError, chat};

impl ChannelsConfig {
    pub fn problems(&self, catalog: &Catalog) -> Vec<(Severity, ConfigError)> {
        let mut found = Vec::new();
        let mut note = |severity, section, name: &str, cause: Option<String>| {
            found
                .extend(cause.map(|cause| (severity, ConfigError { section, name: name.to_owned(), cause })));
        };
        // A variable is only a warning, because the server may be started in another environment.
        for (name, channel) in &self.channels {
            note(Severity::Warning, "channels", name, channel.token().err());
        }
        for schedule in self.all_schedules().filter(|schedule| schedule.config.enabled) {
            note(Severity::Error, "schedules", &schedule.config.name, schedule.target(catalog).err());
        }
        for (name, hook) in &self.webhooks {
            note(Severity::Warning, "webhooks", name, hook.secret().err());
            note(Severity::Error, "webhooks", name, missing_pipeline(catalog, &hook.pipeline));
        }
        found
    }
}

impl ChannelConfig {
    /// Asks the service whose token this is, and gives the bot's user name.
    pub async fn try_token(&self, name: &str) -> Result<String, String> {
        match self.service(name).ok_or("its `kind` is not known")? {
            ChatService::Telegram => chat::account::<Telegram>(self).await,
            ChatService::Discord => chat::account::<Discord>(self).await,
        }
    }
}

pub fn missing_pipeline(catalog: &Catalog, name: &str) -> Option<String> {
    find_pipeline(catalog, name).is_none().then(|| EngineError::not_found("pipeline", name).to_string())
}
