//! Carries out the planner's disruptions.
//!
//! `moves` starts one, waits for its replacements, and calls it off if it goes wrong. `drain` evicts the pods of one
//! node, on the `terms` that hold at that moment. `surge` moves a lone pod without downtime, and `history` keeps what
//! the planner and the policies must know of earlier evictions.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;
use tenon_model::{Eviction, History, NodeClaimName, Plan, PlanInput, Pod, PodId, Policies, Reason};

use self::futility::Futility;
use self::history::Recorder;
use self::stall::DrainStall;
pub(crate) use self::surge::reattach_stayers;
use crate::effects::Effects;
use crate::nodeclaim::NodeClaims;
use crate::state::State;
use crate::steering::Steering;

mod drain;
mod futility;
mod history;
mod moves;
mod stall;
mod surge;
mod terms;

pub(crate) struct Disruptions {
    drains: BTreeMap<NodeClaimName, Drain>,
    /// Until when each node is left alone, because its move failed.
    cooldowns: BTreeMap<NodeClaimName, Timestamp>,
    /// The evictions and deletions that the API server has yet to answer.
    evictions: BTreeMap<PodId, PendingEviction>,
    history: Recorder,
    futility: Futility,
}

/// What a disruption needs of the rest of the controller.
pub(crate) struct Context<'a> {
    pub state: &'a State,
    pub claims: &'a mut NodeClaims,
    pub steering: &'a mut Steering,
    pub effects: &'a mut Effects,
    pub policies: &'a dyn Policies,
    pub now: Timestamp,
}

/// The state of a node's current drain.
#[derive(Default)]
struct Drain {
    /// The pods that may not go now.
    held: BTreeSet<PodId>,
    /// The reschedulable pods when the move began. `None` after a restart.
    expected: Option<BTreeSet<PodId>>,
    /// Whether the API server has confirmed that the watch shows every pod on the tainted node.
    is_confirmed: bool,
    /// Whether any pod has been made to go.
    has_evicted: bool,
    stalled_since: Option<(DrainStall, Timestamp)>,
}

struct PendingEviction {
    claim: NodeClaimName,
    pod: Pod,
    reason: Reason,
}

impl Disruptions {
    pub fn new(recent_evictions: Vec<Eviction>) -> Self {
        Self {
            drains: BTreeMap::new(),
            cooldowns: BTreeMap::new(),
            evictions: BTreeMap::new(),
            history: Recorder::new(recent_evictions),
            futility: Futility::default(),
        }
    }

    fn drain_of(&mut self, claim: &NodeClaimName) -> &mut Drain {
        self.drains.entry(claim.clone()).or_default()
    }

    /// Whether the pod may not leave the claim's node now.
    pub fn is_held(&self, claim: &NodeClaimName, pod: &PodId) -> bool {
        self.drains.get(claim).is_some_and(|drain| drain.held.contains(pod))
    }

    pub fn cooldown(&self, claim: &NodeClaimName) -> Option<Timestamp> {
        self.cooldowns.get(claim).copied()
    }

    /// The claim is gone.
    pub fn forget(&mut self, claim: &NodeClaimName) {
        self.drains.remove(claim);
        self.cooldowns.remove(claim);
    }

    /// For the next plan.
    pub fn history(&mut self, searches_from: Timestamp) -> Arc<History> {
        self.history.for_plan(searches_from)
    }

    pub fn has_evictions_to_store(&self) -> bool {
        self.history.has_news()
    }

    pub fn take_evictions_to_store(&mut self, now: Timestamp) -> Option<Vec<Eviction>> {
        self.history.take_news(now)
    }

    /// Holds the plan's consolidations if the last ones saved nothing. It judges only a cluster that is at rest.
    pub fn hold_futile_moves(&mut self, plan: &mut Plan, input: &PlanInput<'_>, claims: &NodeClaims) {
        if claims.iter().all(|it| it.is_initialized() && !it.is_leaving()) {
            self.futility.restrain(input, plan);
        }
    }

    /// The pools or the policies have changed, so moves that saved nothing may now.
    pub fn forget_futile_moves(&mut self) {
        self.futility = Futility::default();
    }
}
