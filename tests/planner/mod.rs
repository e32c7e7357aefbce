//! The planner, on worked cases and on random clusters, judged by an independent checker.

mod capacity;
mod cases;
mod checker;
mod consolidation;
mod devices;
mod digests;
mod eviction_cost;
pub mod fixture;
mod gangs;
mod neighbours;
mod overlays;
mod pools;
mod random;
mod replacement;
mod replicas;
mod resources;
mod selection;
mod shapes;
mod storage;
mod successors;
mod tenants;
mod upgrades;
