//! Where the bound pods of each shape are, indexed so that a rule looks only at the shapes that it might concern.

use std::collections::BTreeMap;
use std::sync::Arc;

use ahash::{AHashMap, AHashSet, RandomState};
use tenon_model::{Condition, Shape, Text, TopologyConstraint, TopologyConstraintKind};

/// The bound pods of one shape.
pub(super) struct Cohort {
    pub shape: Arc<Shape>,
    pub hosts: Headcounts,
}

/// By the host's index. A host without pods has no entry.
#[derive(Default)]
pub(super) struct Headcounts(pub BTreeMap<usize, Headcount>);

/// Affinity counts terminating pods, and spread does not.
#[derive(Clone, Copy, Default)]
pub(super) struct Headcount {
    pub all: i64,
    pub live: i64,
}

/// Only sums are taken of them, so their order does not matter.
#[derive(Default)]
pub(super) struct Cohorts {
    /// By the shape's address.
    all: AHashMap<usize, Cohort>,
    /// Addresses, by the hash of a [`Trait`].
    by_trait: AHashMap<u64, AHashSet<usize>>,
    /// The pods of each ReplicaSet or StatefulSet, by [`Self::set_of`]. A StatefulSet has a shape for every pod.
    by_set: AHashMap<u64, Headcounts>,
    hasher: RandomState,
}

/// What a cohort can be found by.
#[derive(Hash)]
enum Trait<'a> {
    Namespace(&'a str),
    Label(&'a str, &'a str),
    /// One of its affinity terms selects only pods of this namespace, and with this label. `None` stands for any.
    Seeks(Option<&'a str>, Option<(&'a str, &'a str)>),
}

pub(super) fn affinity_terms(shape: &Shape) -> impl Iterator<Item = &TopologyConstraint> {
    shape.constraints.topology_constraints.iter().filter(|rule| !matches!(rule.kind, TopologyConstraintKind::Spread(_)))
}

fn sole_namespace(rule: &TopologyConstraint) -> Option<&str> {
    match (&rule.namespaces.selector, &rule.namespaces.names[..]) {
        (None, [only]) => Some(only),
        _ => None,
    }
}

/// The labels that a pod needs for the rule to select it, each with its possible values.
fn needed_labels(rule: &TopologyConstraint) -> impl Iterator<Item = (&str, &[Text])> {
    rule.selector.0.iter().filter_map(|it| match &it.condition {
        Condition::In(values) => Some((&*it.key, &values[..])),
        _ => None,
    })
}

fn traits(shape: &Shape) -> Vec<Trait<'_>> {
    let mut traits = vec![Trait::Namespace(&shape.namespace)];
    traits.extend(shape.labels.iter().map(|(key, value)| Trait::Label(key, value)));
    for term in affinity_terms(shape) {
        let seeks = |label| Trait::Seeks(sole_namespace(term), label);
        match needed_labels(term).last() {
            Some((key, values)) => traits.extend(values.iter().map(|value| seeks(Some((key, &**value))))),
            None => traits.push(seeks(None)),
        }
    }
    traits
}

impl Headcounts {
    /// Says whether any pod is left.
    fn count(&mut self, host: usize, sign: i64, is_terminating: bool) -> bool {
        let count = self.0.entry(host).or_default();
        count.all += sign;
        count.live += if is_terminating { 0 } else { sign };
        if count.all == 0 {
            self.0.remove(&host);
        }
        !self.0.is_empty()
    }
}

impl Cohorts {
    /// Adds a pod with the sign 1, and removes it with -1.
    pub fn count(&mut self, shape: &Arc<Shape>, host: usize, sign: i64, is_terminating: bool) {
        if let Some(set) = self.set_of(shape)
            && !self.by_set.entry(set).or_default().count(host, sign, is_terminating)
        {
            self.by_set.remove(&set);
        }
        let address = Arc::as_ptr(shape).addr();
        let hashes = || traits(shape).into_iter().map(|it| self.hasher.hash_one(it));
        let cohort = self.all.entry(address).or_insert_with(|| {
            hashes().for_each(|hash| _ = self.by_trait.entry(hash).or_default().insert(address));
            Cohort { shape: shape.clone(), hosts: Headcounts::default() }
        });
        if !cohort.hosts.count(host, sign, is_terminating) {
            self.all.remove(&address);
            for hash in hashes() {
                if self.by_trait.get_mut(&hash).is_some_and(|it| it.remove(&address) && it.is_empty()) {
                    self.by_trait.remove(&hash);
                }
            }
        }
    }

    pub fn in_namespace(&self, namespace: &str) -> Vec<&Cohort> {
        self.with_any([Trait::Namespace(namespace)])
    }

    /// Where the pods of its ReplicaSet or StatefulSet are.
    pub fn siblings(&self, shape: &Shape) -> Option<&Headcounts> {
        self.by_set.get(&self.set_of(shape)?)
    }

    /// A hash of what tells its ReplicaSet or StatefulSet from others.
    fn set_of(&self, shape: &Shape) -> Option<u64> {
        let revision = shape.is_in_a_replica_set().then(|| shape.revision());
        shape.is_replicated().then(|| self.hasher.hash_one((&shape.namespace, &shape.owner, revision)))
    }

    /// Those that the rule selects, and some others.
    pub fn sought_by(&self, rule: &TopologyConstraint) -> Vec<&Cohort> {
        let by_label =
            needed_labels(rule).map(|(key, values)| Vec::from_iter(values.iter().map(|it| Trait::Label(key, it))));
        let ways = by_label.chain(sole_namespace(rule).map(|it| vec![Trait::Namespace(it)]));
        let size = |way: &Vec<Trait<'_>>| way.iter().filter_map(|it| self.having(it)).map(|it| it.len()).sum::<usize>();
        ways.min_by_key(size).map_or_else(|| self.all.values().collect(), |way| self.with_any(way))
    }

    /// Those with an affinity term that selects such a pod, and some others.
    pub fn seeking(&self, shape: &Shape) -> Vec<&Cohort> {
        let labels = shape.labels.iter().map(|(key, value)| Some((&**key, &**value))).chain([None]);
        self.with_any(labels.flat_map(|label| [Some(&*shape.namespace), None].map(|it| Trait::Seeks(it, label))))
    }

    fn having(&self, it: &Trait<'_>) -> Option<&AHashSet<usize>> {
        self.by_trait.get(&self.hasher.hash_one(it))
    }

    fn with_any<'t>(&self, traits: impl IntoIterator<Item = Trait<'t>>) -> Vec<&Cohort> {
        let mut addresses: Vec<usize> =
            traits.into_iter().filter_map(|it| self.having(&it)).flatten().copied().collect();
        addresses.sort_unstable();
        addresses.dedup();
        addresses.iter().map(|address| &self.all[address]).collect()
    }
}
