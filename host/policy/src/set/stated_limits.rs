//! The limits hook.

use tenon_model::{ANSWER_PENDING, ClusterFacts, EvictionLimit, Objection, Text};

use super::work::{Job, Part};
use super::{Entry, PolicySet, key};
use crate::call::{Answer, EVICTIONS_PER_HOUR, Hook, Question};
use crate::version::Known;
use crate::{backoff, wit};

pub(super) fn eviction_limits(set: &PolicySet, namespace: &Text, cluster: &dyn ClusterFacts) -> Vec<EvictionLimit> {
    let (namespaces, key) = (cluster.namespaces(), key((Hook::Limits, namespace)));
    let entries: Vec<&Entry> = set.of_namespace(Hook::Limits, namespace, namespaces).collect();
    let subject = |entry: &Entry| backoff::subject(&entry.spec.id, [namespace].into_iter());
    let job = |entry: &&Entry| {
        let version = entry.version.as_ref().ok().filter(|version| version.recall(key).is_none())?;
        version.tidy(namespaces.0.len());
        let (config, extra) = (version.config.to_string(), version.extra());
        let request = wit::LimitsRequest { config, namespace: namespace.to_string(), extra };
        Some(Job {
            version: version.clone(),
            subject: subject(entry),
            parts: vec![Part { key, workload: Some(key), name: format!("namespace {namespace}") }],
            question: Box::new(move |_| Question::Limits(request.clone())),
            file: Box::new(move |_, _, answer| {
                let Answer::Limits(limits) = answer else { return Vec::new() };
                let stated = limits.iter().filter(|it| it.name == EVICTIONS_PER_HOUR);
                vec![(key, Known::EvictionsPerHour(stated.map(|it| it.value as u32).min()))]
            }),
        })
    };
    set.run(entries.iter().filter_map(job).collect());
    let limit = |entry: &Entry| {
        let (policy, audit) = (entry.spec.id.clone(), entry.is_audited(namespaces));
        let per_hour = match entry.version.as_ref().ok().and_then(|version| version.recall(key)) {
            Some(Known::EvictionsPerHour(most)) => Ok(most?),
            _ if !set.waits_for(entry, namespace) => return None,
            _ => {
                let failure = entry.failure(&subject(entry), Some(key));
                let (is_pending, reason) = (failure.is_none(), failure.unwrap_or_else(|| ANSWER_PENDING.into()));
                Err(Objection { policy: policy.clone(), audit, reason, is_pending, until: None, pods: Vec::new() })
            }
        };
        Some(EvictionLimit {
            policy,
            audit,
            pods: entry.spec.pod_selector.clone(),
            pools: entry.spec.pools.clone(),
            per_hour,
        })
    };
    entries.into_iter().filter_map(limit).collect()
}
