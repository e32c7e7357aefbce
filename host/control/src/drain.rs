//! Takes the pods off a closed node, asking each one's consent again just before it goes.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use tenon_model::{
    BlockerKind, DisruptionRules, Effect, Membership, Node, NodeClaimName, NodeName, Pod, PodId, PodRecord, Policies,
    Reason, Taint, after, keys,
};
use tenon_planner::{Blocked, Checkpoint, Mandate, has_a_say, is_overruled, pod_holds};

use crate::record::{Obstruction, Record};
use crate::{Command, Control, Destination, Key, Notice, Subject};

/// From this priority on, a pod is critical to the cluster or to its node.
const CRITICAL: i32 = 2_000_000_000;
/// A pod that outlasts its grace period by this much has a dead kubelet or a stuck finalizer.
const OVERSTAY: SignedDuration = SignedDuration::from_secs(60);

pub(crate) enum Draining {
    Finished,
    Moving,
    Obstructed(Obstruction, String),
}

/// The terms on which a node is drained now.
struct Terms {
    reason: Reason,
    holds: BTreeMap<PodId, Blocked>,
    /// The held pods that `terminationGracePeriod` will not release.
    firmly_held: BTreeSet<PodId>,
    /// What halts every eviction of a move.
    halt: Option<String>,
    /// When `terminationGracePeriod` ends.
    forced_at: Option<Timestamp>,
    /// Whether policies are overruled, so that nothing waits for its turn either.
    is_overdue: bool,
    overrules_pdbs: bool,
    needs_destinations: bool,
    closed_at: Timestamp,
}

impl Terms {
    fn firm_hold(&self, pod: &PodId) -> Option<&Blocked> {
        self.holds.get(pod).filter(|_| self.firmly_held.contains(pod))
    }
}

impl Control {
    fn terms(&self, record: &Record, node: &Node, policies: &dyn Policies, now: Timestamp) -> Terms {
        let (claim, departure, restraints) = (&record.claim, record.departure(), &self.setting.restraints);
        let unknown = DisruptionRules::default();
        let rules = self.setting.pools.get(&claim.pool).map_or(&unknown, |pool| &pool.disruption);
        let ended_at = record.is_ending().then(|| claim.deleted_at.unwrap_or(now));
        // Deleting a node by hand is an order, as drift is.
        let stated = departure.map(|it| it.reason).filter(|reason| ended_at.is_none() || !reason.is_optional());
        let reason = stated.unwrap_or(Reason::Drifted);
        let membership = Membership { drifted_since: claim.progress.drifted_since.or(ended_at), ..claim.membership() };
        let member = Node { membership: Some(membership), ..node.clone() };
        let since = departure.and_then(|it| it.draining_since).or(ended_at).filter(|_| !reason.is_optional());
        let forced_at = since.zip(rules.termination_grace_period).map(|(since, period)| after(since, period));
        let has_no_replacement = departure.is_some_and(|it| it.replacements.is_empty() && it.pods.is_none());
        let mandate = Mandate {
            has_grace_period: forced_at.is_some(),
            is_deleted: record.is_ending(),
            is_interrupted: record.termination.is_interrupted,
            drains_first: rules.drains_first && !reason.is_optional() && has_no_replacement,
            ..Mandate::new(reason, &member, rules, restraints, now)
        };
        let overrules = |blocker| is_overruled(blocker, &mandate, Checkpoint::Evict, now);

        let is_asked = |pod: &&Pod| {
            !pod.terminating && record.sheds(&pod.id) && (!pod.shape.is_tied_to_node() || has_a_say(pod, now))
        };
        let pods = self.cluster.residents(&node.name).map(|it| &it.pod).filter(is_asked);
        let questions: Vec<_> = pods.map(|pod| (pod, &claim.pool, mandate)).collect();
        let answers = pod_holds(&questions, policies, &self.setting.namespaces, now).into_iter().flatten();
        let holds: BTreeMap<PodId, Blocked> = answers.filter_map(|hold| Some((hold.pod.clone()?, hold))).collect();
        let mut firm = holds.iter().filter(|(_, hold)| !is_overruled(hold.by.kind(), &mandate, Checkpoint::Plan, now));
        let firmly_held = firm.clone().map(|(pod, _)| pod.clone()).collect();

        let pause = restraints.pause(now).filter(|_| !overrules(BlockerKind::Pause));
        let annotation = node.do_not_disrupt().filter(|_| !overrules(BlockerKind::NodeAnnotation));
        let needs_every_pod = !record.is_ending() && departure.is_some_and(|it| it.pods.is_none());
        let halt = (pause.map(|(name, _)| format!("DisruptionPause {name} is in force")))
            .or_else(|| annotation.map(|key| format!("the node has the annotation {key}")))
            .or_else(|| firm.next().filter(|_| needs_every_pod).map(|(pod, hold)| is_held(pod, hold)));
        Terms {
            reason,
            holds,
            firmly_held,
            halt,
            forced_at,
            is_overdue: overrules(BlockerKind::Policy),
            overrules_pdbs: overrules(BlockerKind::Pdb),
            needs_destinations: !overrules(BlockerKind::NoDestination),
            closed_at: departure.map(|it| it.since).or(ended_at).unwrap_or(now),
        }
    }

