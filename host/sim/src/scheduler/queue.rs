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
use super::likeness::Likeness;

/// A parked pod is tried again after this long, whatever has changed.
const LONGEST_PARKING: SignedDuration = SignedDuration::from_mins(5);

/// By priority, and then by age.
type Turn = (Reverse<i32>, u64, PodId);
/// With the node that a DaemonSet's pod is for.
type GroupKey = (Option<NodeName>, Likeness);

/// By the two parts of their key.
type Parked = AHashMap<Option<NodeName>, AHashMap<Likeness, Group>>;

#[derive(Default)]
pub(super) struct Queue {
    active: BTreeSet<Turn>,
    parked: Parked,
    /// Those of them that are to be tried again.
    woken: Vec<GroupKey>,
    /// The rest of each woken group. They are tried one after another, and parked again as soon as one is hopeless.
    next_in_line: AHashMap<GroupKey, BTreeSet<Turn>>,
    last_popped: Option<GroupKey>,
    places: AHashMap<PodId, (Turn, GroupKey)>,
    serial: u64,
    pub flush_at: Option<Timestamp>,
}

/// Parked pods that are alike, so that a change is weighed once for all of them.
pub(super) struct Group {
    pub shape: Arc<Shape>,
    pub causes: Causes,
    pods: BTreeSet<Turn>,
    /// These are kept apart, since each has a node to try or a nomination to lose.
    nominees: BTreeSet<Turn>,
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
        self.places.insert(id.clone(), (turn, (pinned.cloned(), Likeness(shape.clone()))));
    }

    pub fn remove(&mut self, id: &PodId) {
        let Some((turn, key)) = self.places.remove(id) else { return };
        self.active.remove(&turn);
        let Some(group) = parked_mut(&mut self.parked, &key) else { return };
        group.pods.remove(&turn);
        group.nominees.remove(&turn);
        if group.pods.is_empty() && group.nominees.is_empty() {
            self.unpark(&key);
        }
    }

    fn unpark(&mut self, (pinned, likeness): &GroupKey) -> Option<Group> {
        let groups = self.parked.get_mut(pinned)?;
        let group = groups.remove(likeness);
        if groups.is_empty() {
            self.parked.remove(pinned);
        }
        group
    }

    pub fn note_nomination(&mut self, id: &PodId) {
        let Some((turn, key)) = self.places.get(id) else { return };
        if let Some(group) = parked_mut(&mut self.parked, key) {
            group.nominees.extend(group.pods.take(turn));
        }
    }

    /// The next pod to try, which must then be bound or parked. Woken pods wait for those that were active before.
    pub fn pop(&mut self) -> Option<PodId> {
        if let Some(key) = self.last_popped.take() {
            let pods = self.next_in_line.remove(&key).unwrap_or_default();
            self.line_up(key, pods);
        }
        if self.active.is_empty() {
            for key in std::mem::take(&mut self.woken) {
                // Its pods may have gone since, and others have been parked in their place.
                let is_woken = parked_mut(&mut self.parked, &key).is_some_and(|group| group.is_woken);
                let Some(group) = is_woken.then(|| self.unpark(&key)).flatten() else { continue };
                self.active.extend(group.nominees);
                self.line_up(key, group.pods);
            }
        }
        let (.., id) = self.active.pop_first()?;
        self.last_popped = Some(self.places[&id].1.clone());
        Some(id)
    }

    fn line_up(&mut self, key: GroupKey, mut pods: BTreeSet<Turn>) {
        self.active.extend(pods.pop_first());
        if !pods.is_empty() {
            self.next_in_line.insert(key, pods);
        }
    }

    /// Why a pod like this one has just been tried in vain, if one has.
    pub fn known_causes(&self, id: &PodId, now: Timestamp) -> Option<Causes> {
        let (pinned, likeness) = &self.places[id].1;
        let group = self.parked.get(pinned)?.get(likeness)?;
        (!group.is_woken && group.hopeless_at == Some(now)).then_some(group.causes)
    }

    pub fn park(&mut self, id: &PodId, shape: &Arc<Shape>, causes: Causes, is_hopeless: bool, now: Timestamp) {
        let (turn, key) = self.places[id].clone();
        let until = after(now, LONGEST_PARKING);
        let rest = if is_hopeless { self.next_in_line.remove(&key) } else { None };
        let group = self.parked.entry(key.0).or_default().entry(key.1).or_insert_with(|| Group {
            shape: shape.clone(),
            causes,
            pods: BTreeSet::new(),
            nominees: BTreeSet::new(),
            until,
            hopeless_at: None,
            is_woken: false,
        });
        group.causes.join(causes);
        group.hopeless_at = is_hopeless.then_some(now);
        if let Some(rest) = rest {
            let earlier = std::mem::replace(&mut group.pods, rest);
            group.pods.extend(earlier);
        }
        // One that is not hopeless has a nomination, or may have.
        if is_hopeless { &mut group.pods } else { &mut group.nominees }.insert(turn);
        self.flush_at.get_or_insert(until);
    }

    pub fn wake(&mut self, may_help: impl Fn(&Group) -> bool) {
        for (pinned, groups) in &mut self.parked {
            wake(pinned, groups, &may_help, &mut self.woken);
        }
    }

    /// The same, but not for the pods that are pinned to other nodes.
    pub fn wake_for(&mut self, node: &NodeName, may_help: impl Fn(&Group) -> bool) {
        for pinned in [None, Some(node.clone())] {
            self.parked.get_mut(&pinned).into_iter().for_each(|it| wake(&pinned, it, &may_help, &mut self.woken));
        }
    }

    pub fn flush(&mut self, now: Timestamp) {
        if self.flush_at.is_some_and(|at| at <= now) {
            self.wake(|group| group.until <= now);
            let groups = self.parked.values().flat_map(|groups| groups.values());
            self.flush_at = groups.filter(|group| !group.is_woken).map(|group| group.until).min();
        }
    }
}

fn parked_mut<'a>(parked: &'a mut Parked, (pinned, likeness): &GroupKey) -> Option<&'a mut Group> {
    parked.get_mut(pinned)?.get_mut(likeness)
}

fn wake(
    pinned: &Option<NodeName>,
    groups: &mut AHashMap<Likeness, Group>,
    may_help: impl Fn(&Group) -> bool,
    woken: &mut Vec<GroupKey>,
) {
    for (likeness, group) in groups.iter_mut().filter(|(_, group)| !group.is_woken && may_help(group)) {
        group.is_woken = true;
        woken.push((pinned.clone(), likeness.clone()));
    }
}
