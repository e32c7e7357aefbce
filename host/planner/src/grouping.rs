//! Groups pods and shapes, quickly where equal ones are next to each other.

use ahash::AHashMap;
use tenon_model::{NodeName, Pod};

/// A large cluster has about so many shapes. Growing a table to that size takes as long as filling it.
const USUAL_KEYS: usize = 7_000;

/// The first item of each key, and for every item the position of its key among those.
pub(crate) fn distinct<T, K: std::hash::Hash + Eq + Clone>(
    items: impl Iterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> (Vec<T>, Vec<u32>) {
    let expected = items.size_hint().0.min(USUAL_KEYS);
    let (mut firsts, mut known) = (Vec::new(), AHashMap::with_capacity(expected));
    let mut last: Option<(K, u32)> = None;
    let positions = items.map(|item| {
        let key = key(&item);
        // Neighbours are often alike, and then no hashing is needed.
        match &last {
            Some((same, position)) if *same == key => *position,
            _ => {
                let position = *known.entry(key.clone()).or_insert_with(|| {
                    firsts.push(item);
                    firsts.len() as u32 - 1
                });
                last = Some((key, position));
                position
            }
        }
    });
    let positions = positions.collect();
    (firsts, positions)
}

/// Each run of pods that are on one node, with the position of that node's name in `names`.
pub(crate) fn by_node<'s, 'a>(
    pods: &'s [&'a Pod],
    names: impl Iterator<Item = &'s NodeName>,
) -> impl Iterator<Item = (Option<usize>, &'s [&'a Pod])> {
    let positions: AHashMap<&NodeName, usize> = names.zip(0..).collect();
    let runs = pods.chunk_by(|a, b| a.node == b.node);
    runs.map(move |run| (run[0].node.as_ref().and_then(|name| positions.get(name).copied()), run))
}
