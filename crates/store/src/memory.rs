//! What later runs can recall: the runs that have ended, and their artifacts.

use std::sync::Arc;

use skillwire_protocol::{Memory, MemoryKind};
use sqlx::FromRow;

use crate::dialect::Batch;
use crate::sql::{Statement, integer, text};
use crate::{RunRow, Store, StoreError};

const KINDS: [(MemoryKind, &str); 4] = [
    (MemoryKind::Task, "task"),
    (MemoryKind::File, "file"),
    (MemoryKind::Edit, "edit"),
    (MemoryKind::Test, "test"),
];

/// The workspace, agent and person that memories belong to. Nothing is read or deleted outside the scope.
#[derive(Debug, Clone, Copy)]
pub struct MemoryScope<'a> {
    pub workspace: &'a str,
    pub agent: &'a str,
    /// `None` is everyone, for those who look after the server. A run always names its own.
    pub person: Option<&'a str>,
}

#[derive(Debug, Default)]
pub struct MemoryFilter<'a> {
    /// Text in the title or the text.
    pub containing: Option<&'a str>,
    /// Only those older than the one with this id.
    pub before: Option<&'a str>,
    pub limit: u32,
}

/// The artifacts and private prompts that are stored with a run's row, and deleted with its conversation.
#[derive(Default)]
pub struct Keepsakes {
    pub artifacts: Vec<Memory>,
    /// Prompts that are the conversation's own, by hash.
    pub prompts: Vec<(String, Arc<str>)>,
}

pub fn keep(batch: &mut Batch, row: &RunRow, kept: &Keepsakes) {
    for memory in &kept.artifacts {
        let kind = KINDS.iter().find(|(kind, _)| *kind == memory.kind).map(|(_, name)| *name);
        let insert = batch.add(
            "INSERT INTO artifacts (id, remembered_in, agent, conversation, run, kind, title, content, created_at, \
             remembered_for) VALUES (",
        );
        insert
            .bind(&memory.id)
            .and(&*row.workspace)
            .and(&row.run.agent)
            .and(&memory.conversation)
            .and(&memory.run);
        insert
            .and(kind)
            .and(&*text(&memory.title))
            .and(&*text(&memory.text))
            .and(integer(memory.created_at))
            .and(&memory.person)
            .sql(")");
    }
    for (hash, content) in &kept.prompts {
        let insert = batch.add("INSERT INTO private_texts (hash, conversation, content, run) VALUES (");
        insert.bind(hash).and(&row.run.conversation).and(&*text(content)).and(&row.run.id);
        insert.sql(") ON CONFLICT (hash, conversation) DO UPDATE SET run = excluded.run");
    }
}

impl MemoryScope<'_> {
    fn write(self, statement: &mut Statement) -> &mut Statement {
        statement.sql(" WHERE remembered_in = ").bind(self.workspace);
        if let Some(person) = self.person {
            statement.sql(" AND remembered_for = ").bind(&*text(person));
        }
        statement.sql(" AND agent = ").bind(&*text(self.agent))
    }
}

impl Store {
    /// The runs that have ended, newest first, with the start of each message and answer.
    pub async fn tasks(
        &self,
        scope: MemoryScope<'_>,
        filter: &MemoryFilter<'_>,
    ) -> Result<Vec<Memory>, StoreError> {
        let mut select = Statement::new(
            "SELECT id, 'task', substr(message, 1, 1000), \
             substr(COALESCE(output, '(' || status || ') ' || COALESCE(error, '')), 1, 4000), \
             id, conversation, remembered_for, created_at FROM ",
        );
        self.haystack(filter.containing).await?.write(&mut select);
        scope.write(&mut select).sql(" AND builtin = 0 AND status NOT IN ('running', 'waiting')");
        self.memories(select, ["message", "output"], filter).await
    }

    /// Newest first.
    pub async fn artifacts(
        &self,
        scope: MemoryScope<'_>,
        filter: &MemoryFilter<'_>,
    ) -> Result<Vec<Memory>, StoreError> {
        let mut select = Statement::new(
            "SELECT id, kind, title, content, run, conversation, remembered_for, created_at FROM artifacts",
        );
        scope.write(&mut select);
        self.memories(select, ["title", "content"], filter).await
    }

    async fn memories(
        &self,
        mut select: Statement,
        searched: [&'static str; 2],
        filter: &MemoryFilter<'_>,
    ) -> Result<Vec<Memory>, StoreError> {
        if let Some(needle) = filter.containing {
            self.contains(select.sql(" AND "), &searched, needle)?;
        }
        if let Some(id) = filter.before {
            select.sql(" AND id < ").bind(&*text(id));
        }
        select.sql(" ORDER BY id DESC LIMIT ").bind(i64::from(filter.limit));
        let mut memories = Vec::new();
        for row in select.build().fetch_all(&self.pool).await? {
            let (id, kind, title, text, run, conversation, person, at): (_, String, _, _, _, _, _, i64) =
                FromRow::from_row(&row)?;
            if let Some(&(kind, _)) = KINDS.iter().find(|(_, name)| *name == kind) {
                memories.push(Memory {
                    id,
                    kind,
                    title,
                    text,
                    run,
                    conversation,
                    person,
                    created_at: at.unsigned_abs(),
                });
            }
        }
        Ok(memories)
    }

    /// Forgets one memory, or with no id all of them. Runs stay in their conversations. False if there was none.
    pub async fn forget(&self, scope: MemoryScope<'_>, id: Option<&str>) -> Result<bool, StoreError> {
        let mut transaction = self.begin().await?;
        let mut forgotten = 0;
        for start in ["DELETE FROM artifacts", "UPDATE runs SET remembered_in = NULL"] {
            let mut statement = Statement::new(start);
            scope.write(&mut statement);
            if let Some(id) = id {
                statement.sql(" AND id = ").bind(&*text(id));
            }
            forgotten += statement.build().execute(&mut *transaction).await?.rows_affected();
        }
        transaction.commit().await?;
        Ok(forgotten > 0)
    }
}
