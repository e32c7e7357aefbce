//! Joins each node's [`Machine`] to the API server: it hears of its pods, and its reports are stored.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use tenon_machine::{Machine, MachineSpec, Report, START_TIME_ANNOTATION, STOP_TIME_ANNOTATION, is_network_plugin};
use tenon_model::{Change, Node, NodeName, PodId, PodRecord, Taint, after, keys};

use crate::agenda::Happening;
use crate::facts::Facts;
use crate::instance::Kubelet;
use crate::pods::Ending;
use crate::world::World;

/// Without it, a node that refuses every pod would get their successors without end, all at one moment.
const FAILURE_LATENCY: SignedDuration = SignedDuration::from_secs(1);

impl World {
    /// `None` once the node's instance has ended.
    pub fn machine(&self, node: &NodeName) -> Option<&Machine> {
        self.kubelets.get(node).map(|kubelet| &kubelet.machine)
    }

    pub(crate) fn machine_spec(&self, node: Node, startup_taints: &[Taint], volume_slots: Option<i64>) -> MachineSpec {
        let mut plugins = self.resources.daemons.values().filter(|shape| is_network_plugin(shape));
        let awaits_network_plugin = plugins.any(|shape| shape.constraints.selects(|key| node.label(key)));
        MachineSpec {
            node,
            startup_taints: startup_taints.into(),
            volume_slots,
            awaits_network_plugin,
            devices: Vec::new(),
        }
    }

    pub(crate) fn start_machine(&mut self, node: &NodeName, machine: Machine) {
        self.kubelets.insert(node.clone(), Kubelet { machine, wake_at: None });
        self.tend(node, |_, _| ());
    }

    /// The instance has ended. The control plane only finds that out from its silence, unless all is instant.
    pub(crate) fn stop_machine(&mut self, node: &NodeName) {
        if self.kubelets.remove(node).is_none() {
            return;
        }
        self.detach_unused(node);
        if self.times.is_instant {
            self.mark_not_ready(node);
            self.pod_ids_on(node).iter().for_each(|id| self.remove_pod(id, Ending::Lost));
            self.delete_node(node);
        } else {
            self.note_silence(node);
        }
    }

    /// Every call to a machine goes through here, so that it is woken in time.
    pub(crate) fn tend(&mut self, node: &NodeName, call: impl FnOnce(&mut Machine, Timestamp)) {
        let Some(Kubelet { machine, wake_at }) = self.kubelets.get_mut(node) else { return };
        call(machine, self.now);
        if let Some(next) = machine.next_moment() {
            self.agenda.plan_by(wake_at, next.max(self.now), Happening::Machine(node.clone()));
        }
    }

    pub(crate) fn start_on_node(&mut self, id: &PodId) {
        let record = self.with_own_times(id);
        record.pod.node.iter().for_each(|node| self.tend(node, |machine, now| machine.observe_pod(&record, now)));
    }

    /// The pod was deleted, or its grace period was cut short.
    pub(crate) fn stop_on_node(&mut self, id: &PodId) {
        let PodRecord { pod, uid, .. } = self.pods[id].clone();
        self.awaiting_volumes.remove(id);
        // A machine only takes note of the first grace period that it hears of.
        pod.node.iter().for_each(|node| self.tend(node, |machine, _| machine.forget_pod(&uid)));
        self.start_on_node(id);
    }

    /// The pod, with what its probes, its hooks and the scenario say of its times in the annotations that a machine
    /// reads. Its own annotations come first.
    fn with_own_times(&self, id: &PodId) -> PodRecord {
        let (mut record, facts) = (self.pods[id].clone(), &self.facts[id]);
        let profile = self.profile(facts);
        let longer = |usual: SignedDuration, more: SignedDuration| {
            (more.is_positive() && !self.times.is_instant).then(|| usual.saturating_add(more))
        };
        let start = profile.and_then(|it| it.pod_start).or(longer(self.times.pod_start, facts.lifecycle.probe_delay));
        let stop = profile.and_then(|it| it.pod_stop).or(longer(self.times.pod_stop, facts.lifecycle.pre_stop));
        for (key, time) in [(START_TIME_ANNOTATION, start), (STOP_TIME_ANNOTATION, stop)] {
            if let Some(time) = time.filter(|_| record.pod.shape.annotations.get(key).is_none()) {
                let shape = Arc::make_mut(&mut record.pod.shape);
                shape.annotations = shape.annotations.with([(key, format!("{}ms", time.as_millis()))]);
            }
        }
        record
    }

