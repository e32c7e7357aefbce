//! Every NodeClaim, from its launch to its termination. Only this component changes a claim.
//!
//! `phase` says where a claim is. `launch` and `tokens` get it an instance, `startup` makes a node of that, and
//! `termination` ends both. `status` has the changes that other components ask for, and writes them.
//! `taints` marks a node that leaves, and `absence` makes sure that what seems gone is.
//! `instances` and `capacity_reservations` follow the cloud, and `failed_starts` slows a class that does not work.

use std::collections::{BTreeMap, BTreeSet};

use ahash::AHashMap;
use jiff::{SignedDuration, Timestamp};
use tenon_model::{DisruptionId, LaunchToken, NodeClaim, NodeClaimName, NodeName, ProviderId, after};

use self::failed_starts::FailedStarts;
pub(crate) use self::phase::{Phase, TerminationStep};
pub(crate) use self::state::NodeClaimState;
pub(crate) use self::taints::Hints;
use crate::effects::Effects;
use crate::state::Cluster;

pub(crate) use self::fallback::Fallback;

mod absence;
mod capacity_reservations;
mod failed_starts;
mod fallback;
mod instances;
mod launch;
mod phase;
mod startup;
mod state;
mod status;
mod taints;
mod termination;
mod tokens;

/// How often a node that is starting or leaving is looked at, if nothing happens to it.
const TICK: SignedDuration = SignedDuration::from_millis(500);
/// One that only waits for an instance to boot is looked at once in this many ticks.
const TICKS_PER_ROUND: u32 = 10;

pub(crate) struct NodeClaims {
    by_name: BTreeMap<NodeClaimName, NodeClaimState>,
    by_instance: AHashMap<ProviderId, NodeClaimName>,
    by_token: BTreeMap<LaunchToken, BTreeSet<NodeClaimName>>,
    /// The claims to reconcile on every tick.
    active: BTreeSet<NodeClaimName>,
    pub failed_starts: FailedStarts,
    /// The spot instances taken back since the last decision: the pool, the instance type and the zone of each.
    pub reclaimed: Vec<(tenon_model::NodePoolName, tenon_model::Text, tenon_model::Text)>,
    /// The claims whose nodes have failed to start since then, each with why.
    pub unstarted: Vec<(NodeClaim, String)>,
    tick_at: Timestamp,
    ticks: u32,
}

impl std::ops::Index<&NodeClaimName> for NodeClaims {
    type Output = NodeClaimState;

    fn index(&self, name: &NodeClaimName) -> &NodeClaimState {
        &self.by_name[name]
    }
}

impl NodeClaims {
    pub fn new() -> Self {
        Self {
            by_name: BTreeMap::new(),
            by_instance: AHashMap::new(),
            by_token: BTreeMap::new(),
            active: BTreeSet::new(),
            failed_starts: FailedStarts::default(),
            reclaimed: Vec::new(),
            unstarted: Vec::new(),
            tick_at: Timestamp::MIN,
            ticks: 0,
        }
    }

    pub fn get(&self, name: &NodeClaimName) -> Option<&NodeClaimState> {
        self.by_name.get(name)
    }

    /// In order of name.
    pub fn iter(&self) -> impl Iterator<Item = &NodeClaimState> {
        self.by_name.values()
    }

    pub fn of_node(&self, node: &NodeName, cluster: &Cluster) -> Option<&NodeClaimState> {
        self.get(self.by_instance.get(cluster.nodes.get(node)?.provider_id.as_ref()?)?)
    }

    pub fn active(&self) -> impl Iterator<Item = &NodeClaimState> {
        self.active.iter().filter_map(|name| self.get(name))
    }

    pub fn is_active(&self, name: &NodeClaimName) -> bool {
        self.active.contains(name)
    }

