//! What a policy may be told of a pod's surroundings, beyond the pod itself.

use jiff::Timestamp;

use crate::{NamespaceLabels, NodeName, Pod, Shape, Text};

/// Most policies read none of these, so each is worked out only when it is asked for.
pub trait ClusterFacts {
    fn namespaces(&self) -> &NamespaceLabels;

    /// `None` where pods are not watched, as in the webhook.
    fn replicas(&self, _shape: &Shape) -> Option<Replicas> {
        None
    }

    fn node(&self, _name: &NodeName) -> NodeFacts {
        NodeFacts::default()
    }
}

impl ClusterFacts for NamespaceLabels {
    fn namespaces(&self) -> &NamespaceLabels {
        self
    }
}

/// The pods of one owner.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Replicas {
    pub total: u32,
    pub ready: u32,
    pub is_rolling_out: bool,
}

impl Replicas {
    /// For a pod that has no owner.
    pub const ALONE: Self = Self { total: 1, ready: 1, is_rolling_out: false };

    pub fn of<'a>(pods: impl IntoIterator<Item = &'a Pod>) -> Self {
        let (mut counted, mut revision) = (Self::default(), None);
        for pod in pods.into_iter().filter(|pod| !pod.has_successor()) {
            counted.total += 1;
            counted.ready += u32::from(pod.ready && !pod.terminating);
            counted.is_rolling_out |= *revision.get_or_insert(pod.shape.revision()) != pod.shape.revision();
        }
        counted
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct NodeFacts {
    /// When policies stop holding the node.
    pub deadline: Option<Timestamp>,
    pub drift: Option<DriftFacts>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DriftFacts {
    /// One of [`DRIFT_CAUSES`].
    pub cause: &'static str,
    /// The image that would replace the node's, if that is another, and when it was made.
    pub image: Option<(Text, Option<Timestamp>)>,
}

/// As the WIT lists them.
pub const DRIFT_CAUSES: [&str; 11] = [
    "Image",
    "NodePool",
    "NodeClass",
    "Requirements",
    "NodeDeadline",
    "Maintenance",
    "Startup",
    "Handover",
    "Policy",
    "Rebalance",
    "Rollback",
];
