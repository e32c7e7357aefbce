//! The cluster that a set of manifests describes.

use std::sync::Arc;

use tenon_model::{Catalog, Claim, Node, Pod, Setting, Shape, Snapshot};

/// What an input stands for, for what-if answers.
pub struct Cluster {
    pub catalog: Catalog,
    pub setting: Setting,
    pub nodes: Vec<Node>,
    pub node_claims: Vec<Claim>,
    pub pods: Vec<Pod>,
    /// The pod of each workload.
    pub templates: Vec<Arc<Shape>>,
    pub(crate) taken_at: Option<jiff::Timestamp>,
}

impl Cluster {
    pub fn snapshot(&self) -> Snapshot<'_> {
        let (bound, pending) = self.pods.iter().partition(|pod| pod.node.is_some());
        Snapshot::builder(&self.setting, &self.catalog)
            .nodes(self.nodes.iter().cloned())
            .node_claims(self.node_claims.iter().map(|claim| (claim, None)))
            .pods(bound, pending)
            .build()
    }
}
