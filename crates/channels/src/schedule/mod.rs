//! Schedules. A firing is claimed in the database before its run starts, under a key that the engine takes
//! once. So any number of servers, and any restart between the two, give one run.

mod standing;
#[cfg(test)]
mod tests;
mod timing;

use std::time::Duration;

use skillwire_catalog::{Catalog, slug};
use skillwire_engine::EngineError;
use skillwire_protocol::{Actor, Origin, Run, RunRequest, RunStatus, ScheduleInfo, StateEvent};
use skillwire_store::{Bookmark, now};
use tokio_util::sync::CancellationToken;

use crate::check::missing_pipeline;
use crate::{Backend, Channels, ScheduleConfig};
use standing::Standing;
use timing::Timing;

/// Timers stand still while a machine sleeps, so the clock is read at least this often.
const LONGEST_SLEEP: u64 = 20_000;
const RETRY_AFTER: u64 = 2000;

#[derive(Clone, PartialEq)]
pub struct Schedule {
    pub config: ScheduleConfig,
    timing: Timing,
    reply_to: Option<String>,
}

impl Schedule {
    pub fn new(config: ScheduleConfig, reply_to: Option<String>) -> Result<Self, String> {
        if config.skill.is_some() && config.pipeline.is_some() {
            return Err("name a `skill` or a `pipeline`, not both".into());
        }
        Ok(Self { timing: Timing::new(&config.schedule, config.timezone.as_deref())?, config, reply_to })
    }

    /// The skill to run, or `None` for a pipeline or a message that is routed like any other.
    pub fn target(&self, catalog: &Catalog) -> Result<Option<String>, String> {
        let ScheduleConfig { name, skill, pipeline, message, agent, .. } = &self.config;
        let skills = catalog.skills_of(agent);
        if let Some(pipeline) = pipeline {
            return missing_pipeline(catalog, pipeline).map_or(Ok(None), Err);
        } else if let Some(skill) = skill {
            let id = Some(slug(skill)).filter(|id| skills.contains_key(id));
            return id.map(Some).ok_or_else(|| format!("there is no skill named {skill:?}"));
        }
        let triggered = skills.values().filter(|entry| {
            entry.enabled && entry.skill.schedules.iter().any(|schedule| schedule.eq_ignore_ascii_case(name))
        });
        match triggered.map(|entry| entry.skill.id.as_str()).collect::<Vec<_>>().as_slice() {
            [] if message.is_some() => Ok(None),
            [] => Err(format!(
                "no skill has the trigger `schedule:{name}`. Add it to one, or name a `skill` or a `pipeline`"
            )),
            [only] => Ok(Some((*only).to_owned())),
            several => Err(format!(
                "{} have the trigger `schedule:{name}`. Name one as `skill`",
                several.join(" and ")
            )),
        }
    }

    pub async fn attend(self, backend: Backend, stop: CancellationToken) {
        let mut adopted = false;
        loop {
            let wait = self.tick(&backend, &mut adopted).await.unwrap_or_else(|error| {
                tracing::debug!(target: "schedules", "{} has to wait: {error}", self.config.name);
                RETRY_AFTER
            });
            let sleep = tokio::time::sleep(Duration::from_millis(wait.min(LONGEST_SLEEP)));
            if stop.run_until_cancelled(sleep).await.is_none() {
                return;
            }
        }
    }

    /// Takes the next step, and says how long it is until the one after.
    async fn tick(&self, backend: &Backend, adopted: &mut bool) -> Result<u64, EngineError> {
        let (bookmark, standing) = self.read(backend).await?;
        // Only once, or two servers with different files would each undo what the other wrote.
        if !*adopted {
            *adopted = self.write(backend, &bookmark, &standing.under(self, now())).await?;
        } else if standing.claimed.is_some() {
            self.launch(backend).await?;
        } else if let Some(after) = standing.at(self, now(), is_busy(last_run(backend, &standing).await?)) {
            self.write(backend, &bookmark, &after).await?;
        } else {
            return Ok(standing.next(self).map_or(u64::MAX, |next| next.saturating_sub(now())));
        }
        Ok(0)
    }

