//! What a machine tells the API server.

use jiff::Timestamp;
use tenon_model::{Labels, Node, PodId, PodUid, Resources, Text};

use crate::fault::FaultKind;

#[derive(Clone, Debug, PartialEq)]
pub enum Report {
    /// Create this Node. Heartbeats begin.
    Register(Box<Node>),
    /// The Node's status, whenever it changes.
    Status(Box<NodeStatus>),
    /// Heartbeats stop, and nothing more is heard of the kubelet until it has `Returned`.
    Silent,
    /// Heartbeats go on. A `Status` follows, and a `PodRunning` for each pod that runs.
    Returned,
    /// Add these labels to the Node.
    Label(Labels),
    /// Remove the taints with this key from the Node.
    Untaint(Text),
    /// The CSINode: the EBS driver can attach this many volumes.
    VolumeSlots(i64),
    /// The ResourceSlices: the node's drivers have found these devices.
    Devices(Vec<tenon_model::Device>),
    PodRunning {
        pod: PodId,
        uid: PodUid,
        is_ready: bool,
    },
    /// The pod's phase is `Failed`, for a reason such as `OutOfcpu` or `Evicted`. It holds no room any more.
    PodFailed {
        pod: PodId,
        uid: PodUid,
        reason: Text,
    },
    /// A terminating pod has stopped, and the kubelet deletes it for good.
    PodStopped {
        pod: PodId,
        uid: PodUid,
    },
    /// The answer to [`Machine::detach`](crate::Machine::detach).
    Detached(Text),
}

#[derive(Clone, Debug, PartialEq)]
pub struct NodeStatus {
    pub is_ready: bool,
    /// When that last changed.
    pub since: Timestamp,
    pub capacity: Resources,
    pub allocatable: Resources,
    /// The conditions other than `Ready` that are not as they should be.
    pub failing: Vec<FailingCondition>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FailingCondition {
    /// Such as `MemoryPressure` or `KernelReady`.
    pub name: &'static str,
    pub status: bool,
    pub since: Timestamp,
}

impl NodeStatus {
    /// Each condition but `Ready`, with its status, and since when it has failed if it has.
    pub fn conditions(&self) -> impl Iterator<Item = (&'static str, bool, Option<Timestamp>)> + use<'_> {
        let known = FaultKind::ALL.iter().filter_map(|kind| kind.condition()).chain([("PIDPressure", true)]);
        known.map(|(name, bad_status)| match self.failing.iter().find(|it| it.name == name) {
            Some(failing) => (name, bad_status, Some(failing.since)),
            None => (name, !bad_status, None),
        })
    }

    /// Makes the node what a watch would read once this status is stored.
    pub fn apply_to(&self, node: &mut Node) {
        let conditions = self.failing.iter().map(|it| (it.name, it.status, it.since));
        let unhealthy = conditions.chain([("Ready", self.is_ready, self.since)]).filter_map(|(name, status, since)| {
            tenon_k8s::unhealthy_condition(name, if status { "True" } else { "False" }, since)
        });
        node.unhealthy = unhealthy.min_by_key(|it| it.repair_at);
        node.ready = self.is_ready;
        node.capacity.clone_from(&self.capacity);
        node.allocatable.clone_from(&self.allocatable);
    }
}
