//! Saying what a message would set off, and why a run went as it did. No model is called.

use std::sync::Arc;

use skillwire_catalog::slug;
use skillwire_protocol::{
    Actor, Candidate, Explanation, PromptPreview, RouteAnswer, RouteRequest, RoutedBy, Routing, Run,
    RunEvent, ToolSpec,
};
use skillwire_router::Turn;
use skillwire_state::{Ranking, StateSnapshot, did_not_load};

use crate::error::EngineError;
use crate::lifecycle::Engine;
use crate::plan::activation::{self, Plan, Situation};
use crate::run::{Earlier, Halt, Resources};
use crate::step::{Setup, Step, named};

const DEFAULT_CANDIDATES: u32 = 10;
const MOST_CANDIDATES: u32 = 1000;
/// Sorts after every run's id.
const AFTER_ALL_RUNS: &str = "z";

pub struct Explainer<'a>(&'a Resources);

impl<'a> Explainer<'a> {
    pub fn new(engine: &'a Engine) -> Self {
        Self(&engine.resources)
    }

    pub async fn route(&self, request: RouteRequest) -> Result<RouteAnswer, EngineError> {
        let snapshot = self.0.state.snapshot();
        let RouteRequest { message, limit, conversation, agent, prompt, leave_skill } = &request;
        let agent = &self.0.agent_for(agent.clone(), conversation.as_deref()).await?;
        snapshot.settings().agent(agent).ok_or_else(|| EngineError::not_found("agent", agent))?;
        crate::lifecycle::check_size(&snapshot, message)?;
        let (pinned, earlier) = match conversation {
            Some(id) => self.next_turn(id, agent).await?,
            None => Default::default(),
        };
        let turns = earlier.recent();
        let staying =
            activation::staying(&snapshot, agent, &earlier, None).filter(|_| *leave_skill != Some(true));
        let limit = limit.unwrap_or(DEFAULT_CANDIDATES).min(MOST_CANDIDATES) as usize;
        let situation = Situation {
            agent,
            message,
            attachments: &[],
            pipeline: None,
            skill: None,
            pinned,
            staying,
            turns: &turns,
        };
        let mut plan = activation::plan(&snapshot, situation).await;
        let mut candidates =
            match plan.catalogue.as_ref().and_then(|shortlist| shortlist.ranking.get(..limit)) {
                Some(ranked) => ranked.to_vec(),
                None => {
                    Ranking::new(&snapshot, agent, message, &turns)
                        .ask(move |router, query| router.rank(query, limit))
                        .await
                }
            };
        if let Some(Err(cause)) = plan.routing.skills.first().map(|id| snapshot.runnable(agent, id)) {
            plan.routing.reason.push_str(&format!(" The run will fail. {cause}"));
        }
        lead_with_the_certain(&mut candidates, &plan.routing, limit);
        let prompt = if *prompt == Some(true) {
            preview(self.0, &snapshot, agent, message, &plan, &earlier).await?
        } else {
            None
        };
        Ok(RouteAnswer { candidates, routing: plan.routing, index: snapshot.services.router.state(), prompt })
    }

    /// The pinned skill and the history that the conversation's next message would have.
    async fn next_turn(
        &self,
        conversation: &str,
        agent: &str,
    ) -> Result<(Option<String>, Earlier), EngineError> {
        let pinned =
            self.0.store.conversation(conversation).await?.and_then(|conversation| conversation.pinned);
        Ok((pinned, Earlier::load(self.0, conversation, agent, AFTER_ALL_RUNS, None).await?))
    }

    /// The skill that stays for the conversation's next message. A pinned one comes before it.
    pub async fn staying(&self, conversation: &str) -> Result<Option<String>, EngineError> {
        let agent = &self.0.agent_for(None, Some(conversation)).await?;
        let (pinned, earlier) = self.next_turn(conversation, agent).await?;
        let snapshot = self.0.state.snapshot();
        let staying = activation::staying(&snapshot, agent, &earlier, None).filter(|_| pinned.is_none());
        Ok(staying.map(|entry| entry.skill.id.clone()))
    }

    /// Why the run used the skill, or why it did not.
    pub async fn why(&self, run: &str, skill: &str) -> Result<Explanation, EngineError> {
        let snapshot = self.0.state.snapshot();
        let detail = self.0.follow(run, None).await?;
        let id = snapshot
            .library
            .find(&detail.run.agent, skill)
            .map_or_else(|| slug(skill), |entry| entry.skill.id.clone());
        let mut routing = None;
        let mut joined = None;
        for record in &detail.events {
            match &record.event {
                RunEvent::Routed { routing: latest, .. } => routing = Some(latest),
                RunEvent::Activated { skill, .. } if *skill == id => {
                    joined = Some("The model activated it in mid-run.".into())
                }
                RunEvent::StepStarted { skill: Some(skill), step, .. }
                    if *skill == id && step.as_str() != crate::plan::ROUTE_STEP =>
                {
                    joined = Some(format!("It ran as the step {step}."));
                }
                _ => {}
            }
        }
        let routing =
            routing.ok_or_else(|| EngineError::Conflict("the run has not been routed yet".into()))?;
        let (chosen, mut reason) = match joined {
            _ if routing.skills.contains(&id) => (true, routing.reason.clone()),
            Some(how) => (true, how),
            None => {
                let Run { id: turn, conversation, agent, .. } = &detail.run;
                let turns = Earlier::load(self.0, conversation, agent, turn, None).await?.recent();
                (false, why_not(&snapshot, &detail.run, &turns, routing, &id).await?)
            }
        };
        if let Some(winner) =
            snapshot.library.find(&detail.run.agent, &id).map(|entry| entry.skill.path.to_string_lossy())
        {
            let diagnostics = snapshot.catalog().diagnostics.values().flatten();
            for loser in
                diagnostics.filter(|found| found.code == "shadowed" && found.message.contains(&*winner))
            {
                reason.push_str(&format!(" {} is shadowed by {winner}.", loser.path));
            }
        }
        Ok(Explanation { id, chosen, reason })
    }
}

