//! Makes sure that a Node, its pods or its instance are gone. A watch that lacks a Node may only be behind, and ending
//! the instance on its word would kill running pods.

use jiff::{SignedDuration, Timestamp};
use tenon_model::{Node, NodeClaimName, NodeName, after};

use super::{NodeClaimState, NodeClaims};
use crate::command::Command;
use crate::effects::Effects;
use crate::state::Cluster;

/// How often the cloud is asked about the instance of a node that is not Ready, while it drains.
const ASK_CLOUD_EVERY: SignedDuration = SignedDuration::from_secs(15);

impl NodeClaimState {
    /// The name of its Node, if the watch has none of that name. A later instance can take the name over.
    pub fn missing_node(&self, cluster: &Cluster) -> Option<&NodeName> {
        self.claim.status.node.as_ref().filter(|name| !cluster.nodes.contains_key(*name))
    }

    /// For a claim without a Node in the watch. Asks the API server, until that agrees.
    pub fn is_node_gone(&self, cluster: &Cluster, effects: &mut Effects, now: Timestamp) -> bool {
        let unconfirmed = self.missing_node(cluster).filter(|_| !self.absence.is_node_gone);
        unconfirmed.map(|node| effects.outbox.send(Command::FindNode(node.clone()), now)).is_none()
    }

    /// The same for the pods that were on it. Kubernetes deletes them within a minute or so of their Node.
    pub fn are_pods_gone(&self, cluster: &Cluster, effects: &mut Effects, now: Timestamp) -> bool {
        let unconfirmed = self.missing_node(cluster).filter(|_| !self.absence.are_pods_gone);
        unconfirmed.map(|node| effects.outbox.send(Command::ListPods(node.clone()), now)).is_none()
    }
}

impl NodeClaims {
    /// Whether the node is not Ready because the cloud no longer runs its instance.
    pub fn is_instance_gone(
        &mut self,
        name: &NodeClaimName,
        node: &Node,
        effects: &mut Effects,
        now: Timestamp,
    ) -> bool {
        let NodeClaimState { claim, absence, .. } = self.edit(name);
        let is_due = !node.ready && !absence.is_instance_gone && absence.ask_cloud_at.is_none_or(|at| at <= now);
        if let Some(instance) = claim.status.instance.as_ref().filter(|_| is_due) {
            effects.outbox.send(Command::FindInstance(name.clone(), instance.provider_id.clone()), now);
            absence.ask_cloud_at = Some(after(now, ASK_CLOUD_EVERY));
        }
        absence.is_instance_gone && !node.ready
    }

    pub fn note_instance_gone(&mut self, name: &NodeClaimName) {
        if let Some(it) = self.by_name.get_mut(name) {
            it.absence.is_instance_gone = true;
        }
    }

    pub fn note_node_gone(&mut self, node: &NodeName, effects: &mut Effects) {
        self.last_seen_as(node, effects).for_each(|it| it.absence.is_node_gone = true);
    }

    pub fn note_no_pods(&mut self, node: &NodeName, effects: &mut Effects) {
        self.last_seen_as(node, effects).for_each(|it| it.absence.are_pods_gone = it.absence.is_node_gone);
    }

    /// A kubelet that restarts registers its Node again.
    pub fn note_node_seen(&mut self, name: &NodeClaimName) {
        let absence = &mut self.edit(name).absence;
        (absence.is_node_gone, absence.are_pods_gone) = (false, false);
    }

    fn last_seen_as(&mut self, node: &NodeName, effects: &mut Effects) -> impl Iterator<Item = &mut NodeClaimState> {
        let named = self.by_name.values_mut().filter(move |it| it.claim.status.node.as_ref() == Some(node));
        named.inspect(|it| effects.touch(&it.claim.name))
    }
}
