//! Finds the counters that the pods to place need, and counts the pods that are already running.

use std::sync::Arc;

use ahash::{AHashMap, RandomState};
use indexmap::IndexSet;
use tenon_model::{
    HostPort, PlanInput, SchedulingConstraints, Shape, Text, TopologyConstraint, TopologyConstraintKind, keys,
};
use tenon_pack::{ConflictCounter, ConflictCounters, Mask};

use super::matchers::{Matcher, Matchers};
use super::{Counter, Division, NO_DOMAIN, Rule, Topology, TopologyKey, TopologyTerms};
use crate::grouping::distinct;
use crate::index::rows::{Column, Labelled, MaskId, Rows};
use crate::index::{ExistingNodes, OfferingIndex};

/// A label, with the offerings and the nodes that take part.
type KeyIdentity<'a> = (&'a Text, MaskId, MaskId);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum CounterKey<'a> {
    Wide {
        matcher: u32,
        topology_key: u32,
    },
    OnNode {
        matcher: u32,
    },
    /// Counts the pods that take a host port which clashes with this one.
    Port(&'a HostPort),
}

#[derive(Default)]
struct Builder<'a> {
    matchers: Matchers<'a>,
    topology_keys: IndexSet<KeyIdentity<'a>, RandomState>,
    counters: IndexSet<CounterKey<'a>, RandomState>,
    counters_of_matcher: Vec<Vec<u32>>,
    port_counters: AHashMap<u16, Vec<u32>>,
    /// The counters of same-node affinity.
    attracting: IndexSet<u32, RandomState>,
}

/// A shape's own rules, each with its counter.
type Owned<'a> = Vec<(&'a TopologyConstraint, u32)>;

impl<'a> Topology<'a> {
    /// Returns the topology, and the terms of each of `examples`.
    pub fn new(
        input: &PlanInput<'a>,
        examples: &[&'a Shape],
        offerings: &mut OfferingIndex,
        existing: &mut ExistingNodes<'a>,
    ) -> (Self, Vec<TopologyTerms<'a>>) {
        let mut builder = Builder::default();
        let constraints = examples.iter().map(|shape| &*shape.constraints);
        let (constraints, constraints_of) = distinct(constraints, |it| std::ptr::from_ref(*it));
        let owned: Vec<Owned<'a>> =
            constraints.into_iter().map(|it| builder.own_rules(it, offerings, existing)).collect();
        // Of a running pod's rules, only required anti-affinity bears on others.
        let repelling = |shape: &&'a Shape| -> Owned<'a> {
            let rules = shape
                .constraints
                .topology_constraints
                .iter()
                .filter(|rule| rule.kind == TopologyConstraintKind::AntiAffinity && rule.weight.is_none());
            rules.map(|rule| (rule, builder.counter(rule, &shape.constraints, (MaskId::ALL, MaskId::ALL)))).collect()
        };
        let bound_owned: Vec<Owned<'a>> = existing.shapes.iter().map(repelling).collect();

        let owned = constraints_of.into_iter().map(|position| &owned[position as usize]);
        let mut terms: Vec<TopologyTerms<'a>> =
            examples.iter().zip(owned).map(|(shape, owned)| builder.terms(shape, owned, input)).collect();
        let bound_terms: Vec<TopologyTerms<'a>> =
            existing.shapes.iter().zip(&bound_owned).map(|(shape, owned)| builder.terms(shape, owned, input)).collect();
        let daemons = &bound_terms[bound_terms.len() - input.daemons.len()..];
        terms.iter_mut().for_each(|terms| meet_daemons(terms, daemons, offerings));

        let topology_keys: Vec<TopologyKey> =
            builder.topology_keys.iter().map(|&key| topology_key(key, offerings, existing)).collect();
        let counter = |key: &CounterKey<'_>| {
            let (domains, live_only) = match *key {
                CounterKey::Wide { matcher, topology_key } => {
                    (topology_keys[topology_key as usize].nodes.len(), builder.matchers.get(matcher).live_only)
                }
                _ => (0, false),
            };
            Counter { total: 0, members: vec![0; domains], repellers: vec![0; domains], live_only }
        };
        let mut topology =
            Self { counters: builder.counters.iter().map(counter).collect(), topology_keys, bound_terms: Vec::new() };
        for (row, node) in existing.nodes.iter_mut().enumerate() {
            for bound_pod in &node.bound_pods {
                let terms = &bound_terms[bound_pod.shape as usize];
                node.conflicts.add(&terms.conflicts, 1);
                if terms.is_entangled() {
                    let terminating = bound_pod.pod.is_some_and(|pod| pod.terminating);
                    topology.count(terms, &topology.domains_of_node(terms, row), terminating, 1);
                }
            }
        }
        topology.bound_terms = bound_terms;
        (topology, terms)
    }
}

