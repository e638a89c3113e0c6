//! Reading runs, their events, and the texts that they name.

use serde::de::DeserializeOwned;
use serde::de::value::StrDeserializer;
use skillwire_protocol::{Actor, Run, RunDetail, RunRecord, RunStatus, SkillUsage, Usage, from_nanos};
use sqlx::Row;
use sqlx::any::AnyRow;

use crate::sql::{Statement, integer, list_from, status_name, text};
use crate::{SpentOn, Store, StoreError};

/// A run, and what only the store's queries need of it.
#[derive(Debug, Clone)]
pub struct RunRow {
    pub run: Run,
    /// No two runs have the same one.
    pub key: Option<String>,
    /// The skills that ran.
    pub skills: Vec<String>,
    /// It is a built-in command, or has joined another turn, and so is no turn of its own.
    pub builtin: bool,
    /// Where it ran, and so where it is remembered.
    pub workspace: String,
    /// Whose later runs can recall it.
    pub person: String,
}

#[derive(Debug, Default)]
pub struct RunFilter<'a> {
    pub conversation: Option<&'a str>,
    /// Also finds its runs from before it was renamed.
    pub pipeline: Option<&'a str>,
    pub skill: Option<&'a str>,
    pub status: Option<RunStatus>,
    /// Text in the message or the output.
    pub containing: Option<&'a str>,
    /// Only runs older than the one with this id.
    pub before: Option<&'a str>,
    /// Only runs that changed at this time or later.
    pub changed_since: Option<u64>,
    /// Leave out the runs that a retry or an edit has replaced.
    pub current: bool,
    pub limit: u32,
}

impl Store {
    pub async fn run(&self, id: &str) -> Result<Option<Run>, StoreError> {
        let row = sqlx::query("SELECT * FROM runs WHERE id = $1")
            .bind(&*text(id))
            .fetch_optional(&self.pool)
            .await?;
        row.as_ref().map(read_run).transpose()
    }

    pub async fn run_with_key(&self, key: &str) -> Result<Option<String>, StoreError> {
        let select = sqlx::query_scalar("SELECT id FROM runs WHERE idempotency_key = $1");
        Ok(select.bind(key).fetch_optional(&self.pool).await?)
    }

    pub async fn skill_usage(&self, skill: &str) -> Result<SkillUsage, StoreError> {
        let select = sqlx::query(
            "SELECT COUNT(*), CAST(COALESCE(SUM(failed), 0) AS BIGINT), CAST(COALESCE(SUM(tokens), 0) AS BIGINT) \
             FROM run_skills WHERE skill = $1",
        );
        let row = select.bind(text(skill).to_lowercase()).fetch_one(&self.pool).await?;
        let number = |column: usize| row.try_get::<i64, _>(column).map(i64::unsigned_abs);
        let latest = self.runs(&RunFilter { skill: Some(skill), limit: 1, ..RunFilter::default() }).await?;
        let last_used = latest.first().map(|run| run.created_at);
        let spending =
            self.spending(SpentOn::Skill(&skill.to_lowercase()), 0).await?.pop().unwrap_or_default();
        Ok(SkillUsage { runs: number(0)?, failures: number(1)?, tokens: number(2)?, last_used, spending })
    }

