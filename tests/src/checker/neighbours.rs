//! kube-scheduler's filters that look at the pods on other nodes: InterPodAffinity and PodTopologySpread.

use std::collections::BTreeMap;

use tenon_model::{NamespaceLabels, Shape, TopologyConstraint, TopologyConstraintKind};

use super::matching::{concerns, meets_node_affinity, untolerated};
use super::{Guest, Host, Verdict, require};

/// A pod that is about to be bound to `target`, which is one of `hosts`.
pub(super) struct Arrival<'s, 'a> {
    pub shape: &'s Shape,
    pub target: &'s Host<'a>,
    pub hosts: &'s [Host<'a>],
    pub namespaces: &'s NamespaceLabels,
}

pub(super) fn required_rules(shape: &Shape) -> impl Iterator<Item = &TopologyConstraint> {
    shape.constraints.topology_constraints.iter().filter(|rule| rule.weight.is_none())
}

fn required(shape: &Shape, kind: TopologyConstraintKind) -> impl Iterator<Item = &TopologyConstraint> {
    required_rules(shape).filter(move |rule| rule.kind == kind)
}

impl<'s, 'a> Arrival<'s, 'a> {
    pub fn check(&self) -> Verdict {
        self.anti_affinity()?;
        self.affinity()?;
        self.spread()
    }

    fn everyone(&self) -> impl Iterator<Item = (&'s Host<'a>, &'s Guest<'a>)> {
        self.hosts.iter().flat_map(|host| host.guests.iter().map(move |guest| (host, guest)))
    }

    fn shares_domain(&self, rule: &TopologyConstraint, host: &Host<'_>) -> bool {
        let own = self.target.labels.get(&rule.topology_key);
        own.is_some() && own == host.labels.get(&rule.topology_key)
    }

    fn anti_affinity(&self) -> Verdict {
        for (host, guest) in self.everyone() {
            for (owner, other, whose) in [(self.shape, guest.shape, "its"), (guest.shape, self.shape, "another pod's")]
            {
                for rule in required(owner, TopologyConstraintKind::AntiAffinity) {
                    let clash = concerns(rule, other, self.namespaces) && self.shares_domain(rule, host);
                    require!(!clash, AntiAffinity, "{whose} rule on {} breaks on {}", rule.topology_key, host.name);
                }
            }
        }
        Ok(())
    }

    fn affinity(&self) -> Verdict {
        let rules: Vec<&TopologyConstraint> = required(self.shape, TopologyConstraintKind::Affinity).collect();
        if rules.is_empty() {
            return Ok(());
        }
        let has_key = |host: &Host<'_>, rule: &TopologyConstraint| host.labels.get(&rule.topology_key).is_some();
        require!(rules.iter().all(|rule| has_key(self.target, rule)), Affinity, "the node lacks a topology key");
        // Only a pod that matches every term counts towards any.
        let matches_all = |shape: &Shape| rules.iter().all(|rule| concerns(rule, shape, self.namespaces));
        let partners: Vec<&Host<'_>> = self
            .everyone()
            .filter(|(host, guest)| matches_all(guest.shape) && rules.iter().any(|rule| has_key(host, rule)))
            .map(|(host, _)| host)
            .collect();
        let goes_first = partners.is_empty() && matches_all(self.shape);
        for rule in &rules {
            let near = partners.iter().any(|host| self.shares_domain(rule, host));
            require!(near || goes_first, Affinity, "no pod with {} shares its {}", rule.selector, rule.topology_key);
        }
        Ok(())
    }

    fn spread(&self) -> Verdict {
        let spreads = || {
            required_rules(self.shape).filter_map(|rule| match rule.kind {
                TopologyConstraintKind::Spread(spread) => Some((rule, spread)),
                _ => None,
            })
        };
        let has_keys = |host: &Host<'_>| spreads().all(|(rule, _)| host.labels.get(&rule.topology_key).is_some());
        require!(has_keys(self.target), Spread, "the node lacks a topology key");
        for (rule, spread) in spreads() {
            let eligible = self.hosts.iter().filter(|host| {
                has_keys(host)
                    && (!spread.honours_affinity || meets_node_affinity(self.shape, host))
                    && (!spread.honours_taints || untolerated(self.shape, host).is_none())
            });
            let mut counts = BTreeMap::<Option<&str>, u32>::new();
            for host in eligible {
                let live = host.guests.iter().filter(|guest| guest.pod.is_none_or(|pod| !pod.terminating));
                *counts.entry(host.labels.get(&rule.topology_key)).or_default() +=
                    live.filter(|guest| concerns(rule, guest.shape, self.namespaces)).count() as u32;
            }
            let enough_domains = counts.len() >= spread.min_domains as usize;
            let least = counts.values().copied().min().filter(|_| enough_domains).unwrap_or(0);
            let domain = self.target.labels.get(&rule.topology_key);
            let after = counts[&domain] + u32::from(concerns(rule, self.shape, self.namespaces));
            require!(after - least <= spread.max_skew, Spread, "{domain:?} is too full among {counts:?}");
        }
        Ok(())
    }
}
