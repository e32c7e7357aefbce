//! The cluster that a set of manifests describes.

use tenon_model::{Catalog, ClusterResources, History, Node, NodeClaim, PlanInput, Pod};

/// What an input stands for, for what-if answers.
pub struct Cluster {
    pub catalog: Catalog,
    pub resources: ClusterResources,
    pub nodes: Vec<Node>,
    pub node_claims: Vec<NodeClaim>,
    pub pods: Vec<Pod>,
    /// What the operator remembered when the snapshot was taken.
    pub history: History,
    pub(crate) taken_at: Option<jiff::Timestamp>,
}

impl Cluster {
    pub fn plan_input(&self) -> PlanInput<'_> {
        let (bound, pending) = self.pods.iter().partition(|pod| pod.node.is_some());
        PlanInput::builder(&self.resources, &self.catalog)
            .nodes(self.nodes.iter().cloned())
            .node_claims(self.node_claims.iter().map(|claim| (claim, None)))
            .pods(bound, pending)
            .history(&self.history)
            .build()
    }
}
