//! Carries out the planner's disruptions.
//!
//! `moves` starts one, waits for its replacements, and calls it off if it goes wrong. `drain` evicts the pods of one
//! node, on the `terms` that hold at that moment and at the `pace` of their budgets. `surge` moves a lone pod without downtime, and `history` keeps what
//! the planner and the policies must know of earlier evictions.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;
use tenon_model::{Eviction, EvictionLog, History, NodeClaimName, NodeName, Pod, PodId, Policies, PoolHistories};

use self::history::Recorder;
use self::stall::StallKind;
pub(crate) use self::surge::reattach_stayers;
use self::terms::Terms;
use crate::effects::Effects;
use crate::nodeclaim::NodeClaims;
use crate::state::{Cluster, State};
use crate::steering::Steering;

mod drain;
mod history;
mod moves;
mod pace;
mod stall;
mod surge;
mod terms;

pub(crate) struct Disruptions {
    drains: BTreeMap<NodeClaimName, Drain>,
    /// When each node's move last failed.
    failures: BTreeMap<NodeClaimName, Timestamp>,
    /// The evictions and deletions that the API server has yet to answer.
    evictions: BTreeMap<PodId, PendingEviction>,
    history: Recorder,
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
    /// Whether teams' policies are overruled.
    is_overdue: bool,
    /// When `terminationGracePeriod` ends it.
    forced_at: Option<Timestamp>,
    /// Since when load balancers have been told to drop the node.
    excluded_since: Option<Timestamp>,
    stalled_since: Option<(StallKind, Timestamp)>,
    /// Since when PodDisruptionBudgets have refused every eviction.
    refused_since: Option<Timestamp>,
    /// Since when each surged pod has waited for its successor.
    surged_since: BTreeMap<PodId, Timestamp>,
}

impl Drain {
    fn note_terms(&mut self, terms: &Terms) {
        (self.held, self.is_overdue, self.forced_at) = (terms.firmly_held.clone(), terms.is_overdue, terms.forced_at);
    }

    fn note_exclusion(&mut self, is_excluded: bool, now: Timestamp) {
        self.excluded_since = is_excluded.then(|| self.excluded_since.unwrap_or(now));
    }
}

struct PendingEviction {
    claim: NodeClaimName,
    pod: Pod,
    reason: &'static str,
}

impl Disruptions {
    pub fn new(evictions: EvictionLog) -> Self {
        Self {
            drains: BTreeMap::new(),
            failures: BTreeMap::new(),
            evictions: BTreeMap::new(),
            history: Recorder::new(evictions),
        }
    }

    fn drain_of(&mut self, claim: &NodeClaimName) -> &mut Drain {
        self.drains.entry(claim.clone()).or_default()
    }

    /// Whether the pod may not leave the claim's node now.
    pub fn is_held(&self, claim: &NodeClaimName, pod: &PodId) -> bool {
        self.drains.get(claim).is_some_and(|drain| drain.held.contains(pod))
    }

    pub fn holds_pods(&self, claim: &NodeClaimName) -> bool {
        self.drains.get(claim).is_some_and(|drain| !drain.held.is_empty())
    }

    pub fn is_overdue(&self, claim: &NodeClaimName) -> bool {
        self.drains.get(claim).is_some_and(|drain| drain.is_overdue)
    }

    pub fn move_failed_at(&self, claim: &NodeClaimName) -> Option<Timestamp> {
        self.failures.get(claim).copied()
    }

    /// The claim is gone.
    pub fn forget(&mut self, claim: &NodeClaimName) {
        self.drains.remove(claim);
        self.failures.remove(claim);
    }

    /// For the next plan.
    pub fn history(&mut self, cluster: &Cluster, edited_at: Option<Timestamp>, now: Timestamp) -> Arc<History> {
        self.history.settle_inherited(cluster, now);
        self.history.for_plan(edited_at)
    }

    pub fn recent_evictions(&self) -> &[Eviction] {
        self.history.recent_evictions()
    }

    /// As the last review left them.
    pub fn pools(&self) -> &PoolHistories {
        self.history.pools()
    }

    /// Returns the nodes that have come to be avoided, or no longer are.
    pub fn keep_pools(&mut self, pools: &PoolHistories) -> Vec<NodeName> {
        self.history.keep_pools(pools)
    }

    /// Whether the API server has yet to answer an eviction.
    pub fn is_evicting(&self) -> bool {
        !self.evictions.is_empty()
    }

    pub fn has_evictions_to_store(&self) -> bool {
        self.history.is_busy()
    }

    pub fn take_evictions_to_store(&mut self, now: Timestamp) -> Option<EvictionLog> {
        self.history.take_news(now)
    }

    pub fn note_evictions_stored(&mut self, log: &EvictionLog) {
        self.history.note_stored(log);
    }

    pub fn note_interruptions(
        &mut self,
        reclaimed: Vec<(tenon_model::NodePoolName, tenon_model::Text, tenon_model::Text)>,
    ) {
        self.history.note_interruptions(reclaimed);
    }

    /// The pools or the policies have changed, so moves that saved nothing may now.
    pub fn forget_promises(&mut self) {
        self.history.forget_promises();
    }
}
