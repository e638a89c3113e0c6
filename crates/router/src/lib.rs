//! Triggers, ranking and explanations.
