//! Labels and annotations.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{Text, keys};

/// A decision asks every node for these, several times.
const COMMON_KEYS: [&str; 8] = [
    keys::ZONE,
    keys::HOSTNAME,
    keys::INSTANCE_TYPE,
    keys::CAPACITY_TYPE,
    keys::SPOT_LABELS[1].0,
    keys::COMPUTE_TYPE,
    keys::POOL,
    keys::KARPENTER_POOL,
];

/// A small sorted map that is cheap to clone.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Labels {
    pairs: Arc<[(Text, Text)]>,
    /// For each of the [`COMMON_KEYS`], its position among the first pairs, or else [`Self::NOT_AMONG_THE_FIRST`].
    positions: [u8; COMMON_KEYS.len()],
}

impl Labels {
    const NOT_AMONG_THE_FIRST: u8 = u8::MAX;

    fn of_sorted(pairs: Vec<(Text, Text)>) -> Self {
        let position = |key: &str| {
            let found = pairs.iter().position(|(held, _)| **held == *key);
            found.and_then(|position| u8::try_from(position).ok()).unwrap_or(Self::NOT_AMONG_THE_FIRST)
        };
        let positions = COMMON_KEYS.map(position);
        Self { pairs: if pairs.is_empty() { Arc::default() } else { pairs.into() }, positions }
    }

    #[inline]
    pub fn get(&self, key: &str) -> Option<&str> {
        self.text(key).map(|value| &**value)
    }

    #[inline]
    pub fn text(&self, key: &str) -> Option<&Text> {
        let searched = match COMMON_KEYS.iter().position(|common| *common == key).map(|it| self.positions[it]) {
            Some(Self::NOT_AMONG_THE_FIRST) => self.pairs.get(Self::NOT_AMONG_THE_FIRST.into()..)?,
            Some(position) => return Some(&self.pairs[usize::from(position)].1),
            None => &self.pairs,
        };
        // Keys share long prefixes but rarely a length, so this beats a binary search.
        searched.iter().find(|(held, _)| **held == *key).map(|(_, value)| value)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&Text, &Text)> {
        self.pairs.iter().map(|(key, value)| (key, value))
    }

    pub fn is_empty(&self) -> bool {
        self.pairs.is_empty()
    }

    /// These labels, with `more` added or replacing them.
    #[must_use]
    pub fn with<K: Into<Text>, V: Into<Text>>(&self, more: impl IntoIterator<Item = (K, V)>) -> Self {
        self.pairs.iter().cloned().chain(more.into_iter().map(|(key, value)| (key.into(), value.into()))).collect()
    }

    /// Equal for clones of one value, and so a cheap cache key while that value lives.
    pub fn identity(&self) -> usize {
        if self.is_empty() { 0 } else { self.pairs.as_ptr() as usize }
    }

    pub fn is_shared(&self) -> bool {
        Arc::strong_count(&self.pairs) > 1
    }
}

impl Default for Labels {
    fn default() -> Self {
        Self::of_sorted(Vec::new())
    }
}

impl std::fmt::Debug for Labels {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Labels").field(&self.pairs).finish()
    }
}

/// Of repeated keys, the last wins.
impl<K: Into<Text>, V: Into<Text>> FromIterator<(K, V)> for Labels {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        let mut pairs: Vec<(Text, Text)> = pairs.into_iter().map(|(key, value)| (key.into(), value.into())).collect();
        pairs.reverse();
        pairs.sort_by(|a, b| a.0.cmp(&b.0));
        pairs.dedup_by(|later, earlier| later.0 == earlier.0);
        Self::of_sorted(pairs)
    }
}

impl serde::Serialize for Labels {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl<'de> serde::Deserialize<'de> for Labels {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        BTreeMap::<Text, Text>::deserialize(deserializer).map(Self::from_iter)
    }
}

/// Each namespace's labels.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NamespaceLabels(pub BTreeMap<Text, Labels>);

impl NamespaceLabels {
    /// The API server labels every namespace with its name, whether or not the input shows it.
    pub fn get<'a>(&'a self, namespace: &'a str, key: &str) -> Option<&'a str> {
        if key == keys::NAMESPACE_NAME { Some(namespace) } else { self.0.get(namespace)?.get(key) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_common_key_is_found_behind_any_number_of_others() {
        for count in [0, 1, 253, 254, 255, 256, 1_000] {
            let others: Labels = (0..count).map(|index| (format!("a{index}"), "other")).collect();
            let labels = others.with([(keys::ZONE, "z"), (keys::HOSTNAME, "h")]);
            let found = [keys::ZONE, keys::HOSTNAME, keys::POOL].map(|key| labels.get(key));
            assert_eq!((found, others.get(keys::ZONE)), ([Some("z"), Some("h"), None], None), "{count}");
        }
    }
}
