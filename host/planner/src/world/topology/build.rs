//! Finds the counters that the subjects need, and counts the pods that are already running.

use ahash::{AHashMap, RandomState};
use indexmap::IndexSet;
use tenon_model::{HostPort, Placement, PodRule, PodRuleKind, Shape, Snapshot, Text, keys};
use tenon_pack::{Tallies, Tally};

use super::matchers::{Matcher, Matchers};
use super::{Axis, Counter, Links, NO_DOMAIN, Rule, Topology};
use crate::world::rows::{Labelled, MaskId, Rows};
use crate::world::{Fleet, Market};

/// A label, with the offerings and the nodes that take part.
type AxisKey<'a> = (&'a Text, MaskId, MaskId);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum CounterKey<'a> {
    Wide {
        matcher: u32,
        axis: u32,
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
    axes: IndexSet<AxisKey<'a>, RandomState>,
    counters: IndexSet<CounterKey<'a>, RandomState>,
    counters_of_matcher: Vec<Vec<u32>>,
    port_counters: AHashMap<u16, Vec<u32>>,
    /// The counters of same-node affinity.
    attracting: IndexSet<u32, RandomState>,
}

/// A shape's own rules, each with its counter.
type Owned<'a> = Vec<(&'a PodRule, u32)>;

impl<'a> Topology<'a> {
    /// Returns the topology, and the links of each of `examples`.
    pub fn new(
        snapshot: &Snapshot<'a>,
        examples: &[&'a Shape],
        market: &mut Market,
        fleet: &mut Fleet<'a>,
    ) -> (Self, Vec<Links<'a>>) {
        let mut builder = Builder::default();
        let owned: Vec<Owned<'a>> =
            examples.iter().map(|shape| builder.own_rules(&shape.placement, market, fleet)).collect();
        // Of a running pod's rules, only required anti-affinity bears on others.
        let repelling = |shape: &&'a Shape| -> Owned<'a> {
            let rules = shape
                .placement
                .pod_rules
                .iter()
                .filter(|rule| rule.kind == PodRuleKind::AntiAffinity && rule.weight.is_none());
            rules.map(|rule| (rule, builder.counter(rule, &shape.placement, (MaskId::ALL, MaskId::ALL)))).collect()
        };
        let resident_owned: Vec<Owned<'a>> = fleet.shapes.iter().map(repelling).collect();

        let mut links: Vec<Links<'a>> =
            examples.iter().zip(&owned).map(|(shape, owned)| builder.links(shape, owned, snapshot)).collect();
        let resident_links: Vec<Links<'a>> = fleet
            .shapes
            .iter()
            .zip(&resident_owned)
            .map(|(shape, owned)| builder.links(shape, owned, snapshot))
            .collect();
        let daemons = &resident_links[resident_links.len() - snapshot.daemons.len()..];
        links.iter_mut().for_each(|links| meet_daemons(links, daemons, market));

        let axes: Vec<Axis> = builder.axes.iter().map(|&key| axis(key, market, fleet)).collect();
        let counter = |key: &CounterKey<'_>| {
            let (domains, live_only) = match *key {
                CounterKey::Wide { matcher, axis } => {
                    (axes[axis as usize].nodes.len(), builder.matchers.get(matcher).live_only)
                }
                _ => (0, false),
            };
            Counter { total: 0, members: vec![0; domains], repellers: vec![0; domains], live_only }
        };
        let mut topology =
            Self { counters: builder.counters.iter().map(counter).collect(), axes, resident_links: Vec::new() };
        for (row, node) in fleet.nodes.iter_mut().enumerate() {
            for resident in &node.residents {
                let links = &resident_links[resident.shape as usize];
                node.tallies.add(&links.tallies, 1);
                if links.is_entangled() {
                    let terminating = resident.pod.is_some_and(|pod| pod.terminating);
                    topology.count(links, &topology.domains_of_node(links, row), terminating, 1);
                }
            }
        }
        topology.resident_links = resident_links;
        (topology, links)
    }
}

