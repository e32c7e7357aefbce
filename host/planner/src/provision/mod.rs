//! Finds a place for each pod: on a node that exists, or on one to launch.
//!
//! `scheduler` takes the pods in order, as kube-scheduler would, and makes a `pack_item` of those that need new nodes.
//! `session` has the items packed, and backs up when a limit leaves no room for them all.
//! `launches` settles each new node's offering and its alternatives.

mod audits;
mod choice;
mod claims;
mod commitments;
mod fleet;
mod funnel;
mod launches;
mod min_values;
mod outcome;
mod pack_item;
mod premium;
mod reasons;
mod scheduler;
mod scope;
mod session;
mod spot_pools;
mod undo_log;

use std::cmp::Reverse;

use tenon_model::TopologyConstraintKind;

pub(crate) use self::choice::preferred;
pub use self::funnel::Narrowing;
pub(crate) use self::funnel::funnel;
pub(crate) use self::launches::NewNode;
pub(crate) use self::outcome::{Namer, Outcome};
pub(crate) use self::reasons::{why_not_in_pool, why_unplaced};
pub(crate) use self::scope::Scope;
use self::session::Session;
use crate::index::{Dimensions, PlanIndex};

/// Places `pods`, which are positions in `index.pods`. The index keeps the changes until the outcome is undone.
pub(crate) fn provision(index: &mut PlanIndex<'_>, pods: &[u32], scope: Scope) -> Outcome {
    match index.claims.choices.is_empty() {
        true => overrule_overdue(index, pods, scope),
        false => claims::provision_claims(index, pods, scope, overrule_overdue),
    }
}

/// An overdue pod that finds no place is tried again without its team's policies.
fn overrule_overdue(index: &mut PlanIndex<'_>, pods: &[u32], scope: Scope) -> Outcome {
    let outcome = weigh_preferences(index, pods, scope);
    let mut is_any_overruled = false;
    for &pod in &outcome.unplaced {
        is_any_overruled |= index.overrule_team(index.group_of[pod as usize]);
    }
    if !is_any_overruled {
        return outcome;
    }
    outcome.undo(index);
    overrule_overdue(index, pods, scope)
}

fn weigh_preferences(index: &mut PlanIndex<'_>, pods: &[u32], scope: Scope) -> Outcome {
    let queue = in_scheduling_order(index, pods);
    let premium = index.offerings.pool_offerings.iter().filter_map(|offered| offered.pool.max_premium).reduce(f64::min);
    // A premium can put a node on an offering that the packer never saw.
    let scope = Scope { ceiling: scope.ceiling.filter(|_| premium.is_none()), ..scope };
    let honouring = search(index, &queue, scope);
    let prefers = |&pod: &u32| {
        index.pods[pod as usize].shape.constraints.topology_constraints.iter().any(|rule| rule.weight.is_some())
    };
    if honouring.is_too_dear || (honouring.unplaced.is_empty() && premium.is_none()) || !queue.iter().any(prefers) {
        return honouring;
    }
    // Preferences about other pods shape the whole plan, so their price shows only beside a plan without them.
    let (unplaced, cost) = (honouring.unplaced.len(), honouring.cost(index));
    honouring.undo(index);
    let plain = search(index, &queue, Scope { pod_preferences: false, ..scope });
    let too_dear = premium.is_some_and(|premium| cost > plain.cost(index) * (1.0 + premium) + 1e-9);
    if plain.unplaced.len() < unplaced || (plain.unplaced.len() == unplaced && too_dear) {
        return plain;
    }
    plain.undo(index);
    search(index, &queue, scope)
}

fn search(index: &mut PlanIndex<'_>, queue: &[u32], scope: Scope) -> Outcome {
    let mut expected = Vec::new();
    loop {
        let (outcome, opened) = Session::new(index, scope).run(queue);
        if opened.is_empty() {
            expected.into_iter().for_each(|(key, domain): (u32, u32)| {
                index.topology.topology_keys[key as usize].nodes[domain as usize] -= 1
            });
            return outcome;
        }
        // A launch opened a domain that some spread did not reckon with. Start again, expecting it.
        outcome.undo(index);
        opened.iter().for_each(|&(key, domain)| index.topology.topology_keys[key as usize].nodes[domain as usize] += 1);
        expected.extend(opened);
    }
}

/// Highest priority first. Then pods that restrict others before those that depend on others, and large before small.
fn in_scheduling_order(index: &PlanIndex<'_>, pods: &[u32]) -> Vec<u32> {
    let stage = |group: u32| {
        let terms = &index.constraint_set(group).terms;
        let rules = || terms.wide_rules.iter().chain(&terms.node_affinities);
        if rules().any(|rule| rule.source.kind == TopologyConstraintKind::Affinity) {
            3
        } else if rules().any(|rule| rule.repels()) {
            0
        } else {
            1 + u8::from(rules().next().is_some())
        }
    };
    let key = |&pod: &u32| {
        let group = index.group_of[pod as usize];
        let crate::index::PodGroup { shape, need, kin, .. } = &index.groups[group as usize];
        (
            Reverse(shape.priority),
            stage(group),
            // The others could take their room on the on-demand nodes.
            !index.constraint_set(group).circumstances.needs_on_demand,
            Reverse(need[Dimensions::CPU]),
            Reverse(need[Dimensions::MEMORY]),
            // Pods of one size are dealt to nodes in this order, so those with the same hours end up together.
            kin.cohort,
            group,
            pod,
        )
    };
    let mut keyed: Vec<_> = pods.iter().map(key).collect();
    keyed.sort_unstable();
    keyed.into_iter().map(|key| key.7).collect()
}
