//! Building statements with `$n` placeholders, which both databases take.

use std::borrow::Cow;
use std::fmt::Write;

use serde::Serialize;
use skillwire_protocol::RunStatus;
use sqlx::any::AnyArguments;
use sqlx::query::Query;
use sqlx::{Any, Arguments, AssertSqlSafe, Encode, Type};

/// A statement whose length depends on its input. Values only ever enter as parameters.
#[derive(Default)]
pub struct Statement {
    sql: String,
    arguments: AnyArguments,
    unnumbered: bool,
}

impl Statement {
    pub fn new(sql: &'static str) -> Self {
        Self { sql: sql.to_owned(), ..Self::default() }
    }

    /// With `?` placeholders, for SQLite alone. It searches a list to bind each numbered one.
    pub fn unnumbered() -> Self {
        Self { unnumbered: true, ..Self::default() }
    }

    /// For a statement that begins with table or column names from the schema.
    pub fn with_names(AssertSqlSafe(sql): AssertSqlSafe<String>) -> Self {
        Self { sql, ..Self::default() }
    }

    pub fn sql(&mut self, sql: &'static str) -> &mut Self {
        self.sql.push_str(sql);
        self
    }

    pub fn precede_with(&mut self, sql: &'static str) {
        self.sql.insert_str(0, sql);
    }

    pub fn bind<'v>(&mut self, value: impl Encode<'v, Any> + Type<Any>) -> &mut Self {
        // Text and integers, the only types in the schema, always encode.
        let _ = self.arguments.add(value);
        if self.unnumbered {
            return self.sql("?");
        }
        let _ = write!(self.sql, "${}", self.arguments.len());
        self
    }

    /// The next value of a list.
    pub fn and<'v>(&mut self, value: impl Encode<'v, Any> + Type<Any>) -> &mut Self {
        self.sql(",").bind(value)
    }

    pub fn build(self) -> Query<'static, Any, AnyArguments> {
        sqlx::query_with(AssertSqlSafe(self.sql), self.arguments)
    }
}

/// PostgreSQL's TEXT cannot hold NUL. The events, which are JSON, keep the exact text.
pub fn text(value: &str) -> Cow<'_, str> {
    if value.contains('\0') { value.replace('\0', "\u{fffd}").into() } else { value.into() }
}

pub fn json(value: &impl Serialize) -> Result<String, sqlx::Error> {
    serde_json::to_string(value).map_err(|error| sqlx::Error::Encode(error.into()))
}

/// A list as JSON, or NULL if it is empty.
pub fn list(items: &[impl Serialize]) -> Option<String> {
    (!items.is_empty()).then(|| skillwire_protocol::to_json(&items))
}

pub fn list_from<T: serde::de::DeserializeOwned>(json: Option<String>) -> serde_json::Result<Vec<T>> {
    json.map_or(Ok(Vec::new()), |json| serde_json::from_str(&json))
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