impl<'a> Builder<'a> {
    fn own_rules(&mut self, placement: &'a Placement, market: &mut Market, fleet: &mut Fleet<'_>) -> Owned<'a> {
        for port in &placement.host_ports {
            if let (counter, true) = self.counters.insert_full(CounterKey::Port(port)) {
                self.port_counters.entry(port.port).or_default().push(counter as u32);
            }
        }
        let own = |rule: &'a PodRule| {
            let counted =
                (counted_rows(rule, placement, &mut market.rows), counted_rows(rule, placement, &mut fleet.rows));
            let counter = self.counter(rule, placement, counted);
            if rule.kind == PodRuleKind::Affinity && &*rule.topology_key == keys::HOSTNAME {
                self.attracting.insert(counter);
            }
            (rule, counter)
        };
        placement.pod_rules.iter().map(own).collect()
    }

    fn counter(&mut self, rule: &'a PodRule, placement: &'a Placement, counted: (MaskId, MaskId)) -> u32 {
        let attracts = |rule: &PodRule| rule.kind == PodRuleKind::Affinity && rule.weight.is_none();
        let term = |rule: &'a PodRule| (&rule.selector, &rule.namespaces);
        // kube-scheduler counts a pod towards required affinity only if it matches every term.
        let terms = if attracts(rule) {
            placement.pod_rules.iter().filter(|rule| attracts(rule)).map(term).collect()
        } else {
            [term(rule)].into()
        };
        let matcher = self.matchers.insert(Matcher { terms, live_only: matches!(rule.kind, PodRuleKind::Spread(_)) });
        let key = match &*rule.topology_key {
            keys::HOSTNAME => CounterKey::OnNode { matcher },
            _ => CounterKey::Wide {
                matcher,
                axis: self.axes.insert_full((&rule.topology_key, counted.0, counted.1)).0 as u32,
            },
        };
        let (counter, is_new) = self.counters.insert_full(key);
        self.counters_of_matcher.resize(self.matchers.len(), Vec::new());
        if is_new {
            self.counters_of_matcher[matcher as usize].push(counter as u32);
        }
        counter as u32
    }

    fn links(&self, shape: &'a Shape, owned: &Owned<'a>, snapshot: &Snapshot<'_>) -> Links<'a> {
        let mut links = Links::default();
        let matched = self.matchers.matching(shape, snapshot.namespaces);
        let counted_by: Vec<u32> = matched
            .into_iter()
            .flat_map(|matcher| self.counters_of_matcher[matcher as usize].iter().copied())
            .collect();
        let axis_position = |links: &mut Links<'_>, counter: u32| match self.counters[counter as usize] {
            CounterKey::Wide { axis, .. } => {
                Some(links.axes.iter().position(|&known| known == axis).unwrap_or_else(|| {
                    links.axes.push(axis);
                    links.axes.len() - 1
                }))
            }
            _ => None,
        };
        for &counter in &counted_by {
            match axis_position(&mut links, counter) {
                Some(axis) => links.memberships.push((counter, axis)),
                None => links.tallies.insert(Tally { counter, adds: 1, cap: Tally::NO_CAP }),
            }
            if self.attracting.contains(&counter) {
                links.anchors.push(counter);
            }
        }
        links.tallies.add(&self.port_tallies(&shape.placement.host_ports), 1);

        let mut preferred = Tallies::default();
        for &(source, counter) in owned {
            let (axis, counts_self) = (axis_position(&mut links, counter), counted_by.contains(&counter));
            let rule = Rule { source, counter, axis: axis.unwrap_or(0), counts_self, met_by_daemon: None };
            let tallies = if source.weight.is_none() { &mut links.tallies } else { &mut preferred };
            match (axis, source.kind) {
                (Some(_), _) => links.wide_rules.push(rule),
                (None, PodRuleKind::Affinity) => links.node_affinities.push(rule),
                (None, PodRuleKind::AntiAffinity) => {
                    tallies.insert(Tally { counter, adds: 0, cap: u32::from(counts_self) })
                }
                // A new node can always be an empty domain, so the skew is measured from zero.
                (None, PodRuleKind::Spread(spread)) => tallies.insert(Tally { counter, adds: 0, cap: spread.max_skew }),
            }
        }
        preferred.add(&links.tallies, 1);
        links.preferred_tallies = preferred;
        links
    }

    fn port_tallies(&self, ports: &[HostPort]) -> Tallies {
        let mut tallies = Tallies::default();
        for &counter in ports.iter().filter_map(|port| self.port_counters.get(&port.port)).flatten() {
            let CounterKey::Port(counted) = self.counters[counter as usize] else { continue };
            if tallies.get(counter).adds == 0 && ports.iter().any(|port| port.clashes_with(counted)) {
                tallies.insert(Tally {
                    counter,
                    adds: 1,
                    cap: if ports.contains(counted) { 1 } else { Tally::NO_CAP },
                });
            }
        }
        tallies
    }
}

