//! A kubelet takes or refuses a pod, and runs it.

use jiff::{SignedDuration, Timestamp};
use tenon_model::{PodUid, Text};

use super::{Machine, Step};
use crate::fault::FaultKind;
use crate::pods::{HeldPod, Phase, START_TIME_ANNOTATION};
use crate::report::Report;
use crate::spec::is_network_plugin;

impl Machine {
    pub(super) fn admit_pod(&mut self, uid: PodUid, now: Timestamp) {
        let Some(pod) = self.pods.0.get(&uid) else { return };
        if let Some(reason) = self.refusal(pod) {
            if self.faults.get(&FaultKind::OutOfcpu).is_some_and(|(_, end)| end.is_none()) {
                self.faults.remove(&FaultKind::OutOfcpu);
            }
            return self.fail_pod(uid, reason);
        }
        let is_plugin = is_network_plugin(&pod.shape);
        self.set_phase(&uid, Phase::Starting);
        self.begin(Step::StartPod(uid), now);
        if is_plugin {
            self.unblock(now);
        }
    }

    fn refusal(&self, pod: &HeldPod) -> Option<Text> {
        if pod.is_critical() || pod.grace.is_some() {
            None
        } else if self.has(FaultKind::OutOfcpu) {
            Some("OutOfcpu".into())
        } else if self.has(FaultKind::DiskPressure) {
            Some("Evicted".into())
        } else {
            let allocatable = &self.posted.as_ref().filter(|_| !self.times.is_instant)?.allocatable;
            self.pods.shortage(&pod.shape.requests, allocatable).map(|name| format!("OutOf{name}").into())
        }
    }

    pub(super) fn fails_probes(&self, pod: &HeldPod) -> bool {
        (self.has(FaultKind::PodsFail) && !pod.shape.is_node_owned())
            || pod.own_time(START_TIME_ANNOTATION) == Some(SignedDuration::MAX)
    }

    pub(super) fn run_pod(&mut self, uid: PodUid, now: Timestamp) {
        let Some(pod) = self.pods.0.get(&uid).filter(|pod| pod.grace.is_none()) else { return };
        let is_ready = !self.fails_probes(pod);
        self.reports.push(Report::PodRunning { pod: pod.id.clone(), uid: uid.clone(), is_ready });
        self.set_phase(&uid, if is_ready { Phase::Ready } else { Phase::Failing });
        if !is_ready {
            self.begin(Step::PassProbes(uid), now);
        }
    }

    pub(super) fn set_phase(&mut self, uid: &PodUid, phase: Phase) {
        self.pods.0.get_mut(uid).into_iter().for_each(|pod| pod.phase = phase);
    }

    pub(super) fn fail_pod(&mut self, uid: PodUid, reason: Text) {
        self.reports.extend(self.pods.0.remove(&uid).map(|pod| Report::PodFailed { pod: pod.id, uid, reason }));
    }
}
