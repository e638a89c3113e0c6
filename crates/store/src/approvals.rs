//! Pending approvals, and standing ones, which allow a tool for a skill, a tool stage or a conversation.

use skillwire_protocol::{Actor, Approval, Decision, StageVersion, StandingApproval, to_json};

use crate::dialect::Batch;
use crate::sql::{integer, json, text};
use crate::{Store, StoreError};

/// A decision that its run has yet to act on.
#[derive(Debug, Clone)]
pub struct Answer {
    /// The id of the approval that it answers.
    pub id: String,
    pub decision: Decision,
    pub by: Option<Actor>,
}

pub fn apply(batch: &mut Batch, opened: &[Approval], closed: &[String]) -> Result<(), sqlx::Error> {
    for approval in opened {
        let insert = batch.add("INSERT INTO approvals (id, run, approval) VALUES (");
        insert.bind(&approval.id).and(&approval.run).and(json(approval)?).sql(")");
    }
    for id in closed {
        batch.add("DELETE FROM approvals WHERE id = ").bind(id);
    }
    Ok(())
}

impl Store {
    /// Oldest first.
    pub async fn approvals(&self) -> Result<Vec<Approval>, StoreError> {
        let rows: Vec<String> =
            sqlx::query_scalar("SELECT approval FROM approvals WHERE decision IS NULL ORDER BY id")
                .fetch_all(&self.pool)
                .await?;
        Ok(rows.iter().map(|json| serde_json::from_str(json)).collect::<Result<_, _>>()?)
    }

    pub async fn approval(&self, id: &str) -> Result<Option<Approval>, StoreError> {
        let select = sqlx::query_scalar("SELECT approval FROM approvals WHERE id = $1");
        let json: Option<String> = select.bind(&*text(id)).fetch_optional(&self.pool).await?;
        Ok(json.as_deref().map(serde_json::from_str).transpose()?)
    }

    /// False if the approval has an answer already, or is gone.
    pub async fn answer(&self, approval: &str, decision: &Decision, by: &Actor) -> Result<bool, StoreError> {
        let update = sqlx::query(
            "UPDATE approvals SET decision = $1, answered_by = $2 WHERE id = $3 AND decision IS NULL",
        );
        Ok(update
            .bind(serde_json::to_string(decision)?)
            .bind(by.to_string())
            .bind(approval)
            .execute(&self.pool)
            .await?
            .rows_affected()
            == 1)
    }

    pub async fn answers(&self, run: &str) -> Result<Vec<Answer>, StoreError> {
        let select = sqlx::query_as(
            "SELECT id, decision, answered_by FROM approvals WHERE run = $1 AND decision IS NOT NULL",
        );
        let rows: Vec<(String, String, Option<String>)> = select.bind(run).fetch_all(&self.pool).await?;
        rows.into_iter()
            .map(|(id, json, by)| {
                Ok(Answer { id, decision: serde_json::from_str(&json)?, by: by.as_deref().map(Actor::from) })
            })
            .collect()
    }

    pub async fn answered_runs(&self) -> Result<Vec<String>, StoreError> {
        let select = sqlx::query_scalar("SELECT DISTINCT run FROM approvals WHERE decision IS NOT NULL");
        Ok(select.fetch_all(&self.pool).await?)
    }

    pub async fn standing_approvals(&self) -> Result<Vec<StandingApproval>, StoreError> {
        type Row = (String, String, Option<String>, Option<String>, Option<String>, i64);
        let rows: Vec<Row> = sqlx::query_as(
            "SELECT id, tool, skill, stage, conversation, created_at FROM standing_approvals ORDER BY id",
        )
        .fetch_all(&self.pool)
        .await?;
        let read = |(id, tool, skill, stage, conversation, created_at): Row| {
            let stage = stage.as_deref().map(serde_json::from_str).transpose()?;
            Ok(StandingApproval {
                id,
                tool,
                skill,
                stage,
                conversation,
                created_at: created_at.unsigned_abs(),
            })
        };
        rows.into_iter().map(read).collect()
    }

    /// Whether a standing approval covers `tool` for this skill, for this stage or in this conversation.
    pub async fn stands(
        &self,
        tool: &str,
        skill: Option<&str>,
        stage: Option<&StageVersion>,
        conversation: &str,
    ) -> Result<bool, StoreError> {
        let select = sqlx::query(
            "SELECT id FROM standing_approvals WHERE tool = $1 AND (skill = $2 OR stage = $3 OR conversation = $4)",
        );
        let select = select.bind(tool).bind(skill).bind(stage.map(to_json)).bind(conversation);
        Ok(select.fetch_optional(&self.pool).await?.is_some())
    }

    pub async fn add_standing_approval(&self, approval: &StandingApproval) -> Result<(), StoreError> {
        sqlx::query(
            "INSERT INTO standing_approvals (id, tool, skill, conversation, created_at, stage) VALUES ($1, $2, $3, $4, $5, $6) \
             ON CONFLICT DO NOTHING",
        )
        .bind(&approval.id)
        .bind(&approval.tool)
        .bind(approval.skill.as_deref())
        .bind(approval.conversation.as_deref())
        .bind(integer(approval.created_at))
        .bind(approval.stage.as_ref().map(to_json))
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// False if there was none with this id.
    pub async fn revoke_standing_approval(&self, id: &str) -> Result<bool, StoreError> {
        let delete = sqlx::query("DELETE FROM standing_approvals WHERE id = $1").bind(&*text(id));
        Ok(delete.execute(&self.pool).await?.rows_affected() > 0)
    }
}
