//! Counts the calls to the cloud, wherever in the process they are made.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

/// By action and outcome.
pub type CallCounts = BTreeMap<(&'static str, &'static str), u64>;

static CALLS: Mutex<CallCounts> = Mutex::new(BTreeMap::new());

pub fn count_call(action: &'static str, outcome: &'static str) {
    *CALLS.lock().unwrap_or_else(PoisonError::into_inner).entry((action, outcome)).or_default() += 1;
}

/// Those since it was last called.
pub fn take_call_counts() -> CallCounts {
    std::mem::take(&mut CALLS.lock().unwrap_or_else(PoisonError::into_inner))
}