/// The rows whose pods a rule counts. Spread leaves out nodes by its policies, and nodes that lack
/// the key of any spread rule of the same strength.
fn counted_rows<T: Labelled>(rule: &PodRule, placement: &Placement, rows: &mut Rows<T>) -> MaskId {
    let PodRuleKind::Spread(spread) = rule.kind else { return MaskId::ALL };
    let alike = |other: &&PodRule| {
        matches!(other.kind, PodRuleKind::Spread(_)) && other.weight.is_none() == rule.weight.is_none()
    };
    let keys = placement
        .pod_rules
        .iter()
        .filter(alike)
        .map(|other| &other.topology_key)
        .filter(|key| &***key != keys::HOSTNAME);
    let mut masks: Vec<MaskId> = keys.map(|key| rows.having(key)).collect();
    masks.extend(spread.honours_affinity.then(|| rows.selected_by(placement)));
    masks.extend(spread.honours_taints.then(|| rows.free_of(|taint| taint.repels(&placement.tolerations))));
    rows.all_of(masks)
}

fn axis((key, offerings, nodes): AxisKey<'_>, market: &mut Market, fleet: &mut Fleet<'_>) -> Axis {
    let mut domains = IndexSet::<Text, RandomState>::default();
    let mut divide = |column: &crate::world::rows::Column, counted: &tenon_pack::Mask| -> Vec<u32> {
        let ids: Vec<u32> = column
            .values
            .iter()
            .map(|value| value.clone().map_or(NO_DOMAIN, |value| domains.insert_full(value).0 as u32))
            .collect();
        column
            .rows
            .iter()
            .enumerate()
            .map(|(row, &value)| if counted.contains(row) { ids[value as usize] } else { NO_DOMAIN })
            .collect()
    };
    let of_offering = divide(&market.rows.column(key), market.rows.mask(offerings));
    let of_node = divide(&fleet.rows.column(key), fleet.rows.mask(nodes));
    let mut nodes = vec![0; domains.len()];
    of_node.iter().filter(|&&domain| domain != NO_DOMAIN).for_each(|&domain| nodes[domain as usize] += 1);
    Axis { of_offering, of_node, nodes }
}

/// Accounts for the DaemonSet pods that a new node will have before any other.
fn meet_daemons(links: &mut Links<'_>, daemons: &[Links<'_>], market: &mut Market) {
    if links.preferred_tallies.is_empty() && !links.is_entangled() {
        return;
    }
    for (daemon, runs_on) in daemons.iter().zip(market.daemons.clone()) {
        let counts = |links: &Links<'_>, counter: u32| links.memberships.iter().any(|&(known, _)| known == counter);
        let repels =
            |a: &Links<'_>, b: &Links<'_>| a.wide_rules.iter().any(|rule| rule.repels() && counts(b, rule.counter));
        if daemon.tallies.admits(&links.tallies) == 0 || repels(links, daemon) || repels(daemon, links) {
            links.daemon_filters.push((market.rows.not(runs_on), None));
            continue;
        }
        if daemon.tallies.admits(&links.preferred_tallies) == 0 {
            links.daemon_filters.push((market.rows.not(runs_on), Some(1)));
        }
        // The daemon takes one of the places that a hostname spread allows.
        for tally in daemon.tallies.iter().filter(|tally| tally.adds > 0) {
            let own = links.tallies.get(tally.counter);
            if own.cap != Tally::NO_CAP && own.cap > own.adds {
                let lowered = Tally { adds: 0, cap: own.cap - 1, ..own };
                links.tallies.insert(lowered);
                links.preferred_tallies.insert(lowered);
            }
        }
        for rule in links.node_affinities.iter_mut().filter(|rule| daemon.anchors.contains(&rule.counter)) {
            rule.met_by_daemon = Some(market.rows.any_of(rule.met_by_daemon.into_iter().chain([runs_on])));
        }
    }
}
