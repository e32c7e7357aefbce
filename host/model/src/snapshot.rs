//! Everything that one decision is made from.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::{Catalog, Labels, Node, NodePoolName, Origin, Pod, Restraints, Shape, Storage, Supply, Text, keys};

/// A view of a cluster. It borrows the objects, so taking one copies only pointers.
#[derive(Clone)]
pub struct Snapshot<'a> {
    pub catalog: &'a Catalog,
    /// One for each pool that can launch, in order of name.
    pub supplies: Vec<Arc<Supply>>,
    pub nodes: Vec<&'a Node>,
    /// The pods that hold room on a node.
    pub bound: Vec<&'a Pod>,
    /// The pods that want a node, and those that stand for headroom. Those that a move under way will evict are here too, and are `ready`.
    pub pending: Vec<&'a Pod>,
    /// The pod that each DaemonSet would add to a new node.
    pub daemons: Vec<&'a Shape>,
    pub storage: &'a Storage,
    pub namespaces: &'a NamespaceLabels,
    pub restraints: &'a Restraints,
    /// By pool: what a node launched now would record as its template.
    pub templates: BTreeMap<NodePoolName, u64>,
    /// See [`Setting::unroutable`](crate::Setting::unroutable).
    pub unroutable: Option<&'a BTreeSet<Origin>>,
}

impl Snapshot<'_> {
    /// Why the controller cannot get such a pod to Fargate.
    pub fn route_obstacle(&self, shape: &Shape) -> Option<&'static str> {
        let failed = self.unroutable?;
        if !shape.is_replicated() {
            return Some("it would have to be created again, and no Deployment, ReplicaSet or StatefulSet owns it");
        }
        let terms =
            shape.placement.node_affinity.iter().flat_map(|terms| &terms.0).chain([&shape.placement.node_selector]);
        let is_there = |key: &str| [keys::OS, keys::ARCH, keys::COMPUTE_TYPE].contains(&keys::canonical(key));
        if terms.flat_map(|term| &term.0).any(|it| !is_there(&it.key) && !it.admits(None)) {
            return Some("it selects a label that Fargate's nodes lack, as they do their pool's");
        }
        let has_failed = !failed.is_empty() && Origin::of(shape).is_some_and(|origin| failed.contains(&origin));
        has_failed.then_some("its workload's route there has just failed")
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct NamespaceLabels(pub BTreeMap<Text, Labels>);

impl NamespaceLabels {
    /// The API server labels every namespace with its name, whether or not the input shows it.
    pub fn get<'a>(&'a self, namespace: &'a str, key: &str) -> Option<&'a str> {
        if key == keys::NAMESPACE_NAME { Some(namespace) } else { self.0.get(namespace)?.get(key) }
    }
}
