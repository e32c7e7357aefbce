//! The simulated cluster on its own, with no controller of Tenon's.

mod likeness;
mod nodes;
mod support;
mod workloads;
