//! What policies may be told of the cluster that a plan is made for.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use ahash::AHashMap;
use tenon_model::{ClusterFacts, NamespaceLabels, NodeFacts, NodeName, PlanInput, Pod, Replicas, Shape};

pub struct Facts<'a> {
    input: &'a PlanInput<'a>,
    /// For the nodes that pods must leave.
    pub(crate) nodes: BTreeMap<NodeName, NodeFacts>,
    /// By namespace and owner.
    replicas: OnceCell<AHashMap<(&'a str, &'a str), Replicas>>,
}

impl<'a> Facts<'a> {
    pub fn new(input: &'a PlanInput<'a>) -> Self {
        Self { input, nodes: BTreeMap::new(), replicas: OnceCell::new() }
    }

    fn count_replicas(&self) -> AHashMap<(&'a str, &'a str), Replicas> {
        let mut by_owner = AHashMap::<_, Vec<&Pod>>::new();
        for &pod in self.input.bound.iter().chain(&self.input.pending) {
            if let Some(owner) = pod.shape.owner.as_deref() {
                by_owner.entry((&*pod.shape.namespace, owner)).or_default().push(pod);
            }
        }
        by_owner.into_iter().map(|(owner, pods)| (owner, Replicas::of(pods))).collect()
    }
}

impl ClusterFacts for Facts<'_> {
    fn namespaces(&self) -> &NamespaceLabels {
        self.input.namespaces
    }

    fn replicas(&self, shape: &Shape) -> Option<Replicas> {
        let counted = self.replicas.get_or_init(|| self.count_replicas());
        let of_owner = shape.owner.as_deref().and_then(|owner| counted.get(&(&*shape.namespace, owner)).copied());
        Some(of_owner.unwrap_or(Replicas::ALONE))
    }

    fn node(&self, name: &NodeName) -> NodeFacts {
        self.nodes.get(name).cloned().unwrap_or_default()
    }
}
