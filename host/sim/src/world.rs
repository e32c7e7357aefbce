//! The simulated cluster's state, and its queue of things to come.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use ahash::AHashMap;
use jiff::{SignedDuration, Timestamp};
use tenon_model::{
    Action, Allowance, Catalog, Change, ClusterResources, Eviction, Instance, LaunchToken, Node, NodeClaim,
    NodeClaimName, NodeClass, NodeName, NodePoolName, PodId, PodRecord, PodUid, PoolOfferings, Portion, ProviderId,
    Text, after, keys, put,
};

use crate::instance::RunningInstance;
use crate::ledger::Ledger;
use crate::scheduler_cache::Scheduler;
use crate::setup::Setup;
use crate::workload::Workload;

pub struct World {
    pub now: Timestamp,
    pub resources: ClusterResources,
    pub pods: AHashMap<PodId, PodRecord>,
    pub nodes: BTreeMap<NodeName, Node>,
    pub claims: BTreeMap<NodeClaimName, NodeClaim>,
    /// The running instances, by provider ID.
    pub running: BTreeMap<ProviderId, RunningInstance>,
    pub(crate) catalog: Arc<Catalog>,
    pub(crate) pool_offerings: BTreeMap<NodePoolName, Arc<PoolOfferings>>,
    pub(crate) bound_pods: AHashMap<NodeName, BTreeSet<PodId>>,
    /// The nodes that have Tenon's finalizer.
    pub(crate) finalized: BTreeSet<NodeName>,
    /// What each token has launched, also if it has ended since.
    pub(crate) launched: BTreeMap<LaunchToken, Vec<Instance>>,
    /// Zones and instance types, each with until when it is not to be had.
    pub(crate) unavailable: BTreeMap<Text, Timestamp>,
    pub(crate) workloads: BTreeMap<Text, Workload>,
    /// The workloads whose pods have changed.
    pub(crate) changed: BTreeSet<Text>,
    pub(crate) scheduler: Scheduler,
    pub(crate) ledger: Ledger,
    pub(crate) boot_time: SignedDuration,
    pub(crate) spot_lifetime: Option<SignedDuration>,
    pub(crate) random: fastrand::Rng,
    /// What the watches have yet to carry.
    pub(crate) changes: Vec<Change>,
    /// The provider IDs of the instances that are about to be taken back.
    pub(crate) interruptions: Vec<ProviderId>,
    pub(crate) saved_evictions: Vec<Eviction>,
    agenda: BTreeMap<(Timestamp, u64), Happening>,
    serial: u64,
}

/// Pods are named with their UID, since a StatefulSet's successor has the same name.
pub(crate) enum Happening {
    Join(ProviderId),
    Interrupt(ProviderId),
    Reclaim(ProviderId),
    PodReady(PodId, PodUid),
    PodGone(PodId, PodUid),
    Retire(Text),
}

impl World {
    pub(crate) fn new(setup: &Setup<'_>, ledger: Ledger) -> Self {
        let mut world = Self {
            now: setup.scenario.start,
            resources: setup.resources.clone(),
            pods: AHashMap::new(),
            nodes: BTreeMap::new(),
            claims: BTreeMap::new(),
            running: BTreeMap::new(),
            catalog: setup.catalog.clone(),
            pool_offerings: BTreeMap::new(),
            bound_pods: AHashMap::new(),
            finalized: BTreeSet::new(),
            launched: BTreeMap::new(),
            unavailable: BTreeMap::new(),
            workloads: BTreeMap::new(),
            changed: BTreeSet::new(),
            scheduler: Scheduler::default(),
            ledger,
            boot_time: setup.scenario.boot_time,
            spot_lifetime: setup.scenario.spot_lifetime,
            random: fastrand::Rng::with_seed(setup.seed),
            changes: Vec::new(),
            interruptions: Vec::new(),
            saved_evictions: Vec::new(),
            agenda: BTreeMap::new(),
            serial: 0,
        };
        // Nothing here keeps a budget's status current, so its allowance is taken as a standing one.
        for budget in world.resources.controls.pod_budgets.values_mut() {
            if let Allowance::Reported(count) = budget.allowance {
                budget.allowance = Allowance::MaxUnavailable(Portion::Count(count));
            }
        }
        world.list_offerings();
        setup.nodes.iter().for_each(|node| world.adopt_node(node));
        world.adopt_pods(&setup.pods, &setup.templates);
        world
    }

    fn list_offerings(&mut self) {
        self.pool_offerings =
            self.resources.pool_offerings(&self.catalog).into_iter().map(|it| (it.pool.name.clone(), it)).collect();
    }

