//! What a search decided, and its translation into the plan's names.

use ahash::{AHashMap, AHashSet};
use tenon_model::{Assignment, Launch, NodePoolName, Plan, PlanNodeName, Text, Unschedulable};
use tenon_pack::Quotas;

use super::audits::audits;
use super::launches::NewNode;
use super::reasons;
use super::undo_log::UndoLog;
use crate::bill::Coverage;
use crate::index::{MaskId, PlanIndex};

pub(crate) struct Outcome {
    pub undo_log: UndoLog,
    pub launches: Vec<NewNode>,
    pub unplaced: Vec<u32>,
    /// Whether it gave up at the scope's ceiling, before any packing.
    pub is_too_dear: bool,
    pub(super) quotas_before: Quotas,
    pub(super) coverage_before: Coverage,
}

/// Numbers launches within their pool, avoiding the names of existing nodes.
pub(crate) struct Namer<'a> {
    taken: AHashSet<&'a str>,
    last: AHashMap<NodePoolName, u32>,
}

impl<'a> Namer<'a> {
    pub fn new(index: &PlanIndex<'a>) -> Self {
        Self { taken: index.existing.nodes.iter().map(|node| node.node.name.as_str()).collect(), last: AHashMap::new() }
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
    pub fn launch(&self, index: &PlanIndex<'_>, namer: &mut Namer<'_>) -> Launch {
        let listing = &index.offerings.rows.table;
        let (variant, offering) = (listing.variant(self.offering), listing.offering(self.offering));
        let type_name = |&row: &usize| listing.node_type(row).instance.name.clone();
        Launch {
            name: namer.next(&variant.offered.pool.name),
            node_pool: variant.offered.pool.name.clone(),
            launcher: variant.offered.pool.class.launcher,
            instance_type: type_name(&self.offering),
            zone: variant.offered.zone(offering).cloned(),
            capacity_type: offering.capacity_type.as_str().into(),
            price_per_hour: offering.price,
            alternatives: self.alternatives.iter().map(type_name).collect(),
            pods: self.pods.iter().map(|&pod| index.pods[pod as usize].id.clone()).collect(),
            labels: variant.labels.clone(),
            drivers: drivers(index, &self.pods),
        }
    }
}

impl Outcome {
    /// The launches' prices with their surcharges.
    pub fn cost(&self, index: &PlanIndex<'_>) -> f64 {
        self.launches.iter().map(|node| index.offerings.full_price(node.offering)).sum()
    }

    /// The same without them.
    pub fn price(&self, index: &PlanIndex<'_>) -> f64 {
        self.launches.iter().map(|node| index.offerings.rows.table.offering(node.offering).price).sum()
    }

    /// Takes in the outcome of the next search.
    pub fn add(&mut self, later: Self) {
        self.undo_log.extend(later.undo_log);
        self.launches.extend(later.launches);
        self.unplaced.extend(later.unplaced);
    }

    /// Restores the index. Outcomes are undone in the reverse of the order in which they were made.
    pub fn undo(mut self, index: &mut PlanIndex<'_>) {
        self.undo_log.rewind(index, 0);
        (index.offerings.quotas, index.committed.coverage) = (self.quotas_before, self.coverage_before);
    }

    /// Fills in the plan's part about pending pods.
    pub fn write(mut self, index: &mut PlanIndex<'_>, namer: &mut Namer<'_>, plan: &mut Plan) {
        let known_pods = index.pods;
        let id = |pod: u32| known_pods[pod as usize].id.clone();
        self.launches.sort_by_key(|node| {
            (index.offerings.rows.table.variant(node.offering).pool_index, std::cmp::Reverse(node.offering))
        });
        plan.launches = self.launches.iter().map(|node| node.launch(index, namer)).collect();

        let mut placed: Vec<(u32, usize)> = self.undo_log.placed().collect();
        placed.sort_unstable();
        plan.placements = placed
            .into_iter()
            .map(|(pod, row)| Assignment { pod: id(pod), node: (&index.existing.nodes[row].node.name).into() })
            .collect();
        plan.order = self.undo_log.pods().map(id).collect();

        self.unplaced.sort_unstable();
        let mut known = AHashMap::new();
        for &pod in &self.unplaced {
            let group = index.group_of[pod as usize];
            let reason: &Text =
                known.entry(group).or_insert_with(|| reasons::why_unplaced(index, group, MaskId::ALL).into());
            plan.unschedulable.push(Unschedulable { pod: id(pod), reason: reason.clone() });
        }
        plan.audits.extend(audits(&self.launches, &self.undo_log, index));
    }
}

/// The drivers whose devices these pods claim.
fn drivers(index: &PlanIndex<'_>, pods: &[u32]) -> Vec<Text> {
    let fits = pods.iter().filter_map(|&pod| index.claims.fits.get(&index.group_of[pod as usize]));
    let mut drivers: Vec<Text> = fits.flat_map(|fit| &fit.drivers).cloned().collect();
    drivers.sort();
    drivers.dedup();
    drivers
}
