//! Quick guesses at what a move would save and cost, which decide the trials worth running.

use tenon_pack::Amounts;

use super::candidate::Candidate;
use super::pass::Pass;
use crate::provision::preferred;
use crate::world::{MaskId, World};

/// Sizes double from one type to the next, so odd numbers of equal nodes fill the gaps between them.
const SPLITS: [i64; 7] = [1, 2, 3, 5, 7, 11, 15];

/// For each kind, once worked out: the offerings that it would choose among.
pub(super) type Shortlists = Vec<Option<MaskId>>;

/// What the node's pods would cost on a few equal nodes of the best type, if rules between pods are no obstacle.
pub(super) fn repacked_price(world: &mut World<'_>, candidate: &Candidate<'_>, shortlists: &mut Shortlists) -> f64 {
    shortlists.resize(world.kinds.len(), None);
    let (mut total, mut mask) = (Amounts::from_elem(0, world.dimensions.len()), MaskId::ALL);
    let mut largest = total.clone();
    for pod in candidate.pods.clone() {
        let kind = world.kind_of[pod as usize];
        let shortlist = *shortlists[kind as usize].get_or_insert_with(|| preferred(world, kind));
        mask = world.market.rows.and(mask, shortlist);
        for (dimension, &amount) in world.kinds[kind as usize].need.iter().enumerate() {
            total[dimension] = total[dimension].saturating_add(amount);
            largest[dimension] = largest[dimension].max(amount);
        }
    }
    let price = |nodes: i64| {
        let each: Amounts = total.iter().zip(&largest).map(|(total, largest)| (total / nodes).max(*largest)).collect();
        Some(world.market.rows.table.offering(world.market.cheapest(mask, &each)?).price * nodes as f64)
    };
    let splits = SPLITS.into_iter().take_while(|&nodes| nodes <= candidate.pods.len() as i64);
    splits.filter_map(price).fold(f64::INFINITY, f64::min)
}

impl Pass<'_, '_> {
    /// Whether other nodes have room for the node's pods, if rules between pods and policies are no obstacle.
    pub(super) fn fits_elsewhere(&mut self, candidate: &Candidate<'_>) -> bool {
        let World { kinds, kind_of, profiles, fleet, .. } = &mut *self.world;
        let mut wanted: Vec<u32> = candidate.pods.clone().map(|pod| kind_of[pod as usize]).collect();
        wanted.sort_by_key(|&kind| std::cmp::Reverse((&kinds[kind as usize].need, kind)));
        let mut seated: Vec<(usize, u32)> = Vec::with_capacity(wanted.len());
        for &kind in &wanted {
            let crate::world::Kind { need, profile, .. } = &kinds[kind as usize];
            let from = seated.last().filter(|(_, last)| *last == kind).map_or(0, |(row, _)| *row);
            let suits = fleet.rows.mask(profiles[*profile as usize].nodes);
            let is_other = |&row: &usize| row != candidate.row && suits.contains(row);
            let Some(row) = fleet.free.fitting(need, &self.destinations, from).find(is_other) else { break };
            fleet.free.add(row, need, -1);
            seated.push((row, kind));
        }
        seated.iter().for_each(|&(row, kind)| fleet.free.add(row, &kinds[kind as usize].need, 1));
        seated.len() == wanted.len()
    }
}
