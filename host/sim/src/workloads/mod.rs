//! The controllers of workloads. Each looks at its pods and gives [`Order`]s, which the world carries out.

mod autoscaler;
mod cron_job;
mod deployment;
mod job;
mod replica_set;
mod set;
mod stateful_set;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;
use tenon_model::{Pod, PodId, Shape, Text};
use tenon_scenario::{Workload, WorkloadKind, revision_key, with_hash};

pub(crate) use self::autoscaler::{SYNC_PERIOD, Scaler};
use self::cron_job::CronJob;
use self::deployment::Deployment;
use self::job::Job;
use self::set::Set;
pub(crate) use self::set::{Member, Order, Revision};
use self::stateful_set::{StatefulSet, ordinal_of};
use crate::facts::WorkloadId;

/// A whole workload, or with an ordinal one pod of a StatefulSet.
pub(crate) type WorkloadPart = (WorkloadId, Option<u32>);

#[derive(Default)]
pub(crate) struct Controllers {
    pub by_id: BTreeMap<WorkloadId, Controller>,
    /// Workloads of different kinds may share a name.
    by_name: BTreeSet<(Text, WorkloadId)>,
    /// Those that have something to look at.
    pub changed: BTreeSet<WorkloadId>,
    /// What may want other pods than when this was last emptied.
    pub touched: BTreeSet<WorkloadPart>,
    /// By the autoscaler's own `namespace/name`.
    pub scalers: BTreeMap<Text, Scaler>,
}

pub(crate) struct Controller {
    pub name: Text,
    /// The name under which the scenario describes it, which for a CronJob's Job is the CronJob's.
    pub profile: Text,
    pub parent: Option<WorkloadId>,
    pub kind: Kind,
    pub revision: Revision,
    pub template_digest: u64,
    pub replicas: u32,
    pub pods: BTreeSet<PodId>,
    /// How many of those are Ready.
    pub ready: u32,
    pub wake_at: Option<Timestamp>,
}

pub(crate) enum Kind {
    Pod,
    Deployment(Deployment),
    StatefulSet(StatefulSet),
    Job(Job),
    CronJob(CronJob),
    /// It has finished or was deleted, and its last pods are ending.
    Ended,
}

impl Controllers {
    pub fn insert(&mut self, id: WorkloadId, controller: Controller) {
        self.by_name.insert((controller.name.clone(), id));
        self.by_id.insert(id, controller);
        self.changed.insert(id);
        self.touched.insert((id, None));
    }

    pub fn remove(&mut self, id: WorkloadId) {
        self.by_id.remove(&id).into_iter().for_each(|it| _ = self.by_name.remove(&(it.name, id)));
        self.touched.insert((id, None));
    }

    pub fn named(&self, name: &Text) -> Vec<WorkloadId> {
        let all = self.by_name.range((name.clone(), 0)..=(name.clone(), WorkloadId::MAX));
        all.map(|(_, id)| *id).filter(|id| !matches!(self.by_id[id].kind, Kind::Ended)).collect()
    }

    pub fn note_pod(&mut self, id: &PodId, workload: Option<WorkloadId>, old: Option<&Pod>, new: Option<&Pod>) {
        let Some((workload, it)) = workload.and_then(|id| Some((id, self.by_id.get_mut(&id)?))) else { return };
        let [was_ready, is_ready] = [old, new].map(|pod| pod.is_some_and(|pod| pod.ready));
        it.ready = it.ready + u32::from(is_ready) - u32::from(was_ready);
        match &mut it.kind {
            // It wants its replicas, whatever becomes of its pods.
            Kind::Deployment(_) => {}
            Kind::StatefulSet(stateful_set) => {
                let ordinal = ordinal_of(id);
                ordinal.into_iter().for_each(|ordinal| stateful_set.note_pod(ordinal, new.is_some()));
                self.touched.insert((workload, ordinal));
            }
            _ => _ = self.touched.insert((workload, None)),
        }
        let has_changed = match (old, new) {
            // Its controller made it, and so knows.
            (None, _) => !it.pods.insert(id.clone()),
            (Some(old), None) => it.pods.remove(id) && it.heeds_removal(old),
            (Some(old), Some(new)) => {
                old.terminating != new.terminating
                    || (old.node == new.node && old.shape.labels != new.shape.labels)
                    || (was_ready != is_ready && it.heeds_readiness())
            }
        };
        self.changed.extend(has_changed.then_some(workload));
    }

    /// Its replicas, if it has the `scale` subresource.
    pub fn scale(&self, id: WorkloadId) -> Option<u32> {
        self.by_id.get(&id).filter(|it| it.keeps_replicas()).map(|it| it.replicas)
    }
}

