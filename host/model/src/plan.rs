//! A decision, with its reasons. This is the JSON that `tenon plan` prints.

use serde::{Deserialize, Serialize};

use crate::{
    Audit, Blocker, Labels, LauncherKind, NodeName, NodePoolName, PlanNodeName, PodId, Reason, Text, is_headroom,
};

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    pub launches: Vec<Launch>,
    pub placements: Vec<Assignment>,
    pub unschedulable: Vec<Unschedulable>,
    pub disruptions: Vec<Disruption>,
    pub held: Vec<Held>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shortfalls: Vec<Shortfall>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unfit_daemon_sets: Vec<UnfitDaemonSet>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub refused_pods: Vec<RefusedPod>,
    pub audits: Vec<Audit>,
    pub cost_per_hour: CostPerHour,
    /// What is really paid, with the capacity that is billed whether or not it is used.
    #[serde(default)]
    pub bill_per_hour: CostPerHour,
    /// Those that have not ended.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub commitments: Vec<crate::CommitmentUse>,
    /// The nodes whose devices are not as predicted, each with how.
    #[serde(skip)]
    pub unexpected_devices: Vec<(NodeName, Text)>,
    #[serde(skip)]
    pub gangs: Vec<crate::GangPlan>,
    /// The placed pods that take part in affinity or spread, in an order that kube-scheduler accepts.
    #[serde(skip)]
    pub order: Vec<PodId>,
    /// The nodes that must be replaced, whether or not that can start now.
    #[serde(skip)]
    pub required: Vec<(NodeName, Reason)>,
    /// For each of those that counts as drifted, why.
    #[serde(skip)]
    pub drifts: Vec<(NodeName, Text)>,
    /// What policies were told of the nodes that pods must leave.
    #[serde(skip)]
    pub node_facts: std::collections::BTreeMap<NodeName, crate::NodeFacts>,
    /// The nodes that are not consolidated yet, with when they will have been quiet for long enough.
    #[serde(skip)]
    pub unsettled: Vec<(NodeName, jiff::Timestamp)>,
    /// What the next review is to remember. `None` in a plan that only provisions.
    #[serde(skip)]
    pub history: Option<crate::PoolHistories>,
    /// How many more of each pool's nodes its budgets let go, before this plan's own disruptions.
    #[serde(skip)]
    pub allowed_disruptions: Vec<(NodePoolName, Reason, u32)>,
    /// For the workloads that have an on-demand floor.
    #[serde(skip)]
    pub on_demand_counts: crate::OnDemandCounts,
    /// Whether the search for moves ran out of effort, so that another may find more.
    #[serde(skip)]
    pub is_partial: bool,
    /// Each existing node's price per hour.
    #[serde(skip)]
    pub prices: Vec<(NodeName, f64)>,
    /// When the answer may change even if the cluster does not.
    #[serde(skip)]
    pub review_at: Option<jiff::Timestamp>,
}

impl Plan {
    /// The launches for pending pods, and then the disruptions' replacements.
    pub fn all_launches(&self) -> impl Iterator<Item = &Launch> {
        self.launches.iter().chain(self.disruptions.iter().flat_map(|disruption| &disruption.replacements))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Launch {
    pub name: PlanNodeName,
    pub node_pool: NodePoolName,
    pub launcher: LauncherKind,
    pub instance_type: Text,
    pub zone: Option<Text>,
    pub capacity_type: Text,
    pub price_per_hour: f64,
    /// Other types in the same zone that hold the same pods and pass the same policies, best first.
    pub alternatives: Vec<Text>,
    pub pods: Vec<PodId>,
    /// The values chosen for labels that the pool requires but does not fix.
    #[serde(default, skip_serializing_if = "Labels::is_empty")]
    pub labels: Labels,
    /// The drivers whose devices its pods claim.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub drivers: Vec<Text>,
}

impl Launch {
    /// Its pods, but for those that only stand for headroom.
    pub fn real_pods(&self) -> impl Iterator<Item = &PodId> {
        self.pods.iter().filter(|pod| !is_headroom(pod))
    }
}

/// A pod and the node that is meant for it.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Assignment {
    pub pod: PodId,
    pub node: PlanNodeName,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Unschedulable {
    pub pod: PodId,
    pub reason: Text,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Disruption {
    pub reason: Reason,
    pub nodes: Vec<NodeName>,
    pub replacements: Vec<Launch>,
    pub moves: Vec<Assignment>,
    /// The pods that are evicted though the plan has no place for them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stranded: Vec<Unschedulable>,
    pub savings_per_hour: f64,
    /// Whether some pods stay until they may go, and the node with them.
    pub staged: bool,
    /// Whether the others stay for good, since only the pods that a policy refuses there are to leave.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub keeps_nodes: bool,
}

/// A pod that runs on a node that one of its policies refuses.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RefusedPod {
    pub pod: PodId,
    pub node: NodeName,
    pub policy: Text,
    pub reason: Text,
    /// Why it is not being moved, if it is not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stays_because: Option<Text>,
}

impl RefusedPod {
    /// In sentences about the pod.
    pub fn account(&self) -> String {
        let fate = self.stays_because.as_ref().map_or("It is being moved".into(), |why| format!("It stays, as {why}"));
        format!("{} refuses its node {}: {}. {fate}.", self.policy, self.node, self.reason)
    }
}

/// The nodes that a fixed-size pool lacks and cannot launch.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Shortfall {
    pub node_pool: NodePoolName,
    pub nodes: u32,
    pub reason: Text,
}

/// A DaemonSet that fits none of the nodes that it selects in a pool. The pool is planned without it.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct UnfitDaemonSet {
    /// As `namespace/name`.
    pub daemon_set: Text,
    pub node_pool: NodePoolName,
    pub reason: Text,
}

/// A disruption that is wanted but may not start.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Held {
    pub node: NodeName,
    pub reason: Reason,
    pub by: Blocker,
    pub until: Option<jiff::Timestamp>,
    /// The deadline that the node has missed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub overdue_since: Option<jiff::Timestamp>,
    /// The pod on whose account it is held.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pod: Option<PodId>,
    /// For consolidation: an estimate of what the hold costs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub savings_per_hour: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct CostPerHour {
    pub before: f64,
    pub after: f64,
}
