//! What the policies say about a kind of pod, as masks over the market.

use std::collections::BTreeMap;
use std::sync::Arc;

use tenon_model::{PolicyId, Ruling};
use tenon_pack::Mask;

use super::Market;
use super::rows::{Labelled, MaskId};

pub(crate) struct Verdict {
    /// The offerings that every enforced policy keeps.
    pub allowed: MaskId,
    /// Platform policies first.
    pub opinions: Vec<Opinion>,
}

/// One policy's rulings over all pools. Where it does not apply, everything is in its first tier.
pub(crate) struct Opinion {
    pub policy: PolicyId,
    pub audit: bool,
    pub kept: MaskId,
    /// Most preferred first.
    pub tiers: Vec<MaskId>,
    /// The policy's own number for the first of them.
    pub best_tier: u16,
    /// By supply.
    pub rulings: Vec<Option<Arc<Ruling>>>,
}

impl Verdict {
    pub fn new(rulings: &[(usize, Arc<Ruling>)], market: &mut Market) -> Self {
        let mut by_policy = BTreeMap::new();
        for (supply, ruling) in rulings {
            by_policy.entry((&ruling.policy, ruling.audit)).or_insert_with(|| vec![None; market.supplies.len()])
                [*supply] = Some(ruling.clone());
        }
        let opinions: Vec<Opinion> = by_policy
            .into_iter()
            .map(|((policy, audit), rulings)| Opinion::new(policy, audit, rulings, market))
            .collect();
        let allowed = market.rows.all_of(opinions.iter().filter(|opinion| !opinion.audit).map(|opinion| opinion.kept));
        Self { allowed, opinions }
    }

    pub fn enforced(&self) -> impl Iterator<Item = &Opinion> {
        self.opinions.iter().filter(|opinion| !opinion.audit)
    }

    /// Whether Tenon may send the pod to a node of this supply and offering. A node whose offering is
    /// unknown is one that no policy was asked about.
    pub fn accepts(&self, offering: Option<(usize, usize)>) -> bool {
        self.enforced()
            .all(|opinion| offering.is_some_and(|(supply, index)| opinion.tier(supply, index) != Ruling::REFUSED))
    }
}

impl Opinion {
    fn new(policy: &PolicyId, audit: bool, rulings: Vec<Option<Arc<Ruling>>>, market: &mut Market) -> Self {
        let mut opinion =
            Self { policy: policy.clone(), audit, kept: MaskId::ALL, tiers: Vec::new(), best_tier: 0, rulings };
        let listing = &market.rows.table;
        let mut tiers: Vec<Mask> = Vec::new();
        for row in 0..listing.len() {
            let tier = opinion.tier(listing.lane(row).supply_index, listing.index_in_supply(row));
            if tier != Ruling::REFUSED {
                tiers.resize_with(tiers.len().max(usize::from(tier) + 1), || Mask::none(listing.len()));
                tiers[usize::from(tier)].insert(row);
            }
        }
        opinion.best_tier = tiers.iter().take_while(|tier| tier.is_empty()).count() as u16;
        opinion.tiers =
            tiers.into_iter().filter(|tier| !tier.is_empty()).map(|tier| market.rows.intern(tier)).collect();
        opinion.kept = market.rows.any_of(opinion.tiers.iter().copied());
        opinion
    }

    pub fn tier(&self, supply: usize, offering: usize) -> u16 {
        self.rulings[supply]
            .as_ref()
            .map_or(0, |ruling| ruling.tiers.as_ref().map_or(Ruling::REFUSED, |tiers| tiers[offering]))
    }
}
