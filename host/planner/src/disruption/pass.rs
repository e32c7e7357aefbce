//! What one search for disruptions works with, and the checks that all its parts share.

use ahash::{AHashMap, AHashSet};
use jiff::Timestamp;
use tenon_model::{Blocker, BlockerKind, Held, NodePoolName, Plan, Pod, Policies, Reason, Standing};
use tenon_pack::Mask;

use super::blocker::{Blocked, Checkpoint, is_overruled};
use super::budgets::Budgets;
use super::candidate::Candidate;
use super::eviction_limits::EvictionLimits;
use super::eviction_terms::EvictionTerms;
use super::outlook::{Outlook, Outlooks};
use super::pod_budgets::PodBudgets;
use super::workload_counts::WorkloadCounts;
use crate::accounts::dollars;
use crate::index::PlanIndex;
use crate::provision::Namer;

/// What the simulations of one pass may cost, in pods packed. The rest waits for the next pass.
pub(super) const EFFORT: i64 = 6_000;

pub(super) struct Pass<'p, 'a> {
    pub index: &'p mut PlanIndex<'a>,
    pub policies: &'p dyn Policies,
    pub now: Timestamp,
    pub namer: &'p mut Namer<'a>,
    pub plan: &'p mut Plan,
    pub workload_counts: WorkloadCounts<'a>,
    /// By group.
    pub eviction_terms: Vec<EvictionTerms>,
    pub outlooks: Outlooks<'a>,
    /// By row: what the bill would fall by without the node, as the pass began.
    pub prices: Vec<f64>,
    pub budgets: Budgets<'a>,
    pub pod_budgets: PodBudgets<'a>,
    pub eviction_limits: EvictionLimits<'a>,
    /// The pods that this plan evicts.
    pub departing: AHashSet<u32>,
    /// The nodes that may take moved pods. One in flight does only if a crash may have lost the move that it was
    /// launched for.
    pub destinations: Mask,
    /// The nodes that this plan sends pods to or takes away. Neither is a candidate any more.
    pub involved: Mask,
    /// By pool, for those that are `Balanced`.
    pub prices_per_cost: AHashMap<&'a NodePoolName, f64>,
    /// Set while a pricing policy owes prices, without which no saving is known.
    pub unpriced: Option<Blocker>,
    pub effort: i64,
}

impl<'a> Pass<'_, 'a> {
    /// Checks that a consolidation of the node fits the pool's budgets and the teams' limits, beside those of `group`.
    pub fn check_pace(
        &self,
        candidate: &Candidate<'a>,
        reason: Reason,
        group: &[&Candidate<'a>],
    ) -> Result<(), Blocked> {
        self.budgets.check(candidate, reason, group)?;
        if self.eviction_limits.are_none() {
            return Ok(());
        }
        let positions = group.iter().chain([&candidate]).flat_map(|it| it.pods.clone());
        let all: Vec<&Pod> = positions.map(|pod| self.index.pods[pod as usize]).collect();
        let mut own = all[all.len() - candidate.pods.len()..].iter();
        own.find_map(|pod| self.eviction_limits.refusal((pod, &candidate.pool.name), &all)).map_or(Ok(()), Err)
    }

    pub fn hold(&mut self, candidate: &Candidate<'_>, reason: Reason, blocked: Blocked, savings_per_hour: Option<f64>) {
        let Blocked { by, until, pod } = blocked;
        self.review_by(until);
        let savings_per_hour = savings_per_hour.map(dollars);
        let (node, overdue_since) =
            (candidate.node.name.clone(), candidate.urgency.missed_deadline(self.now).map(|it| it.at));
        self.plan.held.push(Held { node, reason, by, until, overdue_since, pod, savings_per_hour });
    }

    pub fn overrules(&self, candidate: &Candidate<'_>, blocker: BlockerKind) -> bool {
        is_overruled(blocker, &candidate.urgency, Checkpoint::Plan, self.now)
    }

    pub fn review_by(&mut self, moment: Option<Timestamp>) {
        self.plan.review_at = self.plan.review_at.into_iter().chain(moment).min();
    }

    pub fn price(&self, candidate: &Candidate<'_>) -> f64 {
        self.prices[candidate.row]
    }

    /// For a node of a pool that consolidates.
    pub fn outlook(&self, candidate: &Candidate<'_>) -> &Outlook {
        &self.outlooks.0[&candidate.pool.name]
    }

    /// As the review before left it.
    pub fn standing(&self, candidate: &Candidate<'_>) -> Standing {
        self.outlook(candidate).history.nodes.get(&candidate.node.name).copied().unwrap_or_default()
    }
}
