//! `tenon run` with the simulated cloud, on a real control plane.

mod karpenter;
mod policies;
mod production;
mod provisioning;
mod scale_down;
mod trial;
mod upgrades;
