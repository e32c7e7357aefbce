//! Slows the launches of a node class whose nodes do not start, so that a broken one is not bought for ever.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use tenon_model::{ClassRef, NodeClaim, Text, UnavailableOffering, UnavailableOfferings, after};

/// After the second failure in a row. It doubles with each further one.
const FIRST_PAUSE: SignedDuration = SignedDuration::from_mins(1);
const LONGEST_PAUSE: SignedDuration = SignedDuration::from_mins(30);

#[derive(Default)]
pub(crate) struct FailedStarts(BTreeMap<ClassRef, Record>);

#[derive(Default)]
struct Record {
    /// When the newest of its claims that have started was made.
    proven_at: Option<Timestamp>,
    of_class: Option<Streak>,
    by_type: BTreeMap<Text, Streak>,
}

/// Failures with no good start between them. Claims that were starting at the same time count once.
#[derive(Clone, Debug)]
pub struct Streak {
    pub count: u32,
    pub why: String,
    last_at: Timestamp,
}

impl Streak {
    fn extended(streak: Option<Self>, claim: &NodeClaim, why: &str, now: Timestamp) -> Self {
        match streak {
            Some(streak) if claim.created_at < streak.last_at => streak,
            _ => Self { count: streak.map_or(0, |it| it.count) + 1, why: why.into(), last_at: now },
        }
    }

    /// One failure may be one bad machine, so it brings no pause.
    fn pause(&self) -> SignedDuration {
        self.count
            .checked_sub(2)
            .map_or(SignedDuration::ZERO, |more| (FIRST_PAUSE * (1 << more.min(10))).min(LONGEST_PAUSE))
    }
}

impl FailedStarts {
    pub(super) fn note_failure(&mut self, claim: &NodeClaim, why: &str, now: Timestamp) {
        let Some(instance) = &claim.status.instance else { return };
        let record = self.0.entry(claim.request.class.clone()).or_default();
        let of_type = Streak::extended(record.by_type.remove(&instance.instance_type), claim, why, now);
        record.by_type.insert(instance.instance_type.clone(), of_type);
        if record.proven_at.is_none_or(|at| at < claim.created_at) {
            record.of_class = Some(Streak::extended(record.of_class.take(), claim, why, now));
        }
    }

    /// Says whether launches were held back.
    pub(super) fn note_success(&mut self, claim: &NodeClaim) -> bool {
        let record = self.0.entry(claim.request.class.clone()).or_default();
        record.proven_at = record.proven_at.max(Some(claim.created_at));
        let of_type = claim.status.instance.as_ref().and_then(|it| record.by_type.remove(&it.instance_type));
        record.of_class.take().or(of_type).is_some()
    }

    /// The class or one of its pools was edited, which may have mended it.
    pub fn forget(&mut self, class: &ClassRef) {
        self.0.remove(class);
    }

    pub fn of_class(&self, class: &ClassRef) -> Option<&Streak> {
        self.0.get(class)?.of_class.as_ref()
    }

    /// Adds what may not be launched now: a class or a type during its pause, and a failing class while a node tries it.
    pub(super) fn bar<'a>(
        &self,
        starting: impl Iterator<Item = &'a NodeClaim> + Clone,
        unavailable: &mut UnavailableOfferings,
        now: Timestamp,
    ) {
        for (class, record) in &self.0 {
            let mut bar = |instance_type: Option<&Text>, until: Timestamp| {
                let whole = UnavailableOffering::of_class(until.duration_since(now));
                if now < until {
                    unavailable.add(class, UnavailableOffering { instance_type: instance_type.cloned(), ..whole }, now);
                }
            };
            // A type rests for longer than its class, so that the next try is of another.
            record.by_type.iter().for_each(|(name, it)| bar(Some(name), after(it.last_at, it.pause() * 2)));
            let Some(streak) = &record.of_class else { continue };
            let tries = starting.clone().filter(|it| it.request.class == *class && it.created_at >= streak.last_at);
            let ends = tries.map(|it| after(it.created_at, tenon_model::STARTUP_TIMEOUT));
            bar(None, ends.fold(after(streak.last_at, streak.pause()), Timestamp::max));
        }
    }
}
