//! Compares the new nodes with the answers of the policies that are only audited.

use std::collections::{BTreeMap, BTreeSet};

use tenon_model::{Audit, Ruling};

use super::launches::NewNode;
use super::ledger::Ledger;
use crate::world::World;

#[derive(Default)]
struct Finding<'a> {
    pods: usize,
    types: BTreeSet<&'a str>,
}

pub(super) fn audits(launches: &[NewNode], ledger: &Ledger, world: &World<'_>) -> Vec<Audit> {
    if world.verdicts.iter().flat_map(|verdict| &verdict.opinions).all(|opinion| !opinion.audit) {
        return Vec::new();
    }
    let listing = &world.market.rows.table;
    let launched = launches.iter().flat_map(|node| {
        let offering = (listing.lane(node.offering).supply_index, listing.index_in_supply(node.offering));
        node.pods.iter().map(move |&pod| (pod, offering))
    });
    // No launch waits for an audited policy, so its answer may come only while the node starts.
    let starting = ledger.seated().filter_map(|(pod, row)| {
        let it = &world.fleet.nodes[row];
        Some((pod, it.offering.filter(|_| it.node.is_in_flight())?))
    });
    let mut findings = BTreeMap::<_, Finding<'_>>::new();
    for (pod, (supply, offering)) in launched.chain(starting) {
        for opinion in world.verdict(world.kind_of[pod as usize]).opinions.iter().filter(|opinion| opinion.audit) {
            let Some(ruling) = &opinion.rulings[supply] else { continue };
            let verb = match opinion.tier(supply, offering) {
                Ruling::REFUSED => "would refuse",
                tier if tier > opinion.best_tier => "would prefer other types to",
                _ => continue,
            };
            let finding = findings.entry((&opinion.policy, verb, &ruling.reason)).or_default();
            let supply = &world.market.supplies[supply];
            finding.pods += 1;
            finding.types.insert(&supply.machine(&supply.offerings[offering]).instance.name);
        }
    }
    let audits = findings.into_iter().map(|((policy, verb, reason), Finding { pods, types })| Audit {
        policy: policy.to_string().into(),
        finding: format!("{verb} {} for {pods} pods: {reason}", Vec::from_iter(types).join(", ")).into(),
    });
    audits.collect()
}