    /// So that no node is bought for a pod that may not leave.
    pub(crate) fn refresh_holds(&mut self, policies: &dyn Policies, now: Timestamp) {
        let leaving = self.records.values().filter(|record| record.is_leaving());
        let terms = |it: &Record| Some((it.claim.name.clone(), self.terms(it, it.node(&self.cluster)?, policies, now)));
        for (name, terms) in leaving.filter_map(terms).collect::<Vec<_>>() {
            self.note_held_pods(&name, &terms);
        }
    }

    fn note_held_pods(&mut self, name: &NodeClaimName, terms: &Terms) {
        self.record(name).drain.held = terms.firmly_held.clone();
    }

    pub(crate) fn drain(&mut self, name: &NodeClaimName, policies: &dyn Policies, now: Timestamp) -> Draining {
        let record = &self.records[name];
        let Some(node) = record.node(&self.cluster).cloned() else { return Draining::Finished };
        let terms = self.terms(record, &node, policies, now);
        if terms.reason == Reason::Unhealthy {
            return Draining::Finished;
        }
        self.note_held_pods(name, &terms);
        let record = &self.records[name];
        if let Some(why) = terms.halt.clone() {
            return Draining::Obstructed(Obstruction::Held, why);
        }
        let remains = |it: &&PodRecord| record.sheds(&it.pod.id) && must_go(it, &terms, now);
        let remaining: Vec<&PodRecord> = self.cluster.residents(&node.name).filter(remains).collect();
        let wave = |it: &PodRecord| (it.pod.shape.priority >= CRITICAL, it.pod.shape.is_tied_to_node());
        let Some(first) = remaining.iter().map(|it| wave(it)).min() else {
            // A pod that is never evicted can still keep its node.
            let guard = terms.holds.iter().next().filter(|_| terms.forced_at.is_none_or(|at| now < at));
            let guard = guard.or(terms.holds.iter().find(|(pod, _)| terms.firm_hold(pod).is_some()));
            return match guard {
                None if record.drain.is_confirmed
                    || (record.departure().is_some_and(|it| it.pods.is_some()) && !record.is_ending()) =>
                {
                    Draining::Finished
                }
                // A pod that was bound just before the node closed may not have come through the watch yet.
                None => {
                    self.outbox.send(Command::ListPods(node.name.clone()), now);
                    Draining::Moving
                }
                Some((pod, hold)) if terms.firm_hold(pod).is_some() => held(pod, hold),
                Some(_) => Draining::Moving,
            };
        };
        let is_overdue = |it: &PodRecord| terms.forced_at.is_some_and(|at| after(now, it.grace_period) >= at);
        let is_next = |it: &&PodRecord| wave(it) == first || (is_overdue(it) && record.drain.held.is_empty());
        let next: Vec<PodRecord> = remaining.into_iter().filter(is_next).cloned().collect();
        let steps: Vec<Draining> = next.iter().map(|it| self.shed(name, it, &terms, now)).collect();
        let is_moving = steps.iter().any(|step| matches!(step, Draining::Moving));
        steps.into_iter().next().filter(|_| !is_moving).unwrap_or(Draining::Moving)
    }

