//! A skill's examples and counter-examples as tests.

use skillwire_catalog::Skill;
use skillwire_protocol::RoutingMiss;

use super::lexical::Head;
use super::rank::HeldOut;
use super::{CONFIDENT_SCORE, Index, Request};
use crate::Explicit;

impl Index {
    /// Routes `message` as if the skill did not list it. `None` is a pass.
    pub fn try_example(
        &self,
        skill: &Skill,
        message: &str,
        counter_example: bool,
        request: &Request,
    ) -> Option<RoutingMiss> {
        let (winner, rank, reached) =
            match self.triggers.resolve(&self.catalog, &self.catalog.skills, &|_| true, message) {
                Some(Explicit::Skill { id, .. }) => {
                    (Some(id.clone()), (id == skill.id).then_some(1), id == skill.id)
                }
                Some(_) => (None, None, false),
                None => {
                    let number = self.number(skill)?;
                    let profile = self.profile(number).map(|profile| profile.without(skill, message));
                    let held_out = HeldOut { number, head: Head::new(skill, Some(message)), profile };
                    let order = self.ordered(request, Some(&held_out), usize::MAX);
                    let rank = (1..)
                        .zip(&order)
                        .find(|(_, scored)| scored.entry.skill.id == skill.id)
                        .map(|(rank, _)| rank);
                    // Some skill comes first for any message, so a counter-example fails only on a good match.
                    let reached = rank == Some(1) && (!counter_example || order[0].score >= CONFIDENT_SCORE);
                    (order.first().map(|scored| scored.entry.skill.id.clone()), rank, reached)
                }
            };
        (reached == counter_example).then(|| RoutingMiss {
            message: message.to_owned(),
            counter_example,
            winner,
            rank,
        })
    }
}
