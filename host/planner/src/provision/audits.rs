//! Compares the new nodes with the answers of the policies that are only audited.

use std::collections::{BTreeMap, BTreeSet};

use tenon_model::{Audit, PoolSelection};

use super::launches::NewNode;
use super::undo_log::UndoLog;
use crate::index::PlanIndex;

#[derive(Default)]
struct Finding<'a> {
    pods: usize,
    types: BTreeSet<&'a str>,
}

pub(super) fn audits(launches: &[NewNode], undo_log: &UndoLog, index: &PlanIndex<'_>) -> Vec<Audit> {
    if index.selection_sets.iter().flat_map(|selections| &selections.by_policy).all(|it| !it.audit) {
        return Vec::new();
    }
    let listing = &index.offerings.rows.table;
    let launched = launches.iter().flat_map(|node| {
        let offering = (listing.variant(node.offering).pool_index, listing.index_in_pool(node.offering));
        node.pods.iter().map(move |&pod| (pod, offering))
    });
    // No launch waits for an audited policy, so its answer may come only while the node starts.
    let starting = undo_log.placed().filter_map(|(pod, row)| {
        let it = &index.existing.nodes[row];
        Some((pod, it.offering.filter(|_| it.node.is_in_flight())?))
    });
    let mut findings = BTreeMap::<_, Finding<'_>>::new();
    for (pod, (pool_index, offering)) in launched.chain(starting) {
        for audited in index.selections(index.group_of[pod as usize]).by_policy.iter().filter(|it| it.audit) {
            let Some(selection) = &audited.pool_selections[pool_index] else { continue };
            let verb = match audited.tier(pool_index, offering) {
                PoolSelection::REFUSED => "would refuse",
                tier if tier > audited.best_tier => "would prefer other types to",
                _ => continue,
            };
            let finding = findings.entry((&audited.policy, verb, &selection.reason)).or_default();
            let offered = &index.offerings.pool_offerings[pool_index];
            finding.pods += 1;
            finding.types.insert(&offered.node_type(&offered.offerings[offering]).instance.name);
        }
    }
    let audits = findings.into_iter().map(|((policy, verb, reason), Finding { pods, types })| Audit {
        policy: policy.to_string().into(),
        finding: format!("{verb} {} for {pods} pods: {reason}", Vec::from_iter(types).join(", ")).into(),
    });
    audits.collect()
}
