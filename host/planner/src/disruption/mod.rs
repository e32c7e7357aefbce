//! Decides which nodes go, and where their pods move.
//!
//! `candidates` finds the nodes that might go, and why. `replace` deals with those that must, and
//! `consolidate` with those that would only save money. Both check `consent`, `budgets` and
//! `pod_budgets` first, and then run a `simulation`: the provisioner, with the pods lifted off their nodes. `blocker`
//! says which blockers a node's `urgency` overrules. `correct` moves the pods that are `refused` on a node that stays.
//!
//! A consolidation must repay its `cost` in the time that its pool's `outlook` gives it. `standing` orders the nodes, so
//! that workloads empty them with no move at all.

mod blocker;
mod budgets;
mod candidate;
mod candidates;
mod consent;
mod consolidate;
mod correct;
mod cost;
mod departures;
mod drift;
mod estimate;
mod eviction_limits;
mod eviction_terms;
mod held_savings;
mod load;
mod look_ahead;
mod outlook;
mod pass;
mod pod_budgets;
mod promises;
mod prospect;
pub(crate) mod refused;
mod repack;
mod replace;
mod room;
mod simulation;
mod standing;
mod urgency;
mod vetoes;
mod workload_counts;
mod worth;

use ahash::AHashMap;
use jiff::Timestamp;
use tenon_model::{Assignment, Blocker, Plan, Policies, Reason, is_headroom};
use tenon_pack::Mask;

pub use self::blocker::{Blocked, Checkpoint, is_overruled};
use self::budgets::Budgets;
pub use self::budgets::may_repair;
use self::candidate::Candidate;
pub(crate) use self::candidates::Candidates;
pub use self::consent::{Question, has_a_say};
pub use self::drift::{Drift, drift, template_drift};
pub use self::eviction_limits::EvictionLimits;
use self::eviction_terms::EvictionTerms;
pub(crate) use self::outlook::arriving_loads;
use self::outlook::{Loads, Outlooks};
use self::pass::{EFFORT, Pass};
use self::pod_budgets::PodBudgets;
pub use self::urgency::Urgency;
pub use self::workload_counts::MOVED_LATELY;
use self::workload_counts::WorkloadCounts;
use crate::index::{PlanIndex, PodGroup};
use crate::provision::Namer;

/// Adds disruptions and holds to a plan. Its pending pods must be placed in `index` already.
pub(crate) fn disrupt<'a>(
    index: &mut PlanIndex<'a>,
    (candidates, arriving): (Candidates<'a>, Loads),
    policies: &'a dyn Policies,
    unpriced: Option<Blocker>,
    now: Timestamp,
    namer: &mut Namer<'a>,
    plan: &mut Plan,
) {
    let Candidates { mut candidates, mut refusing, refused, required, drifts, unsettled, review_at, is_review, .. } =
        candidates;
    (plan.required, plan.drifts, plan.unsettled, plan.review_at) = (required, drifts, unsettled, review_at);
    if !is_review {
        return;
    }
    let outlooks = Outlooks::new(index, arriving, now);
    let nodes = &index.existing.nodes;
    let row_of: AHashMap<&str, usize> =
        nodes.iter().enumerate().map(|(row, it)| (it.node.name.as_str(), row)).collect();
    candidates
        .iter_mut()
        .chain(&mut refusing)
        .for_each(|candidate| candidate.row = row_of[candidate.node.name.as_str()]);
    let mut involved = Mask::none(nodes.len());
    // Headroom finds room again, so it does not keep a node that must go.
    let keeps = |it: &&Assignment| {
        !is_headroom(&it.pod) || plan.required.iter().all(|(node, _)| node.as_str() != it.node.as_str())
    };
    plan.placements.iter().filter(keeps).for_each(|it| involved.insert(row_of[it.node.as_str()]));
    let takes_pods =
        |row: usize| !nodes[row].node.is_in_flight() || (nodes[row].is_left_over() && !involved.contains(row));
    let mut destinations = Mask::from_fn(nodes.len(), takes_pods);
    plan.required.iter().for_each(|(name, _)| destinations.remove(row_of[name.as_str()]));

    let (input, prices) = (index.input, index.committed.marginal_prices(&index.existing));
    let workload_counts = WorkloadCounts::new(input, now);
    let (budgets, pod_budgets) = (Budgets::new(input, &plan.launches, now), PodBudgets::new(input, &workload_counts));
    plan.allowed_disruptions = budgets.allowed();
    // A freeze on upgrades must not stop scale-down.
    for it in candidates.iter_mut().filter(|it| it.is_idle) {
        if budgets.check(it, it.urgency.reason, &[]).is_err() && budgets.check(it, Reason::Empty, &[]).is_ok() {
            it.urgency = Urgency::new(Reason::Underutilized, it.node, &it.pool.disruption, input.controls, now);
        }
    }
    let made = &input.history.recent_evictions;
    let eviction_limits = EvictionLimits::new(policies, index.facts, made, input.leaving.clone(), now);
    let terms_of = |it: &PodGroup<'_>| EvictionTerms::new(it.shape, input, policies, (&workload_counts, &pod_budgets));
    let mut pass = Pass {
        eviction_terms: index.groups.iter().map(terms_of).collect(),
        eviction_limits,
        departing: Default::default(),
        index,
        policies,
        now,
        namer,
        plan,
        workload_counts,
        outlooks,
        prices,
        budgets,
        pod_budgets,
        destinations,
        involved,
        prices_per_cost: AHashMap::new(),
        unpriced,
        effort: EFFORT,
    };
    pass.weigh_balanced_pools();
    let (consolidations, required): (Vec<&Candidate<'a>>, _) =
        candidates.iter().partition(|it| it.urgency.reason.is_consolidation());
    pass.remove_empty(&consolidations);
    pass.replace(&required);
    let corrections = pass.correct(&refused, &refusing);
    let prospects = pass.consolidate(&consolidations);
    pass.rank_nodes(&prospects, &required);
    pass.review_by(pass.outlooks.review_at(now));
    pass.review_by(pass.index.committed.tariff.ends_at);
    pass.review_by(pass.hurt_ends_at(&consolidations));
    pass.reconcile_held_savings(&consolidations);
    pass.plan.is_partial = pass.effort <= 0;
    pass.plan.held.sort_by(|a, b| a.node.cmp(&b.node));
    pass.plan.audits.sort_by(|a, b| (&a.policy, &a.finding).cmp(&(&b.policy, &b.finding)));
    pass.plan.audits.dedup();
    let mut histories = pass.outlooks.close(pass.index, pass.plan);
    histories.values_mut().for_each(|it| it.corrections.clear());
    for (workload, (pool, correction)) in corrections {
        histories.entry(pool).or_default().corrections.insert(workload, correction);
    }
    pass.plan.history = Some(histories);
}

/// For each pod, what keeps it where it is. The operator asks again just before an eviction.
pub fn pod_holds(
    pods: &[Question<'_>],
    policies: &dyn Policies,
    cluster: &dyn tenon_model::ClusterFacts,
    now: Timestamp,
) -> Vec<Option<Blocked>> {
    consent::holds(pods, policies, cluster, Checkpoint::Evict, now, &mut Vec::new())
}
