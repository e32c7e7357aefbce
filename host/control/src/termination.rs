//! From a deleted NodeClaim to nothing: no pods, no instance, no Node, and last of all no claim.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use tenon_model::{Effect, Node, NodeClaimName, Policies, Reason, Taint, after, keys};

use crate::drain::Draining;
use crate::phase::{Phase, TerminationStep};
use crate::{Command, Control, Key, NodeEdit, Notice, Subject};

/// After this, ending the instance frees a volume sooner than waiting would.
const DETACH_TIMEOUT: SignedDuration = SignedDuration::from_mins(6);

impl Control {
    pub(crate) fn terminate(&mut self, name: &NodeClaimName, policies: &dyn Policies, now: Timestamp) {
        let record = &self.records[name];
        let token = record.claim.request.token.clone();
        let is_launching =
            record.claim.progress.instance.is_none() && self.outbox.is_under_way(&Key::Launch(token.clone()));
        if is_launching || self.outbox.is_under_way(&Key::CreateClaim(name.clone())) {
            return;
        }
        let Phase::Terminating(step) = record.phase() else { return };
        match (step, record.node(&self.cluster).cloned()) {
            (TerminationStep::Deleting, _) => _ = self.outbox.send(Command::DeleteClaim(name.clone()), now),
            (TerminationStep::Draining | TerminationStep::EndingInstance, node) => {
                if node.is_none_or(|node| self.vacate(name, &node, policies, now)) {
                    let claim = Box::new(self.records[name].claim.clone());
                    self.outbox.send(Command::Terminate(claim, self.held_instances(&token)), now);
                }
            }
            (TerminationStep::Releasing, None) => self.release(name, now),
            (TerminationStep::Releasing, Some(node)) if record.claim.borrowed => {
                if self.give_back(&node, now) {
                    self.release(name, now);
                }
            }
            (TerminationStep::Releasing, Some(node)) => {
                let release = NodeEdit { finalizer: Some(false), ..NodeEdit::default() };
                let command =
                    if node.deleting { Command::EditNode(node.name, release) } else { Command::DeleteNode(node.name) };
                self.outbox.send(command, now);
            }
        }
    }

    fn release(&mut self, name: &NodeClaimName, now: Timestamp) {
        if !self.records[name].termination.is_force_deleted {
            self.outbox.send(Command::ReleaseClaim(name.clone()), now);
        } else {
            self.remove_record(name);
            self.timetable.review_soon(now);
        }
    }

    /// Says whether the instance may be ended.
    fn vacate(&mut self, name: &NodeClaimName, node: &Node, policies: &dyn Policies, now: Timestamp) -> bool {
        if !node.has_taint(keys::DISRUPTED_TAINT) || node.labels.get(keys::NO_LOAD_BALANCERS).is_none() {
            let close = NodeEdit {
                labels: vec![(keys::NO_LOAD_BALANCERS.into(), Some("tenon".into()))],
                add_taints: vec![Taint::new(keys::DISRUPTED_TAINT, Effect::NoSchedule)],
                ..NodeEdit::default()
            };
            self.outbox.send(Command::EditNode(node.name.clone(), close), now);
            return false;
        }
        match self.drain(name, policies, now) {
            Draining::Moving => false,
            Draining::Obstructed(_, why) => {
                let message = format!("The node is deleted, but {why}.");
                self.outbox.tell(Notice::warning(Subject::Node(node.name.clone()), "DrainBlocked", message), now);
                false
            }
            Draining::Finished => {
                let record = self.record(name);
                let is_broken = record.departure().is_some_and(|it| it.reason == Reason::Unhealthy);
                let finished_at = *record.termination.drained_at.get_or_insert(now);
                is_broken || now >= after(finished_at, DETACH_TIMEOUT) || self.are_volumes_detached(node)
            }
        }
    }

    /// Those of the pods that stay to the end aside.
    fn are_volumes_detached(&self, node: &Node) -> bool {
        let storage = &self.setting.storage;
        let mut kept = BTreeSet::new();
        for shape in self.cluster.residents(&node.name).map(|it| &it.pod.shape) {
            let claims =
                shape.placement.volumes.iter().filter_map(|it| storage.attachment(&shape.namespace, it).ok()?.claim);
            kept.extend(claims.filter_map(|claim| storage.claims.get(claim)?.volume.as_ref()));
        }
        self.setting.attachments.values().all(|it| it.node != node.name || kept.contains(&it.volume))
    }
}
