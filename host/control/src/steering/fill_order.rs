//! Gets moved pods onto the nodes that were planned for them, by filling one replacement at a time.
//!
//! kube-scheduler binds a successor at once, to the emptiest node. Among several empty ones it would mix the pods, and
//! the last would fit nowhere. So a replacement has a taint that kube-scheduler avoids, until its own pods are evicted.
//! The taint forbids nothing, so a turn that goes wrong costs only money.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use tenon_model::{NodeClaimName, PodId, Shape, ShapeHash, Stage, after, keys};
use tenon_planner::cost_weight;

use super::reservations::{Destination, Reservations};
use crate::effects::Effects;
use crate::nodeclaim::{NodeClaimState, NodeClaims};
use crate::state::Cluster;

/// How long a turn waits for its successors to be bound.
const LONGEST_TURN: SignedDuration = SignedDuration::from_secs(5);
/// How long a pod waits for its turn, from when its node starts to drain.
const LONGEST_WAIT: SignedDuration = SignedDuration::from_mins(5);

#[derive(Default)]
pub(crate) struct FillOrder {
    /// The pods that lack only their turn, by the queued replacement that they go to.
    waiting: BTreeMap<NodeClaimName, Group>,
    /// Those that go to room on any other node.
    unqueued: Group,
    current: Option<Turn>,
    /// The pods that have had their turn, by the claim of their node.
    called: BTreeMap<NodeClaimName, BTreeSet<PodId>>,
}

/// Pods, each with the claim of its node.
type Group = BTreeMap<PodId, NodeClaimName>;

struct Turn {
    replacement: Option<NodeClaimName>,
    /// The pods that go once the replacement has lost its taint.
    uncalled: Group,
    /// The shapes of the successors that kube-scheduler has yet to deal with.
    awaited: Vec<ShapeHash>,
    until: Timestamp,
}

impl FillOrder {
    /// There are new destinations.
    pub fn forget_waiting(&mut self) {
        self.waiting.clear();
        self.unqueued.clear();
    }

    /// The claim's drain is over, or starts anew.
    pub fn forget_called(&mut self, claim: &NodeClaimName) {
        self.called.remove(claim);
    }

    pub fn await_successor(&mut self, shape: &Shape) {
        // A StatefulSet's comes only once the pod has ended.
        let comes_at_once = shape.is_replicated() && shape.owner_kind() != Some("StatefulSet");
        if let Some(turn) = self.current.as_mut().filter(|_| comes_at_once) {
            turn.awaited.push(shape.digest());
        }
    }

    /// A successor is bound, has found no node, or will not come.
    pub fn note_successor(&mut self, shape: &Shape) {
        let Some(Turn { awaited, .. }) = self.current.as_mut().filter(|turn| !turn.awaited.is_empty()) else { return };
        let digest = shape.digest();
        if let Some(index) = awaited.iter().position(|it| *it == digest) {
            awaited.swap_remove(index);
        }
    }

    /// Whether the pod, which may otherwise be evicted from the claim's node, is to wait.
    pub fn awaits_turn(
        &mut self,
        it: &NodeClaimState,
        pod: &PodId,
        reservations: &Reservations,
        now: Timestamp,
    ) -> bool {
        let name = &it.claim.name;
        let is_patient = it.disruption().is_some_and(|it| now < after(it.since, LONGEST_WAIT));
        if !is_patient || it.is_terminating() || self.called.get(name).is_some_and(|pods| pods.contains(pod)) {
            return false;
        }
        let group = match reservations.destination(pod).flatten() {
            Some(Destination::NodeClaim(claim)) if reservations.on(claim).is_queued => {
                self.waiting.entry(claim.clone()).or_default()
            }
            Some(_) => &mut self.unqueued,
            None => return false,
        };
        group.insert(pod.clone(), name.clone());
        true
    }

    /// Ends the turn if it is over, and begins the next. Says whether any claim has something to do.
    pub(super) fn take_turns(
        &mut self,
        reservations: &mut Reservations,
        claims: &NodeClaims,
        cluster: &Cluster,
        effects: &mut Effects,
        now: Timestamp,
    ) -> bool {
        self.current.take_if(|it| now >= it.until || (it.uncalled.is_empty() && it.awaited.is_empty()));
        let is_new = self.current.is_none();
        if is_new {
            self.current = self.next_turn(reservations, claims, cluster, now);
            if let Some(replacement) = self.current.as_ref().and_then(|turn| turn.replacement.as_ref()) {
                reservations.set_queued(replacement, false);
                effects.touch(replacement);
            }
        }
        let Some(turn) = self.current.as_mut().filter(|turn| !turn.uncalled.is_empty()) else { return false };
        let node = turn.replacement.as_ref().and_then(|name| claims.get(name)?.node(cluster));
        if node.is_some_and(|node| node.has_taint(keys::QUEUED_TAINT)) {
            return is_new;
        }
        for (pod, name) in std::mem::take(&mut turn.uncalled) {
            effects.touch(&name);
            if claims.get(&name).is_some() {
                self.called.entry(name).or_default().insert(pod);
            }
        }
        true
    }

    fn next_turn(
        &mut self,
        reservations: &Reservations,
        claims: &NodeClaims,
        cluster: &Cluster,
        now: Timestamp,
    ) -> Option<Turn> {
        let is_early = |pod: &PodId| {
            let home = cluster.pods.get(pod).and_then(|it| claims.of_node(it.pod.node.as_ref()?, cluster));
            home.is_some_and(|it| it.stage() == Some(Stage::Replacing))
        };
        let is_ready = |(name, group): &(&NodeClaimName, &Group)| {
            reservations.on(name).arrivals.iter().all(|pod| group.contains_key(pod) || !is_early(pod))
        };
        let replacement = self.waiting.iter().find(is_ready).map(|(name, _)| name.clone());
        let uncalled = match &replacement {
            Some(name) => self.waiting.remove(name)?,
            None => self.largest_unqueued(cluster)?,
        };
        Some(Turn { replacement, uncalled, awaited: Vec::new(), until: after(now, LONGEST_TURN) })
    }

    /// Small pods would break up the room that large ones need.
    fn largest_unqueued(&mut self, cluster: &Cluster) -> Option<Group> {
        let weight = |pod: &PodId| cluster.pods.get(pod).map_or(0.0, |it| cost_weight(&it.pod.shape));
        let largest = self.unqueued.keys().map(weight).reduce(f64::max)?;
        Some(self.unqueued.extract_if(.., |pod, _| weight(pod) >= largest / 2.0).collect())
    }
}
