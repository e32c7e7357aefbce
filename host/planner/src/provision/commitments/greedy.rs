//! Packs at the marginal prices of the moment, and keeps nodes for as long as those prices hold.

use tenon_pack::{Bin, Packer};

use super::fleet::Fleet;

const MOST_ROUNDS: usize = 7;
/// In the first round a covered node counts at this share of its price, which is more than spot costs. So the pods that
/// cannot use spot are served first, on nodes of their own.
const FIRST_SHARE: f64 = 0.6;
/// A node may cost this share of its price more than the packer was told.
const TOLERANCE: f64 = 0.01;

/// `None` if the limits leave some pods without a node.
pub(super) fn refill<'i, 'a>(
    packer: &Packer,
    mut fleet: Fleet<'i, 'a>,
    mut waiting: Vec<u32>,
) -> Option<Fleet<'i, 'a>> {
    let is_done = |waiting: &[u32]| waiting.iter().all(|&count| count == 0);
    for round in 1..=MOST_ROUNDS {
        if is_done(&waiting) {
            break;
        }
        let prices = marginal_prices(&mut fleet, if round == 1 { FIRST_SHARE } else { 0.0 });
        // A commitment goes first to the pods that would cost most without it.
        let gain = |bin: &Bin| {
            let uncommitted = fleet.index.offerings.columns.cheapest(&packer.load_of(&bin.contents));
            uncommitted.map_or(0.0, |row| fleet.price(row) / fleet.price(bin.offering))
        };
        let mut bins =
            Vec::from_iter(packer.pack_at(&prices, &waiting, &fleet.quotas).into_iter().map(|bin| (gain(&bin), bin)));
        bins.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (_, bin) in bins {
            let (marginal, price) = (fleet.marginal(bin.offering, 1.0), fleet.price(bin.offering));
            let is_kept = match round {
                1 => marginal <= TOLERANCE * price,
                MOST_ROUNDS => true,
                _ => marginal <= prices[bin.offering] + TOLERANCE * price,
            };
            if is_kept && fleet.affords(bin.offering) {
                bin.contents.iter().for_each(|&(group, count)| waiting[group] -= count);
                fleet.push(bin);
            }
        }
    }
    is_done(&waiting).then_some(fleet)
}

/// For each offering, and at least `least_share` of its price.
fn marginal_prices(fleet: &mut Fleet<'_, '_>, least_share: f64) -> Vec<f64> {
    let (offerings, committed) = (&fleet.index.offerings, &fleet.index.committed);
    let covered =
        Vec::from_iter(fleet.coverage.idle().iter().map(|&(it, _)| offerings.rows.mask(committed.offerings_of[it])));
    // The zones of one type are next to each other.
    let mut last = (None, 0.0);
    let marginal = |row: usize| {
        let price = fleet.price(row);
        if covered.iter().all(|mask| !mask.contains(row)) {
            return price;
        }
        let kind = Some((committed.of_offering(row), price));
        if last.0 != kind {
            last = (kind, fleet.marginal(row, 1.0).max(price * least_share));
        }
        last.1
    };
    (0..offerings.columns.len()).map(marginal).collect()
}
