//! Asks the maintenance hook about the coming days. A policy is pure, so it can answer now for any moment.
//!
//! Each answer says when it next changes, and the next question is about that moment. These calls decide no eviction, so
//! their logs are dropped, and their failures hold no pod.

use std::ops::Range;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use tenon_model::{ClusterFacts, Disturbed, Forecast, Openings, Reason, after};

use super::PolicySet;
use super::consent::{Members, WORKLOADS_PER_CALL, describe, governed, pods_key, subject};
use super::key::key;
use super::work::{Ask, Survey};
use crate::call::{Answer, Hook, Question};
use crate::version::Known;
use crate::{limits, wit};

const DAY: SignedDuration = SignedDuration::from_hours(24);
/// An answer that names no end is checked this much later, and then at twice the distance each time.
const FIRST_CHECK: SignedDuration = SignedDuration::from_hours(1);

pub(super) fn forecast(
    set: &PolicySet,
    now: Timestamp,
    reason: Reason,
    pods: &[Disturbed<'_>],
    cluster: &dyn ClusterFacts,
) -> Vec<Forecast> {
    // It starts at midnight, so that one forecast serves all of a day's decisions.
    let today = Timestamp::from_second(now.as_second() - now.as_second().rem_euclid(DAY.as_secs())).unwrap_or(now);
    let (mut surveys, mut asked) = (Vec::new(), Vec::new());
    for (entry, workloads) in governed(set, Hook::Maintenance, pods, cluster).into_values() {
        if entry.is_audited(cluster.namespaces()) {
            continue;
        }
        let mut unknown = Vec::new();
        entry.version.iter().for_each(|version| version.tidy(workloads.len()));
        for (workload, members) in workloads {
            let mut shown = members.clone();
            shown.pods.dedup_by_key(|&mut pod| &pods[pod].0.id);
            let key = key((today, reason, pods_key(workload, &shown.pods, pods)));
            if entry.version.as_ref().is_ok_and(|version| version.recall(key).is_none()) {
                unknown.push((subject(entry, &members.pods, pods), key, shown));
            }
            asked.push((entry, key, members.pods));
        }
        let Ok(version) = &entry.version else { continue };
        unknown.sort_by(|a, b| a.0.cmp(&b.0));
        for batch in unknown.chunk_by(|a, b| a.0 == b.0).flat_map(|it| it.chunks(WORKLOADS_PER_CALL)) {
            let walk = |(_, key, shown): &(_, u128, Members)| {
                Walk::new(*key, describe(version, std::iter::once(shown), pods), today)
            };
            let (walks, config) = (batch.iter().map(walk).collect(), (version.config.to_string(), version.extra()));
            surveys.push(Survey {
                version: version.clone(),
                subject: batch[0].0.clone(),
                identity: key(Vec::from_iter(batch.iter().map(|(_, key, _)| key))),
                conduct: Box::new(move |ask| conduct(walks, &config, reason, today, ask)),
            });
        }
    }
    set.run(surveys);
    let read = |(entry, key, pods): (&super::Entry, u128, Vec<usize>)| {
        let openings = match entry.version.as_ref().ok().and_then(|version| version.recall(key)) {
            Some(Known::Openings(openings)) => openings,
            _ => None,
        };
        Forecast { openings, pods }
    };
    asked.into_iter().map(read).collect()
}

/// One workload's way through the coming days.
struct Walk {
    key: u128,
    workloads: Vec<wit::Workload>,
    pods: Vec<wit::Pod>,
    spans: Vec<Range<Timestamp>>,
    /// The moment to ask about next.
    next: Timestamp,
    /// The answers so far vouch for the time until then.
    known_until: Timestamp,
    /// Whether the last answer was a yes.
    is_open: bool,
    stride: SignedDuration,
    steps: usize,
}

impl Walk {
    fn new(key: u128, (workloads, pods): (Vec<wit::Workload>, Vec<wit::Pod>), start: Timestamp) -> Self {
        let (next, known_until) = (start, start);
        Self {
            key,
            workloads,
            pods,
            spans: Vec::new(),
            next,
            known_until,
            is_open: false,
            stride: FIRST_CHECK,
            steps: 0,
        }
    }

    /// Takes in the answer about the moment `next`.
    fn step(&mut self, permission: &wit::Permission, horizon: Timestamp) {
        let at = self.next;
        let until = permission.until.and_then(|until| Timestamp::from_second(until).ok()).filter(|until| *until > at);
        if until.is_some() || permission.allow != self.is_open {
            self.stride = FIRST_CHECK;
        }
        self.known_until = until.unwrap_or(after(at, SignedDuration::from_secs(1))).min(horizon);
        let last_moment = after(horizon, SignedDuration::from_secs(-1));
        self.next = until.unwrap_or(after(at, self.stride).min(last_moment)).max(self.known_until);
        match self.spans.last_mut().filter(|_| self.is_open) {
            _ if !permission.allow => {}
            Some(span) => span.end = self.known_until,
            None => self.spans.push(at..self.known_until),
        }
        (self.is_open, self.stride, self.steps) = (permission.allow, self.stride * 2, self.steps + 1);
    }
}

/// Walks that have come to the same moment share a call.
fn conduct(
    mut walks: Vec<Walk>,
    (config, extra): &(String, wit::Pairs),
    reason: Reason,
    today: Timestamp,
    ask: Ask<'_>,
) -> Vec<(u128, Known)> {
    let horizon = after(today, DAY * limits::FORECAST_DAYS);
    let goes_on = |walk: &Walk| walk.next < horizon && walk.steps < limits::FORECAST_STEPS;
    while let Some(moment) = walks.iter().filter(|walk| goes_on(walk)).map(|walk| walk.next).min() {
        let due: Vec<&mut Walk> = walks.iter_mut().filter(|walk| goes_on(walk) && walk.next == moment).collect();
        let numbered = (0..).zip(&due);
        let pods = numbered.flat_map(|(workload, walk)| walk.pods.iter().map(move |pod| (workload, pod.clone())));
        let request = wit::MaintenanceRequest {
            config: config.into(),
            now: moment.as_second(),
            reason: reason.as_str().into(),
            workloads: due.iter().flat_map(|walk| walk.workloads.clone()).collect(),
            pods: pods.map(|(workload, pod)| wit::Pod { workload, ..pod }).collect(),
            extra: extra.clone(),
        };
        let Some(Answer::Maintenance(permissions)) = ask(Question::Maintenance(request)) else { break };
        due.into_iter().zip(&permissions).for_each(|(walk, permission)| walk.step(permission, horizon));
    }
    let file = |Walk { key, spans, known_until, .. }| {
        let outlasts_today = known_until >= after(today, DAY * 2);
        (key, Known::Openings(outlasts_today.then(|| Arc::new(Openings { spans, known_until }))))
    };
    walks.into_iter().map(file).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOUR: i64 = 3600;

    /// The openings, in hours, of a policy that answers so at each hour. `None` is a failure.
    fn forecast(policy: impl Fn(i64) -> Option<(bool, Option<i64>)>) -> Option<Vec<Range<i64>>> {
        let mut ask = |question| {
            let Question::Maintenance(request) = question else { return None };
            let (allow, until) = policy(request.now / HOUR)?;
            let until = until.map(|hour| hour * HOUR);
            Some(Answer::Maintenance(vec![wit::Permission { allow, until, reason: String::new(), extra: Vec::new() }]))
        };
        let walk = Walk::new(0, Default::default(), Timestamp::UNIX_EPOCH);
        let (_, known) =
            conduct(vec![walk], &Default::default(), Reason::Drifted, Timestamp::UNIX_EPOCH, &mut ask).remove(0);
        let Known::Openings(openings) = known else { panic!("it is no forecast") };
        let in_hours = |span: &Range<Timestamp>| span.start.as_second() / HOUR..span.end.as_second() / HOUR;
        Some(openings?.spans.iter().map(in_hours).collect())
    }

    fn weekly(hour: i64) -> (bool, Option<i64>) {
        let week = hour / 168 * 168;
        ((2..7).contains(&(hour % 168)), [2, 7, 170].map(|it| week + it).into_iter().find(|&it| it > hour))
    }

    #[test]
    fn it_follows_the_times_that_a_policy_names() {
        assert_eq!(forecast(|hour| Some(weekly(hour))), Some(vec![2..7, 170..175, 338..343]));
        assert_eq!(forecast(|_| Some((true, None))), Some(std::iter::once(0..384).collect()));
        assert_eq!(forecast(|_| Some((false, None))), Some(Vec::new()));
    }

    #[test]
    fn a_yes_that_names_no_end_is_not_taken_to_last() {
        let names_only_openings = |hour| Some(if weekly(hour).0 { (true, None) } else { weekly(hour) });
        assert_eq!(forecast(names_only_openings), Some(vec![2..5, 170..173, 338..341]));
    }

    #[test]
    fn a_policy_that_soon_fails_gives_none() {
        assert_eq!(forecast(|hour| (hour < 5).then(|| weekly(hour))), None);
    }
}
