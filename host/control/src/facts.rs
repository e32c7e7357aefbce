//! What policies may be told of the cluster between two plans.

use std::cell::RefCell;

use ahash::AHashMap;
use tenon_model::{ClusterFacts, NamespaceLabels, NodeFacts, NodeName, Replicas, Shape, Text};

use crate::state::State;

pub(crate) struct Facts<'a> {
    state: &'a State,
    /// Of the one node that the question is about.
    node: NodeFacts,
    /// By namespace and owner.
    replicas: RefCell<AHashMap<(Text, Text), Replicas>>,
}

impl<'a> Facts<'a> {
    pub fn new(state: &'a State, node: NodeFacts) -> Self {
        Self { state, node, replicas: RefCell::default() }
    }
}

impl ClusterFacts for Facts<'_> {
    fn namespaces(&self) -> &NamespaceLabels {
        &self.state.resources.namespaces
    }

    fn replicas(&self, shape: &Shape) -> Option<Replicas> {
        let siblings = self.state.cluster.pods_in(&shape.namespace).filter(|pod| pod.shape.owner == shape.owner);
        let Some(owner) = shape.owner.clone() else { return Some(Replicas::ALONE) };
        Some(
            *self
                .replicas
                .borrow_mut()
                .entry((shape.namespace.clone(), owner))
                .or_insert_with(|| Replicas::of(siblings)),
        )
    }

    fn node(&self, _: &NodeName) -> NodeFacts {
        self.node.clone()
    }
}
