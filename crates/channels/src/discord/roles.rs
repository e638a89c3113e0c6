//! The role that Discord makes for a bot on each server. It has the bot's name, so autocomplete often picks it.

use std::collections::HashMap;

use parking_lot::Mutex;

use super::Discord;
use crate::chat::Fault;

/// For each role that is known, whether it is the bot's.
#[derive(Default)]
pub struct Roles(Mutex<HashMap<String, bool>>);

impl Discord {
    /// The bot's own among these roles of a server.
    pub(super) async fn own_role<'a>(
        &self,
        guild: &str,
        roles: &'a [String],
    ) -> Result<Option<&'a String>, Fault> {
        if roles.iter().any(|role| !self.roles.0.lock().contains_key(role)) {
            let all = match self.api.get_patiently(&format!("/guilds/{guild}/roles")).await {
                // The bot has been removed from the server.
                Err(Fault::Refused(_)) => return Ok(None),
                all => all?,
            };
            let known = all.as_array().into_iter().flatten().filter_map(|role| {
                Some((role["id"].as_str()?.to_owned(), role["tags"]["bot_id"] == *self.id))
            });
            self.roles.0.lock().extend(known);
        }
        Ok(roles.iter().find(|role| self.roles.0.lock().get(*role) == Some(&true)))
    }
}