impl Controller {
    pub fn new(workload: &Workload, now: Timestamp) -> Self {
        let (template, replicas) = (&workload.template, workload.replicas.unwrap_or(1));
        let has_revisions = matches!(workload.kind, WorkloadKind::Deployment(_) | WorkloadKind::StatefulSet(_));
        let lacks_hash = has_revisions && template.labels.get(revision_key(template)).is_none();
        let shape = if lacks_hash { Arc::new(with_hash(template, "r0")) } else { template.clone() };
        let revision = Revision { number: 0, shape, lifecycle: workload.lifecycle.clone() };
        let kind = match workload.kind.clone() {
            WorkloadKind::Pod(_) => Kind::Pod,
            WorkloadKind::Deployment(spec) => Kind::Deployment(Deployment::new(spec, &revision, replicas)),
            WorkloadKind::StatefulSet(spec) => Kind::StatefulSet(StatefulSet::new(spec, &revision)),
            WorkloadKind::Job(spec) => Kind::Job(Job::new(spec)),
            WorkloadKind::CronJob(spec) => Kind::CronJob(CronJob::new(spec, now)),
        };
        Self {
            name: workload.name.clone(),
            profile: workload.name.clone(),
            parent: None,
            kind,
            revision,
            template_digest: workload.template_digest,
            replicas,
            pods: BTreeSet::new(),
            ready: 0,
            wake_at: None,
        }
    }

    pub fn kind_name(&self) -> &str {
        self.revision.shape.owner_kind().filter(|_| !matches!(self.kind, Kind::Pod)).unwrap_or("Pod")
    }

    pub fn keeps_replicas(&self) -> bool {
        matches!(self.kind, Kind::Deployment(_) | Kind::StatefulSet(_))
    }

    /// Whether it would act on a pod's becoming Ready, or ceasing to be.
    fn heeds_readiness(&self) -> bool {
        match &self.kind {
            Kind::Deployment(deployment) => deployment.is_rolling_out(),
            Kind::StatefulSet(stateful_set) => stateful_set.may_wait(&self.revision),
            _ => false,
        }
    }

    /// Whether it would act on the pod's being gone.
    fn heeds_removal(&self, pod: &Pod) -> bool {
        match &self.kind {
            // A ReplicaSet has replaced a terminating pod already.
            Kind::Deployment(deployment) => !pod.terminating || deployment.is_rolling_out(),
            Kind::StatefulSet(stateful_set) => {
                let is_wanted = |ordinal| stateful_set.ordinals(self.replicas).contains(&ordinal);
                stateful_set.may_wait(&self.revision) || ordinal_of(&pod.id).is_some_and(is_wanted)
            }
            _ => true,
        }
    }

    /// Makes a new revision from the template.
    pub fn revise(&mut self, template: &Shape) {
        self.revision.number += 1;
        let hash = format!("r{}", self.revision.number);
        self.revision.shape =
            Arc::new(if self.keeps_replicas() { with_hash(template, &hash) } else { template.clone() });
    }

    /// Takes the settings of a manifest that is applied again, but for its replicas.
    pub fn update(&mut self, workload: &Workload) {
        match (&mut self.kind, workload.kind.clone()) {
            (Kind::Deployment(it), WorkloadKind::Deployment(spec)) => it.spec = spec,
            (Kind::StatefulSet(it), WorkloadKind::StatefulSet(spec)) => it.spec = spec,
            (Kind::Job(it), WorkloadKind::Job(spec)) => it.spec = spec,
            (Kind::CronJob(it), WorkloadKind::CronJob(spec)) => it.spec = spec,
            _ => {}
        }
        if std::mem::replace(&mut self.template_digest, workload.template_digest) != workload.template_digest {
            self.revise(&workload.template);
            self.revision.lifecycle = workload.lifecycle.clone();
        }
    }

    pub fn sync<'a>(&mut self, member: impl Fn(&PodId) -> Member<'a>, now: Timestamp) -> Vec<Order> {
        let is_steady = matches!(&self.kind, Kind::StatefulSet(it) if it.is_steady(&self.revision, self.replicas));
        let mut members: Vec<Member<'_>> = if is_steady { Vec::new() } else { self.pods.iter().map(member).collect() };
        if matches!(self.kind, Kind::Deployment(_)) {
            // A pod without this label has left its ReplicaSet.
            let key = revision_key(&self.revision.shape);
            members.retain(|member| member.pod.shape.labels.get(key).is_some());
        }
        let set = Set { name: &self.name, revision: &self.revision, replicas: self.replicas, members, now };
        let mut orders = Vec::new();
        match &mut self.kind {
            Kind::Deployment(it) => it.sync(&set, &mut orders),
            Kind::StatefulSet(it) => it.sync(&set, &mut orders),
            Kind::Job(it) => it.sync(&set, &mut orders),
            Kind::CronJob(it) => it.sync(now, &mut orders),
            Kind::Pod | Kind::Ended => {}
        }
        orders
    }
}
