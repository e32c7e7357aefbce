//! One machine, as a set of steps that each wait for their conditions and then take their time.

mod admission;
mod failure;
mod registration;

use std::collections::BTreeMap;

use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};
use tenon_model::{Node, PodRecord, PodUid, Text, after, keys};

use crate::fault::{Fault, FaultKind};
use crate::pods::{HeldPod, Phase, Pods, START_TIME_ANNOTATION, STOP_TIME_ANNOTATION};
use crate::report::{NodeStatus, Report};
use crate::spec::{CLOUD_TAINT, MachineSpec, STORAGE_ZONE, is_cloud_label, is_device, is_network_plugin};
use crate::times::Times;

/// After any call, [`next_moment`](Self::next_moment) says when to call [`advance`](Self::advance).
#[derive(Clone, Debug)]
pub struct Machine {
    spec: MachineSpec,
    times: Times,
    random: Rng,
    /// The steps that are under way, by when they end. Of those that end together, faults come first.
    agenda: BTreeMap<(Timestamp, bool, u64), Step>,
    serial: u64,
    /// The steps that cannot begin yet.
    blocked: Vec<Step>,
    /// Each with its start and its end.
    faults: BTreeMap<FaultKind, (Timestamp, Option<Timestamp>)>,
    has_node: bool,
    has_network: bool,
    devices: Devices,
    pods: Pods,
    /// What the API server was last told.
    posted: Option<NodeStatus>,
    reports: Vec<Report>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Devices {
    Unknown,
    Healthy,
    /// They count as capacity, but none is allocatable.
    Lost,
}

#[derive(Clone, Debug, PartialEq)]
enum Step {
    Boot,
    Register,
    RepeatStatus,
    InitializeByCloud,
    StartNetwork,
    RemoveStartupTaint(Text),
    ReportDevices,
    RegisterStorageDriver,
    AdmitPod(PodUid),
    StartPod(PodUid),
    PassProbes(PodUid),
    StopPod(PodUid),
    Detach(Text),
    Inject(Fault),
    Recover(FaultKind),
}

impl Machine {
    /// An instance that is launched now.
    pub fn launch(mut spec: MachineSpec, times: Times, seed: u64, now: Timestamp) -> Self {
        let error = (spec.node.capacity.get(keys::MEMORY) as f64 * times.memory_error / 1024.0) as i64 * 1024;
        for resources in [&mut spec.node.capacity, &mut spec.node.allocatable].into_iter().filter(|_| error != 0) {
            resources.set(keys::MEMORY, resources.get(keys::MEMORY).saturating_add(error).max(0));
        }
        let mut machine = Self::new(spec, times, seed);
        machine.begin(Step::Boot, now);
        machine
    }

    /// A machine whose Node exists. It goes on from wherever that Node's boot has come to.
    pub fn resume(mut spec: MachineSpec, times: Times, seed: u64, node: &Node, now: Timestamp) -> Self {
        for (own, reported) in
            [(&mut spec.node.capacity, &node.capacity), (&mut spec.node.allocatable, &node.allocatable)]
        {
            reported.iter().filter(|(name, _)| !is_device(name)).for_each(|(name, amount)| own.set(name, amount));
        }
        let has_devices = spec.node.allocatable.iter().all(|(name, amount)| node.allocatable.get(name) == amount);
        // A Node does not show whether its slices were written.
        let is_published = spec.devices.is_empty();
        let mut machine = Self::new(spec, times, seed);
        machine.has_node = true;
        machine.has_network = node.ready;
        machine.devices = if has_devices { Devices::Healthy } else { Devices::Unknown };
        machine.posted = Some(machine.status(now));
        machine.start_agents(node, now);
        if !is_published {
            machine.restart(Step::ReportDevices, now);
        }
        machine
    }

    fn new(spec: MachineSpec, times: Times, seed: u64) -> Self {
        Self {
            spec,
            times,
            random: Rng::with_seed(seed),
            agenda: BTreeMap::new(),
            serial: 0,
            blocked: Vec::new(),
            faults: BTreeMap::new(),
            has_node: false,
            has_network: false,
            devices: Devices::Unknown,
            pods: Pods::default(),
            posted: None,
            reports: Vec::new(),
        }
    }

