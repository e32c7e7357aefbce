//! Moves a Deployment's only pod without downtime.
//!
//! Without its template-hash label the pod leaves its ReplicaSet, which starts a successor. It keeps
//! the labels that Services select, so it serves until the successor is ready. The Deployment itself
//! is never edited, so nothing that manages it notices.

use jiff::Timestamp;
use tenon_model::{NodeClaimName, PodId, PodRecord, keys};

use crate::{Command, Control};

impl Control {
    /// Starts the surge if the pod wants one. False once the pod may be evicted.
    pub(crate) fn awaits_successor(&mut self, claim: &NodeClaimName, it: &PodRecord, now: Timestamp) -> bool {
        let shape = &it.pod.shape;
        if !shape.wants_surge() {
            return false;
        }
        let first = PodId::new(&shape.namespace, "");
        let neighbours = self.cluster.pods.range(first..).take_while(|(id, _)| id.namespace() == &*shape.namespace);
        let mut siblings = neighbours.map(|(_, other)| &other.pod).filter(|other| {
            other.shape.owner == shape.owner && !other.terminating && !self.cluster.detached.contains(&other.id)
        });
        if self.cluster.detached.contains(&it.pod.id) {
            return !siblings.any(|sibling| sibling.ready);
        }
        let is_alone = siblings.all(|sibling| sibling.id == it.pod.id);
        let Some(hash) = shape.labels.text(keys::TEMPLATE_HASH).filter(|_| is_alone && it.pod.ready) else {
            return false;
        };
        let detach = Command::EditPod {
            pod: it.pod.id.clone(),
            uid: it.uid.clone(),
            labels: vec![(keys::TEMPLATE_HASH.into(), None)],
            annotations: vec![
                (keys::DETACHED_FROM.into(), shape.owner.clone()),
                (keys::DETACHED_HASH.into(), Some(hash.clone())),
            ],
        };
        self.outbox.send(detach, now);
        self.record(claim).drain.shed = true;
        true
    }

    /// Hands back the pods whose move was called off. Their ReplicaSets then drop the spare pod.
    pub(crate) fn reattach_stayers(&mut self, now: Timestamp) {
        let is_leaving = |it: &PodRecord| {
            let claim = it.pod.node.as_ref().and_then(|node| self.claim_of_node(node));
            it.pod.terminating || claim.is_some_and(|claim| self.records[claim].sheds(&it.pod.id))
        };
        let stayers = self.cluster.detached.iter().map(|id| &*self.cluster.pods[id]).filter(|it| !is_leaving(it));
        let reattach = |it: &PodRecord| Command::EditPod {
            pod: it.pod.id.clone(),
            uid: it.uid.clone(),
            labels: vec![(keys::TEMPLATE_HASH.into(), it.pod.shape.annotations.text(keys::DETACHED_HASH).cloned())],
            annotations: vec![(keys::DETACHED_FROM.into(), None), (keys::DETACHED_HASH.into(), None)],
        };
        for command in stayers.map(reattach).collect::<Vec<_>>() {
            self.outbox.send(command, now);
        }
    }
}
