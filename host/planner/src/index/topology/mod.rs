//! Pod affinity, anti-affinity, topology spread and host ports, as counters.
//!
//! A rule about single nodes becomes a [`ConflictCounter`], which the packing core enforces. A *wide* rule,
//! over zones or any other label, is settled before packing: each pod that it concerns is pinned
//! to a domain, one pod after another, by the test that kube-scheduler would apply.

mod build;
mod matchers;

use std::rc::Rc;
use std::sync::Arc;

use ahash::AHashMap;
use smallvec::SmallVec;
use tenon_model::{TopologyConstraint, TopologyConstraintKind};
use tenon_pack::{ConflictCounters, Mask};

use super::rows::{Column, MaskId};

pub(crate) const NO_DOMAIN: u32 = u32::MAX;

/// A node's or an offering's domain for each of a pod's topology keys.
pub(crate) type Domains = SmallVec<[u32; 2]>;

/// The offerings that are in the same domain for each of a pod's topology keys.
pub(crate) type Cells = Rc<[(Domains, MaskId)]>;
/// By the offerings that were divided, and the topology keys.
pub(crate) type CellCache = AHashMap<(MaskId, SmallVec<[u32; 2]>), Cells>;

pub(crate) struct Topology<'a> {
    pub topology_keys: Vec<TopologyKey>,
    counters: Vec<Counter>,
    /// The terms of each of `ExistingNodes::shapes`.
    pub bound_terms: Vec<TopologyTerms<'a>>,
}

/// A division of nodes into domains by one label. A node that lacks the label, or that a spread rule
/// leaves out, is in none.
pub(crate) struct TopologyKey {
    pub offerings: Division,
    pub existing: Division,
    /// How many nodes each domain has, or is expected to get.
    pub nodes: Vec<u32>,
}

/// The domain of each row, of the offerings or of the nodes.
pub(crate) struct Division {
    column: Arc<Column>,
    counted: Arc<Mask>,
    /// For each of the column's values.
    domains: Vec<u32>,
}

impl Division {
    pub fn domain_of(&self, row: usize) -> u32 {
        if self.counted.contains(row) { self.domains[self.column.value_of(row) as usize] } else { NO_DOMAIN }
    }
}

/// The pods that one rule matches.
struct Counter {
    total: u32,
    /// By domain; empty for a rule about single nodes.
    members: Vec<u32>,
    /// By domain, the pods whose required anti-affinity keeps members away.
    repellers: Vec<u32>,
    live_only: bool,
}

/// A pod's part in the counters: those that count it, and those that its own rules read.
#[derive(Clone, Default)]
pub(crate) struct TopologyTerms<'a> {
    /// Indices into [`Topology::topology_keys`].
    pub topology_keys: SmallVec<[u32; 2]>,
    /// The wide counters that count the pod, each with the position of its key in `topology_keys`.
    pub memberships: Vec<(u32, usize)>,
    pub wide_rules: Vec<Rule<'a>>,
    pub node_affinities: Vec<Rule<'a>>,
    /// The counters of other pods' same-node affinity that count the pod.
    pub anchors: Vec<u32>,
    pub conflicts: ConflictCounters,
    /// The same, with preferences taken as rules.
    pub preferred_conflicts: ConflictCounters,
    /// Offerings to keep to, because of the DaemonSet pods on the others. A weight marks a preference.
    pub daemon_filters: Vec<(MaskId, Option<u32>)>,
}

#[derive(Clone, Copy)]
pub(crate) struct Rule<'a> {
    pub source: &'a TopologyConstraint,
    pub counter: u32,
    /// The position of its key in [`TopologyTerms::topology_keys`].
    pub key_position: usize,
    pub counts_self: bool,
    /// For affinity: the offerings on which a DaemonSet's pod would satisfy it.
    pub met_by_daemon: Option<MaskId>,
}

impl TopologyTerms<'_> {
    /// Whether the pod's validity, or another's, depends on it being placed as planned.
    pub fn is_entangled(&self) -> bool {
        !self.topology_keys.is_empty() || self.shares_a_node()
    }

    pub fn shares_a_node(&self) -> bool {
        !self.node_affinities.is_empty() || !self.anchors.is_empty()
    }
}

