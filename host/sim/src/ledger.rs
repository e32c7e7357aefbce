//! Books what happens in a run, for its [`Summary`] and its [`Timeline`].

use std::collections::BTreeMap;

use ahash::AHashMap;
use jiff::Timestamp;
use tenon_control::RolloutReport;
use tenon_model::{DynamicResources, NodePoolName, PodId, PodRecord, Reason, RolloutPhase, Shape, Text, keys};
use tenon_planner::weight_with_claims;

use crate::instance::RunningInstance;
use crate::summary::{Account, Rollout, Summary};

/// The resources whose utilisation is reported.
const MEASURED: [&str; 3] = [keys::CPU, keys::MEMORY, keys::NVIDIA_GPU];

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
    /// This and the next are means since the sample before.
    pub bill_per_hour: f64,
    pub ideal_per_hour: f64,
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
    /// By team, in seconds.
    ended_waits: BTreeMap<Text, Vec<f64>>,
    /// For each of [`MEASURED`], the amount times the hours.
    requested: [f64; 3],
    allocatable: [f64; 3],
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
            self.ended_waits.entry(team).or_default().push(now.duration_since(since).as_secs_f64());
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
                Some(Loss::Evicted(cause)) => {
                    account.evictions += 1;
                    account.interrupted += u64::from(cause == Cause::Interruption);
                }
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

    /// The instance has run for so long with these pods.
    pub fn charge<'a>(
        &mut self,
        instance: &RunningInstance,
        hours: f64,
        pods: impl Iterator<Item = &'a Shape>,
        devices: &DynamicResources,
    ) {
        let (cost, bill) = (instance.price * hours, instance.billed_price * hours);
        let label = |key| instance.node.labels.text(key).cloned();
        let capacity_type = label(keys::CAPACITY_TYPE).unwrap_or_else(|| keys::ON_DEMAND.into());
        self.summary.total.cost += cost;
        if &*capacity_type == keys::SPOT {
            self.summary.spot_cost += cost;
        }
        let of_type = self.summary.instance_types.entry(label(keys::INSTANCE_TYPE).unwrap_or_default()).or_default();
        let used = of_type.entry(capacity_type).or_default();
        (used.node_hours, used.bill) = (used.node_hours + hours, used.bill + bill);

        let mut weights: Vec<(&Text, f64)> = Vec::new();
        let mut used_gpus = 0_i64;
        for shape in pods {
            let (weight, claimed) = (weight_with_claims(shape, devices), devices.claimed_gpus(shape));
            used_gpus = used_gpus.saturating_add(shape.requests.get(keys::NVIDIA_GPU)).saturating_add(claimed);
            self.requested[2] += claimed as f64 * hours;
            for (resource, sum) in MEASURED.iter().zip(&mut self.requested) {
                *sum += shape.requests.get(resource) as f64 * hours;
            }
            match weights.last_mut() {
                _ if shape.is_node_owned() => {}
                Some((team, sum)) if **team == shape.namespace => *sum += weight,
                _ => weights.push((&shape.namespace, weight)),
            }
        }
        for (resource, sum) in MEASURED.iter().zip(&mut self.allocatable) {
            *sum += instance.node.allocatable.get(resource) as f64 * hours;
        }
        let gpus = instance.node.allocatable.get(keys::NVIDIA_GPU);
        let idle = (gpus - used_gpus).max(0) as f64;
        self.summary.idle_gpu_hours += idle * hours;
        self.summary.idle_gpu_cost += cost * idle / gpus.max(1) as f64;
        let total: f64 = weights.iter().map(|(_, weight)| weight).sum();
        for (team, weight) in weights {
            let account = self.summary.teams.entry(team.clone()).or_default();
            account.cost += cost * weight / total;
            account.bill += bill * weight / total;
        }
    }

    pub fn begin_rollout(&mut self, pool: &NodePoolName, now: Timestamp) {
        if !self.summary.rollouts.iter().any(|it| it.pool == *pool && it.end.is_none()) {
            self.summary.rollouts.push(Rollout { pool: pool.clone(), start: now, end: None, halt: None });
        }
    }

    pub fn note_rollout(&mut self, pool: &NodePoolName, report: Option<&RolloutReport>) {
        let is_halted =
            |it: &&RolloutReport| it.is_paused || matches!(it.phase, RolloutPhase::Waiting | RolloutPhase::Stopped);
        if let Some(last) = self.summary.rollouts.iter_mut().rfind(|it| it.pool == *pool) {
            last.halt = report.filter(is_halted).map(|it| it.message.clone());
        }
    }

    pub fn end_rollout(&mut self, pool: &NodePoolName, now: Timestamp) {
        self.summary.rollouts.iter_mut().filter(|it| it.pool == *pool).for_each(|it| it.end = it.end.or(Some(now)));
    }

    /// Called once the scheduler has had its turn.
    pub fn count_waiting(&mut self) {
        self.most_waiting = self.most_waiting.max(self.waiting.len());
    }

    pub fn sample(&mut self, at: Timestamp, bill_per_hour: f64, ideal_per_hour: f64, nodes: usize) {
        let pending = std::mem::replace(&mut self.most_waiting, self.waiting.len());
        self.timeline.samples.push(Sample { at, bill_per_hour, ideal_per_hour, nodes, pending });
    }

    pub fn close(&mut self, now: Timestamp) {
        let mut waiting: Vec<_> = self.waiting.drain().map(|(_, waiting)| waiting).collect();
        waiting.sort();
        for (team, since) in waiting {
            self.book_wait(&team, since, now);
            self.book(&team, |account| account.pending_at_end += 1);
        }
        let mut all = Vec::new();
        for (team, mut waits) in std::mem::take(&mut self.ended_waits) {
            self.summary.teams.entry(team).or_default().p99_pending_seconds = p99(&mut waits);
            all.append(&mut waits);
        }
        self.summary.total.p99_pending_seconds = p99(&mut all);
        let amounts = MEASURED.into_iter().zip(self.requested.into_iter().zip(self.allocatable));
        let present = amounts.filter(|(_, (_, allocatable))| *allocatable > 0.0);
        self.summary.utilization =
            present.map(|(resource, (requested, allocatable))| (resource, requested / allocatable)).collect();
    }
}

fn p99(values: &mut [f64]) -> f64 {
    if values.is_empty() { 0.0 } else { *values.select_nth_unstable_by(values.len() * 99 / 100, f64::total_cmp).1 }
}
