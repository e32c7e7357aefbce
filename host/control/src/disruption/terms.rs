//! The terms on which a node is drained. They are worked out again for every eviction, since hours and policies change.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use tenon_model::{
    Blocker, BlockerKind, DisruptionRules, DriftFacts, Effect, ManagedNode, Node, NodeFacts, Pod, PodId, PodRecord,
    Policies, Reason, Taint, after, keys,
};
use tenon_planner::{Blocked, Checkpoint, Urgency, has_a_say, is_overruled, may_repair, pod_holds};

use super::pace;
use crate::facts::Facts;
use crate::nodeclaim::NodeClaimState;
use crate::state::State;

/// A pod that outlasts its grace period by this much has a dead kubelet or a stuck finalizer.
const OVERSTAY: SignedDuration = SignedDuration::from_secs(60);

pub(super) struct Terms {
    pub reason: Reason,
    pub holds: BTreeMap<PodId, Blocked>,
    /// The held pods that `terminationGracePeriod` will not release.
    pub firmly_held: BTreeSet<PodId>,
    /// What halts every eviction of a move.
    pub halt: Option<Blocked>,
    /// When `terminationGracePeriod` ends.
    pub forced_at: Option<Timestamp>,
    /// Whether policies are overruled, so that no pod waits for its turn, or for a node that its team prefers.
    pub is_overdue: bool,
    pub overrules_pdbs: bool,
    needs_destinations: bool,
    tainted_at: Timestamp,
}

impl Terms {
    pub fn new(it: &NodeClaimState, node: &Node, state: &State, policies: &dyn Policies, now: Timestamp) -> Self {
        let (claim, disruption, controls) = (&it.claim, it.disruption(), &state.resources.controls);
        let unknown = DisruptionRules::without_a_pool();
        let rules = state.resources.pools.get(&claim.pool).map_or(&unknown, |pool| &pool.disruption);
        let deleted_at = it.is_terminating().then(|| claim.deleted_at.unwrap_or(now));
        // Deleting a node by hand is an order, as drift is.
        let stated = disruption.map(|it| it.reason).filter(|reason| deleted_at.is_none() || !reason.is_consolidation());
        // No move is planned for a deleted node, so its repair begins here.
        let is_repaired = deleted_at.is_some() && is_due_for_repair(node, state, now);
        let reason = if is_repaired { Reason::Unhealthy } else { stated.unwrap_or(Reason::Drifted) };
        let since = disruption.and_then(|it| it.draining_since).or(deleted_at).filter(|_| !reason.is_consolidation());
        let forced_at = since.zip(rules.termination_grace_period).map(|(since, period)| after(since, period));

        let drifted_since = claim.status.drifted_since.or(deleted_at);
        let managed = Some(ManagedNode { drifted_since, ..claim.managed() });
        let managed = Node { managed, created_at: claim.birth_of(node), ..node.clone() };
        let has_no_replacement = disruption.is_some_and(|it| it.replacements.is_empty() && it.pods.is_none());
        let base = match disruption.is_some_and(|it| it.keeps_node) && deleted_at.is_none() {
            true => Urgency::without_limits(reason),
            false => Urgency::new(reason, &managed, rules, controls, now),
        };
        let urgency = Urgency {
            has_grace_period: forced_at.is_some(),
            is_deleted: it.is_terminating(),
            is_interrupted: it.is_interrupted(),
            drains_first: rules.drains_first && !reason.is_consolidation() && has_no_replacement,
            ..base
        };
        let overrules = |blocker| is_overruled(blocker, &urgency, Checkpoint::Evict, now);

        let holds = holds(it, node, urgency, state, policies, now);
        // A firm hold is one that would stop a plan too.
        let mut firm = holds.iter().filter(|(_, hold)| !is_overruled(hold.by.kind(), &urgency, Checkpoint::Plan, now));
        let firmly_held = firm.clone().map(|(pod, _)| pod.clone()).collect();

        let needs_every_pod = !it.is_terminating() && disruption.is_some_and(|it| it.pods.is_none());
        let of_node = |by, until| Some(Blocked { by, until, pod: None });
        let halt = if let Some((name, pause)) = controls.pause(now).filter(|_| !overrules(BlockerKind::Pause)) {
            of_node(Blocker::Pause(name.clone()), pause.until)
        } else if let Some(key) = node.do_not_disrupt(reason).filter(|_| !overrules(BlockerKind::NodeAnnotation)) {
            of_node(Blocker::NodeAnnotation { key }, None)
        } else {
            firm.next().filter(|_| needs_every_pod).map(|(_, hold)| hold.clone())
        };
        Self {
            reason,
            holds,
            firmly_held,
            halt,
            forced_at,
            is_overdue: overrules(BlockerKind::Policy),
            overrules_pdbs: overrules(BlockerKind::Pdb),
            needs_destinations: !overrules(BlockerKind::NoDestination),
            tainted_at: disruption.map(|it| it.since).or(deleted_at).unwrap_or(now),
        }
    }

