//! What a simulation is given: the [`Workloads`] that make its pods, and the [`Scenario`] of what happens to them.
//! `manifests` reads these from files, and `sim` plays them.

mod action;
mod autoscaler;
mod load;
mod revision;
mod scenario;
mod workload;

pub use crate::action::{Action, Mishap, NodeChoice};
pub use crate::autoscaler::{Autoscaler, Behavior, ScalingPolicy, ScalingRules, SelectPolicy};
pub use crate::load::{Cycle, LoadCurve};
pub use crate::revision::{revision_key, with_hash};
pub use crate::scenario::{Profile, Scenario, When};
pub use crate::workload::{
    ConcurrencyPolicy, CronJobSpec, DeploymentSpec, JobSpec, Lifecycle, StatefulSetSpec, Strategy, Workload,
    WorkloadKind, Workloads,
};
