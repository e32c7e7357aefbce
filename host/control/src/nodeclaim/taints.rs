//! What a node's taints and labels tell kube-scheduler and load balancers while it leaves.

use jiff::Timestamp;
use tenon_model::{Effect, Node, Taint, keys};

use super::NodeClaimState;
use crate::command::{Command, NodeEdit};
use crate::effects::Effects;
use crate::state::Cluster;

/// What the other components want of a node's soft taints.
#[derive(Clone, Copy)]
pub(crate) struct Hints {
    pub is_queued: bool,
    pub is_avoided: bool,
    /// A change to any node's taints can clear pending pods' nominations, so one that is in no hurry waits.
    pub are_nodes_opening: bool,
}

impl NodeClaimState {
    /// The key of the taint that keeps new pods off its node during a disruption.
    fn closing_taint(&self) -> &'static str {
        if self.claim.adopted { keys::HANDOVER_TAINT } else { keys::DRAINING_TAINT }
    }

    pub fn is_closed(&self, node: &Node) -> bool {
        node.has_taint(self.closing_taint())
    }

    /// Says whether the node is closed already.
    pub fn close(&self, node: &Node, effects: &mut Effects, now: Timestamp) -> bool {
        if !self.is_closed(node) {
            let edit = NodeEdit {
                add_taints: vec![Taint::new(self.closing_taint(), Effect::NoSchedule)],
                ..NodeEdit::default()
            };
            effects.outbox.send(Command::EditNode(node.name.clone(), edit), now);
        }
        self.is_closed(node)
    }

    /// Whether load balancers have been told to drop the node.
    pub fn is_excluded(&self, node: &Node) -> bool {
        self.exclusion(node) == NodeEdit::default()
    }

    pub fn exclude(&self, node: &Node, effects: &mut Effects, now: Timestamp) {
        effects.outbox.send(Command::EditNode(node.name.clone(), self.exclusion(node)), now);
    }

    /// The service controller goes by the label, and the AWS Load Balancer Controller also by the taint. Karpenter
    /// would remove that taint from a node of its own.
    fn exclusion(&self, node: &Node) -> NodeEdit {
        let mut edit = NodeEdit::default();
        if node.labels.get(keys::NO_LOAD_BALANCERS).is_none() {
            edit.labels.push((keys::NO_LOAD_BALANCERS.into(), Some(keys::SET_BY_TENON.into())));
        }
        if !self.claim.adopted && !node.has_taint(keys::DISRUPTED_TAINT) {
            edit.add_taints.push(Taint::new(keys::DISRUPTED_TAINT, Effect::NoSchedule));
        }
        edit
    }

    /// Gives a node that has started the taints that its claim calls for, and says whether any are amiss.
    pub fn sync_taints(&self, hints: Hints, cluster: &Cluster, effects: &mut Effects, now: Timestamp) -> bool {
        let Some(node) = self.node(cluster).filter(|_| !self.is_starting() && !self.is_terminating()) else {
            return false;
        };
        let mut edit = if self.is_emptying() { NodeEdit::default() } else { self.readmission(node) };
        let is_surplus = node.has_taint(keys::SURPLUS_TAINT);
        let keeps_surplus = hints.are_nodes_opening || self.is_leaving();
        let wanted = [
            (self.closing_taint(), Effect::NoSchedule, self.disruption().is_some()),
            (keys::OUTDATED_TAINT, Effect::PreferNoSchedule, self.claim.status.drifted_since.is_some()),
            (keys::QUEUED_TAINT, Effect::PreferNoSchedule, hints.is_queued),
            (keys::SURPLUS_TAINT, Effect::PreferNoSchedule, if keeps_surplus { is_surplus } else { hints.is_avoided }),
        ];
        for (key, effect, is_wanted) in wanted {
            match (is_wanted, node.has_taint(key)) {
                (true, false) => edit.add_taints.push(Taint::new(key, effect)),
                (false, true) => edit.remove_taints.push(key),
                _ => {}
            }
        }
        // An earlier leader's registration can arrive late.
        if self.is_initialized() && node.has_taint(keys::UNREGISTERED_TAINT) {
            edit.remove_taints.push(keys::UNREGISTERED_TAINT);
        }
        let is_amiss = edit != NodeEdit::default();
        if is_amiss {
            effects.outbox.send(Command::EditNode(node.name.clone(), edit), now);
        }
        is_amiss || is_surplus != hints.is_avoided
    }

    /// Undoes the exclusion from load balancers.
    pub(super) fn readmission(&self, node: &Node) -> NodeEdit {
        let mut edit = NodeEdit::default();
        if node.labels.get(keys::NO_LOAD_BALANCERS) == Some(keys::SET_BY_TENON) {
            edit.labels.push((keys::NO_LOAD_BALANCERS.into(), None));
        }
        if !self.claim.adopted && node.has_taint(keys::DISRUPTED_TAINT) {
            edit.remove_taints.push(keys::DISRUPTED_TAINT);
        }
        edit
    }
}
