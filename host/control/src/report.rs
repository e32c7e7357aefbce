//! What the controller writes down for people: Events, and the statuses of NodeClaims, NodePools and NodeDeadlines.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use tenon_model::{
    Blocker, EvictionLog, Held, Hold, LauncherKind, Node, NodeClaimName, NodeName, NodePoolName, Plan, Pod, PodId,
    Pool, Reason, Stage, Text, is_headroom,
};

use crate::command::{
    Command, CommitmentReport, DeadlineReport, Event, Key, PoolReport, Problem, RolloutReport, Subject,
};
use crate::effects::Effects;
use crate::karpenter::{Karpenter, uncounted_nodes};
use crate::nodeclaim::NodeClaims;
use crate::state::State;
use crate::steering::Steering;

/// The writes that only repeat what the controller knows. Each is sent until it is stored.
#[derive(Default)]
pub(crate) struct Reports {
    stored: BTreeMap<Key, Command>,
    unstored: BTreeMap<Key, Command>,
}

impl Reports {
    pub fn want(&mut self, command: Command) {
        let key = command.key();
        if self.stored.get(&key) != Some(&command) {
            self.stored.remove(&key);
            self.unstored.insert(key, command);
        }
    }

    pub fn note_stored(&mut self, command: Command) {
        let key = command.key();
        if self.unstored.get(&key) == Some(&command) {
            self.unstored.remove(&key);
            self.stored.insert(key, command);
        }
    }

    /// Its object was deleted, and may come back without a status.
    pub fn forget(&mut self, key: &Key) {
        self.stored.remove(key);
    }

    /// As the last decision found them.
    pub fn pools(&self) -> impl Iterator<Item = (&NodePoolName, &PoolReport)> {
        self.stored.values().chain(self.unstored.values()).filter_map(|command| match command {
            Command::PoolStatus(pool, report) => Some((pool, report)),
            _ => None,
        })
    }

    pub fn are_pending(&self) -> bool {
        !self.unstored.is_empty()
    }

    /// `evictions` are those to store for the next run, if there are new ones.
    pub fn send(&mut self, evictions: Option<EvictionLog>, effects: &mut Effects, now: Timestamp) {
        if let Some(evictions) = evictions {
            self.want(Command::SaveEvictions(evictions));
        }
        for command in self.unstored.values() {
            effects.outbox.send(command.clone(), now);
        }
    }

    pub fn note_deadlines(&mut self, nodes: &[Node], state: &State, effects: &mut Effects, now: Timestamp) {
        for deadline in state.resources.controls.deadlines.values() {
            let is_selected = |node: &&Node| node.managed.is_some() && deadline.selects(node);
            let nodes: Vec<&Node> = nodes.iter().filter(is_selected).collect();
            let pods: Vec<&Pod> =
                nodes.iter().flat_map(|it| state.cluster.reschedulable(&it.name)).map(|it| &it.pod).collect();
            let namespaces: BTreeSet<&Text> = pods.iter().map(|pod| &pod.shape.namespace).collect();
            let report = DeadlineReport {
                nodes: nodes.len() as u32,
                pods: pods.len() as u32,
                namespaces: namespaces.into_iter().cloned().collect(),
            };
            self.want(Command::DeadlineStatus(deadline.name.clone(), report));
            let message = format!(
                "NodeDeadline {} replaces this pod's node by {:.0}, whatever the pod's hours. {}",
                deadline.name, deadline.at, deadline.message
            );
            for pod in pods.iter().filter(|_| !deadline.audit) {
                let event = Event::warning(Subject::Pod(pod.id.clone()), "NodeDeadline", message.trim_end().into());
                effects.outbox.raise(event, now);
            }
        }
    }

    pub fn note_commitments(&mut self, plan: &Plan, state: &State) {
        for name in state.resources.commitments.keys() {
            let report = match plan.commitments.iter().find(|it| it.name == *name) {
                Some(it) => CommitmentReport {
                    used_percent: it.used_percent_before.round() as u32,
                    problem: it.problem.clone(),
                },
                None => CommitmentReport { used_percent: 0, problem: Some("it has ended".into()) },
            };
            self.want(Command::CommitmentStatus(name.clone(), report));
        }
    }

    /// A cluster that has no floor gets no ConfigMap for them.
    pub fn note_floors(&mut self, plan: &Plan) {
        if !plan.on_demand_counts.is_empty() || self.stored.contains_key(&Key::SaveOnDemandCounts) {
            self.want(Command::SaveOnDemandCounts(plan.on_demand_counts.clone()));
        }
    }

