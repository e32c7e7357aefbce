//! The Node that a kubelet registers, and the status that it posts.

use jiff::Timestamp;
use tenon_model::{Effect, Labels, Node, Resources, Taint};

use super::{Devices, Machine, Step};
use crate::fault::FaultKind;
use crate::report::{FailingCondition, NodeStatus, Report};
use crate::spec::{CLOUD_TAINT, STORAGE_ZONE, is_cloud_label, is_device};

impl Machine {
    pub(super) fn labels(&self, is_wanted: impl Fn(&str) -> bool) -> Labels {
        let wanted = self.spec.node.labels.iter().filter(|(key, _)| is_wanted(key));
        wanted.map(|(key, value)| (key.clone(), value.clone())).collect()
    }

    pub(super) fn register(&mut self, now: Timestamp) {
        let mut node = Node { created_at: Some(now), ..self.spec.node.clone() };
        if self.times.is_instant {
            self.has_network = true;
            if !self.has(FaultKind::DeviceMissing) {
                self.devices = Devices::Healthy;
            }
        } else {
            node.labels = self.labels(|key| !is_cloud_label(key) && key != STORAGE_ZONE);
            node.taints.push(Taint { value: "true".into(), ..Taint::new(CLOUD_TAINT, Effect::NoSchedule) });
        }
        if !self.times.is_instant || self.has(FaultKind::StartupTaintStays) {
            node.taints.extend(self.spec.startup_taints.iter().cloned());
        }
        (self.has_node, self.posted) = (true, None);
        let status = self.status(now);
        status.apply_to(&mut node);
        self.unblock(now);
        self.start_agents(&node, now);
        self.reports.push(Report::Register(Box::new(node)));
        // A Node has no place for the other conditions, so those follow at once.
        self.posted = Some(NodeStatus { failing: Vec::new(), ..status });
        self.post_status(now);
        self.publish_devices();
    }

    pub(super) fn publish_devices(&mut self) {
        if self.devices == Devices::Healthy && !self.spec.devices.is_empty() {
            self.reports.push(Report::Devices(self.spec.devices.clone()));
        }
    }

    /// Begins all that the Node still lacks.
    pub(super) fn start_agents(&mut self, node: &Node, now: Timestamp) {
        let startup_taints = self.spec.startup_taints.iter().filter(|taint| node.has_taint(&taint.key));
        let mut steps: Vec<Step> = startup_taints.map(|taint| Step::RemoveStartupTaint(taint.key.clone())).collect();
        steps.extend(node.has_taint(CLOUD_TAINT).then_some(Step::InitializeByCloud));
        steps.extend((!self.has_network).then_some(Step::StartNetwork));
        steps.extend((self.devices != Devices::Healthy && self.has_devices()).then_some(Step::ReportDevices));
        let has_driver = self.spec.volume_slots.is_some() && !self.times.is_instant;
        steps.extend(has_driver.then_some(Step::RegisterStorageDriver));
        steps.into_iter().for_each(|step| self.restart(step, now));
    }

    pub(super) fn has_devices(&self) -> bool {
        !self.spec.devices.is_empty() || self.spec.node.capacity.iter().any(|(name, _)| is_device(name))
    }

    pub(super) fn is_ready(&self) -> bool {
        self.has_network && !self.has(FaultKind::NotReady)
    }

    pub(super) fn status(&self, now: Timestamp) -> NodeStatus {
        let shown = |resources: &Resources, counts_lost: bool| {
            let amount = |(name, amount)| match self.devices {
                _ if !is_device(name) => Some((name, amount)),
                Devices::Unknown => None,
                Devices::Lost if !counts_lost => Some((name, 0)),
                Devices::Lost | Devices::Healthy => Some((name, amount)),
            };
            resources.iter().map(|(name, amount)| (&**name, amount)).filter_map(amount).collect::<Resources>()
        };
        let condition = |(kind, (since, _)): (&FaultKind, &(Timestamp, _))| {
            kind.condition().map(|(name, status)| FailingCondition { name, status, since: *since })
        };
        let unchanged = self.posted.as_ref().filter(|posted| posted.is_ready == self.is_ready());
        NodeStatus {
            is_ready: self.is_ready(),
            since: unchanged.map_or(now, |posted| posted.since),
            capacity: shown(&self.spec.node.capacity, true),
            allocatable: shown(&self.spec.node.allocatable, false),
            failing: self.faults.iter().filter_map(condition).collect(),
        }
    }

    pub(super) fn post_status(&mut self, now: Timestamp) {
        let status = self.status(now);
        if self.has_node && !self.is_silent() && self.posted.as_ref() != Some(&status) {
            self.reports.push(Report::Status(Box::new(status.clone())));
            self.posted = Some(status);
        }
    }
}