impl Topology<'_> {
    /// Counts a pod in (`change` 1) or out (-1).
    pub fn count(&mut self, terms: &TopologyTerms<'_>, domains: &[u32], terminating: bool, change: i32) {
        let apply = |count: &mut u32| *count = count.wrapping_add_signed(change);
        for &(counter, position) in terms.memberships.iter().filter(|(_, position)| domains[*position] != NO_DOMAIN) {
            let counter = &mut self.counters[counter as usize];
            if !(terminating && counter.live_only) {
                apply(&mut counter.total);
                apply(&mut counter.members[domains[position] as usize]);
            }
        }
        terms.anchors.iter().for_each(|&counter| apply(&mut self.counters[counter as usize].total));
        for rule in terms.wide_rules.iter().filter(|rule| rule.repels() && domains[rule.key_position] != NO_DOMAIN) {
            apply(&mut self.counters[rule.counter as usize].repellers[domains[rule.key_position] as usize]);
        }
    }

    pub fn domains_of_node(&self, terms: &TopologyTerms<'_>, row: usize) -> Domains {
        terms.topology_keys.iter().map(|&key| self.topology_keys[key as usize].existing.domain_of(row)).collect()
    }

    /// Whether a pod with required affinity may go first: nothing matches yet, but it would itself.
    pub fn may_seed(&self, terms: &TopologyTerms<'_>) -> bool {
        let mut required = terms.wide_rules.iter().chain(&terms.node_affinities).filter(|rule| rule.attracts());
        required.all(|rule| rule.counts_self && self.counters[rule.counter as usize].total == 0)
    }

    /// Whether the domain has a pod that the counter counts.
    pub fn has_member(&self, counter: u32, domain: u32) -> bool {
        self.counters[counter as usize].members.get(domain as usize).is_some_and(|count| *count > 0)
    }

    /// For each wide rule, the count that its skew is measured from. `fields` lists the domains to compare.
    pub fn floors(&self, terms: &TopologyTerms<'_>, fields: &[Domains]) -> Domains {
        let floor = |rule: &Rule<'_>| match rule.source.kind {
            TopologyConstraintKind::Spread(spread)
                if fields[rule.key_position].len() >= spread.min_domains as usize =>
            {
                let members = &self.counters[rule.counter as usize].members;
                fields[rule.key_position].iter().map(|&domain| members[domain as usize]).min().unwrap_or(0)
            }
            _ => 0,
        };
        terms.wide_rules.iter().map(floor).collect()
    }

    /// The weight of the preferences that these domains go against, or the rule that forbids them.
    /// The error is `None` for another pod's anti-affinity.
    pub fn judge<'r>(
        &self,
        terms: &TopologyTerms<'r>,
        floors: &[u32],
        domains: &[u32],
    ) -> Result<u32, Option<&'r TopologyConstraint>> {
        let repelled = |&(counter, position): &(u32, usize)| {
            self.counters[counter as usize].repellers.get(domains[position] as usize).is_some_and(|&count| count > 0)
        };
        if terms.memberships.iter().any(repelled) {
            return Err(None);
        }
        let mut penalty = 0;
        for (rule, floor) in terms.wide_rules.iter().zip(floors) {
            let members =
                self.counters[rule.counter as usize].members.get(domains[rule.key_position] as usize).copied();
            let holds = match rule.source.kind {
                TopologyConstraintKind::AntiAffinity => members.unwrap_or(0) == 0,
                TopologyConstraintKind::Affinity => {
                    members.is_some_and(|count| count > 0 || (rule.attracts() && self.may_seed(terms)))
                }
                TopologyConstraintKind::Spread(spread) => members
                    .is_some_and(|count| count + u32::from(rule.counts_self) <= floor.saturating_add(spread.max_skew)),
            };
            if !holds {
                penalty += rule.source.weight.ok_or(Some(rule.source))?;
            }
        }
        Ok(penalty)
    }

    /// How many pods the domains hold that this one would rather be apart from.
    pub fn soft_crowding(&self, terms: &TopologyTerms<'_>, domains: &[u32]) -> u32 {
        let is_soft =
            |rule: &&Rule<'_>| rule.source.weight.is_some() && rule.source.kind != TopologyConstraintKind::Affinity;
        let members =
            |rule: &Rule<'_>| self.counters[rule.counter as usize].members.get(domains[rule.key_position] as usize);
        terms.wide_rules.iter().filter(is_soft).filter_map(members).sum()
    }

    /// How many pods like this one the domains hold already. Fewer leaves more choice for later pods.
    pub fn crowding(&self, terms: &TopologyTerms<'_>, domains: &[u32]) -> u32 {
        let spread =
            terms.memberships.iter().map(|&(counter, position)| (&self.counters[counter as usize], domains[position]));
        spread
            .filter(|(counter, _)| counter.live_only)
            .filter_map(|(counter, domain)| counter.members.get(domain as usize))
            .sum()
    }
}

impl Rule<'_> {
    pub fn attracts(&self) -> bool {
        self.source.kind == TopologyConstraintKind::Affinity && self.source.weight.is_none()
    }

    pub fn repels(&self) -> bool {
        self.source.kind == TopologyConstraintKind::AntiAffinity && self.source.weight.is_none()
    }
}
