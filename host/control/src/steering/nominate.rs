//! Gets pending pods onto their planned nodes: it nominates the pods, and then removes the taint that the nodes
//! boot with.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use tenon_model::{Node, NodeName, PodRecord, ShapeHash, TopologyConstraint, TopologyConstraintKind, after, keys};

use super::reservations::{Reservations, Reserved};
use crate::command::{Command, Key, NodeEdit};
use crate::effects::Effects;
use crate::nodeclaim::{NodeClaimState, NodeClaims};
use crate::state::{Cluster, State};

/// How long a ready node keeps its taint while its pods are being nominated.
const NOMINATION_TIMEOUT: SignedDuration = SignedDuration::from_secs(60);
/// A ready node waits for others while they come up this close together, but no longer than the second.
const GATHERING: [SignedDuration; 2] = [SignedDuration::from_secs(1), SignedDuration::from_secs(5)];

/// Points pending pods at the nodes that were planned for them. Left to itself, kube-scheduler spreads pods over the
/// first nodes to arrive, and the last pods then fit nowhere.
pub(super) fn nominate_pods(
    reservations: &Reservations,
    claims: &NodeClaims,
    cluster: &Cluster,
    effects: &mut Effects,
    now: Timestamp,
) {
    if cluster.unbound.groups().next().is_none() {
        return;
    }
    let mut by_shape: BTreeMap<ShapeHash, BTreeMap<&NodeName, u32>> = BTreeMap::new();
    for it in claims.active().filter(|it| !it.is_leaving()) {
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
        let nominated = |it: &PodRecord| effects.outbox.nomination(&it.pod.id, now).or(it.nominated.as_ref()).cloned();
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

/// Nodes that are ready at about one time lose their taints at one time. A pod that is tried while its own node is
/// still tainted loses its nomination, or takes another's room.
pub(super) fn untaint_ready_nodes(
    reservations: &Reservations,
    claims: &NodeClaims,
    state: &State,
    effects: &mut Effects,
    now: Timestamp,
) {
    let cluster = &state.cluster;
    let starting: Vec<&NodeClaimState> =
        claims.active().filter(|it| !it.is_initialized() && !it.is_terminating()).collect();
    let is_waiting = |node: &&Node| node.has_taint(keys::UNREGISTERED_TAINT) && node.is_up();
    let ready: Vec<(&Reserved, &Node, Timestamp)> = starting
        .iter()
        .filter_map(|it| Some((reservations.on(&it.claim.name), it.node(cluster).filter(is_waiting)?, it.ready_since?)))
        .collect();
    let times = || ready.iter().map(|(.., since)| *since);
    let Some((first, last)) = times().min().zip(times().max()) else { return };
    let are_more_coming = starting.iter().any(|it| it.ready_since.is_none());
    let is_gathering = are_more_coming && now < after(last, GATHERING[0]) && now < after(first, GATHERING[1]);
    let is_time = !state.options.nominates
        || now >= after(first, NOMINATION_TIMEOUT)
        || (!is_gathering
            && ready.iter().all(|(reserved, node, _)| are_nominations_settled(reserved, node, cluster, effects)));
    let untaint = NodeEdit { remove_taints: vec![keys::UNREGISTERED_TAINT], ..NodeEdit::default() };
    for (_, node, _) in ready.iter().filter(|_| is_time) {
        effects.outbox.send(Command::EditNode(node.name.clone(), untaint.clone()), now);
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

/// Whether a pod is nominated for all of the node's reserved room, or no pod is left to nominate.
fn are_nominations_settled(reserved: &Reserved, node: &Node, cluster: &Cluster, effects: &Effects) -> bool {
    let is_dealt_with =
        |it: &PodRecord| it.nominated.is_some() || effects.outbox.keeps_failing(&Key::Nominate(it.pod.id.clone()));
    reserved.counts.iter().all(|(&shape, &count)| {
        let nominated = waiting(shape, cluster).filter(|it| it.nominated.as_ref() == Some(&node.name)).count();
        nominated as u32 >= vacancies(&node.name, shape, count, cluster) || waiting(shape, cluster).all(is_dealt_with)
    })
}
