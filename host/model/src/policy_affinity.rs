//! What keeps kube-scheduler from putting a pod on a node that its policies refuse.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{LauncherKind, PoolOfferings, PoolSelection, PoolSelections, keys};

/// For each label, the values that the selections refuse in every pool. Of other values they say nothing.
pub fn refused_labels<'a>(
    pool_offerings: &'a [Arc<PoolOfferings>],
    selections: &PoolSelections,
) -> Vec<(&'static str, Vec<&'a str>)> {
    // For each label's value, whether any offering that has it is allowed.
    let [mut families, mut types, mut capacity_types, mut zones] = <[BTreeMap<&str, bool>; 4]>::default();
    for (index, offered) in
        pool_offerings.iter().enumerate().filter(|(_, it)| it.pool.class.launcher != LauncherKind::Fargate)
    {
        let binding = selections.iter().filter(|(of, selection)| *of == index && !selection.audit);
        let tiers: Vec<&Vec<u16>> = binding.filter_map(|(_, selection)| selection.tiers.as_ref()).collect();
        for (position, offering) in offered.offerings.iter().enumerate() {
            let is_allowed = tiers.iter().all(|tiers| tiers[position] != PoolSelection::REFUSED);
            let instance = &offered.node_type(offering).instance;
            *families.entry(instance.family()).or_default() |= is_allowed;
            *types.entry(&*instance.name).or_default() |= is_allowed;
            *capacity_types.entry(offering.capacity_type.as_str()).or_default() |= is_allowed;
            offered.zone(offering).into_iter().for_each(|zone| *zones.entry(zone).or_default() |= is_allowed);
        }
    }
    // The affinity outlives the policy's answer. One that rules out everything would strand the pod once that is mended.
    if !families.values().any(|is_allowed| *is_allowed) {
        return Vec::new();
    }
    // Whole families keep the list short.
    types.retain(|name, _| families.get(name.split('.').next().unwrap_or_default()) != Some(&false));
    let refused = |(key, values): (_, BTreeMap<&'a str, bool>)| {
        (key, Vec::from_iter(values.into_iter().filter(|(_, is_allowed)| !is_allowed).map(|(value, _)| value)))
    };
    let labels = [
        (keys::INSTANCE_FAMILY, families),
        (keys::INSTANCE_TYPE, types),
        (keys::CAPACITY_TYPE, capacity_types),
        (keys::ZONE, zones),
    ];
    labels.into_iter().map(refused).filter(|(_, values)| !values.is_empty()).collect()
}
