//! When to decide.

use jiff::{SignedDuration, Timestamp};
use tenon_model::after;

/// A lone pod is planned for this soon. Each further one suggests that more will follow.
const FIRST_WAIT: SignedDuration = SignedDuration::from_millis(150);
const WAIT_PER_POD: SignedDuration = SignedDuration::from_millis(50);
const LONGEST_WAIT: SignedDuration = SignedDuration::from_secs(1);
const LONGEST_BATCH: SignedDuration = SignedDuration::from_secs(10);

/// Reviews follow the cluster's churn at this distance, and changes to its rules more closely.
pub(crate) const AFTER_CHURN: SignedDuration = SignedDuration::from_secs(10);
pub(crate) const AFTER_EDIT: SignedDuration = SignedDuration::from_secs(1);
/// A review whose answer may change with no event is repeated this soon, and then ever more rarely.
const FIRST_REPEAT: SignedDuration = SignedDuration::from_mins(5);
const LONGEST_REPEAT: SignedDuration = SignedDuration::from_hours(1);
const BETWEEN_REVIEWS: SignedDuration = SignedDuration::from_hours(6);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Nodes for the pods that need them.
    Launches,
    /// That, and then the disruptions.
    Review,
}

pub(crate) struct Timetable {
    batch: Option<Batch>,
    review_at: Timestamp,
    /// When the next repeat is due, and how long after the review before it.
    repeat: Option<(Timestamp, SignedDuration)>,
}

struct Batch {
    opened_at: Timestamp,
    closes_at: Timestamp,
    size: i32,
}

impl Timetable {
    pub fn new() -> Self {
        Self { batch: None, review_at: Timestamp::MIN, repeat: None }
    }

    /// Something needs room, or room that was counted on is gone.
    pub fn add_demand(&mut self, now: Timestamp) {
        let batch = self.batch.get_or_insert(Batch { opened_at: now, closes_at: now, size: 0 });
        let wait = (FIRST_WAIT + WAIT_PER_POD * batch.size).min(LONGEST_WAIT);
        batch.closes_at = after(now, wait).min(after(batch.opened_at, LONGEST_BATCH));
        batch.size = batch.size.saturating_add(1);
    }

    /// Like [`Self::add_demand`], but it may be repeated without putting the decision off.
    pub fn plan_soon(&mut self, now: Timestamp) {
        if self.batch.is_none() {
            self.add_demand(now);
        }
    }

    pub fn review_by(&mut self, moment: Timestamp) {
        self.review_at = self.review_at.min(moment);
    }

    pub fn reviewed(&mut self, repeats: bool, now: Timestamp) {
        let last = self.repeat.filter(|(at, _)| *at <= now);
        let wait = last.map_or(FIRST_REPEAT, |(_, wait)| (wait * 2).min(LONGEST_REPEAT));
        self.repeat = repeats.then(|| (after(now, wait), wait));
        self.review_by(self.repeat.map_or(Timestamp::MAX, |(at, _)| at));
    }

    /// A review waits for an open batch, which it would cut in two.
    pub fn next(&self) -> Timestamp {
        self.batch.as_ref().map_or(self.review_at, |batch| batch.closes_at)
    }

    pub fn take_due(&mut self, now: Timestamp) -> Option<Scope> {
        if now < self.next() {
            return None;
        }
        self.batch = None;
        if now < self.review_at {
            return Some(Scope::Launches);
        }
        self.review_at = after(now, BETWEEN_REVIEWS);
        Some(Scope::Review)
    }
}
