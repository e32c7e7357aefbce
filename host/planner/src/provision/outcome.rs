//! What a search decided, and its translation into the plan's names.

use ahash::{AHashMap, AHashSet};
use tenon_model::{Assignment, Launch, NodePoolName, Plan, PlanNodeName, Text, Unschedulable};
use tenon_pack::Quotas;

use super::audits::audits;
use super::launches::NewNode;
use super::ledger::Ledger;
use super::reasons;
use crate::world::World;

pub(crate) struct Outcome {
    pub ledger: Ledger,
    pub launches: Vec<NewNode>,
    pub unplaced: Vec<u32>,
    /// Whether it gave up at the scope's ceiling, before any packing.
    pub is_too_dear: bool,
    pub(super) quotas_before: Quotas,
}

/// Numbers launches within their pool, avoiding the names of existing nodes.
pub(crate) struct Namer<'a> {
    taken: AHashSet<&'a str>,
    last: AHashMap<NodePoolName, u32>,
}

impl<'a> Namer<'a> {
    pub fn new(world: &World<'a>) -> Self {
        Self { taken: world.fleet.nodes.iter().map(|node| node.node.name.as_str()).collect(), last: AHashMap::new() }
    }

    pub fn next(&mut self, pool: &NodePoolName) -> PlanNodeName {
        let last = self.last.entry(pool.clone()).or_default();
        loop {
            *last += 1;
            let name = format!("{pool}-{last}");
            if !self.taken.contains(&*name) {
                return name.into();
            }
        }
    }
}

impl NewNode {
    pub fn launch(&self, world: &World<'_>, namer: &mut Namer<'_>) -> Launch {
        let listing = &world.market.rows.table;
        let (lane, offering) = (listing.lane(self.offering), listing.offering(self.offering));
        let type_name = |&row: &usize| listing.machine(row).instance.name.clone();
        Launch {
            name: namer.next(&lane.supply.pool.name),
            node_pool: lane.supply.pool.name.clone(),
            launcher: lane.supply.pool.class.launcher,
            instance_type: type_name(&self.offering),
            zone: lane.supply.zone(offering).cloned(),
            capacity_type: offering.capacity_type().into(),
            price_per_hour: offering.price,
            alternatives: self.alternatives.iter().map(type_name).collect(),
            pods: self.pods.iter().map(|&pod| world.subjects[pod as usize].id.clone()).collect(),
            labels: lane.labels.clone(),
        }
    }
}

impl Outcome {
    pub fn cost(&self, world: &World<'_>) -> f64 {
        self.launches.iter().map(|node| world.market.rows.table.offering(node.offering).price).sum()
    }

    /// Restores the world. Outcomes are undone in the reverse of the order in which they were made.
    pub fn undo(mut self, world: &mut World<'_>) {
        self.ledger.rewind(world, 0);
        world.market.quotas = self.quotas_before;
    }

    /// Fills in the plan's part about pending pods.
    pub fn write(mut self, world: &mut World<'_>, namer: &mut Namer<'_>, plan: &mut Plan) {
        let subjects = world.subjects;
        let id = |pod: u32| subjects[pod as usize].id.clone();
        self.launches.sort_by_key(|node| {
            (world.market.rows.table.lane(node.offering).supply_index, std::cmp::Reverse(node.offering))
        });
        plan.launches = self.launches.iter().map(|node| node.launch(world, namer)).collect();

        let mut seated: Vec<(u32, usize)> = self.ledger.seated().collect();
        seated.sort_unstable();
        plan.placements = seated
            .into_iter()
            .map(|(pod, row)| Assignment { pod: id(pod), node: (&world.fleet.nodes[row].node.name).into() })
            .collect();
        plan.order = self.ledger.pods().map(id).collect();

        self.unplaced.sort_unstable();
        let mut known = AHashMap::new();
        for &pod in &self.unplaced {
            let kind = world.kind_of[pod as usize];
            let reason: &Text = known.entry(kind).or_insert_with(|| reasons::why_unplaced(world, kind).into());
            plan.unschedulable.push(Unschedulable { pod: id(pod), reason: reason.clone() });
        }
        plan.audits.extend(audits(&self.launches, &self.ledger, world));
    }
}
