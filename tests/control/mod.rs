//! The controller in the simulator, one scripted situation at a time.

mod canaries;
mod drains;
mod events;
mod eviction_limits;
mod failures;
mod gpus;
mod load_balancers;
mod memory;
mod pending;
mod scenes;
mod startup;
mod story;
mod tenants;
mod upgrades;
