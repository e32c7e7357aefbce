//! Runs the workloads' controllers, and carries out their orders.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use tenon_model::{Change, Labels, NodeName, Pod, PodId, Shape, Templates, Text, after};
use tenon_scenario::{Autoscaler, Profile, Workload, WorkloadKind};

use crate::agenda::Happening;
use crate::facts::{Facts, WorkloadId};
use crate::pods::Ending;
use crate::workloads::{Controller, Kind, Member, Order, Revision, SYNC_PERIOD, Scaler};
use crate::world::World;

impl World {
    pub(crate) fn add_workload(&mut self, workload: &Workload) -> WorkloadId {
        let (id, mut controller) = (self.serial(), Controller::new(workload, self.now));
        if controller.keeps_replicas() {
            controller.replicas = self.bounded(&controller.name, controller.replicas);
            self.ledger.note_arrivals(&workload.template.namespace, controller.replicas);
        }
        self.controllers.insert(id, controller);
        id
    }

    /// The workload of this kind and name.
    pub(crate) fn find_workload(&self, kind: &str, name: &Text) -> Option<WorkloadId> {
        self.controllers.named(name).into_iter().find(|id| self.controllers.by_id[id].kind_name() == kind)
    }

    pub(crate) fn apply_workload(&mut self, workload: &Workload) {
        if let WorkloadKind::Pod(node) = &workload.kind {
            return self.apply_pod(workload, node.clone());
        }
        let Shape { namespace, owner, requests, .. } = &*workload.template;
        let template = Templates::id(namespace, owner.as_deref().unwrap_or_default());
        self.put_resource(Change::Template(template, Some(requests.clone())));
        let Some(id) = self.find_workload(workload.template.owner_kind().unwrap_or_default(), &workload.name) else {
            self.add_workload(workload);
            return;
        };
        self.edit_workload(id, |it| {
            it.update(workload);
            it.replicas = workload.replicas.unwrap_or(it.replicas);
        });
    }

    /// Of a pod that exists, only the labels and annotations can change.
    fn apply_pod(&mut self, workload: &Workload, node: Option<NodeName>) {
        let (id, template) = (PodId::from(workload.name.clone()), &workload.template);
        if let Some(it) = self.pods.get(&id) {
            let pairs = |labels: &Labels| {
                labels.iter().map(|(key, value)| (key.clone(), Some(value.clone()))).collect::<Vec<_>>()
            };
            return self.relabel_pod(&it.pod.id.clone(), &pairs(&template.labels), &pairs(&template.annotations));
        }
        let facts = Facts {
            workload: Some(self.add_workload(workload)),
            lifecycle: workload.lifecycle.clone(),
            ..Facts::default()
        };
        let started_at = node.as_ref().map(|_| self.now);
        self.ledger.note_arrivals(&template.namespace, 1);
        self.create_pod(Pod { node, started_at, ..Pod::pending(id, template.clone()) }, facts);
    }

    pub(crate) fn edit_workload(&mut self, id: WorkloadId, edit: impl FnOnce(&mut Controller)) {
        let Some(mut it) = self.controllers.by_id.remove(&id) else { return };
        let (replicas, revision) = (it.replicas, it.revision.number);
        edit(&mut it);
        if it.keeps_replicas() {
            it.replicas = self.bounded(&it.name, it.replicas);
            let kept = if it.revision.number == revision { replicas } else { 0 };
            self.ledger.note_arrivals(&it.revision.shape.namespace, it.replicas.saturating_sub(kept));
            self.budgets.note_scale(&it.revision.shape);
        }
        self.controllers.insert(id, it);
    }

    /// Deletes a workload, and its pods with it.
    pub(crate) fn end_workload(&mut self, id: WorkloadId, ending: Ending) {
        let Some(it) = self.controllers.by_id.get(&id) else { return };
        let (pods, parent) = (it.pods.clone(), it.parent);
        pods.iter().for_each(|pod| self.delete_pod(pod, None, ending));
        self.stop_jobs(id, ending);
        self.edit_workload(id, |it| it.kind = Kind::Ended);
        if let Some(parent) = parent {
            self.edit_workload(parent, |it| {
                if let Kind::CronJob(cron_job) = &mut it.kind {
                    cron_job.jobs.retain(|job| *job != id);
                }
            });
        }
    }

    fn stop_jobs(&mut self, id: WorkloadId, ending: Ending) {
        if let Kind::CronJob(cron_job) = &self.controllers.by_id[&id].kind {
            cron_job.jobs.clone().into_iter().for_each(|job| self.end_workload(job, ending));
        }
    }

    pub(crate) fn wake_workload(&mut self, id: WorkloadId) {
        if let Some(it) = self.controllers.by_id.get_mut(&id) {
            it.wake_at.take_if(|at| *at <= self.now);
            self.controllers.changed.insert(id);
        }
    }

