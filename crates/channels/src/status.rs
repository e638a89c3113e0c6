//! The state of each channel, as clients see it.

use std::sync::Arc;

use skillwire_protocol::{BotInfo, BotState, ChannelInfo, ChatService, Origin};
use skillwire_state::LiveState;
use tokio::sync::watch;

use crate::ChannelsConfig;

pub struct Statuses(watch::Sender<Vec<ChannelInfo>>);

/// The handle through which one bot reports its state.
pub struct Status {
    all: watch::Sender<Vec<ChannelInfo>>,
    channel: String,
}

impl Statuses {
    pub fn publish(live: Arc<LiveState>) -> Self {
        let (all, mut changes) = watch::channel(Vec::new());
        tokio::spawn(async move {
            while changes.changed().await.is_ok() {
                let live = Arc::clone(&live);
                let channels = changes.borrow_and_update().clone();
                // It waits for any reload of the skills.
                let _ = tokio::task::spawn_blocking(move || live.set_channels(channels)).await;
            }
        });
        Self(all)
    }

    /// Lists the configured channels. Those that were there before keep their state.
    pub fn list(&self, config: &ChannelsConfig) {
        self.0.send_if_modified(|all| {
            let bots = config.channels.iter().filter_map(|(name, channel)| {
                let service = channel.service(name)?;
                let earlier = all.iter().find(|info| info.id == *name);
                let (state, account) = match earlier.and_then(|info| info.bot.as_ref()) {
                    Some(bot) => (bot.state, bot.account.clone()),
                    None => (BotState::Connecting, None),
                };
                Some(ChannelInfo {
                    id: name.clone(),
                    label: label(service, name),
                    problem: earlier.and_then(|info| info.problem.clone()),
                    bot: Some(BotInfo { service, agent: channel.agent.clone(), state, account }),
                })
            });
            let others = [
                (Origin::Schedule.as_str(), "Schedules", config.schedules.len()),
                (Origin::Webhook.as_str(), "Webhooks", config.webhooks.len()),
            ];
            let others = others.into_iter().filter(|(.., count)| *count > 0).map(|(id, label, _)| {
                ChannelInfo { id: id.into(), label: label.into(), problem: None, bot: None }
            });
            let listed: Vec<_> = bots.chain(others).collect();
            std::mem::replace(all, listed) != *all
        });
    }

    pub fn of(&self, channel: &str) -> Status {
        Status { all: self.0.clone(), channel: channel.to_owned() }
    }
}

fn label(service: ChatService, name: &str) -> String {
    let service = match service {
        ChatService::Telegram => "Telegram",
        ChatService::Discord => "Discord",
    };
    if service.eq_ignore_ascii_case(name) { service.into() } else { format!("{service} ({name})") }
}

impl Status {
    pub fn set(&self, state: BotState, problem: Option<String>) {
        self.edit(|bot, shown| (bot.state, *shown) = (state, problem));
    }

    pub fn set_account(&self, account: &str) {
        self.edit(|bot, _| bot.account = Some(account.to_owned()));
    }

    /// How the latest send went. A fault in the connection matters more, and stays on show.
    pub fn set_sending(&self, problem: Option<String>) {
        self.edit(|bot, shown| {
            if bot.state != BotState::Failed {
                *shown = problem;
            }
        });
    }

    fn edit(&self, edit: impl FnOnce(&mut BotInfo, &mut Option<String>)) {
        self.all.send_if_modified(|all| {
            let Some(info) = all.iter_mut().find(|info| info.id == self.channel) else { return false };
            let before = info.clone();
            if let Some(bot) = &mut info.bot {
                edit(bot, &mut info.problem);
            }
            if let Some(problem) = info.problem.as_ref().filter(|_| info.problem != before.problem) {
                tracing::warn!(target: "channels", "{}: {problem}", self.channel);
            }
            *info != before
        });
    }
}
