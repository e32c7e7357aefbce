//! When to decide.

use jiff::{SignedDuration, Timestamp};
use tenon_model::after;

/// A lone pod is planned for this soon. Each further one suggests that more will follow.
const FIRST_WAIT: SignedDuration = SignedDuration::from_millis(150);
const WAIT_PER_POD: SignedDuration = SignedDuration::from_millis(50);
const LONGEST_WAIT: SignedDuration = SignedDuration::from_secs(1);
const LONGEST_BATCH: SignedDuration = SignedDuration::from_secs(10);

/// Reviews follow the cluster's churn at this distance, and changes to its rules more closely.
const AFTER_CHURN: SignedDuration = SignedDuration::from_secs(10);
const AFTER_EDIT: SignedDuration = SignedDuration::from_secs(1);
/// A policy's answer about the present is trusted for a little longer than this.
const ANSWERS_KEEP: SignedDuration = SignedDuration::from_secs(20);
/// A review whose answer may change with no event is repeated this soon, and then ever more rarely.
const FIRST_REPEAT: SignedDuration = SignedDuration::from_mins(5);
const LONGEST_REPEAT: SignedDuration = SignedDuration::from_hours(1);
const BETWEEN_REVIEWS: SignedDuration = SignedDuration::from_hours(6);
/// A decision takes time in proportion to the cluster's pods, and a large rollout asks for one twice a second. So
/// reviews are this far apart, and plans that only a drain waits for a quarter of it.
const PAUSE_PER_POD: SignedDuration = SignedDuration::from_millis(1);
const LONGEST_PAUSE: SignedDuration = SignedDuration::from_secs(60);
/// What a review can save is in proportion to what has changed. So one that could only save money waits this long after
/// the last, unless a share of the pods has come or gone.
const LULL_PER_POD: SignedDuration = SignedDuration::from_millis(16);
const LONGEST_LULL: SignedDuration = SignedDuration::from_mins(5);
const PODS_PER_CHANGE: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Nodes for the pods that need them.
    Launches,
    /// That, and then the disruptions.
    Review,
}

impl Scope {
    /// As the metrics and the log have it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Launches => "Launches",
            Self::Review => "Review",
        }
    }
}

pub(crate) struct Timetable {
    batch: Option<Batch>,
    review_at: Timestamp,
    /// A review that need not interrupt a lull.
    routine_at: Timestamp,
    lull: Option<Lull>,
    /// When a drain gets the plan that it waits for.
    replan_at: Timestamp,
    reviewed_at: Timestamp,
    reviews_from: Timestamp,
    replans_from: Timestamp,
    pub edited_at: Option<Timestamp>,
    /// When the next repeat is due, and how long after the review before it.
    repeat: Option<(Timestamp, SignedDuration)>,
}

struct Lull {
    until: Timestamp,
    /// It ends when so many more pods have come or gone.
    changes_left: usize,
}

struct Batch {
    opened_at: Timestamp,
    closes_at: Timestamp,
    /// Without the pods of a flood.
    size: i32,
}

impl Timetable {
    pub fn new() -> Self {
        Self {
            batch: None,
            review_at: Timestamp::MIN,
            routine_at: Timestamp::MAX,
            lull: None,
            replan_at: Timestamp::MAX,
            reviewed_at: Timestamp::MIN,
            reviews_from: Timestamp::MIN,
            replans_from: Timestamp::MIN,
            edited_at: None,
            repeat: None,
        }
    }

    /// Something needs room, or room that was counted on is gone.
    pub fn add_demand(&mut self, now: Timestamp) {
        let batch = self.batch.get_or_insert(Batch { opened_at: now, closes_at: now, size: 0 });
        let wait = (FIRST_WAIT + WAIT_PER_POD * batch.size).min(LONGEST_WAIT);
        batch.closes_at = after(now, wait).min(after(batch.opened_at, LONGEST_BATCH));
        batch.size = batch.size.saturating_add(1);
    }

    /// The same for a pod of a namespace that has thousands waiting. Nobody else waits for more of those.
    pub fn add_flood(&mut self, now: Timestamp) {
        let batch = self.batch.get_or_insert(Batch { opened_at: now, closes_at: now, size: 0 });
        if batch.size == 0 {
            batch.closes_at = after(now, LONGEST_WAIT).min(after(batch.opened_at, LONGEST_BATCH));
        }
    }

    /// A drain needs its pods' destinations. Repeating this does not put the decision off.
    pub fn plan_soon(&mut self, now: Timestamp) {
        self.replan_at = self.replan_at.min(after(now, FIRST_WAIT).max(self.replans_from));
    }

    /// Whatever the pause.
    pub fn plan_by(&mut self, now: Timestamp) {
        self.replan_at = self.replan_at.min(after(now, FIRST_WAIT));
    }

    /// For a swap of policies, whose author is watching. Swaps that follow each other are still a second apart.
    pub fn review_at_once(&mut self, now: Timestamp) {
        let moment = after(now, FIRST_WAIT).max(after(self.reviewed_at, AFTER_EDIT));
        (self.review_at, self.reviews_from) = (self.review_at.min(moment), self.reviews_from.min(moment));
    }

    /// The rules have changed, and whoever changed them is waiting to see the effect.
    pub fn note_edit(&mut self, now: Timestamp) {
        self.review_soon(now);
        self.reviews_from = self.reviews_from.min(after(now, AFTER_EDIT));
        self.edited_at = Some(now);
    }

