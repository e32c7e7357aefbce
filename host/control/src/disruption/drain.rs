//! Takes the pods off a tainted node, asking each one's consent again just before it goes.

use jiff::{SignedDuration, Timestamp};
use tenon_model::{Effect, Node, NodeClaimName, Pod, PodId, PodRecord, Reason, Taint, keys};
use tenon_planner::Blocked;

use super::stall::DrainStall;
use super::surge::{self, Surge};
use super::terms::{Terms, describe_hold};
use super::{Context, Disruptions, PendingEviction};
use crate::command::{Command, Event, Key, NodeEdit, Outcome, Subject};
use crate::effects::Effects;
use crate::steering::{Destination, Steering};

/// From this priority on, a pod is critical to the cluster or to its node.
const CRITICAL: i32 = 2_000_000_000;

pub(super) enum Draining {
    Finished,
    Moving,
    Stalled(DrainStall, String),
}

impl Draining {
    fn held(pod: &PodId, hold: &Blocked) -> Self {
        Self::Stalled(DrainStall::Held, describe_hold(pod, hold))
    }

    /// With an end in sight, waiting is no reason to call the move off.
    fn waiting(why: String, terms: &Terms) -> Self {
        if terms.forced_at.is_some() { Self::Moving } else { Self::Stalled(DrainStall::Waiting, why) }
    }
}

impl Disruptions {
    /// Call it before each plan, so that no node is bought for a pod that may not leave.
    pub fn refresh_holds(&mut self, cx: &Context<'_>) {
        for it in cx.claims.iter().filter(|it| it.is_leaving()) {
            if let Some(node) = it.node(&cx.state.cluster) {
                self.drain_of(&it.claim.name).held = Terms::new(it, node, cx.state, cx.policies, cx.now).firmly_held;
            }
        }
    }

    /// Drains the node of a deleted claim, and says whether that is finished.
    pub fn drain_for_termination(&mut self, name: &NodeClaimName, node: &Node, cx: &mut Context<'_>) -> bool {
        if !node.has_taint(keys::DISRUPTED_TAINT) || node.labels.get(keys::NO_LOAD_BALANCERS).is_none() {
            let edit = NodeEdit {
                labels: vec![(keys::NO_LOAD_BALANCERS.into(), Some("tenon".into()))],
                add_taints: vec![Taint::new(keys::DISRUPTED_TAINT, Effect::NoSchedule)],
                ..NodeEdit::default()
            };
            cx.effects.outbox.send(Command::EditNode(node.name.clone(), edit), cx.now);
            return false;
        }
        let draining = self.drain(name, node, cx);
        if let Draining::Stalled(_, why) = &draining {
            let message = format!("The node is deleted, but {why}.");
            cx.effects.outbox.raise(Event::warning(Subject::Node(node.name.clone()), "DrainBlocked", message), cx.now);
        }
        matches!(draining, Draining::Finished)
    }

    /// Evicts the next pods: ordinary ones before critical ones, and of each the node-owned ones last.
    pub(super) fn drain(&mut self, name: &NodeClaimName, node: &Node, cx: &mut Context<'_>) -> Draining {
        let (state, now) = (cx.state, cx.now);
        let terms = Terms::new(&cx.claims[name], node, state, cx.policies, now);
        if terms.reason == Reason::Unhealthy {
            return Draining::Finished;
        }
        self.drain_of(name).held = terms.firmly_held.clone();
        if let Some(why) = &terms.halt {
            return Draining::Stalled(DrainStall::Held, why.clone());
        }
        let remains = |it: &&PodRecord| cx.claims[name].evicts(&it.pod.id) && terms.must_go(it, now);
        let remaining: Vec<&PodRecord> = state.cluster.bound_pods(&node.name).filter(remains).collect();
        let wave = |it: &PodRecord| (it.pod.shape.priority >= CRITICAL, it.pod.shape.is_node_owned());
        let Some(first_wave) = remaining.iter().map(|it| wave(it)).min() else {
            return self.finish(name, node, &terms, cx);
        };
        let is_forced = |it: &PodRecord| terms.deletion_deadline(it, now).is_some() && terms.firmly_held.is_empty();
        let next = remaining.into_iter().filter(|it| wave(it) == first_wave || is_forced(it));
        let steps: Vec<Draining> = next.map(|it| self.evict_pod(name, it, &terms, cx)).collect();
        let is_moving = steps.iter().any(|step| matches!(step, Draining::Moving));
        steps.into_iter().next().filter(|_| !is_moving).unwrap_or(Draining::Moving)
    }

    /// For a node with no pod left to evict.
    fn finish(&mut self, name: &NodeClaimName, node: &Node, terms: &Terms, cx: &mut Context<'_>) -> Draining {
        // A pod that is never evicted can still keep its node.
        let any_hold = terms.holds.iter().next().filter(|_| terms.forced_at.is_none_or(|at| cx.now < at));
        if let Some((pod, _)) = any_hold.or(terms.holds.iter().find(|(pod, _)| terms.firmly_held.contains(*pod))) {
            return terms.firm_hold(pod).map_or(Draining::Moving, |hold| Draining::held(pod, hold));
        }
        let it = &cx.claims[name];
        let node_stays = it.disruption().is_some_and(|it| it.pods.is_some()) && !it.is_terminating();
        if node_stays || self.drain_of(name).is_confirmed {
            return Draining::Finished;
        }
        // A pod that was bound just before the node was tainted may not have come through the watch yet.
        cx.effects.outbox.send(Command::ListPods(node.name.clone()), cx.now);
        Draining::Moving
    }

