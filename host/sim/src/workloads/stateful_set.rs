//! The StatefulSet controller. A pod's successor has its name and its volumes, so it waits until the pod is gone.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use tenon_k8s::with_identity;
use tenon_model::{PodId, Shape, Text, Volume};
use tenon_scenario::StatefulSetSpec;

use super::set::{Member, Order, Revision, Set};

pub(crate) struct StatefulSet {
    pub spec: StatefulSetSpec,
    /// The last revision that all pods had. Those below the partition are created with it.
    settled: Revision,
    /// The ordinals that it wanted when it last looked at all its pods.
    surveyed: Range<u32>,
    /// Those of them that have no pod.
    vacant: BTreeSet<u32>,
}

pub(super) fn ordinal_of(pod: &PodId) -> Option<u32> {
    pod.as_str().rsplit('-').next()?.parse().ok()
}

impl StatefulSet {
    pub fn new(spec: StatefulSetSpec, revision: &Revision) -> Self {
        Self { spec, settled: revision.clone(), surveyed: 0..0, vacant: BTreeSet::new() }
    }

    /// Whether it may be waiting for a pod to become Ready.
    pub fn may_wait(&self, revision: &Revision) -> bool {
        !self.spec.is_parallel || self.settled.number != revision.number
    }

    /// Whether all that it can have to do is to replace the pods that have gone, whatever state the others are in.
    pub fn is_steady(&self, revision: &Revision, replicas: u32) -> bool {
        !self.may_wait(revision) && !self.surveyed.is_empty() && self.surveyed == self.ordinals(replicas)
    }

    pub fn note_pod(&mut self, ordinal: u32, exists: bool) {
        if exists {
            self.vacant.remove(&ordinal);
        } else if self.surveyed.contains(&ordinal) {
            self.vacant.insert(ordinal);
        }
    }

    pub fn ordinals(&self, replicas: u32) -> Range<u32> {
        self.spec.first_ordinal..self.spec.first_ordinal.saturating_add(replicas)
    }

    /// The shape of a pod that is yet to be created, as its claims may be.
    pub fn future_pod(&self, name: &str, revision: &Revision, ordinal: u32) -> Shape {
        let id = PodId::from(format!("{name}-{ordinal}"));
        let mut shape = with_identity(&revision.shape, id.name(), ordinal.into());
        for (claim, class) in self.claims_of(&id) {
            Arc::make_mut(&mut shape.constraints).volumes.push(Volume::Template {
                claim: Some(claim),
                class,
                bytes: 0,
            });
        }
        shape
    }

    /// Each claim's name and class.
    fn claims_of(&self, pod: &PodId) -> impl Iterator<Item = (Text, Option<Text>)> {
        self.spec.claims.iter().map(|(template, class)| (format!("{template}-{}", pod.name()).into(), class.clone()))
    }

    pub fn sync(&mut self, set: &Set<'_>, orders: &mut Vec<Order>) {
        if self.is_steady(set.revision, set.replicas) {
            return self.vacant.iter().for_each(|ordinal| self.create(set, *ordinal, orders));
        }
        let ordinal = |member: &Member<'_>| ordinal_of(&member.pod.id);
        let wanted = self.ordinals(set.replicas);
        let (mut kept, mut condemned) = (BTreeMap::new(), Vec::new());
        for member in &set.members {
            match ordinal(member).filter(|ordinal| wanted.contains(ordinal)) {
                Some(ordinal) => drop(kept.insert(ordinal, member)),
                None => condemned.push(member),
            }
        }
        condemned.sort_by_key(|member| std::cmp::Reverse(ordinal(member)));
        self.surveyed = wanted.clone();
        self.vacant = wanted.clone().filter(|ordinal| !kept.contains_key(ordinal)).collect();
        orders.extend(set.await_availability(self.spec.min_ready));

        let is_ordered = !self.spec.is_parallel;
        let is_available = |member: &Member<'_>| set.is_available(member, self.spec.min_ready);
        for ordinal in wanted {
            let member = kept.get(&ordinal);
            if member.is_none() {
                self.create(set, ordinal, orders);
            }
            if is_ordered && !member.is_some_and(|member| is_available(member)) {
                return;
            }
        }
        for member in condemned {
            orders.extend((!member.pod.terminating).then(|| Order::Delete(member.pod.id.clone())));
            if is_ordered {
                return;
            }
        }
        self.update(set, &kept, orders);
    }

    fn create(&self, set: &Set<'_>, ordinal: u32, orders: &mut Vec<Order>) {
        let is_held_back = ordinal - self.spec.first_ordinal < self.spec.partition;
        let revision = if is_held_back { &self.settled } else { set.revision };
        let id = PodId::from(format!("{}-{ordinal}", set.name));
        let mut shape = with_identity(&revision.shape, id.name(), ordinal.into());
        for (claim, class) in self.claims_of(&id) {
            orders.push(Order::Claim(format!("{}/{claim}", shape.namespace).into(), class));
            Arc::make_mut(&mut shape.constraints).volumes.push(Volume::Claim(claim));
        }
        orders.push(Order::Create(Some(id), Revision { shape: Arc::new(shape), ..revision.clone() }));
    }

    /// Replaces outdated pods from the highest ordinal down, each once those above it are available again.
    fn update(&mut self, set: &Set<'_>, kept: &BTreeMap<u32, &Member<'_>>, orders: &mut Vec<Order>) {
        let is_outdated = |member: &Member<'_>| member.facts.revision != set.revision.number;
        if kept.len() == set.replicas as usize && !kept.values().any(|member| is_outdated(member)) {
            self.settled = set.revision.clone();
        }
        if self.spec.updates_on_delete {
            return;
        }
        let first = self.spec.first_ordinal;
        let updated = first.saturating_add(self.spec.partition)..first.saturating_add(set.replicas);
        let mut allowance = self.spec.max_unavailable.map_or(1, |most| most.of(set.replicas as usize).max(1));
        for member in updated.rev().map(|ordinal| kept.get(&ordinal)) {
            match member {
                Some(it) if is_outdated(it) && !it.pod.terminating => orders.push(Order::Delete(it.pod.id.clone())),
                Some(it) if set.is_available(it, self.spec.min_ready) => continue,
                _ => {}
            }
            allowance -= 1;
            if allowance == 0 {
                return;
            }
        }
    }
}