    /// Starts the run of the firing that is claimed, and gives the standing afterwards.
    async fn launch(&self, backend: &Backend) -> Result<Standing, EngineError> {
        let (bookmark, mut standing) = self.read(backend).await?;
        let Some(key) = standing.claimed.take() else { return Ok(standing) };
        match self.start(backend, key).await {
            Ok(run) => (standing.run, standing.problem) = (Some(run), None),
            Err(error @ (EngineError::Unavailable(_) | EngineError::Store(_))) => return Err(error),
            Err(refusal) => {
                tracing::warn!(target: "schedules", "{} did not run: {refusal}", self.config.name);
                standing.problem = Some(refusal.to_string());
            }
        }
        self.write(backend, &bookmark, &standing).await?;
        Ok(standing)
    }

    async fn start(&self, backend: &Backend, key: String) -> Result<String, EngineError> {
        let ScheduleConfig { name, pipeline, message, agent, .. } = self.config.clone();
        let request = RunRequest {
            message: message.unwrap_or_else(|| {
                format!("The schedule {name} has fired. It is {}.", self.timing.spell(now()))
            }),
            skill: self.target(backend.state.snapshot().catalog()).map_err(EngineError::Invalid)?,
            pipeline,
            agent: Some(agent),
            channel: Some(Origin::Schedule),
            started_by: Actor::Schedule(name),
            reply_to: self.reply_to.clone(),
            idempotency_key: Some(key),
            ..RunRequest::default()
        };
        Ok(backend.engine.start(request, None).await?.accepted().await?.id)
    }

    async fn read(&self, backend: &Backend) -> Result<(Bookmark<Standing>, Standing), EngineError> {
        let mut bookmark = backend.store.bookmark(&format!("schedule:{}", self.config.name)).await?;
        let standing = bookmark.value.take().unwrap_or_else(|| Standing::default().under(self, now()));
        Ok((bookmark, standing.after_restore(self, backend.store.restored_at().await?, now())))
    }

    /// False if another task or server has changed the standing since it was read.
    async fn write(
        &self,
        backend: &Backend,
        read: &Bookmark<Standing>,
        to: &Standing,
    ) -> Result<bool, EngineError> {
        let written = backend.store.move_bookmark(read, to).await?;
        if written && to.claimed.is_none() {
            backend.announce_everywhere(StateEvent::SchedulesChanged);
        }
        Ok(written)
    }
}

async fn last_run(backend: &Backend, standing: &Standing) -> Result<Option<Run>, EngineError> {
    let Some(id) = &standing.run else { return Ok(None) };
    Ok(backend.store.run(id).await?)
}

fn is_busy(run: Option<Run>) -> bool {
    run.is_some_and(|run| matches!(run.status, RunStatus::Running | RunStatus::Waiting))
}

impl Channels {
    pub async fn schedules(&self) -> Result<Vec<ScheduleInfo>, EngineError> {
        let snapshot = self.backend.state.snapshot();
        let mut infos = Vec::new();
        for schedule in self.config().all_schedules().collect::<Vec<_>>() {
            let standing = schedule.read(&self.backend).await?.1.under(&schedule, now());
            let target = schedule.target(snapshot.catalog());
            let next = standing.next(&schedule);
            let ScheduleConfig { name, schedule: written, enabled, agent, skill, pipeline, channel, .. } =
                schedule.config;
            let obstacle = target.iter().flatten().find_map(|id| snapshot.runnable(&agent, id).err());
            infos.push(ScheduleInfo {
                name,
                schedule: written,
                timezone: schedule.timing.zone().to_owned(),
                enabled,
                agent,
                skill: target.clone().ok().flatten().or(skill),
                pipeline,
                channel,
                next,
                last: last_run(&self.backend, &standing).await?,
                problem: target.err().or(obstacle).or(standing.problem),
            });
        }
        Ok(infos)
    }

    /// Fires a schedule out of turn. Its next time stays as it is.
    pub async fn run_schedule(&self, name: &str) -> Result<Run, EngineError> {
        let backend = &self.backend;
        let schedule = self.config().all_schedules().find(|it| it.config.name == name);
        let schedule = schedule.ok_or_else(|| EngineError::not_found("schedule", name))?;
        loop {
            let (bookmark, standing) = schedule.read(backend).await?;
            if standing.claimed.is_some() || is_busy(last_run(backend, &standing).await?) {
                return Err(EngineError::Conflict(format!("the last run of {name} has not ended")));
            }
            if schedule.write(backend, &bookmark, &standing.claim()).await? {
                let after = schedule.launch(backend).await?;
                let run = last_run(backend, &after).await?.filter(|_| after.run != standing.run);
                return run.ok_or_else(|| EngineError::Invalid(after.problem.unwrap_or_default()));
            }
        }
    }
}
