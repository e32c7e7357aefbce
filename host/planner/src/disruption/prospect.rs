//! A node that could be consolidated, with the estimates that rank it.

use jiff::{SignedDuration, Timestamp};
use tenon_model::after;

use super::blocker::Blocked;
use super::candidate::Candidate;

/// Rounding in prices is no saving.
pub(super) const LEAST_DOLLARS: f64 = 1e-6;
/// It keeps full nodes in order of their price for each eviction.
const LEAST_IDLE_SHARE: f64 = 0.02;
/// Far beyond any wait, and far from an overflow.
const MOST_MINUTES: f64 = 1e6;

pub(super) struct Prospect<'c, 'a> {
    pub candidate: &'c Candidate<'a>,
    pub price: f64,
    /// What its pods might cost less on other nodes that they fill well.
    pub waste: f64,
    /// The share of its price that buys its pods nothing. It includes room that no other type would save.
    pub idle_share: f64,
    /// Its evictions and the work that they would lose, with the eviction of an ordinary replica as one.
    pub hurt: f64,
    /// The same in dollars.
    pub cost: f64,
    /// For how many hours a saving can be counted on. It is known once the pool's surplus is.
    pub lasting_hours: f64,
    /// What its pool's `minSavings` and `Balanced` ask of a move.
    pub floor: f64,
    pub blocked: Option<Blocked>,
    /// The nodes that stay have room for its pods.
    pub is_surplus: bool,
    /// Since when it has been surplus or wasteful.
    pub surplus_since: Option<Timestamp>,
}

impl Prospect<'_, '_> {
    /// What a move must save an hour to repay its cost in time.
    pub fn repayment(&self) -> f64 {
        self.cost / self.lasting_hours
    }

    pub fn least_savings(&self) -> f64 {
        self.repayment().max(self.floor).max(LEAST_DOLLARS)
    }

    pub fn is_wasteful(&self) -> bool {
        self.waste >= self.floor.max(LEAST_DOLLARS)
    }

    pub fn price_per_eviction(&self) -> f64 {
        self.price / self.hurt
    }

    /// Emptying an idle node frees the most money for the room that it takes on the others.
    pub fn idle_price_per_eviction(&self) -> f64 {
        self.price_per_eviction() * (LEAST_IDLE_SHARE + self.idle_share)
    }

    /// When it will have waited long enough for its pods to leave, or its room to fill, by themselves. That is after
    /// the pool's `wait`, or as soon as waiting has cost as much as the move would.
    pub fn due_at(&self, wait: SignedDuration) -> Timestamp {
        if self.candidate.pool.disruption.eviction_cost == 0.0 {
            return Timestamp::MIN;
        }
        let savings = if self.is_surplus { self.price } else { self.waste };
        let minutes = 60.0 * self.cost / savings.max(LEAST_DOLLARS);
        let break_even = SignedDuration::from_mins(minutes.min(MOST_MINUTES).ceil() as i64);
        after(self.surplus_since.unwrap_or(self.candidate.quiet_since), wait.min(break_even))
    }
}

pub(super) fn candidates<'c, 'a>(group: &[&Prospect<'c, 'a>]) -> Vec<&'c Candidate<'a>> {
    group.iter().map(|prospect| prospect.candidate).collect()
}
