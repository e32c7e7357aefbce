//! Chooses the pods that must be on demand, so that each workload keeps the share that its policies ask for.

use std::collections::BTreeMap;
use std::sync::Arc;

use ahash::{AHashMap, AHashSet};
use tenon_model::{
    ClusterFacts, Node, NodeName, OnDemandCount, OnDemandCounts, PlanInput, Pod, PodId, Policies, PoolSelection,
    TeamLimits, Text, floor_key, is_headroom,
};

use crate::disruption::refused::Refused;

#[derive(Default)]
pub(crate) struct Floors<'a> {
    /// Wherever these are placed or moved, it is not to a spot node.
    pub on_demand: AHashSet<&'a PodId>,
    /// Those of them that run on one now, and those that an audited policy would move.
    pub misplaced: Vec<Refused<'a>>,
    pub counts: OnDemandCounts,
}

/// How near a pod is to being on demand.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    MayNotUseSpot,
    OnDemand,
    /// It is pending, or about to leave an on-demand node.
    Unplaced,
    OnSpot,
}

struct Workload<'a> {
    limits: TeamLimits,
    percent: f64,
    pods: Vec<(Standing, &'a Pod)>,
}

impl<'a> Floors<'a> {
    pub fn new(input: &PlanInput<'a>, policies: &dyn Policies, cluster: &dyn ClusterFacts) -> Self {
        let mut floors = Self::default();
        if policies.states_limits() {
            workloads(input, policies, cluster).into_iter().for_each(|(key, it)| floors.add(key, it));
        }
        floors
    }

    fn add(&mut self, key: Text, Workload { limits, percent, mut pods }: Workload<'a>) {
        // All workloads give up the same on-demand nodes first. Of pods on spot the oldest move, since one that
        // kube-scheduler has put back there is not moved again.
        pods.sort_by_key(|&(standing, pod)| match standing {
            Standing::OnSpot => (standing, pod.started_at, None, &pod.id),
            _ => (standing, None, pod.node.as_ref(), &pod.id),
        });
        let floor = OnDemandCount { pods: pods.len() as u32, on_demand: 0 }.floor(percent) as usize;
        let by = Arc::new(PoolSelection {
            policy: limits.policy,
            audit: limits.audit,
            reason: format!("it keeps {percent}% of the workload's pods on demand").into(),
            tiers: None,
            scores: None,
            revision: percent.to_bits(),
        });
        for &(_, pod) in pods[..floor].iter().filter(|(standing, _)| *standing == Standing::OnSpot) {
            self.misplaced.extend(pod.node.as_ref().map(|node| Refused { pod, node, by: by.clone() }));
        }
        if limits.audit {
            return;
        }
        self.on_demand.extend(pods[..floor].iter().map(|(_, pod)| &pod.id));
        // A pod that has started and has no node is being moved, and its successor is yet to be admitted.
        let staying = || pods.iter().filter(|(_, pod)| pod.node.is_some() || pod.started_at.is_none());
        let on_demand = staying().filter(|(standing, _)| *standing <= Standing::OnDemand).count() as u32;
        self.counts.insert(key, OnDemandCount { pods: staying().count() as u32, on_demand });
    }
}

/// Those that have a floor, each with the highest.
fn workloads<'a>(
    input: &PlanInput<'a>,
    policies: &dyn Policies,
    cluster: &dyn ClusterFacts,
) -> BTreeMap<Text, Workload<'a>> {
    let nodes: AHashMap<&NodeName, &Node> = input.nodes.iter().map(|it| (&it.name, it)).collect();
    // A move was planned for its pods as they stood, so one that leaves a spot node does not join the floor on the way.
    let is_on_spot = |pod: &&&Pod| pod.node.as_ref().and_then(|name| nodes.get(name)).is_some_and(|it| it.is_spot());
    let leaving_spot: AHashSet<&PodId> = input.leaving.iter().filter(is_on_spot).map(|pod| &pod.id).collect();
    let mut of_namespaces = AHashMap::<&Text, Vec<TeamLimits>>::new();
    let mut workloads = BTreeMap::new();
    for &pod in input.bound.iter().chain(&input.pending).filter(|it| !it.terminating && !is_headroom(&it.id)) {
        let namespace = &pod.shape.namespace;
        let stated = of_namespaces.entry(namespace).or_insert_with(|| policies.limits(namespace, cluster));
        let Some((limits, percent)) = TeamLimits::highest_floor(stated, &pod.shape) else { continue };
        let standing = match pod.node.as_ref().and_then(|name| nodes.get(name)) {
            Some(node) if node.is_spot() => Standing::OnSpot,
            _ if leaving_spot.contains(&pod.id) => Standing::OnSpot,
            _ if pod.shape.rules_out_spot() => Standing::MayNotUseSpot,
            Some(_) => Standing::OnDemand,
            None => Standing::Unplaced,
        };
        let key = floor_key(&pod.shape).unwrap_or_else(|| pod.id.to_text());
        let new = || Workload { limits: limits.clone(), percent, pods: Vec::new() };
        workloads.entry(key).or_insert_with(new).pods.push((standing, pod));
    }
    workloads
}
