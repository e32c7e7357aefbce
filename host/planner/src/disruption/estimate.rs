//! Quick guesses at what a move would save. They decide which moves are worth simulating.

use tenon_pack::{Amounts, Mask};

use super::candidate::Candidate;
use super::pass::Pass;
use crate::index::{MaskId, PlanIndex};
use crate::provision::preferred;

/// Sizes double from one type to the next, so odd numbers of equal nodes fill the gaps between them.
const SPLITS: [i64; 7] = [1, 2, 3, 5, 7, 11, 15];

/// For each pod group, once worked out: the offerings that it would choose among.
pub(super) type Shortlists = Vec<Option<MaskId>>;

/// What the node's pods would cost on a few equal nodes of the best type, if rules between pods are no obstacle.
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
    splits.filter_map(price).fold(f64::INFINITY, f64::min)
}

impl Pass<'_, '_> {
    /// Whether other nodes have room for the node's pods, if rules between pods and policies are no obstacle.
    pub(super) fn fits_elsewhere(&mut self, candidate: &Candidate<'_>) -> bool {
        let taken = take_room(self.index, candidate, &self.destinations);
        taken.inspect(|taken| give_room_back(self.index, taken)).is_some()
    }
}

/// For each of some pods, the row of a node and the pod's group.
pub(super) type Room = Vec<(usize, u32)>;

/// Takes room for all of the node's pods on other nodes, or none.
pub(super) fn take_room(index: &mut PlanIndex<'_>, candidate: &Candidate<'_>, destinations: &Mask) -> Option<Room> {
    let PlanIndex { groups, group_of, constraint_sets, existing, .. } = &mut *index;
    let mut wanted: Vec<u32> = candidate.pods.clone().map(|pod| group_of[pod as usize]).collect();
    wanted.sort_by_key(|&group| std::cmp::Reverse((&groups[group as usize].need, group)));
    let mut placed: Vec<(usize, u32)> = Vec::with_capacity(wanted.len());
    for &group in &wanted {
        let crate::index::PodGroup { need, constraint_set, .. } = &groups[group as usize];
        let from = placed.last().filter(|(_, last)| *last == group).map_or(0, |(row, _)| *row);
        let suits = existing.rows.mask(constraint_sets[*constraint_set as usize].nodes);
        let is_other = |&row: &usize| row != candidate.row && suits.contains(row);
        let Some(row) = existing.free.fitting(need, destinations, from).find(is_other) else { break };
        existing.free.add(row, need, -1);
        placed.push((row, group));
    }
    if placed.len() < wanted.len() {
        give_room_back(index, &placed);
        return None;
    }
    Some(placed)
}

pub(super) fn give_room_back(index: &mut PlanIndex<'_>, room: &Room) {
    room.iter().for_each(|&(row, group)| index.existing.free.add(row, &index.groups[group as usize].need, 1));
}
