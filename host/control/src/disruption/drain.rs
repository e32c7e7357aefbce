//! Takes the pods off a closed node, asking each one's consent again just before it goes.

use jiff::{SignedDuration, Timestamp};
use tenon_model::{Hold, Node, NodeClaimName, Pod, PodId, PodRecord, Reason, after};
use tenon_planner::{Blocked, EvictionLimits};

use super::stall::{Draining, Stall, StallKind};
use super::surge::{self, Surge};
use super::terms::Terms;
use super::{Context, Disruptions, PendingEviction, pace};
use crate::command::{Command, Event, Key, Outcome, Subject};
use crate::effects::Effects;
use crate::nodeclaim::NodeClaimState;
use crate::state::is_reschedulable;
use crate::steering::{Destination, Steering};

/// From this priority on, a pod is critical to the cluster or to its node.
const CRITICAL: i32 = 2_000_000_000;
/// A shorter stall is part of a drain's ordinary pace, and is not written to the NodeClaim.
const NOTABLE_STALL: SignedDuration = SignedDuration::from_secs(10);
/// How long a pod still waits for its successor once the node may be held no longer.
const OVERDUE_SURGE: SignedDuration = SignedDuration::from_mins(5);

impl Disruptions {
    /// Call it before each plan, so that no node is bought for a pod that may not leave.
    pub fn refresh_holds(&mut self, cx: &Context<'_>) {
        for it in cx.claims.iter().filter(|it| it.is_leaving()) {
            if let Some(node) = it.node(&cx.state.cluster) {
                self.renew_terms(it, node, cx);
            }
        }
    }

    fn renew_terms(&mut self, it: &NodeClaimState, node: &Node, cx: &Context<'_>) -> Terms {
        let (drain, mut terms) = (self.drain_of(&it.claim.name), Terms::new(it, node, cx.state, cx.policies, cx.now));
        // A move would be called off by now. A deletion cannot be, so it stops keeping room for pods that may never come.
        let is_out_of_patience = |since| cx.now >= after(since, StallKind::Waiting.patience());
        if it.is_terminating() && drain.refused_since.is_some_and(is_out_of_patience) {
            terms.hold_for_closed_budgets(node, cx.state);
        }
        drain.note_terms(&terms);
        terms
    }

    /// Drains the node of a deleted claim, and says whether that is finished.
    pub fn drain_for_termination(&mut self, name: &NodeClaimName, node: &Node, cx: &mut Context<'_>) -> bool {
        if !cx.claims[name].close(node, cx.effects, cx.now) {
            return false;
        }
        let draining = self.drain(name, node, cx);
        if let Draining::Stalled(Stall { why, .. }) = &draining {
            let message = format!("The node must go ({}), but {why}.", cx.claims[name].why_leaving());
            cx.effects.outbox.raise(Event::warning(Subject::Node(node.name.clone()), "DrainBlocked", message), cx.now);
        }
        matches!(draining, Draining::Finished)
    }

    /// Takes the drain a step further, and keeps track of how long it has stood still.
    pub(super) fn drain(&mut self, name: &NodeClaimName, node: &Node, cx: &mut Context<'_>) -> Draining {
        let held_before = self.drain_of(name).held.len();
        let terms = self.renew_terms(&cx.claims[name], node, cx);
        if terms.firmly_held.len() > held_before {
            // The room that was kept for them is free.
            cx.effects.timetable.note_churn(cx.now);
        }
        let draining = self.evict_next(name, node, &terms, cx);
        let drain = self.drain_of(name);
        let mut hold = None;
        match &draining {
            Draining::Stalled(Stall { kind, blocker, .. }) => {
                let since = drain.stalled_since.filter(|(known, _)| known == kind).map_or(cx.now, |(_, since)| since);
                drain.stalled_since = Some((*kind, since));
                let blocker = blocker.as_ref().filter(|_| cx.now >= after(since, NOTABLE_STALL));
                hold =
                    blocker.map(|(by, until)| Hold { reason: terms.reason, by: by.to_string().into(), until: *until });
            }
            _ => drain.stalled_since = None,
        }
        cx.claims.set_hold(name, hold, cx.effects);
        draining
    }

