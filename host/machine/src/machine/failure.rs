//! What happens when a fault strikes, and when it ends.

use jiff::Timestamp;
use tenon_model::after;

use super::{Devices, Machine, Step};
use crate::fault::{Fault, FaultKind};
use crate::pods::Phase;
use crate::report::Report;

impl Machine {
    pub(super) fn strike(&mut self, fault: Fault, now: Timestamp) {
        let (kind, was_heard) = (fault.kind, self.has_node && !self.is_silent());
        let end = fault.length(self.times.boot).map(|length| after(now, length));
        let (_, known_end) = self.faults.entry(kind).or_insert((now, end));
        *known_end = known_end.zip(end).map(|(known, new)| known.max(new));
        end.into_iter().for_each(|end| self.plan(end, Step::Recover(kind)));
        match kind {
            _ if kind.silences() && was_heard => self.reports.push(Report::Silent),
            FaultKind::DeviceMissing | FaultKind::KubeletRestart => self.lose_devices(now),
            FaultKind::MemoryPressure | FaultKind::DiskPressure if was_heard => {
                self.post_status(now);
                self.pods.victim().into_iter().for_each(|uid| self.fail_pod(uid, "Evicted".into()));
            }
            _ => {}
        }
        self.post_status(now);
    }

    fn lose_devices(&mut self, now: Timestamp) {
        if self.devices == Devices::Healthy && self.has_devices() {
            self.devices = Devices::Lost;
            self.restart(Step::ReportDevices, now);
        }
    }

    pub(super) fn recover(&mut self, kind: FaultKind, now: Timestamp) {
        // A later fault of the same kind may have put the end off.
        if !self.faults.get(&kind).is_some_and(|(_, end)| end.is_some_and(|end| end <= now)) {
            return;
        }
        self.faults.remove(&kind);
        let has_joined = self.has_node || self.posted.is_some();
        if has_joined && matches!(kind, FaultKind::Death | FaultKind::Reboot) {
            self.restart_agents_and_pods(now);
        }
        if has_joined
            && !self.has_node
            && matches!(kind, FaultKind::Death | FaultKind::Reboot | FaultKind::KubeletRestart)
        {
            self.restart(Step::Register, now);
        }
        if kind.silences() {
            self.report_return(now);
        }
        self.post_status(now);
        self.unblock(now);
    }

    fn restart_agents_and_pods(&mut self, now: Timestamp) {
        self.has_network = false;
        self.restart(Step::StartNetwork, now);
        self.lose_devices(now);
        let ready = self.pods.0.iter().filter(|(_, pod)| pod.phase == Phase::Ready).map(|(uid, _)| uid.clone());
        for uid in ready.collect::<Vec<_>>() {
            self.set_phase(&uid, Phase::Failing);
            self.begin(Step::PassProbes(uid), now);
        }
    }

    /// The control plane may have overwritten the status of the Node and of its pods.
    pub(super) fn report_return(&mut self, now: Timestamp) {
        if !self.has_node || self.is_silent() {
            return;
        }
        self.reports.push(Report::Returned);
        self.posted = None;
        self.post_status(now);
        let running = self.pods.0.iter().filter(|(_, pod)| pod.grace.is_none());
        for (uid, pod) in running.filter(|(_, pod)| matches!(pod.phase, Phase::Ready | Phase::Failing)) {
            let is_ready = pod.phase == Phase::Ready;
            self.reports.push(Report::PodRunning { pod: pod.id.clone(), uid: uid.clone(), is_ready });
        }
    }
}
