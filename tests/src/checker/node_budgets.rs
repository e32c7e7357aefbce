//! How many nodes may go at once: each of a pool's budgets, its `maxStaged`, and a deadline's pace.

use std::collections::BTreeSet;

use jiff::Timestamp;
use tenon_model::{Budget, ManagedNode, Node, NodeName, Plan, PlanInput, Reason};

use super::departure::Departure;
use super::{Verdict, require};

pub(super) fn check(input: &PlanInput<'_>, plan: &Plan, now: Timestamp) -> Verdict {
    let (mut leaving, mut staged, mut overdue) = (BTreeSet::<&NodeName>::new(), BTreeSet::new(), Vec::new());
    for disruption in &plan.disruptions {
        let departures = Departure::all(input, disruption, now);
        let is_exempt = |it: &Departure<'_>| {
            it.is_repair() || it.missed.is_some() || (it.reason == Reason::Expired && it.is_held_out)
        };
        for it in departures.iter().filter(|it| !is_exempt(it)) {
            leaving.insert(&it.node.name);
            let members = members(input, it, now);
            let out =
                members.iter().filter(|node| node.deleting || !node.ready || leaving.contains(&node.name)).count();
            for (index, budget) in it.rules.budgets.iter().enumerate().filter(|(_, budget)| applies(budget, it, now)) {
                let most = budget.nodes.of(members.len());
                require!(
                    out <= most,
                    NodeBudget,
                    "{out} nodes of {} are out, and budgets[{index}] allows {most}",
                    it.pool
                );
            }
        }
        // Those that no budget stops still use it up for later moves.
        leaving.extend(departures.iter().map(|it| &it.node.name));

        for it in departures.iter().filter(|_| disruption.staged) {
            let was_staged = |node: &Node| node.managed.as_ref().is_some_and(|managed| managed.staged);
            staged.insert(&it.node.name);
            let members = members(input, it, now);
            let count = members.iter().filter(|node| was_staged(node) || staged.contains(&node.name)).count();
            let is_within = it.rules.max_staged.is_none_or(|most| count <= most.of(members.len()));
            let may = was_staged(it.node) || it.missed.is_some() || is_within;
            require!(may, MaxStaged, "{count} nodes of {} are staged", it.pool);
        }
        overdue.extend(departures.iter().filter(|it| !it.is_repair()).filter_map(|it| it.missed));
    }
    for deadline in input.controls.deadlines.values().filter(|deadline| overdue.contains(deadline)) {
        let selected = || input.nodes.iter().filter(|node| node.managed.is_some() && deadline.selects(node));
        let draining =
            selected().filter(|node| node.deleting).count() + overdue.iter().filter(|it| **it == deadline).count();
        require!(draining <= deadline.pace.of(selected().count()), Pace, "{draining} drain for {}", deadline.name);
    }
    Ok(())
}

fn members<'a>(input: &'a PlanInput<'_>, of: &Departure<'_>, now: Timestamp) -> Vec<&'a Node> {
    let counts = |it: &ManagedNode| it.pool == *of.pool && (it.initialized || it.is_stalled(now));
    let is_member = |node: &&Node| node.managed.as_ref().is_some_and(counts);
    input.nodes.iter().filter(is_member).collect()
}

fn applies(budget: &Budget, to: &Departure<'_>, now: Timestamp) -> bool {
    let is_active = budget.active.as_ref().is_none_or(|schedule| schedule.state(now).is_none_or(|it| it.open));
    is_active && (budget.reasons.is_empty() || budget.reasons.contains(&to.reason))
}
