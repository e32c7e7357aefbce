//! Pods that plans find room for, and that kube-scheduler does not bind. It has a rule that Tenon lacks, or the
//! node did not bring the volumes that Tenon expected.
//!
//! Such a pod gets a new node. If kube-scheduler refuses that too, further ones are bought ever more rarely.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use tenon_model::{Circumstances, NodeName, Plan, PodId, PodRecord, PodUid, Unschedulable, after};

use crate::command::{Event, Subject};
use crate::effects::Effects;
use crate::nodeclaim::NodeClaims;
use crate::state::Cluster;

/// kube-scheduler tries every waiting pod at least this often.
const PATIENCE: SignedDuration = SignedDuration::from_mins(5);
/// In a burst, it takes time to reach them all.
const PATIENCE_PER_POD: SignedDuration = SignedDuration::from_millis(100);
const FIRST_REST: SignedDuration = SignedDuration::from_hours(1);
const MOST_DOUBLINGS: u32 = 4;

#[derive(Default)]
pub(crate) struct Refusals(BTreeMap<PodId, Wait>);

#[derive(Default)]
struct Wait {
    uid: PodUid,
    /// Since when plans have found it room on an open node, and the last such node.
    room: Option<(Timestamp, NodeName)>,
    refusals: u32,
    refused_at: Option<Timestamp>,
}

impl Wait {
    /// Until when no node is launched for the pod.
    fn rests_until(&self, now: Timestamp) -> Option<Timestamp> {
        let doublings = self.refusals.checked_sub(2)?.min(MOST_DOUBLINGS);
        Some(after(self.refused_at?, FIRST_REST * (1 << doublings))).filter(|until| now < *until)
    }
}

impl Refusals {
    /// Call it before each plan.
    pub fn notice(&mut self, cluster: &Cluster, effects: &mut Effects, now: Timestamp) {
        self.0.retain(|id, wait| {
            cluster.pods.get(id).is_some_and(|it| it.uid == wait.uid && cluster.is_provisionable(it))
        });
        let patience = self.patience();
        for (id, wait) in &mut self.0 {
            let Some((since, node)) = wait.room.take_if(|(since, _)| now >= after(*since, patience)) else { continue };
            (wait.refusals, wait.refused_at) = (wait.refusals + 1, Some(now));
            let message = format!(
                "Tenon has seen room on node {node} since {since:.0}, but {}. It no longer counts on the present nodes for this pod.",
                verdict(&cluster.pods[id])
            );
            effects.outbox.raise(Event::warning(Subject::Pod(id.clone()), "NotScheduled", message), now);
        }
    }

    fn patience(&self) -> SignedDuration {
        PATIENCE.saturating_add(PATIENCE_PER_POD * i32::try_from(self.0.len()).unwrap_or(i32::MAX))
    }

    /// How many pending pods have been refused.
    pub fn count(&self) -> usize {
        self.circumstances().count()
    }

    pub fn circumstances(&self) -> impl Iterator<Item = (&PodId, Circumstances)> {
        let refused = self.0.iter().filter(|(_, wait)| wait.refused_at.is_some());
        refused.map(|(id, wait)| (id, Circumstances { refused_at: wait.refused_at, ..Circumstances::default() }))
    }

    pub fn is_resting(&self, pod: &PodId, now: Timestamp) -> bool {
        self.0.get(pod).is_some_and(|wait| wait.rests_until(now).is_some())
    }

    /// The pods that were left out of the plan, with why.
    pub fn resting(&self, cluster: &Cluster, now: Timestamp) -> Vec<Unschedulable> {
        let resting = |(id, wait): (&PodId, &Wait)| {
            let until = wait.rests_until(now)?;
            let reason = format!(
                "a node was launched for it, but {}; Tenon tries again at {until:.0}",
                verdict(&cluster.pods[id])
            );
            Some(Unschedulable { pod: id.clone(), reason: reason.into() })
        };
        self.0.iter().filter_map(resting).collect()
    }

    /// Starts or stops the clock of each pending pod.
    pub fn note_plan(
        &mut self,
        plan: &Plan,
        claims: &NodeClaims,
        cluster: &Cluster,
        effects: &mut Effects,
        now: Timestamp,
    ) {
        let is_open = |node: &NodeName| {
            cluster.nodes.contains_key(node) && claims.of_node(node, cluster).is_none_or(|it| !it.is_starting())
        };
        let placements = plan.placements.iter().map(|it| (&it.pod, it.node.to_node_name()));
        let (on_open, on_starting): (Vec<_>, Vec<_>) = placements.partition(|(_, node)| is_open(node));
        // A pod's affinity or spread may be waiting for a neighbour whose node is still to come.
        let awaited = on_starting.iter().map(|(pod, _)| *pod).chain(plan.launches.iter().flat_map(|it| &it.pods));
        let unsettled: BTreeSet<&str> = awaited.map(PodId::namespace).collect();
        let may_bind = |it: &PodRecord| {
            let mut rules = it.pod.shape.constraints.topology_constraints.iter();
            it.pod.node.is_none()
                && (!unsettled.contains(it.pod.id.namespace()) || rules.all(|rule| rule.weight.is_some()))
        };

        let mut earlier: BTreeMap<PodId, Timestamp> =
            self.0.iter_mut().filter_map(|(id, wait)| Some((id.clone(), wait.room.take()?.0))).collect();
        for (id, node) in on_open {
            if let Some(it) = cluster.pods.get(id).filter(|it| may_bind(it)) {
                let wait = self.0.entry(id.clone()).or_insert_with(|| Wait { uid: it.uid.clone(), ..Wait::default() });
                wait.room = Some((earlier.remove(id).unwrap_or(now), node));
            }
        }
        if let Some(first) = self.0.values().filter_map(|wait| Some(wait.room.as_ref()?.0)).min() {
            effects.timetable.review_by(after(first, self.patience()));
        }
    }
}

fn verdict(it: &PodRecord) -> String {
    match it.scheduler_message.trim_end_matches('.') {
        "" => "kube-scheduler has not bound it".into(),
        message => format!("kube-scheduler says: {message}"),
    }
}