    /// Tells it of a pod that is bound to its node, and of each change to one. A repeat does no harm.
    pub fn observe_pod(&mut self, record: &PodRecord, now: Timestamp) {
        let PodRecord { pod, uid, .. } = record;
        if !self.pods.0.contains_key(uid) {
            // One that is Ready or terminating when first seen was admitted before.
            let phase = match (pod.ready, pod.terminating) {
                (true, _) => Phase::Ready,
                (false, true) => Phase::Starting,
                (false, false) => Phase::Unseen,
            };
            self.pods
                .0
                .insert(uid.clone(), HeldPod { id: pod.id.clone(), shape: pod.shape.clone(), phase, grace: None });
            if phase == Phase::Unseen {
                self.begin(Step::AdmitPod(uid.clone()), now);
            } else if is_network_plugin(&pod.shape) {
                self.unblock(now);
            }
        }
        if let Some(held) = self.pods.0.get_mut(uid).filter(|held| pod.terminating && held.grace.is_none()) {
            let left = record.deleted_at.map_or(record.grace_period, |end| end.duration_since(now));
            held.grace = Some(left.max(SignedDuration::ZERO));
            self.begin(Step::StopPod(uid.clone()), now);
        }
    }

    /// The pod is gone from the API server, or has finished.
    pub fn forget_pod(&mut self, uid: &PodUid) {
        self.pods.0.remove(uid);
    }

    /// The Node is gone from the API server. Only a kubelet that starts again registers it again.
    pub fn forget_node(&mut self) {
        self.has_node = false;
    }

    /// The control plane has overwritten the Node's status, for want of heartbeats. A live kubelet puts it right.
    pub fn repeat_status(&mut self, now: Timestamp) {
        self.restart(Step::RepeatStatus, now);
    }

    /// The control plane asks for a volume to be detached. The cloud does that, so it needs no kubelet.
    pub fn detach(&mut self, attachment: Text, now: Timestamp) {
        self.begin(Step::Detach(attachment), now);
    }

    /// The fault strikes at that time, which may be now.
    pub fn inject(&mut self, fault: Fault, at: Timestamp) {
        self.plan(at, Step::Inject(fault));
    }

    /// Ends a fault before its time.
    pub fn heal(&mut self, kind: FaultKind, now: Timestamp) {
        if let Some((_, end)) = self.faults.get_mut(&kind) {
            *end = Some(now);
            self.plan(now, Step::Recover(kind));
        }
    }

    /// The faults that it has now.
    pub fn faults(&self) -> impl Iterator<Item = FaultKind> + use<'_> {
        self.faults.keys().copied()
    }

    pub fn is_silent(&self) -> bool {
        self.faults().any(FaultKind::silences)
    }

    pub fn next_moment(&self) -> Option<Timestamp> {
        self.agenda.keys().next().map(|key| key.0)
    }

    /// Lets all happen that is due, and returns the reports in their order.
    pub fn advance(&mut self, now: Timestamp) -> Vec<Report> {
        while let Some(entry) = self.agenda.first_entry().filter(|entry| entry.key().0 <= now) {
            let ((at, ..), step) = entry.remove_entry();
            if self.is_blocked(&step) {
                self.blocked.push(step);
            } else {
                self.finish(step, at);
            }
        }
        std::mem::take(&mut self.reports)
    }

    fn has(&self, kind: FaultKind) -> bool {
        self.faults.contains_key(&kind)
    }

    fn plan(&mut self, at: Timestamp, step: Step) {
        self.serial += 1;
        self.agenda.insert((at, !matches!(step, Step::Inject(_)), self.serial), step);
    }

    fn begin(&mut self, step: Step, now: Timestamp) {
        if self.is_blocked(&step) {
            self.blocked.push(step);
        } else {
            let time = self.time_of(&step);
            self.plan(after(now, time), step);
        }
    }

    /// Begins a step anew, if it was under way.
    fn restart(&mut self, step: Step, now: Timestamp) {
        self.agenda.retain(|_, other| *other != step);
        self.blocked.retain(|other| *other != step);
        self.begin(step, now);
    }

    fn unblock(&mut self, now: Timestamp) {
        std::mem::take(&mut self.blocked).into_iter().for_each(|step| self.begin(step, now));
    }

