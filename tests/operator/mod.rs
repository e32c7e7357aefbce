//! `tenon run` with the simulated cloud, on a real control plane.

mod capacity;
mod karpenter;
mod policies;
mod production;
mod provisioning;
mod recovery;
mod scale_down;
mod trial;
mod uninstall;
mod upgrades;
mod webhook;
