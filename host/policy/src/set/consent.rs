//! The maintenance and consolidation hooks: whether pods may be disturbed.

use std::sync::Arc;

use ahash::RandomState;
use indexmap::IndexMap;
use jiff::{SignedDuration, Timestamp};
use tenon_model::{ANSWER_PENDING, ClusterFacts, Disturbed, Objection, Proposal, Reason, Shape, Text};

use super::key::key;
use super::runner::Part;
use super::work::Job;
use super::{Entry, PolicySet};
use crate::call::{Answer, Hook, Question};
use crate::version::{Known, Version};
use crate::{backoff, limits, wire, wit};

pub(super) const WORKLOADS_PER_CALL: usize = 64;
/// An answer about the present is trusted for this long, or until the time that it names.
const FRESHNESS: SignedDuration = SignedDuration::from_secs(30);

/// A workload's pods, as indices into the question's.
#[derive(Clone, Default)]
pub(super) struct Members {
    pub pods: Vec<usize>,
    facts: wire::Facts,
}

type Workloads = IndexMap<u128, Members, RandomState>;
type Governed<'a> = IndexMap<*const Entry, (&'a Entry, Workloads), RandomState>;

pub(super) fn governed<'a>(
    set: &'a PolicySet,
    hook: Hook,
    pods: &'a [Disturbed<'_>],
    cluster: &'a dyn ClusterFacts,
) -> Governed<'a> {
    let mut governed = Governed::default();
    for (index, (pod, pool)) in pods.iter().enumerate() {
        for entry in set.governing(hook, &pod.shape, cluster.namespaces()).filter(|entry| entry.covers(pool)) {
            let workloads =
                &mut governed.entry(std::ptr::from_ref(entry)).or_insert_with(|| (entry, IndexMap::default())).1;
            let node = pod.node.as_ref().filter(|_| hook == Hook::Maintenance);
            let (workload, facts) = entry.workload(&pod.shape, node, cluster);
            // Teams never share a workload here, as their pods and evictions are their own.
            let members = workloads.entry(key((&pod.shape.namespace, workload)));
            members.or_insert(Members { pods: Vec::new(), facts }).pods.push(index);
        }
    }
    governed
}

/// One answer that is needed of one policy.
struct Needed<'a> {
    entry: &'a Entry,
    key: u128,
    workload: u128,
    members: Members,
}

