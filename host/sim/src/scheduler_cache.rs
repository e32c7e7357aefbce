//! What the simulated kube-scheduler keeps of the cluster: its queue, and each node's load.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use tenon_model::{
    Node, NodeName, PodId, PodRecord, Resources, Shape, Text, TopologyConstraint, TopologyConstraintKind, keys,
};

#[derive(Default)]
pub(crate) struct Scheduler {
    /// The unbound pods, by priority and then age.
    pub queue: BTreeSet<(Reverse<i32>, u64, PodId)>,
    /// Whether anything has changed that might let one of them in.
    pub has_changed: bool,
    pub loads: BTreeMap<NodeName, Load>,
    /// By namespace and the shape's address: how many of its pods are on each node.
    pub cohorts_by_namespace: BTreeMap<Text, BTreeMap<usize, Cohort>>,
    /// The keys of the cohorts that have a required anti-affinity.
    pub repellers: BTreeSet<(Text, usize)>,
}

#[derive(Default)]
pub(crate) struct Load {
    /// CPU, memory and pods, which decide most questions.
    pub allocatable: [i64; 3],
    pub used: [i64; 3],
    /// What nominees have a claim on.
    pub promised: [i64; 3],
    pub is_known: bool,
}

pub(crate) struct Cohort {
    pub shape: Arc<Shape>,
    pub nodes: BTreeMap<NodeName, i32>,
}

pub(crate) fn basics(resources: &Resources) -> [i64; 3] {
    [keys::CPU, keys::MEMORY, keys::PODS].map(|name| resources.get(name))
}

pub(crate) fn required(shape: &Shape) -> impl Iterator<Item = &TopologyConstraint> {
    shape.constraints.topology_constraints.iter().filter(|rule| rule.weight.is_none())
}

impl Scheduler {
    pub fn note_node(&mut self, name: &NodeName, node: Option<&Node>) {
        let load = self.loads.entry(name.clone()).or_default();
        (load.allocatable, load.is_known) =
            (node.map(|it| basics(&it.allocatable)).unwrap_or_default(), node.is_some());
        self.has_changed = true;
    }

    pub fn note_pod(&mut self, old: Option<&PodRecord>, new: Option<&PodRecord>) {
        let place = |it: &PodRecord| {
            (it.pod.node.clone(), it.nominated.clone(), it.pod.terminating, Arc::as_ptr(&it.pod.shape))
        };
        if old.map(place) == new.map(place) {
            return;
        }
        // A nomination alone changes nothing for the other pods.
        self.has_changed |= old.map(|it| &it.pod) != new.map(|it| &it.pod);
        old.into_iter().for_each(|it| self.count(it, -1));
        new.into_iter().for_each(|it| self.count(it, 1));
    }

    fn count(&mut self, PodRecord { pod, uid, nominated, .. }: &PodRecord, sign: i32) {
        let node = pod.node.as_ref().or(nominated.as_ref()).cloned().unwrap_or_default();
        let load = self.loads.entry(node.clone()).or_default();
        let amounts = if pod.node.is_some() { &mut load.used } else { &mut load.promised };
        amounts.iter_mut().zip(basics(&pod.shape.requests)).for_each(|(sum, more)| *sum += i64::from(sign) * more);
        if pod.node.is_none() {
            let key = (Reverse(pod.shape.priority), uid.as_str().parse().unwrap_or_default(), pod.id.clone());
            let _ = if sign > 0 { self.queue.insert(key) } else { self.queue.remove(&key) };
        } else if !pod.terminating {
            let (namespace, address) = (&pod.shape.namespace, Arc::as_ptr(&pod.shape).addr());
            let cohorts = self.cohorts_by_namespace.entry(namespace.clone()).or_default();
            let cohort =
                cohorts.entry(address).or_insert_with(|| Cohort { shape: pod.shape.clone(), nodes: BTreeMap::new() });
            let count = cohort.nodes.entry(node.clone()).or_default();
            *count += sign;
            if *count == 0 {
                cohort.nodes.remove(&node);
            }
            if cohort.nodes.is_empty() {
                cohorts.remove(&address);
                self.repellers.remove(&(namespace.clone(), address));
            } else if required(&pod.shape).any(|rule| rule.kind == TopologyConstraintKind::AntiAffinity) {
                self.repellers.insert((namespace.clone(), address));
            }
        }
    }
}
