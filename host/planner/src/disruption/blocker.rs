//! When a blocker gives way. The planner and the controller's drain both ask here.

use jiff::Timestamp;
use tenon_model::{Blocker, BlockerKind, Pod, PodId, Reason};

use super::urgency::Urgency;

/// A blocker in force.
#[derive(Clone, Debug, PartialEq)]
pub struct Blocked {
    pub by: Blocker,
    /// `None` when no end is known.
    pub until: Option<Timestamp>,
    /// The pod on whose account the node stays.
    pub pod: Option<PodId>,
}

impl Blocked {
    pub(super) fn node(by: Blocker, until: Option<Timestamp>) -> Self {
        Self { by, until, pod: None }
    }

    pub(super) fn pod(pod: &Pod, by: Blocker, until: Option<Timestamp>) -> Self {
        Self { by, until, pod: Some(pod.id.clone()) }
    }
}

/// Who asks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Checkpoint {
    /// The planner, before a disruption starts.
    Plan,
    /// The drain, just before an eviction.
    Evict,
}

/// It takes a blocker's kind, so that a caller can skip the search for blockers that would give way anyway.
pub fn is_overruled(blocker: BlockerKind, urgency: &Urgency<'_>, checkpoint: Checkpoint, now: Timestamp) -> bool {
    let Urgency { reason, has_grace_period, is_deleted, is_interrupted, drains_first, .. } = *urgency;
    let missed_deadline = urgency.missed_deadline(now);
    let is_past_deadline = missed_deadline.is_some();
    let have_holds_ended = urgency.holds_end.is_some_and(|end| end <= now);
    // With a grace period a drain may start. It then leaves such pods alone until the period is nearly over.
    let may_start_anyway = checkpoint == Checkpoint::Plan && has_grace_period;
    match blocker {
        BlockerKind::Final => false,
        _ if reason == Reason::Unhealthy => true,
        BlockerKind::Policy => have_holds_ended || is_interrupted,
        BlockerKind::PodAnnotation => is_past_deadline || is_interrupted || may_start_anyway,
        BlockerKind::NodeAnnotation => reason == Reason::Expired || is_past_deadline || is_deleted,
        BlockerKind::Pdb => missed_deadline.is_some_and(|it| it.overrides_pod_budgets) || may_start_anyway,
        BlockerKind::NodeBudget => is_past_deadline || (reason == Reason::Expired && have_holds_ended) || is_deleted,
        BlockerKind::NoDestination => drains_first || is_past_deadline || is_deleted,
        BlockerKind::Pause => is_deleted,
    }
}

#[cfg(test)]
mod tests {
    use tenon_model::BlockerKind::*;
    use tenon_model::{Deadline, Portion, Selector};

    use super::*;

    const NOW: Timestamp = Timestamp::UNIX_EPOCH;
    const KINDS: [BlockerKind; 8] =
        [Policy, PodAnnotation, NodeAnnotation, Pdb, NodeBudget, NoDestination, Pause, Final];

    fn deadline(at: Timestamp, overrides_pod_budgets: bool) -> Deadline {
        Deadline {
            name: "kernel".into(),
            nodes: Selector::default(),
            created_before: None,
            at,
            pace: Portion::DEFAULT,
            overrides_pod_budgets,
            audit: false,
            message: "".into(),
        }
    }

    #[test]
    fn each_urgency_overrules_its_blockers_and_no_others() {
        let [idle, drifted, expired, unhealthy] =
            [Reason::Underutilized, Reason::Drifted, Reason::Expired, Reason::Unhealthy].map(Urgency::without_limits);
        let deadlines = [deadline(Timestamp::MAX, true), deadline(NOW, false), deadline(NOW, true)];
        let [coming, missed, forcing] =
            deadlines.each_ref().map(|it| Urgency { holds_end: Some(it.at), deadline: Some(it), ..drifted });
        // The urgency, what it always overrules, and what only in a plan.
        type Kinds = &'static [BlockerKind];
        let table: [(Urgency<'_>, Kinds, Kinds); 13] = [
            (idle, &[], &[]),
            (drifted, &[], &[]),
            (expired, &[NodeAnnotation], &[]),
            (unhealthy, &[Policy, PodAnnotation, NodeAnnotation, Pdb, NodeBudget, NoDestination, Pause], &[]),
            (Urgency { holds_end: Some(NOW), ..drifted }, &[Policy], &[]),
            (Urgency { holds_end: Some(NOW), ..expired }, &[Policy, NodeAnnotation, NodeBudget], &[]),
            (coming, &[], &[]),
            (missed, &[Policy, PodAnnotation, NodeAnnotation, NodeBudget, NoDestination], &[]),
            (forcing, &[Policy, PodAnnotation, NodeAnnotation, Pdb, NodeBudget, NoDestination], &[]),
            (Urgency { has_grace_period: true, ..expired }, &[NodeAnnotation], &[PodAnnotation, Pdb]),
            (Urgency { is_deleted: true, ..drifted }, &[NodeAnnotation, NodeBudget, NoDestination, Pause], &[]),
            (Urgency { is_interrupted: true, ..expired }, &[Policy, PodAnnotation, NodeAnnotation], &[]),
            (Urgency { drains_first: true, ..expired }, &[NodeAnnotation, NoDestination], &[]),
        ];
        for (urgency, always, in_plan) in table {
            for (checkpoint, only_here) in [(Checkpoint::Plan, in_plan), (Checkpoint::Evict, &[])] {
                for kind in KINDS {
                    let expected = always.contains(&kind) || only_here.contains(&kind);
                    assert_eq!(
                        is_overruled(kind, &urgency, checkpoint, NOW),
                        expected,
                        "{kind:?} at {checkpoint:?}: {urgency:?}"
                    );
                }
            }
        }
    }
}
