//! Gives ReplicaSets' pods the deletion cost of their nodes, so that scale-downs empty the nodes that would go first.
//!
//! A sweep lists the pods whose marks are wrong. They are then written in small batches, since each write passes the
//! cluster's admission webhooks.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use ahash::AHashSet;
use jiff::{SignedDuration, Timestamp};
use tenon_model::{
    ClusterFacts, Disturbed, Mark, NodeName, NodePoolName, Pod, PodId, PodRecord, Policies, PoolHistories, Reason,
    TeamLimits, Text, after,
};
use tenon_planner::has_a_say;

use crate::command::{Command, Event, Outcome, Subject};
use crate::effects::Effects;
use crate::nodeclaim::NodeClaims;
use crate::state::State;

const BATCH: usize = 5;
const BETWEEN_BATCHES: SignedDuration = SignedDuration::from_secs(1);
/// A team's hours begin and end with no event.
const BETWEEN_SWEEPS: SignedDuration = SignedDuration::from_mins(5);
/// After a refusal every write waits: first this long, and then twice as long each time, up to the second.
const PAUSE: [SignedDuration; 2] = [SignedDuration::from_secs(2), SignedDuration::from_mins(1)];
/// The pod's own namespace waits longer, so that a rule for one team does not hold up the others.
const NAMESPACE_PAUSE: [SignedDuration; 2] = [SignedDuration::from_secs(10), SignedDuration::from_mins(30)];

pub(crate) struct Marks {
    queue: VecDeque<PodId>,
    sweep_at: Timestamp,
    write_at: Timestamp,
    under_way: usize,
    backoff: Backoff,
    refusing_namespaces: BTreeMap<Text, Backoff>,
}

/// All that decides a pod's mark.
pub(crate) struct Grounds<'a> {
    pub pools: &'a PoolHistories,
    pub state: &'a State,
    pub claims: &'a NodeClaims,
    pub policies: &'a dyn Policies,
    pub now: Timestamp,
}

#[derive(Clone, Copy, Default)]
struct Backoff(Option<(SignedDuration, Timestamp)>);

impl Backoff {
    fn end(self) -> Timestamp {
        self.0.map_or(Timestamp::MIN, |(_, end)| end)
    }

    /// The refusals of one batch count as one.
    fn extend(&mut self, [first, longest]: [SignedDuration; 2], now: Timestamp) {
        if self.end() <= now {
            let pause = self.0.map_or(first, |(last, _)| (last * 2).min(longest));
            self.0 = Some((pause, after(now, pause)));
        }
    }
}

impl Marks {
    pub fn new() -> Self {
        Self {
            queue: VecDeque::new(),
            sweep_at: Timestamp::MAX,
            write_at: Timestamp::MIN,
            under_way: 0,
            backoff: Backoff::default(),
            refusing_namespaces: BTreeMap::new(),
        }
    }

    /// A review has seen what has changed, and has put the nodes in order.
    pub fn note_review(&mut self) {
        self.sweep_at = Timestamp::MIN;
    }

    /// When to call [`advance`](Self::advance) again. An answer brings a step by itself.
    pub fn next_look(&self) -> Timestamp {
        if self.queue.is_empty() || self.under_way > 0 { self.sweep_at } else { self.sweep_at.min(self.write_at) }
    }

    pub fn advance(&mut self, grounds: &Grounds<'_>, is_evicting: bool, effects: &mut Effects) {
        let now = grounds.now;
        if self.sweep_at <= now {
            self.sweep(grounds);
        }
        if self.write_at <= now && self.under_way == 0 && !self.queue.is_empty() {
            self.write_at = after(now, BETWEEN_BATCHES);
            if !is_evicting {
                self.write_batch(grounds, effects);
            }
        }
    }

