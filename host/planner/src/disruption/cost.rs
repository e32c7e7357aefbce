//! What a move costs in disruption, and so how much it must save.

use tenon_model::{Consolidation, Shape, keys};

use super::candidate::Candidate;
use super::pass::Pass;

/// Under `Balanced`, a move's share of the pool's price must be this much of its share of the disruption.
const BALANCE: f64 = 0.5;

/// Karpenter's measure of how much an eviction hurts: 1, shifted by deletion cost and priority.
pub(super) fn eviction_cost(shape: &Shape) -> f64 {
    let stated = shape.annotations.get(keys::DELETION_COST).and_then(|cost| cost.parse::<i32>().ok()).unwrap_or(0);
    (1.0 + f64::from(stated) / f64::from(1 << 27) + f64::from(shape.priority) / f64::from(1 << 25)).clamp(0.0, 10.0)
}

impl<'a> Pass<'_, 'a> {
    /// How much it hurts to move a node's pods.
    pub(super) fn disruption_cost(&self, row: usize) -> f64 {
        let bound_pods = self.index.existing.nodes[row].bound_pods.iter().filter_map(|bound_pod| bound_pod.pod);
        1.0 + bound_pods.filter(|pod| !pod.shape.is_node_owned()).map(|pod| eviction_cost(&pod.shape)).sum::<f64>()
    }

    /// What the nodes' pools require a move of them to save.
    pub(super) fn least_savings(&self, nodes: &[&Candidate<'a>]) -> f64 {
        let least = |candidate: &&Candidate<'a>| {
            let rules = &candidate.pool.disruption;
            let by_price = self.price(candidate) * rules.min_savings;
            let by_cost = self.prices_per_cost.get(&candidate.pool.name);
            by_cost.map_or(by_price, |rate| by_price.max(BALANCE * rate * self.disruption_cost(candidate.row)))
        };
        nodes.iter().map(least).sum()
    }

    /// Works out, for each `Balanced` pool, its price per unit of disruption cost.
    pub(super) fn weigh_balanced_pools(&mut self) {
        let pools = self.index.input.pool_offerings.iter().map(|offered| &offered.pool);
        for pool in pools.filter(|pool| pool.disruption.consolidation == Consolidation::Balanced) {
            let nodes = self.index.existing.nodes.iter().enumerate();
            let members = nodes.filter(|(_, it)| it.node.managed.as_ref().is_some_and(|it| it.pool == pool.name));
            let (price, cost) = members
                .fold((0.0, 0.0), |(price, cost), (row, it)| (price + it.price, cost + self.disruption_cost(row)));
            self.prices_per_cost.insert(&pool.name, price / f64::max(cost, 1.0));
        }
    }
}
