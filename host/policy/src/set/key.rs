//! What an answer is remembered under.

use std::hash::Hash;

use xxhash_rust::xxh3::Xxh3Default;

pub(super) fn key(parts: impl Hash) -> u128 {
    let mut hasher = Xxh3Default::new();
    parts.hash(&mut hasher);
    hasher.digest128()
}
