//! Launches a node from its pool's last good revision, while the present one has not proved itself.

use tenon_model::{NodeClaim, NodeType, Pool, Resources, Revision};

#[derive(Clone)]
pub(crate) struct Fallback {
    pub revision: Revision,
    /// So many launches are first to be of the present revision.
    pub canaries: u32,
}

impl Fallback {
    /// `planned` is the claim's type as the pool offers it, and as its class alone would have it. The claim stays as it is
    /// if it is a canary, or if the last good revision has no image for that type or too little room for `largest_load`.
    pub(super) fn apply(
        &mut self,
        claim: &mut NodeClaim,
        pool: &Pool,
        planned: (&NodeType, &NodeType),
        largest_load: &Resources,
    ) {
        if let Some(fewer) = self.canaries.checked_sub(1) {
            self.canaries = fewer;
            return;
        }
        let (good, (offered, plain)) = (&self.revision, planned);
        let earlier = NodeType::new(offered.instance.clone(), &good.class.sizing);
        // Overlays and what nodes have reported hold for both.
        let resized = |offered: &Resources, plain: &Resources, earlier: &Resources| -> Resources {
            offered.iter().map(|(name, amount)| (name, amount - plain.get(name) + earlier.get(name))).collect()
        };
        let allocatable = resized(&offered.allocatable, &plain.allocatable, &earlier.allocatable);
        let is_too_small =
            |(name, need): (&tenon_model::Text, i64)| allocatable.get(name) < need.min(offered.allocatable.get(name));
        if !good.class.runs_on(&offered.instance) || largest_load.iter().any(is_too_small) {
            return;
        }
        claim.request.capacity = resized(&offered.capacity, &plain.capacity, &earlier.capacity);
        claim.request.allocatable = allocatable;
        claim.request.last_good = Some(good.class.clone());
        (claim.annotations, claim.startup_taints) = (good.annotations.clone(), good.startup_taints.clone());
        claim.template = tenon_model::combined_digest(good.pool_digest, &good.class);
        claim.status.stamp = Some(good.stamp(pool));
    }
}
