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
    /// When a simulation starts that names no time. It is never before the cluster's nodes and pods were made.
    pub(crate) fn default_start(&self) -> jiff::Timestamp {
        let made =
            self.nodes.iter().filter_map(|it| it.created_at).chain(self.pods.iter().filter_map(|it| it.started_at));
        self.taken_at.unwrap_or_else(|| made.fold(tenon_scenario::Scenario::default().start, jiff::Timestamp::max))
    }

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