impl<'a> Builder<'a> {
    fn own_rules(
        &mut self,
        constraints: &'a SchedulingConstraints,
        offerings: &mut OfferingIndex,
        existing: &mut ExistingNodes<'_>,
    ) -> Owned<'a> {
        for port in &constraints.host_ports {
            if let (counter, true) = self.counters.insert_full(CounterKey::Port(port)) {
                self.port_counters.entry(port.port).or_default().push(counter as u32);
            }
        }
        let own = |rule: &'a TopologyConstraint| {
            let counted = (
                counted_rows(rule, constraints, &mut offerings.rows),
                counted_rows(rule, constraints, &mut existing.rows),
            );
            let counter = self.counter(rule, constraints, counted);
            if rule.kind == TopologyConstraintKind::Affinity && &*rule.topology_key == keys::HOSTNAME {
                self.attracting.insert(counter);
            }
            (rule, counter)
        };
        constraints.topology_constraints.iter().map(own).collect()
    }

    fn counter(
        &mut self,
        rule: &'a TopologyConstraint,
        constraints: &'a SchedulingConstraints,
        counted: (MaskId, MaskId),
    ) -> u32 {
        let attracts =
            |rule: &TopologyConstraint| rule.kind == TopologyConstraintKind::Affinity && rule.weight.is_none();
        let term = |rule: &'a TopologyConstraint| (&rule.selector, &rule.namespaces);
        // kube-scheduler counts a pod towards required affinity only if it matches every term.
        let terms = if attracts(rule) {
            constraints.topology_constraints.iter().filter(|rule| attracts(rule)).map(term).collect()
        } else {
            [term(rule)].into()
        };
        let matcher =
            self.matchers.insert(Matcher { terms, live_only: matches!(rule.kind, TopologyConstraintKind::Spread(_)) });
        let key = match &*rule.topology_key {
            keys::HOSTNAME => CounterKey::OnNode { matcher },
            _ => CounterKey::Wide {
                matcher,
                topology_key: self.topology_keys.insert_full((&rule.topology_key, counted.0, counted.1)).0 as u32,
            },
        };
        let (counter, is_new) = self.counters.insert_full(key);
        self.counters_of_matcher.resize(self.matchers.len(), Vec::new());
        if is_new {
            self.counters_of_matcher[matcher as usize].push(counter as u32);
        }
        counter as u32
    }

    fn terms(&self, shape: &'a Shape, owned: &Owned<'a>, input: &PlanInput<'_>) -> TopologyTerms<'a> {
        let mut terms = TopologyTerms::default();
        let matched = self.matchers.matching(shape, input.namespaces);
        let counted_by: Vec<u32> = matched
            .into_iter()
            .flat_map(|matcher| self.counters_of_matcher[matcher as usize].iter().copied())
            .collect();
        let key_position = |terms: &mut TopologyTerms<'_>, counter: u32| match self.counters[counter as usize] {
            CounterKey::Wide { topology_key, .. } => {
                Some(terms.topology_keys.iter().position(|&known| known == topology_key).unwrap_or_else(|| {
                    terms.topology_keys.push(topology_key);
                    terms.topology_keys.len() - 1
                }))
            }
            _ => None,
        };
        for &counter in &counted_by {
            match key_position(&mut terms, counter) {
                Some(position) => terms.memberships.push((counter, position)),
                None => terms.conflicts.insert(ConflictCounter { counter, adds: 1, cap: ConflictCounter::NO_CAP }),
            }
            if self.attracting.contains(&counter) {
                terms.anchors.push(counter);
            }
        }
        terms.conflicts.add(&self.port_conflicts(&shape.constraints.host_ports), 1);

        let mut preferred = ConflictCounters::default();
        for &(source, counter) in owned {
            let (position, counts_self) = (key_position(&mut terms, counter), counted_by.contains(&counter));
            let rule = Rule { source, counter, key_position: position.unwrap_or(0), counts_self, met_by_daemon: None };
            let conflicts = if source.weight.is_none() { &mut terms.conflicts } else { &mut preferred };
            match (position, source.kind) {
                (Some(_), _) => terms.wide_rules.push(rule),
                (None, TopologyConstraintKind::Affinity) => terms.node_affinities.push(rule),
                (None, TopologyConstraintKind::AntiAffinity) => {
                    conflicts.insert(ConflictCounter { counter, adds: 0, cap: u32::from(counts_self) })
                }
                // A new node can always be an empty domain, so the skew is measured from zero.
                (None, TopologyConstraintKind::Spread(spread)) => {
                    conflicts.insert(ConflictCounter { counter, adds: 0, cap: spread.max_skew })
                }
            }
        }
        preferred.add(&terms.conflicts, 1);
        terms.preferred_conflicts = preferred;
        terms
    }

    fn port_conflicts(&self, ports: &[HostPort]) -> ConflictCounters {
        let mut conflicts = ConflictCounters::default();
        for &counter in ports.iter().filter_map(|port| self.port_counters.get(&port.port)).flatten() {
            let CounterKey::Port(counted) = self.counters[counter as usize] else { continue };
            if conflicts.get(counter).adds == 0 && ports.iter().any(|port| port.clashes_with(counted)) {
                conflicts.insert(ConflictCounter {
                    counter,
                    adds: 1,
                    cap: if ports.contains(counted) { 1 } else { ConflictCounter::NO_CAP },
                });
            }
        }
        conflicts
    }
}

