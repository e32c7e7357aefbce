//! The node that each pod of a plan is steered to. Pods of one shape are alike to the planner, so here they may swap
//! the nodes that it gave them.

use std::collections::BTreeMap;
use std::sync::Arc;

use ahash::{AHashMap, AHashSet};
use tenon_model::{
    Assignment, Launch, NodeClaimName, NodeName, PlanNodeName, Pod, PodId, PodRecord, ShapeHash, Text, is_headroom,
    keys,
};

use crate::nodeclaim::NodeClaims;
use crate::state::Cluster;

pub(crate) struct Assignments {
    rows: Vec<Assignment>,
    assigned: AHashSet<PodId>,
    claims: BTreeMap<PlanNodeName, NodeClaimName>,
    /// The claim that the plan before had for each moving pod.
    earlier: AHashMap<PodId, NodeClaimName>,
}

/// Room for one pod.
struct Place<'a> {
    node: PlanNodeName,
    claim: Option<&'a NodeClaimName>,
    zone: Option<&'a Text>,
}

/// Whether a place suits a pod that was meant for this claim, and is in this zone.
type Preference = fn(&Place<'_>, Option<&NodeClaimName>, Option<&Text>) -> bool;

/// A pod that changed zones alone would break its spread.
const PREFERENCES: [Preference; 3] =
    [|place, had, _| had.is_some() && place.claim == had, |place, _, zone| place.zone == zone, |_, _, _| true];

impl Assignments {
    pub(super) fn new(claims: &BTreeMap<NodeName, NodeClaimName>, earlier: AHashMap<PodId, NodeClaimName>) -> Self {
        let claims = claims.iter().map(|(node, claim)| (node.into(), claim.clone())).collect();
        Self { rows: Vec::new(), assigned: AHashSet::new(), claims, earlier }
    }

    /// A pod keeps the first node that it is given. Headroom needs its nodes, and no steering.
    pub fn add(&mut self, pod: &PodId, node: &PlanNodeName) {
        if !is_headroom(pod) && self.assigned.insert(pod.clone()) {
            self.rows.push(Assignment { pod: pod.clone(), node: node.clone() });
        }
    }

    pub fn add_launch(&mut self, launch: &Launch, claim: NodeClaimName) {
        self.claims.insert(launch.name.clone(), claim);
        launch.pods.iter().for_each(|pod| self.add(pod, &launch.name));
    }

    pub fn claim_of(&self, node: &PlanNodeName) -> Option<&NodeClaimName> {
        self.claims.get(node)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&PodId, NodeName, Option<&NodeClaimName>)> {
        self.rows.iter().map(|it| (&it.pod, it.node.to_node_name(), self.claim_of(&it.node)))
    }

    /// Lets each moving pod keep the claim that it was meant for, or else its zone.
    pub(super) fn keep_earlier_places(
        &mut self,
        is_moving: impl Fn(&PodId) -> bool,
        claims: &NodeClaims,
        cluster: &Cluster,
    ) {
        let mut alike = BTreeMap::<ShapeHash, Vec<(&mut Assignment, &Pod)>>::new();
        for it in self.rows.iter_mut().filter(|it| is_moving(&it.pod)) {
            let Some(PodRecord { pod, .. }) = cluster.pods.get(&it.pod).map(Arc::as_ref) else { continue };
            alike.entry(pod.shape.digest()).or_default().push((it, pod));
        }
        let zone = |node: &PlanNodeName| match cluster.nodes.get(&node.to_node_name()) {
            Some(node) => node.labels.text(keys::ZONE),
            None => claims.get(self.claims.get(node)?)?.claim.request.zone.as_ref(),
        };
        let place = |node: &PlanNodeName| Place { node: node.clone(), claim: self.claims.get(node), zone: zone(node) };
        for mut pods in alike.into_values().filter(|pods| pods.len() > 1) {
            let mut places: Vec<Place<'_>> = pods.iter().map(|(it, _)| place(&it.node)).collect();
            for suits in PREFERENCES {
                pods.retain_mut(|(it, pod)| {
                    let (had, home) =
                        (self.earlier.get(&pod.id), pod.node.as_ref().and_then(|node| zone(&node.into())));
                    let Some(index) = places.iter().position(|place| suits(place, had, home)) else { return true };
                    it.node = places.swap_remove(index).node;
                    false
                });
            }
        }
    }
}
