//! What one run of the planner came to.

use std::sync::Arc;

use jiff::Timestamp;
use tenon_model::{NodeName, Plan, PlanNodeName, PoolOfferings, Unschedulable, is_headroom};
use tenon_planner::Accounts;

use crate::effects::Scope;

#[derive(Clone, Debug)]
pub struct Decision {
    pub plan: Plan,
    pub at: Timestamp,
    pub scope: Scope,
    /// How many pods wanted a node, with those that stand for headroom.
    pub pending: usize,
    /// The pending pods that are left to Karpenter, each with its pool.
    pub deferred: std::collections::BTreeMap<tenon_model::PodId, tenon_model::NodePoolName>,
    /// How many pods kube-scheduler has not bound, though there was room for them.
    pub refused: usize,
    pub unavailable: tenon_model::UnavailableOfferings,
    /// Each class, with how many of its starts in a row have failed.
    pub failed_starts: Vec<(tenon_model::ClassRef, u32)>,
    /// Those that are under way.
    pub rollouts: std::collections::BTreeMap<tenon_model::NodePoolName, crate::RolloutReport>,
    pub skipped: Vec<Skipped>,
    /// Only a review has them, and only if the options ask for them.
    pub accounts: Option<Accounts>,
    /// What the pools could launch, with the offerings that were unavailable.
    pub pool_offerings: Vec<Arc<PoolOfferings>>,
}

impl Decision {
    /// The pods that got no node, headroom aside.
    pub fn unschedulable(&self) -> impl Iterator<Item = &Unschedulable> {
        self.plan.unschedulable.iter().filter(|it| !is_headroom(&it.pod))
    }
}

/// A part of a plan that the controller has not taken up. A later plan decides again.
#[derive(Clone, Debug, PartialEq)]
pub enum Skipped {
    /// It was sized for pods that now stay, its pool no longer has its offering, or its class is failing.
    Launch(PlanNodeName),
    /// It counted on a move that has just been called off, or on a launch that is left.
    Disruption(Vec<NodeName>),
}
