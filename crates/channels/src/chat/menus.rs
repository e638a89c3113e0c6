//! Keeping the bot's menus of commands current: one for everyone, and one for each allowed person.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::{Arc, Weak};

use skillwire_protocol::Access;
use skillwire_state::StateSnapshot;

use super::commands::Command;
use super::{Backoff, Bot, Fault, POLL_EVERY, Service};

/// What the service has been told since the bot logged in.
#[derive(Default)]
struct Menus {
    has_public: bool,
    /// The snapshot that `commands` came from.
    snapshot: Weak<StateSnapshot>,
    commands: Vec<Command>,
    personal: HashMap<String, Vec<Command>>,
    /// The service takes no menu for someone who has never written to the bot.
    unreachable: HashSet<String>,
}

impl<S: Service> Bot<S> {
    pub(super) async fn keep_menus_current(&self) {
        let mut menus = Menus::default();
        let mut messages = self.received.subscribe();
        let mut backoff = Backoff::new();
        loop {
            if messages.borrow_and_update().has_changed() {
                menus.unreachable.clear();
            }
            let pause = match self.update_menus(&mut menus).await {
                Ok(()) => {
                    backoff = Backoff::new();
                    POLL_EVERY
                }
                Err(fault) => {
                    tracing::warn!(target: "channels", "{}: the commands are not registered yet: {fault}", self.post.name);
                    backoff.after(&fault)
                }
            };
            tokio::time::sleep(pause).await;
        }
    }

    async fn update_menus(&self, menus: &mut Menus) -> Result<(), Fault> {
        if !menus.has_public {
            let commands = if self.post.config.commands { self.built_in_commands() } else { Vec::new() };
            self.service.register(&commands, None).await?;
            menus.has_public = true;
        }
        if !S::HAS_PERSONAL_MENUS {
            return Ok(());
        }
        let allowed = if self.post.config.commands { self.allowed_people().await? } else { BTreeSet::new() };
        self.withdraw_menus(&allowed).await?;
        menus.personal.retain(|person, _| allowed.contains(person));

        let snapshot = Arc::downgrade(&self.post.backend.state.snapshot());
        if !snapshot.ptr_eq(&menus.snapshot) {
            menus.snapshot = snapshot;
            menus.commands = self.commands();
        }
        for person in allowed {
            if menus.personal.get(&person) == Some(&menus.commands) || menus.unreachable.contains(&person) {
                continue;
            }
            match self.service.register(&menus.commands, Some(&person)).await {
                Ok(()) => drop(menus.personal.insert(person, menus.commands.clone())),
                Err(Fault::Refused(cause)) => {
                    tracing::warn!(target: "channels", "{}: {person} has no menu of commands yet: {cause}", self.post.name);
                    menus.unreachable.insert(person);
                }
                Err(fault) => return Err(fault),
            }
        }
        Ok(())
    }

    async fn allowed_people(&self) -> Result<BTreeSet<String>, Fault> {
        let people = self.store().people().await?.into_iter();
        let paired =
            people.filter(|person| person.channel == self.post.name && person.access == Access::Paired);
        Ok(paired
            .map(|person| person.id)
            .chain(self.post.config.allow.iter().map(ToString::to_string))
            .collect())
    }

    /// Removes the menus of people who are no longer allowed. Who has a menu is stored, since menus outlast a restart.
    async fn withdraw_menus(&self, allowed: &BTreeSet<String>) -> Result<(), Fault> {
        let holders = self.store().bookmark::<BTreeSet<String>>(&format!("menus:{}", self.post.name)).await?;
        for person in holders.value.iter().flatten().filter(|person| !allowed.contains(*person)) {
            match self.service.register(&[], Some(person)).await {
                Ok(()) | Err(Fault::Refused(_)) => {}
                Err(fault) => return Err(fault),
            }
        }
        if holders.value.as_ref() != Some(allowed) {
            self.store().move_bookmark(&holders, allowed).await?;
        }
        Ok(())
    }
}
