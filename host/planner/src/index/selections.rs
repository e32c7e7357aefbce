//! What the policies say about a group of pods, as masks over the [`OfferingIndex`].

use std::collections::BTreeMap;
use std::sync::Arc;

use tenon_model::{PolicyId, PoolSelection};
use tenon_pack::Mask;

use super::OfferingIndex;
use super::rows::{Labelled, MaskId};

/// The packer's arithmetic needs prices within some orders of magnitude of each other.
const MOST_WEIGHT: f64 = 1e4;

pub(crate) struct Selections {
    /// The offerings that every enforced policy keeps.
    pub allowed: MaskId,
    /// Each offering's price over its scores, if any enforced policy gave some.
    pub weighted_prices: Option<Arc<[f64]>>,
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
        let mut weighted_prices: Option<Vec<f64>> = None;
        for weights in by_policy.iter().filter(|it| !it.audit).filter_map(|it| it.weights(offerings)) {
            let columns = &offerings.columns;
            let prices =
                weighted_prices.get_or_insert_with(|| (0..columns.len()).map(|row| columns.price(row)).collect());
            prices.iter_mut().zip(weights).for_each(|(price, weight)| *price *= weight);
        }
        Self { allowed, weighted_prices: weighted_prices.map(Arc::from), by_policy }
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

    /// For each row, how many times its price it counts. The best score counts once, as does a pool that has none.
    fn weights(&self, offerings: &OfferingIndex) -> Option<Vec<f64>> {
        self.pool_selections.iter().flatten().find(|it| it.scores.is_some())?;
        let listing = &offerings.rows.table;
        let score = |row: usize| {
            let scores = self.pool_selections[listing.variant(row).pool_index].as_ref()?.scores.as_ref()?;
            offerings.rows.mask(self.kept).contains(row).then(|| scores[listing.index_in_pool(row)].get())
        };
        let best = (0..listing.len()).filter_map(score).reduce(f64::max)?;
        Some((0..listing.len()).map(|row| score(row).map_or(1.0, |score| (best / score).min(MOST_WEIGHT))).collect())
    }

    pub fn tier(&self, pool_index: usize, offering: usize) -> u16 {
        self.pool_selections[pool_index]
            .as_ref()
            .map_or(0, |selection| selection.tiers.as_ref().map_or(PoolSelection::REFUSED, |tiers| tiers[offering]))
    }
}
