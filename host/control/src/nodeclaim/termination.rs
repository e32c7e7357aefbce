//! From a deleted NodeClaim to nothing: no pods, no instance, no Node, and last of all no claim.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use tenon_model::{Ending, Node, NodeClaim, NodeClaimName, after, keys};

use super::{NodeClaimState, NodeClaims};
use crate::command::{Command, Event, Key, NodeEdit, Subject};
use crate::effects::Effects;
use crate::state::{Cluster, State};

/// After this, ending the instance frees a volume sooner than waiting would.
const DETACH_TIMEOUT: SignedDuration = SignedDuration::from_mins(6);

impl NodeClaims {
    pub fn request_termination(&mut self, name: &NodeClaimName) {
        self.edit(name).termination.is_requested = true;
    }

    /// Gives up on a claim whose node will take no pods, and plans again for them.
    pub fn abandon(
        &mut self,
        name: &NodeClaimName,
        reason: &'static str,
        message: String,
        effects: &mut Effects,
        now: Timestamp,
    ) {
        self.request_termination(name);
        effects.outbox.raise(Event::warning(Subject::NodeClaim(name.clone()), reason, message), now);
        effects.timetable.add_demand(now);
        effects.touch(name);
    }

    /// The API server no longer has the claim.
    pub fn note_gone(&mut self, name: &NodeClaimName, effects: &mut Effects, now: Timestamp) {
        if let Some(it) = self.by_name.get_mut(name) {
            it.termination.is_force_deleted = true;
            it.claim.deleted_at.get_or_insert(now);
            effects.touch(name);
        }
    }

    /// Notes in a terminating claim that its pods go on somebody else's account, unless a move was evicting them anyway.
    pub fn note_deletion(&mut self, name: &NodeClaimName, cluster: &Cluster) {
        let it = self.edit(name);
        let has_pods = it.node(cluster).is_some_and(|node| cluster.reschedulable(&node.name).next().is_some());
        if has_pods && !it.claim.adopted && !it.is_emptied_by_its_move() {
            it.claim.status.ending.get_or_insert(Ending::Deleted);
        }
    }

    /// The pods are gone, or nothing can end them any more. Says whether the instance may be ended, which waits for the
    /// volumes that the kubelet of `live` has yet to unmount.
    pub fn note_drained(&mut self, name: &NodeClaimName, live: Option<&Node>, state: &State, now: Timestamp) -> bool {
        let drained_at = *self.edit(name).termination.drained_at.get_or_insert(now);
        now >= after(drained_at, DETACH_TIMEOUT) || live.is_none_or(|node| are_volumes_detached(node, state))
    }

    pub fn end_instance(&self, name: &NodeClaimName, effects: &mut Effects, now: Timestamp) {
        let claim = &self[name].claim;
        let claimed = self.with_token(&claim.request.token).filter_map(|it| it.claim.status.instance.as_ref());
        let spared = claimed.map(|instance| instance.provider_id.clone()).collect();
        effects.outbox.send(Command::Terminate(Box::new(claim.clone()), spared), now);
    }

    pub fn note_instance_ended(&mut self, name: &NodeClaimName) {
        if let Some(it) = self.by_name.get_mut(name) {
            it.termination.is_instance_ended = true;
        }
    }

    /// Deletes the Node, or gives it back to Karpenter, and then lets the claim go.
    pub fn release(&mut self, name: &NodeClaimName, cluster: &Cluster, effects: &mut Effects, now: Timestamp) {
        let it = &self[name];
        let first =
            it.node(cluster).and_then(|node| if it.claim.adopted { give_back(it, node) } else { Some(delete(node)) });
        if let Some(command) = first {
            effects.outbox.send(command, now);
        } else if !it.termination.is_force_deleted {
            effects.outbox.send(Command::ReleaseNodeClaim(name.clone()), now);
        } else {
            effects.milestones.note_end(it, now);
            self.remove(name);
            effects.timetable.note_free_budget(now);
        }
    }
}

impl NodeClaimState {
    /// Whether a call is under way that may yet store the claim or start its instance.
    pub fn is_being_created(&self, effects: &Effects) -> bool {
        let NodeClaim { name, request, status, .. } = &self.claim;
        let is_launching =
            status.instance.is_none() && effects.outbox.is_under_way(&Key::Launch(request.token.clone()));
        is_launching || effects.outbox.is_under_way(&Key::CreateNodeClaim(name.clone()))
    }
}

/// The next write that the Node's deletion needs.
fn delete(node: &Node) -> Command {
    if node.deleting {
        Command::EditNode(node.name.clone(), NodeEdit { finalizer: Some(false), ..NodeEdit::default() })
    } else {
        Command::DeleteNode(node.name.clone())
    }
}

/// Removes Tenon's taints and label from a node of Karpenter's that stays. `None` once none is left.
fn give_back(it: &NodeClaimState, node: &Node) -> Option<Command> {
    let mut edit = it.readmission(node);
    edit.remove_taints.extend(
        [keys::HANDOVER_TAINT, keys::OUTDATED_TAINT, keys::SURPLUS_TAINT].iter().filter(|key| node.has_taint(key)),
    );
    (!node.deleting && edit != NodeEdit::default()).then(|| Command::EditNode(node.name.clone(), edit))
}

/// The volumes of pods that stay to the end do not count.
fn are_volumes_detached(node: &Node, state: &State) -> bool {
    let storage = &state.resources.storage;
    let mut kept = BTreeSet::new();
    for shape in state.cluster.bound_pods(&node.name).map(|it| &it.pod.shape) {
        let claims =
            shape.constraints.volumes.iter().filter_map(|it| storage.attachment(&shape.namespace, it).ok()?.claim);
        kept.extend(claims.filter_map(|claim| storage.claims.get(claim)?.volume.as_ref()));
    }
    state.resources.attachments.values().all(|it| it.node != node.name || kept.contains(&it.volume))
}
