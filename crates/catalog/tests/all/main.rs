//! The catalog's behaviour, through its public API.

mod commands;
mod corpus;
mod editing;
mod fuzz;
mod needs;
mod pipeline_checks;
mod pipeline_values;
mod pipelines;
mod policy;
mod repairs;
mod shipped;
mod skills;
mod slips;
mod support;
mod typed;
