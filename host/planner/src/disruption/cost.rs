//! What a move costs, and so how much it must save.

use jiff::Timestamp;
use tenon_model::{Consolidation, Pod, Shape, after, keys};

use super::candidate::Candidate;
use super::pass::Pass;
use super::prospect::{LEAST_DOLLARS, Prospect};
use crate::accounts::{weight_of, weight_with_claims};

/// The resources of accelerators' device plugins begin so.
const ACCELERATOR_DOMAINS: [&str; 6] =
    ["nvidia.com/", "amd.com/", "habana.ai/", "aws.amazon.com/neuron", "xilinx.com/", "qualcomm.com/"];
/// Under `Balanced`, a move's share of the pool's price must be this much of its share of the disruption.
const BALANCE: f64 = 0.5;
/// These evictions count as so many of an ordinary replica.
const LONE_REPLICA: f64 = 2.0;
const MOVED_LATELY: f64 = 1.5;
/// On a node whose move has failed lately, they may be for nothing.
const FAILED_LATELY: f64 = 3.0;
/// A priority with this many more digits adds one eviction.
const DIGITS_OF_PRIORITY: f64 = 6.0;
/// For about this many hours, a replacement and the node that it replaces are both paid for.
const OVERLAP: f64 = 0.05;

/// Karpenter's measure of how much an eviction hurts: 1, shifted by deletion cost and priority.
pub(super) fn eviction_cost(shape: &Shape) -> f64 {
    let stated = shape.annotations.get(keys::DELETION_COST).and_then(|cost| cost.parse::<i32>().ok()).unwrap_or(0);
    (1.0 + f64::from(stated) / f64::from(1 << 27) + f64::from(shape.priority) / f64::from(1 << 25)).clamp(0.0, 10.0)
}

/// What a move of the group must save an hour, if its replacements cost so much.
pub(super) fn least_savings(group: &[&Prospect<'_, '_>], replacements: f64) -> f64 {
    let shortest = group.iter().map(|it| it.lasting_hours).fold(f64::INFINITY, f64::min);
    let repayment = group.iter().map(|it| it.repayment()).sum::<f64>() + replacements * OVERLAP / shortest;
    repayment.max(group.iter().map(|it| it.floor).sum()).max(LEAST_DOLLARS)
}

/// Whether the pod starts from nothing if it is evicted.
fn loses_its_work(shape: &Shape) -> bool {
    matches!(shape.owner_kind(), None | Some("Job"))
}

impl<'a> Pass<'_, 'a> {
    fn pods_of(&self, candidate: &Candidate<'a>) -> &'a [&'a Pod] {
        &self.index.pods[candidate.pods.start as usize..candidate.pods.end as usize]
    }

    fn weight(&self, pod: &Pod) -> f64 {
        weight_with_claims(&pod.shape, self.index.input.devices)
    }

    /// Whether the node has accelerators, and none of its pods asks for one.
    pub(super) fn has_idle_accelerators(&self, candidate: &Candidate<'a>) -> bool {
        let instance = candidate.node.label(keys::INSTANCE_TYPE).and_then(|name| self.index.input.catalog.get(name));
        let is_device = |name: &str| ACCELERATOR_DOMAINS.iter().any(|domain| name.starts_with(domain));
        let uses_one =
            |pod: &&Pod| pod.shape.has_claims() || pod.shape.requests.iter().any(|(name, _)| is_device(name));
        instance.is_some_and(|it| it.gpus.count + it.accelerators.count > 0)
            && !self.pods_of(candidate).iter().any(uses_one)
    }

    /// The node's evictions, with that of an ordinary replica as one.
    pub(super) fn hurt(&self, candidate: &Candidate<'a>) -> f64 {
        let of_pod = |pod: &&Pod| {
            let by_priority = 1.0 + f64::from(pod.shape.priority.max(1)).log10() / DIGITS_OF_PRIORITY;
            let standing = self.workload_counts.of_pod(pod);
            let lone = if standing.is_alone && !loses_its_work(&pod.shape) { LONE_REPLICA } else { 1.0 };
            let moved = if standing.was_moved { MOVED_LATELY } else { 1.0 };
            eviction_cost(&pod.shape) * by_priority * lone * moved
        };
        let has_failed = candidate
            .managed
            .move_failed_at
            .is_some_and(|at| self.now < after(at, super::workload_counts::MOVED_LATELY));
        self.pods_of(candidate).iter().map(of_pod).sum::<f64>() * if has_failed { FAILED_LATELY } else { 1.0 }
    }

    /// When the evictions and failed moves so far will all have ceased to make moves dearer.
    pub(super) fn hurt_ends_at(&self, candidates: &[&Candidate<'a>]) -> Option<Timestamp> {
        let evicted_at = self.index.input.history.recent_evictions.last().map(|it| it.at);
        let latest = candidates.iter().filter_map(|it| it.managed.move_failed_at).chain(evicted_at).max()?;
        Some(after(latest, super::workload_counts::MOVED_LATELY)).filter(|&at| self.now < at && !candidates.is_empty())
    }

    /// In dollars, what it would cost to do again the work that the node's pods would lose. They are worth `price` an hour.
    pub(super) fn lost_work(&self, candidate: &Candidate<'a>, price: f64) -> f64 {
        let pods = self.pods_of(candidate);
        let hours = |pod: &Pod| pod.started_at.map_or(0.0, |at| self.now.duration_since(at).as_secs_f64() / 3600.0);
        let losing = pods.iter().filter(|pod| loses_its_work(&pod.shape) && eviction_cost(&pod.shape) > 0.0);
        let work: f64 = losing.map(|pod| self.weight(pod) * hours(pod).max(0.0)).sum();
        if work == 0.0 { 0.0 } else { price * work / pods.iter().map(|pod| self.weight(pod)).sum::<f64>() }
    }

    /// The share of the node's allocatable resources, weighed by price, that its pods do not request.
    pub(super) fn unused_share(&self, candidate: &Candidate<'a>) -> f64 {
        let requested: f64 = self.pods_of(candidate).iter().map(|pod| self.weight(pod)).sum();
        (1.0 - requested / weight_of(&candidate.node.allocatable)).max(0.0)
    }

    /// What the node's pool requires a move of it to save.
    pub(super) fn floor(&self, candidate: &Candidate<'a>) -> f64 {
        let by_price = self.price(candidate) * candidate.pool.disruption.min_savings;
        let by_cost = self.prices_per_cost.get(&candidate.pool.name);
        by_cost.map_or(by_price, |rate| by_price.max(BALANCE * rate * self.disruption_cost(candidate.row)))
    }

    /// As Karpenter measures it for `Balanced`.
    fn disruption_cost(&self, row: usize) -> f64 {
        let bound_pods = self.index.existing.nodes[row].bound_pods.iter().filter_map(|bound_pod| bound_pod.pod);
        1.0 + bound_pods.filter(|pod| !pod.shape.is_node_owned()).map(|pod| eviction_cost(&pod.shape)).sum::<f64>()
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
