//! Statements that are committed together, in as few round trips as the database allows.

use sqlx::{AnyConnection, Connection};

use super::Dialect;
use crate::sql::Statement;

pub struct Batch {
    dialect: Dialect,
    joined: bool,
    statements: usize,
    /// Each is one round trip.
    calls: Vec<Statement>,
}

impl Batch {
    /// SQLite takes several statements in one call, which saves waking its thread for each. It prepares each
    /// new combination anew, so that pays only for a batch of a `usual_shape`.
    pub fn new(dialect: Dialect, usual_shape: bool) -> Self {
        Self { dialect, joined: usual_shape && dialect == Dialect::Sqlite, statements: 0, calls: Vec::new() }
    }

    /// Starts the next statement.
    pub fn add(&mut self, sql: &'static str) -> &mut Statement {
        self.statements += 1;
        let (mut call, separator) = match self.calls.pop_if(|_| self.joined) {
            Some(call) => (call, ";"),
            None if self.dialect == Dialect::Sqlite => (Statement::unnumbered(), ""),
            None => (Statement::default(), ""),
        };
        call.sql(separator).sql(sql);
        self.calls.push_mut(call)
    }

    /// After an error a transaction may be open, so the connection must be dropped.
    pub async fn commit(mut self, connection: &mut AnyConnection) -> Result<(), sqlx::Error> {
        match self.dialect {
            _ if self.statements < 2 => {}
            Dialect::Sqlite => {
                let last = self.calls.len() - 1;
                self.calls[0].precede_with("BEGIN;");
                self.calls[last].sql(";COMMIT");
            }
            Dialect::Postgres => {
                let mut transaction = connection.begin().await?;
                self.execute(&mut transaction).await?;
                return transaction.commit().await;
            }
        }
        self.execute(connection).await
    }

    async fn execute(self, connection: &mut AnyConnection) -> Result<(), sqlx::Error> {
        for call in self.calls {
            call.build().execute(&mut *connection).await?;
        }
        Ok(())
    }
}
