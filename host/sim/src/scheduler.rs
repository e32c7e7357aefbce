//! kube-scheduler in small: its filters, its nominations, and its preference for the emptiest node.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use tenon_model::{
    AnyOf, Effect, HostPort, Node, NodeName, PodRecord, Shape, Taint, Text, TopologyConstraint, TopologyConstraintKind,
    Volume, keys,
};

use crate::World;
use crate::scheduler_cache::{Cohort, Load, basics, required};

/// For one topology key: the domains that a pod may use, or those that it may not.
struct Domains<'a> {
    key: &'a Text,
    listed: BTreeSet<&'a str>,
    are_allowed: bool,
}

impl World {
    pub(crate) fn schedule(&mut self) {
        while std::mem::take(&mut self.scheduler.has_changed) && !self.scheduler.queue.is_empty() {
            self.scheduler.loads.retain(|_, load| load.is_known || load.used != [0; 3] || load.promised != [0; 3]);
            let mut hopeless: Vec<Arc<Shape>> = Vec::new();
            for id in self.scheduler.queue.iter().map(|key| key.2.clone()).collect::<Vec<_>>() {
                let it = &self.pods[&id];
                let is_hopeless =
                    it.nominated.is_none() && hopeless.iter().any(|shape| Arc::ptr_eq(shape, &it.pod.shape));
                if let Some(node) = Some(it).filter(|_| !is_hopeless).and_then(|it| self.choose(it)) {
                    self.bind(&id, node);
                    continue;
                }
                if !is_hopeless && it.nominated.is_none() {
                    hopeless.push(it.pod.shape.clone());
                }
                let is_coming = |node: &Node| node.taints.iter().any(|taint| &*taint.key == keys::UNREGISTERED_TAINT);
                let nominated = it.nominated.clone().filter(|node| self.nodes.get(node).is_some_and(is_coming));
                if !it.unschedulable || nominated != it.nominated {
                    self.edit_pod(&id, &it.uid.clone(), |it| (it.unschedulable, it.nominated) = (true, nominated));
                }
            }
        }
    }

