//! Counts pods by topology domain, for the required rules of spread, affinity and anti-affinity.

use ahash::AHashMap;
use tenon_model::{NamespaceLabels, Node, Shape, Spread, TopologyConstraint, TopologyConstraintKind};

use super::cache::{Cache, Guest};
use super::cause::{Cause, required, selects, tolerates};
use super::cohorts::{Cohort, Headcount, Headcounts};

/// Pods that are imagined on a node with the sign 1, or imagined away with -1.
pub(super) type Imagined<'a> = [(&'a Guest, i64)];

/// A number for each value of a topology key.
#[derive(Clone, Default)]
pub(super) struct Tally<'a>(pub AHashMap<&'a str, i64>);

impl<'a> Tally<'a> {
    /// Adds what `count` makes of the pods on each node.
    pub fn add(&mut self, cache: &'a Cache, pods: &Headcounts, key: &str, count: impl Fn(&Node, Headcount) -> i64) {
        for (&index, &headcount) in &pods.0 {
            let Some(node) = &cache.hosts[index].node else { continue };
            let count = count(node, headcount);
            if let Some(domain) = node.label(key).filter(|_| count != 0) {
                *self.0.entry(domain).or_default() += count;
            }
        }
    }

    pub fn get(&self, domain: &str) -> i64 {
        self.0.get(domain).copied().unwrap_or(0)
    }
}

/// The cohorts that a rule counts.
pub(super) fn selected<'a>(
    cache: &'a Cache,
    rule: &'a TopologyConstraint,
    namespaces: &'a NamespaceLabels,
) -> impl Iterator<Item = &'a Cohort> {
    cache.cohorts.sought_by(rule).into_iter().filter(move |cohort| selects(rule, &cohort.shape, namespaces))
}

/// Whether a spread counts the node and its pods.
pub(super) fn includes(spread: Spread, shape: &Shape, node: &Node) -> bool {
    (!spread.honours_affinity || shape.constraints.selects(|key| node.label(key)))
        && (!spread.honours_taints || tolerates(shape, node))
}

/// All that one pod's required rules need to know of the others, and theirs of it.
#[derive(Clone)]
pub(super) struct Topology<'a> {
    shape: &'a Shape,
    namespaces: &'a NamespaceLabels,
    rules: Vec<(&'a TopologyConstraint, Tally<'a>)>,
    /// By topology key: the pods whose anti-affinity keeps this one away.
    repelled: AHashMap<&'a str, Tally<'a>>,
}

impl<'a> Topology<'a> {
    pub fn new(cache: &'a Cache, shape: &'a Shape, namespaces: &'a NamespaceLabels) -> Self {
        let mut topology = Self { shape, namespaces, rules: Vec::new(), repelled: AHashMap::new() };
        for cohort in cache.cohorts.seeking(shape) {
            for rule in repelling(&cohort.shape, shape, namespaces) {
                let tally = topology.repelled.entry(&rule.topology_key).or_default();
                tally.add(cache, &cohort.hosts, &rule.topology_key, |_, pods| pods.all);
            }
        }
        topology.rules = required(shape).map(|rule| (rule, topology.tally(cache, rule))).collect();
        // A spread is filtered before any affinity.
        topology.rules.sort_by_key(|(rule, _)| !is_spread(rule));
        topology
    }

    pub fn is_repelled(&self) -> bool {
        !self.repelled.is_empty()
    }