    /// The API server has confirmed that the watch shows every pod on the claim's node.
    pub fn confirm_pods(&mut self, name: &NodeClaimName) {
        self.drain_of(name).is_confirmed = true;
    }

    /// Asks for one pod's eviction, unless the pod has something to wait for.
    fn evict_pod(&mut self, name: &NodeClaimName, it: &PodRecord, terms: &Terms, cx: &mut Context<'_>) -> Draining {
        let (pod, uid, now) = (it.pod.id.clone(), it.uid.clone(), cx.now);
        if it.pod.terminating {
            return Draining::Moving;
        }
        if let Some(hold) = terms.firm_hold(&pod) {
            return Draining::held(&pod, hold);
        }
        if let Some(deadline) = terms.deletion_deadline(it, now) {
            let grace = Some(deadline.duration_since(now).max(SignedDuration::from_secs(1)));
            self.send_eviction(Command::DeletePod { pod, uid, grace }, name, &it.pod, terms.reason, cx);
            return Draining::Moving;
        }
        if terms.holds.contains_key(&pod) {
            return Draining::Moving;
        }
        // When the cloud takes the instance back, waiting protects nobody.
        if !cx.claims[name].is_interrupted()
            && let Some(waiting) = self.await_readiness(name, it, terms, cx)
        {
            return waiting;
        }
        let refusal = cx.effects.outbox.refusal(&Key::Evict(pod.clone())).map(|why| format!("pod {pod} stays: {why}"));
        let command = if terms.overrules_pdbs {
            Command::DeletePod { pod, uid, grace: None }
        } else {
            Command::Evict { pod, uid }
        };
        self.send_eviction(command, name, &it.pod, terms.reason, cx);
        refusal.map_or(Draining::Moving, |why| Draining::waiting(why, terms))
    }

    /// `None` once the pod has a destination, its turn, and a ready successor if it wants one.
    fn await_readiness(
        &mut self,
        name: &NodeClaimName,
        it: &PodRecord,
        terms: &Terms,
        cx: &mut Context<'_>,
    ) -> Option<Draining> {
        let pod = &it.pod.id;
        if !it.pod.shape.is_node_owned()
            && !cx.state.cluster.detached.contains(pod)
            && let Some(waiting) = await_destination(pod, terms, cx)
        {
            return Some(waiting);
        }
        let Steering { fill_order, reservations, .. } = cx.steering;
        if !terms.is_overdue && fill_order.awaits_turn(&cx.claims[name], pod, reservations, cx.now) {
            return Some(Draining::Moving);
        }
        match surge::next_step(it, &cx.state.cluster) {
            Surge::MayEvict => return None,
            Surge::AwaitSuccessor => {}
            Surge::Detach(command) => {
                cx.effects.outbox.send(command, cx.now);
                self.drain_of(name).has_evicted = true;
            }
        }
        Some(Draining::waiting(format!("the successor of pod {pod} is not ready"), terms))
    }

    fn send_eviction(
        &mut self,
        command: Command,
        claim: &NodeClaimName,
        pod: &Pod,
        reason: Reason,
        cx: &mut Context<'_>,
    ) {
        if cx.effects.outbox.send(command, cx.now) {
            cx.steering.fill_order.await_successor(&pod.shape);
            self.evictions.insert(pod.id.clone(), PendingEviction { claim: claim.clone(), pod: pod.clone(), reason });
        }
    }

    /// The API server has answered a pod's eviction or deletion.
    pub fn note_eviction(
        &mut self,
        pod: &PodId,
        outcome: &Outcome,
        steering: &mut Steering,
        effects: &mut Effects,
        now: Timestamp,
    ) {
        let Some(PendingEviction { claim, pod, reason }) = self.evictions.remove(pod) else { return };
        if *outcome != Outcome::Done {
            return steering.fill_order.note_successor(&pod.shape);
        }
        // A move that was called off in the meantime has left a drain behind, so only a claim that is gone has none.
        if let Some(drain) = self.drains.get_mut(&claim) {
            (drain.has_evicted, drain.stalled_since) = (true, None);
        }
        if !pod.shape.is_node_owned() {
            self.history.note_eviction(&pod.shape, now);
            let message =
                format!("Evicted from node {} ({reason}).", pod.node.unwrap_or_else(|| claim.expected_node()));
            effects.outbox.raise(Event::normal(Subject::Pod(pod.id), "Evicted", message), now);
        }
    }
}

/// `None` once there is room for the pod's successor, or the pod may go without.
fn await_destination(pod: &PodId, terms: &Terms, cx: &mut Context<'_>) -> Option<Draining> {
    match cx.steering.reservations.destination(pod) {
        Some(None) if terms.needs_destinations => {
            Some(Draining::Stalled(DrainStall::Stranded, format!("pod {pod} has nowhere to go")))
        }
        Some(None | Some(Destination::Spare)) => None,
        Some(Some(Destination::NodeClaim(claim))) if cx.claims.get(claim).is_some_and(|it| !it.is_leaving()) => {
            let waiting = || Draining::waiting(format!("the new node {claim} for pod {pod} is not ready"), terms);
            (!cx.claims[claim].is_initialized()).then(waiting)
        }
        _ => {
            cx.effects.timetable.plan_soon(cx.now);
            Some(Draining::Moving)
        }
    }
}
