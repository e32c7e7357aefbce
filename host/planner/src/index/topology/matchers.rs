//! Which pods each affinity or spread rule counts, found without trying every rule on every pod.

use std::collections::BTreeMap;

use ahash::{AHashMap, RandomState};
use indexmap::IndexSet;
use smallvec::SmallVec;
use tenon_model::{Condition, NamespaceLabels, Namespaces, Selector, Shape};

/// The pods that match every term. Only required affinity has several terms.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Matcher<'a> {
    pub terms: SmallVec<[(&'a Selector, &'a Namespaces); 1]>,
    /// Spread does not count terminating pods; affinity does.
    pub live_only: bool,
}

/// By the label's value, and the pod's namespace if there is just one.
#[derive(Default)]
struct ByValue<'a> {
    in_one_namespace: AHashMap<(&'a str, &'a str), Vec<u32>>,
    in_several: AHashMap<&'a str, Vec<u32>>,
}

#[derive(Default)]
pub(super) struct Matchers<'a> {
    all: IndexSet<Matcher<'a>, RandomState>,
    /// By the key of a label that a pod needs in order to match. A cluster's selectors use few keys.
    by_key: BTreeMap<&'a str, ByValue<'a>>,
    unindexed: Vec<u32>,
}

impl<'a> Matchers<'a> {
    pub fn len(&self) -> usize {
        self.all.len()
    }

    pub fn get(&self, id: u32) -> &Matcher<'a> {
        &self.all[id as usize]
    }

    pub fn insert(&mut self, matcher: Matcher<'a>) -> u32 {
        let (selector, namespaces) = matcher.terms[0];
        let (id, is_new) = self.all.insert_full(matcher);
        if is_new {
            let namespace = match (&namespaces.names[..], &namespaces.selector) {
                ([only], None) => Some(&**only),
                _ => None,
            };
            let needed = selector.0.iter().find_map(|requirement| match &requirement.condition {
                Condition::In(values) => Some((&requirement.key, values)),
                _ => None,
            });
            match needed {
                Some((key, values)) => {
                    let by_value = self.by_key.entry(key).or_default();
                    for value in values {
                        match namespace {
                            Some(namespace) => by_value.in_one_namespace.entry((value, namespace)).or_default(),
                            None => by_value.in_several.entry(value).or_default(),
                        }
                        .push(id as u32);
                    }
                }
                None => self.unindexed.push(id as u32),
            }
        }
        id as u32
    }

    /// The matchers that count pods of this shape, in ascending order.
    pub fn matching(&self, shape: &Shape, labels: &NamespaceLabels) -> Vec<u32> {
        if self.all.is_empty() {
            return Vec::new();
        }
        let by_key: &BTreeMap<&str, ByValue<'_>> = &self.by_key;
        let indexed = shape.labels.iter().filter_map(|(key, value)| Some((by_key.get(&**key)?, &**value)));
        let lists = indexed
            .flat_map(|(it, value)| [it.in_one_namespace.get(&(value, &*shape.namespace)), it.in_several.get(value)]);
        let candidates = lists.flatten().flatten().chain(&self.unindexed);
        let matches = |&(selector, namespaces): &(&Selector, &Namespaces)| {
            let selected = |selector: &Selector| selector.matches_by(|key| labels.get(&shape.namespace, key));
            (namespaces.names.contains(&shape.namespace) || namespaces.selector.as_ref().is_some_and(selected))
                && selector.matches(&shape.labels)
        };
        let mut found: Vec<u32> = candidates.copied().filter(|&id| self.get(id).terms.iter().all(matches)).collect();
        found.sort_unstable();
        found.dedup();
        found
    }
}
