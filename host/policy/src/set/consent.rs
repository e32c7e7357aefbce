//! The maintenance and consolidation hooks: whether pods may be disturbed.

use std::sync::Arc;

use ahash::RandomState;
use indexmap::IndexMap;
use jiff::{SignedDuration, Timestamp};
use tenon_model::{ANSWER_PENDING, Disturbed, NamespaceLabels, Objection, Proposal, Reason, Text};

use super::runner::Job;
use super::{Entry, PolicySet, key};
use crate::call::{Answer, Hook, Question};
use crate::version::{Known, Version};
use crate::{backoff, limits, wire, wit};

pub(super) const WORKLOADS_PER_CALL: usize = 64;
/// An answer about the present is trusted for this long, or until the time that it names.
const FRESHNESS: SignedDuration = SignedDuration::from_secs(30);

/// For each policy, its workloads, each with its pods as indices into the question's.
type Governed<'a> = IndexMap<*const Entry, (&'a Entry, IndexMap<u128, Vec<usize>, RandomState>), RandomState>;

pub(super) fn governed<'a>(
    set: &'a PolicySet,
    hook: Hook,
    pods: &'a [Disturbed<'_>],
    namespaces: &'a NamespaceLabels,
) -> Governed<'a> {
    let mut governed = Governed::default();
    for (index, (pod, pool)) in pods.iter().enumerate() {
        for entry in set.governing(hook, &pod.shape, namespaces).filter(|entry| entry.covers(pool)) {
            let workloads =
                &mut governed.entry(std::ptr::from_ref(entry)).or_insert_with(|| (entry, IndexMap::default())).1;
            // Teams never share a workload here, as their pods and evictions are their own.
            workloads.entry(key((&pod.shape.namespace, entry.workload_key(&pod.shape)))).or_default().push(index);
        }
    }
    governed
}

