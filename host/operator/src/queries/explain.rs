//! Why a pod waits or stays, in words that name nothing of another namespace.

use tenon_control::{Decision, Excerpt};
use tenon_model::{Held, NodeName, Plan, Pod, Reason, keys};
use tenon_planner::Narrowing;

/// `last` is the latest decision, and `review` the latest that weighed disruptions.
pub(super) fn explain(
    pod: &Pod,
    funnel: &[Narrowing],
    excerpt: &Excerpt,
    last: &Decision,
    review: &Plan,
) -> Vec<String> {
    let mut lines = match &pod.node {
        Some(node) => bound(pod, node, excerpt, review),
        None => vec![pending(pod, last)],
    };
    if let Some(Narrowing { by, remedy, .. }) = funnel.last().filter(|it| it.offerings_left == 0) {
        lines.push(format!("The last offerings were removed by {by}. To fix it, {remedy}."));
    }
    lines.extend(funnel.iter().map(|it| format!("Offerings left by {}: {}.", it.by, it.offerings_left)));
    lines
}

fn pending(Pod { id, .. }: &Pod, Decision { plan, deferred, .. }: &Decision) -> String {
    if let Some(it) = plan.unschedulable.iter().find(|it| it.pod == *id) {
        format!("Pod {id} gets no node: {}.", it.reason)
    } else if let Some(it) = plan.launches.iter().find(|launch| launch.pods.contains(id)) {
        format!("Pod {id} waits for a new {} {} of pool {}.", it.capacity_type, it.instance_type, it.node_pool)
    } else if let Some(it) = plan.placements.iter().find(|it| it.pod == *id) {
        format!("Pod {id} waits for node {}, which has room for it or is still starting.", it.node)
    } else if let Some(pool) = deferred.get(id) {
        format!("Pod {id} is left to Karpenter for now, since its pool {pool} can serve it.")
    } else {
        format!(
            "Pod {id} is not in the operator's last decision. It plans only for pods that kube-scheduler has found no node for."
        )
    }
}

fn bound(pod: &Pod, name: &NodeName, excerpt: &Excerpt, review: &Plan) -> Vec<String> {
    let input = excerpt.plan_input();
    let node = input.nodes.iter().find(|it| it.name == *name);
    let kind = node.and_then(|it| it.label(keys::INSTANCE_TYPE)).unwrap_or("unknown");
    let mut lines = vec![format!("Pod {} runs on node {name}, of type {kind}.", pod.id)];
    lines.extend(review.refused_pods.iter().find(|it| it.pod == pod.id).map(|it| it.account()));
    let claim = excerpt.node_claims.iter().find(|it| input.node_claims.get(name) == Some(&it.name));
    let moving = claim.filter(|it| it.status.is_moving()).and_then(|it| it.status.disruption.as_ref());
    let required = review.required.iter().find(|(node, _)| node == name).map(|(_, reason)| *reason);
    lines.push(match (moving, review.held.iter().find(|it| it.node == *name), required) {
        _ if node.is_none_or(|it| it.managed.is_none()) => {
            "The node belongs to no pool, so Tenon never removes it.".into()
        }
        (Some(it), ..) if it.pods.as_ref().is_none_or(|pods| pods.contains(&pod.id)) => {
            format!("The pod is to be evicted ({}), once it has somewhere to go and its budget allows.", it.reason)
        }
        _ if claim.is_some_and(|it| it.deleted_at.is_some()) => "The node is being drained.".into(),
        (_, Some(held), _) => hold(held, pod),
        (.., Some(reason)) => format!("The node should go ({reason}), and the pod waits for a later decision."),
        _ => format!("The node need not go, and no consolidation ({}) of it pays now.", Reason::Underutilized),
    });
    lines.extend(
        review.drifts.iter().find(|(node, _)| node == name).map(|(_, why)| format!("It has drifted, as {why}.")),
    );
    lines
}

fn hold(Held { reason, by, until, pod: holder, .. }: &Held, pod: &Pod) -> String {
    let until = until.map_or("with no known end".into(), |until| format!("until {until:.0}"));
    match holder {
        Some(holder) if holder.namespace() != pod.id.namespace() => {
            format!("The node should go ({reason}), but is held for a pod of another namespace.")
        }
        Some(holder) => format!("The node should go ({reason}), but is held {until} for pod {holder}, by {by}."),
        None => format!("The node should go ({reason}), but is held {until} by {by}."),
    }
}
