//! A pool's nodes, by whether they are of its present revision.

use tenon_model::{ClusterResources, NodeClaim, NodeClass, Pool};
use tenon_planner::template_drift;

use crate::nodeclaim::{NodeClaimState, NodeClaims};

/// Those that are ending are in neither list, and nor are Karpenter's.
pub(super) struct Members<'a> {
    pub old: Vec<&'a NodeClaimState>,
    pub new: Vec<&'a NodeClaimState>,
}

pub(super) fn is_outdated(claim: &NodeClaim, pool: &Pool, class: &NodeClass, resources: &ClusterResources) -> bool {
    // Until it has an instance, only its request says which image it gets.
    let is_to_be_old = claim.status.instance.is_none() && claim.request.last_good.is_some();
    let drift = template_drift(&claim.managed(), pool, class, resources.template_digest(pool));
    is_to_be_old || drift.is_some_and(|it| it.needs_canary())
}

impl<'a> Members<'a> {
    pub fn of(pool: &Pool, class: &NodeClass, claims: &'a NodeClaims, resources: &ClusterResources) -> Self {
        let own = claims.iter().filter(|it| it.claim.pool == pool.name && !it.claim.adopted && !it.is_terminating());
        let (old, new) = own.partition(|it| is_outdated(&it.claim, pool, class, resources));
        Self { old, new }
    }

    pub fn has_new_nodes(&self) -> bool {
        self.new.iter().any(|it| it.is_initialized())
    }
}
