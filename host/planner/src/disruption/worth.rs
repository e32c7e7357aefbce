//! Whether a consolidation is worth its evictions, to the pools and to the teams.

use tenon_model::{Blocker, Disturbed, NodeName, PricedNode, Proposal, keys};

use super::blocker::Blocked;
use super::candidate::Candidate;
use super::consent::audit;
use super::pass::Pass;
use super::simulation::Simulation;

impl<'a> Pass<'_, 'a> {
    /// Drops the alternatives that, if launched, could leave the move saving less than it must.
    pub(super) fn keep_cheap_alternatives(&self, simulation: &mut Simulation<'_, 'a>) {
        let listing = &self.index.offerings.rows.table;
        let slack = simulation.savings_per_hour - self.least_savings(&simulation.nodes);
        let markup = 1.0 + slack / simulation.outcome.cost(self.index).max(f64::MIN_POSITIVE);
        // A pool with `minValues` has said that finding capacity matters more.
        for launch in
            simulation.outcome.launches.iter_mut().filter(|it| listing.pool(it.offering).min_values.is_empty())
        {
            let ceiling = listing.offering(launch.offering).price * markup;
            launch.alternatives.retain(|&row| listing.offering(row).price < ceiling);
        }
    }

    /// The nodes with pods whose policies veto the move.
    pub(super) fn vetoes<'c>(&mut self, simulation: &Simulation<'c, 'a>) -> Vec<(&'c Candidate<'a>, Blocked)> {
        let (known_pods, input) = (self.index.pods, self.index.input);
        let homes: Vec<(u32, &'c Candidate<'a>)> = simulation
            .nodes
            .iter()
            .flat_map(|&candidate| candidate.pods.clone().map(move |pod| (pod, candidate)))
            .collect();
        let pods: Vec<Disturbed<'_>> =
            homes.iter().map(|(pod, it)| (known_pods[*pod as usize], &it.pool.name)).collect();
        let removed: Vec<PricedNode> = simulation.nodes.iter().map(|candidate| self.removed(candidate)).collect();
        let added: Vec<PricedNode> =
            simulation.outcome.launches.iter().map(|launch| self.added(launch.offering)).collect();
        let (savings_per_hour, recent_evictions) = (simulation.savings_per_hour, &input.history.recent_evictions);
        let proposal = Proposal { removed: &removed, added: &added, savings_per_hour, pods: &pods, recent_evictions };

        let mut vetoed: Vec<(&'c Candidate<'a>, Blocked)> = Vec::new();
        for objection in self.policies.review_consolidation(self.now, &proposal, input.namespaces) {
            if objection.audit {
                self.plan.audits.push(audit(&objection, &format!("would veto saving ${savings_per_hour:.4} an hour")));
                continue;
            }
            for (pod, candidate) in objection.pods.iter().map(|&position| homes[position]) {
                if vetoed.iter().all(|(known, _)| known.row != candidate.row) {
                    vetoed.push((candidate, Blocked::pod(known_pods[pod as usize], Blocker::from(&objection), None)));
                }
            }
        }
        vetoed
    }

    fn removed(&self, candidate: &Candidate<'_>) -> PricedNode {
        let label = |key: &str| candidate.node.labels.text(key).cloned();
        PricedNode {
            name: candidate.node.name.clone(),
            pool: candidate.pool.name.clone(),
            instance_type: label(keys::INSTANCE_TYPE).unwrap_or_default(),
            zone: label(keys::ZONE).unwrap_or_default(),
            capacity_type: label(keys::CAPACITY_TYPE).unwrap_or_else(|| keys::ON_DEMAND.into()),
            price_per_hour: self.price(candidate),
            created_at: candidate.node.created_at,
        }
    }

    fn added(&self, row: usize) -> PricedNode {
        let listing = &self.index.offerings.rows.table;
        let offering = listing.offering(row);
        PricedNode {
            name: NodeName::default(),
            pool: listing.pool(row).name.clone(),
            instance_type: listing.node_type(row).instance.name.clone(),
            zone: listing.variant(row).offered.zone(offering).cloned().unwrap_or_default(),
            capacity_type: offering.capacity_type.as_str().into(),
            price_per_hour: offering.price,
            created_at: None,
        }
    }
}