    /// Ordinary pods go before critical ones, and of each the node-owned ones last.
    fn evict_next(&mut self, name: &NodeClaimName, node: &Node, terms: &Terms, cx: &mut Context<'_>) -> Draining {
        let (state, now) = (cx.state, cx.now);
        if terms.reason == Reason::Unhealthy && node.is_unreachable() {
            return Draining::Finished;
        }
        if let Some(halt) = &terms.halt {
            return Draining::Stalled(Stall::held(halt));
        }
        let remains = |it: &&PodRecord| cx.claims[name].evicts(&it.pod.id) && terms.must_go(it, now);
        let remaining: Vec<&PodRecord> = state.cluster.bound_pods(&node.name).filter(remains).collect();
        // A StatefulSet's successor comes late, when others may have taken its room, and a node would be bought for it.
        let may_follow =
            |it: &PodRecord| terms.reason.is_consolidation() && it.pod.shape.owner_kind() != Some("StatefulSet");
        let wave = |it: &PodRecord| (it.pod.shape.priority >= CRITICAL, it.pod.shape.is_node_owned(), may_follow(it));
        let Some(first_wave) = remaining.iter().map(|it| wave(it)).min() else {
            return self.finish(name, node, terms, cx);
        };
        let free = remaining.iter().filter(|it| !terms.holds.contains_key(&it.pod.id));
        free.for_each(|it| self.history.intend_eviction(it, now));

        let is_forced = |it: &PodRecord| terms.deletion_deadline(it, now).is_some() && terms.firmly_held.is_empty();
        let next = remaining.iter().filter(|it| wave(it) == first_wave || is_forced(it));
        let steps: Vec<Draining> = next.map(|it| self.evict_pod(name, it, terms, cx)).collect();
        // The node must get traffic for as long as it has a pod that serves, whose eviction may yet be refused.
        let it = &cx.claims[name];
        let serves = !terms.holds.is_empty() || remaining.iter().any(|it| is_reschedulable(&it.pod));
        if !it.is_excluded(node) && it.is_emptying() && (it.is_interrupted() || !serves) {
            it.exclude(node, cx.effects, now);
        }
        self.drain_of(name).note_exclusion(it.is_excluded(node), now);
        let is_stalled = steps.iter().all(|step| matches!(step, Draining::Stalled(_)));
        steps.into_iter().next().filter(|_| is_stalled).unwrap_or(Draining::Moving)
    }

