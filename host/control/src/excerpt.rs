//! A copy of the cluster with some of its pods, for work that must not hold up the controller.

use std::sync::Arc;

use tenon_model::{
    Catalog, ClusterResources, History, Node, NodeClaim, NodeName, PlanInput, Pod, PodRecord, PolicySpec,
    UnavailableOfferings,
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

    /// The cluster as if the pools had no nodes, and the pods on those waited for new ones.
    pub fn without_its_fleet(&self) -> Excerpt {
        let (state, cluster) = (&self.state, &self.state.cluster);
        let is_own = |node: &NodeName| self.claims.of_node(node, cluster).is_some();
        let lifted = |it: &Arc<PodRecord>| match &it.pod.node {
            Some(node) if is_own(node) => {
                (!it.pod.shape.is_node_owned() && !it.pod.terminating).then(|| Pod { node: None, ..it.pod.clone() })
            }
            Some(_) => Some(it.pod.clone()),
            None => cluster.is_provisionable(it).then(|| it.pod.clone()),
        };
        let mut pods: Vec<Pod> = cluster.pods.values().filter_map(lifted).collect();
        pods.sort_by(|a, b| (&a.node, &a.id).cmp(&(&b.node, &b.id)));
        Excerpt {
            pods,
            node_claims: Vec::new(),
            resources: state.resources.clone(),
            catalog: state.offerings.catalog().clone(),
            nodes: cluster.nodes.values().filter(|it| !is_own(&it.name)).cloned().collect(),
            unavailable: UnavailableOfferings::NONE,
            history: History::default(),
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
