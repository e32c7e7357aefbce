//! PodDisruptionBudgets. A node is drained at their pace, so each only needs to let one pod go.

use jiff::Timestamp;
use tenon_model::{Allowance, Plan, PlanInput, Pod, Text, is_headroom};

use super::departure::Departure;
use super::{Verdict, require};

pub(super) fn check(input: &PlanInput<'_>, plan: &Plan, now: Timestamp) -> Verdict {
    for departure in plan.disruptions.iter().flat_map(|disruption| Departure::all(input, disruption, now)) {
        let is_forced = departure.is_repair()
            || departure.ends_by_force()
            || departure.missed.is_some_and(|deadline| deadline.overrides_pod_budgets);
        for pod in departure
            .evicted
            .iter()
            .filter(|pod| !pod.shape.is_node_owned() && !pod.is_initializing && !surges(input, pod))
        {
            let budgets: Vec<&Text> = input.controls.pod_budgets.keys().filter(|id| covers(input, id, pod)).collect();
            require!(is_forced || budgets.len() < 2, PodBudget, "{} has the overlapping budgets {budgets:?}", pod.id);
            let Some(&id) = budgets.first().filter(|_| pod.ready) else { continue };
            let covered: Vec<&Pod> = live_pods(input).filter(|other| covers(input, id, other)).collect();
            let allowed = allowed(input.controls.pod_budgets[id].allowance, &covered);
            let may = is_forced || allowed > 0 || covered.iter().any(|it| is_starting(it, now));
            require!(may, PodBudget, "{} is evicted under {id}, which allows none", pod.id);
        }
    }
    Ok(())
}

/// Such a pod is expected to open its budget soon.
fn is_starting(pod: &Pod, now: Timestamp) -> bool {
    !pod.ready && pod.started_at.is_some_and(|at| now.duration_since(at).as_mins() < 5)
}

fn live_pods<'a>(input: &'a PlanInput<'a>) -> impl Iterator<Item = &'a Pod> {
    input.bound.iter().chain(&input.pending).copied().filter(|pod| !pod.terminating && !is_headroom(&pod.id))
}

fn covers(input: &PlanInput<'_>, id: &Text, pod: &Pod) -> bool {
    id.split('/').next() == Some(&pod.shape.namespace)
        && input.controls.pod_budgets[id].selector.matches(&pod.shape.labels)
}

fn allowed(allowance: Allowance, covered: &[&Pod]) -> usize {
    let healthy = covered.iter().filter(|pod| pod.ready).count();
    match allowance {
        Allowance::Reported(allowed) => allowed as usize,
        Allowance::MinAvailable(least) => healthy.saturating_sub(least.of(covered.len())),
        Allowance::MaxUnavailable(most) => (healthy + most.of(covered.len())).saturating_sub(covered.len()),
    }
}

/// A lone replica may start its successor first, and then no budget misses it.
fn surges(input: &PlanInput<'_>, pod: &Pod) -> bool {
    let is_sibling = |other: &&Pod| other.shape.workload() == pod.shape.workload();
    pod.shape.wants_surge() && live_pods(input).filter(is_sibling).count() == 1
}
