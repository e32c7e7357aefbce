//! A cost that no packing can beat: that of covering the pods' total needs, if nodes could be bought in fractions.

use super::common::Counts;
use super::simplex::Simplex;
use crate::columns::Columns;
use crate::mask::Mask;

/// Room is measured in shares of the need, of which this is the whole.
const WHOLE: f64 = (1 << 24) as f64;
/// There is one row for each resource, so it settles in a few.
const MOST_PIVOTS: usize = 16;

/// Zero if there is no offering.
pub(crate) fn least_cost(room: &Columns, prices: &[f64], offerings: &Mask, need: &[i64]) -> f64 {
    let needed: Vec<usize> = (0..need.len()).filter(|&dimension| need[dimension] > 0).collect();
    let prices: Vec<f64> = offerings.iter().map(|offering| prices[offering]).collect();
    let Some(dearest) = prices.last().filter(|_| !needed.is_empty()) else { return 0.0 };
    let mut shares = Vec::with_capacity(prices.len() * needed.len());
    for offering in offerings.iter() {
        // Rounded up, and no node can use more room than all the pods need.
        let share =
            |&it: &usize| (room.get(offering, it).clamp(0, need[it]) as f64 / need[it] as f64 * WHOLE) as u32 + 1;
        shares.extend(needed.iter().map(share));
    }
    let wholes = vec![WHOLE; needed.len()];
    let mut simplex = Simplex::new(room.simd(), &wholes, &wholes, &vec![dearest * 1e4; needed.len()]);
    let mut bound = 0.0;
    for column in needed.len()..needed.len() + MOST_PIVOTS {
        let values: Vec<f64> = simplex.duals().iter().map(|dual| dual.max(0.0)).collect();
        let worth = |shares: &[u32]| shares.iter().zip(&values).map(|(&it, value)| value * f64::from(it)).sum::<f64>();
        let columns = shares.chunks_exact(needed.len()).zip(&prices);
        let efficiencies = columns.map(|it| (worth(it.0) / it.1, it));
        let Some((efficiency, (shares, price))) = efficiencies.max_by(|a, b| a.0.total_cmp(&b.0)) else { break };
        // Any values give a bound, once they are scaled so that no offering is worth more than its price.
        bound = f64::max(bound, values.iter().sum::<f64>() * WHOLE / efficiency);
        if efficiency < 1.0 + 1e-4 {
            break;
        }
        simplex.enter(column, &Counts::from_iter(shares.iter().copied().enumerate()), *price);
    }
    bound
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use crate::{Amounts, Columns, ConflictCounters, Load, Mask, Offerings, Packer, Quotas, Simd};

    struct Offering {
        price: f64,
        room: Amounts,
    }

    fn table(offerings: &[Offering]) -> Offerings {
        let mut room = Columns::new(Simd::widest(), offerings[0].room.len());
        offerings.iter().for_each(|it| room.push(&it.room));
        Offerings::new(offerings.iter().map(|it| it.price).collect(), room, |_| [])
    }

    /// With two resources, the cheapest cover uses one offering or two.
    fn cheapest_cover(offerings: &[Offering], need: [i64; 2]) -> f64 {
        let share = |it: &Offering| [0, 1].map(|row| it.room[row].min(need[row]) as f64 / need[row] as f64);
        let cover = |a: &Offering, b: &Offering| {
            let ([p, q], [r, s]) = (share(a), share(b));
            let (of_a, of_b) = ((s - r) / (p * s - q * r), (p - q) / (p * s - q * r));
            let both = if of_a > 0.0 && of_b > 0.0 { of_a * a.price + of_b * b.price } else { f64::INFINITY };
            both.min(a.price / p.min(q))
        };
        offerings.iter().flat_map(|a| offerings.iter().map(move |b| cover(a, b))).fold(f64::INFINITY, f64::min)
    }

    #[test]
    fn a_resource_that_every_offering_has_to_spare_does_not_loosen_the_bound() {
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut offering = |_| {
                let room = [random.i64(2_000..64_000), random.i64(1 << 32..1 << 38), random.i64(30..700)];
                let price = (room[0] as f64 / 3e4 + room[1] as f64 / 2e11) * (1.0 + random.f64());
                Offering { price, room: room.into_iter().collect() }
            };
            let mut offerings: Vec<Offering> = (0..30).map(&mut offering).collect();
            offerings.sort_by(|a, b| a.price.total_cmp(&b.price));
            let table = table(&offerings);
            let need = [random.i64(64_000..200_000), random.i64(1 << 38..1 << 40), 30];
            let bound = super::least_cost(table.room(), table.prices(), &Mask::all(30), &need);
            assert!(bound > cheapest_cover(&offerings, [need[0], need[1]]) * 0.999, "seed {seed}");
        }
    }

    #[test]
    fn the_bound_is_the_cheapest_cover_and_never_above_a_packing() {
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut offering = |_| {
                let room = [random.i64(2_000..64_000), random.i64(1 << 32..1 << 38)];
                let price = (room[0] as f64 / 3e4 + room[1] as f64 / 2e11) * (1.0 + random.f64());
                Offering { price, room: room.into_iter().collect() }
            };
            let mut offerings: Vec<Offering> = (0..1 + seed % 30).map(&mut offering).collect();
            offerings.sort_by(|a, b| a.price.total_cmp(&b.price));
            let allowed = Arc::new(Mask::all(offerings.len()));
            let table = Arc::new(table(&offerings));
            let (mut packer, mut total) = (Packer::new(table, Quotas::default()), [0, 0]);
            for _ in 0..random.usize(1..8) {
                let need = [random.i64(100..500), random.i64(1..1 << 30)];
                let count = if seed % 2 == 0 { 5_000 } else { random.u32(1..20) };
                total = [0, 1].map(|row| total[row] + need[row] * i64::from(count));
                let need = need.into_iter().collect();
                packer
                    .add_group(Load { need, allowed: allowed.clone(), conflicts: ConflictCounters::default() }, count);
            }
            let mut packed = packer.clone();
            assert_eq!(packed.pack(), []);
            let cost: f64 = packed.bins().iter().map(|bin| offerings[bin.offering].price).sum();
            assert!(!packer.costs_more_than(cost * (1.0 + 1e-9)), "seed {seed}");
            assert!(packer.costs_more_than(cheapest_cover(&offerings, total) * 0.999), "seed {seed}");
        }
    }
}
