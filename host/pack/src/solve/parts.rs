//! Divides a problem into parts that are solved apart, with little or no loss.

use std::sync::Arc;

use ahash::RandomState;
use indexmap::IndexMap;

use super::problem::Problem;
use crate::mask::Mask;

/// So many groups fill a thousand nodes or more, so the few half-empty ones that each part ends with do not count.
pub(super) const MOST_GROUPS: usize = 65_536;

/// The groups of each part. Pods that have no offering in common are in different parts, unless all fit one programme.
pub(super) fn divide(Problem { room, open, loads, counts, effort, .. }: Problem<'_>) -> Vec<Vec<usize>> {
    let groups: Vec<usize> = (0..loads.len()).filter(|&group| counts[group] > 0).collect();
    if groups.len() <= effort.most_classes() {
        return vec![groups];
    }
    let mut by_mask = IndexMap::<*const Mask, Vec<usize>, RandomState>::default();
    for run in groups.chunk_by(|&a, &b| Arc::ptr_eq(&loads[a].allowed, &loads[b].allowed)) {
        by_mask.entry(Arc::as_ptr(&loads[run[0]].allowed)).or_default().extend(run);
    }
    let masks: Vec<Mask> = by_mask.values().map(|groups| loads[groups[0]].allowed.and(open)).collect();
    let mut parts = Vec::new();
    for set in unconnected(room.len(), &masks) {
        let mut groups: Vec<usize> = set.iter().flat_map(|&mask| by_mask[mask].iter().copied()).collect();
        groups.sort();
        // Pods that must not share a node set how many nodes there are, and then all the others ride along.
        let is_ruled = || groups.iter().any(|&group| !loads[group].conflicts.is_empty());
        let shares = if groups.len() <= MOST_GROUPS || is_ruled() { 1 } else { groups.len().div_ceil(MOST_GROUPS) };
        // Each gets pods of every size.
        parts.extend((0..shares).map(|first| groups.iter().skip(first).step_by(shares).copied().collect()));
    }
    parts
}

/// Sorts masks over `len` offerings, by their positions, into sets that have no offering in common.
pub(super) fn unconnected(len: usize, masks: &[Mask]) -> Vec<Vec<usize>> {
    if masks.len() == 1 {
        return vec![vec![0]];
    }
    // Each mask points to an earlier one of its set, and the first to itself.
    let mut links: Vec<usize> = (0..masks.len()).collect();
    let mut last_user = vec![None; len];
    for (position, mask) in masks.iter().enumerate() {
        for other in mask.iter().filter_map(|offering| last_user[offering].replace(position as u32)) {
            let members = [position, other as usize];
            let [own, theirs] = members.map(|mask| first_of_set(&links, mask));
            members.into_iter().chain([own, theirs]).for_each(|mask| links[mask] = own.min(theirs));
        }
    }
    let mut sets = vec![Vec::new(); masks.len()];
    (0..masks.len()).for_each(|mask| sets[first_of_set(&links, mask)].push(mask));
    sets.retain(|set| !set.is_empty());
    sets
}

fn first_of_set(links: &[usize], mut mask: usize) -> usize {
    while links[mask] != mask {
        mask = links[mask];
    }
    mask
}
