//! A node that could be consolidated, with the estimates that rank it.

use jiff::{SignedDuration, Timestamp};
use tenon_model::after;

use super::blocker::Blocked;
use super::candidate::Candidate;

/// Rounding in prices is no saving.
pub(super) const LEAST_DOLLARS: f64 = 1e-6;

pub(super) struct Prospect<'c, 'a> {
    pub candidate: &'c Candidate<'a>,
    pub price: f64,
    /// What its pods might cost less on other nodes that they fill well.
    pub waste: f64,
    /// Its evictions, with that of an ordinary replica as one.
    pub hurt: f64,
    /// For how many hours a saving can be counted on.
    pub lasting_hours: f64,
    /// What a move must save an hour to repay its evictions in that time.
    pub repayment: f64,
    /// What its pool's `minSavings` and `Balanced` ask of a move.
    pub floor: f64,
    pub blocked: Option<Blocked>,
    /// The nodes that stay have room for its pods.
    pub is_surplus: bool,
    /// Since when it has been surplus or wasteful.
    pub surplus_since: Option<Timestamp>,
}

impl Prospect<'_, '_> {
    pub fn least_savings(&self) -> f64 {
        self.repayment.max(self.floor).max(LEAST_DOLLARS)
    }

    pub fn is_wasteful(&self) -> bool {
        self.waste >= self.floor.max(LEAST_DOLLARS)
    }

    pub fn price_per_eviction(&self) -> f64 {
        self.price / self.hurt
    }

    /// When it will have waited so long for its pods to leave, or its room to fill, by themselves.
    pub fn due_at(&self, wait: SignedDuration) -> Timestamp {
        let since = self.surplus_since.unwrap_or(self.candidate.quiet_since);
        if self.candidate.pool.disruption.eviction_cost == 0.0 { Timestamp::MIN } else { after(since, wait) }
    }
}

pub(super) fn candidates<'c, 'a>(group: &[&Prospect<'c, 'a>]) -> Vec<&'c Candidate<'a>> {
    group.iter().map(|prospect| prospect.candidate).collect()
}
