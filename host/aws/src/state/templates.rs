//! The launch templates that are known to exist.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use crate::common::lock;

/// When a template was last used, if it is known to exist. The lock is held while it is made or deleted.
pub(crate) type Use = Arc<tokio::sync::Mutex<Option<Instant>>>;

#[derive(Default)]
pub(crate) struct Templates(Mutex<BTreeMap<String, Use>>);

impl Templates {
    pub fn last_use(&self, name: &str) -> Use {
        lock(&self.0).entry(name.into()).or_default().clone()
    }

    pub fn forget(&self, name: &str) {
        lock(&self.0).remove(name);
    }
}
