//! What a deleted conversation leaves in SQLite's files.