    /// Newest first.
    pub async fn runs(&self, filter: &RunFilter<'_>) -> Result<Vec<Run>, StoreError> {
        // Nearly all runs are done, so walking back from the newest beats the index on status, which the
        // concatenation keeps out of the plan.
        let status_test =
            if filter.status == Some(RunStatus::Done) { " AND status || '' = " } else { " AND status = " };
        let mut select = Statement::new("SELECT runs.* FROM ");
        self.haystack(filter.containing).await?.write(&mut select);
        if let Some(skill) = filter.skill {
            select.sql(" JOIN run_skills ON run = id AND skill = ").bind(text(skill).to_lowercase());
        }
        // The two columns are equal. Ordering by the skill's own index saves sorting all of its runs.
        let (older, newest_first) = match filter.skill {
            Some(_) => (" AND run < ", " ORDER BY run DESC LIMIT "),
            None => (" AND id < ", " ORDER BY id DESC LIMIT "),
        };
        select.sql(" WHERE 1 = 1");
        for (test, value) in [
            (" AND conversation = ", filter.conversation),
            (status_test, filter.status.map(status_name)),
            (older, filter.before),
        ] {
            if let Some(value) = value {
                select.sql(test).bind(&*text(value));
            }
        }
        if let Some(pipeline) = filter.pipeline {
            select.sql(" AND (pipeline = ").bind(&*text(pipeline));
            for (id, until) in self.former_ids(pipeline).await? {
                select
                    .sql(" OR pipeline = ")
                    .bind(&*text(&id))
                    .sql(" AND created_at <= ")
                    .bind(integer(until));
            }
            select.sql(")");
        }
        if filter.current {
            select.sql(" AND replaced = 0");
        }
        if let Some(time) = filter.changed_since {
            select.sql(" AND status IN ('done', 'failed', 'cancelled', 'interrupted') AND updated_at >= ");
            select.bind(integer(time));
        }
        if let Some(needle) = filter.containing {
            self.contains(select.sql(" AND "), &["message", "output"], needle)?;
        }
        select.sql(newest_first).bind(i64::from(filter.limit));
        select.build().fetch_all(&self.pool).await?.iter().map(read_run).collect()
    }

    pub async fn with_events(&self, run: Run) -> Result<RunDetail, StoreError> {
        Ok(RunDetail { events: self.events_from(&run.id, 0).await?, run })
    }

    /// The events from number `first` on, which is a count of events that was read before.
    pub async fn events_from(&self, run: &str, first: u32) -> Result<Vec<RunRecord>, StoreError> {
        crate::events::read(&self.pool, run, first).await
    }

    /// Whether anyone but `starter` has started a run in the conversation.
    pub async fn has_other_starter(&self, conversation: &str, starter: &Actor) -> Result<bool, StoreError> {
        let select = sqlx::query("SELECT id FROM runs WHERE conversation = $1 AND started_by != $2 LIMIT 1");
        Ok(select
            .bind(&*text(conversation))
            .bind(starter.to_string())
            .fetch_optional(&self.pool)
            .await?
            .is_some())
    }

    pub async fn text(&self, hash: &str) -> Result<Option<String>, StoreError> {
        let select = sqlx::query_scalar(
            "SELECT content FROM texts WHERE hash = $1 UNION ALL SELECT content FROM private_texts WHERE hash = $1 LIMIT 1",
        );
        Ok(select.bind(hash).fetch_optional(&self.pool).await?)
    }
}

fn from_name<T: DeserializeOwned>(name: &str) -> serde_json::Result<T> {
    T::deserialize(StrDeserializer::new(name))
}

fn read_run(row: &AnyRow) -> Result<Run, StoreError> {
    let number = |column: &str| row.try_get::<i64, _>(column).map(i64::unsigned_abs);
    let status: String = row.try_get("status")?;
    let error_code: Option<String> = row.try_get("error_code")?;
    Ok(Run {
        id: row.try_get("id")?,
        status: from_name(&status)?,
        message: row.try_get("message")?,
        output: row.try_get("output")?,
        error: row.try_get("error")?,
        error_code: error_code.as_deref().map(from_name).transpose()?,
        conversation: row.try_get("conversation")?,
        agent: row.try_get("agent")?,
        channel: row.try_get::<String, _>("channel")?.as_str().into(),
        started_by: row.try_get::<String, _>("started_by")?.as_str().into(),
        pipeline: row.try_get("pipeline")?,
        usage: Usage {
            input_tokens: number("input_tokens")?,
            output_tokens: number("output_tokens")?,
            cached_input_tokens: number("cached_input_tokens")?,
            cache_write_tokens: number("cache_write_tokens")?,
            cost_usd: row.try_get::<Option<i64>, _>("cost")?.map(|nanos| from_nanos(nanos.unsigned_abs())),
        },
        attachments: list_from(row.try_get("attachments")?)?,
        files: list_from(row.try_get("files")?)?,
        created_at: number("created_at")?,
        updated_at: number("updated_at")?,
    })
}