    /// Pods, nodes or budgets have changed, as they do all the time.
    pub fn note_churn(&mut self, now: Timestamp) {
        self.review_routinely_by(after(now, AFTER_CHURN));
    }

    /// A pod has come to a node, or left one.
    pub fn note_pod_change(&mut self) {
        self.lull.take_if(|lull| {
            lull.changes_left = lull.changes_left.saturating_sub(1);
            lull.changes_left == 0
        });
    }

    /// A node's place in its budget is free, so another move may start.
    pub fn note_free_budget(&mut self, now: Timestamp) {
        self.review_routinely_by(after(now, AFTER_EDIT));
    }

    /// Or when the lull ends, if there is one.
    pub fn review_routinely_by(&mut self, moment: Timestamp) {
        self.routine_at = self.routine_at.min(moment);
    }

    /// The review just made has left nothing to do but save money.
    pub fn begin_lull(&mut self, pods: usize, now: Timestamp) {
        let until = after(now, for_each(pods, LULL_PER_POD).min(LONGEST_LULL));
        self.lull = Some(Lull { until, changes_left: pods / PODS_PER_CHANGE });
    }

    pub fn end_lull(&mut self) {
        self.lull = None;
    }

    pub fn review_soon(&mut self, now: Timestamp) {
        self.review_by(after(now, AFTER_EDIT));
    }

    /// The same, but the pause ends before the policies' answers would be stale.
    pub fn review_while_fresh(&mut self, now: Timestamp) {
        self.review_soon(now);
        self.reviews_from = self.reviews_from.min(after(now, ANSWERS_KEEP));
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

    /// All else waits for an open batch, which it would cut in two.
    pub fn next(&self) -> Timestamp {
        self.batch.as_ref().map_or(self.next_review().min(self.replan_at), |batch| batch.closes_at)
    }

    fn next_review(&self) -> Timestamp {
        let routine_at = self.lull.as_ref().map_or(self.routine_at, |lull| self.routine_at.max(lull.until));
        self.review_at.min(routine_at).max(self.reviews_from)
    }

    pub fn take_due(&mut self, pods: usize, now: Timestamp) -> Option<Scope> {
        if now < self.next() {
            return None;
        }
        let pause = for_each(pods, PAUSE_PER_POD).min(LONGEST_PAUSE);
        (self.batch, self.replan_at, self.replans_from) = (None, Timestamp::MAX, after(now, pause / 4));
        if now < self.next_review() {
            return Some(Scope::Launches);
        }
        (self.review_at, self.reviews_from) = (after(now, BETWEEN_REVIEWS), after(now, pause));
        (self.reviewed_at, self.routine_at, self.lull) = (now, Timestamp::MAX, None);
        Some(Scope::Review)
    }
}

fn for_each(pods: usize, time: SignedDuration) -> SignedDuration {
    time * i32::try_from(pods).unwrap_or(i32::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_clusters_pause_holds_up_reviews_and_drains_but_no_pending_pod_and_no_edit() {
        let start = Timestamp::UNIX_EPOCH;
        let wait = |ask: fn(&mut Timetable, Timestamp)| {
            let mut timetable = Timetable::new();
            assert_eq!(timetable.take_due(40_000, start), Some(Scope::Review));
            ask(&mut timetable, start);
            let at = timetable.next();
            (at.duration_since(start).as_millis(), timetable.take_due(40_000, at).unwrap())
        };
        assert_eq!(wait(Timetable::review_by), (40_000, Scope::Review));
        assert_eq!(wait(Timetable::plan_soon), (10_000, Scope::Launches));
        assert_eq!(wait(Timetable::add_demand), (150, Scope::Launches));
        assert_eq!(wait(Timetable::review_while_fresh), (20_000, Scope::Review));
        assert_eq!(wait(Timetable::note_edit), (1000, Scope::Review));
    }

    #[test]
    fn a_lull_holds_up_only_routine_reviews_and_only_while_little_changes() {
        let start = Timestamp::UNIX_EPOCH;
        let wait = |pods: usize, changes: usize, ask: fn(&mut Timetable, Timestamp)| {
            let mut timetable = Timetable::new();
            assert_eq!(timetable.take_due(pods, start), Some(Scope::Review));
            timetable.begin_lull(pods, start);
            (0..changes).for_each(|_| timetable.note_pod_change());
            ask(&mut timetable, start);
            timetable.next().duration_since(start).as_secs()
        };
        assert_eq!([500, 10_000, 150_000].map(|pods| wait(pods, 1, Timetable::note_churn)), [10, 160, 300]);
        assert_eq!([99, 100].map(|changes| wait(10_000, changes, Timetable::note_churn)), [160, 10]);
        assert_eq!(wait(10_000, 1, Timetable::review_soon), 10);
        assert_eq!(wait(10_000, 1, Timetable::note_edit), 1);
        assert_eq!(wait(10_000, 1, Timetable::add_demand), 0);
    }

    #[test]
    fn repeated_reviews_grow_rarer() {
        let (mut timetable, mut now) = (Timetable::new(), Timestamp::UNIX_EPOCH);
        let gaps = [(); 6].map(|()| {
            assert_eq!(timetable.take_due(40_000, now), Some(Scope::Review));
            timetable.reviewed(true, now);
            let last = std::mem::replace(&mut now, timetable.next());
            now.duration_since(last).as_mins()
        });
        assert_eq!(gaps, [5, 10, 20, 40, 60, 60]);
    }
}
