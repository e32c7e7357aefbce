//! Finds the nodes that might go, and why.

use std::collections::BTreeMap;
use std::sync::Arc;

use ahash::AHashMap;
use jiff::Timestamp;
use tenon_model::{
    BlockerKind, Circumstances, Consolidation, Deadline, DisruptionRules, DriftFacts, ManagedNode, Node, NodeFacts,
    NodeName, NodePoolName, PlanInput, Pod, Pool, PoolOfferings, Reason, Shape, Text, TopologyConstraint,
    TopologyConstraintKind, after, keys,
};

use super::blocker::{Checkpoint, is_overruled};
use super::candidate::Candidate;
use super::consent::has_a_say;
use super::drift::{Drift, drift, new_image};
use super::eviction_terms::eviction_cost;
use super::refused::Refused;
use super::urgency::{Urgency, expiry};
use crate::facts::Facts;
use crate::grouping::by_node;
use crate::index::Placeable;

/// A node that drifts for one of these is replaced whatever its pool's rollout does, if need be from the last good image.
const PRESSING_CAUSES: [&str; 4] = ["Maintenance", "Startup", "Rebalance", "Rollback"];

pub(crate) struct Candidates<'a> {
    pub pods: Placeable<'a>,
    pub(super) candidates: Vec<Candidate<'a>>,
    /// The nodes that must be replaced, whether or not that can start now.
    pub required: Vec<(NodeName, Reason)>,
    pub(super) drifts: Vec<(NodeName, Text)>,
    pub(super) unsettled: Vec<(NodeName, Timestamp)>,
    pub(super) review_at: Option<Timestamp>,
    pub is_review: bool,
    pub(super) refused: Vec<Refused<'a>>,
    /// The nodes that may stay, each with only the pods that an enforced policy refuses there.
    pub(super) refusing: Vec<Candidate<'a>>,
    drift_facts: BTreeMap<NodeName, DriftFacts>,
    /// By shape, and by whether the pod's node is overdue: the circumstances of its move, and whether it has preferences.
    of_moves: AHashMap<(*const Shape, bool), (Option<Circumstances>, bool)>,
}

impl<'a> Candidates<'a> {
    /// For a plan that only provisions.
    pub fn of_none(input: &PlanInput<'a>) -> Self {
        Self {
            pods: Placeable::pending(input, &input.pending),
            candidates: Vec::new(),
            required: Vec::new(),
            drifts: Vec::new(),
            unsettled: Vec::new(),
            review_at: None,
            is_review: false,
            refused: Vec::new(),
            refusing: Vec::new(),
            drift_facts: BTreeMap::new(),
            of_moves: AHashMap::new(),
        }
    }