pub(super) fn subject(entry: &Entry, members: &[usize], pods: &[Disturbed<'_>]) -> Text {
    backoff::subject(&entry.spec.id, members.iter().map(|&pod| &pods[pod].0.shape.namespace))
}

fn consent(given: bool, reason: &str, until: Option<i64>, now: Timestamp) -> Known {
    let until = until.and_then(|until| Timestamp::from_second(until).ok()).filter(|until| *until > now);
    let stale_at = now.saturating_add(FRESHNESS).unwrap_or(now);
    Known::Consent {
        given,
        reason: limits::one_line(reason).into(),
        until,
        valid: now..until.map_or(stale_at, |until| until.min(stale_at)),
    }
}

fn recall(version: &Version, key: u128, now: Timestamp) -> Option<Known> {
    version.recall(key).filter(|known| matches!(known, Known::Consent { valid, .. } if valid.contains(&now)))
}

fn objection(
    set: &PolicySet,
    entry: &Entry,
    key: u128,
    mut members: Vec<usize>,
    pods: &[Disturbed<'_>],
    namespaces: &NamespaceLabels,
    now: Timestamp,
) -> Option<Objection> {
    let (reason, until) = match entry.version.as_ref().ok().and_then(|version| recall(version, key, now)) {
        Some(Known::Consent { given: true, .. }) => return None,
        Some(Known::Consent { reason, until, .. }) => (Some(reason), until),
        _ => {
            let failure = entry.failure(&subject(entry, &members, pods));
            members.retain(|&pod| set.waits_for(entry, &pods[pod].0.shape.namespace));
            (failure, None)
        }
    };
    (!members.is_empty()).then(|| Objection {
        policy: entry.spec.id.clone(),
        audit: entry.is_audited(namespaces),
        is_pending: reason.is_none(),
        reason: reason.unwrap_or_else(|| ANSWER_PENDING.into()),
        until,
        pods: members,
    })
}

/// The workloads and pods of a request, from each workload's pods.
pub(super) fn describe<'a>(
    version: &Version,
    workloads: impl Iterator<Item = &'a Vec<usize>> + Clone,
    pods: &[Disturbed<'_>],
) -> (Vec<wit::Workload>, Vec<wit::Pod>) {
    let members = workloads
        .clone()
        .enumerate()
        .flat_map(|(workload, members)| members.iter().map(move |&pod| wire::pod(pods[pod].0, workload)));
    (workloads.map(|members| version.module.reads.workload(&pods[members[0]].0.shape)).collect(), members.collect())
}

pub(super) fn pods_key(workload: u128, members: &[usize], pods: &[Disturbed<'_>]) -> u128 {
    members
        .iter()
        .map(|&pod| pods[pod].0)
        .fold(workload, |so_far, pod| key((so_far, &pod.id, &pod.node, pod.started_at)))
}

pub(super) fn check_maintenance(
    set: &PolicySet,
    now: Timestamp,
    reason: Reason,
    pods: &[Disturbed<'_>],
    namespaces: &NamespaceLabels,
) -> Vec<Objection> {
    let keyed = |(entry, workloads): (_, IndexMap<u128, Vec<usize>, RandomState>)| {
        (
            entry,
            workloads
                .into_iter()
                .map(|(workload, members)| (key((reason, pods_key(workload, &members, pods))), members))
                .collect(),
        )
    };
    let questions: Vec<(&Entry, Vec<_>)> =
        governed(set, Hook::Maintenance, pods, namespaces).into_values().map(keyed).collect();
    let mut jobs = Vec::new();
    for (entry, workloads) in &questions {
        let Ok(version) = &entry.version else { continue };
        version.tidy(workloads.len());
        let unknown = workloads.iter().filter(|(key, _)| recall(version, *key, now).is_none());
        let mut unknown: Vec<_> =
            unknown.map(|(key, members)| (subject(entry, members, pods), *key, members)).collect();
        unknown.sort_by(|a, b| a.0.cmp(&b.0));
        for batch in unknown.chunk_by(|a, b| a.0 == b.0).flat_map(|it| it.chunks(WORKLOADS_PER_CALL)) {
            let keys: Vec<u128> = batch.iter().map(|(_, key, _)| *key).collect();
            let (workloads, pods) = describe(version, batch.iter().map(|(.., members)| *members), pods);
            let request = wit::MaintenanceRequest {
                config: version.config.to_string(),
                now: now.as_second(),
                reason: reason.as_str().into(),
                workloads,
                pods,
                extra: Vec::new(),
            };
            let file = move |answer| match answer {
                Answer::Maintenance(permissions) => keys
                    .into_iter()
                    .zip(permissions.iter().map(|it| consent(it.allow, &it.reason, it.until, now)))
                    .collect(),
                _ => Vec::new(),
            };
            jobs.push(Job {
                version: version.clone(),
                subject: batch[0].0.clone(),
                question: Box::new(|| Question::Maintenance(request)),
                file: Box::new(file),
            });
        }
    }
    set.runner.run(jobs);
    let each = questions
        .into_iter()
        .flat_map(|(entry, workloads)| workloads.into_iter().map(move |workload| (entry, workload)));
    each.filter_map(|(entry, (key, members))| objection(set, entry, key, members, pods, namespaces, now)).collect()
}

pub(super) fn review_consolidation(
    set: &PolicySet,
    now: Timestamp,
    proposal: &Proposal<'_>,
    namespaces: &NamespaceLabels,
) -> Vec<Objection> {
    let (mut jobs, mut asked) = (Vec::new(), Vec::new());
    for (entry, workloads) in governed(set, Hook::Consolidation, proposal.pods, namespaces).into_values() {
        let members: Vec<usize> = workloads.values().flatten().copied().collect();
        let mut question_key = 0;
        if let Ok(version) = &entry.version {
            let request = consolidation_request(version, &workloads, proposal, now);
            let nodes = |nodes: &[wit::Node]| {
                key(Vec::from_iter(nodes.iter().map(|it| {
                    (
                        &it.pool,
                        &it.instance_type,
                        &it.zone,
                        &it.capacity_type,
                        it.price_per_hour.to_bits(),
                        it.created_at,
                    )
                })))
            };
            let moved: Vec<u128> =
                workloads.iter().map(|(workload, members)| pods_key(*workload, members, proposal.pods)).collect();
            let evictions = Vec::from_iter(request.recent_evictions.iter().map(|it| (it.workload, it.at)));
            let savings = request.savings_per_hour.to_bits();
            question_key = key((nodes(&request.removed), nodes(&request.added), savings, moved, evictions));
            if recall(version, question_key, now).is_none() {
                version.tidy(0);
                jobs.push(verdict_job(version, subject(entry, &members, proposal.pods), request, question_key, now));
            }
        }
        asked.push((entry, question_key, members));
    }
    set.runner.run(jobs);
    asked
        .into_iter()
        .filter_map(|(entry, key, members)| objection(set, entry, key, members, proposal.pods, namespaces, now))
        .collect()
}

fn consolidation_request(
    version: &Version,
    workloads: &IndexMap<u128, Vec<usize>, RandomState>,
    proposal: &Proposal<'_>,
    now: Timestamp,
) -> wit::ConsolidationRequest {
    let (described, pods) = describe(version, workloads.values(), proposal.pods);
    let eviction = |eviction: &tenon_model::Eviction| {
        let is_its = |&pod: &usize| {
            let shape = &proposal.pods[pod].0.shape;
            shape.namespace == eviction.namespace && shape.owner.as_ref() == Some(&eviction.owner)
        };
        let workload = workloads.values().position(|members| members.iter().any(is_its))?;
        Some(wit::Eviction { workload: workload as u32, at: eviction.at.as_second(), extra: Vec::new() })
    };
    wit::ConsolidationRequest {
        config: version.config.to_string(),
        now: now.as_second(),
        removed: proposal.removed.iter().map(wire::node).collect(),
        added: proposal.added.iter().map(wire::node).collect(),
        savings_per_hour: proposal.savings_per_hour,
        workloads: described,
        pods,
        recent_evictions: proposal.recent_evictions.iter().filter_map(eviction).collect(),
        extra: Vec::new(),
    }
}

fn verdict_job(
    version: &Arc<Version>,
    subject: Text,
    request: wit::ConsolidationRequest,
    key: u128,
    now: Timestamp,
) -> Job {
    let file = move |answer| match answer {
        Answer::Consolidation(verdict) => vec![(key, consent(verdict.approve, &verdict.reason, None, now))],
        _ => Vec::new(),
    };
    Job {
        version: version.clone(),
        subject,
        question: Box::new(|| Question::Consolidation(request)),
        file: Box::new(file),
    }
}
