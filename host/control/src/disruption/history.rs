//! Keeps the planner's `History`, and says when its evictions are to be stored for the next run.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use tenon_model::{Eviction, History, Shape, after};

const EVICTIONS_LAST: SignedDuration = SignedDuration::from_hours(24);
/// They must fit in one ConfigMap.
const MOST_EVICTIONS: usize = 5000;

pub(super) struct Recorder {
    /// A plan's input shares it only while the plan is made, so it is never copied.
    history: Arc<History>,
    has_news: bool,
}

impl Recorder {
    pub fn new(recent_evictions: Vec<Eviction>) -> Self {
        Self { history: Arc::new(History { recent_evictions, ..History::default() }), has_news: false }
    }

    pub fn for_plan(&mut self, searches_from: Timestamp) -> Arc<History> {
        Arc::make_mut(&mut self.history).searches_from = Some(searches_from);
        self.history.clone()
    }

    /// Says whether that is the first time.
    pub fn note_contested_room(&mut self) -> bool {
        !std::mem::replace(&mut Arc::make_mut(&mut self.history).is_room_contested, true)
    }

    pub fn note_eviction(&mut self, shape: &Shape, now: Timestamp) {
        let Some(owner) = shape.owner.clone() else { return };
        let eviction = Eviction { namespace: shape.namespace.clone(), owner, at: now };
        Arc::make_mut(&mut self.history).recent_evictions.push(eviction);
        self.has_news = true;
    }

    pub fn has_news(&self) -> bool {
        self.has_news
    }

    /// The evictions to store, if any is new.
    pub fn take_news(&mut self, now: Timestamp) -> Option<Vec<Eviction>> {
        std::mem::take(&mut self.has_news).then(|| prune(&mut Arc::make_mut(&mut self.history).recent_evictions, now))
    }
}

/// Forgets the evictions that no longer matter, and returns those to store.
fn prune(evictions: &mut Vec<Eviction>, now: Timestamp) -> Vec<Eviction> {
    evictions.retain(|it| now < after(it.at, EVICTIONS_LAST));
    let surplus = evictions.len().saturating_sub(MOST_EVICTIONS);
    let stored = evictions[surplus..].to_vec();
    // The others still protect their pods from a second move, while the controller runs.
    evictions.drain(..evictions[..surplus].partition_point(|it| after(it.at, tenon_planner::SETTLING) <= now));
    stored
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn evictions_that_cannot_be_stored_are_remembered_while_their_pods_settle() {
        let now = Timestamp::UNIX_EPOCH;
        let eviction = |minutes| {
            let at = now - SignedDuration::from_mins(minutes);
            Eviction { namespace: "shop".into(), owner: "ReplicaSet/web".into(), at }
        };
        let newest = vec![eviction(1); MOST_EVICTIONS];
        let mut evictions = [vec![eviction(60), eviction(10)], newest.clone()].concat();
        assert_eq!(prune(&mut evictions, now), newest);
        assert_eq!(evictions, [vec![eviction(10)], newest].concat());
    }
}
