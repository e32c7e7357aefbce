//! What a run cost, and whom it disturbed. [`Summary`] is the JSON that `tenon simulate` prints.

use std::collections::BTreeMap;

use ahash::AHashMap;
use jiff::Timestamp;
use serde::Serialize;
use tenon_model::{NodePoolName, PodId, PodRecord, Reason, Shape, Text};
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
    /// The part of the cost that is for spot instances, whose prices are estimates.
    pub spot_cost: f64,
    /// The scenario's events that found nothing to act on.
    pub missed_events: u32,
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
    /// The pods that ended because their node failed, or their instance ended unasked.
    pub lost: u64,
    pub preempted: u64,
    /// Summed over the pods and their successors.
    pub pending_seconds: f64,
    /// How many waits that is the sum of.
    pub waits: u64,
    pub longest_pending_seconds: f64,
    pub pending_at_end: u64,
    /// The longest that a pod stayed on a node after it became outdated.
    pub rollout_seconds: f64,
    /// The pods that were still on one at the end.
    pub outdated_at_end: u64,
    pub jobs_succeeded: u64,
    pub jobs_failed: u64,
    /// How long pods with a run time had worked when they were cut short.
    pub lost_work_seconds: f64,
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
    /// By team.
    pub evictions: BTreeMap<Text, Vec<(Timestamp, Cause)>>,
    /// By team: the spans in which some of its pods might not be moved for an upgrade.
    pub protected: BTreeMap<Text, Vec<(Timestamp, Timestamp)>>,
    /// The scenario's single events.
    pub milestones: Vec<(Timestamp, String)>,
}

/// Why Tenon evicted a pod.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    Disruption(Reason),
    /// The cloud was about to end the instance.
    Interruption,
    /// The node was deleted or given up.
    Termination,
}

/// How a pod ended against its will.
#[derive(Clone, Copy)]
pub(crate) enum Loss {
    Evicted(Cause),
    Preempted,
    Lost,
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
    pub fn new(start: Timestamp, end: Timestamp) -> Self {
        Self { summary: Summary { start, end, ..Summary::default() }, ..Self::default() }
    }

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
            account.waits += 1;
            account.longest_pending_seconds = seconds.max(account.longest_pending_seconds);
        });
    }

    pub fn note_ending(
        &mut self,
        team: &Text,
        loss: Option<Loss>,
        working_since: Option<Timestamp>,
        outdated_since: Option<Timestamp>,
        now: Timestamp,
    ) {
        let seconds = |since: Option<Timestamp>| since.map_or(0.0, |since| now.duration_since(since).as_secs_f64());
        self.book(team, |account| {
            match loss {
                Some(Loss::Evicted(_)) => account.evictions += 1,
                Some(Loss::Preempted) => account.preempted += 1,
                Some(Loss::Lost) => account.lost += 1,
                None => {}
            }
            account.lost_work_seconds += seconds(working_since);
            account.rollout_seconds = seconds(outdated_since).max(account.rollout_seconds);
        });
        if let Some(Loss::Evicted(cause)) = loss {
            self.timeline.evictions.entry(team.clone()).or_default().push((now, cause));
        }
    }

    /// For a pod that is on an outdated node when the run ends.
    pub fn note_holdout(&mut self, team: &Text, outdated_since: Timestamp, now: Timestamp) {
        self.note_ending(team, None, None, Some(outdated_since), now);
        self.book(team, |account| account.outdated_at_end += 1);
    }

    pub fn note_job(&mut self, team: &Text, has_succeeded: bool) {
        self.book(team, |account| {
            *(if has_succeeded { &mut account.jobs_succeeded } else { &mut account.jobs_failed }) += 1;
        });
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
