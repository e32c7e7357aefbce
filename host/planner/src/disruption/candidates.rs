//! Finds the nodes that might go, and why.

use ahash::AHashMap;
use jiff::Timestamp;
use tenon_model::{Consolidation, Node, NodeName, NodePoolName, PlanInput, Pod, Pool, PoolOfferings, Reason, after};

use super::candidate::Candidate;
use super::consent::has_a_say;
use super::cost::eviction_cost;
use super::drift::drift;
use super::urgency::{Urgency, expiry};
use crate::grouping::by_node;

pub(crate) struct Candidates<'a> {
    /// The pending pods, and then the candidates' pods.
    pub pods: Vec<&'a Pod>,
    pub(super) candidates: Vec<Candidate<'a>>,
    /// The nodes that must be replaced, whether or not that can start now.
    pub required: Vec<(NodeName, Reason)>,
    pub(super) unsettled: Vec<(NodeName, Timestamp)>,
    pub(super) review_at: Option<Timestamp>,
}

impl<'a> Candidates<'a> {
    /// For a plan that only provisions.
    pub fn of_none(input: &PlanInput<'a>) -> Self {
        Self {
            pods: input.pending.clone(),
            candidates: Vec::new(),
            required: Vec::new(),
            unsettled: Vec::new(),
            review_at: None,
        }
    }

    pub fn new(input: &'a PlanInput<'a>, now: Timestamp) -> Self {
        let mut found = Self::of_none(input);
        let pool_offerings: AHashMap<&NodePoolName, &PoolOfferings> =
            input.pool_offerings.iter().map(|it| (&it.pool.name, &**it)).collect();
        let member = |node: &'a Node| {
            let managed = node.managed.as_ref().filter(|it| it.initialized)?;
            Some((node, managed, *pool_offerings.get(&managed.pool)?))
        };
        let members: Vec<_> = input.nodes.iter().filter_map(member).collect();
        let mut reasons = AHashMap::<&NodeName, Reason>::new();
        for &(node, _, offered) in &members {
            reasons.extend(found.why_required(input, node, offered, now).map(|reason| (&node.name, reason)));
        }
        for offered in &input.pool_offerings {
            let surplus = crate::fixed::surplus(input, &offered.pool, |node| reasons.contains_key(&node.name));
            reasons.extend(surplus.into_iter().map(|node| (&node.name, Reason::Drifted)));
        }
        let mut nodes = Vec::new();
        for (node, managed, PoolOfferings { pool, .. }) in members {
            let required = reasons.get(&node.name).copied();
            found.required.extend(required.map(|reason| (node.name.clone(), reason)));
            let reason = required.or(consolidates(pool).then_some(Reason::Underutilized));
            let available = |reason: &Reason| !node.deleting && (node.ready || *reason == Reason::Unhealthy);
            if let Some(reason) = reason.filter(available) {
                let urgency = Urgency::new(reason, node, &pool.disruption, input.controls, now);
                nodes.push(Candidate {
                    node,
                    managed,
                    pool,
                    urgency,
                    pods: 0..0,
                    guards: Vec::new(),
                    is_idle: false,
                    row: 0,
                });
            }
        }
        if !nodes.is_empty() {
            nodes.sort_by_key(|candidate| &candidate.node.name);
            let bound_pods = bound_pods(input, &nodes);
            nodes.into_iter().zip(bound_pods).for_each(|(candidate, pods)| found.add(candidate, pods, now));
        }
        found
    }

    /// Whether `moment` has come. If not, the candidates are to be found again when it does.
    fn has_come(&mut self, moment: Timestamp, now: Timestamp) -> bool {
        if moment > now {
            self.review_at = Some(self.review_at.map_or(moment, |earliest| earliest.min(moment)));
        }
        moment <= now
    }

    fn why_required(
        &mut self,
        input: &PlanInput<'_>,
        node: &Node,
        offered: &PoolOfferings,
        now: Timestamp,
    ) -> Option<Reason> {
        let mut deadlines = input.controls.deadlines.values();
        if node.unhealthy.as_ref().is_some_and(|unhealthy| self.has_come(unhealthy.repair_at, now)) {
            Some(Reason::Unhealthy)
        } else if expiry(node, &offered.pool.disruption).is_some_and(|expiry| self.has_come(expiry, now)) {
            Some(Reason::Expired)
        } else {
            let ordered = deadlines.any(|deadline| !deadline.audit && deadline.selects(node));
            (ordered || drift(input, node, offered).is_some()).then_some(Reason::Drifted)
        }
    }

    fn add(&mut self, mut candidate: Candidate<'a>, bound_pods: Vec<&'a Pod>, now: Timestamp) {
        let (node_owned, movable): (Vec<&Pod>, Vec<&Pod>) =
            bound_pods.iter().partition(|pod| pod.shape.is_node_owned());
        let (rules, managed) = (&candidate.pool.disruption, candidate.managed);
        let settled_at = || {
            let arrivals = movable.iter().filter_map(|pod| pod.started_at);
            let last_pod_event = arrivals.chain(managed.last_pod_event).chain(candidate.node.created_at).max();
            let wait = rules.consolidate_after.filter(|wait| wait.is_positive());
            last_pod_event.zip(wait).map(|(at, wait)| after(at, wait)).max(managed.expecting_until)
        };
        if candidate.urgency.reason.is_consolidation() {
            let in_use = movable.iter().any(|pod| eviction_cost(&pod.shape) > 0.0);
            if (rules.consolidation == Consolidation::WhenEmpty && in_use) || managed.staged {
                return;
            }
            if let Some(at) = settled_at().filter(|&at| !self.has_come(at, now)) {
                return self.unsettled.push((candidate.node.name.clone(), at));
            }
        } else if movable.is_empty() && consolidates(candidate.pool) && candidate.urgency.reason != Reason::Unhealthy {
            candidate.is_idle = settled_at().is_none_or(|at| self.has_come(at, now));
        }
        let first = self.pods.len() as u32;
        self.pods.extend(movable);
        candidate.pods = first..self.pods.len() as u32;
        candidate.guards = node_owned.into_iter().filter(|pod| has_a_say(pod, now)).collect();
        self.candidates.push(candidate);
    }
}

fn consolidates(pool: &Pool) -> bool {
    pool.disruption.consolidate_after.is_some() && pool.replicas.is_none()
}

/// The live pods on each candidate.
fn bound_pods<'a>(input: &PlanInput<'a>, candidates: &[Candidate<'a>]) -> Vec<Vec<&'a Pod>> {
    let mut bound_pods = vec![Vec::new(); candidates.len()];
    for (at, pods) in by_node(&input.bound, candidates.iter().map(|it| &it.node.name)) {
        at.into_iter().for_each(|at| bound_pods[at].extend(pods.iter().filter(|pod| !pod.terminating)));
    }
    bound_pods
}
