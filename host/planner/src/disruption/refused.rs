//! Finds the running pods whose policies refuse their nodes.

use std::sync::Arc;

use ahash::AHashMap;
use tenon_model::{ClusterFacts, NodeName, PlanInput, Pod, Policies, PoolOfferings, PoolSelection, RefusedPod};

use crate::grouping::distinct;
use crate::index::offering_of;

pub(crate) struct Refused<'a> {
    pub pod: &'a Pod,
    pub node: &'a NodeName,
    /// The first enforced policy that refuses it, or else the first audited one.
    pub by: Arc<PoolSelection>,
}

impl Refused<'_> {
    pub fn report(&self) -> RefusedPod {
        RefusedPod {
            pod: self.pod.id.clone(),
            node: self.node.clone(),
            policy: self.by.policy.to_string().into(),
            reason: self.by.reason.clone(),
            stays_because: self.by.audit.then(|| "the policy is only audited".into()),
        }
    }
}

/// Policies are not asked about nodes of no pool, and one that has not answered refuses nothing.
pub(crate) fn find<'a>(
    input: &PlanInput<'a>,
    pool_offerings: &[Arc<PoolOfferings>],
    policies: &dyn Policies,
    cluster: &dyn ClusterFacts,
) -> Vec<Refused<'a>> {
    if !policies.filters_instances() {
        return Vec::new();
    }
    let offerings: AHashMap<&NodeName, (usize, usize)> =
        input.nodes.iter().filter_map(|node| Some((&node.name, offering_of(node, pool_offerings)?))).collect();
    let placed = |&pod: &&'a Pod| Some((pod, pod.node.as_ref()?, *offerings.get(pod.node.as_ref()?)?));
    let movable = input.bound.iter().filter(|pod| !pod.terminating && !pod.shape.is_node_owned());
    let pods: Vec<_> = movable.filter_map(placed).collect();
    let (shapes, shape_of) = distinct(pods.iter().map(|(pod, ..)| &*pod.shape), |shape| std::ptr::from_ref(*shape));
    let Some(selections) = policies.select_instances(pool_offerings, &shapes, cluster) else { return Vec::new() };
    let refused = |((pod, node, (pool, offering)), shape): ((&'a Pod, &'a NodeName, (usize, usize)), u32)| {
        let of_pool = selections[shape as usize].iter().filter(|(of, _)| *of == pool).map(|(_, it)| it);
        let refusing =
            of_pool.filter(|it| it.tiers.as_ref().is_some_and(|tiers| tiers[offering] == PoolSelection::REFUSED));
        Some(Refused { pod, node, by: refusing.min_by_key(|it| it.audit)?.clone() })
    };
    pods.into_iter().zip(shape_of).filter_map(refused).collect()
}

/// In order of node, with each pod once.
pub(crate) fn merged<'a>(mut all: Vec<Refused<'a>>, more: Vec<Refused<'a>>) -> Vec<Refused<'a>> {
    all.extend(more);
    all.sort_by_key(|it| (it.node, &it.pod.id, it.by.audit));
    all.dedup_by_key(|it| &it.pod.id);
    all
}
