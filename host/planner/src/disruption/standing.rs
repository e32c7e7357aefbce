//! The order in which each zone's nodes would go, and the nodes that new pods should avoid. Scale-downs and rollouts that
//! follow these empty whole nodes with no eviction.

use std::collections::BTreeMap;

use tenon_model::{NodeName, NodePoolName, Standing, keys};
use tenon_pack::Mask;

use super::candidate::Candidate;
use super::knob::knob;
use super::pass::Pass;
use super::prospect::Prospect;
use crate::index::{PlanIndex, PodGroup};

/// Where the bands of the order end, as shares of the zone's price. Each has a deletion cost of its own, and the pods
/// of the nodes after them get none.
const BANDS: [f64; 6] = [0.04, 0.1, 0.18, 0.3, 0.45, 0.65];
/// A node keeps its band until it is this far outside it, since a change rewrites each of its pods.
const SLACK: f64 = 0.03;
/// For the nodes that are surplus or must go.
const FIRST_TO_GO: i32 = -(BANDS.len() as i32) - 1;

fn deletion_cost(share_before: f64) -> i32 {
    -(BANDS.iter().filter(|&&end| share_before < end * knob("bands", 1.0)).count() as i32)
}

impl<'a> Pass<'_, 'a> {
    /// Gives each pool's history its nodes' new standings.
    pub(super) fn rank_nodes(&mut self, prospects: &[Prospect<'_, 'a>], required: &[&Candidate<'a>]) {
        let mut standings = self.lasting_standings();
        for it in required.iter().filter(|it| it.pool.disruption.steering) {
            let standing = Standing { deletion_cost: FIRST_TO_GO, ..Standing::default() };
            standings.entry(&it.pool.name).or_default().insert(it.node.name.clone(), standing);
        }
        let avoided = self.avoided(prospects);
        let mut zones = BTreeMap::<_, Vec<&Prospect<'_, 'a>>>::new();
        for it in prospects {
            let node = it.candidate.node;
            let place = (&it.candidate.pool.name, node.label(keys::ZONE), node.label(keys::CAPACITY_TYPE));
            zones.entry(place).or_default().push(it);
        }
        for ((pool, ..), mut order) in zones {
            let mode = knob("order", 0.0) as i32;
            let key = |it: &Prospect<'_, 'a>| match mode {
                0 => it.price_per_eviction(),
                1 => it.waste / it.price.max(1e-9),
                2 => it.candidate.node.created_at.map_or(0.0, |at| at.as_second() as f64),
                3 => -it.price,
                4 => it.price_per_eviction() * (0.05 + it.waste / it.price.max(1e-9)),
                _ => -it.hurt,
            };
            order.sort_by(|a, b| b.is_surplus.cmp(&a.is_surplus).then(key(b).total_cmp(&key(a))));
            let (total, mut before) = (order.iter().map(|it| it.price).sum::<f64>().max(f64::MIN_POSITIVE), 0.0);
            for it in order {
                let share = before / total;
                before += it.price;
                let kept = self.standing(it.candidate).deletion_cost;
                let cost = match it.is_surplus {
                    true => FIRST_TO_GO,
                    false if (deletion_cost(share - SLACK)..=deletion_cost(share + SLACK)).contains(&kept) => kept,
                    false => deletion_cost(share),
                };
                let steers = it.candidate.pool.disruption.steering;
                let standing = Standing {
                    deletion_cost: if steers && knob("costs", 1.0) > 0.0 { cost } else { 0 },
                    surplus_since: it.surplus_since,
                    is_avoided: avoided.contains(it.candidate.row) && knob("taints", 1.0) > 0.0,
                };
                standings.entry(pool).or_default().insert(it.candidate.node.name.clone(), standing);
            }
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

    /// The surplus nodes, but for those that a soft rule needs.
    fn avoided(&self, prospects: &[Prospect<'_, 'a>]) -> Mask {
        let mut avoided = Mask::none(self.index.existing.nodes.len());
        let surplus = prospects.iter().filter(|it| it.is_surplus && it.candidate.pool.disruption.steering);
        surplus.for_each(|it| avoided.insert(it.candidate.row));
        for group in (0..self.index.groups.len() as u32).take_while(|_| !prospects.is_empty()) {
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
