//! `tenon run` with the simulated cloud, on a real control plane.

mod capacity;
mod chart;
// Tests start in alphabetical order, and one of these waits minutes for the clock, so they should stay early.
mod drift;
mod gpus;
mod image;
mod karpenter;
mod live;
mod node_life;
mod page;
mod policies;
pub mod production;
mod provisioning;
mod races;
mod recovery;
mod relay;
mod rollouts;
mod scale_down;
mod self_service;
mod stalls;
mod stamps;
mod steering;
mod tenants;
mod trial;
mod uninstall;
mod validations;
mod webhook;
