//! What the controller adds to a plan's input: the pods that are about to leave their nodes, and what it knows of each
//! NodeClaim beyond the stored status.

use ahash::AHashSet;
use jiff::Timestamp;
use tenon_model::{Circumstances, LiveNodeClaim, NodeClaim, NodeName, Pod, PodId, PodRecord, Reservation};

use crate::disruption::Disruptions;
use crate::nodeclaim::{NodeClaimState, NodeClaims};
use crate::state::{Cluster, State};
use crate::steering::Steering;

/// The pods that a drain is about to evict, without their nodes. The planner sees them as pending, so it
/// keeps room for them.
pub(crate) fn displaced_pods(claims: &NodeClaims, disruptions: &Disruptions, cluster: &Cluster) -> Vec<Pod> {
    let mut displaced = Vec::new();
    for it in claims.iter().filter(|it| it.is_leaving() && !is_given_back(it)) {
        let will_need_room = |pod: &&Pod| {
            it.evicts(&pod.id)
                && !pod.shape.is_node_owned()
                && !pod.has_successor()
                && !disruptions.is_held(&it.claim.name, &pod.id)
        };
        let node = it.node(cluster).map(|node| &node.name).or_else(|| it.missing_node(cluster));
        let bound = node.into_iter().flat_map(|node| cluster.bound_pods(node)).map(|it| &it.pod);
        displaced.extend(bound.filter(will_need_room).map(|pod| Pod { node: None, terminating: false, ..pod.clone() }));
    }
    displaced
}

/// Those of the `displaced` pods that have any.
pub(crate) fn circumstances<'a>(
    displaced: &'a [Pod],
    claims: &NodeClaims,
    disruptions: &Disruptions,
    State { cluster, resources, .. }: &State,
) -> impl Iterator<Item = (&'a PodId, Circumstances)> {
    displaced.iter().filter_map(|pod| {
        let home = cluster.pods[&pod.id].pod.node.as_ref().and_then(|node| claims.of_node(node, cluster));
        let is_overdue = home.is_some_and(|it| disruptions.is_overdue(&it.claim.name));
        Some((&pod.id, Circumstances::of_move(&pod.shape, &resources.templates, is_overdue)?))
    })
}

/// The pods that kube-scheduler is making room for, each as if it were bound there.
pub(crate) fn preempting_pods(cluster: &Cluster) -> Vec<Pod> {
    let as_bound = |it: &PodRecord| Some(Pod { node: Some(cluster.preempted_node(it)?.clone()), ..it.pod.clone() });
    cluster.unbound.groups().flat_map(|(_, pods)| pods).filter_map(as_bound).collect()
}

/// The pods that moves under way have yet to evict.
pub(crate) fn leaving_pods<'a>(claims: &NodeClaims, disruptions: &Disruptions, cluster: &'a Cluster) -> Vec<&'a Pod> {
    let mut leaving = Vec::new();
    for it in claims.iter().filter(|it| it.is_leaving() && !is_given_back(it)) {
        let pods = it.node(cluster).into_iter().flat_map(|node| cluster.reschedulable(&node.name)).map(|it| &it.pod);
        leaving.extend(pods.filter(|pod| it.evicts(&pod.id) && !disruptions.is_held(&it.claim.name, &pod.id)));
    }
    leaving
}

fn is_given_back(it: &NodeClaimState) -> bool {
    it.claim.adopted && it.is_terminating()
}

/// The bound pods and the pending ones, with the `displaced` ones among the pending.
pub(crate) fn pods<'a>(
    State { cluster, resources, .. }: &'a State,
    displaced: &'a [Pod],
) -> (Vec<&'a Pod>, Vec<&'a Pod>) {
    let ids: AHashSet<&PodId> = displaced.iter().map(|pod| &pod.id).collect();
    let draining: AHashSet<&NodeName> = ids.iter().filter_map(|&id| cluster.pods[id].pod.node.as_ref()).collect();
    let mut bound = Vec::with_capacity(cluster.pods.len());
    for (node, bound_pods) in cluster.bound.groups() {
        let is_draining = draining.contains(node);
        bound.extend(bound_pods.map(|it| &it.pod).filter(|pod| !is_draining || !ids.contains(&pod.id)));
    }
    let unbound = || cluster.unbound.groups().flat_map(|(_, pods)| pods);
    let gang_of = |it: &'a PodRecord| Some(resources.gangs.of(&it.pod.shape)?.0);
    let stuck_gangs: AHashSet<_> =
        unbound().filter_map(|it| gang_of(it).filter(|_| cluster.is_provisionable(it))).collect();
    // A member that has found room waits for the others, and kube-scheduler does not call it unschedulable.
    let awaits_its_gang = |it: &'a PodRecord| {
        gang_of(it).is_some_and(|gang| stuck_gangs.contains(gang)) && cluster.preempted_node(it).is_none()
    };
    let provisionable = unbound().filter(|&it| cluster.is_provisionable(it) || awaits_its_gang(it)).map(|it| &it.pod);
    (bound, provisionable.chain(displaced).collect())
}

pub(crate) fn node_claims<'a>(
    claims: &'a NodeClaims,
    steering: &Steering,
    disruptions: &Disruptions,
    now: Timestamp,
) -> Vec<(&'a NodeClaim, Option<LiveNodeClaim>)> {
    let live = |it: &NodeClaimState| {
        let reserved = steering.reservations.on(&it.claim.name);
        let mut counts = reserved.counts.clone();
        for at_launch in it.launch_reservations(now) {
            let count = counts.entry(at_launch.shape).or_default();
            *count = at_launch.count.max(*count);
        }
        LiveNodeClaim {
            expects_node: it.may_have_instance(),
            is_leaving: it.counts_as_leaving(),
            reservations: counts.into_iter().map(|(shape, count)| Reservation { shape, count }).collect(),
            impairment: it.impairment.clone(),
            at_risk_until: it.at_risk_until,
            inherited: it.is_inherited,
            last_pod_event: it.last_pod_event,
            expecting_until: reserved.expecting_until,
            move_failed_at: disruptions.move_failed_at(&it.claim.name),
            is_stuck: it.is_terminating() && disruptions.holds_pods(&it.claim.name),
        }
    };
    claims.iter().filter(|it| !is_given_back(it)).map(|it| (&it.claim, Some(live(it)))).collect()
}