    fn tally(&self, cache: &'a Cache, rule: &'a TopologyConstraint) -> Tally<'a> {
        let (key, mut tally) = (&*rule.topology_key, Tally::default());
        let cohorts = selected(cache, rule, self.namespaces);
        let TopologyConstraintKind::Spread(spread) = rule.kind else {
            let counted = cohorts.filter(|cohort| self.counts(rule, &cohort.shape));
            counted.for_each(|cohort| tally.add(cache, &cohort.hosts, key, |_, pods| pods.all));
            return tally;
        };
        let has_keys =
            |node: &Node| required(self.shape).all(|it| !is_spread(it) || node.label(&it.topology_key).is_some());
        let is_eligible = |node: &Node| has_keys(node) && includes(spread, self.shape, node);
        let selects_nodes =
            self.shape.constraints.node_affinity.is_some() || !self.shape.constraints.node_selector.0.is_empty();
        let has_other_keys = required(self.shape).any(|it| is_spread(it) && it.topology_key != rule.topology_key);
        if selects_nodes || has_other_keys || spread.honours_taints {
            tally
                .0
                .extend(cache.nodes().filter(|node| is_eligible(node)).filter_map(|node| Some((node.label(key)?, 0))));
        } else {
            tally.0.extend(cache.domains(key).map(|domain| (domain, 0)));
        }
        for cohort in cohorts {
            tally.add(cache, &cohort.hosts, key, |node, pods| if is_eligible(node) { pods.live } else { 0 });
        }
        tally
    }

    /// For affinity, a pod counts only if it meets every term.
    fn counts(&self, rule: &TopologyConstraint, other: &Shape) -> bool {
        match rule.kind {
            TopologyConstraintKind::Affinity => {
                required(self.shape).all(|it| it.kind != rule.kind || selects(it, other, self.namespaces))
            }
            _ => selects(rule, other, self.namespaces),
        }
    }

    pub fn check(&self, node: &Node, imagined: &Imagined<'_>) -> Result<(), Cause> {
        for (rule, tally) in &self.rules {
            let is_counted =
                |guest: &Guest| !(is_spread(rule) && guest.is_terminating) && self.counts(rule, &guest.shape);
            let domain = node.label(&rule.topology_key);
            let here = domain.map(|domain| {
                tally.get(domain) + imagined.iter().filter(|it| is_counted(it.0)).map(|it| it.1).sum::<i64>()
            });
            let is_own_kind = || self.counts(rule, self.shape);
            match (rule.kind, here) {
                (TopologyConstraintKind::Spread(_), None) => return Err(Cause::Spread),
                (TopologyConstraintKind::Spread(spread), Some(here)) => {
                    let most = here + i64::from(is_own_kind()) - i64::from(spread.max_skew);
                    let has_enough_domains = tally.0.len() >= spread.min_domains as usize;
                    let has_emptier = || tally.0.iter().any(|(other, count)| *count < most && Some(*other) != domain);
                    if most > 0 && (!has_enough_domains || has_emptier()) {
                        return Err(Cause::Spread);
                    }
                }
                // The first of a group of pods that want each other may go anywhere.
                (TopologyConstraintKind::Affinity, Some(..=0)) if tally.0.is_empty() && is_own_kind() => {}
                (TopologyConstraintKind::Affinity, None | Some(..=0)) => return Err(Cause::PodAffinity),
                (TopologyConstraintKind::AntiAffinity, Some(1..)) => return Err(Cause::PodAntiAffinity),
                _ => {}
            }
        }
        if self.repellers(node, imagined) > 0 { Err(Cause::PodAntiAffinity) } else { Ok(()) }
    }

    fn repellers(&self, node: &Node, imagined: &Imagined<'_>) -> i64 {
        let mut count = 0;
        for (key, tally) in &self.repelled {
            count += node.label(key).map_or(0, |domain| tally.get(domain));
        }
        for (guest, sign) in imagined {
            let rules = repelling(&guest.shape, self.shape, self.namespaces);
            count += sign * rules.filter(|rule| node.label(&rule.topology_key).is_some()).count() as i64;
        }
        count
    }
}

fn is_spread(rule: &TopologyConstraint) -> bool {
    matches!(rule.kind, TopologyConstraintKind::Spread(_))
}

/// The rules by which one pod keeps another away.
fn repelling<'a>(
    owner: &'a Shape,
    other: &'a Shape,
    namespaces: &'a NamespaceLabels,
) -> impl Iterator<Item = &'a TopologyConstraint> {
    required(owner).filter(|rule| rule.kind == TopologyConstraintKind::AntiAffinity && selects(rule, other, namespaces))
}
