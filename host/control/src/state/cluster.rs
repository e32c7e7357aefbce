//! The pods and nodes as the watches last showed them, indexed for the controller's questions.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hash;
use std::sync::Arc;

use ahash::AHashMap;
use tenon_model::{Node, NodeName, Pod, PodId, PodRecord, ProviderId, ShapeHash, Text, keys};

/// A namespace with more pods than this that lack a node is served after the others.
const FLOOD: u32 = 1_000;

#[derive(Default)]
pub(crate) struct Cluster {
    pub pods: BTreeMap<PodId, Arc<PodRecord>>,
    pub nodes: BTreeMap<NodeName, Node>,
    /// The pods without a node, by their shape's digest.
    pub unbound: Index<ShapeHash>,
    /// The pods that have left their ReplicaSet to wait for a successor.
    pub detached: BTreeSet<PodId>,
    /// The pods that have the label of a route to Fargate.
    pub routed: BTreeSet<PodId>,
    /// The pods whose deletion cost somebody else has set.
    pub costed: BTreeSet<PodId>,
    /// The pods with a node, by that node.
    pub bound: Index<NodeName>,
    /// By namespace.
    unbound_counts: AHashMap<Text, u32>,
    /// By node and shape digest.
    reschedulable_counts: AHashMap<(NodeName, ShapeHash), u32>,
    /// Copies, since every NodeClaim looks its Node up all the time. Nothing stops several from having one provider ID.
    by_provider_id: AHashMap<ProviderId, Vec<Node>>,
}

pub(crate) struct Index<K>(BTreeMap<K, BTreeMap<PodId, Arc<PodRecord>>>);

impl<K> Default for Index<K> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<K: Ord> Index<K> {
    fn set(&mut self, key: K, it: &Arc<PodRecord>, present: bool) {
        if present {
            self.0.entry(key).or_default().insert(it.pod.id.clone(), it.clone());
        } else if self.0.get_mut(&key).is_some_and(|pods| pods.remove(&it.pod.id).is_some() && pods.is_empty()) {
            self.0.remove(&key);
        }
    }

    pub fn get(&self, key: &K) -> impl Iterator<Item = &PodRecord> + use<'_, K> {
        self.0.get(key).into_iter().flat_map(BTreeMap::values).map(Arc::as_ref)
    }

    pub fn groups(&self) -> impl Iterator<Item = (&K, impl Iterator<Item = &PodRecord>)> {
        self.0.iter().map(|(key, pods)| (key, pods.values().map(Arc::as_ref)))
    }
}

impl Cluster {
    /// Returns the pod as it was.
    pub fn put_pod(&mut self, id: &PodId, pod: Option<PodRecord>) -> Option<Arc<PodRecord>> {
        let new = pod.map(Arc::new);
        let old = match &new {
            Some(new) => self.pods.insert(id.clone(), new.clone()),
            None => self.pods.remove(id),
        };
        old.iter().for_each(|old| self.index(old, false));
        new.iter().for_each(|new| self.index(new, true));
        old
    }

    fn index(&mut self, it: &Arc<PodRecord>, present: bool) {
        let pod = &it.pod;
        match &pod.node {
            Some(node) => self.bound.set(node.clone(), it, present),
            None => {
                self.unbound.set(pod.shape.digest(), it, present);
                tally(&mut self.unbound_counts, pod.shape.namespace.clone(), present);
            }
        }
        if let Some(node) = pod.node.clone().filter(|_| is_reschedulable(pod)) {
            tally(&mut self.reschedulable_counts, (node, pod.shape.digest()), present);
        }
        let is_routed = pod.shape.labels.get(keys::ROUTED_PROFILE).is_some();
        let sets = [
            (&mut self.detached, pod.shape.is_detached()),
            (&mut self.routed, is_routed),
            (&mut self.costed, pod.shape.annotations.get(keys::DELETION_COST).is_some()),
        ];
        for (set, belongs) in sets {
            if present && belongs {
                set.insert(pod.id.clone());
            } else {
                set.remove(&pod.id);
            }
        }
    }