    pub(crate) fn serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }

    pub(crate) fn plan(&mut self, wait: SignedDuration, happening: Happening) {
        let key = (after(self.now, wait), self.serial());
        self.agenda.insert(key, happening);
    }

    pub(crate) fn next_moment(&self) -> Timestamp {
        self.agenda.keys().next().map_or(Timestamp::MAX, |key| key.0)
    }

    /// Lets all happen that is due, and the controllers and the scheduler answer.
    pub(crate) fn settle(&mut self, mut takes_spot_back: impl FnMut(Timestamp) -> bool) {
        while let Some(entry) = self.agenda.first_entry().filter(|entry| entry.key().0 <= self.now) {
            match entry.remove() {
                Happening::Join(id) => self.join(&id),
                Happening::Interrupt(id) if takes_spot_back(self.now) => self.interrupt(id),
                Happening::Reclaim(id) => self.lose(&id),
                Happening::PodReady(id, uid) => self.edit_pod(&id, &uid, |it| it.pod.ready = !it.pod.terminating),
                Happening::PodGone(id, uid) if self.pod(&id, &uid).is_some() => self.put_pod(&id, None),
                Happening::Interrupt(_) | Happening::PodGone(..) => {}
                Happening::Retire(workload) => self.act(&Action::Scale(workload, 0)),
            }
        }
        while let Some(workload) = self.changed.pop_first() {
            self.reconcile(&workload);
        }
        self.schedule();
    }

    pub(crate) fn act(&mut self, action: &Action) {
        match action {
            Action::Scale(name, replicas) => self.edit_workload(name, |workload| workload.replicas = *replicas),
            Action::Rollout(name) => self.edit_workload(name, Workload::revise),
            Action::Arrive(name, shape, lifetime) => {
                self.workloads.insert(name.clone(), Workload::new(shape.clone(), 1));
                self.ledger.note_arrivals(&shape.namespace, 1);
                self.reconcile(name);
                lifetime.iter().for_each(|&lifetime| self.plan(lifetime, Happening::Retire(name.clone())));
            }
            Action::Upgrade(pool) => {
                let Some(name) = self.resources.pools.get(pool).map(|pool| pool.class.clone()) else { return };
                let upgraded = |it: &Arc<NodeClass>| it.with_new_image();
                self.apply(Change::Class(name.clone(), self.resources.classes.get(&name).map(upgraded)));
            }
            Action::Apply(change) => self.apply((**change).clone()),
            Action::SellOut(types, duration) => {
                self.unavailable.extend(types.iter().map(|name| (name.clone(), after(self.now, *duration))));
            }
            Action::LoseZone(zone, duration) => {
                self.unavailable.insert(zone.clone(), after(self.now, *duration));
                let lost = self.running.iter().filter(|(_, it)| it.node.labels.text(keys::ZONE) == Some(zone));
                lost.map(|(id, _)| id.clone()).collect::<Vec<_>>().iter().for_each(|id| self.lose(id));
            }
            Action::SwapPolicy(_) => {}
        }
    }

    fn apply(&mut self, change: Change) {
        self.resources.apply(change.clone());
        self.changes.push(change);
        self.list_offerings();
        self.mark_outdated();
    }

    pub(crate) fn pod(&self, id: &PodId, uid: &PodUid) -> Option<&PodRecord> {
        self.pods.get(id).filter(|it| it.uid == *uid)
    }

    pub fn bound_pods(&self, node: &NodeName) -> impl Iterator<Item = &PodRecord> + use<'_> {
        self.bound_pods.get(node).into_iter().flatten().map(|id| &self.pods[id])
    }

    pub(crate) fn edit_pod(&mut self, id: &PodId, uid: &PodUid, edit: impl FnOnce(&mut PodRecord)) {
        if let Some(mut pod) = self.pod(id, uid).cloned() {
            edit(&mut pod);
            self.put_pod(id, Some(pod));
        }
    }

    /// Every change of a pod goes through here.
    pub(crate) fn put_pod(&mut self, id: &PodId, mut new: Option<PodRecord>) {
        if let Some(new) = &mut new {
            new.version = self.serial().to_string().into();
        }
        let home = |it: Option<&PodRecord>| it.and_then(|it| it.pod.node.clone());
        let (from, to) = (home(self.pods.get(id)), home(new.as_ref()));
        if from != to {
            from.iter().chain(&to).for_each(|node| self.charge(node));
            from.iter().filter_map(|node| self.bound_pods.get_mut(node).map(|pods| pods.remove(id))).for_each(drop);
            to.into_iter().for_each(|node| _ = self.bound_pods.entry(node).or_default().insert(id.clone()));
        }
        let old = match new.clone() {
            Some(new) => self.pods.insert(id.clone(), new),
            None => self.pods.remove(id),
        };
        self.scheduler.note_pod(old.as_ref(), new.as_ref());
        self.ledger.note_pod(old.as_ref(), new.as_ref(), self.now);
        self.note_pod_of_workload(id, old.as_ref(), new.as_ref());
        self.changes.push(Change::Pod(id.clone(), new));
    }

    pub(crate) fn put_node(&mut self, name: &NodeName, node: Option<Node>) {
        self.scheduler.note_node(name, node.as_ref());
        self.changes.push(Change::Node(name.clone(), node.clone()));
        match node {
            Some(node) => drop(self.nodes.insert(name.clone(), node)),
            None => {
                self.empty(name);
                self.nodes.remove(name);
                self.bound_pods.remove(name);
            }
        }
    }

    /// The node's pods are gone at once.
    pub(crate) fn empty(&mut self, node: &NodeName) {
        for id in self.bound_pods.get(node).cloned().unwrap_or_default() {
            self.put_pod(&id, None);
        }
    }

    pub(crate) fn put_claim(&mut self, name: &NodeClaimName, claim: Option<NodeClaim>) {
        self.changes.push(Change::NodeClaim(name.clone(), claim.clone().map(Box::new)));
        put(&mut self.claims, name.clone(), claim);
    }

    /// All that a controller learns when it starts.
    pub(crate) fn listing(&self) -> Vec<Change> {
        let pods =
            BTreeMap::from_iter(&self.pods).into_iter().map(|(id, it)| Change::Pod(id.clone(), Some(it.clone())));
        let nodes = self.nodes.iter().map(|(name, it)| Change::Node(name.clone(), Some(it.clone())));
        let claims = self.claims.iter().map(|(name, it)| Change::NodeClaim(name.clone(), Some(Box::new(it.clone()))));
        self.resources.changes().into_iter().chain(nodes).chain(claims).chain(pods).collect()
    }
}