    pub fn note_pools(
        &mut self,
        plan: &Plan,
        (nodes, node_claims): (&[Node], &BTreeMap<NodeName, NodeClaimName>),
        claims: &NodeClaims,
        rollouts: BTreeMap<NodePoolName, RolloutReport>,
        karpenter: &Karpenter,
        state: &State,
    ) {
        let blank = |pool: &Pool| {
            let problem = problem(pool, nodes, karpenter, state).or_else(|| shortfall(pool, plan));
            let failed_starts = claims.failed_starts.of_class(&pool.class).map(|streak| {
                format!(
                    "Nodes of class {} do not start, so Tenon tries one at a time. Failed tries in a row: {}. {}",
                    pool.class.name, streak.count, streak.why
                )
            });
            (pool.name.clone(), PoolReport { problem, failed_starts, ..PoolReport::default() })
        };
        let mut reports: BTreeMap<NodePoolName, PoolReport> =
            state.resources.pools.values().map(|pool| blank(pool)).collect();
        for it in claims.iter() {
            let Some(report) = reports.get_mut(&it.claim.pool) else { continue };
            let node = it.node(&state.cluster).filter(|_| it.is_initialized());
            report.nodes += 1;
            report.resources.add(node.map_or(&it.claim.request.capacity, |node| &node.capacity));
            if it.claim.status.drifted_since.is_some() {
                report.remaining += 1;
                report.moving += u32::from(it.is_leaving());
                report.staged += u32::from(it.stage() == Some(Stage::Staged));
                report.held += u32::from(it.claim.status.hold.is_some());
            }
        }
        for node in nodes.iter().filter(|node| !node_claims.contains_key(&node.name)) {
            if let Some(report) = node.managed.as_ref().and_then(|it| reports.get_mut(&it.pool)) {
                report.nodes += 1;
                report.resources.add(&node.capacity);
            }
        }
        for pool in state.resources.pools.values() {
            reports.entry(pool.name.clone()).or_default().remaining += uncounted_nodes(pool, claims, &state.cluster);
        }
        for (pool, rollout) in rollouts {
            let report = reports.entry(pool).or_default();
            // While a rollout stands still, its old nodes do not count as drifted.
            report.remaining = report.remaining.max(rollout.old_nodes);
            report.rollout = Some(Box::new(rollout));
        }
        for (pool, message) in state.resources.unreadable_pools.clone() {
            reports.entry(pool).or_default().problem = Some(Problem { reason: "Unreadable", message });
        }
        reports.into_iter().for_each(|(pool, report)| self.want(Command::PoolStatus(pool, report)));
    }
}

/// Why the pool cannot launch, or cannot take over from Karpenter.
fn problem(pool: &Pool, nodes: &[Node], karpenter: &Karpenter, state: &State) -> Option<Problem> {
    let problem = |reason, message: String| Some(Problem { reason, message });
    let name = &pool.class.name;
    let Some(class) = state.resources.classes.get(&pool.class) else {
        return problem("NodeClassNotFound", format!("Node class {name} is missing or unreadable."));
    };
    if pool.class.launcher == LauncherKind::Fargate && state.options.fargate_timeout.is_none() {
        return problem("NoLauncher", "Fargate needs the cloud aws and the webhook.".into());
    }
    if let Some(why) = class.resolved.as_ref().and_then(|resolved| resolved.problem.as_ref()) {
        return problem("NodeClassNotReady", format!("Node class {name} is not ready: {why}"));
    }
    match state.offerings.of_pool(&pool.name) {
        None => problem("NodeClassNotReady", format!("Node class {name} has not been looked up yet.")),
        Some(_) if class.site.is_cut_off(nodes.iter()) => {
            let message = "No node of the Outpost is Ready, so its link may be down. Launches and repairs wait.";
            problem("OutpostUnreachable", message.into())
        }
        Some(offered) if offered.offerings.is_empty() => {
            problem("NoInstanceTypes", "No instance type meets the pool's requirements. Loosen them.".into())
        }
        Some(_) => karpenter.handover_problem(pool).or_else(|| karpenter.unknown_predecessor(pool, &state.cluster)),
    }
}

fn shortfall(pool: &Pool, plan: &Plan) -> Option<Problem> {
    let it = plan.shortfalls.iter().find(|it| it.node_pool == pool.name)?;
    let message = format!("The pool lacks {} of its replicas. Even for the smallest pod, {}.", it.nodes, it.reason);
    Some(Problem { reason: "ReplicasMissing", message })
}

