//! The order in which each zone's nodes would go, and the nodes that new pods should avoid. Scale-downs and rollouts that
//! follow these empty whole nodes with no eviction.

use std::collections::BTreeMap;
use std::ops::Range;

use ahash::AHashSet;
use tenon_model::{NodeName, NodePoolName, Standing, is_headroom, keys};
use tenon_pack::Mask;

use super::candidate::Candidate;
use super::pass::Pass;
use super::prospect::Prospect;
use crate::index::{PlanIndex, PodGroup};

/// Where the bands of the order end, as shares of the zone's price. Each has a deletion cost of its own, and the pods
/// of the nodes after them get none.
const BANDS: [f64; 6] = [0.05, 0.12, 0.22, 0.38, 0.56, 0.8];
/// A node keeps its band until it is this far outside it, since a change rewrites each of its pods.
const SLACK: f64 = 0.03;
/// For the nodes that are surplus or must go.
const FIRST_TO_GO: i32 = -(BANDS.len() as i32) - 1;
/// New pods also avoid the idle nodes at the head of the order, so that they drain. Such a node's idle share is above the
/// first, and above that of its zone by the second.
const TOO_IDLE: f64 = 0.15;
const IDLER_BY: f64 = 0.05;
/// Those must be within this share of their zone's price, so that a small zone keeps its replicas spread.
const AVOIDED_SHARE: f64 = 0.35;
/// Idleness below this share hardly tells nodes apart.
const USUAL_IDLENESS: f64 = 0.1;

/// A node, and the shares of its zone's price that go before it and with it.
struct Place<'p, 'c, 'a> {
    prospect: &'p Prospect<'c, 'a>,
    shares: Range<f64>,
    is_idle: bool,
}

impl Place<'_, '_, '_> {
    /// `kept` is the cost that it has now.
    fn deletion_cost(&self, kept: i32) -> i32 {
        let at = |share: f64| -(BANDS.iter().filter(|&&end| share < end).count() as i32);
        let share = self.shares.start;
        match self.prospect.is_surplus {
            true => FIRST_TO_GO,
            false if (at(share - SLACK)..=at(share + SLACK)).contains(&kept) => kept,
            false => at(share),
        }
    }

    fn should_drain(&self) -> bool {
        let it = self.prospect;
        it.is_surplus || (self.is_idle && it.blocked.is_none() && self.shares.end <= AVOIDED_SHARE)
    }
}

/// Idle nodes with few pods go first. Each zone and capacity type has its own order, so that they stay balanced.
fn places<'p, 'c, 'a>(prospects: &'p [Prospect<'c, 'a>]) -> Vec<Place<'p, 'c, 'a>> {
    let mut zones = BTreeMap::<_, Vec<&Prospect<'c, 'a>>>::new();
    for it in prospects {
        let node = it.candidate.node;
        let zone = (&it.candidate.pool.name, node.label(keys::ZONE), node.label(keys::CAPACITY_TYPE));
        zones.entry(zone).or_default().push(it);
    }
    let dispensability = |it: &Prospect<'_, '_>| (USUAL_IDLENESS + it.idle_share) / it.hurt.sqrt();
    let mut places = Vec::with_capacity(prospects.len());
    for mut order in zones.into_values() {
        order.sort_by(|a, b| b.is_surplus.cmp(&a.is_surplus).then(dispensability(b).total_cmp(&dispensability(a))));
        let (total, mut start) = (order.iter().map(|it| it.price).sum::<f64>().max(f64::MIN_POSITIVE), 0.0);
        let zones_idle_share = order.iter().map(|it| it.idle_share * it.price).sum::<f64>() / total;
        for prospect in order {
            let is_idle = prospect.idle_share > TOO_IDLE.max(zones_idle_share + IDLER_BY);
            let end = start + prospect.price / total;
            places.push(Place { prospect, shares: start..end, is_idle });
            start = end;
        }
    }
    places
}

