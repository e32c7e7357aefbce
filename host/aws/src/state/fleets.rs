//! The attempts to launch each token, so that a repeated call is the same call.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};
use leaky_bucket::RateLimiter;
use tenon_model::{LaunchToken, Launched, NodeClaim};

use crate::common::lock;
use crate::order::Order;

pub(crate) type SharedAttempt = Arc<tokio::sync::Mutex<Attempt>>;

/// Longer than a claim waits for its instance.
pub(crate) const MEMORY: Duration = Duration::from_secs(3600);

pub(crate) struct Fleets {
    pub attempts: Mutex<BTreeMap<LaunchToken, (Instant, SharedAttempt)>>,
    /// EC2's own allowance for such calls: 50 at once, and then 5 a second.
    pub pace: RateLimiter,
}

impl Default for Fleets {
    fn default() -> Self {
        let pace = RateLimiter::builder().initial(50).max(50).refill(1).interval(Duration::from_millis(200)).build();
        Self { attempts: Mutex::default(), pace }
    }
}

impl Fleets {
    pub fn attempt(&self, claim: &NodeClaim) -> Arc<tokio::sync::Mutex<Attempt>> {
        let is_in_doubt = Timestamp::now().duration_since(claim.created_at) > FRESH;
        let fresh = || Attempt { order: None, answer: None, is_in_doubt, active_at: Instant::now() };
        let mut attempts = lock(&self.attempts);
        attempts
            .entry(claim.request.token.clone())
            .or_insert_with(|| (Instant::now(), Arc::new(fresh().into())))
            .1
            .clone()
    }

    pub fn forget_old(&self) {
        lock(&self.attempts).retain(|_, (since, _)| since.elapsed() < MEMORY);
    }
}

/// What this run knows of a token.
pub(crate) struct Attempt {
    pub order: Option<Arc<Order>>,
    pub answer: Option<Launched>,
    /// Whether a call may have started instances that no reply has named.
    pub is_in_doubt: bool,
    /// No such call is later than this.
    pub active_at: Instant,
}

/// An older claim may have been launched by an earlier run.
pub(crate) const FRESH: SignedDuration = SignedDuration::from_secs(5);
