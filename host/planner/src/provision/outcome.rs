//! What a search decided, and its translation into the plan's names.

use std::collections::BTreeMap;

use ahash::{AHashMap, AHashSet};
use tenon_model::{Assignment, Audit, Launch, Plan, Ruling, Text, Unschedulable};
use tenon_pack::Quotas;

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
    last: AHashMap<Text, u32>,
}

impl<'a> Namer<'a> {
    pub fn new(world: &World<'a>) -> Self {
        Self { taken: world.fleet.nodes.iter().map(|node| &*node.node.name).collect(), last: AHashMap::new() }
    }

    pub fn next(&mut self, pool: &Text) -> Text {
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
            .map(|(pod, row)| Assignment { pod: id(pod), node: world.fleet.nodes[row].node.name.clone() })
            .collect();
        plan.order = self.ledger.pods().map(id).collect();

        self.unplaced.sort_unstable();
        let mut known = AHashMap::new();
        for &pod in &self.unplaced {
            let kind = world.kind_of[pod as usize];
            let reason: &Text = known.entry(kind).or_insert_with(|| reasons::why_unplaced(world, kind).into());
            plan.unschedulable.push(Unschedulable { pod: id(pod), reason: reason.clone() });
        }
        plan.audits.extend(self.audits(world));
    }

    /// Compares the launches with the answers of the policies that are only audited.
    fn audits(&self, world: &World<'_>) -> Vec<Audit> {
        if world.verdicts.iter().flat_map(|verdict| &verdict.opinions).all(|opinion| !opinion.audit) {
            return Vec::new();
        }
        let listing = &world.market.rows.table;
        let mut findings = BTreeMap::<_, (usize, std::collections::BTreeSet<&str>)>::new();
        for (node, &pod) in self.launches.iter().flat_map(|node| node.pods.iter().map(move |pod| (node, pod))) {
            let (supply, row) = (listing.lane(node.offering).supply_index, node.offering);
            for opinion in world.verdict(world.kind_of[pod as usize]).opinions.iter().filter(|opinion| opinion.audit) {
                let Some(ruling) = &opinion.rulings[supply] else { continue };
                let verb = match opinion.tier(supply, listing.index_in_supply(row)) {
                    Ruling::REFUSED => "would refuse",
                    _ if !world.market.rows.mask(opinion.tiers[0]).contains(row) => "would prefer other types to",
                    _ => continue,
                };
                let (pods, types) = findings.entry((&opinion.policy, verb, &ruling.reason)).or_default();
                *pods += 1;
                types.insert(&listing.machine(row).instance.name);
            }
        }
        let audit = |((policy, verb, reason), (pods, types)): (
            (&tenon_model::PolicyId, _, _),
            (usize, std::collections::BTreeSet<&str>),
        )| Audit {
            policy: policy.to_string().into(),
            finding: format!("{verb} {} for {pods} pods: {reason}", Vec::from_iter(types).join(", ")).into(),
        };
        findings.into_iter().map(audit).collect()
    }
}
