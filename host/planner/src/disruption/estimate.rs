//! Quick guesses at what a move would save. They decide which moves are worth simulating.

use tenon_pack::Amounts;

use super::candidate::Candidate;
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
    let price = |nodes: i64| {
        let each: Amounts = total.iter().zip(&largest).map(|(total, largest)| (total / nodes).max(*largest)).collect();
        Some(index.offerings.rows.table.offering(index.offerings.cheapest(mask, &each)?).price * nodes as f64)
    };
    let splits = SPLITS.into_iter().take_while(|&nodes| nodes <= candidate.pods.len() as i64);
    let merged = |nodes: i64| {
        let all: Amounts = total.iter().map(|total| total.saturating_mul(nodes)).collect();
        Some(index.offerings.rows.table.offering(index.offerings.cheapest(mask, &all)?).price / nodes as f64)
    };
    let empty = candidate.pods.is_empty().then_some(0.0);
    splits.filter_map(price).chain(MERGES.into_iter().filter_map(merged)).chain(empty).fold(f64::INFINITY, f64::min)
}
