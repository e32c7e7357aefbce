//! Decides which nodes go, and where their pods move.
//!
//! `survey` finds the nodes that might go, and why. `replace` deals with those that must, and
//! `consolidate` with those that would only save money. Both check `consent`, `budgets` and
//! `pod_budgets` first, and then run a `trial`: the provisioner, with the pods lifted off their nodes.

mod blocker;
mod budgets;
mod candidate;
mod census;
mod consent;
mod consolidate;
mod cost;
mod drift;
mod estimate;
mod pass;
mod pod_budgets;
mod replace;
mod survey;
mod trial;
mod urgency;
mod worth;

use ahash::AHashMap;
use jiff::Timestamp;
use tenon_model::{Assignment, Plan, Policies, Reason, is_headroom};
use tenon_pack::Mask;

pub use self::blocker::{Blocked, Checkpoint, is_overruled};
use self::budgets::Budgets;
use self::candidate::Candidate;
use self::census::Census;
pub use self::census::SETTLING;
pub use self::consent::{Question, has_a_say};
pub use self::drift::{Drift, drift};
use self::pass::Pass;
use self::pod_budgets::PodBudgets;
pub(crate) use self::survey::Survey;
pub use self::urgency::Mandate;
use crate::provision::Namer;
use crate::world::World;

/// What the trials of one pass may cost, in pods packed. The rest waits for the next pass.
const EFFORT: i64 = 6_000;

/// Adds disruptions and holds to a plan whose pending pods the world has taken in.
pub(crate) fn disrupt<'a>(
    world: &mut World<'a>,
    survey: Survey<'a>,
    policies: &dyn Policies,
    now: Timestamp,
    namer: &mut Namer<'a>,
    plan: &mut Plan,
) {
    let Survey { mut candidates, due, unsettled, review_at, .. } = survey;
    (plan.due, plan.unsettled, plan.review_at) = (due, unsettled, review_at);
    if candidates.is_empty() {
        return;
    }
    let nodes = &world.fleet.nodes;
    let row_of: AHashMap<&str, usize> =
        nodes.iter().enumerate().map(|(row, it)| (it.node.name.as_str(), row)).collect();
    candidates.iter_mut().for_each(|candidate| candidate.row = row_of[candidate.node.name.as_str()]);
    let mut involved = Mask::none(nodes.len());
    // Headroom finds room again, so it does not keep a node that must go.
    let keeps =
        |it: &&Assignment| !is_headroom(&it.pod) || plan.due.iter().all(|(node, _)| node.as_str() != it.node.as_str());
    plan.placements.iter().filter(keeps).for_each(|placement| involved.insert(row_of[placement.node.as_str()]));
    let takes_pods =
        |row: usize| !nodes[row].node.is_in_flight() || (nodes[row].is_left_over() && !involved.contains(row));
    let mut destinations = Mask::from_fn(nodes.len(), takes_pods);
    plan.due.iter().for_each(|(name, _)| destinations.remove(row_of[name.as_str()]));

    let snapshot = world.snapshot;
    let census = Census::new(snapshot, now);
    let (budgets, pod_budgets) = (Budgets::new(snapshot, now), PodBudgets::new(snapshot, &census));
    // A freeze on upgrades must not stop scale-down.
    for it in candidates.iter_mut().filter(|it| it.is_idle) {
        if budgets.check(it, it.mandate.reason, &[]).is_err() && budgets.check(it, Reason::Empty, &[]).is_ok() {
            it.mandate = Mandate::new(Reason::Underutilized, it.node, &it.pool.disruption, snapshot.restraints, now);
        }
    }
    let mut pass = Pass {
        world,
        policies,
        now,
        namer,
        plan,
        census,
        budgets,
        pod_budgets,
        destinations,
        involved,
        prices_per_cost: AHashMap::new(),
        effort: EFFORT,
    };
    pass.weigh_balanced_pools();
    let (optional, due): (Vec<&Candidate<'a>>, _) = candidates.iter().partition(|it| it.mandate.reason.is_optional());
    let occupied = pass.remove_empty(&optional);
    pass.replace(&due);
    pass.consolidate(&occupied);
    pass.plan.is_partial = pass.effort <= 0;
    pass.plan.held.sort_by(|a, b| a.node.cmp(&b.node));
    pass.plan.audits.sort_by(|a, b| (&a.policy, &a.finding).cmp(&(&b.policy, &b.finding)));
    pass.plan.audits.dedup();
}

/// For each pod, what keeps it where it is. The operator asks again just before an eviction.
pub fn pod_holds(
    pods: &[Question<'_>],
    policies: &dyn Policies,
    namespaces: &tenon_model::NamespaceLabels,
    now: Timestamp,
) -> Vec<Option<Blocked>> {
    consent::holds(pods, policies, namespaces, Checkpoint::Evict, now, &mut Vec::new())
}
