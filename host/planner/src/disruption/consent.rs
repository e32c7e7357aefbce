//! Whether pods may be disturbed now, by their annotations and their teams' policies.

use jiff::{SignedDuration, Timestamp};
use tenon_model::{
    Audit, Blocker, BlockerKind, ClusterFacts, Disturbed, NodePoolName, Objection, Pod, Policies, Reason, after, keys,
};

use super::blocker::{Blocked, Checkpoint, is_overruled};
use super::candidate::Candidate;
use super::pass::Pass;
use super::urgency::Urgency;

/// A pod, the pool of its node, and how urgently the node must go.
pub type Question<'a> = (&'a Pod, &'a NodePoolName, Urgency<'a>);

/// The annotation that protects a pod now, and when that ends.
pub(super) fn do_not_disrupt(pod: &Pod, now: Timestamp) -> Option<(&'static str, Option<Timestamp>)> {
    if pod.shape.annotations.is_empty() {
        return None;
    }
    keys::DO_NOT_DISRUPT.into_iter().find_map(|key| match pod.shape.annotations.get(key)? {
        // Beside hours, it protects only within them.
        "true" => (!pod.shape.has_hours()).then_some((key, None)),
        value => {
            let duration = value.parse::<SignedDuration>().ok().filter(|duration| duration.is_positive())?;
            let until = pod.started_at.map(|start| after(start, duration));
            until.is_none_or(|until| until > now).then_some((key, until))
        }
    })
}

/// The same, with the annotation that only holds off scale-down.
fn protection(pod: &Pod, reason: Reason, now: Timestamp) -> Option<(&'static str, Option<Timestamp>)> {
    match reason.is_consolidation() && pod.shape.is_unsafe_to_evict() {
        true => Some((keys::SAFE_TO_EVICT.0, None)),
        false => do_not_disrupt(pod, now),
    }
}

/// Whether a DaemonSet's pod or a static pod is asked before its node goes.
pub fn has_a_say(pod: &Pod, now: Timestamp) -> bool {
    pod.shape.has_hours() || do_not_disrupt(pod, now).is_some()
}

/// Orders ends so that none at all is the latest.
pub(super) fn lateness(until: Option<Timestamp>) -> Timestamp {
    until.unwrap_or(Timestamp::MAX)
}

pub(super) fn holds(
    questions: &[Question<'_>],
    policies: &dyn Policies,
    cluster: &dyn ClusterFacts,
    checkpoint: Checkpoint,
    now: Timestamp,
    audits: &mut Vec<Audit>,
) -> Vec<Option<Blocked>> {
    let annotated = |(pod, _, urgency): &Question<'_>| {
        let (key, until) = protection(pod, urgency.reason, now)
            .filter(|_| !is_overruled(BlockerKind::PodAnnotation, urgency, checkpoint, now))?;
        let until = until.into_iter().chain(urgency.deadline.map(|deadline| deadline.at)).min();
        Some(Blocked::pod(pod, Blocker::PodAnnotation { key, pod: pod.id.clone() }, until))
    };
    let mut holds: Vec<Option<Blocked>> = questions.iter().map(annotated).collect();
    for reason in Reason::ALL {
        let is_asked = |urgency: &Urgency<'_>| {
            urgency.reason == reason && !is_overruled(BlockerKind::Policy, urgency, checkpoint, now)
        };
        let asked: Vec<usize> = (0..questions.len()).filter(|&index| is_asked(&questions[index].2)).collect();
        if asked.is_empty() {
            continue;
        }
        let pods: Vec<Disturbed<'_>> = asked.iter().map(|&index| (questions[index].0, questions[index].1)).collect();
        for objection in policies.check_maintenance(now, reason, &pods, cluster) {
            if objection.audit {
                audits.push(audit(&objection, &format!("would hold {} pods ({reason})", objection.pods.len())));
                continue;
            }
            let by = Blocker::from(&objection);
            for index in objection.pods.iter().map(|&pod| asked[pod]) {
                let until = objection.until.into_iter().chain(questions[index].2.holds_end).min();
                let yields = |hold: &Blocked| {
                    hold.by.kind() == BlockerKind::PodAnnotation || lateness(hold.until) < lateness(until)
                };
                if holds[index].as_ref().is_none_or(yields) {
                    holds[index] = Some(Blocked::pod(questions[index].0, by.clone(), until));
                }
            }
        }
    }
    holds
}

pub(super) fn audit(objection: &Objection, finding: &str) -> Audit {
    Audit { policy: objection.policy.to_string().into(), finding: format!("{finding}: {}", objection.reason).into() }
}

/// A hold on one of a candidate's pods.
pub(super) struct Refusal {
    /// A position in `PlanIndex::pods`, or `None` for one of the candidate's `guards`.
    pub pod: Option<u32>,
    pub hold: Blocked,
}

impl<'a> Pass<'_, 'a> {
    /// The holds on each candidate's pods, asked for in one batch.
    pub(super) fn refusals(&mut self, candidates: &[&Candidate<'a>], instead: Option<Reason>) -> Vec<Vec<Refusal>> {
        let (known_pods, group_of, terms) = (self.index.pods, &self.index.group_of, &self.eviction_terms);
        let pods = |candidate: &Candidate<'a>| {
            let asked =
                candidate.pods.clone().filter(|&position| terms[group_of[position as usize] as usize].may_be_held);
            let movable = asked.map(move |position| (known_pods[position as usize], Some(position)));
            movable.chain(candidate.guards.clone().into_iter().map(|guard| (guard, None)))
        };
        let mut questions = Vec::new();
        for candidate in candidates {
            let urgency = Urgency { reason: instead.unwrap_or(candidate.urgency.reason), ..candidate.urgency };
            questions.extend(pods(candidate).map(|(pod, _)| (pod, &candidate.pool.name, urgency)));
        }
        let mut holds =
            holds(&questions, self.policies, self.index.facts, Checkpoint::Plan, self.now, &mut self.plan.audits)
                .into_iter();
        let mut refusal = |(_, pod)| Some(Refusal { pod, hold: holds.next()?? });
        candidates.iter().map(|candidate| pods(candidate).filter_map(&mut refusal).collect()).collect()
    }

    /// What holds the node itself, whatever its pods say.
    pub(super) fn node_blocker(&self, candidate: &Candidate<'_>) -> Option<Blocked> {
        let Candidate { node, urgency, .. } = candidate;
        let pause = self.index.input.controls.pause(self.now);
        let deadline = urgency.deadline.map(|deadline| deadline.at);
        let found = [
            pause.map(|(name, pause)| Blocked::node(Blocker::Pause(name.clone()), pause.until)),
            node.do_not_disrupt(urgency.reason).map(|key| Blocked::node(Blocker::NodeAnnotation { key }, deadline)),
        ];
        found.into_iter().flatten().find(|blocked| !self.overrules(candidate, blocked.by.kind()))
    }
}