impl Needed<'_> {
    fn part(&self, pods: &[Disturbed<'_>]) -> Part {
        Part { key: self.key, workload: Some(self.workload), name: wire::name_of(&pods[self.members.pods[0]].0.shape) }
    }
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
    Needed { entry, key, workload, members: Members { pods: mut members, .. } }: Needed<'_>,
    pods: &[Disturbed<'_>],
    cluster: &dyn ClusterFacts,
    now: Timestamp,
) -> Option<Objection> {
    let (reason, until) = match entry.version.as_ref().ok().and_then(|version| recall(version, key, now)) {
        Some(Known::Consent { given: true, .. }) => return None,
        Some(Known::Consent { reason, until, .. }) => (Some(reason), until),
        _ => {
            let failure = entry.failure(&subject(entry, &members, pods), Some(workload));
            members.retain(|&pod| set.waits_for(entry, &pods[pod].0.shape.namespace));
            (failure, None)
        }
    };
    (!members.is_empty()).then(|| Objection {
        policy: entry.spec.id.clone(),
        audit: entry.is_audited(cluster.namespaces()),
        is_pending: reason.is_none(),
        reason: reason.unwrap_or_else(|| ANSWER_PENDING.into()),
        until,
        pods: members,
    })
}

/// The workloads and pods of a request, from each workload's pods.
pub(super) fn describe<'a>(
    version: &Version,
    workloads: impl Iterator<Item = &'a Members> + Clone,
    pods: &[Disturbed<'_>],
) -> (Vec<wit::Workload>, Vec<wit::Pod>) {
    let members = workloads
        .clone()
        .enumerate()
        .flat_map(|(workload, members)| members.pods.iter().map(move |&pod| wire::pod(pods[pod].0, workload)));
    (
        workloads.map(|members| version.reads.workload(&pods[members.pods[0]].0.shape, &members.facts)).collect(),
        members.collect(),
    )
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
    cluster: &dyn ClusterFacts,
) -> Vec<Objection> {
    let (mut jobs, mut all) = (Vec::new(), Vec::new());
    for (entry, workloads) in governed(set, Hook::Maintenance, pods, cluster).into_values() {
        let need = |(workload, members): (u128, Members)| {
            let answer = key((reason, pods_key(workload, &members.pods, pods)));
            Needed { entry, key: answer, workload: key((reason, workload)), members }
        };
        let needed: Vec<Needed<'_>> = workloads.into_iter().map(need).collect();
        if let Ok(version) = &entry.version {
            version.tidy(needed.len());
            let unknown = needed.iter().filter(|it| recall(version, it.key, now).is_none());
            let mut unknown: Vec<_> = unknown.map(|it| (subject(entry, &it.members.pods, pods), it)).collect();
            unknown.sort_by(|a, b| a.0.cmp(&b.0));
            let batches = unknown.chunk_by(|a, b| a.0 == b.0).flat_map(|it| it.chunks(WORKLOADS_PER_CALL));
            jobs.extend(batches.map(|batch| permissions_job(version, batch, pods, reason, now)));
        }
        all.extend(needed);
    }
    set.run(jobs);
    all.into_iter().filter_map(|needed| objection(set, needed, pods, cluster, now)).collect()
}

fn permissions_job(
    version: &Arc<Version>,
    batch: &[(Text, &Needed<'_>)],
    pods: &[Disturbed<'_>],
    reason: Reason,
    now: Timestamp,
) -> Job {
    let keys: Vec<u128> = batch.iter().map(|(_, it)| it.key).collect();
    let (workloads, described) = describe(version, batch.iter().map(|(_, it)| &it.members), pods);
    let asked = version.clone();
    let question = move |parts: &[usize]| {
        let renumbered = |pod: &wit::Pod| {
            Some(wit::Pod { workload: parts.binary_search(&(pod.workload as usize)).ok()? as u32, ..pod.clone() })
        };
        Question::Maintenance(wit::MaintenanceRequest {
            config: asked.config.to_string(),
            now: now.as_second(),
            reason: reason.as_str().into(),
            workloads: parts.iter().map(|&part| workloads[part].clone()).collect(),
            pods: described.iter().filter_map(renumbered).collect(),
            extra: asked.extra(),
        })
    };
    let file = move |parts: &[usize], _: &Question, answer| {
        let Answer::Maintenance(permissions) = answer else { return Vec::new() };
        let known = permissions.iter().map(|it| consent(it.allow, &it.reason, it.until, now));
        parts.iter().map(|&part| keys[part]).zip(known).collect()
    };
    Job {
        version: version.clone(),
        subject: batch[0].0.clone(),
        parts: batch.iter().map(|(_, it)| it.part(pods)).collect(),
        question: Box::new(question),
        file: Box::new(file),
    }
}

pub(super) fn review_consolidation(
    set: &PolicySet,
    now: Timestamp,
    proposal: &Proposal<'_>,
    cluster: &dyn ClusterFacts,
) -> Vec<Objection> {
    let (mut jobs, mut all) = (Vec::new(), Vec::new());
    for (entry, workloads) in governed(set, Hook::Consolidation, proposal.pods, cluster).into_values() {
        let members =
            Members { pods: workloads.values().flat_map(|it| it.pods.clone()).collect(), ..Members::default() };
        let mut needed = Needed { entry, key: 0, workload: key(Vec::from_iter(workloads.keys())), members };
        if let Ok(version) = &entry.version {
            let request = consolidation_request(entry, version, &workloads, proposal, now);
            needed.key = verdict_key(&request, &workloads, proposal);
            if recall(version, needed.key, now).is_none() {
                version.tidy(0);
                jobs.push(verdict_job(version, &needed, proposal.pods, request, now));
            }
        }
        all.push(needed);
    }
    set.run(jobs);
    all.into_iter().filter_map(|needed| objection(set, needed, proposal.pods, cluster, now)).collect()
}

fn verdict_key(request: &wit::ConsolidationRequest, workloads: &Workloads, proposal: &Proposal<'_>) -> u128 {
    let nodes = |nodes: &[wit::Node]| {
        let facts = |it: &wit::Node| {
            key((&it.pool, &it.instance_type, &it.zone, &it.capacity_type, it.price_per_hour.to_bits(), it.created_at))
        };
        Vec::from_iter(nodes.iter().map(facts))
    };
    let moved = Vec::from_iter(workloads.iter().map(|(workload, it)| pods_key(*workload, &it.pods, proposal.pods)));
    let destinations = Vec::from_iter(request.pods.iter().map(|it| &it.extra));
    // Those that are yet to be made have the time of the question, which would make every question a new one.
    let evictions = request.recent_evictions.iter().map(|it| (it.workload, (it.at != request.now).then_some(it.at)));
    let savings = request.savings_per_hour.to_bits();
    key((nodes(&request.removed), nodes(&request.added), savings, moved, destinations, Vec::from_iter(evictions)))
}

fn consolidation_request(
    entry: &Entry,
    version: &Version,
    workloads: &Workloads,
    proposal: &Proposal<'_>,
    now: Timestamp,
) -> wit::ConsolidationRequest {
    let (described, mut pods) = describe(version, workloads.values(), proposal.pods);
    for (pod, &position) in pods.iter_mut().zip(workloads.values().flat_map(|it| &it.pods)) {
        pod.extra = wire::destination(&proposal.destinations[position]);
    }
    let eviction = |namespace: &Text, owner: Option<&Text>, shape: Option<&Shape>, at: Timestamp| {
        let is_its = |members: &Members| {
            let shapes = || members.pods.iter().map(|&pod| &*proposal.pods[pod].0.shape);
            let Some(example) = shapes().next().filter(|it| it.namespace == *namespace) else { return false };
            let looks_alike =
                |shape: &Shape| version.reads.key(shape, &members.facts) == version.reads.key(example, &members.facts);
            // After a restart, only its namespace and its owner are known.
            let nameless = || Shape { namespace: namespace.clone(), owner: owner.cloned(), ..Shape::default() };
            (owner.is_some() && shapes().any(|it| it.owner.as_ref() == owner))
                || shape.map_or_else(
                    || looks_alike(&nameless()),
                    |it| entry.spec.pod_selector.matches(&it.labels) && looks_alike(it),
                )
        };
        let workload = workloads.values().position(is_its)?;
        Some(wit::Eviction { workload: workload as u32, at: at.as_second(), extra: Vec::new() })
    };
    let made =
        proposal.recent_evictions.iter().map(|it| eviction(&it.namespace, Some(&it.owner), it.shape.as_deref(), it.at));
    let coming =
        proposal.leaving.iter().map(|it| eviction(&it.shape.namespace, it.shape.owner.as_ref(), Some(&it.shape), now));
    wit::ConsolidationRequest {
        config: version.config.to_string(),
        now: now.as_second(),
        removed: proposal.removed.iter().map(wire::node).collect(),
        added: proposal.added.iter().map(wire::node).collect(),
        savings_per_hour: proposal.savings_per_hour,
        workloads: described,
        pods,
        recent_evictions: made.chain(coming).flatten().collect(),
        extra: version.extra(),
    }
}

fn verdict_job(
    version: &Arc<Version>,
    needed: &Needed<'_>,
    pods: &[Disturbed<'_>],
    request: wit::ConsolidationRequest,
    now: Timestamp,
) -> Job {
    let key = needed.key;
    let file = move |_: &[usize], _: &Question, answer| match answer {
        Answer::Consolidation(verdict) => vec![(key, consent(verdict.approve, &verdict.reason, None, now))],
        _ => Vec::new(),
    };
    Job {
        version: version.clone(),
        subject: subject(needed.entry, &needed.members.pods, pods),
        parts: vec![needed.part(pods)],
        question: Box::new(move |_| Question::Consolidation(request.clone())),
        file: Box::new(file),
    }
}
