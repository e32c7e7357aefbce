//! Remembers what a watch has shown, because one that has to list again says nothing of what changed meanwhile.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use tenon_model::Text;

#[derive(Default)]
pub(crate) struct KnownObjects {
    /// By ID, a hash of the resource version.
    known: HashMap<Text, u64>,
    /// Those that the listing under way has yet to show.
    unconfirmed: HashMap<Text, u64>,
    hasher: RandomState,
}

impl KnownObjects {
    pub fn begin_listing(&mut self) {
        self.unconfirmed.extend(self.known.drain());
    }

    /// Says whether this version is news. Listing again then costs the controller only what has changed.
    pub fn note(&mut self, id: &Text, version: &str) -> bool {
        let version = self.hasher.hash_one(version);
        let unconfirmed = self.unconfirmed.remove(id);
        self.known.insert(id.clone(), version).or(unconfirmed) != Some(version)
    }

    /// Says whether it was known.
    pub fn forget(&mut self, id: &Text) -> bool {
        self.known.remove(id).is_some()
    }

    pub fn listed(&self) -> usize {
        self.known.len()
    }

    /// Returns those that are gone.
    pub fn end_listing(&mut self) -> impl Iterator<Item = Text> + use<> {
        std::mem::take(&mut self.unconfirmed).into_keys()
    }
}
