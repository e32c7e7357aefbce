//! The cluster as the planner is to see it: with the nodes that are on their way, and with the pods
//! that are about to leave their nodes as pending.

use std::collections::BTreeMap;
use std::sync::Arc;

use ahash::AHashSet;
use jiff::Timestamp;
use tenon_model::{
    LiveClaim, Node, NodeClaimName, NodeName, Pod, PodId, PodRecord, Seats, Snapshot, SnapshotBuilder, Supply,
};

use crate::Control;
use crate::record::Record;

/// What is kept of a plan's input while the plan is taken up.
pub(crate) struct View {
    pub nodes: Vec<Node>,
    pub claims: BTreeMap<NodeName, NodeClaimName>,
    pub going: Vec<Pod>,
}

impl Control {
    /// The pods that are about to leave, without their nodes.
    pub(crate) fn going_pods(&self) -> Vec<Pod> {
        let mut going = Vec::new();
        for record in self.records.values().filter(|record| record.is_leaving() && !is_given_back(record)) {
            let residents = record.node(&self.cluster).into_iter().flat_map(|node| self.cluster.residents(&node.name));
            let pods = residents.filter(|it| will_need_room(record, it));
            going.extend(pods.map(|it| Pod { node: None, terminating: false, ..it.pod.clone() }));
        }
        going
    }

    pub(crate) fn input<'a>(
        &'a self,
        estimates: &[Arc<Supply>],
        going: &'a [Pod],
        now: Timestamp,
    ) -> SnapshotBuilder<'a> {
        let mut nodes: BTreeMap<NodeName, Node> = self.cluster.nodes.clone();
        nodes.extend(self.fargate_nodes(estimates).into_iter().map(|node| (node.name.clone(), node)));
        let records = self.records.values().filter(|record| !is_given_back(record));
        let (bound, pending) = self.pods(going);
        Snapshot::builder(&self.setting, &self.catalog)
            .nodes(nodes.into_values())
            .node_claims(records.map(|record| (&record.claim, Some(live_claim(record, now)))))
            .pods(bound, pending)
            .estimates(estimates.to_vec())
            .unavailable(&self.shortages)
            .history(&self.history)
    }

    /// The bound pods and the pending ones.
    fn pods<'a>(&'a self, going: &'a [Pod]) -> (Vec<&'a Pod>, Vec<&'a Pod>) {
        let cluster = &self.cluster;
        let ids: AHashSet<&PodId> = going.iter().map(|pod| &pod.id).collect();
        let draining: AHashSet<&NodeName> = ids.iter().filter_map(|&id| cluster.pods[id].pod.node.as_ref()).collect();
        let mut bound = Vec::with_capacity(cluster.pods.len());
        for (node, residents) in cluster.bound.groups() {
            let is_draining = draining.contains(node);
            bound.extend(residents.map(|it| &it.pod).filter(|pod| !is_draining || !ids.contains(&pod.id)));
        }
        let unbound = cluster.unbound.groups().flat_map(|(_, pods)| pods);
        let stuck = unbound.filter(|it| cluster.is_stuck(it)).map(|it| &it.pod);
        (bound, stuck.chain(going).collect())
    }
}

fn is_given_back(record: &Record) -> bool {
    record.claim.borrowed && record.is_ending()
}

fn will_need_room(record: &Record, PodRecord { pod, .. }: &PodRecord) -> bool {
    // Other controllers replace a pod as soon as it starts to end, or leaves them.
    let has_successor = (pod.terminating && pod.shape.owner_kind() != Some("StatefulSet")) || pod.shape.is_detached();
    record.sheds(&pod.id) && !pod.shape.is_tied_to_node() && !has_successor && !record.drain.held.contains(&pod.id)
}

fn live_claim(record: &Record, now: Timestamp) -> LiveClaim {
    let mut seats = record.intents.clone();
    for seat in record.claim.seats.iter().filter(|_| record.keeps_seats(now)) {
        let count = seats.entry(seat.shape).or_default();
        *count = seat.count.max(*count);
    }
    // Until its deletion is stored, a restart would launch a sold-out claim again.
    let is_given_up = record.termination.is_sold_out && record.claim.deleted_at.is_some();
    LiveClaim {
        expects_node: !is_given_up && !record.termination.is_instance_ended && !record.is_initialized(),
        is_leaving: record.is_leaving() || record.sync.may_be_stored_as_moving,
        seats: seats.into_iter().map(|(shape, count)| Seats { shape, count }).collect(),
        inherited: record.is_inherited,
        stirred_at: record.stirred_at,
        expecting_until: record.expecting_until,
        resting_until: record.resting_until,
    }
}
