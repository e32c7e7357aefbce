//! When pods may be moved in the coming days, by all the policies that govern them.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use tenon_model::{ClusterFacts, Disturbed, NodePoolName, Openings, Pod, PodId, Policies, Reason};
use tenon_pack::Cohort;

/// Pods that may move for less than this share of the time seldom may.
const SELDOM: f64 = 0.25;
/// Those that may have to wait longer than this are the rarest, such as those with a weekly window.
const LONG_WAIT: SignedDuration = SignedDuration::from_hours(48);

/// For each pod, when it may be disturbed. `None` where a policy has not said.
pub(crate) fn openings(
    pods: &[Disturbed<'_>],
    reason: Reason,
    policies: &dyn Policies,
    cluster: &dyn ClusterFacts,
    now: Timestamp,
) -> Vec<Option<Arc<Openings>>> {
    let always = Arc::new(Openings::always());
    let mut all = vec![Some(always.clone()); pods.len()];
    for forecast in policies.forecast_maintenance(now, reason, pods, cluster) {
        let narrow = |(so_far, new): (Arc<Openings>, &Arc<Openings>)| {
            if Arc::ptr_eq(&so_far, &always) { new.clone() } else { Arc::new(so_far.and(new)) }
        };
        for &pod in &forecast.pods {
            all[pod] = all[pod].take().zip(forecast.openings.as_ref()).map(narrow);
        }
    }
    all
}

/// For each of `examples`, the pods of whose shape belong together on a node.
pub(super) fn cohorts<'a>(
    examples: impl Iterator<Item = &'a Pod>,
    policies: &dyn Policies,
    cluster: &dyn ClusterFacts,
    now: Timestamp,
) -> Vec<Cohort> {
    // With no name, node or age, all pods of a workload make one question, whose answer is remembered.
    let (id, no_pool) = (PodId::new("default", "new"), NodePoolName::default());
    let stand_in = |pod: &Pod| Pod { id: id.clone(), node: None, started_at: None, ..pod.clone() };
    let stand_ins: Vec<Pod> = examples.map(stand_in).collect();
    let pods: Vec<Disturbed<'_>> = stand_ins.iter().map(|pod| (pod, &no_pool)).collect();
    let openings = openings(&pods, Reason::Drifted, policies, cluster, now);
    openings.iter().map(|it| it.as_ref().map_or_else(Cohort::default, |it| cohort(it, now))).collect()
}

fn cohort(openings: &Openings, now: Timestamp) -> Cohort {
    let spans: Vec<_> = openings.since(now).collect();
    if spans.first() == Some(&(now..openings.known_until)) {
        return Cohort::default();
    }
    let open: SignedDuration = spans.iter().map(|span| span.end.duration_since(span.start)).sum();
    let closings = [now].into_iter().chain(spans.iter().map(|span| span.end));
    let reopenings = spans.iter().map(|span| span.start).chain([openings.known_until]);
    let waits_long = closings.zip(reopenings).any(|(from, to)| to.duration_since(from) > LONG_WAIT);
    let is_seldom = open.div_duration_f64(openings.known_until.duration_since(now)) < SELDOM;
    let mut hasher = DefaultHasher::new();
    spans.hash(&mut hasher);
    Cohort { rarity: u8::from(is_seldom) + u8::from(is_seldom && waits_long), id: hasher.finish() }
}