    pub fn new(input: &'a PlanInput<'a>, now: Timestamp) -> Self {
        let mut found = Self { is_review: true, ..Self::of_none(input) };
        let live = input.pool_offerings.iter().map(|it| (&it.pool.name, (&*it.pool, Some(&**it))));
        let deleted = input.deleted_pools.iter().map(|pool| (&pool.name, (pool, None)));
        let pools: AHashMap<&NodePoolName, (&Pool, Option<&PoolOfferings>)> = live.chain(deleted).collect();
        let member = |node: &'a Node| {
            let managed = node.managed.as_ref().filter(|it| it.initialized)?;
            Some((node, managed, *pools.get(&managed.pool)?))
        };
        let members: Vec<_> = input.nodes.iter().filter_map(member).collect();
        let mut reasons = AHashMap::<&NodeName, Reason>::new();
        for &(node, _, (pool, offered)) in &members {
            reasons.extend(found.why_required(input, node, pool, offered, now).map(|reason| (&node.name, reason)));
        }
        for offered in &input.pool_offerings {
            for node in crate::fixed::surplus(input, &offered.pool, |node| reasons.contains_key(&node.name)) {
                reasons.insert(&node.name, Reason::Drifted);
                found.drifts.push((node.name.clone(), "its pool has more nodes than its replicas".into()));
            }
        }
        let mut nodes = Vec::new();
        for (node, managed, (pool, _)) in members {
            let required = reasons.get(&node.name).copied();
            found.required.extend(required.map(|reason| (node.name.clone(), reason)));
            let gate = input.rollout_gates.get(&pool.name);
            let reason = required.or(consolidates(pool).then_some(Reason::Underutilized)).filter(|_| !node.deleting);
            let Some(urgency) = reason.map(|reason| Urgency::new(reason, node, &pool.disruption, input.controls, now))
            else {
                continue;
            };
            // Whatever holds the node now may give way then.
            urgency.holds_end.into_iter().for_each(|end| _ = found.has_come(end, now));
            let is_overdue = urgency.deadline.is_some_and(|deadline| found.has_come(deadline.at, now));
            // A node that is not Ready may come back, and is otherwise repaired.
            if node.ready || urgency.reason == Reason::Unhealthy || is_overdue {
                let cause = found.drift_facts.get(&node.name).map(|it| it.cause);
                let awaits_canary = gate.is_some() && cause.is_some_and(|it| !PRESSING_CAUSES.contains(&it));
                nodes.push(Candidate { awaits_canary, ..Candidate::new(node, managed, pool, urgency) });
            }
        }
        if !nodes.is_empty() {
            nodes.sort_by_key(|candidate| &candidate.node.name);
            let bound_pods = bound_pods(input, &nodes);
            nodes.into_iter().zip(bound_pods).for_each(|(candidate, pods)| found.add(candidate, pods, input, now));
        }
        found
    }

    /// What policies are to be told.
    pub fn facts(&self, input: &'a PlanInput<'a>, now: Timestamp) -> Facts<'a> {
        let mut facts = Facts::new(input);
        let (reasons, rules): (BTreeMap<_, _>, _) =
            (self.required.iter().cloned().collect(), DisruptionRules::without_a_pool());
        for (node, reason) in input.nodes.iter().filter_map(|node| Some((node, *reasons.get(&node.name)?))) {
            let rules = pool_of(input, node).map_or(&rules, |(_, pool)| &pool.disruption);
            let deadline = Urgency::new(reason, node, rules, input.controls, now).holds_end;
            facts
                .nodes
                .insert(node.name.clone(), NodeFacts { deadline, drift: self.drift_facts.get(&node.name).cloned() });
        }
        facts
    }

    /// Makes a candidate of each node that need not go, for the pods that must leave it.
    pub fn add_refused(&mut self, refused: Vec<Refused<'a>>, input: &'a PlanInput<'a>, facts: &mut Facts<'_>) {
        let nodes: AHashMap<&NodeName, &Node> =
            input.nodes.iter().filter(|_| !refused.is_empty()).map(|it| (&it.name, it)).collect();
        for on_node in refused.chunk_by(|a, b| a.node == b.node) {
            let node = nodes[on_node[0].node];
            let is_free = node.ready && !node.deleting && !facts.nodes.contains_key(&node.name);
            let Some((managed, pool)) = pool_of(input, node).filter(|(managed, _)| managed.initialized && is_free)
            else {
                continue;
            };
            let first = self.pods.pods.len() as u32;
            for it in on_node.iter().filter(|it| !it.by.audit) {
                self.pods.push(it.pod, Circumstances::of_move(&it.pod.shape, input.pod_templates, false));
            }
            let pods = first..self.pods.pods.len() as u32;
            if !pods.is_empty() {
                let drift = Some(DriftFacts { cause: "Policy", image: None });
                facts.nodes.insert(node.name.clone(), NodeFacts { deadline: None, drift });
                self.refusing.push(Candidate {
                    pods,
                    ..Candidate::new(node, managed, pool, Urgency::without_limits(Reason::Drifted))
                });
            }
        }
        self.refused = refused;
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
        pool: &Pool,
        offered: Option<&PoolOfferings>,
        now: Timestamp,
    ) -> Option<Reason> {
        let drifted = why_drifted(input, node, offered, now);
        if let Some((cause, _)) = drifted {
            let image =
                offered.and_then(|offered| new_image(input, node, offered)).map(|it| (it.id.clone(), it.created_at));
            self.drift_facts.insert(node.name.clone(), DriftFacts { cause, image });
        }
        if node.unhealthy.as_ref().is_some_and(|unhealthy| self.has_come(unhealthy.repair_at, now)) {
            Some(Reason::Unhealthy)
        } else if expiry(node, &pool.disruption).is_some_and(|expiry| self.has_come(expiry, now)) {
            Some(Reason::Expired)
        } else {
            self.drifts.push((node.name.clone(), drifted?.1.into()));
            Some(Reason::Drifted)
        }
    }

    fn add(&mut self, mut candidate: Candidate<'a>, mut movable: Vec<&'a Pod>, input: &PlanInput<'_>, now: Timestamp) {
        let node_owned: Vec<&Pod> = movable.extract_if(.., |pod| pod.shape.is_node_owned()).collect();
        let (rules, managed) = (&candidate.pool.disruption, candidate.managed);
        let arrivals = movable.iter().filter_map(|pod| pod.started_at);
        let last_pod_event = arrivals.chain(managed.last_pod_event).chain(candidate.node.created_at).max();
        candidate.quiet_since = last_pod_event.unwrap_or(Timestamp::UNIX_EPOCH);
        candidate.is_empty = movable.iter().all(|pod| eviction_cost(&pod.shape) == 0.0);
        let wait = rules.consolidate_after.filter(|wait| wait.is_positive());
        let expecting_until = managed.expecting_until.filter(|_| candidate.is_empty);
        let settled_at = last_pod_event.zip(wait).map(|(at, wait)| after(at, wait)).max(expecting_until);
        let is_consolidation = candidate.urgency.reason.is_consolidation();
        if is_consolidation {
            let is_wanted = candidate.is_empty || rules.consolidation != Consolidation::WhenEmpty;
            let gate = input.rollout_gates.get(&candidate.pool.name);
            let may_be_a_canary = gate.is_some_and(|it| it.keeps_new_node(candidate.is_empty));
            if managed.staged || may_be_a_canary || !(is_wanted || rules.steering) {
                return;
            }
            if let Some(at) = settled_at.filter(|&at| is_wanted && !self.has_come(at, now)) {
                self.unsettled.push((candidate.node.name.clone(), at));
                candidate.is_settled = false;
            }
            if expecting_until.is_some_and(|until| now < until) {
                return;
            }
        } else if movable.is_empty() && consolidates(candidate.pool) && candidate.urgency.reason != Reason::Unhealthy {
            candidate.is_idle = settled_at.is_none_or(|at| self.has_come(at, now));
        }
        let first = self.pods.pods.len() as u32;
        let is_overdue = is_overruled(BlockerKind::Policy, &candidate.urgency, Checkpoint::Plan, now);
        for &pod in &movable {
            let of_move = || {
                let circumstances = Circumstances::of_move(&pod.shape, input.pod_templates, is_overdue);
                (circumstances, pod.shape.constraints.has_preferences())
            };
            let key = (Arc::as_ptr(&pod.shape), is_overdue);
            let (mut circumstances, has_preferences) = *self.of_moves.entry(key).or_insert_with(of_move);
            if is_consolidation && has_preferences && meets_preferences(pod, candidate.node, &movable) {
                circumstances.get_or_insert_default().keeps_preferences = true;
            }
            self.pods.push(pod, circumstances);
        }
        candidate.pods = first..self.pods.pods.len() as u32;
        candidate.guards = node_owned.into_iter().filter(|pod| has_a_say(pod, now)).collect();
        self.candidates.push(candidate);
    }
}

