//! `tenon run` with the simulated cloud, on a real control plane.

mod policies;
mod provisioning;
mod scale_down;
mod upgrades;
