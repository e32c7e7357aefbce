//! The room that the last plan keeps on each node, and where each pod that leaves its node is to go.

use std::collections::BTreeMap;

use ahash::AHashMap;
use jiff::{SignedDuration, Timestamp};
use tenon_model::{NodeClaim, NodeClaimName, Pod, PodId, ShapeHash, after};

use super::assignments::Assignments;
use crate::effects::Effects;
use crate::nodeclaim::{NodeClaimState, NodeClaims};
use crate::state::Cluster;

/// How long a node is left alone after a plan sends pods to it.
const EXPECTING: SignedDuration = SignedDuration::from_secs(20);

static NOTHING: Reserved =
    Reserved { counts: BTreeMap::new(), arrivals: Vec::new(), is_queued: false, expecting_until: None };

#[derive(Default)]
pub(crate) struct Reservations {
    by_claim: BTreeMap<NodeClaimName, Reserved>,
    /// For each pod that is to leave its node. `None` if the plan has no place for it.
    destinations: BTreeMap<PodId, Option<Destination>>,
}

/// What is meant for one claim's node.
#[derive(Default)]
pub(crate) struct Reserved {
    /// How many pods of each shape the last plan wants on the node, counting those already there.
    pub counts: BTreeMap<ShapeHash, u32>,
    /// The pods that the last plan moves to it from other nodes.
    pub arrivals: Vec<PodId>,
    /// It is a replacement whose pods have not had their turn.
    pub is_queued: bool,
    /// Until then, pods are on their way to it.
    pub expecting_until: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Destination {
    NodeClaim(NodeClaimName),
    /// A node outside every pool, or Fargate.
    Spare,
}

impl Reservations {
    pub fn on(&self, claim: &NodeClaimName) -> &Reserved {
        self.by_claim.get(claim).unwrap_or(&NOTHING)
    }

    fn edit(&mut self, claim: &NodeClaimName) -> &mut Reserved {
        self.by_claim.entry(claim.clone()).or_default()
    }

    /// `None` if no plan has dealt with the pod, and `Some(None)` if the last one has no place for it.
    pub fn destination(&self, pod: &PodId) -> Option<Option<&Destination>> {
        self.destinations.get(pod).map(Option::as_ref)
    }

    pub fn set_destination(&mut self, pod: &PodId, destination: Option<Destination>) {
        self.destinations.insert(pod.clone(), destination);
    }

    pub fn forget_destination(&mut self, pod: &PodId) {
        self.destinations.remove(pod);
    }

    pub fn set_queued(&mut self, claim: &NodeClaimName, is_queued: bool) {
        if is_queued != self.on(claim).is_queued {
            self.edit(claim).is_queued = is_queued;
        }
    }

    /// Takes up what an earlier run stored in a claim.
    pub fn restore(&mut self, claim: &NodeClaim) {
        self.edit(&claim.name).counts = claim.reservations.iter().map(|it| (it.shape, it.count)).collect();
    }

    pub(super) fn forget(&mut self, claim: &NodeClaimName) {
        self.by_claim.remove(claim);
    }

    /// Leaves the `displaced` pods with no place. Returns the claim that each moving pod was meant for until now.
    pub(super) fn clear(&mut self, displaced: &[Pod]) -> AHashMap<PodId, NodeClaimName> {
        let mut earlier = AHashMap::new();
        for (name, reserved) in &mut self.by_claim {
            earlier.extend(reserved.arrivals.drain(..).map(|pod| (pod, name.clone())));
            reserved.counts.clear();
        }
        self.destinations = displaced.iter().map(|pod| (pod.id.clone(), None)).collect();
        earlier
    }

    /// Reserves room for each pod of a plan.
    pub(super) fn reserve(
        &mut self,
        mut assignments: Assignments,
        claims: &NodeClaims,
        cluster: &Cluster,
        effects: &mut Effects,
        now: Timestamp,
    ) {
        assignments.keep_earlier_places(|pod| self.destinations.contains_key(pod), claims, cluster);
        for (pod, node, claim) in assignments.iter() {
            let destination = self.destinations.get_mut(pod);
            let is_moving = destination.is_some();
            if let Some(destination) = destination {
                let spare = cluster.nodes.contains_key(&node).then_some(Destination::Spare);
                *destination = claim.cloned().map(Destination::NodeClaim).or(spare);
            }
            let Some(claim) = claim else { continue };
            let (reserved, shape) = (self.edit(claim), cluster.pods[pod].pod.shape.digest());
            reserved.arrivals.extend(is_moving.then(|| pod.clone()));
            *reserved.counts.entry(shape).or_insert_with(|| cluster.count(&node, shape)) += 1;
            reserved.expecting_until = Some(after(now, EXPECTING));
            effects.touch(claim);
        }
    }

    /// The wait for the node's pods starts anew, now that it can take them.
    pub fn note_initialized(&mut self, it: &NodeClaimState, cluster: &Cluster, effects: &mut Effects, now: Timestamp) {
        self.edit(&it.claim.name).expecting_until = None;
        self.await_arrivals(it, cluster, effects, now);
    }

    /// For an initialised node.
    pub fn reconcile(&mut self, it: &NodeClaimState, cluster: &Cluster, effects: &mut Effects, now: Timestamp) {
        self.await_arrivals(it, cluster, effects, now);
        let reserved = self.on(&it.claim.name);
        if reserved.counts.is_empty() || reserved.arrivals.is_empty() {
            self.set_queued(&it.claim.name, false);
        }
    }

    /// Keeps a node that pods are on their way to from looking unused, and stops once they are there.
    fn await_arrivals(&mut self, it: &NodeClaimState, cluster: &Cluster, effects: &mut Effects, now: Timestamp) {
        let name = &it.claim.name;
        let Some(reserved) = self.by_claim.get_mut(name).filter(|reserved| !reserved.counts.is_empty()) else { return };
        let Some(node) = it.node(cluster) else { return };
        let is_coming = |pod: &PodId| {
            matches!(self.destinations.get(pod), Some(Some(Destination::NodeClaim(claim))) if claim == name)
                && cluster.pods.contains_key(pod)
        };
        if reserved.counts.iter().all(|(&shape, &count)| cluster.count(&node.name, shape) >= count) {
            (reserved.counts, reserved.expecting_until) = (BTreeMap::new(), None);
        } else if reserved.arrivals.iter().any(is_coming) || reserved.expecting_until.is_none() {
            reserved.expecting_until = Some(after(now, EXPECTING));
        } else if reserved.expecting_until.is_some_and(|until| until <= now) {
            reserved.counts.clear();
            effects.timetable.review_by(now);
        }
    }
}
