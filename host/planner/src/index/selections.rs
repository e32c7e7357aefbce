//! What the policies say about a group of pods, as masks over the [`OfferingIndex`].

use std::collections::BTreeMap;
use std::sync::Arc;

use tenon_model::{PolicyId, PoolSelection};
use tenon_pack::Mask;

use super::OfferingIndex;
use super::rows::{Labelled, MaskId};

pub(crate) struct Selections {
    /// The offerings that every enforced policy keeps.
    pub allowed: MaskId,
    /// Platform policies first.
    pub by_policy: Vec<PolicySelection>,
}

/// One policy's selections in all pools. Where it does not apply, everything is in its first tier.
#[derive(Clone)]
pub(crate) struct PolicySelection {
    pub policy: PolicyId,
    pub audit: bool,
    pub kept: MaskId,
    /// Most preferred first.
    pub tiers: Vec<MaskId>,
    /// The policy's own number for the first of them.
    pub best_tier: u16,
    /// By pool.
    pub pool_selections: Vec<Option<Arc<PoolSelection>>>,
}

impl Selections {
    pub fn new(pool_selections: &[(usize, Arc<PoolSelection>)], offerings: &mut OfferingIndex) -> Self {
        let mut by_policy = BTreeMap::new();
        for (pool_index, selection) in pool_selections {
            by_policy
                .entry((&selection.policy, selection.audit))
                .or_insert_with(|| vec![None; offerings.pool_offerings.len()])[*pool_index] = Some(selection.clone());
        }
        let by_policy: Vec<PolicySelection> = by_policy
            .into_iter()
            .map(|((policy, audit), pool_selections)| PolicySelection::new(policy, audit, pool_selections, offerings))
            .collect();
        Self::of(by_policy, offerings)
    }

    fn of(by_policy: Vec<PolicySelection>, offerings: &mut OfferingIndex) -> Self {
        let allowed = offerings.rows.all_of(by_policy.iter().filter(|it| !it.audit).map(|it| it.kept));
        Self { allowed, by_policy }
    }

    /// Whether a team's policy is among the enforced ones.
    pub fn has_a_teams(&self) -> bool {
        self.enforced().any(|it| it.policy.namespace.is_some())
    }

    pub fn of_the_platform(&self, offerings: &mut OfferingIndex) -> Self {
        Self::of(self.by_policy.iter().filter(|it| it.policy.namespace.is_none()).cloned().collect(), offerings)
    }

    pub fn enforced(&self) -> impl Iterator<Item = &PolicySelection> {
        self.by_policy.iter().filter(|it| !it.audit)
    }

    /// Whether Tenon may send the pod to a node of this pool and offering. A node whose offering is
    /// unknown is one that no policy was asked about.
    pub fn accepts(&self, offering: Option<(usize, usize)>) -> bool {
        self.enforced()
            .all(|it| offering.is_some_and(|(pool_index, index)| it.tier(pool_index, index) != PoolSelection::REFUSED))
    }
}

impl PolicySelection {
    fn new(
        policy: &PolicyId,
        audit: bool,
        pool_selections: Vec<Option<Arc<PoolSelection>>>,
        offerings: &mut OfferingIndex,
    ) -> Self {
        let mut new =
            Self { policy: policy.clone(), audit, kept: MaskId::ALL, tiers: Vec::new(), best_tier: 0, pool_selections };
        let listing = &offerings.rows.table;
        let mut tiers: Vec<Mask> = Vec::new();
        for row in 0..listing.len() {
            let tier = new.tier(listing.variant(row).pool_index, listing.index_in_pool(row));
            if tier != PoolSelection::REFUSED {
                tiers.resize_with(tiers.len().max(usize::from(tier) + 1), || Mask::none(listing.len()));
                tiers[usize::from(tier)].insert(row);
            }
        }
        new.best_tier = tiers.iter().take_while(|tier| tier.is_empty()).count() as u16;
        new.tiers = tiers.into_iter().filter(|tier| !tier.is_empty()).map(|tier| offerings.rows.intern(tier)).collect();
        new.kept = offerings.rows.any_of(new.tiers.iter().copied());
        new
    }

    pub fn tier(&self, pool_index: usize, offering: usize) -> u16 {
        self.pool_selections[pool_index]
            .as_ref()
            .map_or(0, |selection| selection.tiers.as_ref().map_or(PoolSelection::REFUSED, |tiers| tiers[offering]))
    }
}
