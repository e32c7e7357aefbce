//! Whether pods may be disturbed now, by their annotations and their teams' policies, and when
//! Tenon goes ahead regardless.

use jiff::{SignedDuration, Timestamp};
use tenon_model::{
    Audit, Deadline, DisruptionRules, Disturbed, NamespaceLabels, Node, NodePoolName, Objection, Pod, Policies, Reason,
    Restraints, Text, after, keys,
};

use super::survey::Candidate;
use super::{Obstacle, Pass};

/// Why a node is to go, and how long that can be put off.
#[derive(Clone, Copy, Debug)]
pub struct Mandate<'a> {
    pub reason: Reason,
    /// From then on, policies and hours no longer hold the node.
    pub holds_end: Option<Timestamp>,
    /// The earliest that selects the node.
    pub deadline: Option<&'a Deadline>,
}

/// A pod, the pool of its node, and the node's mandate.
pub type Question<'a> = (&'a Pod, &'a NodePoolName, Mandate<'a>);

#[derive(Clone, Debug, PartialEq)]
pub struct PodHold {
    pub by: Text,
    pub until: Option<Timestamp>,
    /// Whether it is a `do-not-disrupt`, which `terminationGracePeriod` overrules and `maxHold` does not.
    pub by_annotation: bool,
}

pub fn selects(deadline: &Deadline, node: &Node) -> bool {
    let is_newer = deadline.created_before.zip(node.created_at).is_some_and(|(limit, created)| created > limit);
    !is_newer && deadline.nodes.matches(&node.labels)
}

pub(super) fn expiry(node: &Node, rules: &DisruptionRules) -> Option<Timestamp> {
    Some(after(node.created_at?, rules.expire_after?))
}

impl<'a> Mandate<'a> {
    pub fn new(
        reason: Reason,
        node: &Node,
        rules: &DisruptionRules,
        restraints: &'a Restraints,
        now: Timestamp,
    ) -> Self {
        if reason.is_optional() {
            return Self { reason, holds_end: None, deadline: None };
        }
        let drifted_since = node.membership.as_ref().and_then(|membership| membership.drifted_since);
        let since = expiry(node, rules).into_iter().chain(drifted_since).fold(now, Timestamp::min);
        let deadlines = restraints.deadlines.values().filter(|deadline| !deadline.audit && selects(deadline, node));
        let deadline = deadlines.min_by_key(|deadline| deadline.at);
        let ends = rules.max_hold.map(|max_hold| after(since, max_hold)).into_iter().chain(deadline.map(|it| it.at));
        Self { reason, holds_end: ends.min(), deadline }
    }

    /// The deadline, once it has passed.
    pub fn missed_deadline(&self, now: Timestamp) -> Option<&'a Deadline> {
        self.deadline.filter(|deadline| deadline.at <= now)
    }

    pub fn overrules_annotations(&self, now: Timestamp) -> bool {
        self.reason == Reason::Unhealthy || self.missed_deadline(now).is_some()
    }

    pub fn overrules_policies(&self, now: Timestamp) -> bool {
        self.reason == Reason::Unhealthy || self.holds_end.is_some_and(|end| end <= now)
    }

    pub fn overrules_pod_budgets(&self, now: Timestamp) -> bool {
        self.reason == Reason::Unhealthy || self.missed_deadline(now).is_some_and(|it| it.overrides_pod_budgets)
    }
}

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
    namespaces: &NamespaceLabels,
    now: Timestamp,
    audits: &mut Vec<Audit>,
) -> Vec<Option<PodHold>> {
    let annotated = |(pod, _, mandate): &Question<'_>| {
        let (key, until) = do_not_disrupt(pod, now).filter(|_| !mandate.overrules_annotations(now))?;
        let until = until.into_iter().chain(mandate.deadline.map(|deadline| deadline.at)).min();
        Some(PodHold { by: format!("the annotation {key} on pod {}", pod.id).into(), until, by_annotation: true })
    };
    let mut holds: Vec<Option<PodHold>> = questions.iter().map(annotated).collect();
    for reason in Reason::ALL {
        let is_asked = |mandate: &Mandate<'_>| mandate.reason == reason && !mandate.overrules_policies(now);
        let asked: Vec<usize> = (0..questions.len()).filter(|&index| is_asked(&questions[index].2)).collect();
        if asked.is_empty() {
            continue;
        }
        let pods: Vec<Disturbed<'_>> = asked.iter().map(|&index| (questions[index].0, questions[index].1)).collect();
        for objection in policies.check_maintenance(now, reason, &pods, namespaces) {
            if objection.audit {
                audits.push(audit(&objection, &format!("would hold {} pods ({reason})", objection.pods.len())));
                continue;
            }
            let by = in_words(&objection);
            for index in objection.pods.iter().map(|&pod| asked[pod]) {
                let until = objection.until.into_iter().chain(questions[index].2.holds_end).min();
                let yields = |hold: &PodHold| hold.by_annotation || lateness(hold.until) < lateness(until);
                if holds[index].as_ref().is_none_or(yields) {
                    holds[index] = Some(PodHold { by: by.clone(), until, by_annotation: false });
                }
            }
        }
    }
    holds
}