    /// Holds the pods whose PodDisruptionBudgets allow no eviction now, unless the drain will come to overrule those.
    pub fn hold_for_closed_budgets(&mut self, node: &Node, state: &State) {
        if self.overrules_pdbs || self.forced_at.is_some() {
            return;
        }
        let controls = &state.resources.controls;
        for pod in state.cluster.reschedulable(&node.name).map(|it| &it.pod) {
            let Some(by) = pace::standing_blocker(pod, controls) else { continue };
            if self.firmly_held.insert(pod.id.clone()) {
                self.holds.insert(pod.id.clone(), Blocked { by, until: None, pod: Some(pod.id.clone()) });
            }
        }
    }

    /// One that Tenon cannot plan would never get one.
    pub fn needs_destination(&self, pod: &Pod, devices: &tenon_model::DynamicResources) -> bool {
        self.needs_destinations && (devices.can_plan(&pod.shape) || self.reason.is_consolidation())
    }

    pub fn firm_hold(&self, pod: &PodId) -> Option<&Blocked> {
        self.holds.get(pod).filter(|_| self.firmly_held.contains(pod))
    }

    /// When `terminationGracePeriod` ends, if the pod must be deleted now to get its own grace period before that.
    pub fn deletion_deadline(&self, pod: &PodRecord, now: Timestamp) -> Option<Timestamp> {
        self.forced_at.filter(|at| after(now, pod.grace_period) >= *at)
    }

    /// Whether the drain is not finished while the pod is there.
    pub fn must_go(&self, PodRecord { pod, deleted_at, .. }: &PodRecord, now: Timestamp) -> bool {
        if pod.terminating {
            let given_until = deleted_at.map(|at| after(at, OVERSTAY)).into_iter().chain(self.forced_at).min();
            return given_until.is_none_or(|until| now < until);
        }
        let tolerates = |key| Taint::new(key, Effect::NoSchedule).is_tolerated_by(&pod.shape.constraints.tolerations);
        // It would come straight back, or already has. A DaemonSet's pod goes only once the node has both taints.
        let returns = match pod.shape.is_node_owned() {
            true => tolerates(keys::DISRUPTED_TAINT),
            false => tolerates(keys::DRAINING_TAINT) && pod.started_at.is_none_or(|at| at >= self.tainted_at),
        };
        pod.shape.owner_kind() != Some("Node") && !returns
    }
}

fn is_due_for_repair(node: &Node, state: &State, now: Timestamp) -> bool {
    let pool = || state.cluster.nodes.values().filter(|other| other.label(keys::POOL) == node.label(keys::POOL));
    node.unhealthy.as_ref().is_some_and(|it| it.repair_at <= now)
        && may_repair(pool().filter(|it| it.unhealthy.is_some()).count(), pool().count())
}

/// What keeps each of the pods that are to leave where it is.
fn holds(
    it: &NodeClaimState,
    node: &Node,
    urgency: Urgency<'_>,
    state: &State,
    policies: &dyn Policies,
    now: Timestamp,
) -> BTreeMap<PodId, Blocked> {
    let is_asked =
        |pod: &&Pod| !pod.terminating && it.evicts(&pod.id) && (!pod.shape.is_node_owned() || has_a_say(pod, now));
    let pods = state.cluster.bound_pods(&node.name).map(|it| &it.pod).filter(is_asked);
    let questions: Vec<_> = pods.map(|pod| (pod, &it.claim.pool, urgency)).collect();
    let for_a_policy = it.disruption().filter(|it| it.keeps_node).map(|_| DriftFacts { cause: "Policy", image: None });
    let facts = Facts::new(state, NodeFacts { deadline: urgency.holds_end, drift: for_a_policy.or(it.drift.clone()) });
    let answers = pod_holds(&questions, policies, &facts, now).into_iter().flatten();
    answers.filter_map(|hold| Some((hold.pod.clone()?, hold))).collect()
}
