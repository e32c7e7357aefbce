//! What a run cost, and whom it disturbed. [`Summary`] is the JSON that `tenon simulate` prints.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;
use tenon_model::{NodePoolName, Text};

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub start: Timestamp,
    pub end: Timestamp,
    #[serde(flatten)]
    pub total: Account,
    /// `None` unless the setup asks for it.
    #[serde(flatten)]
    pub comparison: Option<Comparison>,
    pub launches: u32,
    pub failed_launches: u32,
    pub interruptions: u32,
    pub decisions: u64,
    /// The part of the cost that is for spot instances, whose prices are estimates.
    pub spot_cost: f64,
    /// For the GPUs that no pod requested or claimed, also while their nodes started.
    pub idle_gpu_hours: f64,
    /// Their share of their nodes' cost.
    pub idle_gpu_cost: f64,
    /// The scenario's events that found nothing to act on.
    pub missed_events: u32,
    /// By instance type, and then by capacity type.
    pub instance_types: BTreeMap<Text, BTreeMap<Text, InstanceUse>>,
    /// By resource, for CPU, memory and GPUs: the share of what the pools' nodes could hold that their pods requested.
    pub utilization: BTreeMap<&'static str, f64>,
    /// By namespace.
    pub teams: BTreeMap<Text, Account>,
    pub rollouts: Vec<Rollout>,
    pub vetoes: Vec<Veto>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Account {
    /// All that ever arrived. DaemonSets' pods, and the successors of evicted or lost ones, are not counted.
    pub pods: u64,
    /// In dollars, at the catalog's prices.
    pub cost: f64,
    /// What is really paid, after the pricing policies and with the Capacity Reservations.
    pub bill: f64,
    pub evictions: u64,
    /// Those of the evictions that the cloud's warning of an instance's end forced.
    pub interrupted: u64,
    /// The pods that ended because their node failed, or their instance ended unasked.
    pub lost: u64,
    pub preempted: u64,
    /// Summed over the pods and their successors.
    pub pending_seconds: f64,
    /// How many waits that is the sum of.
    pub waits: u64,
    pub longest_pending_seconds: f64,
    /// Of the waits that have ended.
    pub p99_pending_seconds: f64,
    pub pending_at_end: u64,
    /// The longest that a pod stayed on a node after it became outdated.
    pub rollout_seconds: f64,
    /// The pods that were still on one at the end.
    pub outdated_at_end: u64,
    pub jobs_succeeded: u64,
    pub jobs_failed: u64,
    /// How long pods with a run time had worked when they were cut short.
    pub lost_work_seconds: f64,
}

/// The bill beside the cost of fresh plans along the run.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Comparison {
    pub ideal_cost: f64,
    /// The most pods for which a fresh plan had no place, and which it therefore did not pay for.
    pub ideal_unplaced: usize,
    /// In dollars. They add up to the bill less the ideal.
    pub above_ideal: BTreeMap<Part, f64>,
    /// The dearest first.
    pub holds: Vec<HoldCost>,
}

/// A part of the difference between the bill and the ideal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Part {
    /// Nodes that are not initialised yet.
    Booting,
    /// Nodes that are being replaced, drained or ended.
    Overlap,
    /// What nothing else explains: room that no move frees, and nodes that a fresh plan would choose otherwise.
    IdleRoom,
    /// Nodes for which Tenon waits of its own accord, until a move is worth its evictions.
    Patience,
    Pdbs,
    TeamsHours,
    NodeBudgets,
    /// Annotations, pauses, and policies that name no end.
    OtherHolds,
    /// Not above zero: the initialised nodes cost less than the ideal, as they do while pods wait.
    Shortfall,
}

impl Part {
    pub const ALL: [Self; 9] = [
        Self::Booting,
        Self::Overlap,
        Self::IdleRoom,
        Self::Patience,
        Self::Pdbs,
        Self::TeamsHours,
        Self::NodeBudgets,
        Self::OtherHolds,
        Self::Shortfall,
    ];
}

/// What one policy, budget or annotation has cost by keeping nodes.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct HoldCost {
    pub by: String,
    /// The namespace of the pods on whose account it held them.
    pub team: Option<Text>,
    pub part: Part,
    pub cost: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct InstanceUse {
    pub node_hours: f64,
    pub bill: f64,
}

/// From a pool's change until its last outdated node is gone.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Rollout {
    pub pool: NodePoolName,
    pub start: Timestamp,
    pub end: Option<Timestamp>,
    /// What the pool says while its rollout is stopped or paused, or waits for another pool's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub halt: Option<String>,
}

/// All the times that a policy said no for one reason.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Veto {
    pub policy: String,
    pub hook: &'static str,
    pub reason: Text,
    pub audit: bool,
    pub times: u64,
    pub first: Timestamp,
    pub last: Timestamp,
}
