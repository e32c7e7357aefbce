//! What the simulator knows of a pod, beyond what a watch shows.

use std::sync::Arc;

use jiff::Timestamp;
use tenon_model::NodeName;
use tenon_scenario::Lifecycle;

use crate::scheduler::Causes;

pub(crate) type WorkloadId = u64;

#[derive(Clone, Debug, Default)]
pub(crate) struct Facts {
    /// `None` for a pod that belongs to its node.
    pub workload: Option<WorkloadId>,
    pub revision: u32,
    pub lifecycle: Arc<Lifecycle>,
    /// The node that a DaemonSet's pod is for.
    pub pinned: Option<NodeName>,
    /// Why the scheduler last found it no node.
    pub refused_for: Option<Causes>,
    pub created_at: Timestamp,
    /// `None` while its phase is `Pending`.
    pub running_since: Option<Timestamp>,
    pub ready_since: Option<Timestamp>,
    /// Whether it passes its probes, as far as its kubelet last said.
    pub is_working: bool,
    /// Stands for its UID where Kubernetes sorts by that to get a random order.
    pub lot: u32,
    /// When a taint of its node ends it.
    pub tolerates_until: Option<Timestamp>,
    /// Whether the ledger has counted it as evicted, preempted or lost.
    pub is_booked: bool,
}
