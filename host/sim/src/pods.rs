//! A pod's way from its creation, through the scheduler, to its end.

use jiff::SignedDuration;
use tenon_model::{Mark, NodeName, Pod, PodId, PodRecord, Shape, Text, after, keys};

use crate::facts::Facts;
use crate::ledger::{Cause, Loss};
use crate::scheduler::{Causes, Preemption, Verdict};
use crate::workloads::Kind;
use crate::world::World;

/// Why a pod ends.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Ending {
    /// Its controller has no more use for it, or it has done its work.
    Surplus,
    /// Its Job has failed or was replaced.
    Abandoned,
    /// The scenario deletes it.
    Deleted,
    Evicted(Cause),
    Preempted,
    /// Its node is tainted or gone.
    Lost,
    /// The kubelet has refused or evicted it.
    Failed,
}

impl World {
    pub(crate) fn create_pod(&mut self, pod: Pod, facts: Facts) {
        let (id, grace_period) = (pod.id.clone(), facts.lifecycle.grace_period);
        let created_at = pod.started_at.unwrap_or(self.now);
        self.facts.insert(id.clone(), Facts { created_at, lot: self.random.u32(..), ..facts });
        let record = PodRecord {
            restarts: 0,
            created_at: Some(self.now),
            deleted_at: pod.terminating.then(|| after(self.now, grace_period)),
            pod,
            uid: self.serial().to_string().into(),
            version: Text::default(),
            unschedulable: false,
            scheduler_message: Text::default(),
            nominated: None,
            grace_period,
            mark: Mark::None,
        };
        self.put_pod(&id, Some(record));
        if self.pods[&id].pod.node.is_some() {
            self.arrive(&id);
        }
    }

    pub(crate) fn schedule(&mut self) {
        while let Some(id) = self.scheduler.next_pod(self.now) {
            let (verdict, causes) =
                self.scheduler.attempt(&self.pods[&id], &self.facts[&id], &self.resources, self.now);
            match verdict {
                Verdict::Bind(node) => self.bind(&id, node),
                Verdict::Wait { keeps_nomination } => {
                    self.mark_unschedulable(&id, causes, self.pods[&id].nominated.clone().filter(|_| keeps_nomination));
                }
                Verdict::Preempt(Preemption { node, victims, outranked }) => {
                    victims.iter().for_each(|victim| self.delete_pod(victim, None, Ending::Preempted));
                    outranked.iter().for_each(|other| self.edit_pod(other, |it| it.nominated = None));
                    self.mark_unschedulable(&id, causes, Some(node));
                }
            }
        }
    }

    fn mark_unschedulable(&mut self, id: &PodId, causes: Causes, nominated: Option<NodeName>) {
        if self.facts[id].refused_for != Some(causes) || self.pods[id].nominated != nominated {
            self.edit_facts(id, |facts| facts.refused_for = Some(causes));
            let message = causes.to_string().into();
            self.edit_pod(id, |it| (it.unschedulable, it.scheduler_message, it.nominated) = (true, message, nominated));
        }
    }

    /// As from Kubernetes 1.35, the pod gets its node's zone and region, and loses its nomination.
    fn bind(&mut self, id: &PodId, node: NodeName) {
        let (shape, labels) = (&self.pods[id].pod.shape, &self.nodes[&node].labels);
        let place = [keys::ZONE, keys::REGION].into_iter().filter_map(|key| Some((key, labels.text(key)?.clone())));
        let shape = Shape { labels: shape.labels.with(place), ..Shape::clone(shape) };
        let (shape, now) = (self.intern(shape), self.now);
        self.edit_pod(id, |it| {
            (it.pod.shape, it.pod.node, it.pod.started_at) = (shape, Some(node), Some(now));
            (it.nominated, it.unschedulable, it.scheduler_message) = (None, false, Text::default());
        });
        self.arrive(id);
    }

    /// The pod has a node.
    fn arrive(&mut self, id: &PodId) {
        self.start_once_attached(id);
        self.heed_taints(id);
    }

    /// Deletes a pod, with its own grace period unless another is given.
    pub(crate) fn delete_pod(&mut self, id: &PodId, grace: Option<SignedDuration>, ending: Ending) {
        let Some(it) = self.pods.get(id) else { return };
        let grace = grace.unwrap_or(it.grace_period);
        if it.pod.node.is_none() || !grace.is_positive() {
            return self.remove_pod(id, ending);
        }
        let end = after(self.now, grace);
        if it.deleted_at.is_none_or(|planned| end < planned) {
            self.note_ending(id, ending);
            self.edit_pod(id, |it| (it.pod.terminating, it.pod.ready, it.deleted_at) = (true, false, Some(end)));
            self.stop_on_node(id);
        }
    }

    /// The pod is gone, or has finished, which to a watch is the same.
    pub(crate) fn remove_pod(&mut self, id: &PodId, ending: Ending) {
        let Some(PodRecord { pod, uid, .. }) = self.pods.get(id).cloned() else { return };
        self.note_ending(id, ending);
        self.put_pod(id, None);
        if let Some(node) = &pod.node {
            self.tend(node, |machine, _| machine.forget_pod(&uid));
            self.release_volumes(&pod, node);
        }
    }

    fn note_ending(&mut self, id: &PodId, ending: Ending) {
        if self.pods[id].pod.terminating || ending == Ending::Surplus {
            return;
        }
        self.book_ending(id, ending);
        let controller = self.facts[id].workload.and_then(|workload| self.controllers.by_id.get_mut(&workload));
        if let Some(Kind::Job(job)) = controller.map(|it| &mut it.kind) {
            job.note_failure(!matches!(ending, Ending::Failed | Ending::Deleted), self.now);
        }
    }

    /// Each pod is booked once, for the first thing that befalls it.
    pub(crate) fn book_ending(&mut self, id: &PodId, ending: Ending) {
        let (pod, facts) = (&self.pods[id].pod, &self.facts[id]);
        if facts.is_booked || pod.terminating || pod.shape.is_node_owned() {
            return;
        }
        let loss = match ending {
            Ending::Evicted(cause) => Some(Loss::Evicted(cause)),
            Ending::Preempted => Some(Loss::Preempted),
            Ending::Failed if facts.running_since.is_none() => None,
            Ending::Lost | Ending::Failed => pod.node.is_some().then_some(Loss::Lost),
            Ending::Surplus | Ending::Abandoned | Ending::Deleted => None,
        };
        let working_since = facts.running_since.filter(|_| self.run_time(facts).is_some());
        let outdated_since = pod.node.as_ref().and_then(|node| self.instance_of(node)?.outdated_since);
        self.ledger.note_ending(&pod.shape.namespace, loss, working_since, outdated_since, self.now);
        self.edit_facts(id, |facts| facts.is_booked = true);
    }
}
