//! What the controller knows of one NodeClaim. Only `claim` outlives a restart.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use tenon_model::{Claim, Departure, Node, PodId, Progress, ShapeHash, Stage, after, keys};

use crate::cluster::Cluster;

/// How long a node's room stays set aside after it is initialised.
const SEATS_LAST: SignedDuration = SignedDuration::from_mins(10);

#[derive(Default)]
pub(crate) struct Record {
    /// Its progress is the controller's own, and may be ahead of the stored one.
    pub claim: Claim,
    /// An earlier run made the claim.
    pub is_inherited: bool,
    pub sync: StatusSync,
    pub termination: Termination,
    /// How many pods of each shape the last plan wants on the node, counting those already there.
    pub intents: BTreeMap<ShapeHash, u32>,
    /// The pods that the last plan moves to it from other nodes.
    pub arrivals: Vec<PodId>,
    /// It is a replacement whose pods have not had their turn.
    pub is_queued: bool,
    pub ready_since: Option<Timestamp>,
    pub stirred_at: Option<Timestamp>,
    pub expecting_until: Option<Timestamp>,
    pub resting_until: Option<Timestamp>,
    pub drain: Drain,
}

/// How far the API server has caught up with the claim's status.
#[derive(Default)]
pub(crate) struct StatusSync {
    /// `None` until the claim is known to be stored.
    pub saved: Option<Progress>,
    /// A write is unconfirmed, so what is stored may be either.
    pub is_in_doubt: bool,
    /// A restart might find it in a move. Until that is ruled out, it keeps its place in the budget.
    pub may_be_stored_as_moving: bool,
}

/// Why the claim ends, and how far that has come.
#[derive(Default)]
pub(crate) struct Termination {
    /// The controller has decided to delete the claim.
    pub is_requested: bool,
    /// Someone removed the claim by force. Its instance is ended all the same.
    pub is_force_deleted: bool,
    /// The cloud has said that it has no instance for the claim.
    pub is_sold_out: bool,
    /// The cloud is about to take the instance back.
    pub is_interrupted: bool,
    pub drained_at: Option<Timestamp>,
    pub is_instance_ended: bool,
}

/// The state of a node's current drain.
#[derive(Default)]
pub(crate) struct Drain {
    /// The pods that may not go now.
    pub held: BTreeSet<PodId>,
    /// The pods that have had their turn.
    pub called: BTreeSet<PodId>,
    /// The tenants when the move began. `None` after a restart.
    pub expected: Option<BTreeSet<PodId>>,
    /// Whether the API server has confirmed that the watch shows every pod on the closed node.
    pub is_confirmed: bool,
    /// Whether any pod has been made to go.
    pub shed: bool,
    pub obstructed_since: Option<(Obstruction, Timestamp)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Obstruction {
    Held,
    /// A pod has nowhere to go.
    Stranded,
    /// A budget, a successor or a destination is taking its time.
    Waiting,
}

impl Record {
    pub fn new(claim: Claim, stored: bool) -> Self {
        let intents = claim.seats.iter().map(|seats| (seats.shape, seats.count)).collect();
        let may_be_stored_as_moving = claim.progress.is_moving();
        Self {
            sync: StatusSync {
                saved: stored.then(|| claim.progress.clone()),
                is_in_doubt: false,
                may_be_stored_as_moving,
            },
            is_inherited: stored,
            claim,
            intents,
            ..Self::default()
        }
    }

    pub fn node<'a>(&self, cluster: &'a Cluster) -> Option<&'a Node> {
        cluster.node_of_instance(&self.claim.progress.instance.as_ref()?.provider_id)
    }

    pub fn is_ending(&self) -> bool {
        self.termination.is_requested || self.claim.deleted_at.is_some()
    }

    pub fn is_initialized(&self) -> bool {
        self.claim.progress.initialized_at.is_some()
    }

    pub fn departure(&self) -> Option<&Departure> {
        self.claim.progress.departure.as_ref()
    }

    pub fn stage(&self) -> Option<Stage> {
        self.departure().map(|departure| departure.stage)
    }

    /// Whether pods are leaving it, or are about to.
    pub fn is_leaving(&self) -> bool {
        self.is_ending() || self.claim.progress.is_moving()
    }

    /// Whether the pod is among those that leave now.
    pub fn sheds(&self, pod: &PodId) -> bool {
        let chosen = self.departure().and_then(|departure| departure.pods.as_ref()).filter(|_| !self.is_ending());
        self.is_leaving() && chosen.is_none_or(|pods| pods.contains(pod))
    }

    /// The key of the taint that closes its node.
    pub fn closing_taint(&self) -> &'static str {
        if self.claim.borrowed { keys::HANDOVER_TAINT } else { keys::DISRUPTED_TAINT }
    }

    pub fn is_departure_saved(&self) -> bool {
        self.sync.saved.as_ref().is_some_and(|saved| saved.departure == self.claim.progress.departure)
    }

    pub fn keeps_seats(&self, now: Timestamp) -> bool {
        self.claim.progress.initialized_at.is_none_or(|at| now < after(at, SEATS_LAST))
    }
}
