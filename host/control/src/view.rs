//! The cluster as the planner is to see it: with the nodes that are on their way, and with the pods
//! that are about to leave their nodes as pending.

use std::collections::BTreeMap;
use std::sync::Arc;

use ahash::AHashSet;
use jiff::Timestamp;
use tenon_model::{
    Effect, Membership, Node, NodeClaimName, NodeName, Pod, PodId, PodRecord, Seats, Stage, Supply, Taint, keys,
};

use crate::Control;
use crate::cluster::{Cluster, has_taint};
use crate::record::Record;

#[derive(Default)]
pub(crate) struct View {
    pub nodes: Vec<Node>,
    /// Claims by the names of their nodes here.
    pub claims: BTreeMap<NodeName, NodeClaimName>,
    /// The pods that are about to leave, without their nodes.
    pub going: Vec<Pod>,
    /// The nodes that they are on.
    shedding: AHashSet<NodeName>,
}

impl Control {
    pub(crate) fn view(&self, supplies: &[Arc<Supply>], now: Timestamp) -> View {
        let mut view = View::default();
        for (name, record) in &self.records {
            let node = match record.node(&self.cluster) {
                _ if record.claim.borrowed && record.is_ending() => continue,
                Some(node) => node.clone(),
                // Until its deletion is stored, a restart would launch it again.
                None if record.is_sold_out && record.claim.deleted_at.is_some() => continue,
                None if record.terminated || record.is_initialized() => continue,
                None => expected_node(record, supplies),
            };
            if record.is_leaving() {
                view.shedding.insert(node.name.clone());
                let going = self.cluster.residents(&node.name).filter(|it| will_need_room(record, it));
                view.going.extend(going.map(|it| Pod { node: None, terminating: false, ..it.pod.clone() }));
            }
            view.claims.insert(node.name.clone(), name.clone());
            view.nodes.push(as_member(node, record, now));
        }
        let on_fargate: BTreeMap<NodeName, Node> =
            self.fargate_nodes(supplies).into_iter().map(|it| (it.name.clone(), it)).collect();
        let is_shown = |name: &NodeName| view.claims.contains_key(name) || on_fargate.contains_key(name);
        let others = self.cluster.nodes.values().filter(|node| !is_shown(&node.name));
        view.nodes.extend(others.map(|node| Node { membership: None, ..node.clone() }));
        view.nodes.extend(on_fargate.into_values());
        view
    }
}

impl View {
    /// The bound pods and the pending ones.
    pub fn pods<'a>(&'a self, cluster: &'a Cluster) -> (Vec<&'a Pod>, Vec<&'a Pod>) {
        let going: AHashSet<&PodId> = self.going.iter().map(|pod| &pod.id).collect();
        let mut bound = Vec::with_capacity(cluster.pods.len());
        for (node, residents) in cluster.bound.groups() {
            let is_shedding = self.shedding.contains(node);
            bound.extend(residents.map(|it| &it.pod).filter(|pod| !is_shedding || !going.contains(&pod.id)));
        }
        let unbound = cluster.unbound.groups().flat_map(|(_, pods)| pods);
        let stuck = unbound.filter(|it| cluster.is_stuck(it)).map(|it| &it.pod);
        (bound, stuck.chain(&self.going).collect())
    }
}

fn will_need_room(record: &Record, PodRecord { pod, .. }: &PodRecord) -> bool {
    // Other controllers replace a pod as soon as it starts to end, or leaves them.
    let has_successor = (pod.terminating && pod.shape.owner_kind() != Some("StatefulSet")) || pod.shape.is_detached();
    record.sheds(&pod.id) && !pod.shape.is_tied_to_node() && !has_successor && !record.drain.held.contains(&pod.id)
}

/// For the pool's limits, it is as large as any type that the cloud may have taken.
fn expected_node(Record { claim, .. }: &Record, supplies: &[Arc<Supply>]) -> Node {
    let mut node = claim.expected_node();
    let launched = claim.progress.instance.as_ref().map(|instance| std::slice::from_ref(&instance.instance_type));
    let types = launched.unwrap_or(&claim.request.instance_types);
    let limited = supplies.iter().filter(|supply| supply.pool.name == claim.pool && !supply.pool.limits.is_empty());
    for machine in limited.flat_map(|supply| &supply.machines).filter(|it| types.contains(&it.instance.name)) {
        node.capacity.raise_to(&machine.capacity);
    }
    node
}

fn as_member(mut node: Node, record: &Record, now: Timestamp) -> Node {
    let mut seats = record.intents.clone();
    for seat in record.claim.seats.iter().filter(|_| record.keeps_seats(now)) {
        let count = seats.entry(seat.shape).or_default();
        *count = seat.count.max(*count);
    }
    if record.claim.progress.registered_at.is_none() {
        let missing = record.claim.request.labels.iter().filter(|(key, _)| node.labels.get(key).is_none());
        node.labels = node.labels.with(missing.map(|(key, value)| (key.clone(), value.clone())).collect::<Vec<_>>());
    }
    if record.stage() == Some(Stage::Staged) && !has_taint(&node, keys::DISRUPTED_TAINT) {
        node.taints.push(Taint::new(keys::DISRUPTED_TAINT, Effect::NoSchedule));
    }
    node.deleting |= record.is_leaving() || record.may_be_stored_as_moving;
    let membership = record.claim.membership();
    node.membership = Some(Membership {
        seats: seats.into_iter().map(|(shape, count)| Seats { shape, count }).collect(),
        inherited: record.is_inherited,
        stirred_at: record.stirred_at.max(membership.stirred_at),
        expecting_until: record.expecting_until,
        resting_until: record.resting_until,
        ..membership
    });
    node
}
