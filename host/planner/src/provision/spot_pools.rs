//! Keeps most of a workload's replicas out of any one Spot capacity pool, since EC2 takes a pool's instances back together.

use std::collections::BTreeMap;

use ahash::AHashMap;
use tenon_model::{CapacityType, Shape, keys};
use tenon_pack::{Load, Packer};

use super::min_values;
use super::pack_item::{PackItem, visit_pods};
use super::premium::allowed_premium;
use crate::index::{MaskId, PlanIndex};

/// What a node may cost more for it.
const PREMIUM: f64 = 0.02;

/// A namespace and an owner.
type Workload<'a> = (&'a str, &'a str);
/// An instance type and a zone.
type SpotPool<'a> = (&'a str, &'a str);

fn workload_of(shape: &Shape) -> Option<Workload<'_>> {
    Some((&shape.namespace, shape.owner.as_deref().filter(|_| shape.is_replicated())?))
}

/// Moves each spot bin that would crowd a pool to the cheapest that it crowds least, of those that cost nearly the same.
/// `loads` has each bin's load, and the offerings that it may have.
pub(super) fn diversify(index: &PlanIndex<'_>, packer: &mut Packer, items: &[PackItem], loads: &[(Load, MaskId)]) {
    let (listing, columns) = (&index.offerings.rows.table, &index.offerings.columns);
    let is_at_risk = |row: usize| {
        listing.offering(row).capacity_type == CapacityType::Spot
            && listing.pool(row).disruption.interruption_cost > 0.0
    };
    if !packer.bins().iter().any(|bin| is_at_risk(bin.offering)) {
        return;
    }
    let pool_of = |row: usize| {
        let usage = listing.usage(row);
        (usage.instance_type, usage.zone.unwrap_or_default())
    };
    let mut placed = running_replicas(index);
    let premium = allowed_premium(index, PREMIUM);
    // Another zone could have too few types for `minValues`.
    let keeps_zone = min_values::in_use(index.offerings);
    for (bin, (load, plain)) in loads.iter().enumerate() {
        let chosen = packer.bins()[bin].offering;
        if !is_at_risk(chosen) || packer.weighted_prices(&packer.bins()[bin]).is_some() {
            continue;
        }
        let replicas = replicas_in(index, items, &packer.bins()[bin].contents);
        // The replicas that are in the pool already, of the workloads of which it would then have most.
        let crowding = |row: usize| -> u32 {
            let of_workload = |(workload, &(here, all)): (&Workload<'_>, &(u32, u32))| {
                let there = *placed.get(workload)?.get(&pool_of(row))?;
                (2 * (there + here) > all).then_some(there)
            };
            replicas.iter().filter_map(of_workload).sum()
        };
        let mut best = (crowding(chosen), chosen);
        let ceiling = columns.price(chosen) * (1.0 + premium);
        for row in columns.room().fitting(&load.need, &load.allowed, 0).take_while(|&row| columns.price(row) <= ceiling)
        {
            if best.0 == 0 {
                break;
            }
            let may_be_used = index.offerings.rows.mask(*plain).contains(row)
                && packer.affords(bin, row)
                && (!keeps_zone || listing.substitute_key(row) == listing.substitute_key(chosen));
            if may_be_used && is_at_risk(row) && crowding(row) < best.0 {
                best = (crowding(row), row);
            }
        }
        packer.relaunch(bin, best.1);
        for (workload, (here, _)) in replicas {
            *placed.entry(workload).or_default().entry(pool_of(best.1)).or_default() += here;
        }
    }
}

/// For each workload with pods in a bin: how many those are, and how many it has in all.
fn replicas_in<'a>(
    index: &PlanIndex<'a>,
    items: &[PackItem],
    contents: &[(usize, u32)],
) -> BTreeMap<Workload<'a>, (u32, u32)> {
    let mut replicas = BTreeMap::new();
    visit_pods(items, contents, &mut |pod, count| {
        let shape = index.groups[index.group_of[pod as usize] as usize].shape;
        if let Some(workload) = workload_of(shape) {
            let all = || (0, index.facts.replicas(shape).map_or(0, |it| it.total));
            replicas.entry(workload).or_insert_with(all).0 += count;
        }
    });
    replicas
}

/// On the spot nodes that stay.
fn running_replicas<'a>(index: &PlanIndex<'a>) -> AHashMap<Workload<'a>, AHashMap<SpotPool<'a>, u32>> {
    let mut placed = AHashMap::<_, AHashMap<_, u32>>::new();
    for it in index.existing.nodes.iter().filter(|it| it.node.is_spot() && !it.node.deleting) {
        let pool = [keys::INSTANCE_TYPE, keys::ZONE].map(|key| it.node.label(key).unwrap_or_default()).into();
        let pods = it.bound_pods.iter().filter_map(|bound| bound.pod);
        for workload in pods.filter_map(|pod| workload_of(&pod.shape)) {
            *placed.entry(workload).or_default().entry(pool).or_default() += 1;
        }
    }
    placed
}
