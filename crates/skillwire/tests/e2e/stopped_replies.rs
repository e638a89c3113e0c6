//! The text of a reply that was stopped, or that failed on the way.
