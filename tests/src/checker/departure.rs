//! A node that a plan disrupts, and how urgent that is.

use jiff::Timestamp;
use tenon_model::{Deadline, Disruption, DisruptionRules, Node, NodePoolName, PlanInput, Pod, Reason};

pub(super) struct Departure<'a> {
    pub node: &'a Node,
    pub pool: &'a NodePoolName,
    pub rules: &'a DisruptionRules,
    pub reason: Reason,
    /// The first of its deadlines, if that has passed.
    pub missed: Option<&'a Deadline>,
    /// Whether its teams have had the pool's `maxHold`.
    pub is_held_out: bool,
    /// The pods that go in this move. A staged one leaves the others, and the node's own.
    pub evicted: Vec<&'a Pod>,
}

impl<'a> Departure<'a> {
    pub fn all(input: &'a PlanInput<'a>, disruption: &Disruption, now: Timestamp) -> Vec<Self> {
        let nodes = input.nodes.iter().filter(|node| disruption.nodes.contains(&node.name));
        nodes.map(|node| Self::new(input, node, disruption, now)).collect()
    }

    fn new(input: &'a PlanInput<'a>, node: &'a Node, disruption: &Disruption, now: Timestamp) -> Self {
        let managed = node.managed.as_ref().expect("only nodes of pools are disrupted");
        let mut pools = input.pool_offerings.iter().map(|offered| &*offered.pool).chain(&input.deleted_pools);
        let rules = &pools.find(|pool| pool.name == managed.pool).expect("its pool has rules").disruption;
        let must_go = !disruption.reason.is_consolidation();

        let ordered = input.controls.deadlines.values().filter(|it| !it.audit && it.selects(node));
        let deadlines = ordered.chain(managed.maintenance.as_deref());
        let missed = deadlines.filter(|it| must_go && it.at <= now).min_by_key(|it| it.at);

        let expired_at = node.created_at.zip(rules.expire_after).and_then(|(at, life)| at.checked_add(life).ok());
        let due_since = [expired_at, managed.drifted_since, Some(now)].into_iter().flatten().min().unwrap_or(now);
        let is_held_out = must_go && rules.max_hold.is_some_and(|most| now.duration_since(due_since) >= most);

        let is_listed = |pod: &Pod| {
            disruption.moves.iter().any(|it| it.pod == pod.id) || disruption.stranded.iter().any(|it| it.pod == pod.id)
        };
        let aboard =
            input.bound.iter().copied().filter(|pod| pod.node.as_ref() == Some(&node.name) && !pod.terminating);
        let evicted = aboard.filter(|pod| !disruption.staged || is_listed(pod)).collect();
        Self { node, pool: &managed.pool, rules, reason: disruption.reason, missed, is_held_out, evicted }
    }

    pub fn is_repair(&self) -> bool {
        self.reason == Reason::Unhealthy
    }

    /// Whether its drain may start against pods that will not go, since it ends by force.
    pub fn ends_by_force(&self) -> bool {
        !self.reason.is_consolidation() && self.rules.termination_grace_period.is_some()
    }
}