/// Whether the pod's node meets those of its preferences that concern one node.
fn meets_preferences(pod: &Pod, node: &Node, neighbours: &[&Pod]) -> bool {
    let constraints = &pod.shape.constraints;
    let is_met = |rule: &TopologyConstraint| {
        let is_counted = |other: &&&Pod| other.id != pod.id && rule.selector.matches(&other.shape.labels);
        let others = neighbours.iter().filter(is_counted).filter(|it| it.shape.namespace == pod.shape.namespace);
        match rule.kind {
            TopologyConstraintKind::AntiAffinity => others.count() == 0,
            TopologyConstraintKind::Spread(spread) => others.count() < spread.max_skew as usize,
            TopologyConstraintKind::Affinity => true,
        }
    };
    let rules = constraints.topology_constraints.iter();
    constraints.node_preferences.iter().all(|(_, term)| term.matches_by(|key| node.label(key)))
        && rules.filter(|rule| rule.weight.is_some() && &*rule.topology_key == keys::HOSTNAME).all(is_met)
}

fn pool_of<'a>(input: &'a PlanInput<'_>, node: &'a Node) -> Option<(&'a ManagedNode, &'a Pool)> {
    let managed = node.managed.as_ref()?;
    Some((managed, &input.pool_offerings.iter().find(|it| it.pool.name == managed.pool)?.pool))
}

/// As policies are told it, and in words. `offered` is `None` if the node's pool is deleted.
fn why_drifted(
    input: &PlanInput<'_>,
    node: &Node,
    offered: Option<&PoolOfferings>,
    now: Timestamp,
) -> Option<(&'static str, String)> {
    let managed = node.managed.as_ref()?;
    let Some(offered) = offered else { return Some(("NodePool", format!("its NodePool {} is deleted", managed.pool))) };
    let gate = input.rollout_gates.get(&managed.pool);
    let mut deadlines = input.controls.deadlines.values();
    let deadline = deadlines.find(|deadline| !deadline.audit && deadline.selects(node));
    let by_deadline = || deadline.map(|it| ("NodeDeadline", format!("NodeDeadline {} selects it", it.name)));
    let by_template = || {
        let is_put_off = |it: &Drift<'_>| it.needs_canary() && gate.is_some_and(|gate| gate.is_halted);
        drift(input, node, offered).filter(|it| !is_put_off(it)).map(|it| (it.cause(), it.to_string()))
    };
    let pressing = if gate.is_some_and(|it| it.failed_nodes.contains(&node.name)) {
        Some(("Rollback", "its new image or template has failed".into()))
    } else if let Some(Deadline { at, .. }) = managed.maintenance.as_deref() {
        Some(("Maintenance", format!("its instance has scheduled maintenance, so its pods must leave by {at:.0}")))
    } else if managed.is_stalled(now) {
        Some(("Startup", "it has not initialised in time".into()))
    } else {
        let is_at_risk = managed.at_risk_until.is_some_and(|until| now < until);
        is_at_risk.then(|| ("Rebalance", "EC2 says that its spot instance is likelier to be interrupted".into()))
    };
    pressing.or_else(by_deadline).or_else(by_template)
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
