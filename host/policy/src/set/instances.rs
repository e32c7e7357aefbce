//! The instances hook.

use std::sync::Arc;

use ahash::{AHashMap, RandomState};
use indexmap::{IndexMap, IndexSet};
use tenon_model::{ANSWER_PENDING, ClusterFacts, PoolOfferings, PoolSelection, PoolSelections, Shape, Text};

use super::key::key;
use super::runner::Part;
use super::work::Job;
use super::{Entry, PolicySet};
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
    facts: wire::Facts,
    subject: Text,
}

pub(super) fn select(
    set: &PolicySet,
    pool_offerings: &[Arc<PoolOfferings>],
    shapes: &[&Shape],
    cluster: &dyn ClusterFacts,
) -> Vec<PoolSelections> {
    let namespaces = cluster.namespaces();
    let mut policies = IndexMap::<*const Entry, Asked<'_>, RandomState>::default();
    // Each distinct list of (policy, workload, whether the pods wait for it).
    let mut lists = IndexSet::<Vec<(usize, u128, bool)>, RandomState>::default();
    let mut list_of = Vec::with_capacity(shapes.len());
    for shape in shapes {
        let question = |entry| {
            let slot = policies.entry(std::ptr::from_ref(entry));
            let (policy, (workload, facts)) = (slot.index(), Entry::workload(entry, shape, None, cluster));
            let asked = slot.or_insert_with(|| Asked {
                entry,
                audit: entry.is_audited(namespaces),
                workloads: IndexMap::default(),
            });
            let first =
                || Workload { shape, facts, subject: backoff::subject(&entry.spec.id, [&shape.namespace].into_iter()) };
            let Workload { subject, .. } = asked.workloads.entry(workload).or_insert_with(first);
            if !subject.is_empty() && *subject != shape.namespace {
                *subject = Text::default();
            }
            (policy, workload, set.waits_for(entry, &shape.namespace))
        };
        let lacks_facts = |entry: &&Entry| {
            entry.version.as_ref().is_ok_and(|it| it.reads.replicas && cluster.replicas(shape).is_none())
        };
        let entries = set.governing(Hook::Instances, shape, namespaces).filter(|entry| !lacks_facts(entry));
        list_of.push(lists.insert_full(entries.map(question).collect()).0);
    }

    let mut jobs = Vec::new();
    for asked in policies.values() {
        let Ok(version) = &asked.entry.version else { continue };
        version.tidy(asked.workloads.len() * pool_offerings.len());
        for offered in pool_offerings.iter().filter(|offered| asked.entry.covers(&offered.pool.name)) {
            let keyed = asked.workloads.iter().map(|(id, it)| (key((offered.fingerprint(), asked.audit, id)), *id, it));
            let mut unknown: Vec<_> = keyed.filter(|(key, ..)| version.recall(*key).is_none()).collect();
            unknown.sort_by_key(|&(.., workload)| &workload.subject);
            let batches =
                unknown.chunk_by(|a, b| a.2.subject == b.2.subject).flat_map(|it| it.chunks(WORKLOADS_PER_CALL));
            jobs.extend(batches.map(|batch| job(version, asked.audit, offered, batch)));
        }
    }
    set.run(jobs);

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
                        let failure = entry.failure(&workloads[&workload].subject, Some(rest_key(workload)));
                        let reason: Text = failure.unwrap_or_else(|| ANSWER_PENDING.into());
                        let silence = || {
                            Arc::new(PoolSelection {
                                policy: entry.spec.id.clone(),
                                audit,
                                reason: reason.clone(),
                                tiers: None,
                                scores: None,
                                revision: 0,
                            })
                        };
                        pool_selections
                            .push((index, unanswered.entry((policy, reason.clone())).or_insert_with(silence).clone()));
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

fn rest_key(workload: u128) -> u128 {
    key((Hook::Instances, workload))
}

/// Each of the batch has the key of its answer, and its own.
fn job(
    version: &Arc<Version>,
    audit: bool,
    offered: &Arc<PoolOfferings>,
    batch: &[(u128, u128, &Workload<'_>)],
) -> Job {
    let part = |&(key, id, it): &(u128, u128, &Workload<'_>)| Part {
        key,
        workload: Some(rest_key(id)),
        name: wire::name_of(it.shape),
    };
    let keys: Vec<u128> = batch.iter().map(|(key, ..)| *key).collect();
    let workloads: Vec<_> = batch.iter().map(|(.., it)| version.reads.workload(it.shape, &it.facts)).collect();
    let (asked, answering, offered) = (version.clone(), version.clone(), offered.clone());
    Job {
        version: version.clone(),
        subject: batch[0].2.subject.clone(),
        parts: batch.iter().map(part).collect(),
        question: Box::new(move |parts| {
            Question::Instances(wit::InstancesRequest {
                config: asked.config.to_string(),
                workloads: parts.iter().map(|&part| workloads[part].clone()).collect(),
                catalog: wire::catalog(&offered),
                extra: asked.extra(),
            })
        }),
        file: Box::new(move |parts, question, answer| {
            let (Question::Instances(request), Answer::Instances(selections)) = (question, answer) else {
                return Vec::new();
            };
            let known = selections.iter().map(|it| pool_selection(&answering, audit, it, &request.catalog));
            parts.iter().map(|&part| keys[part]).zip(known).collect()
        }),
    }
}

fn pool_selection(version: &Version, audit: bool, selection: &wit::Selection, catalog: &wit::Catalog) -> Known {
    let mut tiers = vec![PoolSelection::REFUSED; catalog.offering_prices.len()];
    for (tier, members) in selection.tiers.iter().enumerate().rev() {
        members.iter().for_each(|&offering| tiers[offering as usize] = tier as u16);
    }
    Known::PoolSelection(Arc::new(PoolSelection {
        policy: version.id.clone(),
        audit,
        reason: limits::one_line(&selection.reason).into(),
        tiers: Some(tiers),
        scores: crate::scores::scores(selection, catalog).unwrap_or_default(),
        revision: version.revision,
    }))
}
