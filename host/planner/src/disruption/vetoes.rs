//! Puts a consolidation to the policies, and looks for a second best if they veto it.

use std::collections::BTreeSet;

use ahash::AHashMap;
use tenon_model::{Blocker, Condition, Disturbed, NodeName, PricedNode, Proposal, Requirement, Selector, Text, keys};

use super::blocker::Blocked;
use super::candidate::Candidate;
use super::consent::audit;
use super::pass::Pass;
use super::simulation::{Leeway, Simulation};

/// What a policy may have disliked about a destination, the likeliest first.
const TRAITS: [&str; 3] = [keys::CAPACITY_TYPE, keys::INSTANCE_FAMILY, keys::ZONE];

pub(super) struct Vetoes<'c, 'a> {
    /// The nodes with pods whose policies veto the move.
    pub nodes: Vec<(&'c Candidate<'a>, Blocked)>,
    /// Where those pods were to go.
    destinations: Vec<PricedNode>,
}

impl Vetoes<'_, '_> {
    /// Whether they only stand in for answers that are on their way.
    pub fn are_pending(&self) -> bool {
        self.destinations.is_empty()
    }
}

fn value_of<'n>(key: &str, node: &'n PricedNode) -> &'n str {
    match key {
        keys::CAPACITY_TYPE => &node.capacity_type,
        keys::ZONE => &node.zone,
        _ => node.instance_type.split('.').next().unwrap_or_default(),
    }
}

impl<'a> Pass<'_, 'a> {
    pub(super) fn vetoes<'c>(&mut self, simulation: &Simulation<'c, 'a>) -> Vetoes<'c, 'a> {
        let (known_pods, input, outcome) = (self.index.pods, self.index.input, &simulation.outcome);
        let homes: Vec<(u32, &'c Candidate<'a>)> = simulation
            .nodes
            .iter()
            .flat_map(|&candidate| candidate.pods.clone().map(move |pod| (pod, candidate)))
            .collect();
        let pods: Vec<Disturbed<'_>> =
            homes.iter().map(|(pod, it)| (known_pods[*pod as usize], &it.pool.name)).collect();
        let removed: Vec<PricedNode> = simulation.nodes.iter().map(|candidate| self.existing(candidate.row)).collect();
        let added: Vec<PricedNode> = outcome.launches.iter().map(|launch| self.added(launch.offering)).collect();
        let mut destination_of: AHashMap<u32, PricedNode> =
            outcome.undo_log.placed().map(|(pod, row)| (pod, self.existing(row))).collect();
        for (launch, node) in outcome.launches.iter().zip(&added) {
            destination_of.extend(launch.pods.iter().map(|&pod| (pod, node.clone())));
        }
        let destinations: Vec<PricedNode> = homes.iter().map(|(pod, _)| destination_of[pod].clone()).collect();
        let savings_per_hour = simulation.stated_savings;
        let proposal = Proposal {
            removed: &removed,
            added: &added,
            savings_per_hour,
            pods: &pods,
            destinations: &destinations,
            recent_evictions: &input.history.recent_evictions,
            leaving: &self.eviction_limits.leaving,
        };

        let mut vetoes = Vetoes { nodes: Vec::new(), destinations: Vec::new() };
        for objection in self.policies.review_consolidation(self.now, &proposal, self.index.facts) {
            if objection.audit {
                self.plan.audits.push(audit(&objection, &format!("would veto saving ${savings_per_hour:.4} an hour")));
                continue;
            }
            for &position in &objection.pods {
                let (pod, candidate) = homes[position];
                vetoes.destinations.extend((!objection.is_pending).then(|| destinations[position].clone()));
                if vetoes.nodes.iter().all(|(known, _)| known.row != candidate.row) {
                    vetoes
                        .nodes
                        .push((candidate, Blocked::pod(known_pods[pod as usize], Blocker::from(&objection), None)));
                }
            }
        }
        vetoes
    }

    /// A policy does not say what it disliked. So each of these avoids one trait of the vetoed destinations, and the last
    /// keeps to the zones that the pods are in.
    pub(super) fn other_leeways(&mut self, vetoes: &Vetoes<'_, 'a>) -> Vec<Leeway> {
        let avoiding = |key: &'static str| {
            let values = vetoes.destinations.iter().map(|it| value_of(key, it)).filter(|it| *it != keys::ON_DEMAND);
            let values: Vec<Text> = BTreeSet::from_iter(values).into_iter().map(Text::from).collect();
            (!values.is_empty()).then_some((key, Condition::NotIn(values)))
        };
        let homes = BTreeSet::from_iter(vetoes.nodes.iter().filter_map(|(it, _)| it.node.labels.text(keys::ZONE)));
        let leaves_them = vetoes.destinations.iter().any(|it| !homes.contains(&it.zone));
        let staying = leaves_them.then(|| (keys::ZONE, Condition::In(homes.into_iter().cloned().collect())));
        let leeway = |(key, condition): (&str, Condition)| {
            let selector = Selector(vec![Requirement { key: key.into(), condition }]);
            Leeway {
                nodes: self.index.existing.rows.matching(&selector),
                offerings: self.index.offerings.rows.matching(&selector),
            }
        };
        TRAITS.into_iter().filter_map(avoiding).chain(staying).map(leeway).collect()
    }

    pub(super) fn existing(&self, row: usize) -> PricedNode {
        let it = &self.index.existing.nodes[row];
        let label = |key: &str| it.node.labels.text(key).cloned();
        PricedNode {
            name: it.node.name.clone(),
            pool: it.node.managed.as_ref().map(|managed| managed.pool.clone()).unwrap_or_default(),
            instance_type: label(keys::INSTANCE_TYPE).unwrap_or_default(),
            zone: label(keys::ZONE).unwrap_or_default(),
            capacity_type: label(keys::CAPACITY_TYPE).unwrap_or_else(|| keys::ON_DEMAND.into()),
            price_per_hour: it.price,
            created_at: it.node.created_at,
        }
    }

    pub(super) fn added(&self, row: usize) -> PricedNode {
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