/// A trigger, a pin or a command leaves the ranking no say.
fn lead_with_the_certain(candidates: &mut Vec<Candidate>, routing: &Routing, limit: usize) {
    if let (RoutedBy::Trigger | RoutedBy::Pin | RoutedBy::Command, Some(id)) =
        (routing.by, routing.skills.first())
    {
        let score = candidates.first().map_or(1.0, |best| best.score.max(1.0));
        candidates.retain(|candidate| candidate.id != *id);
        candidates.insert(
            0,
            Candidate { id: id.clone(), score, reason: routing.reason.clone(), words: Vec::new() },
        );
        candidates.truncate(limit);
    }
}

async fn preview(
    resources: &Resources,
    snapshot: &StateSnapshot,
    agent: &str,
    message: &str,
    plan: &Plan,
    earlier: &Earlier,
) -> Result<Option<PromptPreview>, EngineError> {
    if plan.routing.by == RoutedBy::Builtin || plan.routing.pipeline.is_some() {
        return Ok(None);
    }
    let skill = plan
        .routing
        .skills
        .first()
        .map(|id| snapshot.runnable(agent, id))
        .transpose()
        .map_err(EngineError::Conflict)?;
    let input = plan.input(message);
    let rewrite = plan.rewrite.as_ref();
    let catalogue = plan.catalogue.as_ref();
    let step = Step { skill, input, rewrite, catalogue, is_chat: true, ..Step::default() };
    let setup = async {
        let mut setup = Setup::new(snapshot, agent, &step)?;
        setup.pick_tools(resources, earlier, &step).await;
        setup.load(resources, agent, &Actor::Owner.to_string(), &step).await.map(|()| setup)
    };
    let setup = setup.await.map_err(|halt| match halt {
        Halt::Failed(failure) => EngineError::Conflict(failure.message),
        other => EngineError::Conflict(format!("{other:?}")),
    })?;
    Ok(Some(PromptPreview {
        model: setup.model.name().to_owned(),
        system: setup.system.to_string(),
        preface: setup.preface,
        message: snapshot.redactor.text(input.to_owned()),
        tools: setup.grant.specs().iter().map(|spec| ToolSpec::clone(spec)).collect(),
        withheld: setup.withheld,
        loaded: setup.loaded,
    }))
}

async fn why_not(
    snapshot: &Arc<StateSnapshot>,
    run: &Run,
    turns: &[Turn],
    routing: &Routing,
    id: &str,
) -> Result<String, EngineError> {
    if let Some(place) = routing.shortlist.iter().position(|candidate| candidate.id == id) {
        let choice = named(if routing.by == RoutedBy::Model { &routing.skills } else { &[] });
        let total = routing.shortlist.len();
        let detail = &routing.shortlist[place].reason;
        return Ok(format!(
            "It was number {} of the {total} offered ({detail}), and the model chose {choice}.",
            place + 1
        ));
    }
    let Some(entry) = snapshot.library.find(&run.agent, id) else {
        return snapshot.broken_file(id).map(did_not_load).ok_or_else(|| EngineError::not_found("skill", id));
    };
    if let Some(obstacle) = snapshot.obstacle(entry) {
        return Ok(obstacle);
    }
    if entry.skill.ambient {
        return Ok("It is ambient: it is in every prompt, and is never chosen.".into());
    }
    if !matches!(routing.by, RoutedBy::Model | RoutedBy::Ranker | RoutedBy::LastTurn | RoutedBy::Fallback)
        || entry.skill.fallback
    {
        return Ok(format!("It was not needed. {}", routing.reason));
    }
    if !entry.skill.auto {
        return Ok(format!(
            "Its file keeps it off the shortlist, so only a trigger such as /{id} starts it."
        ));
    }
    let wanted = id.to_owned();
    let standing = Ranking::new(snapshot, &run.agent, &run.message, turns)
        .ask(move |router, query| router.standing(query, &wanted));
    let advice = "Adding the message to its `examples` would lift it.";
    Ok(match standing.await {
        Some((rank, candidate)) => {
            let offered = routing.shortlist.len();
            format!(
                "It was not among the {offered} offered. It ranks number {rank} for this message ({}). {advice}",
                candidate.reason
            )
        }
        None => format!("Nothing in it matches the message. {advice}"),
    })
}
