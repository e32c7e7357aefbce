//! A smaller problem with the same cheapest packing.

use std::sync::Arc;

use ahash::{AHashMap, RandomState};
use indexmap::{IndexMap, IndexSet};

use super::common::Counts;
use super::dominance::{Demand, undominated};
use super::problem::Problem;
use crate::columns::Columns;
use crate::effort::Effort;
use crate::load::{Amounts, Bin, ConflictCounters, Load};
use crate::mask::Mask;

pub(super) struct ReducedProblem {
    pub effort: Effort,
    /// Ascending.
    pub prices: Vec<f64>,
    pub room: Columns,
    /// Distinct loads, with masks over the offerings that are kept. Equal masks are shared.
    pub items: Vec<Load>,
    /// The least that any offering charges for a unit of each resource: a rough common measure.
    pub unit_prices: Vec<f64>,
    /// Each item's size in that measure.
    pub bulk: Vec<f64>,
    original_offerings: Vec<usize>,
    /// The groups behind each item, as `(item, group, pods)` in order of item.
    original_groups: Vec<(usize, usize, u32)>,
}

impl ReducedProblem {
    /// Also returns how many pods each item has.
    pub fn new(Problem { room, prices, open, loads, counts, effort }: Problem<'_>, groups: &[usize]) -> (Self, Counts) {
        let mut masks = IndexSet::<Mask, RandomState>::default();
        let mut known = AHashMap::new();
        let mask_of: Vec<usize> = groups
            .iter()
            .map(|&group| &loads[group].allowed)
            .map(|mask| *known.entry(Arc::as_ptr(mask)).or_insert_with(|| masks.insert_full(mask.and(open)).0))
            .collect();

        let demand = Demand::of(room.dimensions(), groups.iter().map(|&group| (&loads[group].need, counts[group])));
        let original_offerings = undominated(room, prices, &masks, Some(&demand));
        let mut reduced_room = Columns::new(room.simd(), room.dimensions());
        original_offerings.iter().for_each(|&offering| reduced_room.push(&room.row(offering)));

        let mut shared = IndexSet::<Arc<Mask>, RandomState>::default();
        let project =
            |mask: &Mask| Mask::from_fn(original_offerings.len(), |kept| mask.contains(original_offerings[kept]));
        let projected: Vec<usize> = masks.iter().map(|mask| shared.insert_full(Arc::new(project(mask))).0).collect();

        let mut items = IndexMap::<(&Amounts, usize, &ConflictCounters), u32, RandomState>::default();
        items.reserve(groups.len());
        let mut original_groups = Vec::with_capacity(groups.len());
        for (&group, mask) in groups.iter().zip(mask_of) {
            let (load, mask) = (&loads[group], projected[mask]);
            if ConflictCounters::default().admits(&load.conflicts) > 0
                && reduced_room.first_fit(&load.need, &shared[mask]).is_some()
            {
                let entry = items.entry((&load.need, mask, &load.conflicts));
                original_groups.push((entry.index(), group, counts[group]));
                *entry.or_default() += counts[group];
            }
        }
        original_groups.sort_unstable();

        let prices: Vec<f64> = original_offerings.iter().map(|&offering| prices[offering]).collect();
        let unit_prices = unit_prices(&reduced_room, &prices);
        let wanted = items.values().copied().enumerate().collect();
        let items: Vec<Load> = items
            .into_keys()
            .map(|(need, mask, conflicts)| Load {
                need: need.clone(),
                allowed: shared[mask].clone(),
                conflicts: conflicts.clone(),
            })
            .collect();
        let bulk = items.iter().map(|item| measure(&unit_prices, &item.need)).collect();
        (
            Self { effort, prices, room: reduced_room, items, unit_prices, bulk, original_offerings, original_groups },
            wanted,
        )
    }

    pub fn load_of(&self, contents: &[(usize, u32)]) -> Load {
        Load::sum(contents.iter().map(|&(item, count)| (&self.items[item], count)))
    }

    pub fn cheapest(&self, load: &Load) -> Option<usize> {
        self.room.first_fit(&load.need, &load.allowed)
    }

    pub fn cost(&self, bins: &[Bin]) -> f64 {
        bins.iter().map(|bin| self.prices[bin.offering]).sum()
    }

    /// Deals each item's pods back to the groups that they came from.
    pub fn in_original_terms(&self, bins: Vec<Bin>) -> Vec<Bin> {
        let mut stock = self.original_groups.clone();
        let mut next = vec![0; self.items.len()];
        stock.iter().enumerate().rev().for_each(|(index, &(item, ..))| next[item] = index);
        let mut deal = |bin: Bin| {
            let mut contents = Vec::with_capacity(bin.contents.len());
            for (item, mut count) in bin.contents {
                while count > 0 {
                    let (_, group, left) = &mut stock[next[item]];
                    let dealt = count.min(*left);
                    contents.push((*group, dealt));
                    (count, *left) = (count - dealt, *left - dealt);
                    next[item] += usize::from(*left == 0);
                }
            }
            Bin { offering: self.original_offerings[bin.offering], contents }
        };
        bins.into_iter().map(&mut deal).collect()
    }
}

pub(super) fn measure(unit_prices: &[f64], need: &[i64]) -> f64 {
    unit_prices.iter().zip(need).map(|(price, &amount)| price * amount as f64).sum::<f64>().max(f64::MIN_POSITIVE)
}

fn unit_prices(room: &Columns, prices: &[f64]) -> Vec<f64> {
    let least = |dimension| {
        let offered = (0..room.len()).filter(|&offering| room.get(offering, dimension) > 0);
        offered.map(|offering| prices[offering] / room.get(offering, dimension) as f64).reduce(f64::min).unwrap_or(0.0)
    };
    (0..room.dimensions()).map(least).collect()
}
