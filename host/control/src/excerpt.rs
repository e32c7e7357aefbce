//! A copy of the cluster with only one namespace's pods, for work that must not hold up the controller.

use std::sync::Arc;

use tenon_model::{
    Catalog, ClusterResources, History, Node, NodeClaim, PlanInput, Pod, PolicySpec, UnavailableOfferings,
};

use crate::control::Control;

pub struct Excerpt {
    pub pods: Vec<Pod>,
    pub node_claims: Vec<NodeClaim>,
    resources: ClusterResources,
    catalog: Arc<Catalog>,
    nodes: Vec<Node>,
    unavailable: UnavailableOfferings,
    history: History,
}

impl Excerpt {
    pub fn plan_input(&self) -> PlanInput<'_> {
        let (bound, pending) = self.pods.iter().partition(|pod| pod.node.is_some());
        PlanInput::builder(&self.resources, &self.catalog)
            .nodes(self.nodes.iter().cloned())
            .node_claims(self.node_claims.iter().map(|claim| (claim, None)))
            .pods(bound, pending)
            .unavailable(&self.unavailable)
            .history(&self.history)
            .build()
    }
}

impl Control {
    pub fn excerpt(&self, namespace: &str) -> Excerpt {
        let state = &self.state;
        let evictions = self.disruptions.recent_evictions().iter().filter(|it| &*it.namespace == namespace);
        Excerpt {
            pods: state.cluster.pods_in(namespace).cloned().collect(),
            node_claims: self.claims.iter().map(|it| it.claim.clone()).collect(),
            resources: ClusterResources { headroom: Default::default(), ..state.resources.clone() },
            catalog: state.offerings.catalog().clone(),
            nodes: state.cluster.nodes.values().cloned().collect(),
            unavailable: state.offerings.unavailable.clone(),
            history: History { recent_evictions: evictions.cloned().collect(), ..History::default() },
        }
    }

    /// One pod of each shape that the policy governs, up to `most`.
    pub fn examples_for(&self, policy: &PolicySpec, most: usize) -> Vec<Pod> {
        let (facts, mut seen) = (&self.state.resources.namespaces, ahash::AHashSet::new());
        let pods =
            self.state.cluster.pods.values().map(|it| &it.pod).filter(|pod| seen.insert(Arc::as_ptr(&pod.shape)));
        pods.filter(|pod| !pod.shape.is_node_owned() && policy.governs(&pod.shape, facts)).take(most).cloned().collect()
    }
}
