//! The instances hook.

use std::sync::Arc;

use ahash::{AHashMap, RandomState};
use indexmap::{IndexMap, IndexSet};
use tenon_model::{ANSWER_PENDING, NamespaceLabels, PoolOfferings, PoolSelection, PoolSelections, Shape, Text};

use super::runner::Job;
use super::{Entry, PolicySet, key};
use crate::call::{Answer, Hook, Question};
use crate::version::{Known, Version};
use crate::{backoff, limits, wire, wit};

/// Keeps an interpreter's call well inside its deadline.
const WORKLOADS_PER_CALL: usize = 8;

/// One policy, and the workloads that it can tell apart.
struct Asked<'a> {
    entry: &'a Entry,
    audit: bool,
    workloads: IndexMap<u128, Workload<'a>, RandomState>,
}

struct Workload<'a> {
    /// One that stands for all.
    shape: &'a Shape,
    subject: Text,
}

pub(super) fn select(
    set: &PolicySet,
    pool_offerings: &[Arc<PoolOfferings>],
    shapes: &[&Shape],
    namespaces: &NamespaceLabels,
) -> Vec<PoolSelections> {
    let mut policies = IndexMap::<*const Entry, Asked<'_>, RandomState>::default();
    // Each distinct list of (policy, workload, whether the pods wait for it).
    let mut lists = IndexSet::<Vec<(usize, u128, bool)>, RandomState>::default();
    let mut list_of = Vec::with_capacity(shapes.len());
    for shape in shapes {
        let question = |entry| {
            let slot = policies.entry(std::ptr::from_ref(entry));
            let (policy, workload) = (slot.index(), Entry::workload_key(entry, shape));
            let asked = slot.or_insert_with(|| Asked {
                entry,
                audit: entry.is_audited(namespaces),
                workloads: IndexMap::default(),
            });
            let first =
                || Workload { shape, subject: backoff::subject(&entry.spec.id, [&shape.namespace].into_iter()) };
            let Workload { subject, .. } = asked.workloads.entry(workload).or_insert_with(first);
            if !subject.is_empty() && *subject != shape.namespace {
                *subject = Text::default();
            }
            (policy, workload, set.waits_for(entry, &shape.namespace))
        };
        list_of.push(lists.insert_full(set.governing(Hook::Instances, shape, namespaces).map(question).collect()).0);
    }

    let mut jobs = Vec::new();
    for asked in policies.values() {
        let Ok(version) = &asked.entry.version else { continue };
        version.tidy(asked.workloads.len() * pool_offerings.len());
        for offered in pool_offerings.iter().filter(|offered| asked.entry.covers(&offered.pool.name)) {
            let keyed = asked.workloads.iter().map(|(id, it)| (key((offered.fingerprint(), asked.audit, id)), it));
            let mut unknown: Vec<_> = keyed.filter(|(key, _)| version.recall(*key).is_none()).collect();
            unknown.sort_by_key(|&(_, workload)| &workload.subject);
            let batches =
                unknown.chunk_by(|a, b| a.1.subject == b.1.subject).flat_map(|it| it.chunks(WORKLOADS_PER_CALL));
            jobs.extend(batches.map(|batch| job(version, asked.audit, offered, batch)));
        }
    }
    set.runner.run(jobs);

    let mut unanswered = AHashMap::new();
    let mut distinct = AHashMap::<Vec<(usize, *const PoolSelection)>, PoolSelections>::new();
    let mut selections_of = |list: &Vec<(usize, u128, bool)>| {
        let mut pool_selections = Vec::new();
        for &(policy, workload, waits) in list {
            let Asked { entry, audit, ref workloads } = policies[policy];
            for (index, offered) in
                pool_offerings.iter().enumerate().filter(|(_, offered)| entry.covers(&offered.pool.name))
            {
                match entry
                    .version
                    .as_ref()
                    .ok()
                    .and_then(|version| version.recall(key((offered.fingerprint(), audit, workload))))
                {
                    Some(Known::PoolSelection(selection)) => pool_selections.push((index, selection)),
                    _ if waits && !audit => {
                        let subject = &workloads[&workload].subject;
                        let silence = || {
                            Arc::new(PoolSelection {
                                policy: entry.spec.id.clone(),
                                audit,
                                reason: entry.failure(subject).unwrap_or_else(|| ANSWER_PENDING.into()),
                                tiers: None,
                            })
                        };
                        pool_selections
                            .push((index, unanswered.entry((policy, subject.clone())).or_insert_with(silence).clone()));
                    }
                    _ => {}
                }
            }
        }
        let identity = pool_selections.iter().map(|(pool, selection)| (*pool, Arc::as_ptr(selection))).collect();
        distinct.entry(identity).or_insert_with(|| pool_selections.into()).clone()
    };
    let pool_selections: Vec<PoolSelections> = lists.iter().map(&mut selections_of).collect();
    list_of.into_iter().map(|list| pool_selections[list].clone()).collect()
}

fn job(version: &Arc<Version>, audit: bool, offered: &Arc<PoolOfferings>, batch: &[(u128, &Workload<'_>)]) -> Job {
    let (keys, workloads): (Vec<u128>, _) =
        batch.iter().map(|(key, workload)| (*key, version.module.reads.workload(workload.shape))).unzip();
    let (config, policy, offerings, offered) =
        (version.config.to_string(), version.id.clone(), offered.offerings.len(), offered.clone());
    let to_known = move |selection: wit::Selection| {
        let mut tiers = vec![PoolSelection::REFUSED; offerings];
        for (tier, members) in selection.tiers.iter().enumerate().rev() {
            members.iter().for_each(|&offering| tiers[offering as usize] = tier as u16);
        }
        Known::PoolSelection(Arc::new(PoolSelection {
            policy: policy.clone(),
            audit,
            reason: limits::one_line(&selection.reason).into(),
            tiers: Some(tiers),
        }))
    };
    Job {
        version: version.clone(),
        subject: batch[0].1.subject.clone(),
        question: Box::new(move || {
            Question::Instances(wit::InstancesRequest {
                config,
                workloads,
                catalog: wire::catalog(&offered),
                extra: Vec::new(),
            })
        }),
        file: Box::new(move |answer| match answer {
            Answer::Instances(selections) => keys.into_iter().zip(selections.into_iter().map(to_known)).collect(),
            _ => Vec::new(),
        }),
    }
}
