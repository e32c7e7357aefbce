//! The controller's latest decisions, which any task may read without waiting for the engine.

use std::sync::Arc;

use tenon_control::{Decision, Scope};
use tenon_model::PoolOfferings;
use tokio::sync::watch as latest;

pub(crate) type LiveDecisions = latest::Receiver<Decisions>;

/// Both are `None` on a standby, and until the first decision.
#[derive(Default)]
pub(crate) struct Decisions {
    pub last: Option<Arc<Decision>>,
    /// The last one that also weighed disruptions.
    pub last_review: Option<Arc<Decision>>,
}

impl Decisions {
    pub fn push(&mut self, decision: Arc<Decision>) {
        if decision.scope == Scope::Review {
            self.last_review = Some(decision.clone());
        }
        self.last = Some(decision);
    }

    /// What the pools could launch at the last decision.
    pub fn pool_offerings(&self) -> &[Arc<PoolOfferings>] {
        self.last.as_ref().map_or(&[], |decision| &decision.pool_offerings)
    }
}
