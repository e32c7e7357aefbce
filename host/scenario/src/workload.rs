//! The objects that make pods, with the settings that their controllers act on.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::SignedDuration;
use tenon_model::{Allowance, NodeName, PodId, Portion, Recurrence, Shape, Text, Toleration};

use crate::autoscaler::Autoscaler;

#[derive(Clone, Debug, Default)]
pub struct Workloads {
    pub all: Vec<Workload>,
    pub autoscalers: Vec<Autoscaler>,
    /// What each PodDisruptionBudget's spec asks for. A snapshot's budgets only say what they allowed at the time.
    pub budgets: BTreeMap<Text, Allowance>,
}

#[derive(Clone, Debug)]
pub struct Workload {
    /// `namespace/name`.
    pub name: Text,
    pub kind: WorkloadKind,
    pub template: Arc<Shape>,
    /// Of the whole template, so that a new image is a new revision.
    pub template_digest: u64,
    pub lifecycle: Arc<Lifecycle>,
    /// For a Job, its parallelism. `None` stands for one, or for as many as it has already.
    pub replicas: Option<u32>,
    /// Its pods in the input.
    pub pods: Vec<PodId>,
}

#[derive(Clone, Debug)]
pub enum WorkloadKind {
    /// A pod that nothing replaces, with the node that it names.
    Pod(Option<NodeName>),
    /// Also a ReplicaSet, and any kind that the simulator does not know.
    Deployment(DeploymentSpec),
    StatefulSet(StatefulSetSpec),
    Job(JobSpec),
    CronJob(Box<CronJobSpec>),
}

/// The parts of a pod's spec that bear on how it starts and ends, and not on where it fits.
#[derive(Clone, Debug, PartialEq)]
pub struct Lifecycle {
    pub grace_period: SignedDuration,
    /// The longest `initialDelaySeconds` of its readiness and startup probes.
    pub probe_delay: SignedDuration,
    /// The longest sleep of its `preStop` hooks.
    pub pre_stop: SignedDuration,
    /// The tolerations that have `tolerationSeconds`.
    pub timed_tolerations: Vec<(Toleration, SignedDuration)>,
    /// False for `preemptionPolicy: Never`.
    pub preempts: bool,
}

impl Default for Lifecycle {
    fn default() -> Self {
        Self {
            grace_period: SignedDuration::from_secs(30),
            probe_delay: SignedDuration::ZERO,
            pre_stop: SignedDuration::ZERO,
            timed_tolerations: Vec::new(),
            preempts: true,
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct DeploymentSpec {
    pub strategy: Strategy,
    pub min_ready: SignedDuration,
    pub is_paused: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Strategy {
    RollingUpdate { max_surge: Portion, max_unavailable: Portion },
    Recreate,
}

impl Strategy {
    pub const DEFAULT_BOUND: Portion = Portion::Percent(25);
}

impl Default for Strategy {
    fn default() -> Self {
        Self::RollingUpdate { max_surge: Self::DEFAULT_BOUND, max_unavailable: Self::DEFAULT_BOUND }
    }
}

#[derive(Clone, Debug, Default)]
pub struct StatefulSetSpec {
    pub first_ordinal: u32,
    /// For `podManagementPolicy: Parallel`.
    pub is_parallel: bool,
    /// For the update strategy `OnDelete`.
    pub updates_on_delete: bool,
    /// This many of the lowest ordinals keep their revision.
    pub partition: u32,
    /// `None` for one.
    pub max_unavailable: Option<Portion>,
    pub min_ready: SignedDuration,
    /// Each claim template's name and class.
    pub claims: Vec<(Text, Option<Text>)>,
}

/// By default it stands for a Job of which only the pods are known. It replaces them at once, and never gives up.
#[derive(Clone, Debug, Default)]
pub struct JobSpec {
    /// How many pods have yet to succeed. With `None`, it starts no more once one has.
    pub completions: Option<u32>,
    pub active_deadline: Option<SignedDuration>,
    /// How many pods may fail. With a limit, a successor also waits longer after each failure.
    pub backoff_limit: Option<u32>,
    /// Whether its `podFailurePolicy` leaves evictions out of that count.
    pub ignores_disruptions: bool,
    /// Whether a successor waits until the pod before it is gone.
    pub awaits_termination: bool,
    pub is_suspended: bool,
}

#[derive(Clone, Debug)]
pub struct CronJobSpec {
    pub schedule: Recurrence,
    pub concurrency: ConcurrencyPolicy,
    pub starting_deadline: Option<SignedDuration>,
    pub is_suspended: bool,
    pub job: JobSpec,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConcurrencyPolicy {
    Allow,
    Forbid,
    Replace,
}
