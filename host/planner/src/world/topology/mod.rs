//! Pod affinity, anti-affinity, topology spread and host ports, as counters.
//!
//! A rule about single nodes becomes a [`Tally`], which the packing core enforces. A *wide* rule,
//! over zones or any other label, is settled before packing: each pod that it concerns is pinned
//! to a domain, one pod after another, by the test that kube-scheduler would apply.

mod build;
mod matchers;

use std::rc::Rc;

use ahash::AHashMap;
use smallvec::SmallVec;
use tenon_model::{PodRule, PodRuleKind};
use tenon_pack::Tallies;

use super::rows::MaskId;

pub(crate) const NO_DOMAIN: u32 = u32::MAX;

/// A place's domain on each of a profile's axes.
pub(crate) type Domains = SmallVec<[u32; 2]>;

/// The offerings that are in the same domain on each of a profile's axes.
pub(crate) type Cells = Rc<[(Domains, MaskId)]>;
/// By the offerings that were divided, and the axes.
pub(crate) type CellCache = AHashMap<(MaskId, SmallVec<[u32; 2]>), Cells>;

pub(crate) struct Topology<'a> {
    pub axes: Vec<Axis>,
    counters: Vec<Counter>,
    /// How each of the fleet's shapes counts.
    pub resident_links: Vec<Links<'a>>,
}

/// A division of nodes into domains by one label. A node that lacks the label, or that a spread rule
/// leaves out, is in none.
pub(crate) struct Axis {
    pub of_offering: Vec<u32>,
    pub of_node: Vec<u32>,
    /// How many nodes each domain has, or is expected to get.
    pub nodes: Vec<u32>,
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

/// A profile's part in the counters.
#[derive(Clone, Default)]
pub(crate) struct Links<'a> {
    pub axes: SmallVec<[u32; 2]>,
    /// The wide counters that count the pod, each with the position of its axis in `axes`.
    pub memberships: Vec<(u32, usize)>,
    pub wide_rules: Vec<Rule<'a>>,
    pub node_affinities: Vec<Rule<'a>>,
    /// The counters of other pods' same-node affinity that count the pod.
    pub anchors: Vec<u32>,
    pub tallies: Tallies,
    /// The same, with preferences taken as rules.
    pub preferred_tallies: Tallies,
    /// Offerings to keep to, because of the DaemonSet pods on the others. A weight marks a preference.
    pub daemon_filters: Vec<(MaskId, Option<u32>)>,
}

#[derive(Clone, Copy)]
pub(crate) struct Rule<'a> {
    pub source: &'a PodRule,
    pub counter: u32,
    /// The position of its axis in the profile's `axes`.
    pub axis: usize,
    pub counts_self: bool,
    /// For affinity: the offerings on which a DaemonSet's pod would satisfy it.
    pub met_by_daemon: Option<MaskId>,
}

impl Links<'_> {
    /// Whether the pod's validity, or another's, depends on it being placed as planned.
    pub fn is_entangled(&self) -> bool {
        !self.axes.is_empty() || self.shares_a_node()
    }

    pub fn shares_a_node(&self) -> bool {
        !self.node_affinities.is_empty() || !self.anchors.is_empty()
    }
}

impl Topology<'_> {
    /// Counts a pod in (`change` 1) or out (-1).
    pub fn count(&mut self, links: &Links<'_>, domains: &[u32], terminating: bool, change: i32) {
        let apply = |count: &mut u32| *count = count.wrapping_add_signed(change);
        for &(counter, axis) in links.memberships.iter().filter(|(_, axis)| domains[*axis] != NO_DOMAIN) {
            let counter = &mut self.counters[counter as usize];
            if !(terminating && counter.live_only) {
                apply(&mut counter.total);
                apply(&mut counter.members[domains[axis] as usize]);
            }
        }
        links.anchors.iter().for_each(|&counter| apply(&mut self.counters[counter as usize].total));
        for rule in links.wide_rules.iter().filter(|rule| rule.repels() && domains[rule.axis] != NO_DOMAIN) {
            apply(&mut self.counters[rule.counter as usize].repellers[domains[rule.axis] as usize]);
        }
    }

    pub fn domains_of_node(&self, links: &Links<'_>, row: usize) -> Domains {
        links.axes.iter().map(|&axis| self.axes[axis as usize].of_node[row]).collect()
    }

    /// Whether a pod with required affinity may go first: nothing matches yet, but it would itself.
    pub fn may_seed(&self, links: &Links<'_>) -> bool {
        let mut required = links.wide_rules.iter().chain(&links.node_affinities).filter(|rule| rule.attracts());
        required.all(|rule| rule.counts_self && self.counters[rule.counter as usize].total == 0)
    }

    /// For each wide rule, the count that its skew is measured from. `fields` lists the domains to compare.
    pub fn floors(&self, links: &Links<'_>, fields: &[Domains]) -> Domains {
        let floor = |rule: &Rule<'_>| match rule.source.kind {
            PodRuleKind::Spread(spread) if fields[rule.axis].len() >= spread.min_domains as usize => {
                let members = &self.counters[rule.counter as usize].members;
                fields[rule.axis].iter().map(|&domain| members[domain as usize]).min().unwrap_or(0)
            }
            _ => 0,
        };
        links.wide_rules.iter().map(floor).collect()
    }

    /// The weight of the preferences that these domains go against, or the rule that forbids them.
    /// The error is `None` for another pod's anti-affinity.
    pub fn judge<'r>(&self, links: &Links<'r>, floors: &[u32], domains: &[u32]) -> Result<u32, Option<&'r PodRule>> {
        let repelled = |&(counter, axis): &(u32, usize)| {
            self.counters[counter as usize].repellers.get(domains[axis] as usize).is_some_and(|&count| count > 0)
        };
        if links.memberships.iter().any(repelled) {
            return Err(None);
        }
        let mut penalty = 0;
        for (rule, floor) in links.wide_rules.iter().zip(floors) {
            let members = self.counters[rule.counter as usize].members.get(domains[rule.axis] as usize).copied();
            let holds = match rule.source.kind {
                PodRuleKind::AntiAffinity => members.unwrap_or(0) == 0,
                PodRuleKind::Affinity => {
                    members.is_some_and(|count| count > 0 || (rule.attracts() && self.may_seed(links)))
                }
                PodRuleKind::Spread(spread) => members
                    .is_some_and(|count| count + u32::from(rule.counts_self) <= floor.saturating_add(spread.max_skew)),
            };
            if !holds {
                penalty += rule.source.weight.ok_or(Some(rule.source))?;
            }
        }
        Ok(penalty)
    }

    /// How many pods like this one the domains hold already. Fewer leaves more choice for later pods.
    pub fn crowding(&self, links: &Links<'_>, domains: &[u32]) -> u32 {
        let spread = links.memberships.iter().map(|&(counter, axis)| (&self.counters[counter as usize], domains[axis]));
        spread
            .filter(|(counter, _)| counter.live_only)
            .filter_map(|(counter, domain)| counter.members.get(domain as usize))
            .sum()
    }
}

impl Rule<'_> {
    pub fn attracts(&self) -> bool {
        self.source.kind == PodRuleKind::Affinity && self.source.weight.is_none()
    }

    pub fn repels(&self) -> bool {
        self.source.kind == PodRuleKind::AntiAffinity && self.source.weight.is_none()
    }
}