/// The rows whose pods a rule counts. Spread leaves out nodes by its policies, and nodes that lack
/// the key of any spread rule of the same strength.
fn counted_rows<T: Labelled>(
    rule: &TopologyConstraint,
    constraints: &SchedulingConstraints,
    rows: &mut Rows<T>,
) -> MaskId {
    let TopologyConstraintKind::Spread(spread) = rule.kind else { return MaskId::ALL };
    let alike = |other: &&TopologyConstraint| {
        matches!(other.kind, TopologyConstraintKind::Spread(_)) && other.weight.is_none() == rule.weight.is_none()
    };
    let keys = constraints
        .topology_constraints
        .iter()
        .filter(alike)
        .map(|other| &other.topology_key)
        .filter(|key| &***key != keys::HOSTNAME);
    let mut masks: Vec<MaskId> = keys.map(|key| rows.having(key)).collect();
    masks.extend(spread.honours_affinity.then(|| rows.selected_by(constraints)));
    masks.extend(spread.honours_taints.then(|| rows.free_of(|taint| taint.repels(&constraints.tolerations))));
    rows.all_of(masks)
}

fn topology_key(
    (key, counted, nodes): KeyIdentity<'_>,
    offerings: &mut OfferingIndex,
    existing: &mut ExistingNodes<'_>,
) -> TopologyKey {
    let mut domains = IndexSet::<Text, RandomState>::default();
    let mut divide = |column: Arc<Column>, counted: &Arc<Mask>| {
        let domain = |value: &Option<Text>| value.clone().map_or(NO_DOMAIN, |it| domains.insert_full(it).0 as u32);
        Division { domains: column.values.iter().map(domain).collect(), column, counted: counted.clone() }
    };
    let of_offerings = divide(offerings.rows.column(key), offerings.rows.mask(counted));
    let of_nodes = divide(existing.rows.column(key), existing.rows.mask(nodes));
    let mut nodes = vec![0; domains.len()];
    let occupied = (0..existing.nodes.len()).map(|row| of_nodes.domain_of(row));
    occupied.filter(|&domain| domain != NO_DOMAIN).for_each(|domain| nodes[domain as usize] += 1);
    TopologyKey { offerings: of_offerings, existing: of_nodes, nodes }
}

/// Accounts for the DaemonSet pods that a new node will have before any other.
fn meet_daemons(terms: &mut TopologyTerms<'_>, daemons: &[TopologyTerms<'_>], offerings: &mut OfferingIndex) {
    if terms.preferred_conflicts.is_empty() && !terms.is_entangled() {
        return;
    }
    for (daemon, runs_on) in daemons.iter().zip(offerings.daemons.clone()) {
        let counts =
            |terms: &TopologyTerms<'_>, counter: u32| terms.memberships.iter().any(|&(known, _)| known == counter);
        let repels = |a: &TopologyTerms<'_>, b: &TopologyTerms<'_>| {
            a.wide_rules.iter().any(|rule| rule.repels() && counts(b, rule.counter))
        };
        if daemon.conflicts.admits(&terms.conflicts) == 0 || repels(terms, daemon) || repels(daemon, terms) {
            terms.daemon_filters.push((offerings.rows.not(runs_on), None));
            continue;
        }
        if daemon.conflicts.admits(&terms.preferred_conflicts) == 0 {
            terms.daemon_filters.push((offerings.rows.not(runs_on), Some(1)));
        }
        // The daemon takes one of the places that a hostname spread allows.
        for conflict in daemon.conflicts.iter().filter(|conflict| conflict.adds > 0) {
            let own = terms.conflicts.get(conflict.counter);
            if own.cap != ConflictCounter::NO_CAP && own.cap > own.adds {
                let lowered = ConflictCounter { adds: 0, cap: own.cap - 1, ..own };
                terms.conflicts.insert(lowered);
                terms.preferred_conflicts.insert(lowered);
            }
        }
        for rule in terms.node_affinities.iter_mut().filter(|rule| daemon.anchors.contains(&rule.counter)) {
            rule.met_by_daemon = Some(offerings.rows.any_of(rule.met_by_daemon.into_iter().chain([runs_on])));
        }
    }
}
