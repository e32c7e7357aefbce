//! The `tenon` command, run as a user runs it.

mod bad_input;
mod bill;
mod explain;
mod files;
mod history;
mod kubectl;
mod migrate;
mod plan;
pub mod report;
mod scenarios;
mod simulate;
mod support;
mod workloads;
