//! Says when the pools' histories are stored for the next run. Nearly every review changes them a little.

use jiff::{SignedDuration, Timestamp};
use tenon_model::{NodeName, PoolHistories, Standing, after};

/// A restart that lost a node's standing might rewrite the marks of its pods.
const BETWEEN_STANDINGS: SignedDuration = SignedDuration::from_mins(1);
/// One that loses the rest only judges the load by figures that are a little older.
const BETWEEN_OTHER_NEWS: SignedDuration = SignedDuration::from_mins(5);

pub(crate) struct Archive {
    /// `None` if what is stored may not be replaced.
    stored: Option<PoolHistories>,
    stored_at: Timestamp,
    pub due_at: Timestamp,
}

impl Archive {
    pub fn new(stored: Option<PoolHistories>) -> Self {
        Self { stored, stored_at: Timestamp::MIN, due_at: Timestamp::MAX }
    }

    pub fn note_review(&mut self, pools: &PoolHistories) {
        self.due_at = match &self.stored {
            Some(stored) if standings(stored).ne(standings(pools)) => after(self.stored_at, BETWEEN_STANDINGS),
            Some(stored) if stored != pools => after(self.stored_at, BETWEEN_OTHER_NEWS),
            _ => Timestamp::MAX,
        };
    }

    /// What to store, if it is time.
    pub fn take_due(&mut self, pools: &PoolHistories, now: Timestamp) -> Option<PoolHistories> {
        (self.due_at <= now).then(|| {
            *self = Self { stored_at: now, ..Self::new(Some(pools.clone())) };
            pools.clone()
        })
    }
}

fn standings(pools: &PoolHistories) -> impl Iterator<Item = (&NodeName, &Standing)> {
    pools.values().flat_map(|pool| &pool.nodes)
}