    /// For a node with no pod left to evict.
    fn finish(&mut self, name: &NodeClaimName, node: &Node, terms: &Terms, cx: &mut Context<'_>) -> Draining {
        // A pod that is never evicted can still keep its node.
        let any_hold = terms.holds.iter().next().filter(|_| terms.forced_at.is_none_or(|at| cx.now < at));
        if let Some((pod, _)) = any_hold.or(terms.holds.iter().find(|(pod, _)| terms.firmly_held.contains(*pod))) {
            return terms.firm_hold(pod).map_or(Draining::Moving, |hold| Draining::Stalled(Stall::held(hold)));
        }
        let (it, drain) = (&cx.claims[name], self.drain_of(name));
        if !it.is_emptying() {
            return Draining::Finished;
        }
        if !drain.is_confirmed {
            // A pod that was bound just before the node was tainted may not have come through the watch yet.
            cx.effects.outbox.send(Command::ListPods(node.name.clone()), cx.now);
        }
        drain.note_exclusion(it.is_excluded(node), cx.now);
        let Some(excluded_since) = drain.excluded_since else {
            it.exclude(node, cx.effects, cx.now);
            return Draining::Moving;
        };
        let has_traffic = node.ready && cx.now < after(excluded_since, cx.state.options.deregistration_delay);
        if drain.is_confirmed && !has_traffic { Draining::Finished } else { Draining::Moving }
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
            return Draining::Stalled(Stall::held(hold));
        }
        if !terms.is_overdue
            && let Some(hold) = self.limit_on(&it.pod, name, cx)
        {
            return Draining::Stalled(Stall::held(&hold));
        }
        if let Some(deadline) = terms.deletion_deadline(it, now) {
            let grace = Some(deadline.duration_since(now).max(SignedDuration::from_secs(1)));
            self.send_eviction(Command::DeletePod { pod, uid, grace }, name, &it.pod, cx);
            return Draining::Moving;
        }
        if let Some(hold) = terms.holds.get(&pod) {
            return Draining::Stalled(Stall { kind: StallKind::Waiting, ..Stall::held(hold) });
        }
        // When the cloud takes the instance back, or the node is broken, waiting protects nobody.
        let is_lost = cx.claims[name].is_interrupted() || terms.reason == Reason::Unhealthy;
        if !is_lost && let Some(waiting) = self.await_readiness(name, it, terms, cx) {
            return waiting;
        }
        if terms.overrules_pdbs {
            self.send_eviction(Command::DeletePod { pod, uid, grace: None }, name, &it.pod, cx);
            return Draining::Moving;
        }
        let refusal = cx.effects.outbox.refusal(&Key::Evict(pod.clone())).map(|why| format!("pod {pod} stays: {why}"));
        self.send_eviction(Command::Evict { pod, uid }, name, &it.pod, cx);
        let blocker = || pace::blocker(&it.pod, &cx.state.resources.controls).map(|by| (by, terms.forced_at));
        refusal.map_or(Draining::Moving, |why| Draining::Stalled(Stall { blocker: blocker(), ..Stall::waiting(why) }))
    }

    /// The policy's limit that one more eviction would pass. Those that are not answered yet count.
    fn limit_on(&self, pod: &Pod, claim: &NodeClaimName, cx: &Context<'_>) -> Option<Blocked> {
        if !cx.policies.states_limits() {
            return None;
        }
        let asked = self.evictions.values().map(|it| &it.pod).collect();
        let limits =
            EvictionLimits::new(cx.policies, &cx.state.resources.namespaces, self.recent_evictions(), asked, cx.now);
        limits.refusal((pod, &cx.claims[claim].claim.pool), &[])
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
            && let Some(waiting) = await_destination(&it.pod, terms, cx)
        {
            return Some(waiting);
        }
        // A record that cannot be stored must not stop every drain.
        if self.history.is_intent_unstored(it) && !cx.effects.outbox.keeps_failing(&Key::SaveEvictions) {
            return Some(Draining::Moving);
        }
        let Steering { fill_order, reservations, .. } = cx.steering;
        if !terms.is_overdue && fill_order.awaits_turn(&cx.claims[name], pod, reservations, cx.now) {
            return Some(Draining::Moving);
        }
        match surge::next_step(it, &cx.state.cluster) {
            Surge::MayEvict => return None,
            Surge::AwaitSuccessor => {
                let since = *self.drain_of(name).surged_since.entry(pod.clone()).or_insert(cx.now);
                if terms.is_overdue && cx.now >= after(since, OVERDUE_SURGE) {
                    return None;
                }
            }
            Surge::Detach(command) => {
                cx.effects.outbox.send(*command, cx.now);
                let drain = self.drain_of(name);
                drain.has_evicted = true;
                drain.surged_since.insert(pod.clone(), cx.now);
            }
        }
        Some(Draining::Stalled(Stall::waiting(format!("the successor of pod {pod} is not ready"))))
    }

    fn send_eviction(&mut self, command: Command, claim: &NodeClaimName, pod: &Pod, cx: &mut Context<'_>) {
        if cx.effects.outbox.send(command, cx.now) {
            cx.steering.fill_order.await_successor(&pod.shape);
            let reason = cx.claims[claim].why_leaving();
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
        if let Some(drain) = self.drains.get_mut(&claim).filter(|_| matches!(outcome, Outcome::Refused(_))) {
            drain.refused_since.get_or_insert(now);
        }
        if *outcome != Outcome::Done {
            return steering.fill_order.note_successor(&pod.shape);
        }
        // A move that was called off in the meantime has left a drain behind, so only a claim that is gone has none.
        if let Some(drain) = self.drains.get_mut(&claim) {
            (drain.has_evicted, drain.stalled_since, drain.refused_since) = (true, None, None);
        }
        if !pod.shape.is_node_owned() {
            self.history.note_eviction(&pod, now);
            let message =
                format!("Evicted from node {} ({reason}).", pod.node.unwrap_or_else(|| claim.expected_node()));
            effects.outbox.raise(Event::normal(Subject::Pod(pod.id), "Evicted", message), now);
        }
    }
}

/// `None` once there is room for the pod's successor, or the pod may go without.
fn await_destination(pod: &Pod, terms: &Terms, cx: &mut Context<'_>) -> Option<Draining> {
    let id = &pod.id;
    match cx.steering.reservations.destination(id) {
        Some(None) if terms.needs_destination(pod, &cx.state.resources.devices) => {
            let stall = Stall { kind: StallKind::Stranded, ..Stall::waiting(format!("pod {id} has nowhere to go")) };
            Some(Draining::Stalled(stall))
        }
        Some(None | Some(Destination::Spare)) => None,
        Some(Some(Destination::NodeClaim(claim))) if cx.claims.get(claim).is_some_and(|it| !it.is_leaving()) => {
            let waiting =
                || Draining::Stalled(Stall::waiting(format!("the new node {claim} for pod {id} is not ready")));
            cx.claims[claim].is_starting().then(waiting)
        }
        _ => {
            cx.effects.timetable.plan_soon(cx.now);
            Some(Draining::Moving)
        }
    }
}