    fn is_blocked(&self, step: &Step) -> bool {
        let is_heard = self.has_node && !self.is_silent();
        let runs_pods = is_heard && self.is_ready();
        match step {
            Step::Boot | Step::RepeatStatus | Step::Detach(_) | Step::Inject(_) | Step::Recover(_) => false,
            Step::Register => self.is_silent() || self.has(FaultKind::NeverJoins),
            Step::InitializeByCloud => !self.has_node,
            Step::StartNetwork => !is_heard || (self.spec.awaits_network_plugin && !self.pods.has_network_plugin()),
            Step::RemoveStartupTaint(_) => !runs_pods || self.has(FaultKind::StartupTaintStays),
            Step::ReportDevices => {
                !runs_pods || self.has(FaultKind::DeviceMissing) || self.has(FaultKind::KubeletRestart)
            }
            Step::RegisterStorageDriver => !runs_pods,
            Step::AdmitPod(_) | Step::StopPod(_) => !is_heard,
            Step::StartPod(uid) => self.pods.0.get(uid).is_some_and(|_| !runs_pods),
            Step::PassProbes(uid) => self.pods.0.get(uid).is_some_and(|pod| !runs_pods || self.fails_probes(pod)),
        }
    }

    fn time_of(&mut self, step: &Step) -> SignedDuration {
        let times = self.times;
        let pod = |uid| self.pods.0.get(uid);
        let (usual, jitter) = match step {
            Step::Boot => (times.boot, times.jitter),
            Step::InitializeByCloud => (times.cloud_controller, times.jitter),
            Step::StartNetwork => (times.network, times.jitter),
            Step::RemoveStartupTaint(_) => (times.startup_taint, 0.5),
            Step::ReportDevices => (times.devices, times.jitter),
            Step::RegisterStorageDriver => (times.storage_driver, times.jitter),
            Step::Detach(_) => (times.detach, times.jitter),
            // The network plugin's own start is the network's.
            Step::StartPod(uid) if pod(uid).is_some_and(|pod| is_network_plugin(&pod.shape)) => {
                return SignedDuration::ZERO;
            }
            Step::StartPod(uid) | Step::PassProbes(uid) => {
                match pod(uid).and_then(|it| it.own_time(START_TIME_ANNOTATION)) {
                    Some(own) if own != SignedDuration::MAX => return own,
                    _ => (times.pod_start, times.jitter),
                }
            }
            Step::StopPod(uid) => {
                let (own, grace) = pod(uid).map_or((None, None), |it| (it.own_time(STOP_TIME_ANNOTATION), it.grace));
                return own.unwrap_or_else(|| self.vary(times.pod_stop, times.jitter)).min(grace.unwrap_or_default());
            }
            Step::Register | Step::RepeatStatus | Step::AdmitPod(_) | Step::Inject(_) | Step::Recover(_) => {
                return SignedDuration::ZERO;
            }
        };
        self.vary(usual, jitter)
    }

    fn vary(&mut self, usual: SignedDuration, jitter: f64) -> SignedDuration {
        let seconds = usual.as_secs_f64() * (1.0 + jitter * (2.0 * self.random.f64() - 1.0));
        SignedDuration::try_from_secs_f64(seconds.max(0.0)).unwrap_or(SignedDuration::MAX)
    }

    fn finish(&mut self, step: Step, now: Timestamp) {
        match step {
            Step::Boot => self.restart(Step::Register, now),
            Step::Register => self.register(now),
            Step::RepeatStatus => self.report_return(now),
            Step::InitializeByCloud => {
                self.reports.push(Report::Label(self.labels(is_cloud_label)));
                self.reports.push(Report::Untaint(CLOUD_TAINT.into()));
            }
            Step::StartNetwork => {
                self.has_network = true;
                self.post_status(now);
                self.unblock(now);
            }
            Step::RemoveStartupTaint(key) => self.reports.push(Report::Untaint(key)),
            Step::ReportDevices => {
                self.devices = Devices::Healthy;
                self.post_status(now);
                self.publish_devices();
            }
            Step::RegisterStorageDriver => {
                let zone = self.spec.node.labels.text(keys::ZONE).cloned();
                self.reports.extend(zone.map(|zone| Report::Label([(STORAGE_ZONE, zone)].into_iter().collect())));
                self.reports.extend(self.spec.volume_slots.map(Report::VolumeSlots));
            }
            Step::AdmitPod(uid) => self.admit_pod(uid, now),
            Step::StartPod(uid) | Step::PassProbes(uid) => self.run_pod(uid, now),
            Step::StopPod(uid) => {
                self.reports.extend(self.pods.0.remove(&uid).map(|pod| Report::PodStopped { pod: pod.id, uid }));
            }
            Step::Detach(attachment) => self.reports.push(Report::Detached(attachment)),
            Step::Inject(fault) => self.strike(fault, now),
            Step::Recover(kind) => self.recover(kind, now),
        }
    }
}
