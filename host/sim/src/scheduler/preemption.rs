//! Chooses the pods of lower priority that must make way for one that fits nowhere.

use std::cmp::Reverse;

use tenon_model::{Allowance, ClusterResources, Node, NodeName, PodId, Text};

use super::cache::{Guest, Host};
use super::filter::Filter;
use crate::budgets::covering;

pub(crate) struct Preemption {
    pub node: NodeName,
    pub victims: Vec<PodId>,
    /// The pods of lower priority that lose their nomination to the node.
    pub outranked: Vec<PodId>,
}

struct Candidate<'a> {
    host: &'a Host,
    node: &'a Node,
    /// The most important first.
    victims: Vec<&'a Guest>,
    violations: usize,
}

/// Prefers to break the fewest PodDisruptionBudgets, and then the least important and youngest victims.
pub(super) fn choose(
    filter: &Filter<'_>,
    resources: &ClusterResources,
    hosts: &[(&Host, &Node)],
) -> Option<Preemption> {
    let candidates = hosts.iter().filter_map(|(host, node)| candidate(filter, resources, host, node));
    let Candidate { host, node, victims, .. } =
        candidates.min_by_key(|Candidate { victims, violations, .. }| {
            let priorities: i64 = victims.iter().map(|it| i64::from(it.shape.priority) - i64::from(i32::MIN)).sum();
            (*violations, victims[0].shape.priority, priorities, victims.len(), Reverse(victims[0].started_at))
        })?;
    let outranked = host.nominees.iter().filter(|it| it.shape.priority < filter.shape.priority);
    Some(Preemption {
        node: node.name.clone(),
        victims: victims.iter().map(|it| it.id.clone()).collect(),
        outranked: outranked.map(|it| it.id.clone()).collect(),
    })
}

/// Removes every pod that it may, and then puts back as many as it can.
fn candidate<'a>(
    filter: &Filter<'_>,
    resources: &ClusterResources,
    host: &'a Host,
    node: &'a Node,
) -> Option<Candidate<'a>> {
    let mut victims: Vec<&Guest> = host.guests.iter().filter(|it| it.shape.priority < filter.shape.priority).collect();
    filter.check(host, node, &victims).ok()?;
    victims.sort_by_key(|it| (Reverse(it.shape.priority), it.started_at));

    let mut spent: Vec<&Text> = Vec::new();
    let (protected, others): (Vec<&Guest>, Vec<&Guest>) = victims.iter().partition(|guest| {
        let mut is_protected = false;
        for (name, budget) in covering(&resources.controls.pod_budgets, &guest.shape) {
            spent.push(name);
            let count = spent.iter().filter(|it| **it == name).count();
            is_protected |= matches!(budget.allowance, Allowance::Reported(allowed) if count > allowed as usize);
        }
        is_protected
    });
    for guest in protected.iter().chain(&others) {
        let rest: Vec<&Guest> = victims.iter().copied().filter(|it| it.id != guest.id).collect();
        if filter.check(host, node, &rest).is_ok() {
            victims = rest;
        }
    }
    let violations = protected.iter().filter(|guest| victims.iter().any(|it| it.id == guest.id)).count();
    (!victims.is_empty()).then_some(Candidate { host, node, victims, violations })
}
