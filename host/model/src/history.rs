//! What the planner remembers from one review to the next. It survives a restart, and is part of a snapshot.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{NodeName, NodePoolName, PodId, PodUid, Text};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct History {
    /// Oldest first.
    pub recent_evictions: Vec<Eviction>,
    pub pools: PoolHistories,
    /// Whether a move has lost the room that it counted on. Moves then use spare room or new nodes, not both.
    pub is_room_contested: bool,
    /// Until then, no search is made for pods to move to save money.
    pub searches_from: Option<Timestamp>,
}

pub type PoolHistories = BTreeMap<NodePoolName, PoolHistory>;

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PoolHistory {
    /// What the pool's pods have requested lately, oldest first.
    pub load: Vec<LoadPeak>,
    pub promises: Promises,
    /// The nodes that would go first. The others have the default standing.
    pub nodes: BTreeMap<NodeName, Standing>,
}

/// The highest load from `since` until the next one's, in CPUs or the equal in memory and GPUs.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub struct LoadPeak {
    pub since: Timestamp,
    pub load: f64,
}

/// What a pool's moves were to save, and what became of that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Promises {
    pub checked_at: Option<Timestamp>,
}

/// A node's place in the order in which its zone's nodes would go.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Standing {
    /// For its ReplicaSets' pods. The lower, the sooner the node would go. With zero, they get none.
    pub deletion_cost: i32,
    /// Since when the pool could do without it.
    pub surplus_since: Option<Timestamp>,
    /// Whether new pods are steered away from it.
    pub is_avoided: bool,
}

/// An eviction that Tenon made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Eviction {
    pub namespace: Text,
    pub owner: Text,
    pub at: Timestamp,
}

/// The evictions as they are stored for the controller's next run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct EvictionLog {
    /// Oldest first.
    pub made: Vec<Eviction>,
    /// Stored before their evictions are asked for. After a crash, each counts if its pod has gone.
    pub intended: Vec<IntendedEviction>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IntendedEviction {
    pub pod: PodId,
    pub uid: PodUid,
    pub eviction: Eviction,
}
