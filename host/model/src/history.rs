//! What the planner remembers from one review to the next. It survives a restart, and is part of a snapshot.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Node, NodeName, NodePoolName, PodId, PodUid, Shape, Text};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct History {
    /// Oldest first.
    pub recent_evictions: Vec<Eviction>,
    pub pools: PoolHistories,
    /// When a pool, a policy or the catalog last changed, so that a search may find what earlier ones did not.
    pub edited_at: Option<Timestamp>,
}

impl History {
    pub fn is_avoided(&self, node: &Node) -> bool {
        let pool = node.managed.as_ref().and_then(|managed| self.pools.get(&managed.pool));
        pool.and_then(|pool| pool.nodes.get(&node.name)).is_some_and(|it| it.is_avoided)
    }
}

pub type PoolHistories = BTreeMap<NodePoolName, PoolHistory>;

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PoolHistory {
    /// What the pool's pods request, in CPUs or the equal in memory and GPUs.
    pub load: f64,
    /// Oldest first.
    pub peaks: Vec<Peak>,
    pub promises: Promises,
    /// The nodes that would go first. The others have the default standing.
    pub nodes: BTreeMap<NodeName, Standing>,
    /// By `namespace/owner`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub corrections: BTreeMap<Text, Correction>,
    #[serde(skip_serializing_if = "crate::SpotHistory::is_empty")]
    pub spot: crate::SpotHistory,
    #[serde(skip_serializing_if = "crate::DeviceHistory::is_empty")]
    pub devices: crate::DeviceHistory,
    /// When a cheaper replacement for each node was last sought in vain. It only saves time, so it is not stored.
    #[serde(skip)]
    pub searched_in_vain: BTreeMap<NodeName, Timestamp>,
}

/// The moves of one workload's pods off nodes that its policies refuse.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Correction {
    /// Of the policies that refused. Under others, the pods may be moved afresh.
    pub revision: Text,
    pub first_at: Timestamp,
    pub last_at: Timestamp,
    /// The successors that kube-scheduler has put on such nodes again. Moving them would be a loop.
    pub returned: BTreeSet<PodId>,
}

/// The highest figures from `since` until the next peak's.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub struct Peak {
    pub since: Timestamp,
    pub load: f64,
    /// The share of its bill that the pool could have done without.
    pub surplus: f64,
}

/// What a pool's moves were to save, and what became of that. Amounts are dollars an hour, and fade with time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Promises {
    pub checked_at: Option<Timestamp>,
    /// The bill as the last review left it.
    pub expected_bill: f64,
    pub moves: f64,
    pub promised: f64,
    /// The pool's load when the promises were made, as a mean weighted by their amounts.
    pub promised_at_load: f64,
    /// The same mean of the other pools' load.
    pub promised_at_others_load: f64,
    /// The part of that which is recent enough to be broken.
    pub open: f64,
    pub broken: f64,
    /// The pool's load when a promise was last broken.
    pub broken_at_load: f64,
    pub broken_at_others_load: f64,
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
    /// `Pod/NAME` for a pod that has none.
    pub owner: Text,
    pub at: Timestamp,
    /// It is not stored. Without it, the eviction counts for every policy of its namespace.
    pub shape: Option<Arc<Shape>>,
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
