//! Nodes that exist or are on their way.

use jiff::Timestamp;

use crate::{Deadline, Labels, NodeName, NodePoolName, ProviderId, Reason, Resources, ShapeHash, Taint, Text, keys};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    pub name: NodeName,
    pub provider_id: Option<ProviderId>,
    pub labels: Labels,
    pub annotations: Labels,
    /// A cordon appears here as its taint.
    pub taints: Vec<Taint>,
    pub capacity: Resources,
    pub allocatable: Resources,
    pub ready: bool,
    /// Whether it is being drained or deleted.
    pub deleting: bool,
    pub created_at: Option<Timestamp>,
    /// Of its failing conditions, the one that calls for repair first.
    pub unhealthy: Option<UnhealthyCondition>,
    /// `None` for a node that only offers its spare room.
    pub managed: Option<ManagedNode>,
}

/// What is known of a node because it belongs to a pool.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ManagedNode {
    pub pool: NodePoolName,
    /// False while the node is in flight.
    pub initialized: bool,
    /// Whether an earlier run of the controller launched it.
    pub inherited: bool,
    /// The pods that it was launched for.
    pub reservations: Vec<Reservation>,
    /// The [`template_digest`](crate::ClusterResources::template_digest) that it was launched from, if that is known.
    pub template: Option<u64>,
    pub stamp: Option<crate::Stamp>,
    pub launch_config: Option<std::sync::Arc<crate::LaunchConfig>>,
    pub drifted_since: Option<Timestamp>,
    /// When a pod last left it, or it was initialised. Arrivals show in the pods' own start times.
    pub last_pod_event: Option<Timestamp>,
    /// Until then, pods are on their way to it.
    pub expecting_until: Option<Timestamp>,
    /// Other nodes then go first, so that one that cannot be drained does not keep the budget.
    pub move_failed_at: Option<Timestamp>,
    /// Whether its move takes only some pods, and leaves it in its pool.
    pub is_kept: bool,
    /// Whether it is deleted, and has a pod that may not leave.
    pub is_stuck: bool,
    /// Whether it is tainted, and waits until its remaining pods may go.
    pub staged: bool,
    /// For a node in flight that lacks something: when it is no longer expected to get that.
    pub stalls_at: Option<Timestamp>,
    /// Until then, its spot instance counts as likelier to be taken back.
    pub at_risk_until: Option<Timestamp>,
    /// Comes shortly before the maintenance that the cloud has scheduled for its instance.
    pub maintenance: Option<Box<Deadline>>,
}

impl ManagedNode {
    pub fn is_stalled(&self, now: Timestamp) -> bool {
        self.stalls_at.is_some_and(|at| at <= now)
    }
}

/// A node condition that calls for repair if it lasts.
#[derive(Clone, Debug, PartialEq)]
pub struct UnhealthyCondition {
    pub condition: Text,
    pub repair_at: Timestamp,
}

/// Room that a plan set aside for pods of one shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reservation {
    pub shape: ShapeHash,
    pub count: u32,
}

impl Node {
    /// A label, or the node's name for [`keys::NODE_NAME`].
    #[inline]
    pub fn label(&self, key: &str) -> Option<&str> {
        if key == keys::NODE_NAME { Some(self.name.as_str()) } else { self.labels.get(key) }
    }

    /// The annotation that protects the node from a disruption for this reason, if it has one.
    pub fn do_not_disrupt(&self, reason: Reason) -> Option<&'static str> {
        let from_scale_down = reason.is_consolidation().then_some(keys::SCALE_DOWN_DISABLED);
        let mut known = keys::DO_NOT_DISRUPT.into_iter().map(|key| (key, "true")).chain(from_scale_down);
        known.find(|&(key, value)| self.annotations.get(key) == Some(value)).map(|(key, _)| key)
    }

    #[inline]
    pub fn has_taint(&self, key: &str) -> bool {
        self.taints.iter().any(|taint| &*taint.key == key)
    }

    /// Whether it is Ready, and the control plane has noticed.
    pub fn is_up(&self) -> bool {
        self.ready && !self.has_taint(keys::NOT_READY_TAINT)
    }

    /// Whether its kubelet has stopped reporting, so that nothing ends its pods or unmounts their volumes.
    pub fn is_unreachable(&self) -> bool {
        !self.ready && self.has_taint(keys::UNREACHABLE_TAINT)
    }

    pub fn is_in_flight(&self) -> bool {
        self.managed.as_ref().is_some_and(|managed| !managed.initialized)
    }
}

impl Deadline {
    pub fn selects(&self, node: &Node) -> bool {
        let is_newer = self.created_before.zip(node.created_at).is_some_and(|(limit, created)| created > limit);
        !is_newer && self.nodes.matches(&node.labels)
    }
}
