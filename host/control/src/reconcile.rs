//! Takes each NodeClaim a step further, by its phase.

use jiff::Timestamp;
use tenon_model::{Node, NodeClaimName, Policies, keys};

use crate::command::Command;
use crate::control::Control;
use crate::disruption::{Context, Disruptions};
use crate::nodeclaim::{Hints, Phase, TerminationStep};

impl Control {
    pub(crate) fn reconcile_touched(&mut self, policies: &dyn Policies, now: Timestamp) {
        for name in self.claims.take_touched(&mut self.effects) {
            let (disruptions, mut cx) = self.disrupting(policies, now);
            if !advance(&name, disruptions, &mut cx) {
                self.claims.deactivate(&name);
            }
        }
    }

    /// The disruptions, and what they need of the other components.
    pub(crate) fn disrupting<'a>(
        &'a mut self,
        policies: &'a dyn Policies,
        now: Timestamp,
    ) -> (&'a mut Disruptions, Context<'a>) {
        let Self { state, claims, steering, effects, disruptions, .. } = self;
        (disruptions, Context { state, claims, steering, effects, policies, now })
    }
}

/// Says whether the claim needs more steps.
fn advance(name: &NodeClaimName, disruptions: &mut Disruptions, cx: &mut Context<'_>) -> bool {
    let (state, cluster, now) = (cx.state, &cx.state.cluster, cx.now);
    let Some(it) = cx.claims.get(name) else { return false };
    match it.phase() {
        Phase::Creating => {
            cx.effects.outbox.send(Command::CreateNodeClaim(Box::new(it.claim.clone())), now);
            return true;
        }
        Phase::Launching => cx.claims.launch(name, state, cx.effects, now),
        Phase::Registering | Phase::Initializing => {
            let is_queued = cx.steering.reservations.on(name).is_queued;
            if cx.claims.start_node(name, is_queued, state, cx.effects, now) {
                cx.effects.milestones.note_initialized(&cx.claims[name].claim);
                cx.steering.reservations.note_initialized(&cx.claims[name], cluster, cx.effects, now);
            }
        }
        Phase::Ready | Phase::Disrupting(_) => reconcile_ready(name, disruptions, cx),
        Phase::Terminating(_) => terminate(name, disruptions, cx),
    }
    if cx.claims.get(name).is_none() {
        cx.steering.forget(name);
        disruptions.forget(name);
        return false;
    }
    cx.claims.stamp(name, &state.resources);
    let is_unsaved = cx.claims.save_status(name, cx.effects, now);
    let (it, reserved) = (&cx.claims[name], cx.steering.reservations.on(name));
    let standing = it.node(cluster).and_then(|node| disruptions.pools().get(&it.claim.pool)?.nodes.get(&node.name));
    let hints = Hints {
        is_queued: reserved.is_queued,
        is_avoided: standing.is_some_and(|it| it.is_avoided),
        are_nodes_opening: cx.steering.is_opening(),
    };
    let are_taints_amiss = it.sync_taints(hints, cluster, cx.effects, now);
    let awaits_pods = !reserved.counts.is_empty() || reserved.is_queued;
    is_unsaved || are_taints_amiss || awaits_pods || it.is_leaving() || it.is_starting() || it.node(cluster).is_none()
}

fn reconcile_ready(name: &NodeClaimName, disruptions: &mut Disruptions, cx: &mut Context<'_>) {
    let cluster = &cx.state.cluster;
    let it = &cx.claims[name];
    // A restarted kubelet brings a deleted Node back, closed and without its labels or finalizer.
    let has_rejoined = |node: &Node| {
        keys::UNREGISTERED_TAINTS.iter().any(|key| node.has_taint(key))
            && node.labels.get(keys::REGISTERED[0]).is_none()
    };
    let must_end = match it.node(cluster) {
        Some(node) if !node.deleting && !has_rejoined(node) => {
            cx.steering.reservations.reconcile(it, cluster, cx.effects, cx.now);
            disruptions.advance_move(name, node, cx)
        }
        None if !it.is_node_gone(cluster, cx.effects, cx.now) => false,
        // Someone has deleted the Node, so its pods need room.
        _ => {
            cx.effects.timetable.add_demand(cx.now);
            true
        }
    };
    if must_end {
        cx.claims.request_termination(name);
        terminate(name, disruptions, cx);
    }
}

fn terminate(name: &NodeClaimName, disruptions: &mut Disruptions, cx: &mut Context<'_>) {
    let (it, state, now) = (&cx.claims[name], cx.state, cx.now);
    let Phase::Terminating(step) = it.phase() else { return };
    if it.is_being_created(cx.effects) {
        return;
    }
    cx.claims.note_deletion(name, &state.cluster);
    match step {
        TerminationStep::Deleting => {
            cx.effects.outbox.send(Command::DeleteNodeClaim(name.clone()), now);
        }
        // The drain is checked until the instance has ended, as a pod may still arrive.
        TerminationStep::Draining | TerminationStep::EndingInstance => {
            if may_end_instance(name, disruptions, cx) {
                cx.claims.end_instance(name, cx.effects, now);
            }
        }
        TerminationStep::Releasing => cx.claims.release(name, &state.cluster, cx.effects, now),
    }
}

fn may_end_instance(name: &NodeClaimName, disruptions: &mut Disruptions, cx: &mut Context<'_>) -> bool {
    let (it, state, now) = (&cx.claims[name], cx.state, cx.now);
    let (is_drained, live) = match it.node(&state.cluster) {
        None => (
            it.is_node_gone(&state.cluster, cx.effects, now) && it.are_pods_gone(&state.cluster, cx.effects, now),
            None,
        ),
        Some(node) if cx.claims.is_instance_gone(name, node, cx.effects, now) => (true, None),
        Some(node) => (disruptions.drain_for_termination(name, node, cx), Some(node).filter(|it| !it.is_unreachable())),
    };
    is_drained && cx.claims.note_drained(name, live, state, now)
}