    fn sweep(&mut self, grounds: &Grounds<'_>) {
        let (cluster, now) = (&grounds.state.cluster, grounds.now);
        let standings = grounds.pools.values().flat_map(|pool| &pool.nodes);
        let ranked: BTreeSet<&NodeName> = standings.filter(|(_, it)| it.deletion_cost != 0).map(|it| it.0).collect();
        let has_mark = |it: &&PodRecord| it.mark != Mark::None;
        let mut pods: Vec<&PodRecord> = cluster.unbound.groups().flat_map(|(_, pods)| pods).filter(has_mark).collect();
        for (node, on_node) in cluster.bound.groups() {
            let is_ranked = ranked.contains(node);
            pods.extend(on_node.filter(|it| is_ranked || has_mark(it)));
        }

        self.refusing_namespaces.retain(|_, it| now < after(it.end(), NAMESPACE_PAUSE[1]));
        let pause_ends = self.refusing_namespaces.values().map(|it| it.end()).filter(|end| *end > now);
        let next = if pods.is_empty() { Timestamp::MAX } else { after(now, BETWEEN_SWEEPS) };
        self.sweep_at = pause_ends.fold(next, Timestamp::min);

        let mut wrong = grounds.corrections(&pods);
        if !self.refusing_namespaces.is_empty() {
            wrong.retain(|(it, _)| !self.is_paused(&it.pod.id, now));
        }
        // A mark that must go does harm, so those come first. Then come the nodes that would go soonest.
        wrong.sort_by_key(|(_, cost)| *cost);
        self.queue = wrong.into_iter().map(|(it, _)| it.pod.id.clone()).collect();
    }

    fn is_paused(&self, pod: &PodId, now: Timestamp) -> bool {
        self.refusing_namespaces.get(pod.namespace()).is_some_and(|it| now < it.end())
    }

    /// The pods are judged again, as they may have changed while they waited.
    fn write_batch(&mut self, grounds: &Grounds<'_>, effects: &mut Effects) {
        let size = if self.backoff.0.is_some() { 1 } else { BATCH };
        let batch: BTreeSet<PodId> = self.queue.drain(..size.min(self.queue.len())).collect();
        let pods: Vec<&PodRecord> =
            batch.iter().filter_map(|id| Some(&**grounds.state.cluster.pods.get(id)?)).collect();
        for (it, cost) in grounds.corrections(&pods) {
            let (pod, version) = (it.pod.id.clone(), it.version.clone());
            let command = Command::MarkPod { pod, version, annotations: it.mark.change_to(cost) };
            if effects.outbox.send(command, grounds.now) {
                self.under_way += 1;
            } else {
                self.queue.push_back(it.pod.id.clone());
            }
        }
    }

    pub fn note_outcome(&mut self, pod: PodId, outcome: Outcome, effects: &mut Effects, now: Timestamp) {
        self.under_way = self.under_way.saturating_sub(1);
        match outcome {
            Outcome::Failed(why) | Outcome::Refused(why) => {
                self.backoff.extend(PAUSE, now);
                let of_namespace = self.refusing_namespaces.entry(pod.namespace().into()).or_default();
                of_namespace.extend(NAMESPACE_PAUSE, now);
                self.sweep_at = self.sweep_at.min(of_namespace.end());
                self.queue.retain(|other| other.namespace() != pod.namespace());
                let message = format!("Tenon cannot change the pod's deletion cost, and will try again later: {why}");
                effects.outbox.raise(Event::warning(Subject::Pod(pod), "DeletionCostRefused", message), now);
            }
            Outcome::Gone => self.queue.push_back(pod),
            _ if self.backoff.end() <= now => {
                self.backoff = Backoff::default();
                self.refusing_namespaces.remove(pod.namespace());
            }
            // Another write of its batch was refused.
            _ => {}
        }
        self.write_at = after(now, BETWEEN_BATCHES).max(self.backoff.end());
    }
}

