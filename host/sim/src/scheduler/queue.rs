//! The unbound pods. One that has failed is parked until something changes that might help it.
//!
//! There is no backoff, since a kube-scheduler with nothing else to do takes pods from its backoff queue at once.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use ahash::AHashMap;
use jiff::{SignedDuration, Timestamp};
use tenon_model::{NodeName, PodId, Shape, after};

use super::cause::Causes;

/// A parked pod is tried again after this long, whatever has changed.
const LONGEST_PARKING: SignedDuration = SignedDuration::from_mins(5);

/// By priority, and then by age.
type Turn = (Reverse<i32>, u64, PodId);
/// A shape's address, and the node that a DaemonSet's pod is for.
type GroupKey = (usize, Option<NodeName>);

#[derive(Default)]
pub(super) struct Queue {
    active: BTreeSet<Turn>,
    parked: AHashMap<GroupKey, Group>,
    places: AHashMap<PodId, (Turn, GroupKey)>,
    serial: u64,
    pub flush_at: Option<Timestamp>,
}

/// Parked pods that are alike, so that a change is weighed once for all of them.
pub(super) struct Group {
    pub shape: Arc<Shape>,
    pub pinned: Option<NodeName>,
    pub causes: Causes,
    pods: BTreeSet<Turn>,
    until: Timestamp,
    /// When one of them last found no node, and no pod to preempt.
    hopeless_at: Option<Timestamp>,
    is_woken: bool,
}

impl Queue {
    pub fn add(&mut self, id: &PodId, shape: &Arc<Shape>, pinned: Option<&NodeName>) {
        self.serial += 1;
        let turn = (Reverse(shape.priority), self.serial, id.clone());
        self.active.insert(turn.clone());
        self.places.insert(id.clone(), (turn, (Arc::as_ptr(shape).addr(), pinned.cloned())));
    }

    pub fn remove(&mut self, id: &PodId) {
        let Some((turn, key)) = self.places.remove(id) else { return };
        self.active.remove(&turn);
        if self.parked.get_mut(&key).is_some_and(|group| group.pods.remove(&turn) && group.pods.is_empty()) {
            self.parked.remove(&key);
        }
    }

    /// The next pod to try, which must then be bound or parked. Woken pods wait for those that were active before.
    pub fn pop(&mut self) -> Option<PodId> {
        if self.active.is_empty() {
            let woken = self.parked.extract_if(|_, group| group.is_woken);
            self.active.extend(woken.flat_map(|(_, group)| group.pods));
        }
        self.active.pop_first().map(|(.., id)| id)
    }

    /// Why a pod like this one has just been tried in vain, if one has.
    pub fn known_causes(&self, id: &PodId, now: Timestamp) -> Option<Causes> {
        let group = self.parked.get(&self.places[id].1)?;
        (!group.is_woken && group.hopeless_at == Some(now)).then_some(group.causes)
    }

    pub fn park(&mut self, id: &PodId, shape: &Arc<Shape>, causes: Causes, is_hopeless: bool, now: Timestamp) {
        let (turn, key) = self.places[id].clone();
        let (pinned, until) = (key.1.clone(), after(now, LONGEST_PARKING));
        let group = self.parked.entry(key).or_insert_with(|| Group {
            shape: shape.clone(),
            pinned,
            causes,
            pods: BTreeSet::new(),
            until,
            hopeless_at: None,
            is_woken: false,
        });
        group.causes.join(causes);
        group.hopeless_at = is_hopeless.then_some(now);
        group.pods.insert(turn);
        self.flush_at.get_or_insert(until);
    }

    pub fn wake(&mut self, may_help: impl Fn(&Group) -> bool) {
        self.parked.values_mut().for_each(|group| group.is_woken = group.is_woken || may_help(group));
    }

    pub fn flush(&mut self, now: Timestamp) {
        if self.flush_at.is_some_and(|at| at <= now) {
            self.wake(|group| group.until <= now);
            self.flush_at = self.parked.values().filter(|group| !group.is_woken).map(|group| group.until).min();
        }
    }
}
