//! Gets pending pods onto their planned nodes, by nominating them.

use std::collections::BTreeMap;

use jiff::Timestamp;
use tenon_model::{Node, NodeName, PodRecord, ShapeHash, TopologyConstraint, TopologyConstraintKind};

use super::reservations::{Reservations, Reserved};
use crate::command::{Command, Key};
use crate::effects::Effects;
use crate::nodeclaim::NodeClaimState;
use crate::state::Cluster;

/// Points pending pods at the nodes that were planned for them. Left to itself, kube-scheduler spreads pods over the
/// first nodes to arrive, and the last pods then fit nowhere.
pub(super) fn nominate_pods<'a>(
    targets: impl Iterator<Item = &'a NodeClaimState>,
    reservations: &Reservations,
    cluster: &Cluster,
    effects: &mut Effects,
    now: Timestamp,
) {
    if cluster.unbound.groups().next().is_none() {
        return;
    }
    let mut by_shape: BTreeMap<ShapeHash, BTreeMap<&NodeName, u32>> = BTreeMap::new();
    for it in targets {
        // kube-scheduler drops a nomination whenever it tries the pod in vain, so one made earlier would not last.
        let Some(node) = it.node(cluster).filter(|node| node.is_up()) else { continue };
        for (&shape, &count) in &reservations.on(&it.claim.name).counts {
            by_shape.entry(shape).or_default().insert(&node.name, vacancies(&node.name, shape, count, cluster));
        }
    }
    let mut commands = Vec::new();
    for (shape, mut nodes) in by_shape {
        let mut take = |node: &NodeName| nodes.get_mut(node).filter(|free| **free > 0).map(|free| *free -= 1).is_some();
        // What is under way counts, or the next pod in line would be given the same room.
        let nominated = |it: &PodRecord| effects.outbox.nomination(it, now).or(it.nominated.as_ref()).cloned();
        let unplaced: Vec<_> =
            waiting(shape, cluster).filter(|it| !nominated(it).is_some_and(|node| take(&node))).collect();
        let places = nodes.into_iter().flat_map(|(node, free)| std::iter::repeat_n(node, free as usize));
        for (it, node) in unplaced.into_iter().filter(|it| it.nominated.is_none()).zip(places) {
            commands.push(Command::Nominate {
                pod: it.pod.id.clone(),
                version: it.version.clone(),
                node: node.clone(),
            });
        }
    }
    for command in commands {
        effects.outbox.send(command, now);
    }
}

/// The pods of a shape that can be nominated.
fn waiting(shape: ShapeHash, cluster: &Cluster) -> impl Iterator<Item = &PodRecord> {
    cluster.unbound.get(&shape).filter(|it| cluster.is_provisionable(it))
}

/// How many more pods of a shape may be pointed at a node that is to have `count` of them.
fn vacancies(node: &NodeName, shape: ShapeHash, count: u32, cluster: &Cluster) -> u32 {
    // kube-scheduler counts a node's nominees in its domain alone, so more than the skew would block each other.
    let skew = |rule: &TopologyConstraint| match rule.kind {
        TopologyConstraintKind::Spread(spread) if rule.weight.is_none() => Some(spread.max_skew),
        _ => None,
    };
    let rules = waiting(shape, cluster).take(1).flat_map(|it| &it.pod.shape.constraints.topology_constraints);
    rules.filter_map(skew).fold(count.saturating_sub(cluster.count(node, shape)), u32::min)
}

/// The shapes for which the node has room that no pod is nominated to, while some pod is left to nominate.
pub(super) fn unsettled_shapes<'a>(
    reserved: &'a Reserved,
    node: &'a Node,
    cluster: &'a Cluster,
    effects: &'a Effects,
) -> impl Iterator<Item = &'a ShapeHash> {
    let is_dealt_with =
        |it: &PodRecord| it.nominated.is_some() || effects.outbox.keeps_failing(&Key::Nominate(it.pod.id.clone()));
    let is_settled = move |shape: ShapeHash, count: u32| {
        let nominees = waiting(shape, cluster).filter(|it| it.nominated.as_ref() == Some(&node.name));
        nominees.count() as u32 >= vacancies(&node.name, shape, count, cluster)
            || waiting(shape, cluster).all(is_dealt_with)
    };
    reserved.counts.iter().filter(move |(shape, count)| !is_settled(**shape, **count)).map(|(shape, _)| shape)
}