impl<'a> Grounds<'a> {
    /// Those of the pods whose marks are wrong, each with the cost that it should have.
    fn corrections(&self, pods: &[&'a PodRecord]) -> Vec<(&'a PodRecord, Option<i32>)> {
        let cluster = &self.state.cluster;
        let set_of = |pod: &'a Pod| (&pod.shape.namespace, &pod.shape.owner);
        let ranked_by_others: AHashSet<_> = cluster.costed.iter().map(|id| set_of(&cluster.pods[id].pod)).collect();

        let facts = crate::facts::Facts::new(self.state, Default::default());
        let mut costs: Vec<(&PodRecord, Option<i32>)> = Vec::with_capacity(pods.len());
        let (mut asked, mut questions): (Vec<usize>, Vec<Disturbed<'_>>) = Default::default();
        for on_node in pods.chunk_by(|a, b| a.pod.node == b.pod.node) {
            let home = on_node[0].pod.node.as_ref().and_then(|node| self.home(node));
            for it in on_node.iter().filter(|it| !it.pod.terminating) {
                let may_mark = || self.may_mark(&it.pod) && !self.is_in_a_floor(&it.pod, &facts);
                let is_ranked_by_others =
                    || !ranked_by_others.is_empty() && ranked_by_others.contains(&set_of(&it.pod));
                let cost = home.and_then(|home| home.cost_for(it)).filter(|_| may_mark() && !is_ranked_by_others());
                if let Some(home) = home.filter(|_| cost.is_some() && self.policies.may_hold(&it.pod.shape)) {
                    asked.push(costs.len());
                    questions.push((&it.pod, home.pool));
                }
                costs.push((it, cost));
            }
        }
        if !questions.is_empty() {
            let mut objections = self.policies.preview_maintenance(self.now, Reason::Underutilized, &questions, &facts);
            objections.retain(|it| !it.audit);
            objections.sort_by_key(|it| !it.is_pending);
            for objection in &objections {
                for &question in &objection.pods {
                    let (it, cost) = &mut costs[asked[question]];
                    // Nothing changes while an answer is on its way.
                    *cost = it.mark.cost().filter(|_| objection.is_pending);
                }
            }
        }
        costs.retain(|(it, cost)| it.mark != cost.map_or(Mark::None, Mark::Cost));
        costs
    }

    /// A pod with hours of its own is never marked, which saves two writes a day.
    fn may_mark(&self, pod: &Pod) -> bool {
        pod.shape.is_in_a_replica_set()
            && !pod.shape.is_unsafe_to_evict()
            && !pod.shape.is_detached()
            && !has_a_say(pod, self.now)
    }

    /// Scale-downs are not to take such a pod before one on spot.
    fn is_in_a_floor(&self, pod: &Pod, facts: &dyn ClusterFacts) -> bool {
        let is_on_demand = || pod.node.as_ref().is_some_and(|node| !self.state.cluster.nodes[node].is_spot());
        let limits = || self.policies.limits(&pod.shape.namespace, facts);
        self.policies.states_limits()
            && is_on_demand()
            && TeamLimits::highest_floor(&limits(), &pod.shape).is_some_and(|(it, _)| !it.audit)
    }

    /// `None` if the node's pods get no marks.
    fn home(&self, node: &NodeName) -> Option<Home<'a>> {
        let cluster = &self.state.cluster;
        let it = self.claims.of_node(node, cluster)?;
        let standing = self.pools.get(&it.claim.pool).and_then(|pool| pool.nodes.get(node));
        let cost = standing.map(|it| it.deletion_cost).filter(|cost| *cost != 0);
        let home = Home { pool: &it.claim.pool, cost, is_emptying: it.is_emptying() };
        cluster.nodes[node].do_not_disrupt(Reason::Underutilized).is_none().then_some(home)
    }
}

/// A node, as far as it decides its pods' marks.
#[derive(Clone, Copy)]
struct Home<'a> {
    pool: &'a NodePoolName,
    cost: Option<i32>,
    is_emptying: bool,
}

impl Home<'_> {
    /// A node that is being drained keeps the marks that it has.
    fn cost_for(self, it: &PodRecord) -> Option<i32> {
        if self.is_emptying { it.mark.cost() } else { self.cost }
    }
}
