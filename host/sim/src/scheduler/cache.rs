//! What kube-scheduler keeps of the cluster: each node with its pods, and where the pods of each shape are.

use std::collections::BTreeMap;
use std::sync::Arc;

use ahash::AHashMap;
use jiff::Timestamp;
use tenon_model::{Labels, MIB, Node, NodeName, PodId, PodRecord, Resources, Shape, Text, keys};

use super::cohorts::Cohorts;

const MOST_CHANGES: usize = 1 << 16;

#[derive(Default)]
pub(super) struct Cache {
    /// A host keeps its index for as long as it has a Node or a pod.
    pub hosts: Vec<Host>,
    pub node_count: usize,
    indices: AHashMap<NodeName, usize>,
    vacant: Vec<usize>,
    pub cohorts: Cohorts,
    /// How many bound pods have each priority.
    priorities: BTreeMap<i32, i32>,
    /// By label, how many Nodes have each value.
    label_counts: AHashMap<Text, AHashMap<Text, u32>>,
    /// The hosts that have changed lately, in order, and how many changes came before those.
    changes: Vec<usize>,
    forgotten_changes: usize,
}

#[derive(Default)]
pub(super) struct Host {
    /// `None` if pods name a node that does not exist.
    pub node: Option<Node>,
    /// Whether the Node has a taint that keeps off a pod with no tolerations.
    pub is_tainted: bool,
    pub allocatable: Basics,
    pub requested: Basics,
    /// CPU and memory, as [`scored`] counts them.
    pub scored: [i64; 2],
    pub guests: Vec<Guest>,
    pub nominees: Vec<Guest>,
}

#[derive(Clone)]
pub(super) struct Guest {
    pub id: PodId,
    pub shape: Arc<Shape>,
    pub started_at: Option<Timestamp>,
    pub is_terminating: bool,
}

/// CPU, memory and pods, which decide most questions.
pub(super) type Basics = [i64; 3];
pub(super) const BASICS: [&str; 3] = [keys::CPU, keys::MEMORY, keys::PODS];

pub(super) fn basics(resources: &Resources) -> Basics {
    BASICS.map(|name| resources.get(name))
}

/// For scoring, a pod that states no request is taken to need a little.
pub(super) fn scored(requests: &Resources) -> [i64; 2] {
    [requests.stated(keys::CPU).unwrap_or(100), requests.stated(keys::MEMORY).unwrap_or(200 * MIB)]
}

impl Cache {
    pub fn index(&self, name: &NodeName) -> Option<usize> {
        self.indices.get(name).copied()
    }

    /// Goes up with each change to a host.
    pub fn version(&self) -> usize {
        self.forgotten_changes + self.changes.len()
    }

    /// The hosts' indices. `None` if that version is too old.
    pub fn changed_since(&self, version: usize) -> Option<&[usize]> {
        self.changes.get(version.checked_sub(self.forgotten_changes)?..)
    }

    pub fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.hosts.iter().filter_map(|host| host.node.as_ref())
    }

    pub fn has_priority_below(&self, priority: i32) -> bool {
        self.priorities.first_key_value().is_some_and(|(lowest, _)| *lowest < priority)
    }

    /// Returns the Node as it was.
    pub fn put_node(&mut self, name: &NodeName, node: Option<&Node>) -> Option<Node> {
        let index = self.open(name);
        let host = &mut self.hosts[index];
        host.allocatable = node.map(|node| basics(&node.allocatable)).unwrap_or_default();
        host.is_tainted = node.is_some_and(|node| node.taints.iter().any(|taint| taint.repels(&[])));
        let old = std::mem::replace(&mut host.node, node.cloned());
        let labels = [old.as_ref(), node].map(|node| node.map(|it| &it.labels));
        if labels[0].map(Labels::identity) != labels[1].map(Labels::identity) {
            self.count_labels(labels);
        }
        self.node_count = self.node_count + usize::from(node.is_some()) - usize::from(old.is_some());
        self.close(name, index);
        old
    }

    fn count_labels(&mut self, [old, new]: [Option<&Labels>; 2]) {
        for (key, value) in new.into_iter().flat_map(Labels::iter) {
            *self.label_counts.entry(key.clone()).or_default().entry(value.clone()).or_default() += 1;
        }
        for (key, value) in old.into_iter().flat_map(Labels::iter) {
            let counts = self.label_counts.entry(key.clone()).or_default();
            let left = counts.remove(value).map_or(0, |count| count - 1);
            counts.extend((left > 0).then(|| (value.clone(), left)));
        }
    }

    /// The values that some Node has for a label.
    pub fn domains(&self, key: &str) -> impl Iterator<Item = &str> {
        self.label_counts.get(key).into_iter().flat_map(|counts| counts.keys()).map(|value| &**value)
    }

    /// Adds a pod with the sign 1, and removes it with -1.
    pub fn count_pod(&mut self, PodRecord { pod, nominated, .. }: &PodRecord, sign: i64) {
        let Some(name) = pod.node.as_ref().or(nominated.as_ref()) else { return };
        let index = self.open(name);
        let host = &mut self.hosts[index];
        let list = if pod.node.is_some() { &mut host.guests } else { &mut host.nominees };
        if sign > 0 {
            let (id, shape) = (pod.id.clone(), pod.shape.clone());
            list.push(Guest { id, shape, started_at: pod.started_at, is_terminating: pod.terminating });
        } else if let Some(position) = list.iter().position(|guest| guest.id == pod.id) {
            list.swap_remove(position);
        }
        if pod.node.is_some() {
            let sums = host.requested.iter_mut().chain(&mut host.scored);
            let amounts = basics(&pod.shape.requests).into_iter().chain(scored(&pod.shape.requests));
            sums.zip(amounts).for_each(|(sum, amount)| *sum = sum.saturating_add(sign * amount));
            self.cohorts.count(&pod.shape, index, sign, pod.terminating);
            let count = self.priorities.entry(pod.shape.priority).or_default();
            *count += sign as i32;
            if *count == 0 {
                self.priorities.remove(&pod.shape.priority);
            }
        }
        self.close(name, index);
    }

    fn open(&mut self, name: &NodeName) -> usize {
        self.index(name).unwrap_or_else(|| {
            let index = self.vacant.pop().unwrap_or_else(|| {
                self.hosts.push(Host::default());
                self.hosts.len() - 1
            });
            self.indices.insert(name.clone(), index);
            index
        })
    }

    /// Notes that the host has changed, and gives it up if nothing is left of it.
    fn close(&mut self, name: &NodeName, index: usize) {
        if self.changes.len() == MOST_CHANGES {
            self.forgotten_changes += self.changes.drain(..MOST_CHANGES / 2).len();
        }
        self.changes.push(index);
        let host = &mut self.hosts[index];
        if host.node.is_none() && host.guests.is_empty() && host.nominees.is_empty() {
            *host = Host::default();
            self.indices.remove(name);
            self.vacant.push(index);
        }
    }
}
