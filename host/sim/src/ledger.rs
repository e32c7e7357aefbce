//! What a run cost, and whom it disturbed. [`Summary`] is the JSON that `tenon simulate` prints.

use std::collections::BTreeMap;

use ahash::AHashMap;
use jiff::Timestamp;
use serde::Serialize;
use tenon_model::{NodePoolName, Pod, PodId, PodRecord, Reason, Shape, Text};
use tenon_planner::cost_weight;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub start: Timestamp,
    pub end: Timestamp,
    #[serde(flatten)]
    pub total: Account,
    pub launches: u32,
    pub failed_launches: u32,
    pub interruptions: u32,
    pub decisions: u64,
    /// By namespace.
    pub teams: BTreeMap<Text, Account>,
    pub rollouts: Vec<Rollout>,
    pub vetoes: Vec<Veto>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Account {
    /// All that ever arrived. DaemonSets' pods, and the successors of evicted or lost ones, are not counted.
    pub pods: u64,
    /// In dollars.
    pub cost: f64,
    pub evictions: u64,
    /// The pods that were running when their instance ended unasked.
    pub lost: u64,
    /// Summed over the pods and their successors.
    pub pending_seconds: f64,
    pub longest_pending_seconds: f64,
    pub pending_at_end: u64,
    /// The longest that a pod stayed on a node after it became outdated.
    pub rollout_seconds: f64,
}

/// From a pool's change until its last outdated node is gone.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Rollout {
    pub pool: NodePoolName,
    pub start: Timestamp,
    pub end: Option<Timestamp>,
}

/// All the times that a policy said no for one reason.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Veto {
    pub policy: String,
    pub hook: &'static str,
    pub reason: Text,
    pub audit: bool,
    pub times: u64,
    pub first: Timestamp,
    pub last: Timestamp,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Timeline {
    pub samples: Vec<Sample>,
    /// By team. The reason is `None` for an interruption.
    pub evictions: BTreeMap<Text, Vec<(Timestamp, Option<Reason>)>>,
    /// By team: the spans in which some of its pods might not be moved for an upgrade.
    pub protected: BTreeMap<Text, Vec<(Timestamp, Timestamp)>>,
    /// The scenario's single events.
    pub milestones: Vec<(Timestamp, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample {
    pub at: Timestamp,
    pub cost_per_hour: f64,
    pub nodes: usize,
    /// The most since the sample before.
    pub pending: usize,
}

#[derive(Default)]
pub(crate) struct Ledger {
    pub summary: Summary,
    pub timeline: Timeline,
    /// The pending pods, with their teams and since when they wait.
    waiting: AHashMap<PodId, (Text, Timestamp)>,
    most_waiting: usize,
}

impl Ledger {
    fn book(&mut self, team: &Text, entry: impl Fn(&mut Account)) {
        entry(&mut self.summary.total);
        entry(self.summary.teams.entry(team.clone()).or_default());
    }

    pub fn note_arrivals(&mut self, team: &Text, count: u32) {
        self.book(team, |account| account.pods += u64::from(count));
    }

    pub fn note_pod(&mut self, old: Option<&PodRecord>, new: Option<&PodRecord>, now: Timestamp) {
        let Some(PodRecord { pod, .. }) = new.or(old).filter(|it| !it.pod.shape.is_node_owned()) else { return };
        let is_waiting = |it: Option<&PodRecord>| it.is_some_and(|it| it.pod.node.is_none());
        if is_waiting(new) && old.is_none() {
            self.waiting.insert(pod.id.clone(), (pod.shape.namespace.clone(), now));
        } else if let Some((team, since)) =
            (is_waiting(old) && !is_waiting(new)).then(|| self.waiting.remove(&pod.id)).flatten()
        {
            self.book_wait(&team, since, now);
        }
    }

    fn book_wait(&mut self, team: &Text, since: Timestamp, now: Timestamp) {
        let seconds = now.duration_since(since).as_secs_f64();
        self.book(team, |account| {
            account.pending_seconds += seconds;
            account.longest_pending_seconds = seconds.max(account.longest_pending_seconds);
        });
    }

    pub fn note_eviction(
        &mut self,
        pod: &Pod,
        reason: Option<Reason>,
        outdated_since: Option<Timestamp>,
        now: Timestamp,
    ) {
        let outdated_for = outdated_since.map_or(0.0, |since| now.duration_since(since).as_secs_f64());
        self.book(&pod.shape.namespace, |account| {
            account.evictions += 1;
            account.rollout_seconds = outdated_for.max(account.rollout_seconds);
        });
        self.timeline.evictions.entry(pod.shape.namespace.clone()).or_default().push((now, reason));
    }

    pub fn note_loss(&mut self, pod: &Pod) {
        if !pod.terminating && !pod.shape.is_node_owned() {
            self.book(&pod.shape.namespace, |account| account.lost += 1);
        }
    }

    pub fn charge<'a>(&mut self, dollars: f64, bound_pods: impl Iterator<Item = &'a Shape>) {
        self.summary.total.cost += dollars;
        let reschedulable: Vec<_> =
            bound_pods.filter(|it| !it.is_node_owned()).map(|it| (&it.namespace, cost_weight(it))).collect();
        let total: f64 = reschedulable.iter().map(|(_, weight)| weight).sum();
        for (team, weight) in reschedulable {
            self.summary.teams.entry(team.clone()).or_default().cost += dollars * weight / total;
        }
    }

    pub fn begin_rollout(&mut self, pool: &NodePoolName, now: Timestamp) {
        if !self.summary.rollouts.iter().any(|it| it.pool == *pool && it.end.is_none()) {
            self.summary.rollouts.push(Rollout { pool: pool.clone(), start: now, end: None });
        }
    }

    pub fn end_rollout(&mut self, pool: &NodePoolName, now: Timestamp) {
        self.summary.rollouts.iter_mut().filter(|it| it.pool == *pool).for_each(|it| it.end = it.end.or(Some(now)));
    }

    /// Called once the scheduler has had its turn.
    pub fn count_waiting(&mut self) {
        self.most_waiting = self.most_waiting.max(self.waiting.len());
    }

    pub fn sample(&mut self, at: Timestamp, cost_per_hour: f64, nodes: usize) {
        let pending = std::mem::replace(&mut self.most_waiting, self.waiting.len());
        self.timeline.samples.push(Sample { at, cost_per_hour, nodes, pending });
    }

    pub fn close(&mut self, now: Timestamp) {
        let mut waiting: Vec<_> = self.waiting.drain().map(|(_, waiting)| waiting).collect();
        waiting.sort();
        for (team, since) in waiting {
            self.book_wait(&team, since, now);
            self.book(&team, |account| account.pending_at_end += 1);
        }
    }
}
