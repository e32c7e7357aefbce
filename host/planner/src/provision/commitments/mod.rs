//! Packs some nodes again, so that they use the commitments that a packing by price left idle.
//!
//! While every commitment is spent, each further node costs its price, and the first packing mostly stands. Otherwise a node
//! costs what it adds to the whole bill, which depends on the other nodes. A few kinds of pods are then packed by an
//! `exact` search, and more by a `greedy` one.

mod exact;
mod fleet;
mod greedy;

use tenon_pack::Packer;

use self::fleet::Fleet;
use crate::index::PlanIndex;

/// The first packing may have paid this share for smaller nodes, or to keep pods apart.
const KEPT_PREMIUM: f64 = 0.015;
/// Using one commitment can free another.
const PASSES: usize = 2;
/// A commitment of which less than this share of the nodes' price is idle is not worth another packing.
const NEGLIGIBLE: f64 = 0.0005;
/// For a commitment, so many nodes are packed again, and more until they would fill it this many times.
const LEAST_BINS: usize = 8;
const OVERFILL: f64 = 1.3;

pub(super) fn use_commitments(index: &PlanIndex<'_>, packer: &mut Packer) {
    let mut best = Fleet::new(index, packer.bins(), packer.quotas());
    if best.bins.is_empty() {
        return;
    }
    // A policy's scores decide for its nodes.
    let unscored = |fleet: &Fleet<'_, '_>| {
        Vec::from_iter((0..fleet.bins.len()).filter(|&it| packer.weighted_prices(&fleet.bins[it]).is_none()))
    };
    let (kept, waiting) = reopen(&best, unscored(&best), packer);
    let price: f64 = best.bins.iter().map(|bin| best.price(bin.offering)).sum();
    if let Some(search) = exact::Search::new(packer, kept, &waiting) {
        let premium = if best.coverage.idle().is_empty() { price * KEPT_PREMIUM } else { 0.0 };
        let bins = search.cheaper_than(best.cost() - premium).unwrap_or(best.bins);
        return packer.replace_bins(bins);
    }
    for _ in 0..PASSES {
        let before = best.cost();
        for commitment in 0..index.committed.offerings_of.len() {
            let is_worthwhile = |&(it, idle): &(usize, f64)| it == commitment && idle > price * NEGLIGIBLE;
            let Some((_, idle)) = best.coverage.idle().into_iter().find(is_worthwhile) else { continue };
            let chosen = gaining_most(unscored(&best), &mut best, packer, (commitment, idle));
            let (kept, waiting) = reopen(&best, chosen, packer);
            best = greedy::refill(packer, kept, waiting).filter(|it| it.cost() < best.cost() - 1e-9).unwrap_or(best);
        }
        if best.cost() >= before {
            break;
        }
    }
    packer.replace_bins(best.bins);
}

/// Those of the bins that would gain most by a commitment, of which so much is idle. None, if no pod may use it.
fn gaining_most(
    bins: Vec<usize>,
    fleet: &mut Fleet<'_, '_>,
    packer: &Packer,
    (commitment, idle): (usize, f64),
) -> Vec<usize> {
    let mut ranked = Vec::new();
    for position in bins {
        let bin = &fleet.bins[position];
        let covered = |contents: &[_]| fleet.cheapest_covered(&packer.load_of(contents), commitment);
        let in_part = || bin.contents.iter().find_map(|&(group, _)| covered(&[(group, 1)])).map(|_| bin.offering);
        if let Some(needed) = covered(&bin.contents).or_else(in_part).map(|row| fleet.price(row)) {
            ranked.push((fleet.marginal(fleet.bins[position].offering, -1.0) / needed, needed, position));
        }
    }
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (mut chosen, mut left) = (Vec::new(), idle * OVERFILL);
    for (_, needed, position) in ranked {
        if chosen.len() >= LEAST_BINS && left <= 0.0 {
            break;
        }
        left -= needed;
        chosen.push(position);
    }
    chosen
}

/// The fleet without these bins, and how many pods each group then has waiting.
fn reopen<'i, 'a>(fleet: &Fleet<'i, 'a>, mut bins: Vec<usize>, packer: &Packer) -> (Fleet<'i, 'a>, Vec<u32>) {
    let (mut kept, mut waiting) = (fleet.clone(), vec![0; packer.groups()]);
    bins.sort_unstable();
    for position in bins.into_iter().rev() {
        kept.remove(position).contents.into_iter().for_each(|(group, count)| waiting[group] += count);
    }
    (kept, waiting)
}
