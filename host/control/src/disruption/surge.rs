//! Moves a Deployment's only pod without downtime.
//!
//! Without its template-hash label the pod leaves its ReplicaSet, which starts a successor. It keeps
//! the labels that Services select, so it serves until the successor is ready. The Deployment itself
//! is never edited, so nothing that manages it notices.

use jiff::Timestamp;
use tenon_model::{PodId, PodRecord, keys};

use crate::command::Command;
use crate::effects::Effects;
use crate::nodeclaim::NodeClaims;
use crate::state::Cluster;

pub(super) enum Surge {
    /// The pod wants no surge, or its successor is ready.
    MayEvict,
    Detach(Box<Command>),
    AwaitSuccessor,
}

pub(super) fn next_step(it: &PodRecord, cluster: &Cluster) -> Surge {
    let shape = &it.pod.shape;
    if !shape.wants_surge() {
        return Surge::MayEvict;
    }
    let first = PodId::new(&shape.namespace, "");
    let neighbours = cluster.pods.range(first..).take_while(|(id, _)| id.namespace() == &*shape.namespace);
    let mut siblings = neighbours.map(|(_, other)| &other.pod).filter(|other| {
        other.shape.owner == shape.owner && !other.terminating && !cluster.detached.contains(&other.id)
    });
    if cluster.detached.contains(&it.pod.id) {
        return if siblings.any(|sibling| sibling.ready) { Surge::MayEvict } else { Surge::AwaitSuccessor };
    }
    let is_alone = siblings.all(|sibling| sibling.id == it.pod.id);
    let Some(hash) = shape.labels.text(keys::TEMPLATE_HASH).filter(|_| is_alone && it.pod.ready) else {
        return Surge::MayEvict;
    };
    Surge::Detach(Box::new(Command::EditPod {
        pod: it.pod.id.clone(),
        uid: it.uid.clone(),
        labels: vec![(keys::TEMPLATE_HASH.into(), None)],
        annotations: vec![
            (keys::DETACHED_FROM.into(), shape.owner.clone()),
            (keys::DETACHED_HASH.into(), Some(hash.clone())),
        ],
    }))
}

/// Hands back the pods whose move was called off. Their ReplicaSets then drop the spare pod.
pub(crate) fn reattach_stayers(claims: &NodeClaims, cluster: &Cluster, effects: &mut Effects, now: Timestamp) {
    let is_leaving = |it: &PodRecord| {
        let home = it.pod.node.as_ref().and_then(|node| claims.of_node(node, cluster));
        it.pod.terminating || home.is_some_and(|home| home.evicts(&it.pod.id))
    };
    for it in cluster.detached.iter().map(|id| &*cluster.pods[id]).filter(|it| !is_leaving(it)) {
        let reattach = Command::EditPod {
            pod: it.pod.id.clone(),
            uid: it.uid.clone(),
            labels: vec![(keys::TEMPLATE_HASH.into(), it.pod.shape.annotations.text(keys::DETACHED_HASH).cloned())],
            annotations: vec![(keys::DETACHED_FROM.into(), None), (keys::DETACHED_HASH.into(), None)],
        };
        effects.outbox.send(reattach, now);
    }
}
