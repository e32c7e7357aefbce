//! Whether a node goes, and what keeps it.

use jiff::Timestamp;
use tenon_model::{Disruption, Held, Node, Plan, Pool, Standing, Text, after};

use super::setting::Setting;

pub fn explain(node: &Node, setting: Setting<'_>) -> Vec<String> {
    let (name, input) = (&node.name, setting.input);
    let Some(managed) = &node.managed else {
        return vec![format!("Node {name} belongs to no pool, so it is never removed. Its spare room is used.")];
    };
    let offered = input.pool_offerings.iter().find(|offered| offered.pool.name == managed.pool);
    let deleted = || input.deleted_pools.iter().find(|pool| pool.name == managed.pool);
    let Some(pool) = offered.map(|offered| &*offered.pool).or_else(deleted) else {
        return vec![format!(
            "Node {name} stays, as its pool {} cannot launch. The pool's status says why.",
            managed.pool
        )];
    };
    // The plan gives no cause for a node that has also expired.
    let planned = setting.plan.drifts.iter().find(|(node, _)| node == name).map(|(_, why)| why.to_string());
    let drift = planned.or_else(|| Some(tenon_planner::drift(input, node, offered?)?.to_string()));
    let mut lines = fate(node, pool, setting);
    lines.extend(drift.map(|why| format!("It has drifted, as {why}.")));
    if !node.deleting && setting.plan.disruptions.iter().all(|it| !it.nodes.contains(name)) {
        // An operator's decision comes without a history, so there the stored one is shown.
        let history = setting.plan.history.as_ref().unwrap_or(&input.history.pools).get(&pool.name);
        lines.extend(history.and_then(|it| it.nodes.get(name)).into_iter().flat_map(standing));
    }
    lines
}

fn standing(it: &Standing) -> impl Iterator<Item = String> {
    let order = (it.deletion_cost != 0).then(|| {
        let cost = it.deletion_cost;
        format!("It is among the first of its zone to go, so its ReplicaSets' pods get the deletion cost {cost}.")
    });
    let surplus = it.surplus_since.map(|since| format!("Its pool could have done without it since {since:.0}."));
    let avoided = it.is_avoided.then(|| "New pods are steered to other nodes.".into());
    [order, surplus, avoided].into_iter().flatten()
}

fn fate(node: &Node, pool: &Pool, setting: Setting<'_>) -> Vec<String> {
    let (name, plan) = (&node.name, setting.plan);
    if let Some(disruption) = plan.disruptions.iter().find(|it| it.nodes.contains(name)) {
        return vec![disrupted(node, disruption, setting)];
    }
    if node.deleting {
        let status = setting.claim_of(node).map(|claim| &claim.status);
        let reason =
            status.and_then(|it| it.disruption.as_ref()).map_or(String::new(), |it| format!(" ({})", it.reason));
        let hold =
            status.and_then(|it| it.hold.as_ref()).map(|it| format!("It is held {} by {}.", end(it.until), it.by));
        return [format!("Node {name} is being drained{reason}.")].into_iter().chain(hold).collect();
    }
    match plan.held.iter().find(|it| it.node == *name) {
        Some(it) => held(it),
        None => staying(node, pool, plan),
    }
}

fn disrupted(node: &Node, disruption: &Disruption, setting: Setting<'_>) -> String {
    let types: Vec<Text> = disruption.replacements.iter().map(|launch| launch.instance_type.clone()).collect();
    if disruption.keeps_nodes {
        return format!("Node {} stays, but the pods whose policies refuse it are to move.", node.name);
    }
    let fate = if disruption.staged { "closed, and drained as its pods may go" } else { "removed" };
    let replacements = if types.is_empty() { "nothing".into() } else { types.join(", ") };
    let is = if setting.decision.is_some() { "is being" } else { "would now be" };
    format!("Node {} {is} {fate} ({}), and replaced by {replacements}.", node.name, disruption.reason)
}

fn end(until: Option<Timestamp>) -> String {
    until.map_or("with no known end".into(), |until| format!("until {until:.0}"))
}

fn held(it: &Held) -> Vec<String> {
    let mut lines =
        vec![format!("Node {} should go ({}), but is held {} by {}.", it.node, it.reason, end(it.until), it.by)];
    lines.extend(it.overdue_since.map(|deadline| format!("It has been overdue since {deadline:.0}.")));
    lines.extend(it.pod.as_ref().map(|pod| format!("The hold is on account of pod {pod}.")));
    lines.extend(it.savings_per_hour.map(|savings| format!("It costs about ${savings:.4} an hour.")));
    lines
}

fn staying(node: &Node, pool: &Pool, plan: &Plan) -> Vec<String> {
    let name = &node.name;
    let rules = &pool.disruption;
    let quiet = plan.unsettled.iter().find(|(node, _)| node == name);
    let why = match plan.required.iter().find(|(node, _)| node == name) {
        None if node.is_in_flight() => "is still starting".into(),
        _ if !node.ready => "is not Ready, and is repaired if that lasts".into(),
        Some((_, reason)) => format!("should go ({reason}), and waits for a later decision"),
        None if rules.consolidate_after.is_none() => {
            format!("stays, as pool {} has consolidateAfter: Never", pool.name)
        }
        None if let Some((_, until)) = quiet => format!("stays until {until:.0} at least, as pods came or went lately"),
        None if rules.consolidation == tenon_model::Consolidation::WhenEmpty => {
            format!("stays, as it has pods and pool {} consolidates only WhenEmpty", pool.name)
        }
        None => {
            format!("stays, as no move of its pods was found that saves {:.0}% of its price", 100.0 * rules.min_savings)
        }
    };
    let expiry =
        node.created_at.zip(rules.expire_after).map(|(at, life)| format!("It expires at {:.0}.", after(at, life)));
    [format!("Node {name} {why}.")].into_iter().chain(expiry).collect()
}