pub(super) fn in_words(objection: &Objection) -> Text {
    let colon = if objection.reason.is_empty() { "" } else { ": " };
    format!("{}{colon}{}", objection.policy, objection.reason).into()
}

pub(super) fn audit(objection: &Objection, finding: &str) -> Audit {
    Audit { policy: objection.policy.to_string().into(), finding: format!("{finding}: {}", objection.reason).into() }
}

/// A hold on one of a candidate's pods.
pub(super) struct Refusal<'a> {
    pub pod: &'a Pod,
    /// `None` for a guard.
    pub subject: Option<u32>,
    pub hold: PodHold,
}

impl Refusal<'_> {
    pub fn obstacle(&self) -> Obstacle {
        Obstacle { by: self.hold.by.clone(), until: self.hold.until, pod: Some(self.pod.id.clone()) }
    }
}

impl<'a> Pass<'_, 'a> {
    /// The holds on each candidate's pods, asked for in one batch.
    pub(super) fn refusals(&mut self, candidates: &[&Candidate<'a>], instead: Option<Reason>) -> Vec<Vec<Refusal<'a>>> {
        let subjects = self.world.subjects;
        let pods = |candidate: &Candidate<'a>| {
            let movable = candidate.pods.clone().map(move |subject| (subjects[subject as usize], Some(subject)));
            movable.chain(candidate.guards.clone().into_iter().map(|guard| (guard, None)))
        };
        let mut questions = Vec::new();
        for candidate in candidates {
            let mandate = Mandate { reason: instead.unwrap_or(candidate.mandate.reason), ..candidate.mandate };
            questions.extend(pods(candidate).map(|(pod, _)| (pod, &candidate.pool.name, mandate)));
        }
        let namespaces = self.world.snapshot.namespaces;
        let mut holds = holds(&questions, self.policies, namespaces, self.now, &mut self.plan.audits).into_iter();
        let mut refusal = |(pod, subject)| Some(Refusal { pod, subject, hold: holds.next()?? });
        candidates.iter().map(|candidate| pods(candidate).filter_map(&mut refusal).collect()).collect()
    }

    /// What holds the node itself, whatever its pods say.
    pub(super) fn node_obstacle(&self, candidate: &Candidate<'_>) -> Option<Obstacle> {
        let Candidate { node, mandate, membership, .. } = candidate;
        if mandate.reason == Reason::Unhealthy {
            return None;
        }
        let obstacle = |by: String, until| Obstacle { by: by.into(), until, pod: None };
        let paused = self.world.snapshot.restraints.pause(self.now);
        let paused = paused.map(|(name, pause)| obstacle(format!("DisruptionPause {name}"), pause.until));
        let annotation = keys::DO_NOT_DISRUPT.into_iter().find(|key| node.annotations.get(key) == Some("true"));
        let annotation = annotation.filter(|_| mandate.reason != Reason::Expired);
        let annotated = annotation.filter(|_| !mandate.overrules_annotations(self.now)).map(|key| {
            obstacle(format!("the annotation {key} on the node"), mandate.deadline.map(|deadline| deadline.at))
        });
        let resting = membership.resting_until.filter(|until| *until > self.now);
        paused.or(annotated).or(resting.map(|until| obstacle("a move that failed".into(), Some(until))))
    }
}
