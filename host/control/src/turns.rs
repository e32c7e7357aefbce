//! Gets moved pods onto the nodes that were planned for them, by filling one replacement at a time.
//!
//! kube-scheduler binds a successor at once, to the emptiest node. Among several empty ones it would mix the pods, and
//! the last would fit nowhere. So a replacement has a taint that kube-scheduler avoids, until its own pods are evicted.
//! The taint forbids nothing, so a turn that goes wrong costs only money.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use tenon_model::{NodeClaimName, Pod, PodId, Shape, ShapeHash, Stage, after, keys};
use tenon_planner::cost_weight;

use crate::{Control, Destination};

/// How long a turn waits for its successors to be bound.
const LONGEST_TURN: SignedDuration = SignedDuration::from_secs(5);
/// How long a pod waits for its turn, from when its node starts to drain.
const LONGEST_WAIT: SignedDuration = SignedDuration::from_mins(5);

#[derive(Default)]
pub(crate) struct Turns {
    /// The pods that lack only their turn, by the queued replacement that they go to.
    waiting: BTreeMap<NodeClaimName, Group>,
    /// Those that go to room on any other node.
    unqueued: Group,
    current: Option<Turn>,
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

impl Turns {
    /// There are new destinations.
    pub fn forget_waiting(&mut self) {
        self.waiting.clear();
        self.unqueued.clear();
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
}

impl Control {
    /// Whether the pod, which may otherwise be evicted from the claim's node, is to wait.
    pub(crate) fn awaits_turn(&mut self, name: &NodeClaimName, pod: &Pod, now: Timestamp) -> bool {
        let record = &self.records[name];
        let is_patient = record.departure().is_some_and(|it| now < after(it.since, LONGEST_WAIT));
        if !is_patient || record.is_ending() || record.drain.called.contains(&pod.id) {
            return false;
        }
        let group = match self.destinations.get(&pod.id) {
            Some(Some(Destination::Claim(claim))) if self.records.get(claim).is_some_and(|it| it.is_queued) => {
                self.turns.waiting.entry(claim.clone()).or_default()
            }
            Some(Some(_)) => &mut self.turns.unqueued,
            _ => return false,
        };
        group.insert(pod.id.clone(), name.clone());
        true
    }

    /// Ends the turn if it is over, and begins the next. Says whether any claim has something to do.
    pub(crate) fn take_turns(&mut self, now: Timestamp) -> bool {
        self.turns.current.take_if(|it| now >= it.until || (it.uncalled.is_empty() && it.awaited.is_empty()));
        let is_new = self.turns.current.is_none();
        if is_new {
            self.turns.current = self.next_turn(now);
        }
        let Some(turn) = self.turns.current.as_mut().filter(|turn| !turn.uncalled.is_empty()) else { return false };
        let node = turn.replacement.as_ref().and_then(|name| self.records.get(name)?.node(&self.cluster));
        if node.is_some_and(|node| node.has_taint(keys::QUEUED_TAINT)) {
            return is_new;
        }
        for (pod, name) in std::mem::take(&mut turn.uncalled) {
            if let Some(record) = self.records.get_mut(&name) {
                record.drain.called.insert(pod);
            }
            self.touched.insert(name);
        }
        true
    }

    fn next_turn(&mut self, now: Timestamp) -> Option<Turn> {
        let is_early = |pod: &PodId| {
            let home = self.cluster.pods.get(pod).and_then(|it| self.claim_of_node(it.pod.node.as_ref()?));
            home.is_some_and(|name| self.records[name].stage() == Some(Stage::Replacing))
        };
        let is_ready = |(name, group): &(&NodeClaimName, &Group)| {
            let mut others = self.records.get(*name).into_iter().flat_map(|record| &record.arrivals);
            others.all(|pod| group.contains_key(pod) || !is_early(pod))
        };
        let replacement = self.turns.waiting.iter().find(is_ready).map(|(name, _)| name.clone());
        let uncalled = match &replacement {
            Some(name) => {
                if let Some(record) = self.records.get_mut(name) {
                    record.is_queued = false;
                }
                self.touched.insert(name.clone());
                self.turns.waiting.remove(name)?
            }
            None => self.largest_unqueued()?,
        };
        Some(Turn { replacement, uncalled, awaited: Vec::new(), until: after(now, LONGEST_TURN) })
    }

    /// Small pods would break up the room that large ones need.
    fn largest_unqueued(&mut self) -> Option<Group> {
        let weight = |pod: &PodId| self.cluster.pods.get(pod).map_or(0.0, |it| cost_weight(&it.pod.shape));
        let largest = self.turns.unqueued.keys().map(weight).reduce(f64::max)?;
        Some(self.turns.unqueued.extract_if(.., |pod, _| weight(pod) >= largest / 2.0).collect())
    }
}