    /// Returns the node as it was.
    pub fn put_node(&mut self, name: &NodeName, node: Option<Node>) -> Option<Node> {
        let old = self.nodes.remove(name);
        if let Some(id) = old.as_ref().and_then(|old| old.provider_id.as_ref())
            && let Some(sharing) = self.by_provider_id.get_mut(id)
        {
            sharing.retain(|other| other.name != *name);
            if sharing.is_empty() {
                self.by_provider_id.remove(id);
            }
        }
        if let Some(node) = node {
            if let Some(id) = &node.provider_id {
                self.by_provider_id.entry(id.clone()).or_insert_with(|| Vec::with_capacity(1)).push(node.clone());
            }
            self.nodes.insert(name.clone(), node);
        }
        old
    }

    pub fn nodes_of_instance(&self, provider_id: &ProviderId) -> impl Iterator<Item = &Node> + use<'_> {
        self.by_provider_id.get(provider_id).into_iter().flatten()
    }

    pub fn pods_in<'a>(&'a self, namespace: &'a str) -> impl Iterator<Item = &'a Pod> {
        let own = self.pods.range(PodId::from(format!("{namespace}/"))..);
        own.take_while(move |(id, _)| id.namespace() == namespace).map(|(_, it)| &it.pod)
    }

    pub fn bound_pods(&self, node: &NodeName) -> impl Iterator<Item = &PodRecord> + use<'_> {
        self.bound.get(node)
    }

    /// The bound pods that would have to move if the node went.
    pub fn reschedulable(&self, node: &NodeName) -> impl Iterator<Item = &PodRecord> + use<'_> {
        self.bound_pods(node).filter(|it| is_reschedulable(&it.pod))
    }

    /// How many of the node's reschedulable pods have a shape with this digest.
    pub fn count(&self, node: &NodeName, shape: ShapeHash) -> u32 {
        self.reschedulable_counts.get(&(node.clone(), shape)).copied().unwrap_or(0)
    }

    pub fn is_flooding(&self, namespace: &str) -> bool {
        self.unbound_counts.get(namespace).is_some_and(|count| *count > FLOOD)
    }

    /// Whether pods of these shapes lack a node, and every one of them is of a flood.
    pub fn are_all_of_floods<'a>(&self, shapes: impl Iterator<Item = &'a ShapeHash>) -> bool {
        let mut waiting = shapes.filter_map(|shape| self.unbound.get(shape).next()).peekable();
        waiting.peek().is_some() && waiting.all(|it| self.is_flooding(it.pod.id.namespace()))
    }

    /// Whether the pod needs room that kube-scheduler has not found, nor is making by preemption.
    pub fn is_provisionable(&self, it: &PodRecord) -> bool {
        it.unschedulable
            && it.pod.node.is_none()
            && !it.pod.terminating
            && !it.pod.shape.is_node_owned()
            && self.preempted_node(it).is_none()
    }

    /// The node on which kube-scheduler is making room for the pod.
    pub fn preempted_node<'a>(&self, it: &'a PodRecord) -> Option<&'a NodeName> {
        it.nominated.as_ref().filter(|node| it.pod.is_preempting(self.bound_pods(node).map(|other| &other.pod)))
    }
}

/// Counts one in or out. A count of zero is not kept.
fn tally<K: Hash + Eq>(counts: &mut AHashMap<K, u32>, key: K, present: bool) {
    match (counts.remove(&key).unwrap_or(0), present) {
        (count, true) => drop(counts.insert(key, count + 1)),
        (count @ 2.., false) => drop(counts.insert(key, count - 1)),
        _ => {}
    }
}

pub(crate) fn is_reschedulable(pod: &Pod) -> bool {
    !pod.terminating && !pod.shape.is_node_owned()
}