    fn shed(&mut self, name: &NodeClaimName, it: &PodRecord, terms: &Terms, now: Timestamp) -> Draining {
        let (pod, uid) = (it.pod.id.clone(), it.uid.clone());
        if it.pod.terminating {
            return Draining::Moving;
        }
        if let Some(hold) = terms.firm_hold(&pod) {
            return held(&pod, hold);
        }
        if let Some(at) = terms.forced_at.filter(|at| after(now, it.grace_period) >= *at) {
            let grace = Some(at.duration_since(now).max(SignedDuration::from_secs(1)));
            self.remove(name, it, terms.reason, Command::DeletePod { pod, uid, grace }, now);
            return Draining::Moving;
        }
        // With an end in sight, waiting is no reason to call the move off.
        let waiting = |why: String| match terms.forced_at {
            Some(_) => Draining::Moving,
            None => Draining::Obstructed(Obstruction::Waiting, why),
        };
        if terms.holds.contains_key(&pod) {
            return Draining::Moving;
        }
        let is_urgent = self.records[name].termination.is_interrupted;
        if !is_urgent && !it.pod.shape.is_tied_to_node() && !self.cluster.detached.contains(&pod) {
            match self.destinations.get(&pod) {
                Some(None) if terms.needs_destinations => {
                    return Draining::Obstructed(Obstruction::Stranded, format!("pod {pod} has nowhere to go"));
                }
                Some(None | Some(Destination::Spare)) => {}
                Some(Some(Destination::Claim(claim))) if self.records.get(claim).is_some_and(|it| !it.is_leaving()) => {
                    if !self.records[claim].is_initialized() {
                        return waiting(format!("the new node {claim} for pod {pod} is not ready"));
                    }
                }
                _ => {
                    self.timetable.plan_soon(now);
                    return Draining::Moving;
                }
            }
        }
        if !terms.is_overdue && self.awaits_turn(name, &it.pod, now) {
            return Draining::Moving;
        }
        if !is_urgent && self.awaits_successor(name, it, now) {
            return waiting(format!("the successor of pod {pod} is not ready"));
        }
        let refusal = self.outbox.refusal(&Key::Evict(pod.clone())).map(|why| format!("pod {pod} stays: {why}"));
        let command = if terms.overrules_pdbs {
            Command::DeletePod { pod, uid, grace: None }
        } else {
            Command::Evict { pod, uid }
        };
        self.remove(name, it, terms.reason, command, now);
        refusal.map_or(Draining::Moving, waiting)
    }

    fn remove(&mut self, name: &NodeClaimName, it: &PodRecord, reason: Reason, command: Command, now: Timestamp) {
        if self.outbox.send(command, now) {
            self.turns.await_successor(&it.pod.shape);
            self.removals.insert(it.pod.id.clone(), (name.clone(), it.pod.clone(), reason));
        }
    }

    /// An eviction or a deletion went through.
    pub(crate) fn note_shed(&mut self, name: &NodeClaimName, pod: &Pod, reason: Reason, now: Timestamp) {
        if let Some(record) = self.records.get_mut(name) {
            (record.drain.shed, record.drain.obstructed_since) = (true, None);
        }
        if !pod.shape.is_tied_to_node() {
            self.note_eviction(&pod.shape, now);
            let message =
                format!("Evicted from node {} ({reason}).", pod.node.as_ref().map_or(name.as_str(), NodeName::as_str));
            self.outbox.tell(Notice::normal(Subject::Pod(pod.id.clone()), "Evicted", message), now);
        }
    }
}

fn held(pod: &PodId, hold: &Blocked) -> Draining {
    Draining::Obstructed(Obstruction::Held, is_held(pod, hold))
}

fn is_held(pod: &PodId, hold: &Blocked) -> String {
    format!("pod {pod} is held by {}", hold.by)
}

fn must_go(PodRecord { pod, deleted_at, .. }: &PodRecord, terms: &Terms, now: Timestamp) -> bool {
    if pod.terminating {
        let given_until = deleted_at.map(|at| after(at, OVERSTAY)).into_iter().chain(terms.forced_at).min();
        return given_until.is_none_or(|until| now < until);
    }
    let taint = Taint::new(keys::DISRUPTED_TAINT, Effect::NoSchedule);
    // It would come straight back, or already has.
    let returns = taint.is_tolerated_by(&pod.shape.placement.tolerations)
        && (pod.shape.is_tied_to_node() || pod.started_at.is_none_or(|at| at >= terms.closed_at));
    pod.shape.owner_kind() != Some("Node") && !returns
}
