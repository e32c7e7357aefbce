//! What a move costs, and so how much it must save.

use jiff::Timestamp;
use tenon_model::{Consolidation, Pod, after, keys};

use super::candidate::Candidate;
use super::eviction_terms::{EvictionTerms, eviction_cost};
use super::pass::Pass;
use super::prospect::{LEAST_DOLLARS, Prospect};
use crate::accounts::weight_of;

/// The resources of accelerators' device plugins begin so.
const ACCELERATOR_DOMAINS: [&str; 6] =
    ["nvidia.com/", "amd.com/", "habana.ai/", "aws.amazon.com/neuron", "xilinx.com/", "qualcomm.com/"];
/// Under `Balanced`, a move's share of the pool's price must be this much of its share of the disruption.
const BALANCE: f64 = 0.5;
/// These evictions count as so many of an ordinary replica.
const MOVED_LATELY: f64 = 1.5;
/// On a node whose move has failed lately, they may be for nothing.
const FAILED_LATELY: f64 = 3.0;
/// For about this many hours, a replacement and the node that it replaces are both paid for.
const OVERLAP: f64 = 0.05;

/// What a move of the group must save an hour, if its replacements cost so much.
pub(super) fn least_savings(group: &[&Prospect<'_, '_>], replacements: f64) -> f64 {
    let shortest = group.iter().map(|it| it.lasting_hours).fold(f64::INFINITY, f64::min);
    let repayment = group.iter().map(|it| it.repayment()).sum::<f64>() + replacements * OVERLAP / shortest;
    repayment.max(group.iter().map(|it| it.floor).sum()).max(LEAST_DOLLARS)
}

impl<'a> Pass<'_, 'a> {
    fn pods_of(&self, candidate: &Candidate<'a>) -> &'a [&'a Pod] {
        &self.index.pods[candidate.pods.start as usize..candidate.pods.end as usize]
    }

    /// The node's pods, each with the terms of its eviction.
    pub(super) fn evictions(
        &self,
        candidate: &Candidate<'a>,
    ) -> impl Iterator<Item = (&'a Pod, &EvictionTerms)> + use<'_, 'a> {
        let groups = &self.index.group_of[candidate.pods.start as usize..candidate.pods.end as usize];
        self.pods_of(candidate).iter().zip(groups).map(|(&pod, &group)| (pod, &self.eviction_terms[group as usize]))
    }

    fn requested(&self, candidate: &Candidate<'a>) -> f64 {
        self.evictions(candidate).map(|(_, terms)| terms.weight).sum()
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
        let of_pod = |(pod, terms): (&Pod, &EvictionTerms)| {
            terms.hurt * if terms.may_have_moved && self.workload_counts.was_moved(pod) { MOVED_LATELY } else { 1.0 }
        };
        let has_failed = candidate
            .managed
            .move_failed_at
            .is_some_and(|at| self.now < after(at, super::workload_counts::MOVED_LATELY));
        self.evictions(candidate).map(of_pod).sum::<f64>() * if has_failed { FAILED_LATELY } else { 1.0 }
    }

    /// When the evictions and failed moves so far will all have ceased to make moves dearer.
    pub(super) fn hurt_ends_at(&self, candidates: &[&Candidate<'a>]) -> Option<Timestamp> {
        let evicted_at = self.index.input.history.recent_evictions.last().map(|it| it.at);
        let latest = candidates.iter().filter_map(|it| it.managed.move_failed_at).chain(evicted_at).max()?;
        Some(after(latest, super::workload_counts::MOVED_LATELY)).filter(|&at| self.now < at && !candidates.is_empty())
    }

    /// In dollars, what it would cost to do again the work that the node's pods would lose. They are worth `price` an hour.
    pub(super) fn lost_work(&self, candidate: &Candidate<'a>, price: f64) -> f64 {
        let hours = |pod: &Pod| pod.started_at.map_or(0.0, |at| self.now.duration_since(at).as_secs_f64() / 3600.0);
        let losing = self.evictions(candidate).filter(|(_, terms)| terms.loses_work);
        let work: f64 = losing.map(|(pod, terms)| terms.weight * hours(pod).max(0.0)).sum();
        if work == 0.0 { 0.0 } else { price * work / self.requested(candidate) }
    }

    /// The share of the node's allocatable resources, weighed by price, that its pods do not request.
    pub(super) fn unused_share(&self, candidate: &Candidate<'a>) -> f64 {
        (1.0 - self.requested(candidate) / weight_of(&candidate.node.allocatable)).max(0.0)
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
