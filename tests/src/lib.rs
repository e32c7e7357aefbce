//! What the test suites share: the `tenon` binary, a real control plane, and the plan checker.

pub mod binary;
pub mod checker;
pub mod cluster;
pub mod control_plane;
pub mod editor;
pub mod generator;
pub mod guests;
pub mod karpenter;
pub mod manifests;
pub mod process;
pub mod registry;
pub mod restraints;
pub mod simulation;
pub mod surface;

/// The binary's, so that benchmarks measure what users run.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
