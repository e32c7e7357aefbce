//! `tenon run` with the simulated cloud, on a real control plane.

mod cluster;
mod policies;
mod provisioning;
mod scale_down;
mod upgrades;