/// Raises the Events for pods that get no node of Tenon's, for DaemonSets that fit none, for devices that were not
/// predicted, and for what audited policies would have changed.
pub(crate) fn raise_plan_events(
    plan: &Plan,
    deferred: &BTreeMap<PodId, NodePoolName>,
    steering: &Steering,
    effects: &mut Effects,
    now: Timestamp,
) {
    let is_pending = |pod: &PodId| !is_headroom(pod) && steering.reservations.destination(pod).is_none();
    for it in plan.unschedulable.iter().filter(|it| is_pending(&it.pod)) {
        effects.outbox.raise(Event::warning(Subject::Pod(it.pod.clone()), "NoNode", it.reason.to_string()), now);
    }
    for it in &plan.unfit_daemon_sets {
        let event = Event::warning(Subject::DaemonSet(it.daemon_set.clone()), "FitsNoNode", it.reason.to_string());
        effects.outbox.raise(event, now);
    }
    for (node, how) in &plan.unexpected_devices {
        effects.outbox.raise(Event::warning(Subject::Node(node.clone()), "UnexpectedDevices", how.to_string()), now);
    }
    for it in &plan.audits {
        effects.outbox.raise(Event::normal(Subject::Policy(it.policy.clone()), "Audit", it.finding.to_string()), now);
    }
    for (pod, pool) in deferred {
        let message = format!("Karpenter's pool {pool} can serve it, so Tenon launches nothing.");
        effects.outbox.raise(Event::normal(Subject::Pod(pod.clone()), "LeftToKarpenter", message), now);
    }
}

/// Notes in each claim whether its node must go.
pub(crate) fn note_required(
    plan: &Plan,
    node_claims: &BTreeMap<NodeName, NodeClaimName>,
    claims: &mut NodeClaims,
    state: &State,
    effects: &mut Effects,
    now: Timestamp,
) {
    let reasons: BTreeMap<&NodeName, Reason> = plan.required.iter().map(|(node, reason)| (node, *reason)).collect();
    for (node, drift) in &plan.drifts {
        if node_claims.get(node).is_some_and(|name| claims[name].claim.status.drifted_since.is_none()) {
            let message = format!("The node must be replaced, as {drift}.");
            effects.outbox.raise(Event::normal(Subject::Node(node.clone()), "Drifted", message), now);
        }
    }
    for (node, name) in node_claims {
        claims.note_drift(name, plan.node_facts.get(node).and_then(|it| it.drift.clone()));
        // A pool that is unreadable, or cannot launch, says nothing about its nodes.
        if reasons.contains_key(node) || state.offerings.of_pool(&claims[name].claim.pool).is_some() {
            claims.note_required(name, reasons.get(node).copied(), effects, now);
        }
    }
}

/// Notes in each claim what holds its node, and raises the Events for that.
pub(crate) fn note_holds(
    plan: &Plan,
    node_claims: &BTreeMap<NodeName, NodeClaimName>,
    claims: &mut NodeClaims,
    effects: &mut Effects,
    now: Timestamp,
) {
    let held: BTreeMap<&NodeName, &Held> = plan.held.iter().rev().map(|held| (&held.node, held)).collect();
    // The answer brings a review of its own, and until then the end of the hold is unknown.
    let is_known = |held: &&Held| !matches!(held.by, Blocker::AnswerPending(_));
    for (node, name) in node_claims.iter().filter(|(node, _)| held.get(node).is_none_or(is_known)) {
        let hold = held.get(node).map(|it| Hold { reason: it.reason, by: it.by.to_string().into(), until: it.until });
        // A drain that is under way says for itself what holds it.
        if !claims[name].is_leaving() {
            claims.set_hold(name, hold, effects);
        }
    }
    for it in held.into_values().filter(is_known) {
        let until = it.until.map_or("with no end".into(), |until| format!("until {until:.0}"));
        let message = format!("Node {} ({}) is held {until} by {}.", it.node, it.reason, it.by);
        for subject in [Subject::Node(it.node.clone())].into_iter().chain(it.pod.clone().map(Subject::Pod)) {
            effects.outbox.raise(Event::normal(subject, "DisruptionHeld", message.clone()), now);
        }
        if let Some(deadline) = it.overdue_since {
            let message = format!("The node had to be gone by {deadline:.0}, but is held by {}.", it.by);
            effects.outbox.raise(Event::warning(Subject::Node(it.node.clone()), "Overdue", message), now);
        }
    }
}

pub(crate) fn note_refused_pods(plan: &Plan, effects: &mut Effects, now: Timestamp) {
    for it in &plan.refused_pods {
        effects.outbox.raise(Event::warning(Subject::Pod(it.pod.clone()), "NodeRefused", it.account()), now);
    }
}
