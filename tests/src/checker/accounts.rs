//! A plan's bookkeeping: that its lists agree with each other and with the snapshot.

use std::borrow::Borrow;
use std::collections::BTreeSet;

use tenon_model::{Disruption, Node, NodeName, NodePoolName, Plan, PlanInput, Pod, PodId, Reason, Site, keys};

use super::host::supply_of;
use super::replay::{bindings_of, pending_bindings};
use super::{Verdict, all_launches, require};

/// Plans round their sums.
const TOLERANCE_DOLLARS: f64 = 1e-6;

fn first_repeat<'a, Id: Borrow<str> + ?Sized + 'a>(names: impl Iterator<Item = &'a Id>) -> Option<&'a str> {
    let mut seen = BTreeSet::new();
    names.map(Id::borrow).find(|name| !seen.insert(*name))
}

pub(super) fn each_pod_once(plan_input: &PlanInput<'_>, plan: &Plan) -> Verdict {
    let bindings = pending_bindings(plan);
    let placed = || bindings.iter().map(|binding| &binding.pod);
    let listed = || placed().chain(plan.unschedulable.iter().map(|it| &it.pod));
    let repeated = first_repeat(listed()).or(first_repeat(plan.order.iter()));
    require!(repeated.is_none(), EachPodOnce, "{repeated:?} is listed twice");
    let (listed, pending): (BTreeSet<_>, _) =
        (listed().collect(), plan_input.pending.iter().map(|pod| &pod.id).collect());
    let odd = listed.symmetric_difference(&pending).next();
    require!(odd.is_none(), EachPodOnce, "{odd:?} is pending but not listed, or the reverse");
    require!(plan.unschedulable.iter().all(|it| !it.reason.is_empty()), EachPodOnce, "a reason is missing");
    let is_fixed = |pool: &NodePoolName| {
        plan_input.pool_offerings.iter().any(|it| it.pool.name == *pool && it.pool.replicas.is_some())
    };
    let is_idle = all_launches(plan).any(|launch| launch.pods.is_empty() && !is_fixed(&launch.node_pool));
    require!(!is_idle, EachPodOnce, "a launch has no pods, and its pool has no fixed size");

    let moved = plan.disruptions.iter().flat_map(|disruption| &disruption.moves).map(|it| &it.pod);
    let travelling: BTreeSet<&PodId> = placed().chain(moved).collect();
    let stray = plan.order.iter().find(|pod| !travelling.contains(pod));
    require!(stray.is_none(), EachPodOnce, "{stray:?} is in the order, but goes nowhere");
    let pending_first = plan.order.is_sorted_by_key(|pod| !pending.contains(pod));
    require!(pending_first, Disruption, "a moved pod is ahead of a pending one in the order");
    Ok(())
}

pub(super) fn unique_names(plan_input: &PlanInput<'_>, plan: &Plan) -> Verdict {
    let nodes = || plan_input.nodes.iter().map(|node| node.name.as_str());
    let repeated = first_repeat(nodes().chain(all_launches(plan).map(|launch| launch.name.as_str())));
    require!(repeated.is_none(), Names, "{repeated:?} names two nodes");
    let lost = plan.placements.iter().find(|constraints| nodes().all(|name| name != constraints.node.as_str()));
    require!(lost.is_none(), Names, "{lost:?} names no existing node");
    Ok(())
}

pub(super) fn disruptions(plan_input: &PlanInput<'_>, plan: &Plan) -> Verdict {
    let drained = || plan.disruptions.iter().flat_map(|disruption| &disruption.nodes);
    let moves = || plan.disruptions.iter().flat_map(|disruption| &disruption.moves);
    let repeated = first_repeat(drained()).or(first_repeat(moves().map(|it| &it.pod)));
    require!(repeated.is_none(), Disruption, "{repeated:?} is disrupted twice");
    let doomed = moves().chain(&plan.placements).find(|it| drained().any(|name| *name == it.node.to_node_name()));
    require!(doomed.is_none(), Disruption, "{doomed:?} goes to a node that is being drained");
    plan.disruptions.iter().try_for_each(|disruption| one_disruption(plan_input, disruption))
}

fn one_disruption(plan_input: &PlanInput<'_>, disruption: &Disruption) -> Verdict {
    let Disruption { nodes, moves, replacements, .. } = disruption;
    let existing = |name: &NodeName| plan_input.nodes.iter().find(|node| node.name == *name);
    let owned = nodes.iter().all(|name| existing(name).is_some_and(|node| node.managed.is_some()));
    require!(owned && !nodes.is_empty(), Disruption, "{nodes:?} are not nodes of a pool");

    let is_aboard = |pod: &&Pod| pod.node.as_ref().is_some_and(|node| nodes.contains(node));
    let aboard: Vec<&Pod> =
        plan_input.bound.iter().copied().filter(is_aboard).filter(|pod| !pod.shape.is_node_owned()).collect();
    let listed: Vec<_> = replacements.iter().flat_map(bindings_of).collect();
    for it in moves {
        require!(aboard.iter().any(|pod| pod.id == it.pod), Disruption, "{} is no movable pod of {nodes:?}", it.pod);
        let arrives = existing(&it.node.to_node_name()).is_some() || listed.contains(it);
        require!(arrives, Disruption, "{it:?} goes to no existing node, and no replacement lists it");
    }
    let agree = listed.iter().all(|it| moves.contains(it)) && first_repeat(listed.iter().map(|it| &it.pod)).is_none();
    require!(agree, Disruption, "the replacements of {nodes:?} list pods that do not move to them");

    // Other reasons may drain in stages, or by force.
    if is_consolidation(disruption) {
        let left = aboard.iter().find(|pod| !pod.terminating && moves.iter().all(|it| it.pod != pod.id));
        require!(left.is_none(), Disruption, "{:?} is left behind", left.map(|pod| &pod.id));
    }
    Ok(())
}

fn is_consolidation(disruption: &Disruption) -> bool {
    matches!(disruption.reason, Reason::Empty | Reason::Underutilized)
}

pub(super) fn cost(plan_input: &PlanInput<'_>, plan: &Plan) -> Verdict {
    let near = |one: f64, other: f64| (one - other).abs() <= TOLERANCE_DOLLARS;
    for disruption in plan.disruptions.iter().filter(|disruption| is_consolidation(disruption)) {
        let removed = plan_input.nodes.iter().filter(|node| disruption.nodes.contains(&node.name));
        let saved = removed.map(|node| price(plan_input, node)).sum::<f64>()
            - disruption.replacements.iter().map(|launch| launch.price_per_hour).sum::<f64>();
        require!(near(disruption.savings_per_hour, saved), Cost, "removing {:?} saves {saved}", disruption.nodes);
    }
    let before: f64 = plan_input.nodes.iter().map(|node| price(plan_input, node)).sum();
    let added: f64 = plan.launches.iter().map(|launch| launch.price_per_hour).sum();
    let after = before + added - plan.disruptions.iter().map(|it| it.savings_per_hour).sum::<f64>();
    let stated = plan.cost_per_hour;
    require!(near(stated.before, before) && near(stated.after, after), Cost, "{before} then {after}, not {stated:?}");
    Ok(())
}

/// Only the nodes of pools are paid for. One that its pool no longer offers costs the list price.
fn price(plan_input: &PlanInput<'_>, node: &Node) -> f64 {
    let (Some(_), Some(instance_type)) = (&node.managed, node.labels.get(keys::INSTANCE_TYPE)) else { return 0.0 };
    let capacity_type = node.labels.get(keys::CAPACITY_TYPE).unwrap_or(keys::ON_DEMAND);
    let offered = supply_of(plan_input, node);
    let offering = offered.and_then(|offered| offered.find(instance_type, node.labels.get(keys::ZONE), capacity_type));
    match (offering, offered.map(|offered| &offered.class.site)) {
        (Some(offering), _) => offering.price,
        (None, Some(Site::Outpost { price_per_hour, .. })) => *price_per_hour,
        (None, _) => plan_input.catalog.get(instance_type).map_or(0.0, |it| it.offline_price(capacity_type)),
    }
}