    fn choose(&self, it: &PodRecord) -> Option<NodeName> {
        let (shape, need) = (&*it.pod.shape, basics(&it.pod.shape.requests));
        if shape.constraints.unsupported.is_some() {
            return None;
        }
        let domains = std::cell::LazyCell::new(|| self.domains(shape));
        let passes_filters = |name: &NodeName| {
            let node = &self.nodes[name];
            let is_in_domain = |it: &Domains<'_>| match node.label(it.key) {
                Some(domain) => it.listed.contains(domain) == it.are_allowed,
                None => !it.are_allowed,
            };
            self.suits(shape, node) && domains.iter().all(is_in_domain)
        };
        let room = |(name, load): (&NodeName, &Load)| {
            let own = if it.nominated.as_ref() == Some(name) { need } else { [0; 3] };
            let left = |index: usize| {
                load.allocatable[index] - load.used[index] - load.promised[index] + own[index] - need[index]
            };
            let share = |index: usize| left(index) * 1000 / load.allocatable[index].max(1);
            (load.is_known && (0..3).all(|index| left(index) >= 0)).then(|| share(0) + share(1))
        };
        let nominated = it.nominated.as_ref().and_then(|name| self.scheduler.loads.get_key_value(name));
        if let Some((name, _)) = nominated.filter(|&entry| room(entry).is_some() && passes_filters(entry.0)) {
            return Some(name.clone());
        }
        let scored = self.scheduler.loads.iter().filter_map(|entry| Some((room(entry)?, Reverse(entry.0))));
        let mut best_first: std::collections::BinaryHeap<_> = scored.collect();
        let is_shunned = |name: &&NodeName| {
            let shuns = |taint: &Taint| {
                taint.effect == Effect::PreferNoSchedule && !taint.is_tolerated_by(&shape.constraints.tolerations)
            };
            self.nodes[*name].taints.iter().any(shuns)
        };
        let mut feasible =
            std::iter::from_fn(|| best_first.pop()).map(|(_, name)| name.0).filter(|name| passes_filters(name));
        let first = feasible.next()?;
        Some(if is_shunned(&first) { feasible.find(|name| !is_shunned(name)).unwrap_or(first) } else { first }.clone())
    }

    /// The filters that concern one node alone.
    fn suits(&self, shape: &Shape, node: &Node) -> bool {
        let constraints = &shape.constraints;
        let others = || self.bound_pods(&node.name).map(|it| &it.pod.shape);
        let has_room = |(name, amount): (&Text, i64)| {
            [keys::CPU, keys::MEMORY, keys::PODS].contains(&&**name)
                || amount + others().map(|other| other.requests.get(name)).sum::<i64>() <= node.allocatable.get(name)
        };
        let is_free =
            |port: &HostPort| !others().flat_map(|other| &other.constraints.host_ports).any(|it| it.clashes_with(port));
        let is_reachable = |volume: &Volume| {
            let selects_node = |terms: &AnyOf| terms.0.iter().any(|term| term.matches_by(|key| node.label(key)));
            self.resources
                .storage
                .attachment(&shape.namespace, volume)
                .is_ok_and(|it| it.node_affinity.is_none_or(selects_node))
        };
        node.ready
            && !node.deleting
            && !node.taints.iter().any(|taint| taint.repels(&constraints.tolerations))
            && constraints.selects(|key| node.label(key))
            && shape.requests.iter().all(has_room)
            && constraints.host_ports.iter().all(is_free)
            && constraints.volumes.iter().all(is_reachable)
    }

    fn rule_selects(&self, rule: &TopologyConstraint, shape: &Shape) -> bool {
        let label = |key: &str| self.resources.namespaces.get(&shape.namespace, key);
        let is_near = rule.namespaces.names.contains(&shape.namespace)
            || rule.namespaces.selector.as_ref().is_some_and(|selector| selector.matches_by(label));
        is_near && rule.selector.matches(&shape.labels)
    }

    fn domains<'a>(&'a self, shape: &'a Shape) -> Vec<Domains<'a>> {
        let cohorts_by_namespace = &self.scheduler.cohorts_by_namespace;
        let occupied = |cohort: &'a Cohort, key: &'a Text| {
            cohort.nodes.iter().filter_map(move |(name, &count)| {
                self.nodes.get(name).and_then(|node| Some((node, node.label(key)?, count)))
            })
        };
        let mut all = Vec::new();
        for cohort in
            self.scheduler.repellers.iter().map(|(namespace, address)| &cohorts_by_namespace[namespace][address])
        {
            for rule in required(&cohort.shape)
                .filter(|it| it.kind == TopologyConstraintKind::AntiAffinity && self.rule_selects(it, shape))
            {
                let listed = occupied(cohort, &rule.topology_key).map(|(_, domain, _)| domain).collect();
                all.push(Domains { key: &rule.topology_key, listed, are_allowed: false });
            }
        }
        for rule in required(shape) {
            let key = &rule.topology_key;
            let is_searched = |name: &Text| rule.namespaces.selector.is_some() || rule.namespaces.names.contains(name);
            let cohorts = cohorts_by_namespace
                .iter()
                .filter(|(namespace, _)| is_searched(namespace))
                .flat_map(|(_, it)| it.values());
            let selected =
                cohorts.filter(|cohort| self.rule_selects(rule, &cohort.shape)).flat_map(|it| occupied(it, key));
            let TopologyConstraintKind::Spread(spread) = rule.kind else {
                let listed: BTreeSet<&str> = selected.map(|(_, domain, _)| domain).collect();
                let is_first = listed.is_empty() && self.rule_selects(rule, shape);
                all.push(Domains {
                    key,
                    listed,
                    are_allowed: rule.kind == TopologyConstraintKind::Affinity && !is_first,
                });
                continue;
            };
            let counts_node = |node: &Node| {
                (!spread.honours_affinity || shape.constraints.selects(|key| node.label(key)))
                    && !(spread.honours_taints
                        && node.taints.iter().any(|taint| taint.repels(&shape.constraints.tolerations)))
            };
            let eligible = self.nodes.values().filter(|node| counts_node(node)).filter_map(|node| node.label(key));
            let mut counts: BTreeMap<&str, i32> = BTreeMap::new();
            eligible.for_each(|domain| _ = counts.insert(domain, 0));
            selected
                .filter(|(node, ..)| counts_node(node))
                .for_each(|(_, domain, count)| *counts.entry(domain).or_default() += count);
            let least =
                counts.values().copied().min().filter(|_| counts.len() >= spread.min_domains as usize).unwrap_or(0);
            let most = least + spread.max_skew as i32 - i32::from(self.rule_selects(rule, shape));
            let listed = counts.into_iter().filter(|(_, count)| *count <= most).map(|(domain, _)| domain).collect();
            all.push(Domains { key, listed, are_allowed: true });
        }
        all
    }
}
