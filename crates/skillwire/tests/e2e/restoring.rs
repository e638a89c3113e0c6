//! A restore keeps what it replaces, and does nothing a second time.
