//! Quick guesses at what a move would save. They decide which moves are worth simulating.

use smallvec::SmallVec;
use tenon_pack::Amounts;

use super::candidate::Candidate;
use crate::bill::Coverage;
use crate::index::{MaskId, PlanIndex};
use crate::provision::preferred;

/// Sizes double from one type to the next, so odd numbers of equal nodes fill the gaps between them.
const SPLITS: [i64; 7] = [1, 2, 3, 5, 7, 11, 15];

/// So many nodes like one could be merged.
const MERGES: [i64; 2] = [3, 5];

/// For each pod group, once worked out: the offerings that it would choose among.
pub(super) type Shortlists = Vec<Option<MaskId>>;

/// What the node's pods would cost on a few equal nodes of the best type, or on a part of one, if rules between pods are no obstacle.
pub(super) fn repacked_price(index: &mut PlanIndex<'_>, candidate: &Candidate<'_>, shortlists: &mut Shortlists) -> f64 {
    shortlists.resize(index.groups.len(), None);
    let (mut total, mut mask) = (Amounts::from_elem(0, index.dimensions.len()), MaskId::ALL);
    let mut largest = total.clone();
    for pod in candidate.pods.clone() {
        let group = index.group_of[pod as usize];
        let shortlist = *shortlists[group as usize].get_or_insert_with(|| preferred(index, group));
        mask = index.offerings.rows.and(mask, shortlist);
        for (dimension, &amount) in index.groups[group as usize].need.iter().enumerate() {
            total[dimension] = total[dimension].saturating_add(amount);
            largest[dimension] = largest[dimension].max(amount);
        }
    }
    let mut others = index.committed.coverage.clone();
    others.add(index.committed.of_node(&index.existing.nodes[candidate.row]), -1.0);
    let covered =
        others.idle().into_iter().map(|(it, _)| index.offerings.rows.and(mask, index.committed.offerings_of[it]));
    let masks: SmallVec<[MaskId; 4]> = [mask].into_iter().chain(covered).collect();
    // What so many equal nodes of this size add to the bill.
    let mut billed = |need: &Amounts, nodes: f64| {
        let rows = masks.iter().filter_map(|&mask| index.offerings.cheapest(mask, need));
        let of_row = |row| {
            let covered = others.gain(index.committed.of_offering(row), nodes, Coverage::covered);
            (index.offerings.full_price(row) * nodes - covered).max(0.0)
        };
        rows.map(of_row).fold(f64::INFINITY, f64::min)
    };
    let mut least = if candidate.pods.is_empty() { 0.0 } else { f64::INFINITY };
    for nodes in SPLITS.into_iter().take_while(|&nodes| nodes <= candidate.pods.len() as i64) {
        let each: Amounts = total.iter().zip(&largest).map(|(total, largest)| (total / nodes).max(*largest)).collect();
        least = least.min(billed(&each, nodes as f64));
    }
    for nodes in MERGES {
        let all: Amounts = total.iter().map(|total| total.saturating_mul(nodes)).collect();
        least = least.min(billed(&all, 1.0) / nodes as f64);
    }
    least
}
