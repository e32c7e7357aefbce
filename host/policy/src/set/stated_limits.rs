//! The limits hook.

use tenon_model::{ANSWER_PENDING, ClusterFacts, Objection, StatedLimits, TeamLimits, Text};

use super::key::key;
use super::runner::Part;
use super::work::Job;
use super::{Entry, PolicySet};
use crate::call::{Answer, DOLLARS_PER_HOUR, EVICTIONS_PER_HOUR, Hook, ON_DEMAND_PERCENT, Question};
use crate::version::Known;
use crate::{backoff, wit};

pub(super) fn limits(set: &PolicySet, namespace: &Text, cluster: &dyn ClusterFacts) -> Vec<TeamLimits> {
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
                let values = |name| limits.iter().filter(move |it| it.name == name).map(|it| it.value);
                let stated = StatedLimits {
                    evictions_per_hour: values(EVICTIONS_PER_HOUR).reduce(f64::min).map(|most| most as u32),
                    dollars_per_hour: values(DOLLARS_PER_HOUR).reduce(f64::min),
                    on_demand_percent: values(ON_DEMAND_PERCENT).reduce(f64::max),
                };
                vec![(key, Known::Limits(stated))]
            }),
        })
    };
    set.run(entries.iter().filter_map(job).collect());
    let limit = |entry: &Entry| {
        let (policy, audit) = (entry.spec.id.clone(), entry.is_audited(namespaces));
        let stated = match entry.version.as_ref().ok().and_then(|version| version.recall(key)) {
            Some(Known::Limits(stated)) => Ok(stated),
            _ if !set.waits_for(entry, namespace) => return None,
            _ => {
                let failure = entry.failure(&subject(entry), Some(key));
                let (is_pending, reason) = (failure.is_none(), failure.unwrap_or_else(|| ANSWER_PENDING.into()));
                Err(Objection { policy: policy.clone(), audit, reason, is_pending, until: None, pods: Vec::new() })
            }
        };
        Some(TeamLimits {
            policy,
            audit,
            pods: entry.spec.pod_selector.clone(),
            pools: entry.spec.pools.clone(),
            stated,
        })
    };
    entries.into_iter().filter_map(limit).collect()
}
