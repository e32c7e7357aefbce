//! The things that can happen in a scenario.

use std::fmt;
use std::sync::Arc;

use jiff::SignedDuration;
use tenon_machine::Fault;
use tenon_model::{Change, NodeName, NodePoolName, Shape, Text};

use crate::autoscaler::Autoscaler;
use crate::workload::Workload;

/// Workloads are named `namespace/name`.
#[derive(Clone, Debug)]
pub enum Action {
    /// Sets a workload's replicas, or a Job's parallelism.
    Scale(Text, u32),
    /// Replaces a workload's pods with a new revision.
    Rollout(Text),
    /// A pool's nodes get a new image.
    Upgrade(NodePoolName),
    /// The same, and every node that is launched from that image has the fault.
    FaultyUpgrade(NodePoolName, Fault),
    /// Applies an object, which is given with its kind and name.
    Apply(Text, Box<Change>),
    /// Deletes one as kubectl would, so finalizers and grace periods hold.
    Delete(Text, Box<Change>),
    ApplyWorkload(Box<Workload>),
    /// By kind and name. Its pods go with it.
    DeleteWorkload(Text, Text),
    ApplyAutoscaler(Box<Autoscaler>),
    DeleteAutoscaler(Text),
    /// The next set of policies takes over, in which this object has changed.
    SwapPolicy(Text),
    LoseZone(Text, SignedDuration),
    SellOut(Vec<Text>, SignedDuration),
    /// A workload of one pod, which ends after a time if one is given.
    Arrive(Text, Arc<Shape>, Option<SignedDuration>),
    Strike(NodeChoice, Mishap),
}

impl Action {
    /// Its name on a chart. Those that come in their thousands have none.
    pub fn milestone(&self) -> Option<String> {
        Some(match self {
            Self::Scale(..) | Self::Arrive(..) => return None,
            Self::Rollout(workload) => format!("{workload} rolls out"),
            Self::Upgrade(pool) => format!("Pool {pool} gets a new image"),
            Self::FaultyUpgrade(pool, fault) => format!("Pool {pool} gets a new image, with {}", fault.kind.as_str()),
            Self::Apply(object, _) => format!("{object} is applied"),
            Self::Delete(object, _) => format!("{object} is deleted"),
            Self::ApplyWorkload(workload) => format!("{} is applied", workload.name),
            Self::DeleteWorkload(kind, name) => format!("{kind} {name} is deleted"),
            Self::ApplyAutoscaler(autoscaler) => format!("HorizontalPodAutoscaler {} is applied", autoscaler.name),
            Self::DeleteAutoscaler(name) => format!("HorizontalPodAutoscaler {name} is deleted"),
            Self::SwapPolicy(object) => format!("{object} is swapped"),
            Self::LoseZone(zone, _) => format!("Zone {zone} is lost"),
            Self::SellOut(types, _) => format!("{} sold out", types.join(", ")),
            Self::Strike(nodes, mishap) => format!("{mishap} strikes {nodes}"),
        })
    }
}

/// Where more nodes qualify than are wanted, the seed picks among them.
#[derive(Clone, Debug)]
pub enum NodeChoice {
    Named(NodeName),
    OfPool(NodePoolName, u32),
    /// Nodes that run a pod of the workload.
    Hosting(Text, u32),
}

impl fmt::Display for NodeChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let nodes = |count: &u32| if *count == 1 { "a node".into() } else { format!("{count} nodes") };
        match self {
            Self::Named(node) => write!(f, "node {node}"),
            Self::OfPool(pool, count) => write!(f, "{} of pool {pool}", nodes(count)),
            Self::Hosting(workload, count) => write!(f, "{} of {workload}", nodes(count)),
        }
    }
}

/// What can befall a node.
#[derive(Clone, Copy, Debug)]
pub enum Mishap {
    Fault(Fault),
    /// The cloud gives its two minutes' notice, and then takes the instance back.
    SpotInterruption,
    /// The cloud says that it is likelier to do that.
    RebalanceRecommendation,
    /// The cloud announces that it will stop the instance after this long.
    ScheduledMaintenance(SignedDuration),
    /// The instance is terminated with no notice.
    InstanceLost,
    /// Someone deletes the Node. With force, they remove its finalizers too.
    NodeDeleted {
        force: bool,
    },
}

impl fmt::Display for Mishap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Fault(fault) => fault.kind.as_str(),
            Self::SpotInterruption => "SpotInterruption",
            Self::RebalanceRecommendation => "RebalanceRecommendation",
            Self::ScheduledMaintenance(_) => "ScheduledMaintenance",
            Self::InstanceLost => "InstanceLost",
            Self::NodeDeleted { .. } => "NodeDeleted",
        })
    }
}