    pub(crate) fn reconcile(&mut self, id: WorkloadId) {
        let Some(controller) = self.controllers.by_id.get_mut(&id) else { return };
        if matches!(controller.kind, Kind::Pod | Kind::Ended) && controller.pods.is_empty() {
            return self.controllers.remove(id);
        }
        let (name, team) = (controller.name.clone(), controller.revision.shape.namespace.clone());
        let member = |pod: &_| {
            let record = &self.pods[pod];
            Member { pod: &record.pod, mark: record.mark, facts: &self.facts[pod] }
        };
        for order in controller.sync(member, self.now) {
            match order {
                Order::Create(pod, revision) => {
                    let pod = pod.unwrap_or_else(|| format!("{name}-{:x}x", self.serial()).into());
                    self.create_member(id, pod, revision);
                }
                Order::Delete(pod) => self.delete_pod(&pod, None, Ending::Surplus),
                Order::Claim(claim, class) => self.ensure_claim(claim, class),
                Order::WakeAt(at) => {
                    let Some(it) = self.controllers.by_id.get_mut(&id) else { continue };
                    self.agenda.plan_by(&mut it.wake_at, at, Happening::Reconcile(id));
                }
                Order::Arrivals(count) => self.ledger.note_arrivals(&team, count),
                Order::Finish { has_succeeded } => {
                    self.ledger.note_job(&team, has_succeeded);
                    self.end_workload(id, if has_succeeded { Ending::Surplus } else { Ending::Abandoned });
                }
                Order::StartJob(scheduled) => self.start_job(id, scheduled),
                Order::StopJobs => self.stop_jobs(id, Ending::Abandoned),
            }
        }
    }

    fn create_member(&mut self, workload: WorkloadId, id: PodId, Revision { number, shape, lifecycle }: Revision) {
        // Another workload's pod has the name, and the API server refuses a second.
        if self.pods.contains_key(&id) {
            return self.plan(SignedDuration::from_mins(1), Happening::Reconcile(workload));
        }
        let facts = Facts { workload: Some(workload), revision: number, lifecycle, ..Facts::default() };
        self.create_pod(Pod::pending(id, shape), facts);
    }

    fn start_job(&mut self, parent: WorkloadId, scheduled: Timestamp) {
        let (id, now) = (self.serial(), self.now);
        let Some(it) = self.controllers.by_id.get_mut(&parent) else { return };
        let Kind::CronJob(cron_job) = &mut it.kind else { return };
        let name = format!("{}-{}", it.name, scheduled.as_second() / 60);
        let owner = name.split_once('/').map(|(_, name)| format!("Job/{name}").into());
        let job = Workload {
            name: name.into(),
            kind: WorkloadKind::Job(cron_job.spec.job.clone()),
            template: Arc::new(Shape { owner, ..Shape::clone(&it.revision.shape) }),
            template_digest: it.template_digest,
            lifecycle: it.revision.lifecycle.clone(),
            replicas: Some(it.replicas),
            pods: Vec::new(),
        };
        cron_job.jobs.push(id);
        let controller = Controller { profile: it.name.clone(), parent: Some(parent), ..Controller::new(&job, now) };
        self.controllers.insert(id, controller);
    }

    pub(crate) fn profile(&self, facts: &Facts) -> Option<&Profile> {
        self.profiles.get(&self.controllers.by_id.get(&facts.workload?)?.profile)
    }

    /// How long the pod works before it succeeds, if it ever does.
    pub(crate) fn run_time(&self, facts: &Facts) -> Option<SignedDuration> {
        let run_time = self.profile(facts)?.run_time?;
        self.controllers.scale(facts.workload?).is_none().then_some(run_time)
    }

    /// The pod has done its work. If its kubelet cannot say so, it does when it is back.
    pub(crate) fn complete_pod(&mut self, id: &PodId) {
        let pod = &self.pods[id].pod;
        let is_heard = pod.node.as_ref().and_then(|node| self.machine(node)).is_some_and(|it| !it.is_silent());
        if is_heard && !pod.terminating && self.completion_time(&self.facts[id]).is_some_and(|at| at <= self.now) {
            let controller = self.facts[id].workload.and_then(|workload| self.controllers.by_id.get_mut(&workload));
            if let Some(Kind::Job(job)) = controller.map(|it| &mut it.kind) {
                job.note_success();
            }
            self.remove_pod(id, Ending::Surplus);
        }
    }

    pub(crate) fn apply_autoscaler(&mut self, autoscaler: &Autoscaler) {
        self.controllers.scalers.insert(autoscaler.name.clone(), Scaler::new(autoscaler.clone()));
        self.controllers.named(&autoscaler.target).into_iter().for_each(|id| self.edit_workload(id, |_| ()));
        self.agenda.plan_by(&mut self.autoscale_at, after(self.now, SYNC_PERIOD), Happening::Autoscale);
    }

    /// The replicas that the workload's autoscaler lets stand.
    fn bounded(&self, name: &Text, replicas: u32) -> u32 {
        let scaler = self.controllers.scalers.values().find(|it| it.spec.target == *name);
        scaler.map_or(replicas, |scaler| scaler.bounded(replicas))
    }

    pub(crate) fn autoscale(&mut self) {
        let (mut scalers, mut changes) = (std::mem::take(&mut self.controllers.scalers), Vec::new());
        self.autoscale_at = None;
        for scaler in scalers.values_mut() {
            let Some(curve) = self.profiles.get(&scaler.spec.target).and_then(|it| it.load.as_ref()) else { continue };
            self.agenda.plan_by(&mut self.autoscale_at, after(self.now, SYNC_PERIOD), Happening::Autoscale);
            let load = curve.at(self.now, self.ledger.summary.start);
            for id in self.controllers.named(&scaler.spec.target) {
                let it = &self.controllers.by_id[&id];
                let wanted = it.keeps_replicas().then(|| scaler.sync(it.replicas, it.ready, load, self.now));
                changes.extend(wanted.filter(|wanted| *wanted != it.replicas).map(|wanted| (id, wanted)));
            }
        }
        self.controllers.scalers = scalers;
        changes.into_iter().for_each(|(id, replicas)| self.edit_workload(id, |it| it.replicas = replicas));
    }
}
