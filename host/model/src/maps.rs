//! Maps that say when they change.

use std::collections::BTreeMap;

/// Stores or removes a value, and says whether that changed anything.
pub fn put<K: Ord, V: PartialEq>(map: &mut BTreeMap<K, V>, key: K, value: Option<V>) -> bool {
    let changed = map.get(&key) != value.as_ref();
    match value {
        Some(value) => map.insert(key, value),
        None => map.remove(&key),
    };
    changed
}
