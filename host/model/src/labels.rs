//! Labels and annotations.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{Text, keys};

/// A small sorted map that is cheap to clone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Labels(Arc<[(Text, Text)]>);

impl Labels {
    #[inline]
    pub fn get(&self, key: &str) -> Option<&str> {
        self.text(key).map(|value| &**value)
    }

    #[inline]
    pub fn text(&self, key: &str) -> Option<&Text> {
        // Keys share long prefixes but rarely a length, so this beats a binary search.
        self.0.iter().find(|(held, _)| **held == *key).map(|(_, value)| value)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&Text, &Text)> {
        self.0.iter().map(|(key, value)| (key, value))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// These labels, with `more` added or replacing them.
    #[must_use]
    pub fn with<K: Into<Text>, V: Into<Text>>(&self, more: impl IntoIterator<Item = (K, V)>) -> Self {
        self.0.iter().cloned().chain(more.into_iter().map(|(key, value)| (key.into(), value.into()))).collect()
    }

    /// Equal for clones of one value, and so a cheap cache key while that value lives.
    pub fn identity(&self) -> usize {
        if self.is_empty() { 0 } else { self.0.as_ptr() as usize }
    }

    pub fn is_shared(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }
}

/// Of repeated keys, the last wins.
impl<K: Into<Text>, V: Into<Text>> FromIterator<(K, V)> for Labels {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        let mut pairs: Vec<(Text, Text)> = pairs.into_iter().map(|(key, value)| (key.into(), value.into())).collect();
        pairs.reverse();
        pairs.sort_by(|a, b| a.0.cmp(&b.0));
        pairs.dedup_by(|later, earlier| later.0 == earlier.0);
        if pairs.is_empty() { Self::default() } else { Self(pairs.into()) }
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
