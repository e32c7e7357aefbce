//! Narrows the offerings that a pod may use to those that it should: by its preferences, then by
//! pool weight, then by its policies' tiers. Price decides among the rest.

use ahash::RandomState;
use indexmap::IndexMap;
use smallvec::SmallVec;
use tenon_pack::Mask;

use super::min_values;
use crate::index::{Cells, Domains, MaskId, Picks, PlanIndex, Reach};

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

/// Divides the offerings that a group's constraints and policies allow, by their topology domains.
pub(super) fn cells(index: &mut PlanIndex<'_>, group: u32) -> Cells {
    let key = (allowed(index, group), index.constraint_set(group).terms.topology_keys.clone());
    let PlanIndex { cells, offerings, topology, .. } = index;
    let divide = |&(allowed, ref topology_keys): &(MaskId, SmallVec<[u32; 2]>)| -> Cells {
        if topology_keys.is_empty() {
            return [(Domains::new(), allowed)].into();
        }
        let mut cells = IndexMap::<Domains, Mask, RandomState>::default();
        for row in offerings.rows.mask(allowed).iter() {
            let domains = topology_keys
                .iter()
                .map(|&key| topology.topology_keys[key as usize].offerings.domain_of(row))
                .collect();
            cells.entry(domains).or_insert_with(|| Mask::none(offerings.columns.len())).insert(row);
        }
        cells.into_iter().map(|(domains, mask)| (domains, offerings.rows.intern(mask))).collect()
    };
    cells.entry(key).or_insert_with_key(divide).clone()
}

pub(super) fn allowed(index: &mut PlanIndex<'_>, group: u32) -> MaskId {
    let (by_constraints, by_policies) = (index.constraint_set(group).offerings, index.selections(group).allowed);
    index.offerings.rows.and(by_constraints, by_policies)
}

/// The free volumes that a pod would take on a new node, and the offerings that reach them. `None` if too few are left.
pub(super) fn free_volumes<'a>(index: &mut PlanIndex<'a>, group: u32) -> Option<(Picks<'a>, MaskId)> {
    if index.constraint_set(group).wants.is_empty() {
        return Some((Picks::new(), MaskId::ALL));
    }
    let mut left = allowed(index, group);
    let PlanIndex { groups, constraint_sets, offerings, volumes, .. } = index;
    let group = &groups[group as usize];
    let narrow = |reach: Reach| {
        let both = offerings.rows.and(left, reach.offerings);
        offerings.cheapest(both, &group.need).map(|_| left = both).is_some()
    };
    let picks = volumes.pick(&constraint_sets[group.constraint_set as usize].wants, narrow)?;
    Some((picks, left))
}

/// The offerings that price would decide among for a pod on its own, limits aside.
pub(crate) fn preferred(index: &mut PlanIndex<'_>, group: u32) -> MaskId {
    let allowed = allowed(index, group);
    choose(index, group, allowed, Stock::Open(MaskId::ALL)).map_or(allowed, |choice| choice.preferred)
}

pub(super) fn choose(index: &mut PlanIndex<'_>, group: u32, within: MaskId, stock: Stock) -> Option<Choice> {
    let PlanIndex { groups, constraint_sets, selection_sets, offerings, .. } = index;
    let group = &groups[group as usize];
    let Stock::Open(open) = stock else {
        let price = offerings.columns.price(offerings.cheapest(within, &group.need)?).to_bits();
        return Some(Choice { preferred: within, plain: within, concessions: (0, 0, 0), price });
    };
    let within = offerings.rows.and(within, open);
    let within = min_values::viable(offerings, within, &group.need);
    let mut best = (within, offerings.cheapest(within, &group.need)?);
    let mut narrow = |offerings: &mut crate::index::OfferingIndex, filter: MaskId| {
        let narrowed = offerings.rows.and(best.0, filter);
        narrowed == best.0
            || offerings.cheapest(narrowed, &group.need).map(|cheapest| best = (narrowed, cheapest)).is_some()
    };
    let preferences = constraint_sets[group.constraint_set as usize].preferences.iter();
    let missed = preferences
        .fold(0_u64, |missed, &filter| missed.saturating_mul(2).saturating_add(u64::from(!narrow(offerings, filter))));
    let weight = (0..offerings.weights.len()).position(|level| narrow(offerings, offerings.weights[level]))?;
    let tiers = selection_sets[group.selections as usize].enforced().fold(0_u64, |rank, selection| {
        let tier = selection.tiers.iter().position(|&tier| narrow(offerings, tier)).unwrap_or(0);
        rank.saturating_mul(selection.tiers.len() as u64).saturating_add(tier as u64)
    });
    let plain = offerings.rows.and(within, offerings.weights[weight]);
    Some(Choice {
        preferred: best.0,
        plain,
        concessions: (missed, weight, tiers),
        price: offerings.columns.price(best.1).to_bits(),
    })
}