    pub(crate) fn hear_machine(&mut self, node: &NodeName) {
        let now = self.now;
        let Some(kubelet) = self.kubelets.get_mut(node).filter(|it| it.wake_at.is_some_and(|at| at <= now)) else {
            return;
        };
        kubelet.wake_at = None;
        kubelet.machine.advance(now).into_iter().for_each(|report| self.store_report(node, report));
        self.tend(node, |_, _| ());
    }

    /// A test can play a kubelet with this.
    pub fn store_report(&mut self, name: &NodeName, report: Report) {
        match report {
            Report::Register(node) => self.register(*node),
            Report::Status(status) => self.post_status(name, &status),
            Report::Silent => self.note_silence(name),
            Report::Returned => drop(self.monitor.unknown_from.remove(name)),
            Report::Label(labels) => self.edit_node(name, |node| {
                node.labels = node.labels.with(labels.iter().map(|(key, value)| (key.clone(), value.clone())));
            }),
            Report::Untaint(key) => self.edit_node(name, |node| node.taints.retain(|taint| taint.key != key)),
            Report::VolumeSlots(slots) => {
                self.put_resource(Change::AttachLimits(name.clone(), Some(vec![(keys::EBS_DRIVER.into(), slots)])));
            }
            Report::Devices(devices) => {
                for (id, slice) in tenon_model::ResourceSlice::of_node(name, &devices) {
                    self.put_resource(Change::ResourceSlice(id, Some(slice)));
                }
            }
            Report::PodRunning { pod, uid, is_ready } if self.pod(&pod, &uid).is_some() => self.run_pod(&pod, is_ready),
            Report::PodStopped { pod, uid } if self.pod(&pod, &uid).is_some() => self.remove_pod(&pod, Ending::Surplus),
            Report::PodRunning { .. } | Report::PodStopped { .. } => {}
            Report::PodFailed { pod, uid, .. } => self.plan(FAILURE_LATENCY, Happening::PodFails(pod, uid)),
            Report::Detached(attachment) => self.detach(attachment),
        }
    }

    /// A pod that fails its probes does no work, and after a reboot it begins its work again.
    fn run_pod(&mut self, id: &PodId, is_ready: bool) {
        let now = self.now;
        self.edit_facts(id, |facts| {
            facts.running_since = Some(facts.running_since.filter(|_| is_ready && facts.is_working).unwrap_or(now));
            facts.is_working = is_ready;
        });
        self.set_ready(id, is_ready);
        self.await_completion(id);
    }

    pub(crate) fn await_completion(&mut self, id: &PodId) {
        if let Some(end) = self.completion_time(&self.facts[id]) {
            self.agenda.plan(end.max(self.now), Happening::PodSucceeds(id.clone(), self.pods[id].uid.clone()));
        }
    }

    /// When the pod will have done its work, if it has any and is at it.
    pub(crate) fn completion_time(&self, facts: &Facts) -> Option<Timestamp> {
        Some(after(facts.running_since.filter(|_| facts.is_working)?, self.run_time(facts)?))
    }

    pub(crate) fn set_ready(&mut self, id: &PodId, is_ready: bool) {
        let (pod, now) = (&self.pods[id].pod, self.now);
        if pod.ready != is_ready && !pod.terminating {
            self.edit_facts(id, |facts| facts.ready_since = is_ready.then_some(now));
            self.edit_pod(id, |it| it.pod.ready = is_ready);
        }
    }
}
