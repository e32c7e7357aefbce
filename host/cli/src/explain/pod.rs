//! Where a pod goes, or why it has nowhere to go.

use tenon_model::{Launch, Node, PlanNodeName, Pod, keys};
use tenon_planner::Narrowing;

use super::node;
use super::setting::Setting;
use crate::output;

pub fn explain(pod: &Pod, funnel: &[Narrowing], setting: Setting<'_>) -> Vec<String> {
    let (id, plan) = (&pod.id, setting.plan);
    if let Some(name) = &pod.node {
        let Some(node) = setting.node(name.as_str()) else {
            return vec![format!("Pod {id} is bound to a node that the input lacks.")];
        };
        return bound(pod, node, setting);
    }
    if let Some(it) = plan.unschedulable.iter().find(|it| it.pod == *id) {
        let in_general =
            "Offerings are left for it alone, so other pods are in its way. Relax its rules, or raise the limits.";
        let is_known = setting.decision.is_none();
        let cause = last_straw(funnel).or(is_known.then(|| in_general.into()));
        return [format!("Pod {id} gets no node: {}.", it.reason)].into_iter().chain(cause).collect();
    }
    if let Some(launch) = plan.launches.iter().find(|launch| launch.pods.contains(id)) {
        return launched(pod, launch, setting);
    }
    if let Some(it) = plan.placements.iter().find(|it| it.pod == *id) {
        return vec![placed(pod, &it.node, setting)];
    }
    if let Some(pool) = setting.decision.and_then(|decision| decision.deferred.get(id)) {
        return vec![format!("Pod {id} is left to Karpenter for now, since its pool {pool} can serve it.")];
    }
    let undecided = format!(
        "Pod {id} is not in the operator's last decision. It plans only for pods that kube-scheduler has found no node for."
    );
    [undecided].into_iter().chain(last_straw(funnel)).collect()
}

fn last_straw(funnel: &[Narrowing]) -> Option<String> {
    let Narrowing { by, remedy, .. } = funnel.last().filter(|last| last.offerings_left == 0)?;
    Some(format!("The last offerings were removed by {by}. To fix it, {remedy}."))
}

fn instance_type(node: &Node) -> &str {
    node.labels.get(keys::INSTANCE_TYPE).unwrap_or("unknown")
}

fn bound(pod: &Pod, node: &Node, setting: Setting<'_>) -> Vec<String> {
    let (id, kind) = (&pod.id, instance_type(node));
    let mut lines = vec![format!("Pod {id} runs on node {}, of type {kind}, where kube-scheduler put it.", node.name)];
    lines.extend(setting.plan.refused_pods.iter().find(|it| it.pod == *id).map(|it| it.account()));
    // The operator keeps room for a pod that it is about to evict as it does for a pending one.
    let moves = setting.plan.disruptions.iter().flat_map(|it| &it.moves).chain(&setting.plan.placements);
    let moved = moves.filter(|it| it.node.as_str() != node.name.as_str()).find(|it| it.pod == *id);
    let is_to = if setting.decision.is_some() { "is to" } else { "would now" };
    let is_leaving = setting.decision.is_none() || node.deleting;
    lines.extend(moved.filter(|_| is_leaving).map(|it| format!("It {is_to} move to {}.", it.node)));
    lines.extend(node::explain(node, setting));
    lines
}

fn launched(pod: &Pod, launch: &Launch, setting: Setting<'_>) -> Vec<String> {
    let Launch { instance_type, capacity_type, node_pool, price_per_hour, .. } = launch;
    let node = format!("a new {capacity_type} {instance_type} of pool {node_pool}, at ${price_per_hour:.4} an hour");
    let first = match setting.decision {
        Some(_) => format!("Pod {} waits for {node}, which is still starting.", pod.id),
        None => format!("Pod {} goes to {node}.", pod.id),
    };
    let why = match launch.pods.len() - 1 {
        0 => "That is the cheapest of the offerings left to it, in a zone that its rules allow.".into(),
        others => format!("It shares the node with {others} more, and that is the cheapest offering left to them all."),
    };
    vec![first, why]
}

fn placed(pod: &Pod, name: &PlanNodeName, setting: Setting<'_>) -> String {
    let id = &pod.id;
    match setting.node(name.as_str()) {
        Some(node) if node.is_in_flight() => {
            format!("Pod {id} waits for node {}, of type {}, which is still starting.", node.name, instance_type(node))
        }
        Some(node) => format!("Pod {id} fits the spare room of node {}, so nothing is launched for it.", node.name),
        None => format!("Pod {id} was planned for node {name}, which the cluster does not show."),
    }
}

pub fn funnel_table(funnel: &[Narrowing]) -> String {
    let row = |step: &Narrowing| {
        let cheapest = step.cheapest.as_ref().map_or("-".into(), |(name, price)| format!("{name} ${price:.4}"));
        [step.offerings_left.to_string(), cheapest, step.by.clone()]
    };
    output::table(["OFFERINGS", "CHEAPEST THAT FITS", "LEFT BY"], funnel.iter().map(row))
}