impl<'a> Pass<'_, 'a> {
    /// Gives each pool's history its nodes' new standings. The `required` nodes must go in any case.
    pub(super) fn rank_nodes(&mut self, prospects: &[Prospect<'_, 'a>], required: &[&Candidate<'a>]) {
        let mut standings = self.lasting_standings();
        for it in required.iter().filter(|it| it.pool.disruption.steering) {
            let standing = Standing { deletion_cost: FIRST_TO_GO, ..Standing::default() };
            standings.entry(&it.pool.name).or_default().insert(it.node.name.clone(), standing);
        }
        let places = places(prospects);
        let avoided = self.avoided(&places);
        for place in places {
            let &Prospect { candidate, surplus_since, .. } = place.prospect;
            let cost = place.deletion_cost(self.standing(candidate).deletion_cost);
            let standing = Standing {
                deletion_cost: if candidate.pool.disruption.steering { cost } else { 0 },
                surplus_since,
                is_avoided: avoided.contains(candidate.row),
            };
            standings.entry(&candidate.pool.name).or_default().insert(candidate.node.name.clone(), standing);
        }
        for (pool, outlook) in &mut self.outlooks.0 {
            let mut nodes = standings.remove(pool).unwrap_or_default();
            outlook.history.searched_in_vain.retain(|node, _| nodes.contains_key(node));
            nodes.retain(|_, standing| *standing != Standing::default());
            outlook.history.nodes = nodes;
        }
    }

    /// Those of the nodes that are on their way out. One whose move is called off need not wait again.
    fn lasting_standings(&self) -> BTreeMap<&'a NodePoolName, BTreeMap<NodeName, Standing>> {
        let mut standings = BTreeMap::<_, BTreeMap<_, _>>::new();
        let pools = &self.index.input.history.pools;
        for node in self.index.existing.nodes.iter().map(|it| it.node).filter(|node| node.deleting) {
            let Some(managed) = &node.managed else { continue };
            let known = pools.get(&managed.pool).and_then(|pool| pool.nodes.get(&node.name));
            standings.entry(&managed.pool).or_default().extend(known.map(|it| (node.name.clone(), *it)));
        }
        standings
    }

    /// The nodes that should drain or stay empty, but for those that a soft rule needs.
    fn avoided(&self, places: &[Place<'_, '_, 'a>]) -> Mask {
        let mut avoided = Mask::none(self.index.existing.nodes.len());
        // kube-scheduler likes the emptiest node best, so it would use up headroom while others have room.
        let headroom = self.plan.placements.iter().filter(|it| is_headroom(&it.pod));
        let with_headroom: AHashSet<&str> = headroom.map(|it| it.node.as_str()).collect();
        for place in places {
            let it = place.prospect.candidate;
            let is_for_headroom = it.is_empty && with_headroom.contains(it.node.name.as_str());
            if it.pool.disruption.steering && (place.should_drain() || is_for_headroom) {
                avoided.insert(it.row);
            }
        }
        for group in 0..self.index.groups.len() as u32 {
            if let Some(row) = needed_by(self.index, group, &avoided) {
                avoided.remove(row);
            }
        }
        avoided
    }
}

/// A soft taint outvotes a pod's preferences. So this is an `avoided` node that the group's next pod would prefer, if that
/// pod would otherwise go to a node that it likes less.
fn needed_by(index: &PlanIndex<'_>, group: u32, avoided: &Mask) -> Option<usize> {
    let (PodGroup { shape, need, .. }, set) = (&index.groups[group as usize], index.constraint_set(group));
    if avoided.is_empty() || !shape.constraints.has_preferences() {
        return None;
    }
    let (existing, terms) = (&index.existing, &set.terms);
    let dislike = |&row: &usize| {
        let domains = index.topology.domains_of_node(terms, row);
        let is_beside_a_sibling = existing.nodes[row].conflicts.admits(&terms.preferred_conflicts) == 0;
        let is_unwanted = !existing.rows.mask(set.preferred_nodes).contains(row);
        (is_unwanted, is_beside_a_sibling, index.topology.soft_crowding(terms, &domains))
    };
    let with_room = || existing.free.fitting(need, existing.rows.mask(set.nodes), 0);
    let without = with_room().filter(|&row| !avoided.contains(row)).map(|row| dislike(&row)).min()?;
    with_room().filter(|&row| avoided.contains(row)).min_by_key(dislike).filter(|row| dislike(row) < without)
}
