//! The cluster that a set of manifests describes.

use std::sync::Arc;

use tenon_model::{Catalog, Node, Pod, Setting, Shape, Snapshot};

/// What an input stands for, for what-if answers.
pub struct Cluster {
    pub catalog: Catalog,
    pub setting: Setting,
    pub nodes: Vec<Node>,
    pub pods: Vec<Pod>,
    /// The pod of each workload.
    pub templates: Vec<Arc<Shape>>,
    pub(crate) taken_at: Option<jiff::Timestamp>,
}

impl Cluster {
    pub fn snapshot(&self) -> Snapshot<'_> {
        let nodes: Vec<&Node> = self.nodes.iter().collect();
        let (bound, pending) = self.pods.iter().partition(|pod| pod.node.is_some());
        self.setting.snapshot(
            &self.catalog,
            self.setting.calibrated(&self.setting.supplies(&self.catalog), &nodes),
            nodes,
            bound,
            pending,
        )
    }
}
