//! The controllers that keep pods running, and the kubelets that start and end them.

use std::cmp::Reverse;
use std::sync::Arc;

use jiff::SignedDuration;
use tenon_model::{NodeName, Pod, PodId, PodRecord, Shape, Text, after};

use crate::World;
use crate::workload::{Workload, revision_key, with_revision};
use crate::world::Happening;

/// From a pod's binding until it is ready, and from its deletion until it is gone.
const POD_START: SignedDuration = SignedDuration::from_secs(10);
const POD_END: SignedDuration = SignedDuration::from_secs(5);
const GRACE_PERIOD: SignedDuration = SignedDuration::from_secs(30);

impl World {
    pub(crate) fn adopt_pods(&mut self, pods: &[Pod], templates: &[Arc<Shape>]) {
        for shape in templates {
            self.workloads.extend(shape.workload().map(|name| (name, Workload::new(shape.clone(), 0))));
        }
        for pod in pods.iter().filter(|pod| !pod.terminating) {
            let node = pod.node.clone().filter(|node| self.nodes.contains_key(node));
            let shape = match pod.shape.workload() {
                Some(name) => {
                    let workload = self.workloads.entry(name).or_insert_with(|| Workload::new(pod.shape.clone(), 0));
                    workload.replicas += 1;
                    // A StatefulSet's pods differ in their volumes.
                    if pod.shape.constraints == workload.shape.constraints {
                        workload.shape.clone()
                    } else {
                        with_revision(&pod.shape, 0)
                    }
                }
                None if pod.shape.is_node_owned() && node.is_none() => continue,
                None => pod.shape.clone(),
            };
            if !shape.is_node_owned() {
                self.ledger.note_arrivals(&shape.namespace, 1);
            }
            let started_at = node.as_ref().map(|_| pod.started_at.map_or(self.now, |at| at.min(self.now)));
            self.create_pod(Pod {
                id: pod.id.clone(),
                shape,
                ready: node.is_some(),
                node,
                started_at,
                terminating: false,
            });
        }
        self.nodes.keys().cloned().collect::<Vec<_>>().iter().for_each(|node| self.start_daemons(node));
    }

    fn create_pod(&mut self, pod: Pod) {
        let (uid, version) = (self.serial().to_string().into(), Text::default());
        let record = PodRecord {
            pod,
            uid,
            version,
            unschedulable: false,
            nominated: None,
            grace_period: GRACE_PERIOD,
            deleted_at: None,
        };
        self.put_pod(&record.pod.id.clone(), Some(record));
    }

    pub(crate) fn edit_workload(&mut self, name: &Text, edit: impl FnOnce(&mut Workload)) {
        if let Some(workload) = self.workloads.get_mut(name) {
            let (replicas, revision) = (workload.replicas, workload.revision);
            edit(workload);
            let kept = if workload.revision == revision { replicas } else { 0 };
            self.ledger.note_arrivals(&workload.shape.namespace, workload.replicas.saturating_sub(kept));
        }
        self.changed.insert(name.clone());
    }

    pub(crate) fn note_pod_of_workload(&mut self, id: &PodId, old: Option<&PodRecord>, new: Option<&PodRecord>) {
        let Some(name) = new.or(old).and_then(|it| it.pod.shape.workload()) else { return };
        let Some(workload) = self.workloads.get_mut(&name) else { return };
        if new.is_some() {
            workload.pods.insert(id.clone());
        } else {
            workload.pods.remove(id);
        }
        let state = |it: &PodRecord| (it.pod.ready, it.pod.terminating, Arc::as_ptr(&it.pod.shape));
        if old.is_some() && old.map(state) != new.map(state) {
            self.changed.insert(name);
        }
    }

    /// A rollout surges by a quarter, and ends an old pod for each new one that is ready.
    pub(crate) fn reconcile(&mut self, name: &Text) {
        let Some(workload) = self.workloads.get(name) else { return };
        let (shape, replicas) = (workload.shape.clone(), workload.replicas as usize);
        let key = revision_key(&shape);
        let is_stateful = shape.owner_kind() == Some("StatefulSet");
        let counts = |pod: &&Pod| (is_stateful || !pod.terminating) && pod.shape.labels.get(key).is_some();
        let live = workload.pods.iter().map(|id| &self.pods[id].pod).filter(counts);
        let (mut new, mut old): (Vec<&Pod>, Vec<&Pod>) =
            live.partition(|pod| pod.shape.labels.get(key) == shape.labels.get(key));
        let ready = new.iter().filter(|pod| pod.ready).count();
        let surge = if old.is_empty() { 0 } else { replicas.div_ceil(4) };
        let missing = (replicas + surge).saturating_sub(new.len() + old.len()).min(replicas.saturating_sub(new.len()));

        let mut surplus = Vec::new();
        for (pods, wanted) in [(&mut new, replicas), (&mut old, replicas.saturating_sub(ready))] {
            pods.retain(|pod| !pod.terminating);
            if pods.len() > wanted {
                pods.sort_by_key(|pod| (Reverse(pod.node.is_some()), Reverse(pod.ready), pod.started_at));
                surplus.extend(pods[wanted..].iter().map(|pod| pod.id.clone()));
            }
        }
        if workload.pods.is_empty() && replicas == 0 && shape.owner_kind() == Some("Job") {
            self.workloads.remove(name);
        }
        surplus.iter().for_each(|id| self.end_pod(id));
        for _ in 0..missing {
            let id = format!("{name}-{:x}x", self.serial()).into();
            self.create_pod(Pod {
                id,
                shape: shape.clone(),
                node: None,
                started_at: None,
                ready: false,
                terminating: false,
            });
        }
    }

    pub(crate) fn start_daemons(&mut self, name: &NodeName) {
        let Some(node) = self.nodes.get(name).filter(|node| node.ready && !node.deleting) else { return };
        let is_wanted = |shape: &Shape| {
            shape.constraints.selects(|key| node.label(key))
                && !node.taints.iter().any(|taint| taint.repels(&shape.constraints.tolerations))
                && !self
                    .bound_pods(name)
                    .any(|it| it.pod.shape.owner == shape.owner && it.pod.shape.namespace == shape.namespace)
        };
        let daemons = self.resources.daemons.iter().filter(|(_, shape)| is_wanted(shape));
        for (id, shape) in daemons.map(|(id, shape)| (format!("{id}-{name}").into(), shape.clone())).collect::<Vec<_>>()
        {
            self.create_pod(Pod {
                id,
                shape,
                node: Some(name.clone()),
                started_at: Some(self.now),
                ready: true,
                terminating: false,
            });
        }
    }

    pub(crate) fn bind(&mut self, id: &PodId, node: NodeName) {
        let (uid, now) = (self.pods[id].uid.clone(), self.now);
        self.edit_pod(id, &uid, |it| (it.pod.node, it.pod.started_at, it.nominated) = (Some(node), Some(now), None));
        self.plan(POD_START, Happening::PodReady(id.clone(), uid));
    }

    pub(crate) fn end_pod(&mut self, id: &PodId) {
        let Some(PodRecord { pod, uid, .. }) = self.pods.get(id).filter(|it| !it.pod.terminating).cloned() else {
            return;
        };
        if pod.node.is_none() {
            return self.put_pod(id, None);
        }
        let deleted_at = Some(after(self.now, GRACE_PERIOD));
        self.edit_pod(id, &uid, |it| (it.pod.terminating, it.pod.ready, it.deleted_at) = (true, false, deleted_at));
        self.plan(POD_END, Happening::PodGone(id.clone(), uid));
    }
}
