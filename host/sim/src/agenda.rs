//! The things that are to come.

use std::collections::BTreeMap;

use jiff::Timestamp;
use tenon_model::{NodeName, PodId, PodUid, ProviderId, Text};

use crate::facts::WorkloadId;

/// Pods are named with their UID, since a StatefulSet's successor has the same name.
pub(crate) enum Happening {
    /// The node's machine has a step to finish.
    Machine(NodeName),
    Interrupt(ProviderId),
    Reclaim(ProviderId),
    MonitorNodes,
    /// The pods of a Node that is gone are due to be collected.
    CollectPods(NodeName),
    TolerationEnds(PodId, PodUid),
    /// The API server hears that the kubelet has refused or evicted the pod.
    PodFails(PodId, PodUid),
    PodSucceeds(PodId, PodUid),
    /// A VolumeAttachment goes with no word from its node.
    Detach(Text),
    Reconcile(WorkloadId),
    /// A trace's pod has had its time.
    Retire(WorkloadId),
    Autoscale,
}

#[derive(Default)]
pub(crate) struct Agenda {
    entries: BTreeMap<(Timestamp, u64), Happening>,
    serial: u64,
}

impl Agenda {
    pub fn plan(&mut self, at: Timestamp, happening: Happening) {
        self.serial += 1;
        self.entries.insert((at, self.serial), happening);
    }

    /// Plans it unless `planned` says that it comes by then anyway. Whoever handles it must bear a needless one.
    pub fn plan_by(&mut self, planned: &mut Option<Timestamp>, at: Timestamp, happening: Happening) {
        if planned.is_none_or(|planned| at < planned) {
            *planned = Some(at);
            self.plan(at, happening);
        }
    }

    pub fn next_moment(&self) -> Timestamp {
        self.entries.first_key_value().map_or(Timestamp::MAX, |(key, _)| key.0)
    }

    pub fn take_due(&mut self, now: Timestamp) -> Option<Happening> {
        self.entries.first_entry().filter(|entry| entry.key().0 <= now).map(|entry| entry.remove())
    }
}
