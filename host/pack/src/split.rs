//! Prefers several modest nodes to one that would be a large share of the fleet. When the load falls, they can be
//! emptied one by one, whereas the large one stays half empty or has all its pods evicted.

use crate::load::Bin;
use crate::mask::Mask;

/// Instance sizes double.
const STEP: f64 = 2.0;

/// Which nodes are too large.
#[derive(Clone, Copy, Debug)]
pub struct SizeLimit {
    /// What the nodes that exist cost.
    pub fleet_price: f64,
    /// Of the price of those and the new ones together.
    pub share: f64,
    /// A node that costs no more than this is never too large.
    pub least_price: f64,
    /// The share that the modest nodes may cost more.
    pub premium: f64,
}

/// Repacks the pods of the large `bins` into nodes that are as small as the premium allows, down to the limit.
pub(crate) fn split_large(
    mut bins: Vec<Bin>,
    limit: SizeLimit,
    prices: &[f64],
    open: &Mask,
    groups: usize,
    pack: impl Fn(&Mask, &[u32]) -> Vec<Bin>,
) -> Vec<Bin> {
    let cost = |bins: &[Bin]| bins.iter().map(|bin| prices[bin.offering]).sum::<f64>();
    let pods = |bins: &[Bin]| bins.iter().flat_map(|bin| &bin.contents).map(|&(_, count)| count).sum::<u32>();
    // In a few fixed steps, so that the next plan can reuse the packings of this one.
    let (mut ceiling, wanted) = (limit.least_price, limit.share * (limit.fleet_price + cost(&bins)));
    while ceiling * STEP <= wanted {
        ceiling *= STEP;
    }
    loop {
        let large: Vec<Bin> = bins.iter().filter(|bin| prices[bin.offering] > ceiling).cloned().collect();
        if large.is_empty() {
            return bins;
        }
        let mut counts = vec![0; groups];
        large.iter().flat_map(|bin| &bin.contents).for_each(|&(group, count)| counts[group] += count);
        let modest = pack(&open.filter(|offering| prices[offering] <= ceiling), &counts);
        if pods(&modest) == pods(&large) && cost(&modest) <= cost(&large) * (1.0 + limit.premium) {
            bins.retain(|bin| prices[bin.offering] <= ceiling);
            bins.extend(modest);
            return bins;
        }
        ceiling *= STEP;
    }
}
