//! The scores of kube-scheduler's default profile, but for image locality. Each runs from 0 to 100.

use ahash::{AHashMap, AHashSet};
use tenon_model::{
    Effect, NamespaceLabels, Node, Shape, Spread, Taint, TopologyConstraint, TopologyConstraintKind, keys,
};

use super::cache::{Cache, Host, basics, scored};
use super::cause::selects;
use super::cohorts::{Headcounts, affinity_terms};
use super::topology::{Tally, includes, selected};

const BEST: i64 = 100;

/// Each node's weighted sum.
pub(super) fn totals(cache: &Cache, shape: &Shape, namespaces: &NamespaceLabels, hosts: &[(&Host, &Node)]) -> Vec<i64> {
    let nodes: Vec<&Node> = hosts.iter().map(|(_, node)| *node).collect();
    let (need, scored_need) = (basics(&shape.requests), scored(&shape.requests));
    let mut totals: Vec<i64> =
        hosts.iter().map(|(host, _)| least_allocated(host, scored_need) + balance(host, [need[0], need[1]])).collect();
    let weighted = [
        (3, soft_taints(shape, &nodes)),
        (2, preferred_nodes(shape, &nodes)),
        (2, soft_spread(cache, shape, namespaces, &nodes)),
        (2, preferred_pods(cache, shape, namespaces, &nodes)),
    ];
    for (weight, scores) in weighted {
        totals.iter_mut().zip(scores.unwrap_or_default()).for_each(|(total, score)| *total += weight * score);
    }
    totals
}

fn least_allocated(host: &Host, need: [i64; 2]) -> i64 {
    let free = |index: usize| {
        let left = (host.allocatable[index] - host.scored[index] - need[index]).max(0);
        left * BEST / host.allocatable[index].max(1)
    };
    (free(0) + free(1)) / 2
}

/// Favours the node on which CPU and memory would be used most evenly.
fn balance(host: &Host, need: [i64; 2]) -> i64 {
    if need == [0, 0] {
        return 0;
    }
    let used =
        |index: usize| ((host.requested[index] + need[index]) as f64 / host.allocatable[index].max(1) as f64).min(1.0);
    ((1.0 - (used(0) - used(1)).abs() / 2.0) * BEST as f64) as i64
}

/// Here and below, `None` means that all nodes score the same.
fn share_of_most(counts: Vec<i64>) -> Option<Vec<i64>> {
    let most = counts.iter().copied().max().filter(|most| *most > 0)?;
    Some(counts.into_iter().map(|count| BEST * count / most).collect())
}

fn soft_taints(shape: &Shape, nodes: &[&Node]) -> Option<Vec<i64>> {
    let deters = |taint: &&Taint| {
        taint.effect == Effect::PreferNoSchedule && !taint.is_tolerated_by(&shape.constraints.tolerations)
    };
    if nodes.iter().all(|node| node.taints.is_empty()) {
        return None;
    }
    let counts = nodes.iter().map(|node| node.taints.iter().filter(deters).count() as i64);
    Some(share_of_most(counts.collect())?.into_iter().map(|share| BEST - share).collect())
}

fn preferred_nodes(shape: &Shape, nodes: &[&Node]) -> Option<Vec<i64>> {
    let terms = Some(&shape.constraints.node_preferences).filter(|terms| !terms.is_empty())?;
    let weight = |node: &&Node| {
        let met = terms.iter().filter(|(_, term)| term.matches_by(|key| node.label(key)));
        met.map(|(weight, _)| i64::from(*weight)).sum()
    };
    share_of_most(nodes.iter().map(weight).collect())
}

/// A spread that is only preferred, with the pods that it counts.
struct SoftSpread<'a> {
    key: &'a str,
    spread: Spread,
    counted: Vec<&'a Headcounts>,
}

/// A pod that states no spread at all is spread among the pods of its ReplicaSet or StatefulSet.
fn default_spreads<'a>(cache: &'a Cache, shape: &Shape) -> Vec<SoftSpread<'a>> {
    if !shape.is_replicated() {
        return Vec::new();
    }
    let siblings = cache.cohorts.siblings(shape);
    let spread = |(key, max_skew)| SoftSpread {
        key,
        spread: Spread { max_skew, min_domains: 1, honours_affinity: true, honours_taints: false },
        counted: Vec::from_iter(siblings),
    };
    [(keys::HOSTNAME, 3), (keys::ZONE, 5)].map(spread).into()
}

