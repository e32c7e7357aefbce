//! A Deployment, StatefulSet or Job, as far as the simulation needs one.

use std::collections::BTreeSet;
use std::sync::Arc;

use tenon_model::{PodId, Shape, keys};

pub(crate) struct Workload {
    pub shape: Arc<Shape>,
    pub replicas: u32,
    pub pods: BTreeSet<PodId>,
    pub revision: u32,
}

impl Workload {
    pub fn new(shape: Arc<Shape>, replicas: u32) -> Self {
        Self { shape: with_revision(&shape, 0), replicas, pods: BTreeSet::new(), revision: 0 }
    }

    pub fn revise(&mut self) {
        self.revision += 1;
        self.shape = with_revision(&self.shape, self.revision);
    }
}

pub(crate) fn revision_key(shape: &Shape) -> &'static str {
    if shape.owner_kind() == Some("Deployment") { keys::TEMPLATE_HASH } else { keys::REVISION_HASH }
}

pub(crate) fn with_revision(shape: &Shape, revision: u32) -> Arc<Shape> {
    Arc::new(Shape { labels: shape.labels.with([(revision_key(shape), format!("r{revision}"))]), ..shape.clone() })
}
