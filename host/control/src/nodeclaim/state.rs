//! What the controller knows of one NodeClaim. Only `claim` outlives a restart.

use jiff::{SignedDuration, Timestamp};
use tenon_model::{
    DisruptionStatus, Ending, Node, NodeClaim, NodeClaimStatus, PodId, Reservation, Stage, UnhealthyCondition, after,
};

use crate::state::Cluster;

/// How long a node's room stays reserved after it is initialised.
const RESERVATIONS_LAST: SignedDuration = SignedDuration::from_mins(10);

pub(crate) struct NodeClaimState {
    /// Its status is the controller's own, and may be ahead of the stored one.
    pub claim: NodeClaim,
    /// An earlier run made the claim.
    pub is_inherited: bool,
    /// When its node was first Ready, while it still had the taint that keeps pods off.
    pub(super) up_since: Option<Timestamp>,
    /// That taint goes as soon as the node's pods are nominated.
    pub may_open: bool,
    /// Its node has pods, and was still starting at the timeout.
    pub(super) has_timed_out: bool,
    /// Set while its instance fails a status check.
    pub impairment: Option<UnhealthyCondition>,
    /// Set by a rebalance recommendation.
    pub at_risk_until: Option<Timestamp>,
    /// When a pod last left its node.
    pub last_pod_event: Option<Timestamp>,
    /// As the last review found it.
    pub drift: Option<tenon_model::DriftFacts>,
    pub(super) sync: StatusSync,
    pub(super) termination: Termination,
    pub(super) absence: Absence,
}

/// How far the API server has caught up with the claim's status.
#[derive(Default)]
pub(super) struct StatusSync {
    /// `None` until the claim is known to be stored.
    pub saved: Option<NodeClaimStatus>,
    /// A write is unconfirmed, so what is stored may be either.
    pub is_in_doubt: bool,
    /// Since when the watch has shown another status than the controller's own.
    pub differs_since: Option<Timestamp>,
    /// A restart might find it in a move. Until that is ruled out, it keeps its place in the budget.
    pub may_be_stored_as_moving: bool,
}

/// Why the claim ends, and how far that has come.
#[derive(Default)]
pub(super) struct Termination {
    /// The controller has decided to delete the claim.
    pub is_requested: bool,
    /// Someone removed the claim by force. Its instance is ended all the same.
    pub is_force_deleted: bool,
    /// The cloud has said that it has no instance for the claim.
    pub is_sold_out: bool,
    pub drained_at: Option<Timestamp>,
    pub is_instance_ended: bool,
}

/// What the API server and the cloud have confirmed to be gone.
#[derive(Default)]
pub(super) struct Absence {
    pub is_node_gone: bool,
    pub are_pods_gone: bool,
    pub is_instance_gone: bool,
    pub ask_cloud_at: Option<Timestamp>,
}

impl NodeClaimState {
    pub(super) fn new(claim: NodeClaim, is_stored: bool) -> Self {
        let sync = StatusSync {
            saved: is_stored.then(|| claim.status.clone()),
            is_in_doubt: false,
            differs_since: None,
            may_be_stored_as_moving: claim.status.is_moving(),
        };
        Self {
            claim,
            is_inherited: is_stored,
            up_since: None,
            may_open: false,
            has_timed_out: false,
            impairment: None,
            at_risk_until: None,
            last_pod_event: None,
            drift: None,
            sync,
            termination: Termination::default(),
            absence: Absence::default(),
        }
    }

    pub fn node<'a>(&self, cluster: &'a Cluster) -> Option<&'a Node> {
        let nodes = cluster.nodes_of_instance(&self.claim.status.instance.as_ref()?.provider_id);
        nodes.min_by_key(|node| self.claim.rank_of(&node.name))
    }

    pub fn is_terminating(&self) -> bool {
        self.termination.is_requested || self.claim.deleted_at.is_some() || self.claim.status.ending.is_some()
    }

    pub fn is_interrupted(&self) -> bool {
        self.claim.status.ending == Some(Ending::Interrupted)
    }

    pub fn is_initialized(&self) -> bool {
        self.claim.status.initialized_at.is_some()
    }

    /// Whether its node has not initialised in time. After a restart, the planner may be the first to act on that.
    pub fn is_stalled(&self) -> bool {
        self.has_timed_out || (!self.is_initialized() && self.disruption().is_some())
    }

    /// Whether its node is still expected to initialise.
    pub fn is_starting(&self) -> bool {
        !self.is_initialized() && !self.is_stalled()
    }

    pub(super) fn is_instance_saved(&self) -> bool {
        self.sync.saved.as_ref().is_some_and(|saved| saved.instance.is_some())
    }

    /// Whether it may have an instance, or get one. That counts against its pool's limits, with or without a Node.
    pub fn may_have_instance(&self) -> bool {
        // Until its deletion is stored, a restart would launch a sold-out claim again.
        let is_given_up = self.termination.is_sold_out && self.claim.deleted_at.is_some();
        !is_given_up && !self.termination.is_instance_ended && !self.claim.adopted
    }

    /// A terminating claim keeps it, since the drain reads its reason.
    pub fn disruption(&self) -> Option<&DisruptionStatus> {
        self.claim.status.disruption.as_ref()
    }

    pub fn stage(&self) -> Option<Stage> {
        self.disruption().map(|disruption| disruption.stage)
    }

    pub fn is_disruption_saved(&self) -> bool {
        self.sync.saved.as_ref().is_some_and(|saved| saved.disruption == self.claim.status.disruption)
    }

    /// Whether pods are leaving it, or are about to.
    pub fn is_leaving(&self) -> bool {
        self.is_terminating() || self.claim.status.is_moving()
    }

    /// Whether all its pods are being evicted, and the node goes after them.
    pub fn is_emptying(&self) -> bool {
        self.is_terminating() || self.is_emptied_by_its_move()
    }

    pub(super) fn is_emptied_by_its_move(&self) -> bool {
        self.disruption().is_some_and(|it| it.stage == Stage::Evicting && it.pods.is_none())
    }

    /// As an evicted pod is told.
    pub fn why_leaving(&self) -> &'static str {
        match (self.claim.status.ending, self.disruption()) {
            (None, Some(disruption)) => disruption.reason.as_str(),
            (ending, _) => ending.unwrap_or(Ending::Deleted).as_str(),
        }
    }

    /// Whether it is leaving, or a restart might find that it is.
    pub fn counts_as_leaving(&self) -> bool {
        self.is_leaving() || self.sync.may_be_stored_as_moving
    }

    /// Whether the pod is among those that leave now.
    pub fn evicts(&self, pod: &PodId) -> bool {
        let chosen =
            self.disruption().and_then(|disruption| disruption.pods.as_ref()).filter(|_| !self.is_terminating());
        self.is_leaving() && chosen.is_none_or(|pods| pods.contains(pod))
    }

    /// The room that it was launched for, while that is still kept.
    pub fn launch_reservations(&self, now: Timestamp) -> &[Reservation] {
        let is_kept = self.claim.status.initialized_at.is_none_or(|at| now < after(at, RESERVATIONS_LAST));
        if is_kept { &self.claim.reservations } else { &[] }
    }
}