fn soft_spread(cache: &Cache, shape: &Shape, namespaces: &NamespaceLabels, nodes: &[&Node]) -> Option<Vec<i64>> {
    let (mut spreads, mut is_stated) = (Vec::new(), false);
    for rule in &shape.constraints.topology_constraints {
        let TopologyConstraintKind::Spread(spread) = rule.kind else { continue };
        is_stated = true;
        if rule.weight.is_some() {
            let counted = selected(cache, rule, namespaces).map(|cohort| &cohort.hosts).collect();
            spreads.push(SoftSpread { key: &rule.topology_key, spread, counted });
        }
    }
    let spreads = Some(if is_stated { spreads } else { default_spreads(cache, shape) }).filter(|it| !it.is_empty())?;
    let is_ranked = |node: &Node| !is_stated || spreads.iter().all(|it| node.label(it.key).is_some());

    // How crowded each node's domains are, or `None` if it lacks a key.
    let mut crowding: Vec<Option<f64>> = nodes.iter().map(|node| is_ranked(node).then_some(0.0)).collect();
    for SoftSpread { key, spread, counted } in &spreads {
        let mut tally = Tally::default();
        let is_counted = |node: &Node| is_ranked(node) && includes(*spread, shape, node);
        for headcounts in counted {
            tally.add(cache, headcounts, key, |node, pods| if is_counted(node) { pods.live } else { 0 });
        }
        let ranked = nodes.iter().filter(|node| is_ranked(node));
        let domains = match *key {
            keys::HOSTNAME => ranked.count(),
            _ => ranked.map(|node| node.label(key)).collect::<AHashSet<_>>().len(),
        };
        let weight = (domains as f64 + 2.0).ln();
        for (sum, node) in crowding.iter_mut().zip(nodes) {
            if let (Some(sum), Some(domain)) = (sum, node.label(key)) {
                *sum += tally.get(domain) as f64 * weight + f64::from(spread.max_skew - 1);
            }
        }
    }
    let rounded = || crowding.iter().map(|sum| sum.map(|sum| sum.round() as i64));
    let (least, most) = (rounded().flatten().min()?, rounded().flatten().max()?);
    let score = |sum: i64| if most == 0 { BEST } else { BEST * (most + least - sum) / most };
    Some(rounded().map(|sum| sum.map_or(0, score)).collect())
}

/// The pod's own preferences count, and also those of the pods that are there.
fn preferred_pods(cache: &Cache, shape: &Shape, namespaces: &NamespaceLabels, nodes: &[&Node]) -> Option<Vec<i64>> {
    let own = affinity_terms(shape)
        .filter(|term| term.weight.is_some())
        .flat_map(|term| selected(cache, term, namespaces).map(move |cohort| (term, cohort)));
    let theirs = cache
        .cohorts
        .seeking(shape)
        .into_iter()
        .flat_map(|cohort| affinity_terms(&cohort.shape).map(move |term| (term, cohort)))
        .filter(|(term, _)| selects(term, shape, namespaces));
    let mut tallies: AHashMap<&str, Tally<'_>> = AHashMap::new();
    for (term, cohort) in own.chain(theirs).filter(|(term, _)| pull(term) != 0) {
        let key = &*term.topology_key;
        tallies.entry(key).or_default().add(cache, &cohort.hosts, key, |_, pods| pods.all * pull(term));
    }
    if tallies.is_empty() {
        return None;
    }
    let sum = |node: &&Node| tallies.iter().filter_map(|(key, tally)| Some(tally.get(node.label(key)?))).sum();
    let sums: Vec<i64> = nodes.iter().map(sum).collect();
    let least = sums.iter().copied().min()?;
    share_of_most(sums.into_iter().map(|sum| sum - least).collect())
}

fn pull(term: &TopologyConstraint) -> i64 {
    match term.kind {
        TopologyConstraintKind::Affinity => term.weight.map_or(1, i64::from),
        _ => -term.weight.map_or(0, i64::from),
    }
}
