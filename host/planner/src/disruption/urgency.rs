//! Why a node is to go, and how long that can be put off.

use jiff::Timestamp;
use tenon_model::{Deadline, DisruptionControls, DisruptionRules, Node, Reason, after};

#[derive(Clone, Copy, Debug)]
pub struct Urgency<'a> {
    pub reason: Reason,
    /// From then on, policies and hours no longer hold the node.
    pub holds_end: Option<Timestamp>,
    /// The earliest that selects the node, or that of its instance's maintenance.
    pub deadline: Option<&'a Deadline>,
    /// Whether the pool's `terminationGracePeriod` limits the drain.
    pub has_grace_period: bool,
    /// Whether the NodeClaim is deleted. Only a drain sets this and the next two.
    pub is_deleted: bool,
    /// Whether the cloud is about to take the instance back, so that waiting protects nobody.
    pub is_interrupted: bool,
    /// Whether the pods' replacement needs the slot that the node has, as `drainWhenFull` allows.
    pub drains_first: bool,
}

impl<'a> Urgency<'a> {
    pub fn new(
        reason: Reason,
        node: &'a Node,
        rules: &DisruptionRules,
        controls: &'a DisruptionControls,
        now: Timestamp,
    ) -> Self {
        if reason.is_consolidation() {
            return Self::without_limits(reason);
        }
        let drifted_since = node.managed.as_ref().and_then(|managed| managed.drifted_since);
        let since = expiry(node, rules).into_iter().chain(drifted_since).fold(now, Timestamp::min);
        let deadlines = controls.deadlines.values().filter(|deadline| !deadline.audit && deadline.selects(node));
        let maintenance = node.managed.as_ref().and_then(|managed| managed.maintenance.as_deref());
        let deadline = deadlines.chain(maintenance).min_by_key(|deadline| deadline.at);
        let ends = rules.max_hold.map(|max_hold| after(since, max_hold)).into_iter().chain(deadline.map(|it| it.at));
        let has_grace_period = rules.termination_grace_period.is_some();
        Self { holds_end: ends.min(), deadline, has_grace_period, ..Self::without_limits(reason) }
    }

    /// It can be put off for ever.
    pub fn without_limits(reason: Reason) -> Self {
        Self {
            reason,
            holds_end: None,
            deadline: None,
            has_grace_period: false,
            is_deleted: false,
            is_interrupted: false,
            drains_first: false,
        }
    }

    /// The deadline, once it has passed.
    pub(super) fn missed_deadline(&self, now: Timestamp) -> Option<&'a Deadline> {
        self.deadline.filter(|deadline| deadline.at <= now)
    }
}

pub(super) fn expiry(node: &Node, rules: &DisruptionRules) -> Option<Timestamp> {
    Some(after(node.created_at?, rules.expire_after?))
}
