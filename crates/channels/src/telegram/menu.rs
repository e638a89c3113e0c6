//! A menu of commands that Telegram takes. Besides its documented limits it has one on the whole menu, which people
//! have measured at between 4,000 and 5,000 bytes of text.

use serde_json::{Value, json};

use super::{Api, Telegram};
use crate::chat::commands::Command;
use crate::chat::split::shortened;
use crate::chat::{Fault, Service};

/// Of names and descriptions. The smaller sizes are for a limit that has changed.
const MOST_BYTES: [usize; 3] = [4000, 2000, 1000];
const TOO_LARGE: &str = "BOT_COMMANDS_TOO_MUCH";
const SHORTEST_DESCRIPTION: usize = 8;

pub(super) async fn set(api: &Api, commands: &[Command], scope: Option<Value>) -> Result<(), Fault> {
    let mut result = Ok(());
    for bytes in MOST_BYTES {
        let menu = json!({ "commands": fitted(commands, bytes), "scope": scope });
        result = api.call("setMyCommands", menu).await.map(drop);
        if !matches!(&result, Err(Fault::Refused(cause)) if cause.contains(TOO_LARGE)) {
            break;
        }
    }
    result
}

/// The longest descriptions give way first, and only then the last commands.
fn fitted(commands: &[Command], most_bytes: usize) -> Vec<Value> {
    let within = |limit: usize| {
        let mut total = 0;
        commands.iter().map_while(move |command| {
            let description = shortened(&command.description, limit);
            total += command.name.len() + description.len();
            (total <= most_bytes).then(|| json!({ "command": command.name, "description": description }))
        })
    };
    let mut limits = (SHORTEST_DESCRIPTION..=Telegram::LONGEST_DESCRIPTION).rev().step_by(4);
    let limit = limits.find(|limit| within(*limit).count() == commands.len());
    within(limit.unwrap_or(SHORTEST_DESCRIPTION)).collect()
}
