//! Who may talk to the bots.

use skillwire_engine::EngineError;
use skillwire_protocol::{Access, Person, StateEvent};

use crate::Channels;

impl Channels {
    /// Those who have asked or were paired, newest first, and then those whom the configuration lists.
    pub async fn people(&self) -> Result<Vec<Person>, EngineError> {
        let config = self.config();
        let mut people = self.backend.store.people().await?;
        people.retain(|person| {
            config.channels.get(&person.channel).is_some_and(|channel| !channel.lists(&person.id))
        });
        for (name, channel) in &config.channels {
            people.extend(channel.allow.iter().map(|id| Person {
                channel: name.clone(),
                id: id.to_string(),
                name: None,
                chat: None,
                access: Access::Listed,
                since: None,
            }));
        }
        Ok(people)
    }

    /// Allows someone who has written to the bot.
    pub async fn pair(&self, channel: &str, id: &str) -> Result<(), EngineError> {
        self.changed(self.backend.store.pair(channel, id).await?, id)
    }

    /// Revokes a pairing, or dismisses a request.
    pub async fn unpair(&self, channel: &str, id: &str) -> Result<(), EngineError> {
        if self.config().channels.get(channel).is_some_and(|channel| channel.lists(id)) {
            return Err(EngineError::Conflict(format!(
                "{id} is in `channels.{channel}.allow`. Remove them there"
            )));
        }
        self.changed(self.backend.store.unpair(channel, id).await?, id)
    }

    fn changed(&self, found: bool, id: &str) -> Result<(), EngineError> {
        if !found {
            return Err(EngineError::not_found("person", id));
        }
        self.backend.announce_everywhere(StateEvent::PeopleChanged);
        Ok(())
    }
}
