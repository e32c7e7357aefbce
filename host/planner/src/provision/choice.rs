//! Narrows the offerings that a pod may use to those that it should: by its preferences, then by
//! pool weight, then by its policies' tiers. Price decides among the rest.

use ahash::RandomState;
use indexmap::IndexMap;
use smallvec::SmallVec;
use tenon_pack::Mask;

use super::min_values;
use crate::world::{Cells, Domains, MaskId, World};

/// Which offerings are on the table.
#[derive(Clone, Copy)]
pub(super) enum Stock {
    /// The best of those that the limits still allow.
    Open(MaskId),
    /// Any: the pod's only hope is a node that is planned already.
    Anything,
}

#[derive(Clone, Copy)]
pub(super) struct Choice {
    pub preferred: MaskId,
    /// Without the preferences and tiers, which `maxPremium` may overrule.
    pub plain: MaskId,
    /// What had to be given up, most important first. Lower is better.
    pub concessions: (u64, usize, u64),
    /// The price of the cheapest preferred offering, as ordered bits.
    pub price: u64,
}

/// Divides the offerings that a kind's constraints and policies allow.
pub(super) fn cells(world: &mut World<'_>, kind: u32) -> Cells {
    let key = (allowed(world, kind), world.profile(kind).links.axes.clone());
    let World { cells, market, topology, .. } = world;
    let divide = |&(allowed, ref axes): &(MaskId, SmallVec<[u32; 2]>)| -> Cells {
        if axes.is_empty() {
            return [(Domains::new(), allowed)].into();
        }
        let mut cells = IndexMap::<Domains, Mask, RandomState>::default();
        for row in market.rows.mask(allowed).iter() {
            let domains = axes.iter().map(|&axis| topology.axes[axis as usize].of_offering[row]).collect();
            cells.entry(domains).or_insert_with(|| Mask::none(market.offerings.len())).insert(row);
        }
        cells.into_iter().map(|(domains, mask)| (domains, market.rows.intern(mask))).collect()
    };
    cells.entry(key).or_insert_with_key(divide).clone()
}

pub(super) fn allowed(world: &mut World<'_>, kind: u32) -> MaskId {
    let (by_constraints, by_policies) = (world.profile(kind).offerings, world.verdict(kind).allowed);
    world.market.rows.and(by_constraints, by_policies)
}

/// The offerings that price would decide among for a pod on its own, limits aside.
pub(crate) fn preferred(world: &mut World<'_>, kind: u32) -> MaskId {
    let allowed = allowed(world, kind);
    choose(world, kind, allowed, Stock::Open(MaskId::ALL)).map_or(allowed, |choice| choice.preferred)
}

pub(super) fn choose(world: &mut World<'_>, kind: u32, within: MaskId, stock: Stock) -> Option<Choice> {
    let World { kinds, profiles, verdicts, market, .. } = world;
    let kind = &kinds[kind as usize];
    let Stock::Open(open) = stock else {
        let price = market.offerings.price(market.cheapest(within, &kind.need)?).to_bits();
        return Some(Choice { preferred: within, plain: within, concessions: (0, 0, 0), price });
    };
    let within = market.rows.and(within, open);
    let within = min_values::viable(market, within, &kind.need);
    let mut best = (within, market.cheapest(within, &kind.need)?);
    let mut narrow = |market: &mut crate::world::Market, filter: MaskId| {
        let narrowed = market.rows.and(best.0, filter);
        narrowed == best.0
            || market.cheapest(narrowed, &kind.need).map(|cheapest| best = (narrowed, cheapest)).is_some()
    };
    let preferences = profiles[kind.profile as usize].preferences.iter();
    let missed = preferences
        .fold(0_u64, |missed, &filter| missed.saturating_mul(2).saturating_add(u64::from(!narrow(market, filter))));
    let weight = (0..market.weights.len()).position(|level| narrow(market, market.weights[level]))?;
    let tiers = verdicts[kind.verdict as usize].enforced().fold(0_u64, |rank, opinion| {
        let tier = opinion.tiers.iter().position(|&tier| narrow(market, tier)).unwrap_or(0);
        rank.saturating_mul(opinion.tiers.len() as u64).saturating_add(tier as u64)
    });
    let plain = market.rows.and(within, market.weights[weight]);
    Some(Choice {
        preferred: best.0,
        plain,
        concessions: (missed, weight, tiers),
        price: market.offerings.price(best.1).to_bits(),
    })
}