    /// The claims of one disruption. They are active, or about to be.
    pub fn of_disruption<'a>(
        &'a self,
        id: &'a DisruptionId,
        effects: &'a Effects,
    ) -> impl Iterator<Item = &'a NodeClaimState> {
        let busy = self.active.union(&effects.touched).filter_map(|name| self.get(name));
        busy.filter(move |it| it.disruption().is_some_and(|disruption| disruption.id == *id))
    }

    /// The claims to reconcile now. Each stays active until it is [deactivated](Self::deactivate).
    pub fn take_touched(&mut self, effects: &mut Effects) -> BTreeSet<NodeClaimName> {
        self.active.extend(effects.touched.iter().cloned());
        std::mem::take(&mut effects.touched)
    }

    pub fn deactivate(&mut self, name: &NodeClaimName) {
        self.active.remove(name);
    }

    pub fn next_tick(&self) -> Timestamp {
        self.tick_at
    }

    /// If a tick is due, it touches the active claims. Says whether one was.
    pub fn tick(&mut self, cluster: &Cluster, effects: &mut Effects, now: Timestamp) -> bool {
        if now < self.tick_at {
            return false;
        }
        self.tick_at = after(now, TICK);
        self.ticks = (self.ticks + 1) % TICKS_PER_ROUND;
        let due = self.active.iter().filter(|name| self.ticks == 0 || !self.awaits_boot(name, cluster));
        effects.touched.extend(due.cloned());
        true
    }

    /// Whether the claim's next step needs a Node to appear: its own, or its replacement's.
    fn awaits_boot(&self, name: &NodeClaimName, cluster: &Cluster) -> bool {
        let is_booting = |it: &NodeClaimState| {
            it.is_instance_saved()
                && !it.is_terminating()
                && it.claim.status.registered_at.is_none()
                && it.node(cluster).is_none()
        };
        let Some(it) = self.get(name).filter(|it| !it.is_terminating() && !it.sync.is_in_doubt) else { return false };
        match it.disruption() {
            Some(disruption) => disruption.replacements.iter().filter_map(|name| self.get(name)).any(is_booting),
            None => is_booting(it),
        }
    }

    /// The watch shows the claim. For one that is known, the controller's own status stands.
    pub fn observe(&mut self, claim: NodeClaim, effects: &mut Effects, now: Timestamp) {
        effects.touch(&claim.name);
        match self.by_name.get_mut(&claim.name) {
            Some(known) => {
                let differs = claim.status != known.claim.status;
                known.sync.differs_since = differs.then_some(now);
                known.sync.saved.get_or_insert(claim.status);
                known.claim.deleted_at = claim.deleted_at;
            }
            None => self.insert(NodeClaimState::new(claim, true)),
        }
    }

    /// Adds a claim that is yet to be stored.
    pub fn add(&mut self, claim: NodeClaim, effects: &mut Effects) {
        effects.touch(&claim.name);
        self.insert(NodeClaimState::new(claim, false));
    }

    fn insert(&mut self, new: NodeClaimState) {
        let NodeClaim { name, request, status, .. } = &new.claim;
        self.by_instance.extend(status.instance.as_ref().map(|it| (it.provider_id.clone(), name.clone())));
        self.by_token.entry(request.token.clone()).or_default().insert(name.clone());
        self.by_name.insert(name.clone(), new);
    }

    fn remove(&mut self, name: &NodeClaimName) {
        let Some(NodeClaimState { claim, .. }) = self.by_name.remove(name) else { return };
        if let Some(instance) = &claim.status.instance {
            self.by_instance.remove(&instance.provider_id);
        }
        if self.by_token.get_mut(&claim.request.token).is_some_and(|names| names.remove(name) && names.is_empty()) {
            self.by_token.remove(&claim.request.token);
        }
    }

    /// For a claim that the caller has just found.
    fn edit(&mut self, name: &NodeClaimName) -> &mut NodeClaimState {
        self.by_name.get_mut(name).expect("a claim is only removed as the last act of reconciling it")
    }
}
