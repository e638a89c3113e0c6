//! Building statements with `$n` placeholders, which both databases take.

use std::borrow::Cow;
use std::fmt::Write;

use skillwire_protocol::RunStatus;
use sqlx::any::AnyArguments;
use sqlx::query::Query;
use sqlx::{Any, Arguments, AssertSqlSafe, Encode, Type};

/// A statement whose length depends on its input. Values only ever enter as parameters.
#[derive(Default)]
pub struct Statement {
    sql: String,
    arguments: AnyArguments,
}

impl Statement {
    pub fn new(sql: &'static str) -> Self {
        Self { sql: sql.to_owned(), ..Self::default() }
    }

    /// For a start that holds names from the schema.
    pub fn with_names(AssertSqlSafe(sql): AssertSqlSafe<String>) -> Self {
        Self { sql, ..Self::default() }
    }

    pub fn sql(&mut self, sql: &'static str) -> &mut Self {
        self.sql.push_str(sql);
        self
    }

    pub fn bind<'v>(&mut self, value: impl Encode<'v, Any> + Type<Any>) -> &mut Self {
        // Text and integers, the only types in the schema, always encode.
        let _ = self.arguments.add(value);
        let _ = write!(self.sql, "${}", self.arguments.len());
        self
    }

    /// The next value of a list.
    pub fn and<'v>(&mut self, value: impl Encode<'v, Any> + Type<Any>) -> &mut Self {
        self.sql(",").bind(value)
    }

    /// A test that `column` holds `needle`, in any letter case.
    pub fn contains(&mut self, column: &'static str, needle: &str) -> &mut Self {
        let literal = text(needle).replace('!', "!!").replace('%', "!%").replace('_', "!_");
        self.sql("lower(").sql(column).sql(") LIKE lower(").bind(format!("%{literal}%")).sql(") ESCAPE '!'")
    }

    pub fn build(self) -> Query<'static, Any, AnyArguments> {
        sqlx::query_with(AssertSqlSafe(self.sql), self.arguments)
    }
}

/// PostgreSQL's TEXT cannot hold NUL. The events, which are JSON, keep the exact text.
pub fn text(value: &str) -> Cow<'_, str> {
    if value.contains('\0') { value.replace('\0', "\u{fffd}").into() } else { value.into() }
}

pub fn integer(value: u64) -> i64 {
    i64::try_from(value).unwrap_or(i64::MAX)
}

pub fn status_name(status: RunStatus) -> &'static str {
    match status {
        RunStatus::Running => "running",
        RunStatus::Waiting => "waiting",
        RunStatus::Done => "done",
        RunStatus::Failed => "failed",
        RunStatus::Cancelled => "cancelled",
        RunStatus::Interrupted => "interrupted",
    }
}
