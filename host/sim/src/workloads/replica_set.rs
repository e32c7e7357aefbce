//! The ReplicaSet controller.

use std::cmp::Reverse;

use ahash::AHashMap;
use jiff::Timestamp;
use tenon_model::{NodeName, keys};

use super::set::{Member, Order, Revision, Set};

pub(super) struct ReplicaSet {
    pub revision: Revision,
    pub replicas: u32,
}

impl ReplicaSet {
    pub fn members<'a>(&self, set: &'a Set<'a>) -> impl Iterator<Item = &'a Member<'a>> + use<'a> {
        let number = self.revision.number;
        set.members.iter().filter(move |member| member.facts.revision == number)
    }

    pub fn sync(&self, set: &Set<'_>, orders: &mut Vec<Order>) {
        let mut active: Vec<&Member<'_>> = self.members(set).filter(|member| !member.pod.terminating).collect();
        let wanted = self.replicas as usize;
        orders.extend((active.len()..wanted).map(|_| Order::Create(None, self.revision.clone())));
        if active.len() > wanted {
            sort_for_deletion(&mut active, set);
            orders.extend(active[..active.len() - wanted].iter().map(|member| Order::Delete(member.pod.id.clone())));
        }
    }
}

/// The pods on each node are counted once, over all of the Deployment's ReplicaSets. So one large step down empties
/// the most crowded node first, and many small ones thin every node.
fn sort_for_deletion(members: &mut [&Member<'_>], set: &Set<'_>) {
    let mut crowds: AHashMap<Option<&NodeName>, u32> = AHashMap::new();
    for member in set.members.iter().filter(|member| !member.pod.terminating) {
        *crowds.entry(member.pod.node.as_ref()).or_default() += 1;
    }
    // Ages are compared by their order of magnitude, and the UID settles the rest.
    let magnitude = |since: Timestamp| set.now.duration_since(since).as_nanos().checked_ilog2();
    members.sort_by_cached_key(|Member { pod, mark, facts }| {
        let cost = pod.shape.annotations.get(keys::DELETION_COST).and_then(|cost| cost.parse::<i32>().ok());
        let progress = (pod.node.is_some(), facts.running_since.is_some(), pod.ready);
        let age = magnitude(facts.ready_since.unwrap_or(facts.created_at));
        (progress, cost.or(mark.cost()).unwrap_or(0), Reverse(crowds[&pod.node.as_ref()]), age, facts.lot)
    });
}
