//! When each pod should leave a node that must go.
//!
//! A node costs the same until its last pod has left, so a pod that leaves earlier is paid for twice. Each pod therefore
//! takes its last chance before the node can end.

use std::ops::Range;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use tenon_model::{BlockerKind, Disturbed, Openings, Reason, after};

use super::blocker::Blocked;
use super::candidate::Candidate;
use super::consent::Refusal;
use super::pass::Pass;
use crate::index::openings;

/// A pod leaves this long before its chance or its node ends. That is time enough for budgets to let it go, and it keeps
/// the last team's window free for that team's pods.
const LEAD: SignedDuration = SignedDuration::from_hours(4);

pub(super) struct Departures {
    /// Positions in `PlanIndex::pods`, each with when it is to leave. Pods that are held with no known end are missing.
    pub times: Vec<(u32, Timestamp)>,
    /// The last to end of the holds that have a known end.
    pub last_hold: Option<Blocked>,
}

impl<'a> Pass<'_, 'a> {
    /// `refusals` are those of each candidate's annotations and policies.
    pub(super) fn departures(&self, candidates: &[&Candidate<'a>], refusals: &[Vec<Refusal>]) -> Vec<Departures> {
        let mut hours = vec![Vec::new(); candidates.len()];
        for reason in Reason::ALL {
            let is_asked = |&it: &usize| candidates[it].urgency.reason == reason && !refusals[it].is_empty();
            let asked: Vec<usize> = (0..candidates.len()).filter(is_asked).collect();
            let pods_of = |candidate: &'_ Candidate<'a>| {
                let pool = &candidate.pool.name;
                candidate.pods.clone().map(move |pod| (self.index.pods[pod as usize], pool))
            };
            let pods: Vec<Disturbed<'_>> = asked.iter().flat_map(|&it| pods_of(candidates[it])).collect();
            let mut found = openings(&pods, reason, self.policies, self.index.facts, self.now).into_iter();
            asked.into_iter().for_each(|it| hours[it].extend(found.by_ref().take(candidates[it].pods.len())));
        }
        let each = candidates.iter().zip(refusals).zip(&hours);
        each.map(|((candidate, refusals), hours)| of_node(candidate, refusals, hours, self.now)).collect()
    }
}

/// `hours` has those of each of the candidate's pods, unless nothing holds any.
fn of_node(
    candidate: &Candidate<'_>,
    refusals: &[Refusal],
    hours: &[Option<Arc<Openings>>],
    now: Timestamp,
) -> Departures {
    let holds_end = candidate.urgency.holds_end;
    let hours_of = |pod: u32| hours.get((pod - candidate.pods.start) as usize)?.as_deref();
    let hold_on = |pod: u32| refusals.iter().find(|it| it.pod == Some(pod)).map(|it| &it.hold);
    let first_chance = |pod: u32| hold_on(pod).map_or(Some(now), |hold| release(hold, hours_of(pod), holds_end, now));
    let first_chances: Vec<_> = candidate.pods.clone().filter_map(|pod| Some((pod, first_chance(pod)?))).collect();
    let last = first_chances.iter().filter(|(pod, _)| hold_on(*pod).is_some()).max_by_key(|(_, at)| *at);

    // A deadline is for urgent fixes, and no pod can leave outside the hours of the node's own pods.
    let may_wait = candidate.urgency.deadline.is_none() && candidate.guards.is_empty();
    // A hold with no opening in sight is usually lifted before `maxHold` ends it, at no known time.
    let is_open_ended = |pod: u32| hours_of(pod).is_some_and(|hours| hours.since(now).next().is_none());
    let end = last.filter(|&&(pod, _)| may_wait && !is_open_ended(pod)).map(|&(_, at)| at);
    let departure = |&(pod, first): &(u32, Timestamp)| {
        let later = hours_of(pod).zip(end).and_then(|(hours, end)| last_chance(hours.since(first), end, holds_end));
        (pod, later.unwrap_or(first))
    };
    Departures {
        times: first_chances.iter().map(departure).collect(),
        last_hold: last.and_then(|&(pod, _)| hold_on(pod)).cloned(),
    }
}

/// When a held pod may go, if that is known.
fn release(
    hold: &Blocked,
    hours: Option<&Openings>,
    holds_end: Option<Timestamp>,
    now: Timestamp,
) -> Option<Timestamp> {
    if hold.by.kind() != BlockerKind::Policy {
        return hold.until;
    }
    let opening_since = |moment| Some(hours?.since(moment).next()?.start);
    let opening = match hold.until.filter(|until| Some(*until) != holds_end) {
        Some(stated) => opening_since(stated).or(Some(stated)),
        // A policy that has failed may be mended at any time, and one that has never refused ahead is a mystery.
        None if hours.is_none() || opening_since(now) == Some(now) => return None,
        None => opening_since(now),
    };
    opening.into_iter().chain(holds_end).min()
}

/// The time to leave in the last of `chances` that starts by `end`. One is kept in reserve before `holds_end`, since a pod
/// that misses them all is evicted outside its hours.
fn last_chance(
    chances: impl Iterator<Item = Range<Timestamp>>,
    end: Timestamp,
    holds_end: Option<Timestamp>,
) -> Option<Timestamp> {
    let mut chances: Vec<_> = chances.take_while(|it| holds_end.is_none_or(|end| it.start < end)).collect();
    chances.pop_if(|last| holds_end.is_some_and(|end| last.end < end || last.start > after(end, -LEAD)));
    let last = chances.iter().rfind(|it| it.start <= end)?;
    Some(after(last.end.min(end), -LEAD).max(last.start))
}
