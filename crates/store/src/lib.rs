//! All SQL: the event log and conversations.
